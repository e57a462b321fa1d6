"""The test on held-out photos that a text tower takes before and after training: the categories, and four guards."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from multimon_core.compute.stats import Estimate, paired_change
from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.english import can_mean_the_same, can_name_a_class, main_things, paraphrase
from multimon_core.errors import InputError
from multimon_core.harm.figures import direction_weights, share_wrong
from multimon_core.harm.judges import CaptionChoice, wrongness
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import Wrong
from multimon_core.harm.trials import Trial
from multimon_core.readers.pool import read_pool
from multimon_core.repair.results import Tested
from multimon_core.repair.training_data import class_prompt

_CAPTIONS_SEARCHED = 2
_SHUFFLES = 200
_FEWEST_OF_A_CLASS = 5
Embed = Callable[[Sequence[str]], Vectors]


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
    overall: Errors
    categories: dict[str, Errors]
    guards: dict[str, Errors]
    # The same trials, each on other photos. A fall here is a gain that needs no sight.
    shuffled: Errors
    control: Errors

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
            "shuffled": self.shuffled.wrong["wrong"],
            "categories": [{"name": name, **errors.wrong} for name, errors in self.categories.items()],
            "retrieval": self.guards["retrieval"].right,
            "zero_shot": self.guards["zero_shot"].right,
            "paraphrases": self.guards["paraphrases"].right,
            "untrained": self.guards["untrained"].right,
        }


@dataclass
class Evaluation:
    categories: dict[str, list[Trial]]
    # The categories' trials with the true caption reworded, and trials of edits that were not trained on.
    reworded: list[Trial]
    untrained: list[Trial]
    # Each of these is searched for among them all, by its captions.
    searched: list[Photo]
    classes: dict[Photo, str]
    control: list[CaptionChoice]
    vectors: Mapping[Photo, Vectors]
    # Trials that are left out, since their edit lies past the encoder's last token.
    cut_off: int

    def taken_by(self, embed: Embed) -> EvaluationResults:
        trials = [trial for own in self.categories.values() for trial in own]
        queries = [(photo, caption) for photo in self.searched for caption in photo.captions[:_CAPTIONS_SEARCHED]]
        prompts = {name: class_prompt(name) for name in self.classes.values()}
        texts = [text for one in (*trials, *self.reworded, *self.untrained) for text in (one.caption, one.edited)]
        texts += [text for choice in self.control for text in (choice.true, choice.false)]
        texts = list(dict.fromkeys([*texts, *(caption for _, caption in queries), *prompts.values()]))
        vectors = dict(zip(texts, embed(texts), strict=True))
        return EvaluationResults(
            self._choosing(trials, vectors),
            {name: self._choosing(own, vectors) for name, own in self.categories.items()},
            {
                "retrieval": self._searching(queries, vectors),
                "zero_shot": self._classifying({name: vectors[prompt] for name, prompt in prompts.items()}),
                "paraphrases": self._choosing(self.reworded, vectors),
                "untrained": self._choosing(self.untrained, vectors),
            },
            self._guessing(trials, vectors),
            self._errors(self.control, [1] * len(self.control), vectors),
        )

    def _guessing(self, trials: Sequence[Trial], texts: Mapping[str, Vectors]) -> Errors:
        differences = np.stack([texts[trial.caption] - texts[trial.edited] for trial in trials])
        margins = differences @ np.stack([self.vectors[photo] for photo in self.searched[:_SHUFFLES]]).T
        errors = [fmean(map(wrongness, own)) for own in margins.tolist()]
        return self._choosing(trials, texts)._replace(values=errors)

    def _choosing(self, trials: Sequence[Trial], texts: Mapping[str, Vectors]) -> Errors:
        choices = [CaptionChoice(trial.photo, trial.caption, trial.edited) for trial in trials]
        return self._errors(choices, direction_weights([str(trial.edit) for trial in trials]), texts)

    def _errors(self, choices: Sequence[CaptionChoice], weights: list[float], texts: Mapping[str, Vectors]) -> Errors:
        if not choices:
            return Errors([], [], [])
        differences = np.stack([texts[choice.true] - texts[choice.false] for choice in choices])
        margins = row_cosines(differences, np.stack([self.vectors[choice.photo] for choice in choices]))
        return Errors(list(map(wrongness, margins.tolist())), weights, [choice.photo.name for choice in choices])

    def _searching(self, queries: Sequence[tuple[Photo, str]], texts: Mapping[str, Vectors]) -> Errors:
        photos = np.stack([self.vectors[photo] for photo in self.searched])
        found = (np.stack([texts[caption] for _, caption in queries]) @ photos.T).argmax(axis=1)
        missed = [float(self.searched[best] is not photo) for best, (photo, _) in zip(found, queries, strict=True)]
        return Errors(missed, [1] * len(missed), [photo.name for photo, _ in queries])

    def _classifying(self, prompts: Mapping[str, Vectors]) -> Errors:
        if len(prompts) < 2:
            return Errors([], [], [])
        names, photos = list(prompts), np.stack([self.vectors[photo] for photo in self.classes])
        found = (photos @ np.stack(list(prompts.values())).T).argmax(axis=1)
        missed = [float(names[best] != name) for best, name in zip(found, self.classes.values(), strict=True)]
        return Errors(missed, [1] * len(missed), [photo.name for photo in self.classes])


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


def classes_from_table(path: Path, most: int, encoding: str, seed: int) -> dict[Photo, str]:
    entries = [(entry.picture, entry.label) for entry in read_pool([str(path)], encoding=encoding) if entry.label]
    if len({label for _, label in entries}) < 2:
        raise InputError(f"{path} names fewer than two classes. Give a table with the columns image and label.")
    sample = random.Random(seed).sample(entries, min(most, len(entries)))
    return {Photo(picture.name, picture): label.replace("_", " ") for picture, label in sample}
