"""What a search returns, gathered in bounded memory."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from multimon_core.compute.vectors import Rows, Vectors

DEFAULT_LIMIT = 20_000_000


class Engine(StrEnum):
    AUTO = "auto"
    EXACT = "exact"
    HNSW = "hnsw"


@dataclass(frozen=True)
class Matches:
    """Pairs of rows i < j, highest cosine first. Past the limit, `count` is more than `pairs` holds."""

    pairs: Rows
    cosines: Vectors
    count: int
    engine: Engine
    recall: float
    # How many rows were searched; the others' pairs were remembered.
    searched: int = 0


class Found(NamedTuple):
    """Pairs that reach the threshold, in any order. `total` includes those that were too far down to keep."""

    pairs: Rows
    cosines: Vectors
    total: int


class Collector:
    """Counts all pairs, and keeps the best `limit`. Of equal ones the first stay, however the work was spread."""

    def __init__(self, limit: int, floor: float = -np.inf) -> None:
        self.limit = limit
        # A pair at or below this cosine can no longer be among the best.
        self.floor = floor
        self._pairs: list[Rows] = [np.empty((0, 2), dtype=np.int64)]
        self._cosines: list[Vectors] = [np.empty(0, dtype=np.float32)]
        self._held = self._total = 0

    def add(self, found: Found) -> None:
        self._total += found.total
        wanted = found.cosines > self.floor
        self._pairs.append(found.pairs[wanted])
        self._cosines.append(found.cosines[wanted])
        self._held += len(self._cosines[-1])
        if self._held > 1.5 * self.limit:
            self.best()

    def best(self) -> Found:
        pairs, cosines = np.concatenate(self._pairs), np.concatenate(self._cosines)
        self._pairs, self._cosines = [], []
        if len(cosines) > self.limit:
            self.floor = float(np.partition(cosines, -self.limit)[-self.limit])
            kept = cosines > self.floor
            kept[np.flatnonzero(cosines == self.floor)[: self.limit - np.count_nonzero(kept)]] = True
            pairs, cosines = pairs[kept], cosines[kept]
        self._pairs, self._cosines, self._held = [pairs], [cosines], len(cosines)
        return Found(pairs, cosines, self._total)
