"""Which images repeat a training image. Embeddings propose, and pixels confirm."""

import numpy as np

from multimon_core.compute.vectors import UnitRows
from multimon_core.progress import Progress
from multimon_core.search.nearest import Tiling
from multimon_core.sets.card import Axis
from multimon_core.sets.loading import ImageSet
from multimon_core.sets.pixels import Overlay, Thumbnail, Thumbnails, overlays, tiled_distances
from multimon_core.sets.queries import COPY, SetCase

_NEIGHBOURS, _CANDIDATES = 50, 5
# Carlini et al.'s rule: under half the mean distance to the neighbours.
_MOST_RATIO = 0.5
_LEAST_DETAIL = 0.6
_ALIKE = 0.02
# Stands in for the mean distance where the training set has nothing else to calibrate by.
_USUAL_DISTANCE = 0.35


def find_copies(
    tiling: Tiling, own: ImageSet, vectors: UnitRows, train: ImageSet, train_vectors: UnitRows, progress: Progress
) -> Axis:
    """The surest first."""
    neighbours, _ = tiling.nearest(vectors, train_vectors, _NEIGHBOURS, "finding neighbours")
    thumbnails, identical = Thumbnails(), {image.content: image for image in reversed(train.images)}
    cases = []
    for row, image in enumerate(own.images):
        progress.update("comparing pixels", row, len(own))
        near = [train.images[other] for other in neighbours[row]]
        if source := identical.get(image.content):
            overlay, ratio = Overlay(0.0, 1.0, False, False), 0.0
        else:
            thumbnail = thumbnails.of(image.picture)
            laid = overlays(thumbnail, [thumbnails.of(other.picture) for other in near[:_CANDIDATES]])
            matching = [pair for pair in zip(laid, near, strict=False) if pair[0].detail >= _LEAST_DETAIL]
            if not matching:
                continue
            overlay, source = min(matching, key=lambda pair: pair[0].distance)
            others = [thumbnails.of(other.picture) for other in near]
            ratio = overlay.distance / _usual_distance(thumbnail, thumbnails.of(source.picture), others)
        if ratio < _MOST_RATIO:
            cases.append(SetCase(COPY, ratio, True, image, source, details=overlay._asdict() | {"ratio": ratio}))
    reason = f"{len(cases):,} of {len(own):,} images repeat one of {len(train):,} training images"
    return Axis(bool(cases), reason, sorted(cases, key=lambda case: case.score), len(own), len(cases))


def _usual_distance(image: Thumbnail, source: Thumbnail, neighbours: list[Thumbnail]) -> float:
    """The source's duplicates are left out: the most repeated training images are the ones that get copied."""
    distances = tiled_distances(image, neighbours)[tiled_distances(source, neighbours) > 3 * _ALIKE]
    return max(_ALIKE, float(np.mean(distances))) if len(distances) >= _CANDIDATES else _USUAL_DISTANCE
