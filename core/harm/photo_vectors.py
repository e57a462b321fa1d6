"""Photos' vectors: from the encoder's image tower, or from the user's file once its rows are shown to be theirs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from multimon_core.compute.stats import wilson
from multimon_core.compute.vectors import UnitRows, Vectors, row_cosines
from multimon_core.errors import InputError
from multimon_core.harm.photos import Photo, identify
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
from multimon_core.models.image_cache import embed_images
from multimon_core.progress import Renamed
from multimon_core.readers.npy import read_matrix
from multimon_core.vision.intake import required

# So many rows are held against their captions, and of those so many are encoded again.
_ROWS_CHECKED, _SPREAD_ENCODED, _DOUBTFUL_ENCODED = 400, 8, 16
# Vectors of one photo stay above this when it is resized or compressed. Those of two photos seldom reach it.
_SAME_PHOTO = 0.85
# A caption fits a stranger's row less well than most rows half of the time, and its own hardly ever.
_MOST_MISFITS = 0.015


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

    def __init__(self, work: Work, encoder: TextEncoder, table: Sequence[Photo] = (), file: str | None = None) -> None:
        self._work, self._encoder = work, encoder
        self._dimension = image_tower(work, encoder.name).dimension
        self._supplied = self._read(Path(file), table) if file else None

    def of(self, photos: Sequence[Photo]) -> Vectors:
        vectors = np.empty((len(photos), self._dimension), dtype=np.float32)
        in_file = np.array([self._supplied is not None and photo.row is not None for photo in photos], dtype=bool)
        if self._supplied is not None and in_file.any():
            vectors[in_file] = self._supplied[_rows_of(photos)].read()
        if others := [photos[place].picture for place in np.flatnonzero(~in_file).tolist()]:
            vectors[~in_file] = embed_pictures(self._work, self._encoder.name, others)
        return vectors

    def _read(self, path: Path, table: Sequence[Photo]) -> UnitRows:
        matrix = read_matrix(path)
        if matrix.shape != (len(table), self._dimension):
            raise InputError(
                f"{path} has {len(matrix):,} rows of {matrix.shape[1]} numbers, but the table has {len(table):,} "
                f"distinct images and {self._encoder.name} gives {self._dimension} numbers.\n"
                "Give one row of that encoder for each distinct image, in the order of first appearance."
            )
        supplied = UnitRows(matrix, str(path))
        check_rows(self._work, self._encoder, [photo for photo in table if photo.captions], supplied, path)
        return supplied


def check_rows(work: Work, encoder: TextEncoder, photos: Sequence[Photo], supplied: UnitRows, path: Path) -> None:
    """Another encoder's vectors, or rows in another order, would give a plausible and wrong result.

    The captions show which rows are doubtful. Where those photos are on disk, encoding them settles it.
    """
    chosen = np.random.default_rng(0).permutation(len(photos))[:_ROWS_CHECKED]
    sample = [photos[place] for place in sorted(chosen)]
    captions = embed(encoder, [photo.captions[0] for photo in sample], Renamed(work.progress, "checking the vectors"))
    standings = _standings(sample, captions, supplied[_rows_of(sample)].read())
    unreadable = identify(work, sample)
    at_hand = [sample[place] for place in np.argsort(standings, kind="stable") if sample[place] not in unreadable]
    spread = at_hand[:: max(1, len(at_hand) // _SPREAD_ENCODED)]
    if stranger := _first_stranger(work, encoder, [*at_hand[:_DOUBTFUL_ENCODED], *spread], supplied):
        raise InputError(
            f"{path} does not hold the vectors that {encoder.name} gives these photos, as for {stranger.name}.\n"
            "Check --encoder and the order of the rows, or leave out --image-embeddings."
        )
    absent = np.array([photo in unreadable for photo in sample])
    misfits = wilson(int((standings[absent] < 0.5).sum()), int(absent.sum()))
    if misfits["low"] > _MOST_MISFITS or _is_shifted(_rows_of(sample)[absent], captions[absent], supplied):
        raise InputError(
            f"The rows of {path} do not go with their photos' captions, so some or all are out of order, or are not "
            f"{encoder.name}'s.\nGive the rows in the order of first appearance. If they are, name the photos' folder "
            "with --images, so that they can be checked."
        )


def _rows_of(photos: Sequence[Photo]) -> np.ndarray:
    return np.array([photo.row for photo in photos if photo.row is not None], dtype=np.int64)


def _standings(photos: Sequence[Photo], captions: Vectors, vectors: Vectors) -> np.ndarray:
    """For each caption, the share of other captions' rows that it fits less well than its own."""
    fits, texts = captions @ vectors.T, np.array([photo.captions[0] for photo in photos])
    is_other = texts[:, None] != texts[None]
    better = ((fits >= fits.diagonal()[:, None]) & is_other).sum(axis=1)
    return 1 - better / is_other.sum(axis=1).clip(min=1)


def _is_shifted(rows: np.ndarray, captions: Vectors, supplied: UnitRows) -> bool:
    """In a sorted table a row's neighbour is much like it, so rows that have slipped by one still fit fairly well."""
    own = row_cosines(captions, supplied[rows].read())
    beside = (row_cosines(captions, supplied[(rows + step) % len(supplied)].read()) for step in (-1, 1))
    return any(wilson(int((fits > own).sum()), len(rows))["low"] > 0.5 for fits in beside)


def _first_stranger(work: Work, encoder: TextEncoder, photos: Sequence[Photo], supplied: UnitRows) -> Photo | None:
    """A photo whose row is not its vector. One that was encoded from a larger original still lies nearest its row."""
    if not photos:
        return None
    vectors = embed_pictures(work, encoder.name, [photo.picture for photo in photos])
    own = row_cosines(vectors, supplied[_rows_of(photos)].read())
    if np.median(own) < _SAME_PHOTO:
        return photos[int(own.argmin())]
    best = np.max([(vectors @ block.T).max(axis=1) for _, block in supplied.blocks()], axis=0)
    # Its own row lies over twice as far from it as another does, by more than rounding.
    is_stranger = 1 - own > 2 * (1 - best) + 0.01
    return photos[int(is_stranger.argmax())] if is_stranger.any() else None
