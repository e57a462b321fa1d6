"""Seeded vectors shaped like an encoder's: a falling spectrum, topics, and a few near-copies."""

from collections.abc import Iterator

import numpy as np

from multimon_core.compute.vectors import Vectors, unit_rows

_BLOCK = 10_000


def synthetic_blocks(count: int, dimension: int) -> Iterator[Vectors]:
    rng = np.random.default_rng(0)
    # Of MiniLM's variance on captions, about half lies in 32 of the 384 directions. So it does here.
    scales = (np.arange(dimension, dtype=np.float32) + 8) ** -0.55
    rotation = np.linalg.qr(rng.normal(size=(dimension, dimension)))[0].astype(np.float32)
    topics = rng.standard_normal((max(1, count // 200), dimension), np.float32)
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        rows = topics[rng.integers(len(topics), size=size)] + rng.standard_normal((size, dimension), np.float32)
        copies = size // 5
        noise = rng.uniform(0.3, 0.9, (copies, 1)) * rng.standard_normal((copies, dimension))
        rows[:copies] = rows[rng.integers(copies, size, copies)] + noise
        yield unit_rows((rng.permutation(rows) * scales) @ rotation)
