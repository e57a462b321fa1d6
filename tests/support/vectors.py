"""Seeded vectors, and the pairs that are truly among them."""

import numpy as np
import torch

from multimon_core.compute.vectors import UnitRows, unit_rows
from multimon_core.search.engines import find_pairs

CPU = torch.device("cpu")


def clustered(count, dimension=32, clusters=40, spread=0.35, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(clusters, dimension))
    return unit_rows(centres[rng.integers(clusters, size=count)] + spread * rng.normal(size=(count, dimension)))


def brute_force(vectors, threshold):
    precise = vectors.astype(np.float64)
    precise /= np.linalg.norm(precise, axis=1, keepdims=True)
    return set(map(tuple, np.argwhere(np.triu(precise @ precise.T >= threshold - 1e-12, 1)).tolist()))


def found(matches):
    pairs = set(map(tuple, matches.pairs.tolist()))
    assert len(pairs) == len(matches.pairs)
    return pairs


def find(vectors, threshold, engine="auto", **options):
    return find_pairs(UnitRows(vectors), threshold, CPU, engine, **options)


def tapering(count, dimension=128, seed=0):
    """Like real vectors, they have most of their length in a few directions."""
    scales = 1 / np.sqrt(np.arange(1, dimension + 1))
    return unit_rows(clustered(count, dimension, count // 4, seed=seed) * scales)
