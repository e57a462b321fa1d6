"""Which photos repeat others: compressed, resized, cropped or mirrored.

Vectors and outlines propose, and pixels confirm.
No cosine parts copies from other photos: CLIP gives a resized photo 0.93 with its original, and two shirts of one shop
more. So a distance is measured against the photo's usual distance to its neighbours.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.harm.photos import Photo
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import DECODING_THREADS
from multimon_core.search.nearest import Tiling
from multimon_core.vision.pixels import NEIGHBOURS, CopyFinder

# As shares of the usual squared distance: where copies lie, and how far out pixels are compared.
_NEAR, _WORTH_COMPARING = 0.5, 0.7
# For a photo with so many copies that they are all of its neighbours. In a narrow domain distinct photos reach this
# too, so it counts only where there are no pixels to ask.
_NEAR_COSINE = 0.98
# The same for outlines, as a squared distance.
_SAME_OUTLINE = 0.1
_READ_AT_A_TIME = 256


class Photos(NamedTuple):
    """They must have been identified, since only those with a `content` have their pixels compared."""

    photos: Sequence[Photo]
    vectors: Vectors


class Likeness(NamedTuple):
    """Of one photo to those of a pool, by their places in it."""

    # By their vectors alone, and by their pixels.
    near: list[int]
    confirmed: list[int]
    # Whether one of those that are near had no pixels to compare.
    is_in_doubt: bool

    @property
    def is_copy(self) -> bool:
        return bool(self.confirmed) or self.is_in_doubt


def likenesses(work: Work, own: Photos, pool: Photos | None = None) -> Iterator[Likeness]:
    """For each photo. With no pool, it is held against the others."""
    others, finder = (pool or own).photos, CopyFinder()
    neighbours, squares = _nearest(work, own.vectors, pool.vectors if pool else None)
    usual = _usual(squares)
    has_pixels = np.array([bool(photo.content) for photo in others])[neighbours]
    has_pixels &= np.array([[bool(photo.content)] for photo in own.photos])
    is_near = (squares < _NEAR * usual) | ((1 - squares / 2 > _NEAR_COSINE) & ~has_pixels)
    is_worth_comparing = ((squares < _WORTH_COMPARING * usual) & has_pixels).any(axis=1)
    by_outline = _near_by_outline(work, finder, own, pool)
    for row, photo in enumerate(own.photos):
        work.progress.update("comparing pixels", row, len(own.photos))
        by_vector = neighbours[row][has_pixels[row]].tolist() if is_worth_comparing[row] else []
        confirmed = [
            proposed[copy.source]
            for proposed in (by_vector, by_outline.get(row))
            if proposed and (copy := finder.source_of(photo.picture, [others[place].picture for place in proposed]))
        ]
        near, is_in_doubt = neighbours[row][is_near[row]].tolist(), bool((is_near[row] & ~has_pixels[row]).any())
        yield Likeness(near, confirmed, is_in_doubt)


def _near_by_outline(work: Work, finder: CopyFinder, own: Photos, pool: Photos | None) -> dict[int, list[int]]:
    """The neighbours of those photos that have a near one.

    In a narrow domain an encoder moves further for JPEG's marks than for another photo, and then proposes no copy.
    """

    def outlines(photos: Sequence[Photo], places: list[int]) -> Vectors:
        found: list[np.ndarray] = []
        # In threads, since Pillow decodes outside Python's lock.
        with ThreadPoolExecutor(DECODING_THREADS) as threads:
            for start in range(0, len(places), _READ_AT_A_TIME):
                work.progress.update("reading pixels", start, len(places))
                found += threads.map(
                    finder.outline, [photos[at].picture for at in places[start : start + _READ_AT_A_TIME]]
                )
        return np.stack(found)

    rows, places = ([at for at, photo in enumerate(side.photos) if photo.content] for side in (own, pool or own))
    if not rows or not places:
        return {}
    neighbours, squares = _nearest(work, outlines(own.photos, rows), outlines(pool.photos, places) if pool else None)
    has_near = ((squares < _NEAR * _usual(squares)) | (squares < _SAME_OUTLINE)).any(axis=1)
    return {rows[at]: [places[other] for other in neighbours[at]] for at in np.flatnonzero(has_near).tolist()}


def _nearest(work: Work, own: Vectors, pool: Vectors | None) -> tuple[Rows, np.ndarray]:
    if pool is None and len(own) == 1:
        return np.empty((1, 0), dtype=np.int64), np.empty((1, 0))
    tiling, pool_rows = Tiling(work.models.device(), work.progress), None if pool is None else UnitRows(pool, unit=True)
    return tiling.nearest(UnitRows(own, unit=True), pool_rows, NEIGHBOURS, "finding copies")


def _usual(squares: np.ndarray) -> np.ndarray:
    """For each photo, the squared distance of its middle neighbour."""
    middle = squares.shape[1] // 2
    return squares[:, middle : middle + 1]


def groups_of_copies(work: Work, table: Photos, by_pixels: bool = True) -> list[list[Photo]]:
    """Every photo is in one group. To keep two look-alikes together costs nothing, so pixels cannot part them.

    Without the pixels it is many times as fast, and misses the copies whose vectors have moved far.
    """
    if by_pixels:
        alike = [[*like.near, *like.confirmed] for like in likenesses(work, table)]
    else:
        neighbours, squares = _nearest(work, table.vectors, None)
        alike = [
            own[is_near].tolist() for own, is_near in zip(neighbours, squares < _NEAR * _usual(squares), strict=True)
        ]
    links = [(row, other) for row, own in enumerate(alike) for other in (row, *own)]
    graph = coo_array((np.ones(len(links), dtype=bool), tuple(zip(*links, strict=True))))
    count, numbers = connected_components(graph, directed=False)
    groups: list[list[Photo]] = [[] for _ in range(count)]
    for photo, number in zip(table.photos, numbers, strict=True):
        groups[number].append(photo)
    return groups
