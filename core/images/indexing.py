"""Making a set of images the session's pool."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.images.pool import Pool, file_stamp
from multimon_core.pictures import BrokenImage, Picture, decode
from multimon_core.readers.npy import read_matrix
from multimon_core.readers.pool import Entry, read_pool
from multimon_core.store.pairs import has_pairs
from multimon_core.store.pool import StoredImage, find_image, save_image, set_pool
from multimon_core.text import digest, storable
from multimon_core.work import Work

_STEP = 256
_MOST_LISTED = 1000


def index_pool(
    work: Work, pool: list[str], column: str | None = None, encoding: str = "utf-8", embeddings: str | None = None
) -> dict[str, Any]:
    """Run again, it reads and embeds only what is new. The old pool stays until the new one is whole."""
    work.progress.update("listing images")
    entries = list(read_pool(pool, column, encoding))
    if not entries:
        raise InputError(f"{', '.join(pool)} holds no images. Check the path.")
    encoder = work.shelf.image_encoder("image encoder", work.settings.encoder, work.settings)
    if not encoder.has_text_tower:
        raise InputError(f"{encoder.name} has no text tower to search by. Choose a CLIP or SigLIP model as --encoder.")
    if embeddings and (shape := read_matrix(Path(embeddings)).shape) != (len(entries), encoder.dimension):
        raise InputError(
            f"{embeddings} has {shape[0]:,} rows of {shape[1]}, but the pool has {len(entries):,} images, "
            f"and {encoder.name} gives {encoder.dimension} numbers.\n"
            "Give one row per image, broken ones included, and name the encoder that made them with --encoder."
        )
    found = _check_images(work, entries)
    good = [(position, image) for position, image in enumerate(found) if isinstance(image, StoredImage)]
    broken = [
        {"image": storable(entry.picture.name), "reason": reason}
        for entry, reason in zip(entries, found, strict=True)
        if isinstance(reason, str)
    ]
    if not good:
        raise InputError(
            f"None of the {len(entries):,} images can be read, as {broken[0]['image']}: {broken[0]['reason']}."
        )
    for item in broken[:_MOST_LISTED]:
        work.progress.note(f"Skipped {item['image']}: {item['reason']}.")
    rows = [(at, image.id, image.content, entries[at].label, entries[at].class_index) for at, image in good]
    facts = {
        "sources": pool,
        "images": len(good),
        "digest": digest(rows),
        "encoder": encoder.name,
        "embeddings": embeddings,
        "embeddings_stamp": embeddings and file_stamp(embeddings),
    }
    Pool.open(work, facts, rows).ensure_index(work)
    set_pool(work.session, facts, ((at, image_id, label, index) for at, image_id, _, label, index in rows))
    work.record_model("image encoder", encoder)
    if not has_pairs(work.session):
        work.remember("encoder")
    if broken:
        work.progress.note(f"{len(good):,} images are indexed, and {len(broken):,} skipped. The job's log lists those.")
    return {"images": len(good), "skipped": len(broken), "broken": broken}


def _check_images(work: Work, entries: list[Entry]) -> list[StoredImage | str]:
    """Each image's row or, if it cannot be read, the reason."""
    store = work.session.store
    found: list[StoredImage | str] = []
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:
        for start in range(0, len(entries), _STEP):
            work.progress.update("reading images", start, len(entries))
            stamped = [(entry.picture, file_stamp(entry.picture.path)) for entry in entries[start : start + _STEP]]
            known = [_known(work, *item) for item in stamped]
            unread = (picture for (picture, _), image in zip(stamped, known, strict=True) if not image)
            contents = iter(list(threads.map(_content, unread)))
            with store.write():
                for item, image in zip(stamped, known, strict=True):
                    content = image or next(contents)
                    if isinstance(content, BrokenImage):
                        found.append(content.reason)
                    else:
                        found.append(image or save_image(store, *item, str(content)))
    return found


def _known(work: Work, picture: Picture, stamp: str) -> StoredImage | str | None:
    if storable(picture.name) != picture.name:
        return "its name is not UTF-8"
    return find_image(work.session.store, picture, stamp) if stamp else None


def _content(picture: Picture) -> str | BrokenImage:
    try:
        data = picture.read()
        decode(data, picture.name, at_least=32)
    except BrokenImage as error:
        return error
    return content_hash(data)


def content_hash(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()
