"""Which photos repeat others: compressed, resized, cropped or mirrored. Vectors propose, and pixels confirm.

No cosine parts copies from other photos: CLIP gives a resized photo 0.93 with its original, and two shirts of one shop
more. So a distance is measured against the photo's usual distance to its neighbours.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from multimon_core.compute.vectors import UnitRows, Vectors
from multimon_core.jobs.work import Work
from multimon_core.pairs.harm.photos import Photo
from multimon_core.search.nearest import Tiling
from multimon_core.vision.pixels import NEIGHBOURS, CopyFinder

# As shares of the usual squared distance: where copies lie, and how far out pixels are compared.
_NEAR, _WORTH_COMPARING = 0.5, 0.7
# The same as cosines, for a photo with so many copies that they are all of its neighbours.
_NEAR_COSINE, _COMPARED_COSINE = 0.98, 0.93


class Photos(NamedTuple):
    """They must have been identified, since only those with a `content` have their pixels compared."""

    photos: Sequence[Photo]
    vectors: Vectors


class Likeness(NamedTuple):
    """Of one photo to those of a pool, by their places in it."""

    near: list[int]
    confirmed: int | None
    # Whether the pixels of all that are near were there to be compared.
    was_compared: bool

    @property
    def possible(self) -> list[int]:
        return self.near if self.confirmed is None else [*self.near, self.confirmed]

    @property
    def is_copy(self) -> bool:
        return self.confirmed is not None or (bool(self.near) and not self.was_compared)


def likenesses(work: Work, own: Photos, pool: Photos | None = None) -> Iterator[Likeness]:
    """For each photo. With no pool, it is held against the others."""
    others, finder = (pool or own).photos, CopyFinder()
    if len(others) < (1 if pool else 2) or not own.photos:
        yield from (Likeness([], None, True) for _ in own.photos)
        return
    pool_rows = UnitRows(pool.vectors) if pool else None
    tiling = Tiling(work.models.device(), work.progress)
    neighbours, squares = tiling.nearest(UnitRows(own.vectors), pool_rows, NEIGHBOURS, "finding copies")
    usual, cosines = np.median(squares, axis=1, keepdims=True), 1 - squares / 2
    is_near = (squares < _NEAR * usual) | (cosines > _NEAR_COSINE)
    is_worth_comparing = (squares < _WORTH_COMPARING * usual) | (cosines > _COMPARED_COSINE)
    for row, photo in enumerate(own.photos):
        work.progress.update("comparing pixels", row, len(own.photos))
        near = neighbours[row][is_near[row]].tolist()
        readable = [place for place in neighbours[row].tolist() if photo.content and others[place].content]
        copy = None
        if readable and is_worth_comparing[row, 0]:
            copy = finder.source_of(photo.picture, [others[place].picture for place in readable])
        yield Likeness(near, readable[copy.source] if copy else None, set(near) <= set(readable))


def groups_of_copies(work: Work, table: Photos) -> list[list[Photo]]:
    """Every photo is in one group. To keep two look-alikes together costs nothing, so pixels cannot part them."""
    links = [(row, other) for row, like in enumerate(likenesses(work, table)) for other in (row, *like.possible)]
    graph = coo_array((np.ones(len(links), dtype=bool), tuple(zip(*links, strict=True))))
    count, numbers = connected_components(graph, directed=False)
    groups: list[list[Photo]] = [[] for _ in range(count)]
    for photo, number in zip(table.photos, numbers, strict=True):
        groups[number].append(photo)
    return groups
