"""Quantizes a model's linear layers to int8, with SmoothQuant (Xiao et al., 2023).

A transformer's activations have a few very large coordinates, which would leave the others few
levels. So each input is divided by a factor, and the weights that read it are multiplied by it.
"""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor, nn

_STRENGTHS = (0.5, 0.6, 0.7, 0.8, 0.9)
"""How much of the inputs' range may be moved to the weights. Each layer takes the best."""


class Int8Linear(nn.Module):
    """Each row of the input gets its own scale, so no row affects another's result."""

    smoothing: Tensor
    codes: Tensor
    scales: Tensor
    bias: Tensor

    def __init__(self, linear: nn.Linear, largest_inputs: Tensor, mean_squares: Tensor) -> None:
        super().__init__()
        factors = _smoothing_factors(linear.weight.data, largest_inputs, mean_squares)
        weights = linear.weight.data * factors
        self.register_buffer("smoothing", 1 / factors)
        self.register_buffer("scales", weights.abs().amax(dim=1).clamp(min=1e-12) / 127)
        self.register_buffer("codes", (weights.T / self.scales).round().to(torch.int8).contiguous())
        bias = torch.zeros(len(weights)) if linear.bias is None else linear.bias.data
        self.register_buffer("bias", bias)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2) * self.smoothing
        largest = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
        steps = largest.clamp(min=1e-12) / 127
        codes = rows.div_(steps).round_()
        if torch.cpu._is_vnni_supported():
            dots = torch._int_mm(codes.to(torch.int8), self.codes).float()
        else:
            dots = codes @ self.codes.float()  # Torch has no fast int8 product for this processor.
        outputs = torch.addcmul(self.bias, dots.mul_(steps), self.scales, out=dots)
        return outputs.view(*inputs.shape[:-1], -1)


@torch.no_grad()
def quantize(model: nn.Module, calibrate: Callable[[], object]) -> None:
    """Replace every linear layer that `calibrate` runs. It must run the model on typical text."""
    seen = defaultdict[nn.Module, list[Tensor]](list)

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(end_dim=-2)
        seen[layer].append(torch.stack([rows.abs().amax(dim=0), rows.square().mean(dim=0)]))

    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    hooks = [layer.register_forward_pre_hook(record) for layer in layers.values()]
    calibrate()
    for hook, (name, layer) in zip(hooks, layers.items(), strict=True):
        hook.remove()
        if layer in seen:
            largest, squares = torch.stack(seen[layer]).unbind(dim=1)
            model.set_submodule(name, Int8Linear(layer, largest.amax(dim=0), squares.mean(dim=0)))


def _smoothing_factors(weights: Tensor, largest_inputs: Tensor, mean_squares: Tensor) -> Tensor:
    largest_inputs = largest_inputs.clamp(min=1e-3)
    largest_weights = weights.abs().amax(dim=0).clamp(min=1e-4)

    def rounding_noise(factors: Tensor) -> float:
        """The variance that rounding the inputs, and rounding the weights, adds to the outputs."""
        moved = weights * factors
        of_inputs = (largest_inputs / factors).max().square() * moved.square().sum()
        of_weights = moved.abs().amax(dim=1).square().sum() * (mean_squares / factors**2).sum()
        return float(of_inputs + of_weights)

    tried = (largest_inputs**each / largest_weights ** (1 - each) for each in _STRENGTHS)
    return min(tried, key=rounding_noise)
