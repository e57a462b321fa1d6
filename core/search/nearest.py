"""Each row's nearest neighbours, by Euclidean distance, a tile at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from multimon_core.compute.kernels import dot_products
from multimon_core.compute.vectors import Rows, UnitRows
from multimon_core.progress import SILENT, Progress
from multimon_core.search.cosines import FLOAT32_MARGIN

_CPU_TILE, _GPU_TILE = (1024, 4096), (8192, 16384)
# Proposed beyond those asked for, since float32 can misorder near ties.
_SPARE = 3
_STEP = 512


class Tile(NamedTuple):
    rows: slice
    columns: slice
    dots: torch.Tensor
    # Squared lengths, as a column and as a row.
    left_squares: torch.Tensor
    right_squares: torch.Tensor

    @property
    def margin(self) -> float:
        """More than any of its squared distances is off by."""
        return FLOAT32_MARGIN * float(self.left_squares.max() + self.right_squares.max())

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

    def tiles(
        self, left: UnitRows, right: UnitRows, stage: str, centred: bool = True, upper: bool = False
    ) -> Iterator[Tile]:
        """Moving the origin into the data keeps distances, and spares float32 a subtraction of large numbers.

        With `upper`, both sides are one set, and a tile leaves out the columns before its first row.
        """
        height, width = _CPU_TILE if self.device.type == "cpu" else _GPU_TILE
        centre = right[:width].read().mean(0) if centred else np.float32(0)

        def block(rows: UnitRows) -> tuple[torch.Tensor, torch.Tensor]:
            values = torch.from_numpy(rows.read() - centre).to(self.device)
            return values, values.square().sum(1)

        done, total = 0, len(left) * len(right) // (2 if upper else 1)
        for start in range(0, len(right), width):
            stop = min(start + width, len(right))
            second, second_squares = block(right[start:stop])
            for top in range(0, stop if upper else len(left), height):
                self.progress.update(f"{stage} (million pairs)", min(done, total) // 10**6, total // 10**6)
                rows, skipped = slice(top, min(top + height, len(left))), max(0, top - start) if upper else 0
                first, first_squares = block(left[rows])
                dots = dot_products(first, second[skipped:])
                yield Tile(
                    rows, slice(start + skipped, stop), dots, first_squares[:, None], second_squares[None, skipped:]
                )
                done += dots.numel()

    def nearest(self, queries: UnitRows, pool: UnitRows | None, count: int, stage: str) -> tuple[Rows, np.ndarray]:
        """Rows of the pool, nearest first, and their squared distances. With no pool, the queries' other rows.

        The order is exact, and so is a distance of 0. Other distances may have float32's rounding.
        """
        others = queries if pool is None else pool
        available = len(queries) - 1 if pool is None else len(pool)
        proposed = min(count + _SPARE, available)
        best = torch.full((len(queries), proposed), torch.inf, device=self.device)
        found = torch.zeros_like(best, dtype=torch.int64)
        margin = 0.0

        def keep_nearest(distances: torch.Tensor, rows: slice, first_column: int) -> None:
            values, places = _candidates(distances, proposed)
            best[rows], chosen = torch.cat([best[rows], values], 1).topk(proposed, largest=False)
            found[rows] = torch.cat([found[rows], places + first_column], 1).gather(1, chosen)

        for tile in self.tiles(queries, others, stage, upper=pool is None):
            margin = max(margin, tile.margin)
            distances, columns = tile.squared_distances(), tile.columns
            if pool is None:
                tile.blank_diagonal(distances, torch.inf)
                # Within one set, a distance is computed once and serves both of its rows.
                if (past := max(tile.rows.stop, columns.start)) < columns.stop:
                    keep_nearest(distances[:, past - columns.start :].T, slice(past, columns.stop), tile.rows.start)
            keep_nearest(distances, tile.rows, columns.start)
        rows, squares = found.cpu().numpy(), best.cpu().numpy().astype(np.float64)
        # Only a distance that is too near 0 or its neighbour in the order is computed again.
        is_close = np.diff(squares, prepend=0, append=np.inf) <= 2 * margin
        query, place = np.nonzero(is_close[:, :-1] | is_close[:, 1:])
        squares[query, place] = exact_squares(queries, query, others, rows[query, place])
        order = np.lexsort((rows, squares))[:, :count]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(squares, order, 1)


def _candidates(distances: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Some of each row's entries and their columns, among them its `count` smallest.

    Those lie in the `count` groups of columns whose minima are least, and a minimum is far cheaper than a selection.
    """
    height, width = distances.shape
    columns = torch.arange(width, device=distances.device)
    size = math.isqrt(width // max(1, count))
    if size < 2:
        return distances, columns.expand(height, width)
    grouped = width - width % size
    # A group is every so-manyth column, so that its minimum is taken along whole stretches of memory.
    groups = columns[:grouped].view(size, -1).T
    if distances.stride(1) == 1:
        minima = distances[:, :grouped].unflatten(1, (size, -1)).amin(1)
    else:
        # PyTorch is thirty times as slow when it reduces a transposed view.
        minima = distances.T[:grouped].unflatten(0, (size, -1)).amin(0).T.contiguous()
    chosen = groups[minima.topk(count, largest=False, sorted=False).indices].flatten(1)
    places = torch.cat([chosen, columns[grouped:].expand(height, -1)], 1)
    return distances.gather(1, places), places


def exact_squares(left: UnitRows, first: Rows, right: UnitRows, second: Rows) -> np.ndarray:
    """Squared distances in float64, from differences, so that equal rows are exactly 0 apart."""
    result = np.empty(len(first))
    for start in range(0, len(first), _STEP):
        step = slice(start, start + _STEP)
        differences = np.subtract(left[first[step]].read(), right[second[step]].read(), dtype=np.float64)
        result[step] = np.vecdot(differences, differences)
    return result
