"""The user's own file of image vectors, and the check that its rows are those of the photos."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from multimon_core.compute.stats import wilson
from multimon_core.compute.vectors import Rows, UnitRows, Vectors, row_cosines
from multimon_core.config.contents import file_contents
from multimon_core.config.paths import cache_folder, file_stamp
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.progress import Renamed
from multimon_core.readers.npy import read_matrix
from multimon_core.store.images import StoredImage
from multimon_core.text.strings import digest
from multimon_core.vision.image_towers import embed_pictures, embed_stored, image_tower
from multimon_core.vision.intake import register_images
from multimon_core.vision.photo_table import ListedPhoto

if TYPE_CHECKING:
    from multimon_core.models.encoders.base import ImageEncoder, TextEncoder

# So many rows are held against their captions, and of those so many are encoded again.
_ROWS_CHECKED, _SPREAD_ENCODED, _DOUBTFUL_ENCODED = 400, 8, 16
# Vectors of one photo stay above this when it is resized or compressed. Those of two photos seldom reach it.
_SAME_PHOTO = 0.85
# A caption fits a stranger's row less well than most rows half of the time, and its own hardly ever.
_MOST_MISFITS = 0.015


def read_supplied(path: Path, images: int, encoder: str, dimension: int) -> UnitRows:
    matrix = read_matrix(path)
    if matrix.shape != (images, dimension):
        raise InputError(
            f"{path} has {len(matrix):,} rows of {matrix.shape[1]} numbers, but the table has {images:,} "
            f"distinct images and {encoder} gives {dimension} numbers.\n"
            "Give one row of that encoder for each distinct image, in the order of first appearance."
        )
    return UnitRows(matrix, str(path))


def places_to_check(captions: Sequence[str]) -> list[int]:
    """A fixed sample of the photos that have a caption, and another of those that have none."""
    has_caption = np.array([bool(caption) for caption in captions], dtype=bool)
    kinds = np.flatnonzero(has_caption), np.flatnonzero(~has_caption)
    samples = [own[np.random.default_rng(0).permutation(len(own))[:_ROWS_CHECKED]] for own in kinds]
    return sorted(np.concatenate(samples).tolist())


def check_sample(
    work: Work, encoder: "TextEncoder", sample: Sequence[ListedPhoto], supplied: UnitRows, path: Path
) -> None:
    """Another encoder's vectors, or rows in another order, would give a plausible and wrong result.

    A check that has passed is remembered by all that it looked at, so it is made once for any number of commands.
    """
    tower = image_tower(work, encoder.name)
    looked_at = [(photo.row, photo.caption, photo.picture, file_stamp(photo.picture.path)) for photo in sample]
    passed = digest(tower.name, tower.revision, tower.preprocessing, file_contents(path, work.progress.tick), looked_at)
    if (cache_folder("checked") / passed).exists():
        return
    images = register_images(work, [photo.picture for photo in sample], work.progress)
    at_hand = {photo for photo in sample if not isinstance(images[photo.picture], str)}
    captioned = [photo for photo in sample if photo.caption]
    if not (at_hand or captioned):
        work.progress.note(f"The order of {path} cannot be checked, since no photo is there or has a caption.")
        return
    if captioned:
        _check_by_captions(work, encoder, captioned, at_hand, supplied, path)
    others = [photo for photo in sample if photo in at_hand and not photo.caption]
    _check_by_encoding(work, encoder, _spread(others, _DOUBTFUL_ENCODED), supplied, path)
    # A full or read-only cache costs only time.
    with suppress(OSError):
        (cache_folder("checked") / passed).touch()


def check_against_images(
    work: Work, encoder: "ImageEncoder", images: Sequence[StoredImage], supplied: UnitRows, path: str
) -> None:
    """For a row of each of these images, where any captions are themselves in doubt."""
    rows = np.unique(np.linspace(0, len(images) - 1, _SPREAD_ENCODED + _DOUBTFUL_ENCODED, dtype=np.int64))
    sample = [images[row] for row in rows]
    vectors = embed_stored(encoder, sample, Renamed(work.progress, "checking the vectors")).read()
    if (place := _first_stranger(vectors, rows, supplied)) is not None:
        raise _not_their_vectors(path, encoder.name, sample[place].picture.path)


def _check_by_captions(
    work: Work,
    encoder: "TextEncoder",
    sample: Sequence[ListedPhoto],
    at_hand: set[ListedPhoto],
    supplied: UnitRows,
    path: Path,
) -> None:
    """The captions show which rows are doubtful. Where those photos are on disk, encoding them settles it."""
    captions = embed(encoder, [photo.caption for photo in sample], Renamed(work.progress, "checking the vectors"))
    standings = _standings(sample, captions, supplied[_rows_of(sample)].read())
    doubtful_first = [sample[place] for place in np.argsort(standings, kind="stable") if sample[place] in at_hand]
    encoded = [*doubtful_first[:_DOUBTFUL_ENCODED], *_spread(doubtful_first, _SPREAD_ENCODED)]
    _check_by_encoding(work, encoder, encoded, supplied, path)
    absent = np.array([photo not in at_hand for photo in sample])
    misfits = wilson(int((standings[absent] < 0.5).sum()), int(absent.sum()))
    if misfits["low"] > _MOST_MISFITS or _is_shifted(_rows_of(sample)[absent], captions[absent], supplied):
        raise InputError(
            f"The rows of {path} do not go with their photos' captions, so some or all are out of order, or are not "
            f"{encoder.name}'s.\nGive the rows in the order of first appearance. If they are, name the photos' folder "
            "with --images, so that they can be checked."
        )


def _check_by_encoding(
    work: Work, encoder: "TextEncoder", photos: Sequence[ListedPhoto], supplied: UnitRows, path: Path
) -> None:
    if not photos:
        return
    vectors = embed_pictures(work, encoder.name, [photo.picture for photo in photos])
    if (place := _first_stranger(vectors, _rows_of(photos), supplied)) is not None:
        raise _not_their_vectors(path, encoder.name, photos[place].name)


def _not_their_vectors(path: Path | str, encoder: str, photo: str) -> InputError:
    return InputError(
        f"{path} does not hold the vectors that {encoder} gives these photos, as for {photo}.\n"
        "Check --encoder and the order of the rows, or leave the file out."
    )


def _spread(photos: Sequence[ListedPhoto], count: int) -> Sequence[ListedPhoto]:
    return photos[:: max(1, len(photos) // count)]


def _rows_of(photos: Sequence[ListedPhoto]) -> Rows:
    return np.array([photo.row for photo in photos], dtype=np.int64)


def _standings(photos: Sequence[ListedPhoto], captions: Vectors, vectors: Vectors) -> np.ndarray:
    """For each caption, the share of other captions' rows that it fits less well than its own."""
    fits, texts = captions @ vectors.T, np.array([photo.caption for photo in photos])
    is_other = texts[:, None] != texts[None]
    better = ((fits >= fits.diagonal()[:, None]) & is_other).sum(axis=1)
    return 1 - better / is_other.sum(axis=1).clip(min=1)


def _is_shifted(rows: Rows, captions: Vectors, supplied: UnitRows) -> bool:
    """In a sorted table a row's neighbour is much like it, so rows that have slipped by one still fit fairly well."""
    own = row_cosines(captions, supplied[rows].read())
    beside = (row_cosines(captions, supplied[(rows + step) % len(supplied)].read()) for step in (-1, 1))
    return any(wilson(int((fits > own).sum()), len(rows))["low"] > 0.5 for fits in beside)


def _first_stranger(vectors: Vectors, rows: Rows, supplied: UnitRows) -> int | None:
    """Which of these vectors its row does not hold. One from a larger original still lies nearest its row."""
    own = row_cosines(vectors, supplied[rows].read())
    if np.median(own) < _SAME_PHOTO:
        return int(own.argmin())
    best = np.max([(vectors @ block.T).max(axis=1) for _, block in supplied.blocks()], axis=0)
    # Its own row lies over twice as far from it as another does, by more than rounding.
    is_stranger = 1 - own > 2 * (1 - best) + 0.01
    return int(is_stranger.argmax()) if is_stranger.any() else None
