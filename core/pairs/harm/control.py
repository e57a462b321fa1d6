"""The control on photos: a model that sees them at all prefers a photo's own caption to an unrelated one."""

import random
from collections.abc import Mapping

from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.pairs.harm.judges import CaptionChoice
from multimon_core.pairs.harm.photos import Photo
from multimon_core.text.words import stems

TASK = "tell a photo's caption from another photo's"
_MOST_PHOTOS, _DRAWS, _CANDIDATES = 500, 4, 8


def control_choices(captions: Mapping[Photo, str]) -> list[CaptionChoice]:
    """The rivals are other photos' true captions, so that no liking for a wording can help.

    Photos of one domain are much alike, so each rival is the least related of several.
    """
    rng, choices = random.Random(0), []
    photos = rng.sample(list(captions), min(_MOST_PHOTOS, len(captions)))
    pool = list(dict.fromkeys(captions[photo] for photo in photos))
    if len(pool) < 2:
        pool = SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines()
    for photo in photos:
        own = set(stems(captions[photo]))
        others = [caption for caption in pool if caption != captions[photo]]
        draws = (rng.sample(others, min(_CANDIDATES, len(others))) for _ in range(_DRAWS))
        rivals = (min(drawn, key=lambda other: len(own.intersection(stems(other)))) for drawn in draws)
        choices += [CaptionChoice(photo, captions[photo], rival) for rival in dict.fromkeys(rivals)]
    return choices
