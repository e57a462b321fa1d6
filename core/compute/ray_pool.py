"""A Ray cluster as a device pool. Tasks are pure, so Ray simply repeats those of a worker that dies."""

import logging
import socket
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any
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


class RayPool(DevicePool):
    """Works on the cluster's GPUs if it has any, and otherwise on its cores."""

    local = False
    _inline = False

    def __init__(self, address: str) -> None:
        self._address = address
        _connect(address)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        options: dict[str, Any]
        if gpus := int(sum(node.get("GPU", 0) for node in nodes)):
            # Left alone, Ray ends a GPU worker after each task, and the models would be loaded every time.
            self.kind, self.size, options = "cuda", gpus, {"num_gpus": 1, "max_calls": 0}
        else:
            cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
            if not cores:
                raise ModelError(f"The Ray cluster at {address} has no core or GPU to work on. Add a node.")
            # Every worker holds its own copy of the models.
            each = max(1, min(_MOST_CORES_A_TASK, min(cores) // _MOST_CORES_A_TASK))
            self.kind, self.size, options = "cpu", sum(count // each for count in cores), {"num_cpus": each}
        self._task = ray.remote(max_retries=_RETRIES, **options)(_do_task)
        self._references: WeakKeyDictionary[Future[Any], Any] = WeakKeyDictionary()

    def share(self, value: Any) -> Any:
        return ray.put(value)

    def _submit(self, task: Callable[..., Result], model: Replicable, batch: tuple[Any, ...]) -> Future[Result]:
        reference = self._task.remote(__version__, model.recipe, model.revision, self.kind, task, *batch)
        future = reference.future()
        self._references[future] = reference
        return future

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
        ray.cancel(self._references[future])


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
