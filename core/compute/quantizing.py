"""Holding a model's weights in 8 bits on the CPU, which is a quarter of their size in float32.

Each row of a matrix has its own scale. Inputs are never rounded to 8 bits: language models have a few very large
activations, beside which the rest would round to zero.
"""

from typing import Any

import torch
from torch import nn

from multimon_core.compute.kernels import dot_products, replace_linear_layers

# How many weights are held in floating point at one time, to be rounded and to be multiplied.
_ROUNDING_BLOCK, _PRODUCT_BLOCK = 2**18, 2**22
# For up to this many tokens, PyTorch's 8-bit product is faster than widening the weights.
_FEW_TOKENS = 16
# That product reads its inputs in runs of this length, and does not check that they divide.
_RUN = 16


class _Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.bias = None if linear.bias is None else linear.bias.detach().to(dtype)
        # Some models ask a layer's weight for its type and device.
        self.weight = torch.empty(0, dtype=dtype)
        self._levels = torch.empty(linear.weight.shape, dtype=torch.int8)
        self._scales = torch.empty(self.out_features, dtype=torch.bfloat16)
        block_rows = max(1, _ROUNDING_BLOCK // self.in_features)
        for start in range(0, self.out_features, block_rows):
            rows = slice(start, start + block_rows)
            weights = linear.weight[rows].to(torch.float32, copy=True)
            largest = torch.maximum(weights.amax(1), -weights.amin(1))
            self._scales[rows] = largest.clamp(min=1e-12) / 127
            self._levels[rows] = weights.div_(self._scales[rows, None].float()).round_().clamp_(-127, 127)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        tokens = inputs.reshape(-1, self.in_features).contiguous()
        if 0 < len(tokens) <= _FEW_TOKENS and self.in_features % _RUN == 0:
            # A fresh copy is aligned in memory, as the product needs.
            narrow = tokens.to(torch.bfloat16, copy=True)
            outputs = torch._weight_int8pack_mm(narrow, self._levels, self._scales).to(inputs.dtype)
        else:
            blocks = self._levels.split(max(1, _PRODUCT_BLOCK // self.in_features))
            products = [dot_products(block.to(inputs.dtype), tokens) for block in blocks]
            outputs = torch.cat(products).T.contiguous().mul_(self._scales.to(inputs.dtype))
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], self.out_features)


def quantize(model: Any, dtype: torch.dtype) -> Any:
    """Make a model on the CPU compute in `dtype` from 8-bit matrices, in place and for inference only.

    Load the model in its checkpoint's own type, so that no wide copy of it is ever made.
    """
    replace_linear_layers(model, lambda linear: _Int8Linear(linear, dtype))
    for module in model.modules():
        if isinstance(module, nn.Embedding):
            # The table stays in its file, from which only the rows in use are read.
            module.register_forward_hook(lambda _module, _inputs, rows: rows.to(dtype))
            continue
        for parameter in module.parameters(recurse=False):
            if parameter.is_floating_point():
                parameter.data = parameter.data.to(dtype)
    return model
