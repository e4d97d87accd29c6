"""Why the thesis's A2C fails: ours and stable-baselines3's with the same settings, and ours with one changed.

Each trains on RobLearn's three training maps, and is judged there, with greedy and with sampled actions.
"""

from collections.abc import Callable

import gymnasium
import numpy as np
import torch

import quorumnav
from agents.networks.modules import load_weights, make_policy
from agents.networks.tensors import section
from agents.training import storage
from benchmarks.common import roblearn, scratch, show

STEPS, EPISODES = 2_000_000, 120
SHORT_STEPS = 200_000
CHANGES = {
    "the thesis's settings": {},
    "a tenth of the rate": {"a2c": {"learning_rate": 0.0003}},
    "the progress reward": {"rules": {"reward": "progress"}},
    "one scan, not four": {"observation": {"scans": 1}},
}
Logits = Callable[[torch.Tensor], torch.Tensor]


def _maps() -> list[str]:
    return [roblearn(name) for name in ("room", "roblab", "four_rooms")]


def _theirs() -> tuple[Logits, torch.nn.Module]:
    from stable_baselines3 import A2C
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike

    ours = quorumnav.make_plan("a2c", "thesis").a2c
    envs = make_vec_env(lambda: gymnasium.make("QuorumNav/Thesis-v0", map=_maps()), ours.robots, seed=0)
    optimiser = {"optimizer_class": RMSpropTFLike, "optimizer_kwargs": {"alpha": 0.99, "eps": 1e-5}}
    weights = {"ent_coef": ours.entropy_weight, "vf_coef": ours.value_weight, "policy_kwargs": optimiser}
    policy = A2C("MlpPolicy", envs, 0.003, ours.rollout, ours.discount, seed=0, **weights).learn(STEPS).policy
    return lambda seen: policy.get_distribution(seen).distribution.logits, policy.mlp_extractor.policy_net[0]


def _ours(learning_rate: float) -> tuple[Logits, torch.nn.Module]:
    """The last weights, as theirs are, and not the best."""
    with scratch() as folder:
        settings = {"maps": _maps(), "validations": 1, "a2c": {"learning_rate": learning_rate}}
        driver = quorumnav.train("a2c", folder, preset="thesis", steps=STEPS, **settings)
        load_weights(
            policy := make_policy(driver.agent.card.network), section(storage.load_checkpoint(folder)[0], "policy")
        )
    return lambda seen: policy(seen)[0], policy.actor[0]


@torch.no_grad()
def _judged(logits: Logits, first_layer: torch.nn.Module) -> list[float]:
    """Percentages: success when greedy and when sampling, saturated first units, and the mean top probability."""
    envs, row = gymnasium.make_vec("QuorumNav/Thesis-v0", EPISODES, map=_maps()), []
    for sampled in (False, True):
        seen, outcomes = envs.reset(seed=10**6)[0], np.zeros(EPISODES, int)
        starts = torch.from_numpy(seen)
        while not outcomes.all():
            policy = torch.distributions.Categorical(logits=logits(torch.from_numpy(seen)))
            seen, *_, info = envs.step((policy.sample() if sampled else policy.mode).numpy())
            outcomes = np.where(outcomes, outcomes, info["outcome"])
        row.append(np.mean(outcomes == quorumnav.Outcome.GOAL))
    row += [(first_layer(starts).tanh().abs() > 0.99).float().mean(), logits(starts).softmax(1).amax(1).mean()]
    return [100 * float(share) for share in row]


def run() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    header = ("A2C", "Rate", "Success, greedy", "Success, sampled", "Saturated units", "Top probability")
    rows = []
    for name, rate in (("ours", 0.003), ("stable-baselines3", 0.003), ("ours", 0.0003)):
        rows.append((name, rate, *_judged(*(_ours(rate) if name == "ours" else _theirs()))))
    show(header, rows)
    run_short()


def run_short() -> None:
    """One change at a time, on easy maps, where failing is no matter of finding the way."""
    rows = []
    for name, changes in CHANGES.items():
        with scratch() as folder:
            settings = {"maps": ["open_room", "pillars"], "validations": 1, "validation_episodes": 8} | changes
            driver = quorumnav.train("a2c", folder, preset="thesis", steps=SHORT_STEPS, **settings)
        results = quorumnav.evaluate([driver], ["open_room", "pillars"], 100, guard=False, max_steps=200)
        rows.append((name, *(100 * result.centre("success") for result in results)))
    show(("A2C", "open_room, %", "pillars, %"), rows)
