"""Photos' vectors: from the encoder's image tower, or from the user's file once its rows are shown to be theirs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import UnitRows, Vectors
from multimon_core.harm.photos import Photo
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.vision.image_towers import embed_pictures, image_tower
from multimon_core.vision.photo_table import ListedPhoto
from multimon_core.vision.supplied_vectors import check_sample, places_to_check, read_supplied

__all__ = ["PhotoVectors", "check_rows", "embed_pictures", "image_tower"]


class PhotoVectors:
    """From the user's file where it has the photo, and otherwise from the encoder's image tower."""

    def __init__(self, work: Work, encoder: TextEncoder, table: Sequence[Photo] = (), file: str | None = None) -> None:
        self._work, self._encoder = work, encoder
        self._dimension = image_tower(work, encoder.name).dimension
        self._supplied = self._read(Path(file), table) if file else None

    def of(self, photos: Sequence[Photo]) -> Vectors:
        vectors = np.empty((len(photos), self._dimension), dtype=np.float32)
        in_file = np.array([self._supplied is not None and photo.row is not None for photo in photos], dtype=bool)
        if self._supplied is not None and in_file.any():
            rows = np.array([photo.row for photo in photos if photo.row is not None], dtype=np.int64)
            vectors[in_file] = self._supplied[rows].read()
        if others := [photos[place].picture for place in np.flatnonzero(~in_file).tolist()]:
            vectors[~in_file] = embed_pictures(self._work, self._encoder.name, others)
        return vectors

    def _read(self, path: Path, table: Sequence[Photo]) -> UnitRows:
        supplied = read_supplied(path, len(table), self._encoder.name, self._dimension)
        check_rows(self._work, self._encoder, [photo for photo in table if photo.captions], supplied, path)
        return supplied


def check_rows(work: Work, encoder: TextEncoder, photos: Sequence[Photo], supplied: UnitRows, path: Path) -> None:
    """Refuse a file whose rows are not the vectors of these photos."""
    listed = [
        ListedPhoto(photo.name, photo.picture, next(iter(photo.captions), ""), photo.row)
        for photo in photos
        if photo.row is not None
    ]
    sample = [listed[place] for place in places_to_check([photo.caption for photo in listed])]
    check_sample(work, encoder, sample, supplied, path)
