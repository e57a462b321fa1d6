"""Two captions with a photo each: Winoground's test (Thrush et al. 2022), which cannot be passed on the texts alone."""

from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.compute.stats import weighted_share
from multimon_core.harm.judges import CaptionChoice, Judge, PhotoChoice, wrongness
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import TwoPhoto
from multimon_core.pairs.pair import Pair
from multimon_core.text.strings import sameness_key


class TwoByTwo(NamedTuple):
    text_a: str
    text_b: str
    photo_a: Photo
    photo_b: Photo

    @property
    def photos(self) -> tuple[Photo, Photo]:
        return self.photo_a, self.photo_b


def with_photos(pairs: Sequence[Pair], table: Sequence[Photo]) -> list[TwoByTwo]:
    """The pairs whose texts are captions of two of the table's photos."""
    showing: dict[str, list[Photo]] = {sameness_key(text): [] for pair in pairs for text in pair.texts}
    for photo in table:
        for key in showing.keys() & map(sameness_key, photo.captions):
            showing[key].append(photo)
    found = []
    for pair in pairs:
        first, second = (showing[sameness_key(text)] for text in pair.texts)
        if first and second and set(first).isdisjoint(second):
            found.append(TwoByTwo(*pair.texts, first[0], second[0]))
    return found


def two_photo_scores(judge: Judge, tests: Sequence[TwoByTwo]) -> tuple[TwoPhoto, int]:
    """With the number of tests that are left out, since one of their questions got no clear answer."""
    by_photo = judge.choose_captions(
        [choice for a, b, of_a, of_b in tests for choice in (CaptionChoice(of_a, a, b), CaptionChoice(of_b, b, a))]
    )
    by_text = judge.choose_photos(
        [choice for a, b, of_a, of_b in tests for choice in (PhotoChoice(a, of_a, of_b), PhotoChoice(b, of_b, of_a))]
    )
    outcomes: dict[str, list[float]] = {"text": [], "image": [], "group": [], "outranked": []}
    clusters = []
    for test, *margins in zip(tests, by_photo[0::2], by_photo[1::2], by_text[0::2], by_text[1::2], strict=True):
        errors = [wrongness(margin) for margin in margins if margin is not None]
        if len(errors) < len(margins):
            continue
        in_captions, in_photos = errors[:2], errors[2:]
        outcomes["text"].append(float(not any(in_captions)))
        outcomes["image"].append(float(not any(in_photos)))
        outcomes["group"].append(float(not any(errors)))
        outcomes["outranked"].append(sum(in_photos) / 2)
        clusters.append(test.photo_a)
    shares = {name: weighted_share(values, [1] * len(values), clusters) for name, values in outcomes.items()}
    scores = TwoPhoto(
        text=shares["text"]["rate"],
        image=shares["image"]["rate"],
        group=shares["group"]["rate"],
        outranked=shares["outranked"]["rate"],
        n=len(clusters),
        intervals={name: (share["low"], share["high"]) for name, share in shares.items()},
    )
    return scores, len(tests) - len(clusters)
