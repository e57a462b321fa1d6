"""The test on held-out photos that an encoder takes before and after a repair: search, edited captions and guards."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from multimon_core.compute.stats import FEWEST_TRIALS, Estimate, paired_change
from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.english import Recipe, can_mean_the_same, can_name_a_class, listed_contrasts, main_things, paraphrase
from multimon_core.errors import InputError
from multimon_core.harm.figures import direction_weights, share_wrong
from multimon_core.harm.judges import wrongness
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import Wrong
from multimon_core.harm.search.phrases import Phrases
from multimon_core.harm.search.scores import Embed, SearchScores, score_search
from multimon_core.harm.search.search_set import SearchSet
from multimon_core.harm.trials import Editor, Trial
from multimon_core.jobs.work import Work
from multimon_core.readers.pool import read_pool
from multimon_core.readers.reading import Reading
from multimon_core.repair.jobs import RepairArgs
from multimon_core.repair.results import Tested
from multimon_core.repair.schedule import Schedule
from multimon_core.repair.splitting import PhotoSplit, unseen_images
from multimon_core.repair.training_data import class_prompt
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH
from multimon_core.text.words import stems

_SHUFFLES = 200
_TRIALS_OF_A_CORRECTION, _GUARD_PHOTOS, _MOST_VALIDATED = 30, 1000, 1000
_FEWEST_OF_A_CLASS, _MOST_CLASSES = 5, 20


class Errors(NamedTuple):
    """For each question of one part, how wrong the answer was, what it weighs, and its photo."""

    values: list[float]
    weights: list[float]
    photos: list[str]

    @property
    def wrong(self) -> Wrong:
        return share_wrong(*self)

    @property
    def right(self) -> float | None:
        wrong = self.wrong["wrong"]
        return None if wrong is None else 1 - wrong

    def gain_over(self, earlier: "Errors") -> Estimate | None:
        """By how much the share that is right has risen."""
        return paired_change(self.values, earlier.values, self.weights, self.photos) if any(self.weights) else None


class EvaluationResults(NamedTuple):
    search: SearchScores
    overall: Errors
    categories: dict[str, Errors]
    guards: dict[str, Errors]
    # The same trials, each on other photos. A fall here is a gain that needs no sight.
    shuffled: Errors

    def search_gain_over(self, earlier: "EvaluationResults") -> Estimate | None:
        return earlier.search.change_from(self.search)

    def gain_by_sight_over(self, earlier: "EvaluationResults") -> Estimate | None:
        """The gain, less whatever was also gained with the photos shuffled. A loss there earns nothing."""
        gains = self.overall.gain_over(earlier.overall), self._less_shuffled().gain_over(earlier._less_shuffled())
        return min(filter(None, gains), key=lambda gain: gain["value"], default=None)

    def _less_shuffled(self) -> Errors:
        both = zip(self.overall.values, self.shuffled.values, strict=True)
        return self.overall._replace(values=[real - shuffled for real, shuffled in both])

    def as_json(self) -> Tested:
        return {
            **self.overall.wrong,
            "search": self.search.figure(),
            "shuffled": self.shuffled.wrong["wrong"],
            "categories": [
                {"name": name, **errors.wrong, "search": self.search.figure(name)}
                for name, errors in self.categories.items()
            ],
            "retrieval": self._right("retrieval"),
            "zero_shot": self._right("zero_shot"),
            "paraphrases": self._right("paraphrases"),
            "untrained": self._right("untrained"),
        }

    def _right(self, guard: str) -> float | None:
        return self.guards[guard].right if guard in self.guards else None


@dataclass
class Evaluation:
    search: SearchSet
    # Each of these is searched for among them all, by its first caption.
    retrieved: list[Photo]
    vectors: Mapping[Photo, Vectors]
    categories: dict[str, list[Trial]] = field(default_factory=dict)
    # Each photo with its class's prompt.
    classes: dict[Photo, str] = field(default_factory=dict)
    # The guards against what hard negatives can teach a tower, by their names.
    guarded: dict[str, list[Trial]] = field(default_factory=dict)

    def taken_by(self, embed: Embed) -> EvaluationResults:
        trials = [trial for own in self.categories.values() for trial in own]
        queries = [(photo, photo.captions[0]) for photo in self.retrieved]
        prompts = list(dict.fromkeys(self.classes.values()))
        texts = [text for one in chain(trials, *self.guarded.values()) for text in (one.caption, one.edited)]
        texts += [*(caption for _, caption in queries), *prompts, *self.search.texts]
        vectors = dict(zip(distinct := list(dict.fromkeys(texts)), embed(distinct), strict=True))
        searched = np.stack([self.vectors[photo] for photo in self.search.photos])
        return EvaluationResults(
            score_search(self.search, lambda own: np.stack([vectors[text] for text in own]), searched),
            self._choosing(trials, vectors),
            {name: self._choosing(own, vectors) for name, own in self.categories.items()},
            {
                "retrieval": self._retrieving(queries, vectors),
                "zero_shot": self._classifying({prompt: vectors[prompt] for prompt in prompts}),
                **{name: self._choosing(own, vectors) for name, own in self.guarded.items()},
            },
            self._guessing(trials, vectors),
        )

    def _guessing(self, trials: Sequence[Trial], texts: Mapping[str, Vectors]) -> Errors:
        if not trials:
            return Errors([], [], [])
        others = np.stack([self.vectors[photo] for photo in self.retrieved[:_SHUFFLES]])
        errors = [fmean(map(wrongness, own)) for own in (_differences(trials, texts) @ others.T).tolist()]
        return self._choosing(trials, texts)._replace(values=errors)

    def _choosing(self, trials: Sequence[Trial], texts: Mapping[str, Vectors]) -> Errors:
        if not trials:
            return Errors([], [], [])
        margins = row_cosines(_differences(trials, texts), np.stack([self.vectors[trial.photo] for trial in trials]))
        weights = direction_weights([str(trial.edit) for trial in trials])
        return Errors(list(map(wrongness, margins.tolist())), weights, [trial.photo.name for trial in trials])

    def _retrieving(self, queries: Sequence[tuple[Photo, str]], texts: Mapping[str, Vectors]) -> Errors:
        if len(queries) < 2:
            return Errors([], [], [])
        photos = np.stack([self.vectors[photo] for photo in self.retrieved])
        found = (np.stack([texts[caption] for _, caption in queries]) @ photos.T).argmax(axis=1)
        # Two products can have one title.
        missed = [
            float(text not in self.retrieved[best].captions) for best, (_, text) in zip(found, queries, strict=True)
        ]
        return Errors(missed, [1] * len(missed), [photo.name for photo, _ in queries])

    def _classifying(self, prompts: Mapping[str, Vectors]) -> Errors:
        if len(prompts) < 2:
            return Errors([], [], [])
        names, photos = list(prompts), np.stack([self.vectors[photo] for photo in self.classes])
        found = (photos @ np.stack(list(prompts.values())).T).argmax(axis=1)
        missed = [float(names[best] != name) for best, name in zip(found, self.classes.values(), strict=True)]
        return Errors(missed, [1] * len(missed), [photo.name for photo in self.classes])


def _differences(trials: Sequence[Trial], texts: Mapping[str, Vectors]) -> Vectors:
    return np.stack([texts[trial.caption] - texts[trial.edited] for trial in trials])


def on_validation(split: PhotoSplit, photos: Sequence[Photo]) -> Evaluation:
    """Enough to choose among methods."""
    return Evaluation(split.plan.tests.on(photos), _captioned(photos, _MOST_VALIDATED), split.vectors)


def on_held_out(work: Work, args: RepairArgs, split: PhotoSplit, schedule: Schedule | None) -> Evaluation:
    """`schedule` is that of the tower, if one was trained. That calls for more trials, and for more guards."""
    count = schedule.count if schedule else args.count or _TRIALS_OF_A_CORRECTION
    guard_photos = schedule.guard_photos if schedule else _GUARD_PHOTOS
    editor, categories = Editor(split.held_out, 0, work.progress), {}
    search = split.plan.tests.on(split.held_out)
    for done, category in enumerate(split.plan.categories):
        work.progress.update("editing held-out captions", done, len(split.plan.categories))
        # A correction is fitted only for what a search tests, so a known kind with no query is spared its trials.
        is_wanted = schedule or not category.is_unasked or category.name in search.categories
        own = list(filter(split.is_usable, editor.balanced(category.recipes, count))) if is_wanted else []
        if not category.is_unasked or len(own) >= FEWEST_TRIALS or category.name in search.categories:
            categories[category.name] = own
    retrieved = _captioned(split.held_out, guard_photos)
    if work.language.code == ENGLISH:
        classes = {photo: class_prompt(name) for photo, name in classes_from_captions(retrieved).items()}
    else:
        classes = classes_from_words(retrieved, split.plan.phrases)
    evaluation = Evaluation(search, retrieved, split.vectors, categories, classes)
    if args.zero_shot:
        classes = classes_from_table(Path(args.zero_shot), guard_photos, args.reading, 0)
        evaluation.classes = {
            photo: class_prompt(classes[photo]) for photo in unseen_images(work, split, list(classes))
        }
    if schedule:
        recipes = [recipe for category in split.plan.categories for recipe in category.recipes]
        evaluation.guarded = {
            "paraphrases": reworded([trial for own in categories.values() for trial in own], guard_photos, 0),
            "untrained": list(filter(split.is_usable, editor.balanced(_untrained(recipes), guard_photos // 2))),
        }
    return evaluation


def _captioned(photos: Sequence[Photo], most: int) -> list[Photo]:
    own = [photo for photo in photos if photo.captions]
    return random.Random(0).sample(own, min(most, len(own)))


def _untrained(recipes: Sequence[Recipe]) -> list[Edit]:
    """The listed contrasts that no recipe makes, in any inflection."""

    def gist(*phrases: str) -> frozenset[tuple[str, ...]]:
        return frozenset(tuple(stems(phrase)) for phrase in phrases)

    trained = {gist(recipe.before, recipe.after) for recipe in recipes if isinstance(recipe, Edit)}
    return [edit for edit in listed_contrasts() if gist(edit.before, edit.after) not in trained]


def reworded(trials: Sequence[Trial], most: int, seed: int) -> list[Trial]:
    """Hard negatives alone teach a model to shun every change of wording (Kamath et al. 2024). These would show it."""
    rng = random.Random(seed)
    sample = rng.sample(trials, min(most, len(trials)))
    return [trial._replace(caption=other) for trial in sample if (other := paraphrase(trial.caption, rng))]


def classes_from_captions(photos: Sequence[Photo]) -> dict[Photo, str]:
    """A photo's class is the main thing of most of its captions."""
    found = {}
    for photo in photos:
        nouns = Counter(thing.noun for caption in photo.captions for thing in main_things(caption)[:1])
        for noun, count in nouns.most_common(1):
            if 2 * count > len(photo.captions) and can_name_a_class(noun):
                found[photo] = noun
    classes: list[str] = []
    for noun, size in Counter(found.values()).most_common():
        overlaps = any(can_mean_the_same(noun, other) for other in classes)
        if size >= _FEWEST_OF_A_CLASS and not overlaps:
            classes.append(noun)
    return {photo: noun for photo, noun in found.items() if noun in classes}


def classes_from_words(photos: Sequence[Photo], phrases: Phrases) -> dict[Photo, str]:
    """In any language. A photo's class is the only common thing that its captions agree on, and is its own prompt."""
    things = {thing: phrases.reading.stem(thing) for thing in phrases.things()[:_MOST_CLASSES]}
    agreed = {photo: [one for one, stem in things.items() if phrases.is_agreed(stem, photo)] for photo in photos}
    found = {photo: own[0] for photo, own in agreed.items() if len(own) == 1}
    sizes = Counter(found.values())
    return {photo: thing for photo, thing in found.items() if sizes[thing] >= _FEWEST_OF_A_CLASS}


def classes_from_table(path: Path, most: int, reading: Reading, seed: int) -> dict[Photo, str]:
    entries = [(entry.picture, entry.label) for entry in read_pool([str(path)], reading=reading) if entry.label]
    if len({label for _, label in entries}) < 2:
        raise InputError(f"{path} names fewer than two classes. Give a table with the columns image and label.")
    sample = random.Random(seed).sample(entries, min(most, len(entries)))
    return {Photo(picture.name, picture): label.replace("_", " ") for picture, label in sample}
