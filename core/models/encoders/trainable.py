"""Text towers whose last layers can be trained. The layers below them are frozen, so their work is done only once."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import nn

from multimon_core.compute.devices import asked_dtype, writing_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError
from multimon_core.models.batching import Batcher
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.tokenizing import TokenRows
from multimon_core.models.encoders.towers import Parts, prefix_tree
from multimon_core.models.loading import loading

_MOST_KEPT_BYTES = 2_000_000_000
_TOKENS_OF_A_CAPTION = 14
# More than any step has.
_MOST_TEXTS = 4096


class TrainableTower(ABC):
    """Gives texts unit vectors that carry gradients. It has the whole model, in float32, so that it can save it."""

    def __init__(self, encoder: TextEncoder, model: Any, save: Callable[[Path], None], blocks: Sequence[Any]) -> None:
        self.name, self.device, self.save, self.depth = encoder.name, encoder.device, save, len(blocks)
        # What a training step computes in. The weights, and every vector that is judged, stay in float32.
        self.dtype, self._asked_precision = torch.float32, encoder.asked_precision
        if self.device.type == "cuda":
            self.dtype = asked_dtype(encoder.asked_precision) or writing_dtype(self.device)
        self._batcher = Batcher(self.device, _MOST_TEXTS, _MOST_TEXTS)
        # The image tower is only here to be saved.
        for name in ("vision_model", "visual"):
            if image_tower := getattr(model, name, None):
                image_tower.cpu()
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

    def __call__(self, texts: Sequence[str], dtype: torch.dtype = torch.float32) -> torch.Tensor:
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
        with nullcontext() if dtype == torch.float32 else torch.autocast(self.device.type, dtype):
            vectors = self._upper(distinct, [states[text] for text in distinct])
        return _in_order_of(texts, distinct, nn.functional.normalize(vectors.float(), dim=-1))

    def backward(self, texts: Sequence[str], loss_of: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
        """The loss of these texts' vectors. The parameters get its gradient, however little memory is free."""
        distinct = sorted(set(texts), key=str.lower)

        def attempt(size: int) -> torch.Tensor:
            for parameter in self.parameters:
                parameter.grad = None
            if size == len(distinct):
                (loss := loss_of(self(texts, self.dtype))).backward()
                return loss.detach()
            # The loss joins all texts. So its gradient is first taken as far as their vectors, and then through the
            # tower a part at a time, as in GradCache (Gao et al. 2021).
            parts = [distinct[start : start + size] for start in range(0, len(distinct), size)]
            with torch.no_grad():
                vectors = torch.cat([self(part, self.dtype) for part in parts]).requires_grad_(True)
            loss = loss_of(_in_order_of(texts, distinct, vectors))
            (gradient,) = torch.autograd.grad(loss, vectors)
            for part, own in zip(parts, gradient.split(size), strict=True):
                self(part, self.dtype).backward(own)
            return loss.detach()

        loss = self._batcher.fitting(attempt, len(distinct))
        if self.dtype == torch.float16 and self._asked_precision is Precision.AUTO and not loss.isfinite():
            self.dtype = torch.float32
            return self.backward(texts, loss_of)
        return loss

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


def _in_order_of(texts: Sequence[str], distinct: Sequence[str], vectors: torch.Tensor) -> torch.Tensor:
    rows = {text: row for row, text in enumerate(distinct)}
    return vectors[[rows[text] for text in texts]]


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
