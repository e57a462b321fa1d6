"""The photos that a repair trained on. Its folder lists them, so that no later test judges it on one."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import InputError
from multimon_core.harm.copies import Photos, likenesses
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo, identify
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.pairs.exports.splits import Split, photo_splits

# Both lie in a repaired encoder's folder.
REPAIR_MANIFEST = "multimon-repair.json"
_FILE = "training-photos.npz"


class Training(NamedTuple):
    trained: Photos
    # The contents of photos that were found to be no copies, while the pixels of both sides were at hand.
    held_out: set[str]


def save_training(folder: Path, training: Training) -> None:
    """A repair leaves the image tower as it is, so these vectors are also the repaired encoder's."""
    trained = [(photo.content, photo.picture) for photo in training.trained.photos]
    listed = np.frombuffer(json.dumps([trained, sorted(training.held_out)]).encode(), dtype=np.uint8)
    np.savez_compressed(folder / _FILE, photos=listed, vectors=training.trained.vectors.astype(np.float16))


def training_of(encoder: str) -> Training | None:
    if not (path := _beside(encoder, _FILE)):
        return None
    try:
        with np.load(path) as stored:
            (trained, held_out), vectors = json.loads(stored["photos"].tobytes()), stored["vectors"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, so the photos of the training are not known. Restore it.") from None
    photos = [Photo(place[0], Picture(*place), content=content) for content, place in trained]
    return Training(Photos(photos, vectors.astype(np.float32)), set(held_out))


def trained_on(work: Work, encoder: str, photos: Sequence[Photo], source: PhotoVectors) -> set[Photo]:
    """Those of some identified photos that a repair trained the encoder on, or that are copies of such."""
    if (training := training_of(encoder)) is None:
        return _by_name(photos) if _beside(encoder, REPAIR_MANIFEST) else set()
    contents = {photo.content for photo in training.trained.photos if photo.content}
    same = {photo for photo in photos if photo.content in contents}
    if not (others := [photo for photo in photos if photo not in same and photo.content not in training.held_out]):
        return same
    found = likenesses(work, Photos(others, source.of(others)), still_there(work, training.trained))
    return same | {photo for photo, like in zip(others, found, strict=True) if like.is_copy}


def still_there(work: Work, trained: Photos) -> Photos:
    """The same photos, of which only those whose files are as they were keep their `content`."""
    now = [Photo(photo.name, photo.picture) for photo in trained.photos]
    identify(work, now)
    for photo, then in zip(now, trained.photos, strict=True):
        if photo.content != then.content:
            photo.content = None
    return Photos(now, trained.vectors)


def _by_name(photos: Sequence[Photo]) -> set[Photo]:
    """A repair without the list chose its photos by their names, so any of that side may have been among them."""
    splits = photo_splits(photo.picture for photo in photos)
    return {photo for photo in photos if splits[photo.picture] == Split.TRAIN}


def _beside(encoder: str, name: str) -> Path | None:
    """The file of this name in the encoder's folder, if it has both."""
    parsed = parse_model_name(encoder)
    weights = Path(parsed.model)
    path = (weights.parent if weights.is_file() else weights) / name
    return path if parsed.may_be_path and path.is_file() else None
