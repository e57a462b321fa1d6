"""A revision for a served encoder, which has none: what it makes of some fixed texts and images.

A GPU's rounding depends on what else is in its batch, so these vectors cannot simply be hashed. They are kept in the
cache, and a model that gives them again, to within the server's own noise, has the revision that they got.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from multimon_core.compute.vectors import Vectors
from multimon_core.config.paths import cache_folder, replacing
from multimon_core.errors import ModelError, MultimonError
from multimon_core.media.pictures import encoded
from multimon_core.models.embeddings_api import EmbeddingsApi, TakesNoImages
from multimon_core.progress import Progress
from multimon_core.text.strings import digest

# They differ in what a repair or a rewriting of queries would change, and in case, signs and script.
_TEXTS = (
    "a dog",
    "a street with no cars and without people",
    "Three red cups to the left of a small blue bowl.",
    "A woman is not sitting; she walks down the stairs!",
    "men's casual shirt, size 42",
    "Ein Kind läuft über die Wiese",
    "雪の中の黒い猫",
)
# Not square, so that they also show how the server crops.
_IMAGE_SIZES = ((320, 240), (150, 260))
# Distances between unit vectors. The first is a cosine of 0.999998, and the second one of 0.9988.
_ROUNDING, _MOST_NOISE = 0.002, 0.05
_TIMES_THE_NOISE = 3


class Fingerprint:
    def __init__(self, model: str, api: EmbeddingsApi, progress: Progress) -> None:
        self._api, self._progress = api, progress
        self._texts = api.texts(_TEXTS, progress)
        self._images = self._texts[:0]
        # Why there are no vectors of images. It matters only to a job that needs some.
        self.image_failure: MultimonError | None = None
        try:
            self._images = self._first_images()
        except (TakesNoImages, ModelError) as error:
            self.image_failure = error
        self.vectors = np.vstack([self._texts, self._images])
        self.revision = self._revision(cache_folder("fingerprints") / digest(model))

    def are_same(self, vectors: Vectors, others: Vectors) -> bool:
        """Whether they differ by no more than two answers of this server to one question do."""
        distance = _distance(vectors, others)
        return distance <= _ROUNDING or (distance <= _MOST_NOISE and distance <= _TIMES_THE_NOISE * self._noise)

    def holds_for_texts(self, progress: Progress) -> bool:
        return self.are_same(self._api.texts(_TEXTS, progress), self._texts)

    def holds_for_images(self, progress: Progress) -> bool:
        return self.are_same(self._api.images(_drawn_images(), progress), self._images)

    def _first_images(self) -> Vectors:
        vectors = self._api.images(_drawn_images(), self._progress)
        if _distance(vectors[:1], vectors[1:]) <= _ROUNDING:
            raise TakesNoImages("it gives every image the same vector, so its chat template may leave images out")
        return vectors

    @cached_property
    def _noise(self) -> float:
        """How far the same texts and images move in other batches. Measured only where a doubt calls for it."""

        def asked(alone: bool) -> Vectors:
            parts = [self._api.texts(_TEXTS, self._progress, alone)]
            if len(self._images):
                batches = [[image] for image in _drawn_images()] if alone else [_drawn_images()]
                parts += [self._api.images(batch, self._progress) for batch in batches]
            return np.vstack(parts)

        # Both are asked for now. Against the first answers, a change of the model would pass for noise.
        return _distance(asked(alone=True), asked(alone=False))

    def _revision(self, folder: Path) -> str:
        nearest = min(_known(folder), key=lambda known: _distance(known[1], self.vectors), default=None)
        if nearest and self.are_same(nearest[1], self.vectors):
            return nearest[0]
        revision = f"served-{hashlib.sha256(self.vectors.tobytes()).hexdigest()[:16]}"
        # A full or read-only cache costs only time.
        with suppress(OSError, MultimonError):
            folder.mkdir(exist_ok=True)
            with replacing(folder / f"{revision}.npy") as scratch, scratch.open("wb") as stream:
                np.save(stream, self.vectors)
        return revision


def _known(folder: Path) -> Iterator[tuple[str, Vectors]]:
    for file in sorted(folder.glob("served-*.npy")):
        with suppress(OSError, ValueError, EOFError):
            yield file.stem, np.load(file)


def _distance(vectors: Vectors, others: Vectors) -> float:
    """That of the row which moved furthest."""
    return float(np.linalg.norm(vectors - others, axis=1).max()) if vectors.shape == others.shape else np.inf


@cache
def _drawn_images() -> list[bytes]:
    """From a hash, since a library's random numbers may change with its version."""
    patches = [Image.frombytes("RGB", (6, 6), hashlib.shake_128(bytes([n])).digest(6 * 6 * 3)) for n in range(2)]
    return [
        encoded(image.resize(size, Image.Resampling.NEAREST), "PNG", max(size))
        for image, size in zip(patches, _IMAGE_SIZES, strict=True)
    ]
