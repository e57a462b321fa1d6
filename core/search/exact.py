"""Exact search over the upper triangle, one tile at a time."""

from collections.abc import Iterator

import numpy as np
import torch

from multimon_core.devices import fastest_dtype
from multimon_core.kernels import dot_products
from multimon_core.progress import Progress
from multimon_core.search.matches import FLOAT32_MARGIN, Collector, Matches, Rows
from multimon_core.vectors import Vectors

_CPU_TILE = 1024
_GPU_TILE = 8192
# Past this share of a tile, one float32 product is cheaper than scoring the survivors one by one.
_DENSE_SHARE = 0.004


def search_exact(
    vectors: Vectors,
    threshold: float,
    limit: int,
    device: torch.device,
    progress: Progress,
    dtype: torch.dtype | None = None,
) -> Matches:
    """Tiles run in the device's fastest precision, with a margin; what survives is scored again in float32."""
    dtype = dtype or fastest_dtype(device)
    if device.type == "cuda":
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False  # The margin assumes float32 sums.
    # Rounding both inputs and the output each cost at most half an epsilon; rounding the cut costs another.
    cut = threshold - 2 * torch.finfo(dtype).eps - FLOAT32_MARGIN
    size = _CPU_TILE if device.type == "cpu" else _GPU_TILE
    precise = torch.from_numpy(vectors)
    rough = precise.to(dtype)
    collector = Collector(vectors, threshold, limit)
    blocks = -(-len(vectors) // size)
    done = 0
    for top in range(0, len(vectors), size):
        upper = rough[top : top + size].to(device)
        for left in range(top, len(vectors), size):
            tile = dot_products(upper, rough[left : left + size].to(device))
            if left == top:
                tile.fill_diagonal_(-torch.inf)
            pairs = _survivors(tile, cut) + torch.tensor([top, left])
            pairs = pairs[pairs[:, 0] < pairs[:, 1]]
            if len(pairs) > _DENSE_SHARE * tile.numel():
                whole = dot_products(precise[top : top + size].to(device), precise[left : left + size].to(device))
                collector.add(pairs.numpy(), whole.cpu()[pairs[:, 0] - top, pairs[:, 1] - left].numpy())
            elif len(pairs):
                cosines = [(precise[part[:, 0]] * precise[part[:, 1]]).sum(1) for part in pairs.split(4096)]
                collector.add(pairs.numpy(), torch.cat(cosines).numpy())
            done += 1
            progress.update("searching", done, blocks * (blocks + 1) // 2)
    return collector.result("exact")


def _survivors(tile: torch.Tensor, cut: float) -> torch.Tensor:
    """Few rows hold any, and a row's maximum is far cheaper than a mask."""
    rows = (tile.amax(1) >= cut).nonzero()[:, 0]
    places = (tile[rows] >= cut).nonzero()
    places[:, 0] = rows[places[:, 0]]
    return places.cpu()


def scan_rows(vectors: Vectors, rows: Rows, threshold: float) -> Iterator[tuple[Rows, Vectors]]:
    """(row, other) for every other row that may reach the threshold with one of `rows`, and their cosines."""
    everything = torch.from_numpy(vectors)
    for start in range(0, len(rows), 256):
        asked = rows[start : start + 256]
        queries = everything[asked]
        for left in range(0, len(vectors), 8192):
            tile = dot_products(queries, everything[left : left + 8192])
            query, column = _survivors(tile, threshold - FLOAT32_MARGIN).numpy().T
            pairs = np.stack([asked[query], column + left], axis=1)
            other = pairs[:, 0] != pairs[:, 1]
            yield pairs[other], tile.numpy()[query, column][other]
