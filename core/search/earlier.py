"""The pairs that an earlier search of a corpus found, so that only its new rows need searching."""

from dataclasses import dataclass

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows
from multimon_core.search.cosines import FLOAT32_MARGIN, decide
from multimon_core.search.engine_names import Engine
from multimon_core.search.files import SearchFiles, positions
from multimon_core.search.matches import Found

_PART = "pairs.npz"


@dataclass(frozen=True)
class EarlierSearch:
    # The rows whose pairs are all known. `found` numbers them by their places in this list.
    rows: Rows
    found: Found
    engine: Engine
    recall: float


def save_search(
    files: SearchFiles, prints: Rows, threshold: float, limit: int, found: Found, engine: Engine, recall: float
) -> None:
    facts = {"threshold": threshold, "limit": limit, "engine": engine.value, "recall": recall}
    files.write(_PART, prints=prints, **found._asdict(), **facts)


def load_earlier(
    files: SearchFiles, vectors: UnitRows, prints: Rows, threshold: float, limit: int, engine: Engine
) -> EarlierSearch | None:
    """None where the earlier search does not answer this one in full."""
    earlier = files.read(_PART)
    if not earlier or engine not in (Engine.AUTO, earlier["engine"]) or threshold < earlier["threshold"]:
        return None
    now = positions(earlier["prints"], prints)
    present, pairs, cosines = now >= 0, earlier["pairs"], earlier["cosines"]
    if not present.any():
        return None
    left_out = earlier["total"] - len(pairs)
    if left_out and threshold > cosines.min() + FLOAT32_MARGIN:
        left_out = 0
    if left_out and not (present.all() and (threshold, limit) == (earlier["threshold"], earlier["limit"])):
        return None
    kept = present[pairs].all(axis=1)
    if threshold > earlier["threshold"]:
        kept[kept] = decide(vectors, vectors, now[pairs[kept]], threshold, cosines[kept])[0]
    found = Found((np.cumsum(present) - 1)[pairs[kept]], cosines[kept], int(kept.sum()) + left_out)
    return EarlierSearch(now[present], found, Engine(earlier["engine"]), earlier["recall"])
