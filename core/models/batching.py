"""Batches that shrink when memory runs out."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from multimon_core.errors import ModelError, is_out_of_memory

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher:
    """Remembers the size that last fitted."""

    def __init__(self, device: torch.device, on_cpu: int, on_gpu: int) -> None:
        self.size = on_cpu if device.type == "cpu" else on_gpu
        self._on_cpu, self._on_gpu = on_cpu, on_gpu

    def split(self, items: Sequence[Item], kind: str) -> list[Sequence[Item]]:
        """Tasks for devices of a kind, which need not be this machine's."""
        size = self._on_cpu if kind == "cpu" else self._on_gpu
        return [items[start : start + size] for start in range(0, len(items), size)]

    def run(self, compute: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Iterator[tuple[slice, Result]]:
        """Each batch's place in `items`, with its result."""
        start = 0
        while start < len(items):
            place = slice(start, min(start + self.size, len(items)))
            try:
                with torch.inference_mode():
                    result = compute(items[place])
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if place.stop - start == 1:
                    raise ModelError(
                        "Out of memory, even one item at a time. Free some, or use another --device."
                    ) from None
                self.size = (place.stop - start) // 2
                continue
            yield place, result
            start = place.stop
