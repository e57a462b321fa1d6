"""One interface over both engines."""

import torch

from multimon_core.errors import InputError
from multimon_core.progress import SILENT, Progress
from multimon_core.search.exact import search_exact
from multimon_core.search.hnsw import search_hnsw
from multimon_core.search.matches import DEFAULT_LIMIT, Matches
from multimon_core.vectors import Vectors

# Exact search grows with the square of the rows, and the graph a little faster than the rows.
_EXACT_UP_TO = {"cpu": 500_000, "mps": 1_000_000, "cuda": 10_000_000}


def find_pairs(
    vectors: Vectors,
    threshold: float,
    device: torch.device,
    engine: str = "auto",
    limit: int = DEFAULT_LIMIT,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Matches:
    """The pairs of unit rows whose cosine is at or above `threshold`."""
    if not -1 <= threshold <= 1:
        raise InputError(f"A cosine threshold lies from -1 to 1, not at {threshold}.")
    if engine == "auto":
        engine = "exact" if len(vectors) <= _EXACT_UP_TO[device.type] else "hnsw"
    if engine == "exact":
        matches = search_exact(vectors, threshold, limit, device, progress)
    elif engine == "hnsw":
        matches = search_hnsw(vectors, threshold, limit, seed, progress)
    else:
        raise InputError(f"There is no engine {engine}. Use auto, exact or hnsw.")
    if matches.count > len(matches.pairs):
        progress.note(f"{matches.count:,} pairs reach {threshold}; only the closest {len(matches.pairs):,} are kept.")
    return matches
