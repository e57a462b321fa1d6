"""Text towers whose last layers can be trained. The layers below them are frozen, so their work is done only once."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from multimon_core.compute.kernels import speed_up
from multimon_core.errors import InputError
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.tokenizing import TokenRows
from multimon_core.models.encoders.towers import Parts, prefix_tree
from multimon_core.models.loading import loading

_MOST_KEPT_BYTES = 2_000_000_000
_TOKENS_OF_A_CAPTION = 14


class TrainableTower(ABC):
    """Gives texts unit vectors that carry gradients. It has the whole model, in float32, so that it can save it."""

    def __init__(self, encoder: TextEncoder, model: Any, save: Callable[[Path], None], blocks: Sequence[Any]) -> None:
        self.device, self.save, self.depth = encoder.device, save, len(blocks)
        # What the model multiplies cosines by.
        self.scale = float(model.logit_scale.exp())
        self.parameters: list[torch.Tensor] = []
        self._blocks = list(blocks)
        self._kept: dict[str, torch.Tensor] = {}
        self._kept_bytes = 0

    @property
    def cost(self) -> float:
        """About how many operations a caption takes."""
        return 2.0 * self._tokens() * sum(one.numel() for block in self._blocks for one in block.parameters())

    def train_last(self, layers: int) -> None:
        """Call this once, before the tower is used."""
        frozen = max(0, self.depth - layers)
        self._trained = self._blocks[frozen:]
        # Copies, since the faster layers cannot be saved.
        self._frozen = [self._for_inference(block) for block in self._blocks[:frozen]]
        own = (one for module in self._trained for one in module.parameters())
        self.parameters = [one.requires_grad_(True) for one in (*own, *self._head_parameters())]

    def __call__(self, texts: Sequence[str]) -> torch.Tensor:
        # In order, so that texts that open alike lie side by side.
        distinct = sorted(set(texts), key=str.lower)
        states = {text: self._kept[text] for text in distinct if text in self._kept}
        if missing := [text for text in distinct if text not in states]:
            with torch.no_grad():
                states |= zip(missing, self._lower(missing), strict=True)
            for text in missing:
                if self._frozen and self._kept_bytes < _MOST_KEPT_BYTES:
                    self._kept[text] = states[text].clone()
                    self._kept_bytes += states[text].nbytes
        vectors = nn.functional.normalize(self._upper(distinct, [states[text] for text in distinct]), dim=-1)
        rows = {text: row for row, text in enumerate(distinct)}
        return vectors[[rows[text] for text in texts]]

    def _for_inference(self, block: nn.Module) -> nn.Module:
        return speed_up(copy.deepcopy(block))

    @abstractmethod
    def _tokens(self) -> int:
        """How many tokens the layers read for a caption."""

    @abstractmethod
    def _head_parameters(self) -> list[nn.Parameter]:
        """What is trained after the last layer."""

    @abstractmethod
    def _lower(self, texts: list[str]) -> Sequence[torch.Tensor]:
        """For each text, what the frozen layers make of it."""

    @abstractmethod
    def _upper(self, texts: list[str], states: list[torch.Tensor]) -> torch.Tensor:
        """The texts' vectors, from those states."""


class TrainableCausalTower(TrainableTower):
    """A caption and its edit share the work on the words before the change."""

    def __init__(self, encoder: TextEncoder, model: Any, save: Callable[[Path], None], parts: Parts) -> None:
        super().__init__(encoder, model, save, parts.layers)
        self._encoder, self._parts = encoder, parts

    def _tokens(self) -> int:
        return _TOKENS_OF_A_CAPTION

    def _head_parameters(self) -> list[nn.Parameter]:
        return list(self._parts.head.parameters())

    def _lower(self, texts: list[str]) -> Sequence[torch.Tensor]:
        tokens = self._encoder.tokenize(texts)
        tree = prefix_tree(TokenRows.of(tokens).ids).to(self.device)
        states = self._parts.embedded(tree)
        for layer in self._frozen:
            states = layer(states, tree, last=False)
        return [states[path[: len(own.ids)]] for path, own in zip(tree.paths, tokens, strict=True)]

    def _upper(self, texts: list[str], states: list[torch.Tensor]) -> torch.Tensor:
        tree = prefix_tree(TokenRows.of(self._encoder.tokenize(texts)).ids).to(self.device)
        nodes = nn.utils.rnn.pad_sequence(states, batch_first=True).flatten(0, 1)[tree.owners]
        for layer in self._trained:
            nodes = layer(nodes, tree, last=layer is self._trained[-1])
        return self._parts.head(nodes)


class RepairableEncoder(TextEncoder):
    @abstractmethod
    def trainable(self) -> TrainableTower | None:
        """From a fresh copy of the weights; the encoder itself only tokenizes. None if this one cannot be trained."""


def open_trainable(encoder: TextEncoder) -> TrainableTower:
    if encoder.fingerprint is not None:
        raise InputError(f"{encoder.name} is served, so its tower cannot be trained.\nUse --method queries.")
    with loading("encoder", encoder.name):
        if isinstance(encoder, RepairableEncoder) and (tower := encoder.trainable()):
            return tower
    raise InputError(f"{encoder.name} cannot be repaired. That works for models such as open_clip, CLIP and SigLIP.")
