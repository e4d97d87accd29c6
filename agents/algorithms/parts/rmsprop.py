"""RMSProp (Tieleman and Hinton, 2012), as TensorFlow has it."""

from collections.abc import Iterable

import torch
from torch import Tensor


class TensorFlowRMSProp(torch.optim.Optimizer):
    """The form that the thesis used: the mean square starts at 1, and epsilon is under the root."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, decay: float = 0.99, eps: float = 1e-5) -> None:
        super().__init__(parameters, {"lr": lr, "decay": decay, "eps": eps})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if (gradient := parameter.grad) is None:
                    continue
                state = self.state[parameter]
                if not state:
                    state["exp_avg_sq"] = torch.ones_like(parameter)
                square = state["exp_avg_sq"].mul_(group["decay"]).addcmul_(gradient, gradient, value=1 - group["decay"])
                parameter.addcmul_(gradient, (square + group["eps"]).rsqrt_(), value=-group["lr"])
