"""A table's photos with their captions, and the photos' vectors."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import UnitRows, Vectors, row_cosines
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.image_cache import embed_images
from multimon_core.models.vision.encoder import ImageEncoder
from multimon_core.pairs.jobs import WithPhotos
from multimon_core.readers.captions import read_captions
from multimon_core.readers.image_names import ImageFinder
from multimon_core.readers.npy import read_matrix
from multimon_core.vision.intake import required

_SPOT_CHECKS = 5
# Vectors of one photo stay above this when it is resized or compressed. Those of two photos seldom reach it.
_SAME_PHOTO = 0.85


@dataclass(eq=False)
class Photo:
    # As its table has it.
    name: str
    picture: Picture
    captions: list[str] = field(default_factory=list)
    # Among the table's distinct images. None for a photo from elsewhere.
    row: int | None = None


def is_on_disk(picture: Picture) -> bool:
    return os.path.isfile(picture.path)


def read_photos(work: Work, args: WithPhotos) -> list[Photo]:
    """Every distinct image, in the order of first appearance."""
    work.progress.update("reading captions")
    find = ImageFinder(Path(args.table), args.images)
    photos: dict[str, Photo] = {}
    for caption in read_captions(Path(args.table), args.column, args.encoding):
        if caption.image not in photos:
            photos[caption.image] = Photo(caption.image, find(caption.image), row=len(photos))
        text, known = caption.text.strip(), photos[caption.image].captions
        if text and text not in known:
            known.append(text)
    return list(photos.values())


def usable(work: Work, photos: list[Photo], need_files: bool) -> list[Photo]:
    """Those with a caption and, if it is needed, a file."""
    found = [photo for photo in photos if photo.captions]
    missing = [photo for photo in found if need_files and not is_on_disk(photo.picture)]
    if len(missing) == len(found):
        raise InputError(
            f"None of the {len(found):,} photos is there, as {missing[0].picture.name}.\n"
            "Name the folder that holds them with --images."
        )
    if missing:
        work.progress.note(f"Skipped {len(missing):,} photos that are not there, as {missing[0].picture.name}.")
    skipped = set(missing)
    return [photo for photo in found if photo not in skipped]


def image_tower(work: Work, name: str) -> ImageEncoder:
    remedy = "Photos need an encoder with a text tower and an image tower, such as CLIP or SigLIP."
    try:
        tower = work.models.image_encoder("image encoder", name)
    except InputError as error:
        raise InputError(f"{name} cannot encode both photos and texts.\n{remedy}") from error
    if not tower.has_text_tower:
        raise InputError(f"{name} cannot encode both photos and texts.\n{remedy}")
    return tower


def embed_pictures(work: Work, name: str, pictures: Sequence[Picture]) -> Vectors:
    stored = required(work, pictures)
    contents = [stored[picture].content for picture in pictures]
    tower = image_tower(work, name)
    return embed_images(tower, contents, lambda places: [pictures[place] for place in places], work.progress).read()


class PhotoVectors:
    """From the user's file where it has the photo, and otherwise from the encoder's image tower."""

    def __init__(self, work: Work, encoder: str, table: Sequence[Photo] = (), file: str | None = None) -> None:
        self._work, self._encoder = work, encoder
        self._dimension = image_tower(work, encoder).dimension
        self._supplied = self._checked(Path(file), table) if file else None

    def of(self, photos: Sequence[Photo]) -> Vectors:
        vectors = np.empty((len(photos), self._dimension), dtype=np.float32)
        in_file = np.array([self._supplied is not None and photo.row is not None for photo in photos], dtype=bool)
        if self._supplied is not None and in_file.any():
            vectors[in_file] = self._supplied[np.array([photo.row for photo in photos if photo.row is not None])].read()
        if others := [photos[place].picture for place in np.flatnonzero(~in_file).tolist()]:
            vectors[~in_file] = embed_pictures(self._work, self._encoder, others)
        return vectors

    def _checked(self, path: Path, table: Sequence[Photo]) -> UnitRows:
        """Another encoder's vectors, or rows in another order, would give a plausible and wrong result."""
        matrix = read_matrix(path)
        if matrix.shape != (len(table), self._dimension):
            raise InputError(
                f"{path} has {len(matrix):,} rows of {matrix.shape[1]} numbers, but the table has {len(table):,} "
                f"distinct images and {self._encoder} gives {self._dimension} numbers.\n"
                "Give one row of that encoder for each distinct image, in the order of first appearance."
            )
        supplied = UnitRows(matrix, str(path))
        rows = np.unique(np.linspace(0, len(table) - 1, _SPOT_CHECKS).astype(np.int64))
        rows = rows[[is_on_disk(table[row].picture) for row in rows]]
        if not len(rows):
            self._work.progress.note(f"The photos are not there, so {path.name} could not be checked against them.")
            return supplied
        own = embed_pictures(self._work, self._encoder, [table[row].picture for row in rows])
        if np.median(row_cosines(own, supplied[rows].read())) < _SAME_PHOTO:
            raise InputError(
                f"{path} does not hold the vectors that {self._encoder} gives these photos.\n"
                "Check --encoder and the order of the rows, or leave out --image-embeddings."
            )
        return supplied
