"""The blocks of an image tower whose vector is read at its class token, without the work that cannot change it."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import nn

from multimon_core.models.encoders.towers import Layer


class ClassTokenBlocks(nn.Module):
    """From the states of all tokens to the last state of the first, as (images, 1, width)."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self._lower, self._last = nn.ModuleList(layers[:-1]), layers[-1]
        # The last layer's matrices are read here, so `speed_up` must not find and pack them.
        self._weights, self._biases = self._last.qkv.weight.chunk(3), self._last.qkv.bias.chunk(3)
        del self._last.qkv

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        for layer in cast(Sequence[Layer], self._lower):
            projected = layer.qkv(layer.attention_norm(states)).unflatten(-1, (3, layer.heads, -1))
            attended = nn.functional.scaled_dot_product_attention(*projected.permute(2, 0, 3, 1, 4))
            states = layer.finish(states, attended.transpose(1, 2).flatten(2))
        return self._last.finish(states[:, :1], self._attended_by_first(self._last.attention_norm(states)))

    def _attended_by_first(self, states: torch.Tensor) -> torch.Tensor:
        """With one query, no token needs a key or a value: q·(Wx) is (Wᵀq)·x, and a mean of Wx is W of the mean.

        The keys' bias adds the same to every score, and so drops out.
        """
        heads, (query_bias, _, value_bias) = self._last.heads, self._biases
        to_keys, to_values = (weight.unflatten(0, (heads, -1)) for weight in self._weights[1:])
        queries = nn.functional.linear(states[:, 0], self._weights[0], query_bias).unflatten(1, (heads, -1))
        probes = torch.einsum("ihd,hdw->ihw", queries * queries.shape[-1] ** -0.5, to_keys)
        means = (probes @ states.mT).softmax(-1) @ states
        return (torch.einsum("ihw,hdw->ihd", means, to_values).flatten(1) + value_bias)[:, None]
