"""What all models that run in this process share: weights that may be unloaded, and come back when they are needed."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from multimon_core.compute import memory_budget, turn
from multimon_core.compute.devices import asked_dtype, check_precision
from multimon_core.config.precision import Precision
from multimon_core.errors import NotFiniteError
from multimon_core.models.loading import loading
from multimon_core.progress import Progress

Result = TypeVar("Result")
# Two jobs whose models do not fit together should spend most of their time working, and not loading.
_WORK_PER_RELOAD = 4


def finite(outputs: torch.Tensor, name: str) -> torch.Tensor:
    """Check before anything is made of them: a threshold or an argmax turns NaN into a plausible answer."""
    if not outputs.isfinite().all():
        raise NotFiniteError(f"{name} gave numbers that are not finite. Try --precision float32, or check its weights.")
    return outputs


class LocalWeights(ABC):
    # What messages call it.
    role = "model"

    def __init__(
        self, name: str, device: torch.device, usual: torch.dtype, precision: Precision = Precision.AUTO
    ) -> None:
        """`usual` is what it computes in with `--precision auto`."""
        self.name, self.device, self.asked_precision = name, device, precision
        self.dtype = asked_dtype(precision) or usual
        self.used_at = time.monotonic()
        self._model: Any = None
        self._users, self._counting = 0, threading.Lock()
        self._was_unloaded = self._has_overflowed = False
        memory_budget.register(self)

    @abstractmethod
    def _load(self) -> Any:
        """The library's model, which becomes `self._model`."""

    def load(self) -> None:
        if self._model is not None:
            return
        check_precision(self.asked_precision, self.device)
        # Weights that are made in inference mode, as within a batch, cannot give their file's pages back.
        with loading(self.role, self.name), torch.inference_mode(False):
            # Another thread may have loaded them while this one waited its turn.
            if self._model is None:
                started = time.monotonic()
                self._model = self._load()
                self.used_at = time.monotonic()
                if self._was_unloaded:
                    turn.keep_for(_WORK_PER_RELOAD * (self.used_at - started))

    def unload(self) -> bool:
        with self._counting:
            if self._model is None or self._users:
                return False
            self._drop()
            self._was_unloaded = True
            return True

    def _drop(self) -> None:
        """Let go of everything that holds the weights."""
        self._model = None

    def _without_overflow(self, compute: Callable[..., Result], *arguments: Any) -> Result:
        """Call it while `in_use`. If float16 overflows and nobody asked for it, the model goes on in float32."""
        while True:
            self.load()
            try:
                return compute(*arguments)
            except NotFiniteError:
                if self.dtype != torch.float16 or self.asked_precision is not Precision.AUTO:
                    raise
            self.dtype, self._has_overflowed = torch.float32, True
            self._drop()

    def _noting_overflow(self, results: Iterator[Result], progress: Progress) -> Iterator[Result]:
        """Batches may be computed in other threads, which cannot report to the job."""
        for result in results:
            if self._has_overflowed:
                self._has_overflowed = False
                progress.note(f"{self.name} overflows in float16, so it goes on in float32, which is slower.")
            yield result

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """`self._model` is loaded, and stays so."""
        with self._counting:
            self._users += 1
        try:
            self.load()
            yield
        finally:
            with self._counting:
                self._users -= 1
                self.used_at = time.monotonic()
