"""Which images repeat a training image. Embeddings propose, and pixels confirm."""

from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from multimon_core.compute.vectors import UnitRows
from multimon_core.progress import Progress
from multimon_core.search.nearest import Tiling
from multimon_core.sets.card import Axis
from multimon_core.sets.loading import ImageSet
from multimon_core.sets.pixels import Overlay, Thumbnail, overlays, read_thumbnail, tiled_distances
from multimon_core.sets.queries import SetCase
from multimon_core.sets.records import Details, Source

_NEIGHBOURS, _CANDIDATES = 50, 5
# Carlini et al.'s rule: under half the mean distance to the neighbours.
_MOST_RATIO = 0.5
_LEAST_DETAIL = 0.6
_ALIKE = 0.02
_THUMBNAILS_HELD = 10_000
# Stands in for the mean distance where the training set has nothing else to calibrate by.
_USUAL_DISTANCE = 0.35


def find_copies(
    tiling: Tiling, own: ImageSet, vectors: UnitRows, train: ImageSet, train_vectors: UnitRows, progress: Progress
) -> Axis:
    neighbours, _ = tiling.nearest(vectors, train_vectors, _NEIGHBOURS, "finding neighbours")
    thumbnail_of = lru_cache(_THUMBNAILS_HELD)(read_thumbnail)
    identical = {image.content: image for image in reversed(train.images)}
    cases = []
    for row, image in enumerate(own.images):
        progress.update("comparing pixels", row, len(own))
        near = [train.images[other] for other in neighbours[row]]
        if source := identical.get(image.content):
            overlay, ratio = Overlay(0.0, 1.0, False, False), 0.0
        else:
            thumbnail = thumbnail_of(image.picture)
            laid = overlays(thumbnail, [thumbnail_of(other.picture) for other in near[:_CANDIDATES]])
            matching = [pair for pair in zip(laid, near, strict=False) if pair[0].detail >= _LEAST_DETAIL]
            if not matching:
                continue
            overlay, source = min(matching, key=lambda pair: pair[0].distance)
            others = [thumbnail_of(other.picture) for other in near]
            ratio = overlay.distance / _usual_distance(thumbnail, thumbnail_of(source.picture), others)
        if ratio < _MOST_RATIO:
            details = cast(Details, overlay._asdict() | {"ratio": ratio})
            cases.append(SetCase(source=Source.COPY, score=ratio, image=image, neighbour=source, details=details))
    return axis_of_copies(cases, len(own), f"images repeat one of {len(train):,} training images")


def axis_of_copies(cases: list[SetCase], among: int, claim: str) -> Axis:
    """Every copy is flagged, and the surest come first."""
    flagged = [replace(case, is_failure=True) for case in sorted(cases, key=lambda case: case.score)]
    return Axis(bool(cases), f"{len(cases):,} of {among:,} {claim}", flagged, among, len(cases))


def _usual_distance(image: Thumbnail, source: Thumbnail, neighbours: list[Thumbnail]) -> float:
    """The source's duplicates are left out: the most repeated training images are the ones that get copied."""
    distances = tiled_distances(image, neighbours)[tiled_distances(source, neighbours) > 3 * _ALIKE]
    return max(_ALIKE, float(np.mean(distances))) if len(distances) >= _CANDIDATES else _USUAL_DISTANCE
