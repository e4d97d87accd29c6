"""A plan's settings as a flat list, each with a line of help."""

from typing import Any

import msgspec

from agents.training.plan import Plan
from simulator.worlds.people import HELP as CROWD_HELP
from simulator.worlds.people import crowd_of

# By group, then by each setting's dotted path in a plan. "learner" stands for the chosen algorithm's table.
GROUPS = {
    "Reward": {
        "rules.reward": "progress pays the terms below. thesis is Orellana's reward, which has none to set.",
        "rules.goal_reward": "Paid for reaching the goal.",
        "rules.progress_reward": "Paid for each metre gained along the shortest path.",
        "rules.step_cost": "Charged for each half second, so that the robot hurries.",
        "rules.collision_cost": "Charged for a collision. It teaches only where the guard lets one happen.",
        "rules.detour_cost": "Charged for each metre driven that gains nothing.",
        "rules.crowding_cost": "Charged for each step at a person's elbow, and less with distance.",
        "rules.jerk_cost": "Charged for changing the command, on a robot that has inertia.",
    },
    "Learner": {
        "learner.learning_rate": "The size of each change to the weights. Too high a rate diverges.",
        "learner.anneal": "Lower the rate steadily to 0 over the run.",
        "learner.hidden": "The width of each hidden layer.",
        "learner.activation": "The function between the layers.",
        "learner.memory": "The width of a recurrent memory (a GRU). 0 is none.",
        "continuous": "Give any speed and turn rate, and not one from the robot's table. Not for dqn.",
        "learner.initial_deviation": "How widely continuous actions vary at first, as a share of the limits.",
        "learner.robots": "How many robots gather experience at once.",
        "learner.rollout": "The steps that each robot takes between updates.",
        "learner.episode_steps": "The most decisions in a practice episode.",
        "learner.discount": "What a reward one step later is worth. Nearer to 1 looks farther ahead.",
        "learner.max_gradient_norm": "A longer gradient is shortened to this.",
        "learner.critic": "Whether the value estimate shares the policy's layers.",
        "learner.gae_lambda": "At 0 an advantage trusts the critic. At 1 it trusts the rewards that followed.",
        "learner.entropy_weight": "A bonus for varied actions, which keeps the agent exploring.",
        "learner.value_weight": "How much the critic's error counts in the loss.",
        "learner.normalise_advantages": "Scale each batch's advantages to a mean of 0 and a deviation of 1.",
        "learner.optimiser": "The rule that turns gradients into steps.",
        "learner.epochs": "How many times each rollout is learned from.",
        "learner.minibatches": "How many parts each of those passes has.",
        "learner.clip_range": "How far an action's probability may move in one update, as a share.",
        "learner.kl_limit": "The trust region: the most that one step may change the policy.",
        "learner.damping": "Added to the curvature, so that flat directions get no huge steps.",
        "learner.momentum": "The share of the last step that carries on.",
        "learner.statistics_decay": "How slowly the estimate of the curvature forgets.",
        "learner.value_fisher_weight": "How much the critic counts in the curvature.",
        "learner.statistics_every": "Updates between samples of the curvature.",
        "learner.invert_every": "Updates between inversions of the curvature.",
        "learner.block": "A wider input has its curvature split into blocks of this size.",
        "learner.batch": "How many remembered steps each update learns from.",
        "learner.lookahead": "How many real rewards each target adds up before it uses an estimate.",
        "learner.replay": "How many steps are remembered.",
        "learner.target_every": "Updates between copies to the target network.",
        "learner.gap_weight": "How much a worse action is marked down, which steadies the choice.",
        "learner.final_epsilon": "The share of random actions, once exploration has ended.",
        "learner.exploration": "The share of the run over which random actions become rare.",
        "learner.directions": "How many changes to the weights each generation tries, each both ways.",
        "learner.episodes": "How many episodes judge each change.",
        "learner.noise": "The size of those changes.",
        "learner.initial_scale": "Multiplies the starting weights.",
        "learner.sampled": "Draw each action from the scores, instead of taking the best.",
        "learner.temperature": "Divides a continuous policy's scores. Lower is more decisive.",
        "learner.weight_decay": "Pulls the weights towards 0.",
    },
    "Guard and episodes": {
        "rules.guard": "Forbid any action that would hit something.",
        "unguarded_share": "The share of robots that practise with the guard off, and so learn what a collision is.",
        "rules.task": "Drive to a goal, or cover the map.",
        "rules.routes": "How a start and a goal are drawn from those of the map.",
        "rules.new_goal": "On arrival, draw another goal instead of ending.",
        "rules.camera": "Use the depth camera, if the robot has one.",
        "rules.faults": "Any of: dropped, blind, noise, slip, drift.",
        "generated_maps": "How many maps to generate, when none is chosen.",
        "fleet": "Also train on this many randomly drawn robots.",
        "validation_episodes": "How many episodes measure the success.",
        "validations": "How often that is done over the run. 0 chooses by its length.",
        "seed": "Decides every random draw. Another seed makes another agent.",
        "steps": "Train for this many steps, which repeats exactly. At 0 the seconds decide.",
        "seconds": "How long to train.",
    },
    "People": {
        "rules.walkers": "How many people walk about, besides a map's own.",
        **{f"people.{name}": line for name, line in CROWD_HELP.items()},
    },
    "Observation": {
        "observation.kind": "pooled is the scan in sectors, prospects describes each action, and thesis is raw scans.",
        "observation.sectors": "How many sectors a pooled scan has.",
        "observation.memory_cell": "The size of a cell in the memory of visits, in metres.",
        "observation.memory_directions": "In how many directions that memory is read.",
        "observation.memory_distances": "At which distances it is read, in metres.",
        "observation.movers": "Add the nearest tracked people to a pooled observation.",
        "observation.mover_directions": "Also describe people in this many directions.",
        "observation.chart": "Add the robot's own plan: to the goal, or to floor that it has not covered.",
        "observation.scans": "How many raw scans the thesis's observation has.",
        "observation.compass": "How many points its compass has.",
    },
}
HELP = {path: line for group in GROUPS.values() for path, line in group.items()}


def settings_of(plan: Plan) -> dict[str, Any]:
    """The value of each setting that the plan has, by its path."""
    tables = {"": plan, "learner": plan.learner, "rules": plan.rules, "observation": plan.observation}
    tables["people"] = crowd_of(plan.rules.people or "")
    places = {path: path.rpartition(".")[::2] for path in HELP}
    return {
        path: getattr(tables[table], name) for path, (table, name) in places.items() if hasattr(tables[table], name)
    }


def changes_for(plan: Plan, values: dict[str, Any]) -> dict[str, Any]:
    """What `change_plan` needs to give some settings these values."""
    changes: dict[str, Any] = {}
    for path, value in values.items():
        table, _, name = path.rpartition(".")
        (changes.setdefault(plan.algorithm if table == "learner" else table, {}) if table else changes)[name] = value
    if people := changes.pop("people", None):
        changes.setdefault("rules", {})["people"] = msgspec.to_builtins(crowd_of(plan.rules.people or "")) | people
    return changes
