"""Trials: a photo with its true caption and an edit of it. Each edit is tried equally often in both directions."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from multimon_core.english import (
    Recipe,
    Rewrite,
    SenseCheck,
    TradedThing,
    clearness,
    may_be_true,
    may_offend,
    support_of,
    thing_to_trade,
)
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.phrases import Phrases
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit
from multimon_core.text.words import Word, words

# Edits are sought among this many captions, which bounds time and memory.
MOST_CAPTIONS = 200_000
_REFUSALS_TO_GIVE_UP = 2000
# An edit's best captions are chosen among this many that have its word.
_MOST_WEIGHED = 4000
_CAPTIONS_FOR_A_CONTROL, _TITLES_WEIGHED = 20, 8


class Trial(NamedTuple):
    photo: Photo
    caption: str
    edited: str
    edit: Edit
    # How many of the photo's captions bear out what the edit takes away. The more, the surer that the edit is false.
    support: int = 1

    @property
    def key(self) -> tuple[str, str, str]:
        return self.photo.name, self.caption, self.edited


class Editor:
    """Applies edits to the captions of some photos, in an order that only the seed decides."""

    def __init__(self, photos: Sequence[Photo], seed: int, progress: Progress) -> None:
        # Grammar alone decides what makes sense. To ask that the corpus has each new wording too, as generation does,
        # would leave few trials, and only of its commonest scenes.
        self._sense, self._progress = SenseCheck(()), progress
        self._captions = [(photo, caption) for photo in photos for caption in photo.captions]
        random.Random(seed).shuffle(self._captions)
        del self._captions[MOST_CAPTIONS:]
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        for position, (_, caption) in enumerate(self._captions):
            for word in {word.text for word in words(caption)}:
                self._holding[word].append(position)
        self._taken: set[Trial] = set()

    def balanced(self, recipes: Sequence[Recipe], count: int) -> list[Trial]:
        """At most `count` trials that the captions leave in no doubt, none of which was given before.

        The recipes take turns, two trials at a time.
        """
        used: set[Photo] = set()
        waiting = [self._in_twos(recipe, used) for recipe in recipes]
        trials: list[Trial] = []
        while waiting and len(trials) + 2 <= count:
            if both := next(source := waiting.pop(0), None):
                trials += both
                self._taken.update(both)
                used.update(trial.photo for trial in both)
                waiting.append(source)
        return trials

    def applications(self, recipe: Recipe) -> Iterator[Trial]:
        """In one direction, on every caption that it fits. These are to train on, which a few doubtful ones allow."""
        return self._applied(recipe, (self._captions[position] for position in self._candidates(recipe)))

    def control(self, count: int) -> list[Trial]:
        """Two captions trade their main things, which are of unlike classes. That balances it as the edits are."""
        waiting: dict[Photo, TradedThing] = {}
        trials: list[Trial] = []
        seen: set[Photo] = set()
        for photo, caption in islice(self._captions, _CAPTIONS_FOR_A_CONTROL * count):
            if len(trials) + 2 > count:
                break
            if photo in seen or (own := thing_to_trade(photo.captions, caption)) is None:
                continue
            seen.add(photo)
            if partner := next((partner for partner, other in waiting.items() if own.can_trade(other)), None):
                other = waiting.pop(partner)
                trials.append(Trial(photo, own.caption, *own.traded_for(other), own.support))
                trials.append(Trial(partner, other.caption, *other.traded_for(own), other.support))
            else:
                waiting[photo] = own
        return trials

    def reach(self, recipe: Recipe) -> int:
        """How many captions it might fit."""
        return len(self._candidates(recipe))

    def _candidates(self, recipe: Recipe) -> Sequence[int]:
        if isinstance(recipe, Rewrite):
            return range(len(self._captions))
        return min((self._holding.get(word.text, []) for word in words(recipe.before)), key=len, default=[])

    def _applied(self, recipe: Recipe, captions: Iterable[tuple[Photo, str]]) -> Iterator[Trial]:
        refusals = 0
        for photo, caption in captions:
            self._progress.tick()
            variant = self._sense.variant(recipe, caption)
            if (
                variant
                and not may_be_true(photo.captions, caption, variant)
                and not may_offend(photo.captions, variant.edit)
            ):
                refusals = 0
                yield Trial(photo, caption, variant.text, variant.edit)
            elif (refusals := refusals + 1) == _REFUSALS_TO_GIVE_UP:
                return

    def _in_twos(self, recipe: Recipe, used: set[Photo]) -> Iterator[tuple[Trial, Trial]]:
        if isinstance(recipe, Edit):
            ways = (self._fresh(self._best_borne_out(way), used) for way in (recipe, recipe.reversed()))
            return zip(*ways, strict=False)
        # Words that trade places are the same words, so no preference for one of them can help. Other rewrites, such
        # as a negation, cannot be undone on true captions, and so cannot be balanced.
        swaps = self._fresh((trial for trial in self.applications(recipe) if trial.edit.swap), used)
        return zip(swaps, swaps, strict=False)

    def _best_borne_out(self, edit: Edit) -> Iterator[Trial]:
        """First on the photos whose captions agree most and, among those, see most closely."""
        self._progress.tick()
        captions = [self._captions[position] for position in self._candidates(edit)[:_MOST_WEIGHED]]
        ranks = {photo: clearness(photo.captions, edit) for photo in {photo for photo, _ in captions}}
        ranked = sorted((one for one in captions if any(ranks[one[0]])), key=lambda one: ranks[one[0]], reverse=True)
        yield from self._applied(edit, (one for one in ranked if support_of(one[0].captions, one[1], edit)))

    def _fresh(self, trials: Iterable[Trial], used: set[Photo]) -> Iterator[Trial]:
        """One for each photo, since a second caption of it would tell little more. `used` photos come last."""
        seen: set[Photo] = set()
        last = []
        for trial in trials:
            trial = trial._replace(support=support_of(trial.photo.captions, trial.caption, trial.edit))
            if trial.support and trial.photo not in seen and trial not in self._taken:
                seen.add(trial.photo)
                if trial.photo in used:
                    last.append(trial)
                else:
                    yield trial
        yield from last


def title_control(photos: Sequence[Photo], phrases: Phrases, count: int, seed: int) -> list[Trial]:
    """A title's first noun is often its brand. So two titles trade the things that they end in, if those are unlike."""
    reading, things = phrases.reading, {phrases.reading.stem(thing) for thing in phrases.things()}
    titles = [(photo, photo.captions[0], reading.split(photo.captions[0])) for photo in photos]
    titles = [one for one in titles if len(one[2]) > 1 and reading.stem(one[2][-1].text) in things]
    random.Random(seed).shuffle(titles)
    said_of: defaultdict[str, set[str]] = defaultdict(set)
    for _, _, found in titles:
        said_of[reading.stem(found[-1].text)].update(word.text for word in found)

    def likeness(first: list[Word], second: list[Word]) -> float:
        """Shoes and sandals share brands and adjectives, as shoes and kurtas do not."""
        own, other = (said_of[reading.stem(found[-1].text)] for found in (first, second))
        return len(own & other) / min(len(own), len(other))

    trials: list[Trial] = []
    while len(titles) > 1 and len(trials) + 2 <= count:
        first = titles.pop()
        second = min(titles[-_TITLES_WEIGHED:], key=lambda one: likeness(first[2], one[2]))
        if likeness(first[2], second[2]) < 1:
            titles.remove(second)
            for (photo, title, own), (_, other_title, other) in ((first, second), (second, first)):
                edited = title[: own[-1].start] + other_title[other[-1].start : other[-1].end]
                trials.append(Trial(photo, title, edited, Edit(own[-1].text, other[-1].text)))
    return trials
