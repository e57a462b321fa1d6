"""What a search returns, gathered in bounded memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from multimon_core.vectors import Vectors

Rows = NDArray[np.int64]
DEFAULT_LIMIT = 20_000_000
# More than float32 can be off by in a dot product of unit vectors.
FLOAT32_MARGIN = 2e-5


@dataclass(frozen=True)
class Matches:
    """Pairs of rows i < j, highest cosine first. Past the limit, `count` is more than `pairs` holds."""

    pairs: Rows
    cosines: Vectors
    count: int
    engine: str
    recall: float


class Collector:
    """Decides which proposed pairs reach the threshold, counts them all, and keeps the best `limit`."""

    def __init__(self, vectors: Vectors, threshold: float, limit: int) -> None:
        self._vectors, self._threshold, self._limit = vectors, threshold, limit
        self._pairs: list[Rows] = [np.empty((0, 2), dtype=np.int64)]
        self._cosines: list[Vectors] = [np.empty(0, dtype=np.float32)]
        self._held = self.count = 0
        self._floor = -np.inf

    def add(self, pairs: Rows, cosines: Vectors) -> None:
        """Take float32 cosines. Those too near the threshold to trust are settled in float64, as every engine's are."""
        reached = cosines >= self._threshold
        close = np.flatnonzero(np.abs(cosines - self._threshold) <= FLOAT32_MARGIN)
        for start in range(0, len(close), 4096):
            part = close[start : start + 4096]
            left, right = (self._vectors[pairs[part, side]].astype(np.float64) for side in (0, 1))
            exact = (left * right).sum(1) / np.sqrt((left * left).sum(1) * (right * right).sum(1))
            reached[part] = exact >= self._threshold - 1e-12
            cosines[part] = exact
        self.count += int(reached.sum())
        reached &= cosines >= self._floor
        self._pairs.append(pairs[reached])
        self._cosines.append(cosines[reached].clip(-1, 1))
        self._held += len(self._cosines[-1])
        if self._held > 1.5 * self._limit:
            self._keep_best()

    def result(self, engine: str, recall: float = 1.0) -> Matches:
        self._keep_best()
        pairs, cosines = self._pairs[0], self._cosines[0]
        order = np.lexsort((pairs[:, 1], pairs[:, 0], -cosines))
        return Matches(pairs[order], cosines[order], self.count, engine, recall)

    def _keep_best(self) -> None:
        pairs, cosines = np.concatenate(self._pairs), np.concatenate(self._cosines)
        if len(cosines) > self._limit:
            best = np.argpartition(-cosines, self._limit)[: self._limit]
            pairs, cosines = pairs[best], cosines[best]
            self._floor = cosines.min(initial=np.inf)
        self._pairs, self._cosines, self._held = [pairs], [cosines], len(cosines)
