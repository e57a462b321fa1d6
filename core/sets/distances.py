"""How far apart two sets of features lie, each set taken as a whole."""

from typing import NamedTuple

import numpy as np
import torch

from multimon_core.compute.stats import Estimate, around
from multimon_core.compute.vectors import UnitRows
from multimon_core.search.nearest import Tiling

_CMMD_SIGMA, _CMMD_SCALE = 10, 1000
# Under this mean square of a feature, KID's published kernel is all but linear, and sees only the sets' means.
_FAINT_FEATURES = 0.01
_TINY = 1e-30


def frechet_distance(first: UnitRows, second: UnitRows) -> float:
    """Between the Gaussians fitted to each (Heusel et al. 2017).

    With covariances written as FᵀF, the trace of the matrix root is the sum of F₁F₂ᵀ's singular values. That stays real
    where there are fewer rows than features.
    """
    (mean_a, factor_a), (mean_b, factor_b) = _gaussian(first), _gaussian(second)
    shared = np.linalg.svd(factor_a @ factor_b.T, compute_uv=False).sum()
    spread = np.square(factor_a).sum() + np.square(factor_b).sum() - 2 * shared
    return max(0.0, float(np.square(mean_a - mean_b).sum() + spread))


def _gaussian(rows: UnitRows) -> tuple[np.ndarray, np.ndarray]:
    mean = np.sum([block.sum(0, dtype=np.float64) for _, block in rows.blocks()], 0) / len(rows)
    if len(rows) <= rows.dimension:
        return mean, (rows.read() - mean) / np.sqrt(len(rows) - 1)
    scatter = np.zeros((rows.dimension, rows.dimension))
    for _, block in rows.blocks():
        centred = block - mean
        scatter += centred.T @ centred
    variances, axes = np.linalg.eigh(scatter / (len(rows) - 1))
    return mean, np.sqrt(variances.clip(0))[:, None] * axes.T


class KernelDistances(NamedTuple):
    kid: Estimate
    cmmd: Estimate


def kid_divisor(reference: UnitRows) -> float:
    """The d of KID's kernel (x·y/d + 1)³. As published it is the width, which suits features of about size 1.

    For unit vectors and other faint features it is their mean squared length, as if they were scaled to that size.
    """
    square = sum(float(np.square(block, dtype=np.float64).sum()) for _, block in reference.blocks()) / len(reference)
    if abs(square - 1) < 0.01:
        return 1.0
    return square if 0 < square < _FAINT_FEATURES * reference.dimension else reference.dimension


def kernel_sums(
    tiling: Tiling, divisor: float, left: UnitRows, right: UnitRows | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For KID's kernel and for CMMD's, each less 1: the sums by row and by column. With no `right`, within `left`.

    The 1 cancels from every estimate, and would cost float32 its last digits.
    """
    other = left if right is None else right
    by_row, by_column = np.zeros((2, len(left))), np.zeros((2, len(other)))
    for tile in tiling.tiles(left, other, "comparing the sets", centred=False):
        scaled = tile.dots / divisor
        cubic = (scaled + 3).mul_(scaled).add_(3).mul_(scaled)
        # CMMD's σ is meant for unit vectors. Between longer ones its kernel would be 0 for every pair.
        cosines = tile.dots * tile.left_squares.clamp(min=_TINY).rsqrt() * tile.right_squares.clamp(min=_TINY).rsqrt()
        radial = torch.expm1_(cosines.clamp_(max=1).sub_(1).div_(_CMMD_SIGMA**2))
        for kernel, values in enumerate((cubic, radial)):
            if right is None:
                tile.blank_diagonal(values, 0)
            by_row[kernel, tile.rows] += values.sum(1).cpu().numpy()
            by_column[kernel, tile.columns] += values.sum(0).cpu().numpy()
    return by_row, by_column


def kernel_distances(
    tiling: Tiling, divisor: float, generated: UnitRows, reference: UnitRows, within_reference: np.ndarray
) -> KernelDistances:
    """KID is unbiased, over all pairs (Bińkowski et al. 2018). CMMD counts the diagonal, as its authors do."""
    m, n = len(generated), len(reference)
    within = kernel_sums(tiling, divisor, generated)[0]
    outward, inward = kernel_sums(tiling, divisor, generated, reference)
    across = 2 * outward.sum(1) / (m * n)
    kid = within[0].sum() / (m * (m - 1)) + within_reference[0].sum() / (n * (n - 1)) - across[0]
    cmmd = within[1].sum() / m**2 + within_reference[1].sum() / n**2 - across[1]
    # Each image's pull on the estimate gives its variance, as in a jackknife. Between like sets that errs wide.
    pulls = 2 * (within / (m - 1) - outward / n), 2 * (within_reference / (n - 1) - inward / m)
    errors = np.sqrt(pulls[0].var(1, ddof=1) / m + pulls[1].var(1, ddof=1) / n)
    return KernelDistances(around(kid, errors[0], m), around(_CMMD_SCALE * cmmd, _CMMD_SCALE * errors[1], m))
