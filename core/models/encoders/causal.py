"""CLIP's text tower, without the work that cannot change its output.

In a causal tower a token's state depends only on the tokens before it. So padding is never computed,
a prefix that several texts share is computed once, and the last layer runs only for the pooled token.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from multimon_core.kernels import speed_up

Step = Callable[[torch.Tensor], torch.Tensor]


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

    def forward(self, states: torch.Tensor, paths: torch.Tensor, owners: torch.Tensor, last: bool) -> torch.Tensor:
        """`paths` lays the tree's nodes out as texts; `owners` are the places in that layout to carry on with."""
        texts, length = paths.shape
        projected = self.qkv(self.attention_norm(states))[paths].view(texts, length, 3, self.heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        attended = attended.transpose(1, 2).reshape(texts * length, -1)[owners]
        if last:
            states = states[paths.view(-1)[owners]]
        states = states + self.attention_output(attended)
        return states + self.mlp(self.mlp_norm(states))


class CausalTower:
    def __init__(self, embedding: nn.Module, positions: torch.Tensor, layers: Sequence[Layer], head: Step) -> None:
        self._embedding, self._positions, self._layers, self._head = embedding, positions, layers, head
        for layer in layers:
            speed_up(layer)

    def __call__(self, texts: Sequence[tuple[int, ...]]) -> torch.Tensor:
        """The output at each text's last token."""
        length = max(map(len, texts))
        # Padding points at node 0. It stands after the text, where causal attention never looks.
        layout = np.zeros((len(texts), length), dtype=np.int64)
        children: dict[tuple[int, int], int] = {}
        nodes: list[tuple[int, int, int]] = []
        for row, tokens in enumerate(texts):
            node = -1
            for position, token in enumerate(tokens):
                node = children.setdefault((node, token), len(nodes))
                if node == len(nodes):
                    nodes.append((token, position, row * length + position))
                layout[row, position] = node

        device = self._positions.device
        paths = torch.from_numpy(layout).to(device)
        token_ids, positions, owners = torch.tensor(nodes, device=device).T
        ends = torch.tensor([row * length + len(tokens) - 1 for row, tokens in enumerate(texts)], device=device)
        states = self._embedding(token_ids) + self._positions[positions]
        for layer in self._layers[:-1]:
            states = layer(states, paths, owners, last=False)
        return self._head(self._layers[-1](states, paths, ends, last=True))


def shared_prefix_order(text: str) -> tuple[int, str]:
    """Long texts apart, since attention pads to a batch's longest; the rest by their opening words."""
    return len(text) // 100, text.lower()
