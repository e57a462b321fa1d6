"""A Ray cluster as a device pool. Tasks are pure, so those of a worker that dies are simply repeated."""

import logging
import queue
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from multimon_core import __version__
from multimon_core.compute.device_pool import DevicePool, Recipe, Replicable, Result, replicate
from multimon_core.compute.devices import choose_device
from multimon_core.errors import InputError, ModelError, MultimonError, first_line

try:
    import ray
except ModuleNotFoundError:
    raise InputError("--ray needs Ray. Install it beside Multimon: pip install ray") from None

_RETRIES = 5
_MOST_CORES_A_TASK = 4
# A card that has had no batch for so long goes back to the cluster.
_IDLE_SECONDS = 30.0


class RayPool(DevicePool):
    """Works on the cluster's GPUs if it has any, and otherwise on its cores."""

    local = False
    _inline = False

    def __init__(self, address: str) -> None:
        self._address = address
        _connect(address)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self._workers: _CardWorkers | _CoreWorkers
        if gpus := int(sum(node.get("GPU", 0) for node in nodes)):
            self.kind, self.size, self._workers = "cuda", gpus, _CardWorkers(gpus)
        else:
            cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
            if not cores:
                raise ModelError(f"The Ray cluster at {address} has no core or GPU to work on. Add a node.")
            # Every worker holds its own copy of the models.
            each = max(1, min(_MOST_CORES_A_TASK, min(cores) // _MOST_CORES_A_TASK))
            self.kind, self.size, self._workers = "cpu", sum(count // each for count in cores), _CoreWorkers(each)

    def share(self, value: Any) -> Any:
        return ray.put(value)

    def _submit(self, task: Callable[..., Result], model: Replicable, batch: tuple[Any, ...]) -> Future[Result]:
        return self._workers.submit(__version__, model.recipe, model.revision, self.kind, task, *batch)

    def _result(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            if isinstance(cause, MultimonError):
                raise type(cause)(f"On a Ray worker: {cause}") from None
            raise ModelError(
                f"The Ray cluster at {self._address} failed: {first_line(cause)}.\n"
                "Check that it is up and that every node has this Multimon installed, then resume the job."
            ) from None

    def _abandon(self, future: Future[Any]) -> None:
        self._workers.abandon(future)


class _CoreWorkers:
    """Plain tasks, which hold a core only while they run."""

    def __init__(self, cores_each: int) -> None:
        self._task = ray.remote(max_retries=_RETRIES, num_cpus=cores_each)(_do_task)
        self._references: WeakKeyDictionary[Future[Any], Any] = WeakKeyDictionary()

    def submit(self, *arguments: Any) -> Future[Any]:
        reference = self._task.remote(*arguments)
        future = reference.future()
        self._references[future] = reference
        return future

    def abandon(self, future: Future[Any]) -> None:
        ray.cancel(self._references[future])


class _Waiting(NamedTuple):
    future: Future[Any]
    arguments: tuple[Any, ...]
    deaths: int = 0


class _CardWorkers:
    """An actor for each card, and a thread that feeds it.

    A plain task holds its card only while it runs, but its process keeps its models there, and stays on that card
    whichever Ray gives it next. Batches wait in one queue, so none waits for a card that is taken or gone.
    """

    def __init__(self, cards: int) -> None:
        self._actor = ray.remote(num_gpus=1, num_cpus=0)(_CardActor)
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._cards, self._feeders, self._lock = cards, 0, threading.Lock()

    def submit(self, *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            self._waiting.put(_Waiting(future, arguments))
            for _ in range(self._cards - self._feeders):
                threading.Thread(target=self._feed, daemon=True).start()
            self._feeders = self._cards
        return future

    def abandon(self, future: Future[Any]) -> None:
        future.cancel()

    def _feed(self) -> None:
        while True:
            self._use_a_card()
            with self._lock:
                if self._waiting.empty():
                    self._feeders -= 1
                    return

    def _use_a_card(self) -> None:
        """Until no batch comes, or one fails: only a new process can use CUDA after a fault."""
        actor = batch = None
        try:
            if not ray.is_initialized():
                # Ray would start a cluster of its own.
                raise ModelError("The Ray cluster was left. Resume the job.")
            actor = self._actor.remote()
            started = actor.__ray_ready__.remote().future()
            while not wait([started], _IDLE_SECONDS).done:
                if self._waiting.empty():
                    return
            while batch := self._next(_IDLE_SECONDS):
                _settle(batch.future.set_result, ray.get(actor.do.remote(*batch.arguments)))
        except Exception as error:
            # Whatever keeps an actor from starting is a batch's failure too, or the job would wait for ever.
            if batch := batch or self._next(0):
                if isinstance(error, ray.exceptions.RayActorError) and batch.deaths < _RETRIES:
                    self._waiting.put(batch._replace(deaths=batch.deaths + 1))
                else:
                    _settle(batch.future.set_exception, error)
        finally:
            if actor and ray.is_initialized():
                ray.kill(actor)

    def _next(self, seconds: float) -> _Waiting | None:
        with suppress(queue.Empty):
            while (batch := self._waiting.get(timeout=seconds)).future.cancelled():
                pass
            return batch
        return None


def _settle(give: Callable[[Any], None], outcome: Any) -> None:
    # The job may have abandoned the batch meanwhile.
    with suppress(InvalidStateError):
        give(outcome)


class _CardActor:
    def do(self, *arguments: Any) -> Any:
        return _do_task(*arguments)


def _connect(address: str) -> None:
    remedy = "Give --ray the HOST:PORT that `ray start --head` printed, on a machine of that cluster."
    try:
        place = urlsplit(f"//{address}")
        if not place.hostname or not place.port or place.path:
            raise ValueError
    except ValueError:
        raise InputError(f"{address} is not the address of a Ray cluster. {remedy}") from None
    try:
        # Ray itself would go on trying for minutes.
        socket.create_connection((place.hostname, place.port), timeout=5).close()
        ray.shutdown()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"Cannot join the Ray cluster at {address}: {first_line(error)}.\n{remedy}") from None


def _do_task(version: str, recipe: Recipe, revision: str, kind: str, task: Callable[..., Any], *batch: Any) -> Any:
    if version != __version__:
        raise ModelError(f"It has Multimon {__version__}, and this machine {version}. Install the same on every node.")
    model = _replica(recipe, revision, kind)
    if model.revision != revision:
        raise ModelError(f"Its copy of {recipe[1]} differs from this machine's. Give every node the same files.")
    return task(model, *batch)


@lru_cache(maxsize=6)
def _replica(recipe: Recipe, _revision: str, kind: str) -> Any:
    return replicate(recipe, choose_device(kind))
