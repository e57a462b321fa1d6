"""Several encoders on the same photos. Those with one image tower share its vectors, and no other gets them."""

import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from multimon_core.compute.vectors import UnitRows, Vectors, row_cosines
from multimon_core.errors import MultimonError
from multimon_core.harm.photo_vectors import PhotoVectors, embed_pictures, image_tower
from multimon_core.harm.photos import Photo, identify
from multimon_core.harm.training_photos import trained_on
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.readers.npy import read_matrix

_PATTERNS, _PHOTOS_TRIED = 4, 16
# The same weights give the same vectors, up to rounding. A little training moves them further than this.
_SAME_TOWER = 1e-3


class PhotoEncoder(NamedTuple):
    text: TextEncoder
    # One object for all encoders with the same image tower.
    photos: PhotoVectors
    # Whether the user's file holds this tower's vectors, so that it needs no photo that has a row there.
    has_file: bool


def photo_encoders(
    work: Work, encoders: Sequence[TextEncoder], table: Sequence[Photo], file: str | None, maker: str | None = None
) -> list[PhotoEncoder]:
    """`maker` names one more encoder whose vectors the file may hold."""
    names = list(dict.fromkeys(encoder.name for encoder in encoders))
    towers = _towers(work, names, maker if file else None)
    owner = _owner(work, list(dict.fromkeys(towers.values())), table, Path(file)) if file else None
    sources: dict[str, PhotoVectors] = {}
    for encoder in encoders:
        if (tower := towers[encoder.name]) not in sources:
            sources[tower] = PhotoVectors(work, encoder, table, file if tower == owner else None)
            if file and tower != owner:
                work.progress.note(f"{file} is not from the image tower of {encoder.name}, which encodes the photos.")
    return [PhotoEncoder(one, sources[towers[one.name]], towers[one.name] == owner) for one in encoders]


def without_vector(encoders: Sequence[PhotoEncoder], unreadable: Collection[Photo]) -> set[Photo]:
    """Those of the unreadable photos that some encoder has no vector for."""
    all_have_file = all(encoder.has_file for encoder in encoders)
    return {photo for photo in unreadable if photo.row is None or not all_have_file}


def trained_on_by_any(work: Work, encoders: Sequence[PhotoEncoder], photos: Sequence[Photo]) -> set[Photo]:
    sources = {encoder.text.name: encoder.photos for encoder in encoders if photos}
    return {photo for name, source in sources.items() for photo in trained_on(work, name, photos, source)}


def _towers(work: Work, names: Sequence[str], maker: str | None) -> dict[str, str]:
    """For each name, the first that has the same image tower. Drawn patterns tell, since no photo may be at hand."""
    if {*names, maker} <= {names[0], None}:
        return {names[0]: names[0]}
    work.progress.update("comparing the image towers")
    with tempfile.TemporaryDirectory() as folder:
        patterns = _patterns(Path(folder))

        def response(name: str) -> Vectors:
            return np.concatenate(list(map(np.asarray, image_tower(work, name).predict(patterns, work.background))))

        responses = {name: response(name) for name in names}
        if maker and maker not in responses:
            # A set outlives the checkpoint that it was exported with.
            with suppress(MultimonError):
                responses[maker] = response(maker)

    def are_same(one: Vectors, other: Vectors) -> bool:
        return one.shape == other.shape and bool(np.linalg.norm(one - other, axis=1).max() < _SAME_TOWER)

    return {name: next(one for one in responses if are_same(responses[one], own)) for name, own in responses.items()}


def _patterns(folder: Path) -> list[Picture]:
    rng, paths = np.random.default_rng(0), [folder / f"{number}.png" for number in range(_PATTERNS)]
    for path in paths:
        # Not square, so that towers that crop differently differ.
        Image.fromarray(rng.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((320, 240)).save(path)
    return [Picture(str(path)) for path in paths]


def _owner(work: Work, towers: Sequence[str], table: Sequence[Photo], file: Path) -> str:
    """The tower whose vectors the file's are nearest to, or the first if no photo tells.

    A check of the rows alone would take a tower's vectors for those of a slightly retrained one.
    """
    matrix = read_matrix(file)
    if len(towers) == 1 or len(matrix) != len(table):
        return towers[0]
    captioned = [photo for photo in table if photo.captions]
    sample = captioned[:: max(1, len(captioned) // _PHOTOS_TRIED)]
    unreadable = identify(work, sample)
    at_hand = [photo for photo in sample if photo not in unreadable]

    def nearness(tower: str) -> float:
        if image_tower(work, tower).dimension != matrix.shape[1]:
            return -np.inf
        if not at_hand:
            return 0.0
        supplied = UnitRows(matrix, str(file))[np.array([photo.row for photo in at_hand])].read()
        return float(row_cosines(embed_pictures(work, tower, [photo.picture for photo in at_hand]), supplied).mean())

    return max(towers, key=nearness)
