"""The models that take the test on photos: an encoder, or a vision-language model."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo
from multimon_core.harm.queries import TIE
from multimon_core.harm.training_photos import trained_on
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.text.answers import read_letter
from multimon_core.text.strings import digest
from multimon_core.text.words import stems
from multimon_core.vision.intake import required
from multimon_core.vision.questions import Query, VisualQA

_AT_A_TIME = 8192
# Above 0 where the model chose rightly, and None where it gave no clear answer.
Margin = float | None
CONTROL_TASK = "tell a photo's caption from another photo's"
_MOST_CAPTIONS, _DRAWS, _CANDIDATES = 500, 4, 8


class CaptionChoice(NamedTuple):
    photo: Photo
    true: str
    false: str


class PhotoChoice(NamedTuple):
    text: str
    true: Photo
    false: Photo


class Judge(Protocol):
    name: str
    revision: str
    # The most trials for a category, unless the user says, and how many other photos each is tried on.
    count: int
    shuffles: int

    def trained_on(self, photos: Sequence[Photo]) -> set[Photo]:
        """Those that are known to have been in its training."""

    def is_cut_off(self, first: str, second: str) -> bool:
        """Whether the texts differ only past the last token that it reads."""

    def choose_captions(self, choices: Sequence[CaptionChoice]) -> list[Margin]: ...

    def choose_photos(self, choices: Sequence[PhotoChoice]) -> list[Margin]: ...


def wrongness(margin: float) -> float:
    """A tie counts as half wrong, as a guess would be."""
    if abs(margin) < TIE:
        return 0.5
    return 1.0 if margin < 0 else 0.0


def is_cut_off(encoder: TextEncoder, first: str, second: str) -> bool:
    one, other = encoder.tokenize([first, second])
    return one.ids == other.ids and (one.truncated or other.truncated)


class EncoderJudge:
    count, shuffles = 200, 10

    def __init__(self, work: Work, encoder: TextEncoder, photos: PhotoVectors) -> None:
        self._work, self._encoder, self.photos = work, encoder, photos
        self.name, self.revision = encoder.name, work.settings.precision.mark(encoder.revision)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return embed(self._encoder, texts, self._work.progress)

    def trained_on(self, photos: Sequence[Photo]) -> set[Photo]:
        return trained_on(self._work, self.name, photos, self.photos)

    def is_cut_off(self, first: str, second: str) -> bool:
        return is_cut_off(self._encoder, first, second)

    def choose_captions(self, choices: Sequence[CaptionChoice]) -> list[Margin]:
        return self._margins([((one.true, one.photo), (one.false, one.photo)) for one in choices])

    def choose_photos(self, choices: Sequence[PhotoChoice]) -> list[Margin]:
        return self._margins([((one.text, one.true), (one.text, one.false)) for one in choices])

    def _margins(self, choices: list[tuple[tuple[str, Photo], tuple[str, Photo]]]) -> list[Margin]:
        """For each, the cosine of the right match less that of the wrong one."""
        matches = [match for choice in choices for match in choice]
        if not matches:
            return []
        texts = {text: row for row, text in enumerate(dict.fromkeys(text for text, _ in matches))}
        photos = {photo: row for row, photo in enumerate(dict.fromkeys(photo for _, photo in matches))}
        text_vectors = self.embed(list(texts))
        photo_vectors, cosines = self.photos.of(list(photos)), []
        for start in range(0, len(matches), _AT_A_TIME):
            step = matches[start : start + _AT_A_TIME]
            left = text_vectors[[texts[text] for text, _ in step]]
            cosines += row_cosines(left, photo_vectors[[photos[photo] for _, photo in step]]).tolist()
        return [right - wrong for right, wrong in zip(cosines[0::2], cosines[1::2], strict=True)]


class VlmJudge:
    """The true option comes first in half of the questions, so a liking for one letter scores as chance."""

    count, shuffles = 40, 1

    def __init__(self, work: Work) -> None:
        self._work, self._vqa = work, VisualQA.under_test(work)
        self.name, self.revision = self._vqa.model.name, self._vqa.model.revision

    def trained_on(self, photos: Sequence[Photo]) -> set[Photo]:
        return set()

    def is_cut_off(self, first: str, second: str) -> bool:
        return False

    def choose_captions(self, choices: Sequence[CaptionChoice]) -> list[Margin]:
        images = required(self._work, [one.photo.picture for one in choices])
        leads = [_true_leads(one.true, one.false, one.photo.identity) for one in choices]
        queries = []
        for one, true_leads in zip(choices, leads, strict=True):
            first, second = (one.true, one.false) if true_leads else (one.false, one.true)
            text = self._vqa.prompt("which_text", first=first, second=second, open=None)
            queries.append(Query(text, [images[one.photo.picture]]))
        return self._ask("which_text", queries, leads)

    def choose_photos(self, choices: Sequence[PhotoChoice]) -> list[Margin]:
        images = required(self._work, [photo.picture for one in choices for photo in (one.true, one.false)])
        leads = [_true_leads(one.text, one.true.identity, one.false.identity) for one in choices]
        queries = []
        for one, true_leads in zip(choices, leads, strict=True):
            shown = (one.true, one.false) if true_leads else (one.false, one.true)
            queries.append(Query(self._vqa.prompt("which_photo", text=one.text), [images[p.picture] for p in shown]))
        return self._ask("which_photo", queries, leads)

    def _ask(self, purpose: str, queries: list[Query], leads: list[bool]) -> list[Margin]:
        replies = self._vqa.ask(purpose, queries, self._vqa.short_limit(few=6), "asking")
        margins: list[Margin] = []
        for reply, true_leads in zip(replies, leads, strict=True):
            letter = read_letter(reply.short_answer, "ab") if reply else None
            if letter is None:
                margins.append(None)
            else:
                margins.append(1.0 if (letter == "a") == true_leads else -1.0)
        return margins


def _true_leads(*question: str) -> bool:
    """Random, but the same each time, so that a stored reply is found again."""
    return int(digest(*question), 16) % 2 == 0


def control_choices(captioned: Iterable[tuple[Photo, str]]) -> list[CaptionChoice]:
    """The rivals are other photos' true captions, so that no liking for a wording can help.

    Photos of one domain are much alike, so each rival is the least related of several.
    """
    rng, distinct = random.Random(0), list(dict.fromkeys(captioned))
    asked = rng.sample(distinct, min(_MOST_CAPTIONS, len(distinct)))
    captions_of: defaultdict[str, set[str]] = defaultdict(set)
    for photo, caption in distinct:
        captions_of[photo.identity].add(caption)
    pool = list(dict.fromkeys(caption for _, caption in asked))
    sample = SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines()
    choices = []
    for photo, caption in asked:
        own = set(stems(caption))
        others = [other for other in pool if other not in captions_of[photo.identity]] or sample
        draws = (rng.sample(others, min(_CANDIDATES, len(others))) for _ in range(_DRAWS))
        rivals = (min(drawn, key=lambda other: len(own.intersection(stems(other)))) for drawn in draws)
        choices += [CaptionChoice(photo, caption, rival) for rival in dict.fromkeys(rivals) if rival != caption]
    return choices
