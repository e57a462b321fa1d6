"""A causal text tower, without the work that cannot change its output.

A token's state depends only on the tokens before it, so padding is never computed, and a prefix that several texts
share is computed once. The last layer runs only for the token at which the text's vector is read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow
import pyarrow.compute
import torch
from torch import nn

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.vectors import Rows


class Tree(NamedTuple):
    """A batch of texts as a prefix tree. A node is a token, and stands for every text that opens the same way."""

    tokens: torch.Tensor
    # For each text, the numbers of its nodes, padded to one length.
    paths: torch.Tensor
    # Positions in the flattened `paths`: where each node first stands, and where each text ends.
    owners: torch.Tensor
    ends: torch.Tensor

    def to(self, device: torch.device) -> "Tree":
        return Tree(*(part.to(device) for part in self))


def prefix_tree(tokens: Rows) -> Tree:
    """From rows of ids that are padded with negative ones.

    A text shares the nodes of the one before it for as long as they agree, so sorted texts share most.
    """
    lengths, longest = (tokens >= 0).sum(axis=1), tokens.shape[1]
    fresh = tokens >= 0
    fresh[1:] &= np.logical_or.accumulate(tokens[1:] != tokens[:-1], axis=1)
    # Padding points at some other node. It stands after the text, where causal attention never looks.
    paths = np.maximum.accumulate(np.where(fresh, fresh.cumsum().reshape(fresh.shape) - 1, 0), axis=0)
    ends = np.arange(len(tokens)) * longest + lengths - 1
    return Tree(*map(torch.from_numpy, (tokens[fresh], paths, np.flatnonzero(fresh), ends)))


class Layer(nn.Module):
    """One pre-norm transformer block, from whichever library's parts."""

    def __init__(
        self,
        attention_norm: nn.Module,
        qkv_weight: torch.Tensor,
        qkv_bias: torch.Tensor,
        heads: int,
        attention_output: nn.Module,
        mlp_norm: nn.Module,
        mlp: nn.Module,
    ) -> None:
        super().__init__()
        self.attention_norm, self.attention_output, self.heads = attention_norm, attention_output, heads
        self.mlp_norm, self.mlp = mlp_norm, mlp
        self.qkv = nn.Linear(qkv_weight.shape[1], qkv_weight.shape[0], device="meta")
        self.qkv.weight, self.qkv.bias = nn.Parameter(qkv_weight, False), nn.Parameter(qkv_bias, False)

    def forward(self, states: torch.Tensor, tree: Tree, last: bool) -> torch.Tensor:
        texts, length = tree.paths.shape
        projected = self.qkv(self.attention_norm(states)).index_select(0, tree.paths.flatten())
        query, key, value = projected.view(texts, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        attended = attended.transpose(1, 2).reshape(texts * length, -1)
        if last:
            attended, states = attended[tree.ends], states[tree.paths.flatten()[tree.ends]]
        else:
            attended = attended.index_select(0, tree.owners)
        return self.finish(states, attended)

    def finish(self, states: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        """The part of the block in which tokens do not see each other."""
        states = states + self.attention_output(attended)
        return states + self.mlp(self.mlp_norm(states))


class Parts(NamedTuple):
    """A causal tower, sharing its weights with the library's model."""

    embedding: nn.Module
    positions: torch.Tensor
    layers: list[Layer]
    head: nn.Module

    def embedded(self, tree: Tree) -> torch.Tensor:
        return self.embedding(tree.tokens) + self.positions[tree.owners % tree.paths.shape[1]]


class Tower:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts._replace(layers=[speed_up(layer) for layer in parts.layers])

    def __call__(self, tree: Tree) -> torch.Tensor:
        """The output at each text's last token."""
        tree, layers = tree.to(self._parts.positions.device), self._parts.layers
        states = self._parts.embedded(tree)
        for layer in layers:
            states = layer(states, tree, last=layer is layers[-1])
        return self._parts.head(states)


def shared_prefix_order(texts: Sequence[str]) -> Rows:
    """Long texts apart, since attention pads to a batch's longest; the rest by their opening words."""
    column = pyarrow.array(texts, pyarrow.large_string())
    by_words = pyarrow.compute.sort_indices(pyarrow.compute.ascii_lower(column)).to_numpy().astype(np.int64)
    lengths = pyarrow.compute.utf8_length(column).to_numpy()
    return by_words[np.argsort(lengths[by_words] // 100, kind="stable")]
