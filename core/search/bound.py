"""Short vectors whose dot product is never below the cosine of the full ones.

With a vector split into its leading principal components and the rest, a·b ≤ head(a)·head(b) + ‖tail(a)‖‖tail(b)‖.
That is one dot product of (head, ‖tail‖). It holds for any orthonormal basis, so a poor one costs only time.
"""

from dataclasses import dataclass

import numpy as np
import torch

from multimon_core.compute.kernels import dot_products
from multimon_core.compute.vectors import UnitRows, Vectors, gathered
from multimon_core.progress import Progress

_WIDTHS = (16, 32, 48, 64, 96, 128, 192, 256, 384, 512)
_FITTED_ROWS = 4096
# Added under the root, so that rounding cannot make a short tail shorter.
_TAIL_SLACK = 1e-5


@dataclass(frozen=True)
class Survey:
    """What a sample of the vectors says about a threshold. Shares are of all pairs."""

    # One component a row, the leading one first.
    components: Vectors
    # For each width of the bound, the share that it lets through. The full dimension stands for no bound.
    passing: dict[int, float]

    @property
    def matching(self) -> float:
        return self.passing[max(self.passing)]

    def basis(self, width: int) -> Vectors | None:
        return None if width == max(self.passing) else self.components[: width - 1]


def survey(vectors: UnitRows, cut: float, seed: int) -> Survey:
    # Rare survivors matter more as the pairs grow in number, and take a larger sample to see.
    tried = int(np.clip(len(vectors) // 128, 768, 4096))
    chosen = np.random.default_rng(seed).choice(len(vectors), min(len(vectors), _FITTED_ROWS + 2 * tried), False)
    sample = torch.from_numpy(vectors[chosen].read())
    fitted, tested = sample[-_FITTED_ROWS:], sample[: 2 * tried]
    moments = dot_products(fitted.T.contiguous(), fitted.T.contiguous()).double()
    components = torch.linalg.eigh(moments).eigenvectors.T.flip(0).float().contiguous()
    heads = dot_products(tested, components)

    def passing(rows: torch.Tensor) -> float:
        products = dot_products(rows[0::2].contiguous(), rows[1::2].contiguous()).numpy()
        return np.count_nonzero(products >= cut) / max(1, products.size)

    shares = {vectors.dimension: passing(tested)}
    for width in _WIDTHS:
        if width <= 0.75 * vectors.dimension:
            shares[width] = passing(_with_tail(heads[:, : width - 1]))
    return Survey(components.numpy(), shares)


def bounds_of(vectors: UnitRows, basis: Vectors | None, progress: Progress) -> UnitRows:
    if basis is None:
        return vectors
    components = torch.from_numpy(basis)

    def project(start: int, block: Vectors) -> Vectors:
        progress.update("projecting", start, len(vectors))
        return _with_tail(dot_products(torch.from_numpy(block), components)).numpy()

    return gathered((project(*block) for block in vectors.blocks()), len(vectors), len(basis) + 1)


def _with_tail(heads: torch.Tensor) -> torch.Tensor:
    tails = (1 + _TAIL_SLACK - heads.square().sum(1, keepdim=True)).clamp(min=0).sqrt()
    return torch.cat([heads, tails], dim=1)
