"""Freeing memory for a model's weights, by unloading the models that this process has used least recently."""

import gc
from typing import Any, Protocol
from weakref import WeakSet

import torch

from multimon_core.compute.memory import free_memory, release_freed_memory
from multimon_core.errors import ModelError

CPU = torch.device("cpu")
# Wanted beside the weights, for a batch.
_WORKING_BYTES = 1.5e9


class Unloadable(Protocol):
    device: torch.device
    used_at: float

    def unload(self) -> bool:
        """Drop the weights, unless they are in use. Returns whether any were dropped."""


_models: WeakSet[Unloadable] = WeakSet()


def register(model: Unloadable) -> None:
    _models.add(model)


def reserve_memory(name: str, size: float, device: torch.device, smaller: str = "a smaller model") -> None:
    """Call this before `size` bytes are loaded. A CPU gives no error when its memory runs out: a process is killed."""
    if free_memory(device) >= size + _WORKING_BYTES:
        return
    _hand_back()
    while free_memory(device) < size + _WORKING_BYTES and unload_least_recent(device):
        pass
    if (free := free_memory(device)) < size:
        place = "this machine" if device.type == "cpu" else str(device)
        raise ModelError(
            f"{name} needs {size / 1e9:,.1f} GB of memory, and {place} has {free / 1e9:,.1f} GB free.\n"
            f"Free some and resume the job, or choose {smaller} or another --device."
        )


def moved(name: str, model: Any, device: torch.device, dtype: torch.dtype) -> Any:
    """A model that was loaded on the CPU, on its device."""
    if device.type != "cpu":
        reserve_memory(name, sum(weight.numel() for weight in model.parameters()) * dtype.itemsize, device)
    return model.to(device, dtype)


def unload_least_recent(device: torch.device) -> bool:
    """Returns whether the device had a model that could be unloaded."""
    for model in sorted(_models, key=lambda model: model.used_at):
        if model.device == device and model.unload():
            _hand_back()
            return True
    return False


def _hand_back() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    release_freed_memory()
