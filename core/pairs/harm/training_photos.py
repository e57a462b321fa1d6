"""The photos that a repair trained on. Its folder lists them, so that no later test judges it on one."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.pairs.harm.copies import Photos, likenesses
from multimon_core.pairs.harm.photo_vectors import PhotoVectors
from multimon_core.pairs.harm.photos import Photo, identify
from multimon_core.pairs.results import REPAIR_MANIFEST
from multimon_core.pairs.splits import Split, photo_splits

_FILE = "training-photos.npz"


def save_training_photos(folder: Path, trained: Photos) -> None:
    """A repair leaves the image tower as it is, so these vectors are also the repaired encoder's."""
    listed = json.dumps([(photo.content, photo.picture) for photo in trained.photos])
    photos = np.frombuffer(listed.encode(), dtype=np.uint8)
    np.savez_compressed(folder / _FILE, photos=photos, vectors=trained.vectors.astype(np.float16))


def trained_on(work: Work, encoder: str, photos: Sequence[Photo], source: PhotoVectors) -> set[Photo]:
    """Those of some identified photos that a repair trained the encoder on, or that are copies of such."""
    if (trained := training_photos(encoder)) is None:
        return _by_name(photos) if _beside(encoder, REPAIR_MANIFEST) else set()
    contents = {photo.content for photo in trained.photos if photo.content}
    same = {photo for photo in photos if photo.content in contents}
    others = [photo for photo in photos if photo not in same]
    found = likenesses(work, Photos(others, source.of(others)), still_there(work, trained))
    return same | {photo for photo, like in zip(others, found, strict=True) if like.is_copy}


def training_photos(encoder: str) -> Photos | None:
    if not (path := _beside(encoder, _FILE)):
        return None
    try:
        with np.load(path) as stored:
            listed, vectors = json.loads(stored["photos"].tobytes()), stored["vectors"].astype(np.float32)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, so the photos of the training are not known. Restore it.") from None
    return Photos([Photo(place[0], Picture(*place), content=content) for content, place in listed], vectors)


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
