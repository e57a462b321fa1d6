"""An encoder's image tower, and whether two encoders have the same one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from multimon_core.compute.vectors import UnitRows, Vectors
from multimon_core.config.paths import cache_folder, replacing
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture, content_hash
from multimon_core.models.image_cache import embed_images
from multimon_core.progress import Progress
from multimon_core.store.images import StoredImage
from multimon_core.vision.intake import required

if TYPE_CHECKING:
    from multimon_core.models.encoders.base import ImageEncoder

# Not square, so that they also show how a tower crops.
_TEST_CARD_SIZES = ((320, 200), (200, 320), (90, 120), (500, 400))
# Between the unit vectors that two towers give one picture. Rounding stays below it, and any training goes beyond.
_SAME_TOWER = 1e-4


def image_tower(work: Work, name: str, slot: str = "image encoder") -> "ImageEncoder":
    remedy = "Photos need an encoder with a text tower and an image tower, such as CLIP or SigLIP."
    try:
        tower = work.models.image_encoder(slot, name)
    except InputError as error:
        raise InputError(f"{name} cannot encode both photos and texts.\n{remedy}") from error
    if not tower.has_text_tower:
        raise InputError(f"{name} cannot encode both photos and texts.\n{remedy}")
    return tower


def embed_stored(encoder: "ImageEncoder", images: Sequence[StoredImage], progress: Progress) -> UnitRows:
    contents = [image.content for image in images]
    return embed_images(encoder, contents, lambda places: [images[place].picture for place in places], progress)


def embed_pictures(work: Work, name: str, pictures: Sequence[Picture]) -> Vectors:
    stored = required(work, pictures)
    contents = [stored[picture].content for picture in pictures]
    tower = image_tower(work, name)
    return embed_images(tower, contents, lambda places: [pictures[place] for place in places], work.progress).read()


def are_same_tower(work: Work, first: "ImageEncoder", second: "ImageEncoder") -> bool:
    """By what they make of a few drawn pictures. A folder's name and files cannot say whose image tower it holds."""
    if (first.name, first.revision) == (second.name, second.revision):
        return True
    if first.dimension != second.dimension:
        return False
    cards = [Picture(str(_test_card(*size))) for size in _TEST_CARD_SIZES]
    contents = [content_hash(card.read()) for card in cards]
    own, other = (
        embed_images(tower, contents, lambda places: [cards[place] for place in places], work.background).read()
        for tower in (first, second)
    )
    return bool(np.linalg.norm(own - other, axis=1).max() < _SAME_TOWER)


def _test_card(width: int, height: int) -> Path:
    path = cache_folder("test-cards") / f"{width}x{height}.png"
    if not path.exists():
        patches = np.random.default_rng([width, height]).integers(0, 256, (8, 8, 3), dtype=np.uint8)
        with replacing(path) as scratch:
            Image.fromarray(patches).resize((width, height), Image.Resampling.BICUBIC).save(scratch, "PNG")
    return path
