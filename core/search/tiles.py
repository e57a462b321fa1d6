"""The pairs between two blocks of rows, found a tile at a time on one device."""

import threading
import time
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import torch

from multimon_core.compute.device_pool import Recipe
from multimon_core.compute.devices import fastest_dtype
from multimon_core.compute.kernels import dot_products
from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.search.cosines import FLOAT32_MARGIN, decide
from multimon_core.search.matches import Collector, Found

_SHARE_OF_FREE_MEMORY = 0.25
# A CPU's tile stays in its cache; a GPU's is large enough to hide the wait for its result.
_CPU_TILE, _GPU_TILE = 1024, 8192
# Past this share of a tile, one float32 product is cheaper than scoring the survivors one by one.
_CPU_DENSE_SHARE, _GPU_DENSE_SHARE = 0.004, 0.0002
_PAIRS_A_STEP = 16_384


def memory_budget_on(device: torch.device) -> float:
    """In bytes. Other devices share the host's memory, where the vectors' file is cached anyway."""
    return _SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0


class _HeldRows:
    """Blocks of vectors that stay on a GPU for a whole search, so that the host reads and sends each only once.

    The first to come use up the memory budget, since a search returns to them most often. Each goes with its rows.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._budget = device, memory_budget_on(device)
        self._held: WeakKeyDictionary[UnitRows, torch.Tensor] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def get(self, rows: UnitRows) -> torch.Tensor | None:
        """In float32, and not to be changed. None if they would exceed the budget."""
        with self._lock:
            if rows not in self._held:
                used = sum(tensor.nbytes for tensor in self._held.values())
                if used + 4 * len(rows) * rows.dimension > self._budget:
                    return None
                self._held[rows] = self._sent(rows)
            return self._held[rows]

    def part(self, rows: UnitRows, wanted: slice = slice(None)) -> torch.Tensor:
        """On the device, whether or not the budget lets it stay there."""
        held = self.get(rows)
        return self._sent(rows[wanted]) if held is None else held[wanted]

    def _sent(self, rows: UnitRows) -> torch.Tensor:
        return torch.from_numpy(rows.read()).to(self._device)


@dataclass(frozen=True)
class Block:
    """Rows of the corpus: their numbers in rising order, their vectors, and their bounds if there are any."""

    ids: Rows
    vectors: UnitRows
    bounds: UnitRows | None

    @classmethod
    def of(cls, ids: Rows, vectors: UnitRows, bounds: UnitRows) -> "Block":
        return cls(ids, vectors[ids], None if bounds is vectors else bounds[ids])


class Scanner:
    """Tiles run in the device's fastest precision, with a margin; what survives is scored again in float32."""

    revision = ""

    def __init__(self, dtype: torch.dtype | None, device: torch.device) -> None:
        self.recipe: Recipe = (Scanner, dtype)
        self.device, self._dtype = device, dtype or fastest_dtype(device)
        self._held = _HeldRows(device)
        on_cpu = device.type == "cpu"
        self._size, self._dense_share = (_CPU_TILE, _CPU_DENSE_SHARE) if on_cpu else (_GPU_TILE, _GPU_DENSE_SHARE)
        if device.type == "cuda":
            # The margins assume float32 sums of float32 products.
            torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
            torch.set_float32_matmul_precision("highest")

    @property
    def margin(self) -> float:
        """Rounding both inputs and the output each cost at most half an epsilon; rounding the cut costs another."""
        return 2 * torch.finfo(self._dtype).eps + 3 * FLOAT32_MARGIN

    def scan(self, earlier: Block, later: Block, threshold: float, limit: int, floor: float) -> Found:
        """The pairs (i, j) with i in `earlier`, j in `later` and i < j."""
        left = self._rough(earlier)
        right = left if later is earlier else self._rough(later)
        collector, size, cut = Collector(limit, floor), self._size, threshold - self.margin
        proposed = [np.empty((0, 2), dtype=np.int64)]
        for top in range(0, len(left), size):
            for start in range(0, len(right), size):
                rows, columns = slice(top, top + size), slice(start, start + size)
                if earlier.ids[top] >= later.ids[columns][-1]:
                    continue
                places = self._propose(left[rows], right[columns], earlier.ids[rows], later.ids[columns], cut)
                if places is None:
                    collector.add(self._scan_densely(earlier, later, rows, columns, threshold, collector.floor))
                elif len(places):
                    proposed.append(places + np.array([top, start]))
        pairs = np.concatenate(proposed)
        pairs = pairs[earlier.ids[pairs[:, 0]] < later.ids[pairs[:, 1]]]
        rough = self._cosines(earlier, later, pairs) if len(pairs) else None
        reached, cosines = decide(earlier.vectors, later.vectors, pairs, threshold, rough)
        collector.add(Found(_numbered(earlier, later, pairs[reached]), cosines[reached], int(reached.sum())))
        return collector.best()

    def time_tile(self, width: int) -> float:
        """The seconds that a tile of this width takes here, for each of its pairs."""
        rows = torch.zeros(self._size, width, device=self.device, dtype=self._dtype)
        times = []
        for _ in range(4):
            started = time.perf_counter()
            _survivors(dot_products(rows, rows), 1, 0)
            times.append(time.perf_counter() - started)
        return min(times) / self._size**2

    def _rough(self, block: Block) -> torch.Tensor:
        return self._held.part(block.bounds or block.vectors).to(self._dtype)

    def _propose(self, left: torch.Tensor, right: torch.Tensor, rows: Rows, columns: Rows, cut: float) -> Rows | None:
        """The places in one tile that reach the cut, or None if they are too many. The tile has these ids."""
        tile = dot_products(left, right)
        if np.array_equal(rows, columns):
            tile.fill_diagonal_(-torch.inf)
        return _survivors(tile, cut, self._dense_share * tile.numel())

    def _cosines(self, earlier: Block, later: Block, pairs: Rows) -> Vectors | None:
        """In float32, if the device holds both blocks. The host takes microseconds to fetch one pair's vectors."""
        left, right = self._held.get(earlier.vectors), self._held.get(later.vectors)
        if left is None or right is None:
            return None
        return _pair_products(left, right, pairs)

    def _scan_densely(
        self, earlier: Block, later: Block, rows: slice, columns: slice, threshold: float, floor: float
    ) -> Found:
        """Pairs that clearly reach the threshold and clearly miss the best are only counted, on the device."""
        sides = earlier.vectors[rows], later.vectors[columns]
        left, right = self._held.part(earlier.vectors, rows), self._held.part(later.vectors, columns)
        tile = dot_products(left, right).clamp_(max=1)
        if earlier.ids[rows][-1] >= later.ids[columns][0]:
            first, second = (torch.tensor(ids, device=self.device) for ids in (earlier.ids[rows], later.ids[columns]))
            tile.masked_fill_(first[:, None] >= second, -torch.inf)
        clear = tile > threshold + FLOAT32_MARGIN
        only_counted = clear & (tile <= floor)
        places = places_of((tile >= threshold - FLOAT32_MARGIN) ^ only_counted)
        rough = tile[tuple(torch.from_numpy(places).to(self.device).T)].cpu().numpy()
        reached, cosines = decide(*sides, places, threshold, rough)
        pairs = _numbered(earlier, later, places[reached] + np.array([rows.start, columns.start]))
        return Found(pairs, cosines[reached], len(pairs) + _count(only_counted))


def _pair_products(left: torch.Tensor, right: torch.Tensor, pairs: Rows) -> Vectors:
    steps = torch.from_numpy(pairs).to(left.device).split(_PAIRS_A_STEP)
    return torch.cat([left[step[:, 0]].mul_(right[step[:, 1]]).sum(1) for step in steps]).cpu().numpy()


def _numbered(earlier: Block, later: Block, places: Rows) -> Rows:
    return np.stack([earlier.ids[places[:, 0]], later.ids[places[:, 1]]], axis=1)


def _survivors(tile: torch.Tensor, cut: float, most: float) -> Rows | None:
    """None if there are more than `most`. Few rows hold any, and a row's maximum is far cheaper than a mask."""
    rows = (tile.amax(1) >= cut).nonzero()[:, 0]
    mask = tile.index_select(0, rows) >= cut
    if _count(mask) > most:
        return None
    places = places_of(mask)
    places[:, 0] = rows.cpu().numpy()[places[:, 0]]
    return places


# On a CPU, numpy reads a mask many times as fast as torch does.
def _count(mask: torch.Tensor) -> int:
    return int(np.count_nonzero(mask.numpy()) if mask.is_cpu else mask.count_nonzero())


def places_of(mask: torch.Tensor) -> Rows:
    flat = np.flatnonzero(mask.numpy()) if mask.is_cpu else mask.flatten().nonzero()[:, 0].cpu().numpy()
    return np.stack(np.divmod(flat, mask.shape[1]), axis=1)
