"""Blocks of vectors that stay on a GPU for a whole search, so that the host reads and sends each only once."""

import threading
from weakref import WeakKeyDictionary

import torch

from multimon_core.compute.vectors import UnitRows

_SHARE_OF_FREE_MEMORY = 0.25


def memory_budget_on(device: torch.device) -> float:
    """In bytes. Other devices share the host's memory, where the vectors' file is cached anyway."""
    return _SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0


class HeldRows:
    """The first blocks to come take the room, since a search returns to them most often. Each goes with its rows."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._room = device, memory_budget_on(device)
        self._held: WeakKeyDictionary[UnitRows, torch.Tensor] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def get(self, rows: UnitRows) -> torch.Tensor | None:
        """In float32, and not to be changed. None if there is no room."""
        with self._lock:
            if rows not in self._held:
                used = sum(tensor.nbytes for tensor in self._held.values())
                if used + 4 * len(rows) * rows.dimension > self._room:
                    return None
                self._held[rows] = self._sent(rows)
            return self._held[rows]

    def part(self, rows: UnitRows, wanted: slice = slice(None)) -> torch.Tensor:
        """On the device, whether or not there is room to keep it there."""
        held = self.get(rows)
        return self._sent(rows[wanted]) if held is None else held[wanted]

    def _sent(self, rows: UnitRows) -> torch.Tensor:
        return torch.from_numpy(rows.read()).to(self._device)
