"""What every text encoder offers."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from multimon_core.compute.device_pool import DevicePool, Recipe
from multimon_core.compute.devices import measuring_dtype
from multimon_core.compute.vectors import Vectors
from multimon_core.errors import ModelError
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import loading
from multimon_core.progress import SILENT, Progress


class Tokens(NamedTuple):
    """The tokens that reach the vector, without padding, and whether some of the text does not."""

    ids: tuple[int, ...]
    truncated: bool


class TextEncoder(ABC):
    """Opening one checks its name. Where the library allows, weights wait until a text is encoded."""

    name: str
    revision: str
    dimension: int
    recipe: Recipe

    def __init__(self, name: str, device: torch.device, cpu_batch: int) -> None:
        self.name = name
        self.device = device
        self.dtype = measuring_dtype(device)
        self.batcher = Batcher(device, on_cpu=cpu_batch, on_gpu=1024)
        self.device_pool = DevicePool([device])
        self._tower: Any = None
        # Two locks, so that one thread can tokenize while another computes.
        self._tokenizing, self._computing = threading.Lock(), threading.Lock()

    @abstractmethod
    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]: ...

    @abstractmethod
    def _load(self) -> Any:
        """A function from what `_prepare` gives to the texts' vectors."""

    @abstractmethod
    def _prepare(self, texts: Sequence[str]) -> Any:
        """The part of a batch's work that needs no device."""

    def _batch_order(self, text: str) -> Any:
        """Texts that are cheap to encode together sort together."""
        return len(text)

    @property
    def precision(self) -> torch.dtype:
        return self.dtype if self.device_pool.local else measuring_dtype(torch.device(self.device_pool.kind))

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        with self._tokenizing:
            return self._tokenize(texts)

    def load(self) -> None:
        """Load the weights, once, unless a cluster does the encoding."""
        if self._tower is None and self.device_pool.local:
            with loading("encoder", self.name):
                self._tower = self._tower or self._load()

    def encode(self, texts: Sequence[str], progress: Progress = SILENT) -> Iterator[tuple[Sequence[int], Vectors]]:
        """Unit float32 vectors, a batch at a time, each with the positions of its texts."""
        order = sorted(range(len(texts)), key=lambda position: self._batch_order(texts[position]))
        batches = self.batcher.split(order, self.device_pool.kind)
        tasks = (([texts[position] for position in batch],) for batch in batches)
        return zip(batches, self.device_pool.map(TextEncoder.encode_batch, self, tasks, progress), strict=True)

    def encode_batch(self, texts: Sequence[str]) -> Vectors:
        self.load()
        return np.concatenate([vectors for _, vectors in self.batcher.run(self._vectors, texts)])

    def _vectors(self, texts: Sequence[str]) -> Vectors:
        with self._tokenizing:
            inputs = self._prepare(texts)
        with self._computing:
            return finite_units(self._tower(inputs), self.name)


def finite_units(outputs: torch.Tensor, name: str) -> Vectors:
    vectors = torch.nn.functional.normalize(outputs.float(), dim=-1).cpu().numpy()
    if not np.isfinite(vectors).all():
        raise ModelError(f"{name} gave vectors that are not finite. Check its weights, or try --device cpu.")
    return vectors


def cut_to(tokenizer: Any, texts: Sequence[str], limit: int) -> list[Tokens]:
    """Tokens from a transformers tokenizer. Allowing one more than the limit tells a full text from a cut one."""
    rows = tokenizer(list(texts), truncation=True, max_length=limit + 1)["input_ids"]
    return [
        Tokens(tuple(row[: limit - 1] + row[-1:]), True) if len(row) > limit else Tokens(tuple(row), False)
        for row in rows
    ]


def cut_at_end(tokens: Tokens, end_token: int) -> Tokens:
    """A causal tower pools at the first end token, also one that the text spelled out."""
    length = tokens.ids.index(end_token) + 1
    return Tokens(tokens.ids[:length], tokens.truncated or length < len(tokens.ids))
