"""K-FAC (Martens and Grosse, 2015): natural gradient descent within a trust region.

A linear layer's Fisher matrix is approximated as A ⊗ G, where A is the second moment of the layer's inputs and G that
of the log-likelihood's gradients at its outputs. Any other parameter gets its Fisher matrix's diagonal.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from agents.algorithms.settings import ACKTRSettings

COLD_STEPS = 10  # of plain clipped gradient, while the first statistics gather
Eigen = tuple[Tensor, Tensor]  # (blocks, side) eigenvalues and (blocks, side, side) eigenvectors


def in_blocks(matrix: Tensor, widest: int) -> Tensor:
    """(width, K) as (blocks, side, K), padded with zeros. A wide factor keeps only its diagonal blocks."""
    blocks = math.ceil(len(matrix) / widest)
    padding = -len(matrix) % blocks
    return (pad(matrix, (0, 0, 0, padding)) if padding else matrix).reshape(blocks, -1, matrix.shape[1])


def decompose(moment: Tensor) -> Eigen:
    # In float32 the solver can fail to converge on the zero rows that dead units leave.
    values, vectors = torch.linalg.eigh(moment.double())
    return values.where(values > 1e-6, 0).float(), vectors.float()


def natural_gradient(gradient: Tensor, inputs: Eigen, outputs: Eigen, damping: float) -> Tensor:
    """Solve (A ⊗ G + damping · I) u = gradient in the factors' eigenbases, for an (inputs + 1, outputs) gradient."""
    (a_values, a_vectors), (g_values, g_vectors) = inputs, outputs
    rotated = a_vectors.mT @ in_blocks(gradient @ g_vectors[0], a_values.shape[1])
    rotated /= a_values[:, :, None] * g_values[0] + damping
    return (a_vectors @ rotated).flatten(0, 1)[: len(gradient)] @ g_vectors[0].T


class KFAC(torch.optim.Optimizer):
    """Run the module inside `recording`, and then call `observe`, whenever `wants_statistics`."""

    def __init__(self, module: nn.Module, settings: ACKTRSettings, parameters: Iterable[nn.Parameter]) -> None:
        self._parameters = list(parameters)
        super().__init__(self._parameters, {"lr": settings.learning_rate})
        self.settings = settings
        self._layers = [
            layer
            for layer in module.modules()
            if isinstance(layer, nn.Linear) and all(weight.requires_grad for weight in layer.parameters())
        ]
        self._calls: list[tuple[nn.Linear, Tensor, Tensor]] = []
        self._eigen: dict[nn.Linear, tuple[Eigen, Eigen]] = {}

    @property
    def steps(self) -> int:
        return int(self.state[self._parameters[0]].get("step", 0))

    @property
    def wants_statistics(self) -> bool:
        return self.steps < COLD_STEPS or (self.steps + 1) % self.settings.statistics_every == 0

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Keep each linear layer's input and output."""

        def record(layer: nn.Linear, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
            self._calls.append((layer, inputs[0].detach(), output))
            return output.clone()  # which the next layer may overwrite

        self._calls = []
        hooks = [layer.register_forward_hook(record) for layer in self._layers]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()

    def observe(self, log_likelihoods: Tensor) -> None:
        """Update the curvature from the (B,) log-likelihoods of outcomes that the module's own outputs drew."""
        factored = {weight for layer, _, _ in self._calls for weight in layer.parameters()}
        others = [parameter for parameter in self._parameters if parameter not in factored]
        wanted = [*others, *(output for _, _, output in self._calls)]
        gradients = torch.autograd.grad(log_likelihoods.sum(), wanted, retain_graph=True, materialize_grads=True)
        for parameter, gradient in zip(others, gradients, strict=False):
            self._average(parameter, "diagonal", gradient.square() / len(log_likelihoods))
        for (layer, inputs, _), gradient in zip(self._calls, gradients[len(others) :], strict=True):
            a = pad(inputs.reshape(-1, layer.in_features), (0, int(layer.bias is not None)), value=1.0)
            a, g = in_blocks(a.T, self.settings.block), gradient.reshape(1, -1, layer.out_features)
            self._average(layer.weight, "input_moment", a @ a.mT / a.shape[2])
            self._average(layer.weight, "output_moment", g.mT @ g / len(log_likelihoods))

    def _average(self, parameter: Tensor, name: str, sample: Tensor) -> None:
        weight = 1 / (self.steps + 1) if self.steps < COLD_STEPS else 1 - self.settings.statistics_decay
        self.state[parameter].setdefault(name, sample).lerp_(sample, weight)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        settings, rate = self.settings, self.param_groups[0]["lr"]
        gradients = {parameter: parameter.grad for parameter in self._parameters if parameter.grad is not None}
        norm = float(nn.utils.get_total_norm(gradients.values()))
        if self.steps < COLD_STEPS or not math.isfinite(norm):
            directions, scale = gradients, min(1.0, settings.max_gradient_norm / (norm + 1e-6))
        else:  # the trust region: the step's quadratic estimate of KL stays within the limit
            directions = self._precondition(gradients)
            kl = rate**2 * sum(float((directions[key] * gradient).sum()) for key, gradient in gradients.items())
            scale = min(1.0, math.sqrt(settings.kl_limit / max(kl, 1e-30)))
        for parameter, direction in directions.items():
            velocity = self.state[parameter].setdefault("velocity", torch.zeros_like(parameter))
            parameter.sub_(
                velocity.mul_(settings.momentum).add_(direction, alpha=scale), alpha=rate * (1 - settings.momentum)
            )
        self.state[self._parameters[0]]["step"] = torch.tensor(self.steps + 1.0)

    def _precondition(self, gradients: dict[nn.Parameter, Tensor]) -> dict[nn.Parameter, Tensor]:
        damping = self.settings.damping
        directions: dict[nn.Parameter, Tensor] = {}
        for layer in self._layers:
            state, weights = self.state[layer.weight], list(layer.parameters())
            if "input_moment" not in state or weights[0] not in gradients:
                continue
            if layer not in self._eigen or (self.steps - COLD_STEPS) % self.settings.invert_every == 0:
                self._eigen[layer] = decompose(state["input_moment"]), decompose(state["output_moment"])
            joined = torch.column_stack([gradients[weight] for weight in weights]).T
            parts = natural_gradient(joined, *self._eigen[layer], damping).T.split(layer.in_features, dim=1)
            directions |= {weight: part.reshape(weight.shape) for weight, part in zip(weights, parts, strict=True)}
        rest = (parameter for parameter in gradients if parameter not in directions)
        return directions | {key: gradients[key] / (self.state[key].get("diagonal", 0) + damping) for key in rest}
