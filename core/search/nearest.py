"""Each row's nearest neighbours, by Euclidean distance, a tile at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from multimon_core.compute.kernels import dot_products
from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.progress import SILENT, Progress

_CPU_TILE, _GPU_TILE = (1024, 4096), (8192, 16384)
# Proposed beyond those asked for, since float32 can misorder near ties.
_SPARE = 3
_STEP = 2048


class Tile(NamedTuple):
    rows: slice
    columns: slice
    dots: torch.Tensor
    # Squared lengths, as a column and as a row.
    left_squares: torch.Tensor
    right_squares: torch.Tensor

    def squared_distances(self) -> torch.Tensor:
        """They take the place of the dot products."""
        return self.dots.mul_(-2).add_(self.left_squares).add_(self.right_squares)

    def blank_diagonal(self, values: torch.Tensor, fill: float) -> torch.Tensor:
        """Where both sides are one set, a row is not its own neighbour."""
        values.diagonal(self.rows.start - self.columns.start).fill_(fill)
        return values


@dataclass(frozen=True)
class Tiling:
    device: torch.device
    progress: Progress = SILENT

    def tiles(self, left: UnitRows, right: UnitRows, stage: str, centred: bool = True) -> Iterator[Tile]:
        """Moving the origin into the data keeps distances, and spares float32 a subtraction of large numbers."""
        height, width = _CPU_TILE if self.device.type == "cpu" else _GPU_TILE
        centre = right[:width].read().mean(0) if centred else np.float32(0)

        def block(rows: UnitRows) -> tuple[torch.Tensor, torch.Tensor]:
            values = torch.from_numpy(rows.read() - centre).to(self.device)
            return values, values.square().sum(1)

        for start in range(0, len(right), width):
            columns = slice(start, min(start + width, len(right)))
            second, second_squares = block(right[columns])
            for top in range(0, len(left), height):
                done = start * len(left) + top * len(second)
                self.progress.update(f"{stage} (million pairs)", done // 10**6, len(left) * len(right) // 10**6)
                rows = slice(top, min(top + height, len(left)))
                first, first_squares = block(left[rows])
                yield Tile(rows, columns, dot_products(first, second), first_squares[:, None], second_squares[None])

    def nearest(self, queries: UnitRows, pool: UnitRows | None, count: int, stage: str) -> tuple[Rows, np.ndarray]:
        """Rows of the pool, nearest first, and their squared distances. With no pool, the queries' other rows."""
        others = queries if pool is None else pool
        available = len(queries) - 1 if pool is None else len(pool)
        proposed = min(count + _SPARE, available)
        best = torch.full((len(queries), proposed), torch.inf, device=self.device)
        found = torch.zeros_like(best, dtype=torch.int64)
        for tile in self.tiles(queries, others, stage):
            distances = tile.squared_distances()
            if pool is None:
                tile.blank_diagonal(distances, torch.inf)
            values, places = distances.topk(min(proposed, distances.shape[1]), largest=False, sorted=False)
            best[tile.rows], chosen = torch.cat([best[tile.rows], values], 1).topk(proposed, largest=False)
            found[tile.rows] = torch.cat([found[tile.rows], places + tile.columns.start], 1).gather(1, chosen)
        rows = np.sort(found.cpu().numpy())
        exact = exact_squares(queries, np.arange(len(queries)).repeat(proposed), others, rows.ravel())
        exact = exact.reshape(rows.shape)
        order = exact.argsort(1, kind="stable")[:, :count]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(exact, order, 1)


def exact_squares(left: UnitRows, first: Rows, right: UnitRows, second: Rows) -> np.ndarray:
    """Squared distances in float64, from differences, so that equal rows are exactly 0 apart."""
    result = np.empty(len(first))
    for start in range(0, len(first), _STEP):
        step = slice(start, start + _STEP)
        sides: list[Vectors] = [left[first[step]].read(), right[second[step]].read()]
        differences = np.subtract(*sides, dtype=np.float64)
        result[step] = np.einsum("ij,ij->i", differences, differences)
    return result
