"""What every text encoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from multimon_core.devices import measuring_dtype
from multimon_core.errors import ModelError
from multimon_core.models.batching import Batcher
from multimon_core.vectors import Vectors


class Tokens(NamedTuple):
    """The tokens that reach the vector, without padding, and whether some of the text does not."""

    ids: tuple[int, ...]
    truncated: bool


class TextEncoder(ABC):
    """Opening one checks its name. Where the library allows, weights wait until a text is encoded."""

    name: str
    revision: str
    dimension: int

    def __init__(self, name: str, device: torch.device, cpu_batch: int) -> None:
        self.name = name
        self.device = device
        self.dtype = measuring_dtype(device)
        self.batcher = Batcher(device, on_cpu=cpu_batch, on_gpu=1024)

    @abstractmethod
    def tokenize(self, texts: Sequence[str]) -> list[Tokens]: ...

    @abstractmethod
    def load(self) -> object:
        """Load the weights, once."""

    @abstractmethod
    def _forward(self, texts: Sequence[str]) -> torch.Tensor: ...

    def _batch_order(self, text: str) -> Any:
        """Texts that are cheap to encode together sort together."""
        return len(text)

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        """Unit float32 vectors, a batch at a time, each with the positions of its texts."""
        self.load()
        order = sorted(range(len(texts)), key=lambda position: self._batch_order(texts[position]))
        for place, output in self.batcher.run(self._forward, [texts[position] for position in order]):
            vectors = torch.nn.functional.normalize(output.float(), dim=-1).cpu().numpy()
            if not np.isfinite(vectors).all():
                raise ModelError(
                    f"{self.name} gave vectors that are not finite. Check its weights, or try --device cpu."
                )
            yield order[place], vectors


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
