"""Which images repeat a training image. Embeddings propose, and pixels confirm."""

from dataclasses import replace
from typing import cast

from multimon_core.compute.vectors import UnitRows
from multimon_core.progress import Progress
from multimon_core.search.nearest import Tiling
from multimon_core.sets.card import Axis
from multimon_core.sets.loading import ImageSet
from multimon_core.sets.queries import SetCase
from multimon_core.sets.records import SetCaseDetails, SetCaseSource
from multimon_core.vision.pixels import NEIGHBOURS, CopyFinder, Overlay


def find_copies(
    tiling: Tiling, own: ImageSet, vectors: UnitRows, train: ImageSet, train_vectors: UnitRows, progress: Progress
) -> Axis:
    neighbours, _ = tiling.nearest(vectors, train_vectors, NEIGHBOURS, "finding neighbours")
    finder = CopyFinder()
    identical = {image.content: image for image in reversed(train.images)}
    cases = []
    for row, image in enumerate(own.images):
        progress.update("comparing pixels", row, len(own))
        near = [train.images[other] for other in neighbours[row]]
        if source := identical.get(image.content):
            overlay, ratio = Overlay(0.0, 1.0, False, False), 0.0
        elif copy := finder.source_of(image.picture, [other.picture for other in near]):
            source, overlay, ratio = near[copy.source], copy.overlay, copy.ratio
        else:
            continue
        details = cast(SetCaseDetails, overlay._asdict() | {"ratio": ratio})
        cases.append(SetCase(source=SetCaseSource.COPY, score=ratio, image=image, neighbour=source, details=details))
    return axis_of_copies(cases, len(own), f"images repeat one of {len(train):,} training images")


def axis_of_copies(cases: list[SetCase], among: int, claim: str) -> Axis:
    """Every copy is flagged, and the surest come first."""
    flagged = [replace(case, is_failure=True) for case in sorted(cases, key=lambda case: case.score)]
    return Axis(bool(cases), f"{len(cases):,} of {among:,} {claim}", flagged, among, len(cases))
