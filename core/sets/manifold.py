"""Precision, recall, density and coverage: who lies in the ball that reaches to another's fifth neighbour.

After Kynkäänniemi et al. 2019 and Naeem et al. 2020.
"""

import math
from dataclasses import dataclass

import numpy as np

from multimon_core.compute.stats import Estimate, mean_of, share_of
from multimon_core.compute.vectors import Rows, UnitRows
from multimon_core.search.nearest import Tiling, exact_squares
from multimon_core.search.tiles import places_of

K = 5


@dataclass(frozen=True)
class Balls:
    vectors: UnitRows
    squared_radii: np.ndarray
    # The share of the set that lies in its other members' balls: what a second sample of the same kind would score.
    own_share: float

    @classmethod
    def of(cls, tiling: Tiling, vectors: UnitRows) -> "Balls":
        neighbours, squares = tiling.nearest(vectors, None, K, "finding neighbours")
        # Among exact duplicates the ball has no inside, but a duplicate is still as near as can be.
        inside = np.union1d(neighbours, np.flatnonzero(squares[:, 0] == 0))
        radii = exact_squares(vectors, np.arange(len(vectors)), vectors, neighbours[:, -1])
        return cls(vectors, radii, len(inside) / len(vectors))


@dataclass(frozen=True)
class Overlap:
    """One side's view of the other."""

    # For each row: how many of the other side's balls hold it, and whether its own ball holds any of the other side.
    held_by: np.ndarray
    holds: np.ndarray
    nearest: Rows
    squared_distances: np.ndarray


def overlaps(tiling: Tiling, reference: Balls, generated: Balls) -> tuple[Overlap, Overlap]:
    """The reference's, and the generated set's. Tiles propose in float32, and float64 settles the close calls."""
    sides = reference, generated
    results = [
        Overlap(np.zeros(n, int), np.zeros(n, bool), np.zeros(n, np.int64), np.full(n, np.inf))
        for n in (len(side.vectors) for side in sides)
    ]
    for tile in tiling.tiles(reference.vectors, generated.vectors, "placing the images"):
        margin = tile.margin
        squares, spans = tile.squared_distances(), (tile.rows, tile.columns)
        for axis, (own, other) in enumerate((results, results[::-1])):
            span, radii = spans[axis], sides[axis].squared_radii
            least, where = (part.cpu().numpy() for part in squares.min(1 - axis))
            nearer = least < own.squared_distances[span]
            own.squared_distances[span][nearer] = least[nearer]
            own.nearest[span][nearer] = where[nearer] + spans[1 - axis].start
            reach = squares.new_tensor(np.where(radii[span] > 0, radii[span] + margin, -np.inf))
            places = places_of(squares < reach.unsqueeze(1 - axis))
            rough = squares[places[:, 0], places[:, 1]].cpu().numpy().astype(np.float64)
            pairs = places + np.array([tile.rows.start, tile.columns.start])
            close = rough > radii[pairs[:, axis]] - margin
            rough[close] = exact_squares(reference.vectors, pairs[close, 0], generated.vectors, pairs[close, 1])
            inside = pairs[rough < radii[pairs[:, axis]]]
            own.holds[inside[:, axis]] = True
            np.add.at(other.held_by, inside[:, 1 - axis], 1)
    return results[0], results[1]


def manifold_scores(reference: Overlap, generated: Overlap) -> dict[str, Estimate]:
    return {
        "precision": share_of(generated.held_by > 0),
        "density": mean_of(generated.held_by / K),
        "recall": share_of(reference.held_by > 0),
        "coverage": share_of(reference.holds),
    }


def manifold_controls(reference: Balls, generated: Balls) -> dict[str, float]:
    """What a second sample of the reference's kind, as large as the generated set, would score."""
    n, m = len(reference.vectors), len(generated.vectors)
    missed = math.prod((n - i) / (m + n - i) for i in range(1, K + 1))
    return {"precision": reference.own_share, "density": 1.0, "recall": reference.own_share, "coverage": 1 - missed}
