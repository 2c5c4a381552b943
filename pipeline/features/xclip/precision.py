"""The fastest arithmetic that this machine has for the network's linear layers, which are nearly all of its cost."""

import logging
from typing import Literal

import torch
from torch import Tensor, nn

logger = logging.getLogger(__name__)

Precision = Literal["cuda", "mps", "int8", "float32"]


def best_precision() -> Precision:
    if torch.cuda.is_available() and _can_compute_on("cuda"):
        return "cuda"
    if torch.backends.mps.is_available() and _can_compute_on("mps"):
        return "mps"
    # Without these instructions, PyTorch may multiply 8-bit matrices in a plain loop.
    return "int8" if torch.cpu.get_capabilities().get("avx512_vnni") else "float32"


def _can_compute_on(device: str) -> bool:
    """PyTorch also reports a GPU that is too old or too new for the kernels that it was built with."""
    try:
        pictures = torch.ones(1, 1, 8, 8, device=device)
        (nn.functional.conv2d(pictures, pictures) * (pictures @ pictures)).softmax(-1).cpu()
    except RuntimeError as error:
        logger.warning("PyTorch cannot use the %s GPU, so the network runs on the CPU: %s", device, error)
        return False
    return True


def accelerate(network: nn.Module, precision: Precision) -> None:
    if precision in ("cuda", "mps"):
        network.to(precision)
    elif precision == "int8":
        _replace_linear_layers(network, _Int8Linear)
    elif torch.cpu.get_capabilities().get("avx2"):
        _replace_linear_layers(network, _OneDnnLinear)


def _replace_linear_layers(network: nn.Module, kind: "type[_Int8Linear | _OneDnnLinear]") -> None:
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear) and child.bias is not None:
                setattr(parent, name, kind(child.weight.detach(), child.bias.detach()))


class _Int8Linear(nn.Module):
    """Each token has a scale of its own. A few tokens are far larger than the rest, so a shared one loses detail."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        rounded, scales = _quantize_rows(weight)
        self._weight, self._scales, self._bias = rounded.T.contiguous(), scales.T, bias

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scales = _quantize_rows(inputs.flatten(end_dim=-2))
        outputs = torch._int_mm(rounded, self._weight).float().mul_(scales)
        return torch.addcmul(self._bias, outputs, self._scales, out=outputs).view(*inputs.shape[:-1], -1)


class _OneDnnLinear(nn.Module):
    """The same arithmetic through oneDNN, because MKL, the default, takes a slow path on AMD processors."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self._weight, self._bias = weight.to_mkldnn(), bias.to_mkldnn()

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs.to_mkldnn(), self._weight, self._bias).to_dense()


def _quantize_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    scales = matrix.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12) / 127
    return (matrix / scales).round_().to(torch.int8), scales
