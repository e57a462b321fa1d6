"""Plain retrieval: each photo is searched for by its own captions. A gain on contrasts must not cost this."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multimon_core.compute.stats import Estimate, Rate, paired_change, weighted_share
from multimon_core.harm.checks.photo_encoders import PhotoEncoder
from multimon_core.harm.photos import Photo
from multimon_core.harm.queries import TIE
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed

# Enough to be sure of a loss of some two points.
_MOST_CAPTIONS, _CAPTIONS_OF_A_PHOTO = 2000, 2
_AT_A_TIME = 256


class Retrieval(NamedTuple):
    # For each caption: 1 unless a photo that has it ranks first, and whose caption it is.
    missed: list[float]
    photos: list[Photo]

    @property
    def figure(self) -> Rate:
        return weighted_share(self.missed, [1] * len(self.missed), self.photos)

    def change_from(self, earlier: "Retrieval") -> Estimate:
        return paired_change(earlier.missed, self.missed, [1] * len(self.missed), self.photos)


def retrieval(work: Work, encoder: PhotoEncoder, photos: Sequence[Photo]) -> Retrieval | None:
    """The same photos give the same captions, whatever the encoder. None if there is nothing to choose among."""
    photos = list({photo.identity: photo for photo in photos}.values())
    asked = [(place, text) for place, photo in enumerate(photos) for text in photo.captions[:_CAPTIONS_OF_A_PHOTO]]
    if len(photos) < 2 or not asked:
        return None
    fitting: dict[str, list[int]] = {}
    for place, text in asked:
        fitting.setdefault(text, []).append(place)
    asked = random.Random(0).sample(asked, min(_MOST_CAPTIONS, len(asked)))
    captions, vectors = embed(encoder.text, [text for _, text in asked], work.progress), encoder.photos.of(photos)
    missed = []
    for start in range(0, len(asked), _AT_A_TIME):
        step = slice(start, start + _AT_A_TIME)
        for (_, text), cosines in zip(asked[step], captions[step] @ vectors.T, strict=True):
            best_other = np.delete(cosines, fitting[text]).max(initial=-np.inf)
            missed.append(float(cosines[fitting[text]].max() < best_other + TIE))
    return Retrieval(missed, [photos[place] for place, _ in asked])
