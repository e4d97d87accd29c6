"""Actor-critic with a Kronecker-factored trust region (Wu et al., 2017).

K-FAC (Martens and Grosse, 2015) approximates each layer's Fisher matrix as A ⊗ G, where A is the
second moment of the layer's inputs and G that of the gradients at its pre-activations.
"""

import math

import torch
from torch import Tensor

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.optimisers import clip_norm
from agents.algorithms.parts.rollout import Rollout, Terms, loss_terms
from agents.algorithms.settings import ACKTRSettings

COLD_UPDATES = 10  # plain clipped gradient steps, while the first statistics gather


class Factor:
    """A running second moment and its eigenbasis, in diagonal blocks at most `block` wide."""

    def __init__(self, width: int, block: int) -> None:
        self.width = width
        self.blocks = math.ceil(width / block)
        self.side = math.ceil(width / self.blocks)
        self.moment = torch.zeros(self.blocks, self.side, self.side)
        self.basis, self.spectrum = torch.zeros_like(self.moment), torch.zeros(self.blocks, self.side)

    def split(self, matrix: Tensor) -> Tensor:
        """(width, K) as (blocks, side, K), padded with zeros."""
        padding = self.blocks * self.side - self.width
        return (torch.nn.functional.pad(matrix, (0, 0, 0, padding)) if padding else matrix).reshape(
            self.blocks, self.side, -1
        )

    def observe(self, samples: Tensor, weight: float) -> None:
        """Move the moment by `weight` towards that of (B, width) samples."""
        columns = self.split(samples.T)
        self.moment.baddbmm_(columns, columns.mT, beta=1 - weight, alpha=weight / len(samples))

    def decompose(self) -> None:
        # In float32 the solver can fail to converge on the zero rows that dead units leave.
        spectrum, basis = torch.linalg.eigh(self.moment.double())
        self.spectrum.copy_(spectrum.where(spectrum > 1e-6, 0))
        self.basis.copy_(basis)


def natural_gradient(gradient: Tensor, inputs: Factor, outputs: Factor, damping: float) -> Tensor:
    """Solve (A ⊗ G + damping · I) u = gradient, for one layer's (inputs + 1, outputs) gradient."""
    rotated = inputs.basis.mT @ inputs.split(gradient @ outputs.basis[0])
    rotated /= inputs.spectrum[:, :, None] * outputs.spectrum[0] + damping
    return (inputs.basis @ rotated).flatten(0, 1)[: inputs.width] @ outputs.basis[0].T


def trust_scale(natural: Tensor, gradient: Tensor, rate: float, kl_limit: float) -> float:
    """The factor, 1 at most, that keeps the step's quadratic estimate of KL within `kl_limit`."""
    return min(1.0, math.sqrt(kl_limit / max(rate**2 * float(natural @ gradient), 1e-30)))


class ACKTR(Learner):
    """A2C's loss, stepped along its natural gradient."""

    def __init__(self, settings: ACKTRSettings, make_task: TaskMaker, seed: int) -> None:
        super().__init__(settings, make_task(settings.robots, True), settings.critic, seed)
        self.settings = settings
        self.rollout = Rollout(self.task, self.network, settings, self.rng)
        self.shapes = self.network.architecture.shapes
        depth = len(settings.hidden) + 1
        self.inputs = [Factor(rows, settings.block) for rows, _ in self.shapes]
        self.inputs[::depth] = [self.inputs[0]] * (len(self.shapes) // depth)  # every stack reads the observation
        self.outputs = [Factor(columns, columns) for _, columns in self.shapes]
        self.factors = list(dict.fromkeys(self.inputs + self.outputs))
        self.state |= {"velocity": torch.zeros_like(self.network.flat), "count": torch.zeros((), dtype=torch.int64)}
        for i, factor in enumerate(self.factors):
            self.state |= {f"moment{i}": factor.moment, f"basis{i}": factor.basis, f"spectrum{i}": factor.spectrum}

    def update(self, progress: float) -> dict[str, float]:
        settings, transitions = self.settings, self.rollout.collect()
        if not len(transitions):
            return {}
        batch, count, rate = self.rollout.batch(transitions), int(self.state["count"].add_(1)), self.rate(progress)
        cold = count <= COLD_UPDATES
        trace: list[tuple[Tensor, Tensor]] | None = [] if cold or count % settings.statistics_every == 0 else None
        terms = loss_terms(self.network, batch, settings, trace)
        if trace:
            self._observe_curvature(terms, trace, 1 / count if cold else 1 - settings.statistics_decay)
        loss = terms.penalty - (terms.taken * batch.advantages).mean()
        gradient = self.network.gradient(loss)
        if cold or not math.isfinite(loss.item()):
            step = clip_norm(gradient, settings.max_gradient_norm)
        else:
            if (count - COLD_UPDATES - 1) % settings.invert_every == 0:
                for factor in self.factors:
                    factor.decompose()
            step = self._precondition(gradient)
            step *= trust_scale(step, gradient, rate, settings.kl_limit)
        velocity = self.state["velocity"].mul_(settings.momentum).add_(step)
        self.network.flat.sub_(velocity, alpha=rate * (1 - settings.momentum))
        return {"loss": loss.item(), "entropy": terms.entropy}

    def _observe_curvature(self, terms: Terms, trace: list[tuple[Tensor, Tensor]], weight: float) -> None:
        """Sample the Fisher matrix: of the policy by the actions taken, of the value as a Gaussian's mean."""
        noisy = terms.values.detach() + torch.randn(len(terms.values), generator=self.generator)
        log_likelihood = terms.taken.sum() - self.settings.value_fisher_weight * (terms.values - noisy).square().sum()
        gradients = torch.autograd.grad(log_likelihood, [output for _, output in trace], retain_graph=True)
        for factor, samples in dict(zip(self.inputs, (inputs for inputs, _ in trace), strict=True)).items():
            factor.observe(torch.nn.functional.pad(samples.detach(), (0, 1), value=1.0), weight)
        for factor, samples in zip(self.outputs, gradients, strict=True):
            factor.observe(samples, weight)

    def _precondition(self, gradient: Tensor) -> Tensor:
        parts = gradient.split([rows * columns for rows, columns in self.shapes])
        layers = zip(parts, self.shapes, self.inputs, self.outputs, strict=True)
        return torch.cat(
            [natural_gradient(part.view(shape), a, g, self.settings.damping).flatten() for part, shape, a, g in layers]
        )
