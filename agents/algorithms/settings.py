"""Each learner's settings. Importing this does not load PyTorch."""

from typing import Annotated, Literal

from msgspec import Meta

from agents.networks.architecture import Activation, Memory, Widths
from core.settings import Settings

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
Weight = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1, le=65_536)]


class LearnerSettings(Settings, frozen=True, kw_only=True):
    hidden: Widths = (64, 64)
    activation: Activation = "relu"
    learning_rate: Positive
    anneal: bool = True  # lower the rate linearly to 0 over the run
    episode_steps: Count = 300  # the time limit while training; shorter than the rules', so that no robot stays stuck


class GradientSettings(LearnerSettings, frozen=True, kw_only=True):
    robots: Count = 128
    rollout: Count = 8  # steps of every robot between updates
    discount: Share = 0.97
    max_gradient_norm: Positive = 0.5


class ActorCriticSettings(GradientSettings, frozen=True, kw_only=True):
    critic: Literal["shared", "separate"] = "shared"
    gae_lambda: Share = 0.9
    entropy_weight: Weight = 0.004
    value_weight: Weight = 0.25
    normalise_advantages: bool = True
    initial_deviation: Positive = 0.4  # of continuous actions, on their scale of ±1; it is then learned


class A2CSettings(ActorCriticSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 2e-3
    optimiser: Literal["adam", "rmsprop"] = "adam"
    memory: Memory = 0  # the width of a GRU; 0 is none


class PPOSettings(ActorCriticSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 2.5e-3
    robots: Count = 256
    rollout: Count = 16
    epochs: Count = 2
    minibatches: Count = 4
    clip_range: Positive = 0.2
    memory: Memory = 0


class ACKTRSettings(ActorCriticSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 0.25
    kl_limit: Positive = 0.002
    damping: Positive = 0.01
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0.9
    statistics_decay: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    value_fisher_weight: Weight = 1.0
    statistics_every: Count = 2  # updates between samples of the curvature
    invert_every: Count = 20  # updates between eigendecompositions
    block: Count = 256  # wider inputs get a block-diagonal factor


class DQNSettings(GradientSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 1.2e-3
    rollout: Count = 1
    max_gradient_norm: Positive = 10.0
    batch: Count = 256
    lookahead: Annotated[int, Meta(ge=1, le=64)] = 3  # steps in each return
    replay: Annotated[int, Meta(ge=100, le=100_000_000)] = 600_000  # transitions
    target_every: Count = 15  # updates between copies to the target network
    gap_weight: Annotated[float, Meta(ge=0, lt=1)] = 0.85  # advantage learning: how much a worse action is marked down
    final_epsilon: Share = 0.03
    exploration: Annotated[float, Meta(gt=0, le=1)] = 0.15  # share of the run over which epsilon falls from 1


class SearchSettings(LearnerSettings, frozen=True, kw_only=True):
    episode_steps: Count = 120
    directions: Count = 64  # each is tried both ways
    episodes: Count = 4  # the same ones for every member of a generation
    noise: Positive = 0.05
    initial_scale: Weight = 0.1  # multiplies the starting parameters
    sampled: bool = False  # draw each action from the softmax of the scores, instead of taking the best
    temperature: Positive = 0.05  # divides a continuous policy's scores, which are small, before they weigh the actions


class NESSettings(SearchSettings, frozen=True, kw_only=True):
    hidden: Widths = (16,)
    learning_rate: Positive = 0.015
    weight_decay: Weight = 0.02


class BRSSettings(SearchSettings, frozen=True, kw_only=True):
    hidden: Widths = ()
    learning_rate: Positive = 0.1
