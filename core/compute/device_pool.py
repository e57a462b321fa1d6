"""Spreading a model's batches over the devices at hand, with results in the order of the batches."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import torch

from multimon_core.progress import SILENT, Progress

Result = TypeVar("Result")
# A function and its first arguments. Given a device as the last one, it makes the same model there.
Recipe = tuple[Any, ...]


class Replicable(Protocol):
    """A model that can be made again on another device."""

    device: torch.device
    revision: str
    recipe: Recipe


def replicate(recipe: Recipe, device: torch.device) -> Any:
    make, *arguments = recipe
    return make(*arguments, device)


class DevicePool:
    """This machine's devices. Each GPU gets two threads: one prepares a batch while the other's is computed."""

    local = True

    def __init__(self, devices: Sequence[torch.device]) -> None:
        self.kind, self.size = devices[0].type, len(devices)
        self._inline = self.kind != "cuda" and self.size == 1
        self._turns = itertools.cycle([(device, ThreadPoolExecutor(2), threading.Lock()) for device in devices])
        self._replicas: WeakKeyDictionary[Replicable, dict[torch.device, Any]] = WeakKeyDictionary()

    def share(self, value: Any) -> Any:
        """What to pass for an argument that many tasks need."""
        return value

    def map(
        self,
        task: Callable[..., Result],
        model: Replicable,
        batches: Iterable[tuple[Any, ...]],
        progress: Progress = SILENT,
    ) -> Iterator[Result]:
        """`task(model, *batch)` for each batch. Only a few are drawn ahead."""
        if self._inline:
            for batch in batches:
                yield task(model, *batch)
                progress.tick()
            return
        remaining = iter(batches)
        running: deque[Future[Result]] = deque()
        try:
            while True:
                for batch in itertools.islice(remaining, 3 * self.size - len(running)):
                    running.append(self._submit(task, model, batch))
                if not running:
                    return
                if wait([running[0]], timeout=0.05).done:
                    yield self._result(running.popleft())
                progress.tick()
        finally:
            for future in running:
                self._abandon(future)

    def _submit(self, task: Callable[..., Result], model: Replicable, batch: tuple[Any, ...]) -> Future[Result]:
        device, threads, replicating = next(self._turns)
        replicas = self._replicas.setdefault(model, {})

        def run() -> Result:
            with replicating:
                if device != model.device and device not in replicas:
                    replicas[device] = replicate(model.recipe, device)
            return task(replicas.get(device, model), *batch)

        return threads.submit(run)

    def _result(self, future: Future[Result]) -> Result:
        return future.result()

    def _abandon(self, future: Future[Any]) -> None:
        future.cancel()
