"""A set's photos under an encoder: how often each prefers the other text to its own."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from multimon_core import gate
from multimon_core.errors import InputError, first_line
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.checks.results import PhotosChecked
from multimon_core.harm.figures import direction_weights, share_wrong
from multimon_core.harm.judges import CONTROL_TASK, CaptionChoice, EncoderJudge, control_choices, wrongness
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo, identify
from multimon_core.harm.results import NamedWrong, Wrong
from multimon_core.harm.two_photo import TwoByTwo, two_photo_scores
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.scoring.pair_files import PairRow
from multimon_core.readers.image_names import ImageFinder


class JudgedTrial(NamedTuple):
    row: PairRow
    photo: Photo
    wrong: float


def is_trial(row: PairRow) -> bool:
    """Whether it is a photo's true caption with an edit of it, as `harm` and `repair` write them."""
    return bool(row.image_a and row.exported.get("edit"))


class SetOnPhotos:
    """It has figures if some of the set's photos could be judged, and counts the others by their cause."""

    def __init__(self, work: Work, encoder: TextEncoder, rows: Sequence[PairRow], args: CheckArgs) -> None:
        self._work = work
        # Winoground keeps its photos in a folder of this name.
        beside = Path(args.table).with_name("images")
        self._find = ImageFinder(Path(args.table), args.images or (str(beside) if beside.is_dir() else None))
        self._photos: dict[str, Photo] = {}
        self._asked = [(row, choice) for row in rows for choice in self._choices(row)]
        self._unreadable = identify(work, self._photos.values())
        self.judged: list[JudgedTrial] = []
        self.unjudged: Counter[str] = Counter()
        self.figures: PhotosChecked | None = None
        # Whether the encoder has no image tower, as a pipeline's text encoder has none.
        self.is_text_only = False
        for row in rows:
            if row.unread_photos:
                remedy = "call it image_a if the first text is true of that photo"
                self.unjudged[f"have a photo in the column {row.unread_photos}, which was not read ({remedy})"] += 1
        if self._asked:
            self._judge(encoder)

    @property
    def has_photos(self) -> bool:
        return bool(self._asked or self.unjudged)

    def contents(self, row: PairRow) -> list[str | None]:
        return [self._photos[name].content for name in (row.image_a, row.image_b) if name in self._photos]

    def reasons(self, limit: float | None, others: Mapping[str, int]) -> list[str]:
        """Against passing on these photos. `others` counts further rows that cannot be judged, by their cause."""
        reasons = gate.too_little_judged("trials", len(self.judged), {**self.unjudged, **others})
        if not self.figures:
            return reasons
        # With few trials in one direction, balancing alone could hide many errors in the other.
        too_wrong = gate.above_limit("The share that is wrong on photos", self.figures["wrong"], limit)
        plain = fmean(one.wrong for one in self.judged)
        too_wrong = too_wrong or gate.above_limit("With every trial counted once, the share wrong", plain, limit)
        return [*reasons, *gate.failed_control(self.figures["control"]["wrong"], CONTROL_TASK), *too_wrong]

    def _choices(self, row: PairRow) -> list[CaptionChoice]:
        """None where both texts are captions of one photo."""
        if row.image_a == row.image_b:
            return []
        sides = (row.image_a, row.text_a, row.text_b), (row.image_b, row.text_b, row.text_a)
        return [CaptionChoice(self._photo(name), true, false) for name, true, false in sides if name]

    def _photo(self, name: str) -> Photo:
        if name not in self._photos:
            self._photos[name] = Photo(name, self._find(name))
        return self._photos[name]

    def _judge(self, encoder: TextEncoder) -> None:
        try:
            judge = EncoderJudge(self._work, encoder, PhotoVectors(self._work, encoder))
        except InputError as error:
            self.is_text_only = True
            self.unjudged[f"need an image tower, and {first_line(error)}"] += len(self._asked)
            return
        seen = judge.trained_on([photo for photo in self._photos.values() if photo not in self._unreadable])
        readable = [(row, choice) for row, choice in self._asked if choice.photo not in self._unreadable]
        unseen = [(row, choice) for row, choice in readable if choice.photo not in seen]
        asked = [(row, choice) for row, choice in unseen if not judge.is_cut_off(choice.true, choice.false)]
        missing, trained, cut_off = (
            len(self._asked) - len(readable),
            len(readable) - len(unseen),
            len(unseen) - len(asked),
        )
        if missing:
            first, reason = next(iter(self._unreadable.items()))
            cause = f"have a photo that cannot be read, as {first.picture.name}: {reason} (--images names their folder)"
            self.unjudged[cause] = missing
        self.unjudged["have a photo that the encoder was trained on, or a likely copy of one"] = trained
        self.unjudged["differ only past the encoder's last token"] = cut_off
        if not asked:
            return
        margins = judge.choose_captions([choice for _, choice in asked])
        for (row, choice), margin in zip(asked, margins, strict=True):
            self.judged.append(JudgedTrial(row, choice.photo, wrongness(margin or 0)))
        overall, categories = photo_figures(self.judged)
        self.figures = {
            **overall,
            "categories": categories,
            "two_photo": two_photo_scores(judge, _two_by_two(self.judged))[0],
            "control": _control(judge, [choice for _, choice in asked]),
            "ties": sum(one.wrong == 0.5 for one in self.judged),
            "missing": missing,
            "cut_off": cut_off,
            "trained_on": trained,
        }


def _two_by_two(judged: Sequence[JudgedTrial]) -> list[TwoByTwo]:
    """Of the rows that were judged on both of their photos."""
    return [
        TwoByTwo(first.row.text_a, first.row.text_b, first.photo, second.photo)
        for first, second in pairwise(judged)
        if first.row is second.row
    ]


def _control(judge: EncoderJudge, asked: Sequence[CaptionChoice]) -> Wrong:
    choices = control_choices((choice.photo, choice.true) for choice in asked)
    errors = [wrongness(margin or 0) for margin in judge.choose_captions(choices)]
    return share_wrong(errors, [1] * len(errors), [choice.photo.identity for choice in choices])


def photo_figures(judged: Sequence[JudgedTrial]) -> tuple[Wrong, list[NamedWrong]]:
    """Overall, and by category. Trials of edits are balanced, as they are in `harm`."""

    def figure(own: Sequence[JudgedTrial]) -> Wrong:
        weights = direction_weights([one.row.exported.get("edit", "") for one in own])
        return share_wrong([one.wrong for one in own], weights, [one.photo.identity for one in own])

    by_category: defaultdict[str, list[JudgedTrial]] = defaultdict(list)
    for one in judged:
        by_category[one.row.category or CategoryKind.OTHER].append(one)
    return figure(judged), [{"name": name, **figure(own)} for name, own in by_category.items()]
