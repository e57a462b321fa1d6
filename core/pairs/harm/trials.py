"""Trials: a photo with its true caption and an edited one. Each edit is tried equally often in both directions."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from multimon_core.pairs.generation.recipes import Recipe
from multimon_core.pairs.generation.rewrites import Rewrite
from multimon_core.pairs.generation.sense import Sense
from multimon_core.pairs.harm.photos import Photo
from multimon_core.progress import Progress
from multimon_core.text import lexicon
from multimon_core.text.contrasts import synonyms
from multimon_core.text.edits import Edit, replace_span
from multimon_core.text.grammar import Thing, class_of, is_concrete, main_things, parse
from multimon_core.text.lexicon import Form, Part
from multimon_core.text.words import stems, words

# Edits are sought among this many captions, which bounds time and memory.
MOST_CAPTIONS = 200_000
_REFUSALS_TO_GIVE_UP = 2000
_CAPTIONS_FOR_A_CONTROL = 20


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
        self._sense, self._progress = Sense(()), progress
        self._captions = [(photo, caption) for photo in photos for caption in photo.captions]
        random.Random(seed).shuffle(self._captions)
        del self._captions[MOST_CAPTIONS:]
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        for position, (_, caption) in enumerate(self._captions):
            for word in {word.text for word in words(caption)}:
                self._holding[word].append(position)
        self._taken: set[Trial] = set()

    def balanced(self, recipes: Sequence[Recipe], count: int) -> list[Trial]:
        """At most `count` trials, none of which was given before. The recipes take turns, two trials at a time."""
        waiting = [self._in_twos(recipe) for recipe in recipes]
        trials: list[Trial] = []
        while waiting and len(trials) + 2 <= count:
            if both := next(source := waiting.pop(0), None):
                trials += both
                self._taken.update(both)
                waiting.append(source)
        return trials

    def applications(self, recipe: Recipe) -> Iterator[Trial]:
        """In one direction, on every caption that it fits."""
        refusals = 0
        for position in self._candidates(recipe):
            self._progress.tick()
            photo, caption = self._captions[position]
            variant = self._sense.variant(recipe, caption)
            if variant and not _is_said_of(photo, caption, variant.text, variant.edit):
                refusals = 0
                yield Trial(photo, caption, variant.text, variant.edit)
            elif (refusals := refusals + 1) == _REFUSALS_TO_GIVE_UP:
                return

    def control(self, count: int) -> list[Trial]:
        """Two captions trade their main things, which are of unlike classes. That balances it as the edits are."""
        waiting: list[tuple[Photo, str, Thing]] = []
        trials: list[Trial] = []
        for photo, caption in islice(self._captions, _CAPTIONS_FOR_A_CONTROL * count):
            # "People" has no singular to put in the place of "a dog".
            thing = next((thing for thing in main_things(caption)[:1] if thing.noun != "people"), None)
            if len(trials) + 2 > count or thing is None or not class_of(thing.noun) or not is_concrete(thing.noun):
                continue
            own = photo, caption, thing
            if other := next((other for other in waiting if _are_unrelated(own, other)), None):
                waiting.remove(other)
                trials += [_with_thing(*own, other[2].noun), _with_thing(*other, thing.noun)]
            elif len(waiting) < count:
                waiting.append(own)
        return trials

    def reach(self, recipe: Recipe) -> int:
        """How many captions it might fit."""
        return len(self._candidates(recipe))

    def _candidates(self, recipe: Recipe) -> Sequence[int]:
        if isinstance(recipe, Rewrite):
            return range(len(self._captions))
        return min((self._holding.get(word.text, []) for word in words(recipe.before)), key=len, default=[])

    def _in_twos(self, recipe: Recipe) -> Iterator[tuple[Trial, Trial]]:
        if isinstance(recipe, Edit):
            return zip(self._fresh(recipe), self._fresh(recipe.reversed()), strict=False)
        # Words that trade places are the same words, so no preference for one of them can help. Other rewrites, such
        # as a negation, cannot be undone on true captions, and so cannot be balanced.
        swaps = (trial for trial in self._fresh(recipe) if trial.edit.swap)
        return zip(swaps, swaps, strict=False)

    def _fresh(self, recipe: Recipe) -> Iterator[Trial]:
        """One for each photo, since a second caption of it would tell little more."""
        seen: set[Photo] = set()
        for trial in self.applications(recipe):
            if trial.photo not in seen and trial not in self._taken:
                seen.add(trial.photo)
                yield trial


def _is_said_of(photo: Photo, caption: str, edited: str, edit: Edit) -> bool:
    """Whether another caption of the photo has the new words, so that the edited caption may be true too."""
    if edit.swap:
        return edited in photo.captions
    wordings = [set(stems(phrase)) for phrase in (edit.after, *synonyms(edit.after))]
    others = [set(stems(other)) for other in photo.captions if other != caption]
    return any(wording <= other for wording in wordings for other in others)


def _are_unrelated(one: tuple[Photo, str, Thing], other: tuple[Photo, str, Thing]) -> bool:
    """Whether neither photo is said to hold anything of the other thing's class."""
    kinds = class_of(one[2].noun), class_of(other[2].noun)
    return kinds[0] != kinds[1] and kinds[1] not in _classes_in(one[0]) and kinds[0] not in _classes_in(other[0])


def _classes_in(photo: Photo) -> set[lexicon.NounClass | None]:
    sentences = map(parse, photo.captions)
    return {class_of(sentence.tokens[phrase.head].base) for sentence in sentences for phrase in sentence.phrases}


def _with_thing(photo: Photo, caption: str, thing: Thing, noun: str) -> Trial:
    new = lexicon.inflect(noun, Part.NOUN, Form.S) if thing.plural else noun
    return Trial(photo, caption, replace_span(caption, thing.start, thing.end, new), Edit(thing.noun, noun))
