"""An exported set's photos: how often each prefers the other text to its own."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from multimon_core.errors import MultimonError, first_line
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.categories import Kind
from multimon_core.pairs.harm.figures import direction_weights, share_wrong
from multimon_core.pairs.harm.judges import CaptionChoice, EncoderJudge, wrongness
from multimon_core.pairs.harm.photos import Photo, PhotoVectors, is_on_disk
from multimon_core.pairs.harm.two_photo import TwoByTwo, two_photo_scores
from multimon_core.pairs.jobs import CheckArgs
from multimon_core.pairs.pair_files import PairRow
from multimon_core.pairs.results import NamedWrong, PhotosChecked, Wrong
from multimon_core.readers.image_names import ImageFinder
from multimon_core.store.cases import Label

# A row, one of its photos' names, and how wrong the model was on that photo.
Judged = tuple[PairRow, str, float]


def is_trial(row: PairRow) -> bool:
    """Whether it is a photo's true caption with an edit of it, as `harm` and `repair` write them."""
    return bool(row.image_a and row.exported.get("edit"))


class SetOnPhotos:
    def __init__(self, work: Work, encoder: TextEncoder, rows: Sequence[PairRow], args: CheckArgs) -> None:
        self._work, self._encoder, self._rows = work, encoder, rows
        # For each row, whether its first photo prefers the second text.
        self.wrong_for_first: list[bool | None] = [None] * len(rows)
        # Why photos that the set names were not used.
        self.lack = ""
        # Winoground keeps its photos in a folder of this name.
        beside = Path(args.table).with_name("images")
        find = ImageFinder(Path(args.table), args.images or (str(beside) if beside.is_dir() else None))
        names = dict.fromkeys(name for row in rows if _counts(row) for name in (row.image_a, row.image_b) if name)
        named = [Photo(name, find(name)) for name in names]
        self._photos = {photo.name: photo for photo in named if is_on_disk(photo.picture)}
        if missing := [photo for photo in named if photo.name not in self._photos]:
            self.lack = (
                f"{len(missing):,} of the set's {len(named):,} photos are not there, as {missing[0].picture.name}. "
                "Name their folder with --images."
            )

    def figures(self) -> PhotosChecked | None:
        if not self._photos:
            return None
        try:
            judge = EncoderJudge(self._work, self._encoder, PhotoVectors(self._work, self._encoder.name))
        except MultimonError as error:
            self.lack = f"The set's photos were not used: {first_line(error)}."
            return None
        places, choices, two_by_two = [], [], []
        for place, row in enumerate(self._rows):
            first, second = (self._photos.get(name) if _counts(row) else None for name in (row.image_a, row.image_b))
            for photo, true, false in ((first, row.text_a, row.text_b), (second, row.text_b, row.text_a)):
                if photo:
                    places.append(place)
                    choices.append(CaptionChoice(photo, true, false))
            if first and second:
                two_by_two.append(TwoByTwo(row.text_a, row.text_b, first, second))
        judged = []
        for place, choice, margin in zip(places, choices, judge.choose_captions(choices), strict=True):
            row, wrong = self._rows[place], wrongness(margin or 0)
            judged.append((row, choice.photo.name, wrong))
            if choice.photo.name == row.image_a:
                self.wrong_for_first[place] = wrong > 0
        overall, categories = photo_figures(judged)
        return {**overall, "categories": categories, "two_photo": two_photo_scores(judge, two_by_two)[0]}


def photo_figures(judged: Sequence[Judged]) -> tuple[Wrong, list[NamedWrong]]:
    """Overall, and by category. Trials of edits are balanced, as they are in `harm`."""

    def figure(own: Sequence[Judged]) -> Wrong:
        weights = [1.0] * len(own)
        if all(is_trial(row) for row, _, _ in own):
            balanced = direction_weights([row.exported["edit"] for row, _, _ in own])
            weights = balanced if any(balanced) else weights
        return share_wrong([wrong for _, _, wrong in own], weights, [photo for _, photo, _ in own])

    by_category: defaultdict[str, list[Judged]] = defaultdict(list)
    for one in judged:
        by_category[one[0].category or Kind.OTHER].append(one)
    return figure(judged), [{"name": name, **figure(own)} for name, own in by_category.items()]


def _counts(row: PairRow) -> bool:
    """Not where both texts may be true of the photo."""
    return row.label.lower() != Label.REJECT and row.image_a != row.image_b
