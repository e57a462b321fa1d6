"""A set's photos under an encoder: how often each prefers the other text to its own."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from multimon_core import gate
from multimon_core.harm.checks.photo_encoders import PhotoEncoder
from multimon_core.harm.checks.results import PhotosChecked
from multimon_core.harm.checks.set_photos import SetPhotos
from multimon_core.harm.figures import direction_weights, share_wrong
from multimon_core.harm.judges import CONTROL_TASK, CaptionChoice, EncoderJudge, control_choices, is_cut_off, wrongness
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import NamedWrong, Wrong
from multimon_core.harm.two_photo import TwoByTwo, two_photo_scores
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.scoring.pair_files import PairRow


class JudgedTrial(NamedTuple):
    row: PairRow
    photo: Photo
    wrong: float


def is_trial(row: PairRow) -> bool:
    """Whether it is a photo's true caption with an edit of it, as `harm` and `repair` write them."""
    return bool(row.image_a and row.exported.get("edit"))


def names_a_photo(row: PairRow) -> bool:
    return bool(row.image_a or row.image_b or row.unread_photos)


def category_of(row: PairRow) -> str:
    return row.category or CategoryKind.OTHER


class SetOnPhotos:
    """It has figures if some of the set's photos could be judged, and counts the others by their cause."""

    def __init__(self, work: Work, photos: SetPhotos, rows: Sequence[PairRow]) -> None:
        self._work, self._photos = work, photos
        self._asked = [(row, choice) for row in rows for choice in self._choices(row)]
        self.categories = list(dict.fromkeys(category_of(row) for row, _ in self._asked))
        self.judged: list[JudgedTrial] = []
        # How wrong the baseline is on each of those.
        self.baseline: list[float] = []
        self._choices_judged: list[CaptionChoice] = []
        self._unjudged: list[tuple[PairRow, str]] = []
        self.figures: PhotosChecked | None = None
        for row in rows:
            if row.unread_photos:
                remedy = f"add --role image_a={row.unread_photos} if the first text is true of that photo"
                cause = f"have a photo in the column {row.unread_photos}, which was not read ({remedy})"
                self._unjudged.append((row, cause))
        if photos.no_tower:
            self._unjudged += [(row, f"need an image tower, and {photos.no_tower}") for row, _ in self._asked]
        elif self._asked:
            self._judge()

    @property
    def has_photos(self) -> bool:
        return bool(self._asked or self._unjudged)

    def contents(self, row: PairRow) -> list[str | None]:
        return [choice.photo.content for choice in self._choices(row)]

    def lack(self, others: Mapping[str, int], category: str | None = None) -> list[str]:
        """The reasons, if too little was judged. `others` counts further rows that cannot be, by their cause."""
        unjudged = Counter(cause for row, cause in self._unjudged if category in (None, category_of(row)))
        noun = f"trials in {category}" if category else "trials"
        return gate.too_little_judged(noun, len(self.of(category)), {**unjudged, **others})

    def of(self, category: str | None) -> list[JudgedTrial]:
        return [one for one in self.judged if category in (None, category_of(one.row))]

    def too_wrong(self, limit: float | None, category: str | None = None) -> list[str]:
        if not (own := self.of(category)):
            return []
        where = f" in {category}" if category else ""
        balanced = gate.above_limit(f"The share that is wrong on photos{where}", _figure(own)["wrong"], limit)
        # With few trials in one direction, balancing alone could hide many errors in the other.
        plain = fmean(one.wrong for one in own)
        return balanced or gate.above_limit(f"With every trial counted once, the share wrong{where}", plain, limit)

    def reasons(self, limit: float | None, others: Mapping[str, int]) -> list[str]:
        """Against passing on these photos."""
        if not self.figures:
            return self.lack(others)
        blind = gate.failed_control(self.figures["control"]["wrong"], CONTROL_TASK)
        return [*self.lack(others), *blind, *self.too_wrong(limit)]

    def control(self, encoder: PhotoEncoder) -> Wrong:
        choices = control_choices((choice.photo, choice.true) for choice in self._choices_judged)
        errors = self._errors(encoder, choices)
        return share_wrong(errors, [1] * len(errors), [choice.photo.identity for choice in choices])

    def _choices(self, row: PairRow) -> list[CaptionChoice]:
        """None where both texts are captions of one photo."""
        if row.image_a == row.image_b:
            return []
        sides = (row.image_a, row.text_a, row.text_b), (row.image_b, row.text_b, row.text_a)
        return [CaptionChoice(self._photos.named[name], true, false) for name, true, false in sides if name]

    def _errors(self, encoder: PhotoEncoder, choices: Sequence[CaptionChoice]) -> list[float]:
        margins = EncoderJudge(self._work, encoder.text, encoder.photos).choose_captions(choices)
        return [wrongness(margin or 0) for margin in margins]

    def _judge(self) -> None:
        photos, rows = self._photos, []
        encoder = photos.encoders[0]
        missing = f"have a photo that cannot be read, {photos.why_missing}" if photos.missing else ""
        trained = f"have a photo that {photos.who_trained} was trained on, or a likely copy of one"
        cut_off = "differ only past the encoder's last token"
        for row, choice in self._asked:
            if choice.photo in photos.missing:
                self._unjudged.append((row, missing))
            elif choice.photo in photos.trained_on:
                self._unjudged.append((row, trained))
            elif is_cut_off(encoder.text, choice.true, choice.false):
                self._unjudged.append((row, cut_off))
            else:
                rows.append(row)
                self._choices_judged.append(choice)
        if not rows:
            return
        for row, choice, wrong in zip(
            rows, self._choices_judged, self._errors(encoder, self._choices_judged), strict=True
        ):
            self.judged.append(JudgedTrial(row, choice.photo, wrong))
        if len(photos.encoders) > 1:
            self.baseline = self._errors(photos.encoders[1], self._choices_judged)
        overall, categories = photo_figures(self.judged)
        judge, causes = (
            EncoderJudge(self._work, encoder.text, encoder.photos),
            Counter(why for _, why in self._unjudged),
        )
        self.figures = {
            **overall,
            "categories": categories,
            "by_record": _by_record(self.judged),
            "two_photo": two_photo_scores(judge, _two_by_two(self.judged))[0],
            "control": self.control(encoder),
            "ties": sum(one.wrong == 0.5 for one in self.judged),
            "missing": causes[missing],
            "cut_off": causes[cut_off],
            "trained_on": causes[trained],
        }


def _two_by_two(judged: Sequence[JudgedTrial]) -> list[TwoByTwo]:
    """Of the rows that were judged on both of their photos."""
    return [
        TwoByTwo(first.row.text_a, first.row.text_b, first.photo, second.photo)
        for first, second in pairwise(judged)
        if first.row is second.row
    ]


def trial_weights(judged: Sequence[JudgedTrial]) -> list[float]:
    """Trials of edits are balanced, as they are in `harm`."""
    return direction_weights([one.row.exported.get("edit", "") for one in judged])


def _figure(judged: Sequence[JudgedTrial]) -> Wrong:
    return share_wrong([one.wrong for one in judged], trial_weights(judged), [_scene(one.photo) for one in judged])


def _scene(photo: Photo) -> str:
    """Regions of one photo are no more independent than its captions are."""
    return photo.identity if photo.picture == photo.picture.whole else photo.picture.whole.name


def _by_record(judged: Sequence[JudgedTrial]) -> Wrong | None:
    """Where a record has several false captions, the share of records in which any of them wins."""
    records: defaultdict[tuple[int, Photo], list[float]] = defaultdict(list)
    for one in judged:
        records[one.row.record, one.photo].append(one.wrong)
    if len(records) == len(judged):
        return None
    return share_wrong(list(map(max, records.values())), [1] * len(records), [_scene(photo) for _, photo in records])


def photo_figures(judged: Sequence[JudgedTrial]) -> tuple[Wrong, list[NamedWrong]]:
    """Overall, and by category."""
    by_category: defaultdict[str, list[JudgedTrial]] = defaultdict(list)
    for one in judged:
        by_category[category_of(one.row)].append(one)
    return _figure(judged), [{"name": name, **_figure(own)} for name, own in by_category.items()]
