"""The bundled drivers on real maps, and the explorers. Nothing was trained, tuned or chosen on any of these."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.common import WILLOW, data, roblearn, show
from ensemble.catalogue import load_driver
from experiments.evaluation import evaluate
from experiments.statistics import mcnemar, sign_flip
from experiments.workers import open_workers

NAMES = ("quorum", "a2c", "ppo", "acktr", "crowd-ppo", "dqn", "nes", "brs", "dwa", "bug", "mapper", "mppi", "planner")
EXPLORERS = ("frontier", "explorer-ppo", "explorer-acktr", "explorers")


def metrics(name: str, source: str, episodes: int, rules: dict[str, Any]) -> dict[str, np.ndarray]:
    """Each metric over every episode of a map, or of a folder's maps."""
    results = evaluate([load_driver(name)], [source], episodes, **rules)
    return {metric: np.concatenate([result.metrics[metric] for result in results]) for metric in results[0].metrics}


def cell(found: dict[str, np.ndarray], shown: Sequence[str] = ("success", "collision", "spl")) -> str:
    return " / ".join(
        f"{found[metric].mean():.3f}" if metric == "spl" else f"{100 * found[metric].mean():.1f}" for metric in shown
    )


def run() -> None:
    places = {
        "barn": (data("barn"), 10),
        "roblab": (roblearn("roblab"), 500),
        "Willow Garage": (data(WILLOW), 200),
        "warehouse": (data("ros/nav2/warehouse.yaml"), 200),
    }
    with open_workers() as workers:
        for guard in (True, False):
            names = NAMES if guard else NAMES[:8]
            found = iter(
                workers.map(metrics, [(name, *place, {"guard": guard}) for name in names for place in places.values()])
            )
            show(
                (f"Guard {'on' if guard else 'off'}: success % / collisions % / SPL", *places),
                [(name, *(cell(next(found)) for _ in places)) for name in names],
            )

        jobs = [
            (name, roblearn("four_rooms"), 1000, {"walkers": 10, "guard": guard})
            for name in ("quorum", "dwa")
            for guard in (True, False)
        ]
        quorum, unguarded, dwa, dwa_unguarded = workers.map(metrics, jobs)
        show(
            ("four_rooms, 10 walkers", "Guard on", "Guard off"),
            [("quorum", cell(quorum), cell(unguarded)), ("dwa", cell(dwa), cell(dwa_unguarded))],
        )
        print(
            f"\nMcNemar: success p = {mcnemar(quorum['success'], dwa['success']):.2g}, collisions p = "
            f"{mcnemar(quorum['collision'], dwa['collision']):.2g}"
        )

        floors = {"floors:test": ("floors:test", 100), "aws_small_house": (data("ros/aws_small_house/map.yaml"), 50)}
        found = workers.map(
            metrics, [(name, *floor, {"task": "explore"}) for name in EXPLORERS for floor in floors.values()]
        )
        rows = [
            (
                name,
                *(
                    f"{100 * ours['coverage'].mean():.2f} (p = {sign_flip(ours['coverage'] - base['coverage']):.2g})"
                    for ours, base in zip(found[2 * i :], found[:2], strict=False)
                ),
            )
            for i, name in enumerate(EXPLORERS)
        ]
        show(("Coverage %, guard on, and the test against frontier", *floors), rows)
