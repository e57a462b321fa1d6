"""Matrix products at the CPU's real speed.

PyTorch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN, which
PyTorch also ships, gives the same numbers two to four times as fast there.
"""

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from multimon_core.compute.memory import MappedFiles, release_freed_memory


def _suits_onednn(tensor: torch.Tensor) -> bool:
    return (
        tensor.device.type == "cpu"
        and tensor.dtype in (torch.float32, torch.bfloat16)
        and platform.machine().lower() in ("x86_64", "amd64")
        and torch.backends.mkldnn.is_available()
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
        # Without AVX-512, oneDNN has no bfloat16 kernels at all.
        and (tensor.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


def dot_products(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right.T`."""
    if _suits_onednn(left) and left.numel() and right.numel():
        return torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")
    return left @ right.T


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().contiguous(), 64)
        self.bias = None if linear.bias is None else linear.bias.detach()
        # Some models ask a layer's weight for its type and device.
        self.weight = linear.weight.new_empty(0)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), self._packed, self.bias, "none", [], "")


def speed_up(model: Any) -> Any:
    """Swap in faster linear layers, in place and for inference only. Call it once the model is on its device."""
    replace_linear_layers(model, lambda linear: _PackedLinear(linear) if _suits_onednn(linear.weight) else linear)
    return model


def replace_linear_layers(model: nn.Module, convert: Callable[[nn.Linear], nn.Module]) -> None:
    """One layer at a time, so that a model's weights are never all held in both forms."""
    files = MappedFiles()
    # MultiheadAttention's projection, whose weight it reads directly, is of a subclass and so is left alone.
    names = [name for name, module in model.named_modules(remove_duplicate=False) if name and type(module) is nn.Linear]
    for name in names:
        linear = model.get_submodule(name)
        if type(linear) is nn.Linear and (converted := convert(linear)) is not linear:
            model.set_submodule(name, converted)
            files.release(linear.weight)
    release_freed_memory()
