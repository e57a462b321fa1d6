"""Running a local model over many items, in batches that shrink when memory runs out."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

import torch

from multimon_core.compute import memory_budget, turn
from multimon_core.compute.device_pool import DevicePool, Recipe
from multimon_core.compute.devices import asked_dtype, measuring_dtype
from multimon_core.config.precision import Precision
from multimon_core.errors import ModelError, first_line, is_out_of_memory
from multimon_core.models.local_weights import LocalWeights
from multimon_core.progress import SILENT, Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
# After so many batches have fitted, a halved batch is doubled again.
_PATIENCE = 8


class Batcher:
    """Halves the batch when memory runs out, and lets it grow back, since one large item may have been the cause."""

    # The size before memory first ran out, and how many batches have fitted since the size last changed.
    _usual = _fitted = 0
    _patience, _is_trying = _PATIENCE, False

    def __init__(self, device: torch.device, on_cpu: int, on_gpu: int) -> None:
        self.size = on_cpu if device.type == "cpu" else on_gpu
        self._device = device

    def run(self, compute: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> Iterator[Result]:
        """Each item's result, in order. `compute` gives one for each item of a batch."""
        return chain.from_iterable(self.batches(compute, items))

    def batches(self, compute: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Iterator[Result]:
        def attempt(size: int) -> tuple[int, Result]:
            with torch.inference_mode(), turn.unbroken():
                return size, compute(items[start : start + size])

        start = 0
        while start < len(items):
            size, results = self.fitting(attempt, len(items) - start)
            yield results
            start += size

    def fitting(self, attempt: Callable[[int], Result], most: int) -> Result:
        """`attempt(size)`, at the first size that fits in memory. An attempt that fails must leave no trace."""
        while True:
            size = min(self.size, most)
            try:
                result = attempt(size)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                cause = first_line(error)
            else:
                self._grow()
                return result
            # Only here are the attempt's tensors free. cuBLAS and cuDNN cannot use what PyTorch keeps in its cache.
            torch.cuda.empty_cache()
            if size == 1 and not memory_budget.unload_least_recent(self._device):
                raise ModelError(
                    f"Out of memory, even one item at a time: {cause}.\nFree some, or use another --device."
                )
            self._shrink_from(size)

    def _shrink_from(self, size: int) -> None:
        self._usual, self.size = max(self._usual, self.size), max(1, size // 2)
        # A size that never fits is tried ever more rarely.
        self._patience = 2 * self._patience if self._is_trying else _PATIENCE
        self._fitted, self._is_trying = 0, False

    def _grow(self) -> None:
        self._fitted += 1
        self._is_trying = self.size < self._usual and self._fitted >= self._patience
        if self._is_trying:
            self.size, self._fitted = min(2 * self.size, self._usual), 0


class BatchedModel(LocalWeights, Generic[Item, Result]):
    """A model whose batches a device pool can spread. Opening one checks its name; its weights wait for a batch."""

    # Whether its answers are stored under its revision. An encoder's vectors are stored by `precision` instead.
    revision_has_precision = True
    recipe: Recipe

    def __init__(self, name: str, revision: str, device: torch.device, cpu_batch: int, gpu_batch: int) -> None:
        super().__init__(name, device, measuring_dtype(device))
        self.revision = revision
        self.device_pool = DevicePool([device])
        self._cpu_batch, self._gpu_batch = cpu_batch, gpu_batch
        self._batcher = Batcher(device, cpu_batch, gpu_batch)
        # Two locks, so that one thread can prepare a batch while another's is computed.
        self._tokenizing, self._computing = threading.Lock(), threading.Lock()

    @abstractmethod
    def _prepare(self, items: Sequence[Item], /) -> Any:
        """The part of a batch's work that needs no device, such as tokenizing or decoding."""

    @abstractmethod
    def _forward(self, inputs: Any) -> Sequence[Result]:
        """One result for each item, from what `_prepare` gave."""

    @property
    def precision(self) -> torch.dtype:
        """What it computes in, on the pool's devices. They need not be this machine's."""
        if self.device_pool.local:
            return self.dtype
        return asked_dtype(self.asked_precision) or measuring_dtype(torch.device(self.device_pool.kind))

    def set_precision(self, precision: Precision) -> None:
        """Call this once, before the first batch."""
        self.asked_precision = precision
        if self.revision_has_precision:
            self.revision = precision.mark(self.revision)
        if (dtype := asked_dtype(precision)) and dtype != self.dtype:
            self.dtype = dtype
            self._drop()

    def load(self) -> None:
        """Unless a cluster does the computing."""
        if self.device_pool.local:
            super().load()

    def predict(self, items: Sequence[Item], progress: Progress = SILENT) -> Iterator[Sequence[Result]]:
        """The results in the order of the items, a batch at a time."""
        # The pool's devices need not be this machine's.
        size = self._cpu_batch if self.device_pool.kind == "cpu" else self._gpu_batch
        batches = ((items[start : start + size],) for start in range(0, len(items), size))
        return self._noting_overflow(self.device_pool.map(type(self).predict_batch, self, batches, progress), progress)

    def predict_batch(self, items: Sequence[Item]) -> Sequence[Result]:
        with self.in_use():
            parts = list(self._batcher.batches(self._compute, items))
        # A batch that fitted whole is passed on as it is, so that a matrix of vectors is not taken apart.
        return parts[0] if len(parts) == 1 else list(chain.from_iterable(parts))

    def _compute(self, items: Sequence[Item]) -> Sequence[Result]:
        inputs = self._prepare(items)
        with self._computing:
            return self._without_overflow(self._forward, inputs)
