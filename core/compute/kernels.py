"""Matrix products at the CPU's real speed.

PyTorch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN, which
PyTorch also ships, gives the same numbers two to four times as fast there. Without AVX-512, MKL is
the faster by a seventh for large products, but not for those of a few rows.
"""

import platform
from collections.abc import Callable
from typing import Any, TypeGuard

import torch
from torch import nn

from multimon_core.compute.memory import MappedFiles, release_freed_memory

# In each of a product's three dimensions.
_LARGE = 384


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


def _suits_mkl(tensor: torch.Tensor) -> bool:
    """For a large product."""
    return tensor.dtype == torch.float32 and torch.backends.cpu.get_cpu_capability() != "AVX512"


def dot_products(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right.T`."""
    is_large = min(*left.shape, len(right)) >= _LARGE
    if _suits_onednn(left) and left.numel() and right.numel() and not (is_large and _suits_mkl(left)):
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


class _PatchProjection(nn.Module):
    """A convolution whose windows do not overlap is one matrix product, which a CPU does about twice as fast."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = convolution.weight, convolution.bias

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        height, width = self.weight.shape[2:]
        patches = images.unfold(2, height, height).unfold(3, width, width).permute(0, 2, 3, 1, 4, 5)
        outputs = dot_products(patches.flatten(3).flatten(0, 2), self.weight.flatten(1))
        if self.bias is not None:
            outputs += self.bias
        return outputs.unflatten(0, patches.shape[:3]).permute(0, 3, 1, 2)


class _QuickGeluInPlace(nn.Module):
    """The libraries' own makes three copies of a block's largest tensor."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return nn.functional.silu(inputs.mul_(1.702), inplace=True).div_(1.702)


def speed_up_image_tower(model: Any) -> Any:
    """As `speed_up`, for a model whose products are all large."""
    weight = next(model.parameters())
    if weight.device.type != "cpu":
        return model
    for name, module in list(model.named_modules()):
        if type(module).__name__ in ("QuickGELU", "QuickGELUActivation") and weight.dtype == torch.float32:
            model.set_submodule(name, _QuickGeluInPlace())
        elif _projects_patches(module):
            model.set_submodule(name, _PatchProjection(module))
    return model if _suits_mkl(weight) else speed_up(model)


def _projects_patches(module: nn.Module) -> TypeGuard[nn.Conv2d]:
    return (
        type(module) is nn.Conv2d
        and module.in_channels == 3
        and module.kernel_size == module.stride
        and module.padding in ((0, 0), "valid")
        and (module.dilation, module.groups) == ((1, 1), 1)
    )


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
