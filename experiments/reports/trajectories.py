"""Where each driver went on a map, and where it crashed."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

from core.task import Outcome
from core.ticks import round_length
from experiments.evaluation import Result
from experiments.reports.figures import COLOURS, new_figure
from simulator.worlds.world import World, corners, solid

MOST_PATHS = 200
REACHED, FAILED, GOAL = COLOURS[:3]
MARKS: dict[str, dict[str, Any]] = {
    "start": {"marker": "o", "color": "black", "markersize": 3},
    "goal": {"marker": "*", "color": GOAL, "markersize": 8},
    "collision": {"marker": "x", "color": "black", "markeredgewidth": 1.5},
}


def trajectory_figure(results: list[Result]) -> Figure:
    """A panel for each of one trial's results. For a suite it shows the world with the most failures."""
    failed_in = np.concatenate([result.episodes.last["world"][result.failures] for result in results])
    number = int(np.bincount(failed_in, minlength=1).argmax())
    world, columns = results[0].trial.map_set.layouts[number].world, min(len(results), 3)
    left, bottom, right, top = world.bounds
    height = 0.9 + 4.2 * min(max((top - bottom) / (right - left), 0.3), 1.3)
    figure, axes = new_figure(-(-len(results) // columns), columns, 4.6, height)
    for axis in axes:
        axis.set_axis_off()
    for axis, result in zip(axes, results, strict=False):
        _draw_world(axis, world)
        _draw_paths(axis, result, np.flatnonzero(result.episodes.last["world"] == number))
        axis.set_title(result.label[-50:], parse_math=False, fontsize=11)
    keys = [
        Line2D([], [], color=REACHED, label="succeeded"),
        Line2D([], [], color=FAILED, linestyle="--", label="failed"),
    ]
    keys += [Line2D([], [], linestyle="", label=name, **style) for name, style in MARKS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=5, frameon=False, fontsize=8, columnspacing=1)
    return figure


def _draw_world(axis: Any, world: World) -> None:
    left, bottom, right, top = world.bounds
    rim = solid(corners(*world.bounds))  # clockwise, so that the floor is a hole in it
    outside = Path.make_compound_path(*(Path([*ring, ring[0]], closed=True) for ring in (rim, *world.rings)))
    axis.add_artist(PathPatch(outside, facecolor="0.85", linewidth=0))
    axis.add_collection(LineCollection(list(world.segments.reshape(-1, 2, 2)), colors="0.2", linewidths=0.8))
    axis.add_collection(LineCollection([[*ring, ring[0]] for ring in world.low], colors="0.6", linewidths=0.6))
    axis.add_collection(PatchCollection([Circle((x, y), radius) for x, y, radius in world.circles], color="0.4"))
    metres, margin = round_length((right - left) / 4), 0.03 * (right - left)
    axis.plot([left, left + metres], [bottom - margin] * 2, color="black", solid_capstyle="butt")
    axis.text(left + metres + margin / 2, bottom - margin, f"{metres:g} m", fontsize=8, va="center")
    axis.set(xlim=(left - margin, right + margin), ylim=(bottom - 2 * margin, top + margin), aspect="equal")


def _draw_paths(axis: Any, result: Result, here: np.ndarray) -> None:
    shown = here[np.argsort(result.episodes.last["outcome"][here] != Outcome.GOAL, kind="stable")][-MOST_PATHS:]
    first, last = result.episodes.first[shown], result.episodes.last[shown]
    reached = last["outcome"] == Outcome.GOAL
    for places, colour, dashes in ((shown[reached], REACHED, "-"), (shown[~reached], FAILED, "--")):
        paths = [result.episodes.paths[i][:, :2] for i in places]
        axis.add_collection(LineCollection(paths, colors=colour, linestyles=dashes, linewidths=0.8, alpha=0.5))
    crashes, goals = last[last["outcome"] == Outcome.COLLISION], first[first["goal_radius"] > 0]
    places = ((first["x"], first["y"]), (goals["goal_x"], goals["goal_y"]), (crashes["x"], crashes["y"]))
    for points, style in zip(places, MARKS.values(), strict=True):
        axis.plot(*np.unique(points, axis=1), linestyle="", **style)
