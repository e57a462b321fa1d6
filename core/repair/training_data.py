"""What a repair trains on: true captions, their edits as hard negatives, and their paraphrases as hard positives."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from multimon_core.compute.vectors import Vectors
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.english import COCO_WORDS, Recipe, main_things, paraphrase, photo_prompt
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.search_set import SearchSet
from multimon_core.harm.trials import Editor, Trial
from multimon_core.jobs.work import Work
from multimon_core.progress import Progress
from multimon_core.readers.objects import read_synonyms
from multimon_core.repair.schedule import Schedule
from multimon_core.repair.splitting import PhotoSplit
from multimon_core.text.edits import Edit

# With fewer photos for a direction than this, the model would learn the photos and not the word.
_FEWEST_PHOTOS = 3
# How many times the trials of an edit's rarer direction may be repeated, to match those of its commoner one.
_MOST_REPEATS = 4
# Of all the trials in a training, no direction of an edit needs more than this share.
_MOST_OF_A_DIRECTION = 0.035
_PARAPHRASED = 0.35
_CLASSES, _CAPTIONS_FOR_CLASSES = 128, 3000


class Example(NamedTuple):
    trial: Trial
    paraphrase: str | None


# An edit's trials: a list for each direction or, for words that trade places, one for both.
Directions = list[list[Trial]]


class TowerData(NamedTuple):
    # Empty if no edit fits enough captions in both directions.
    examples: list[Example]
    # Of the photos that they show.
    vectors: dict[Photo, Vectors]
    # The queries that the tower learns to answer as a correction does.
    tests: SearchSet


def tower_data(
    work: Work,
    split: PhotoSplit,
    photos: Sequence[Photo],
    recipes: Sequence[Recipe],
    tests: SearchSet,
    schedule: Schedule,
    steps: int | None,
) -> TowerData:
    """`steps` is what the user asked for. Otherwise a few trials get fewer steps than the schedule allows."""
    seed, most = work.settings.seed, max(10, round(_MOST_OF_A_DIRECTION * schedule.steps * schedule.batch))
    edits = gather(Editor(photos, seed, work.progress), recipes, split.is_usable, most, work.progress)
    steps = steps or schedule.steps_for(sum(len(trials) for directions in edits for trials in directions))
    examples = examples_from(edits, steps * schedule.batch, seed) if edits else []
    vectors = {example.trial.photo: split.vectors[example.trial.photo] for example in examples}
    return TowerData(examples, vectors, tests)


def gather(
    editor: Editor, recipes: Sequence[Recipe], is_usable: Callable[[Trial], bool], most: int, progress: Progress
) -> list[Directions]:
    """For each recipe that can be balanced, at most `most` trials a direction."""
    found = []
    for done, recipe in enumerate(recipes):
        progress.update("editing captions", done, len(recipes))
        ways = [recipe, recipe.reversed()] if isinstance(recipe, Edit) else [recipe]
        directions: Directions = []
        for way in sorted(ways, key=editor.reach):
            trials = filter(is_usable, editor.applications(way))
            limit = min(most, _MOST_REPEATS * len(directions[0])) if directions else most
            directions.append([trial for trial in islice(trials, limit) if len(ways) == 2 or trial.edit.swap])
        if all(len({trial.photo for trial in trials}) >= _FEWEST_PHOTOS for trials in directions):
            found.append(directions)
    return found


def examples_from(edits: Sequence[Directions], count: int, seed: int) -> list[Example]:
    """In training order. Both directions of an edit come together, so that no step rewards a liking for one word."""
    rng = random.Random(seed)
    sources = [[cycle(rng.sample(trials, len(trials))) for trials in directions] for directions in edits]
    weights = [min(map(len, directions)) ** 0.75 for directions in edits]
    trials: list[Trial] = []
    while len(trials) < count:
        trials += map(next, rng.choices(sources, weights)[0])
    return [Example(trial, _paraphrase_of(trial.caption)) for trial in trials[:count]]


def _paraphrase_of(caption: str) -> str | None:
    """A caption keeps to one paraphrase or to none, so that the frozen layers have less to read."""
    rng = random.Random(caption)
    return paraphrase(caption, rng) if rng.random() < _PARAPHRASED else None


def anchors() -> list[str]:
    """Texts of other kinds than the user's captions, whose vectors are held where they were. They are model-written."""
    names = [name for row in read_synonyms(COCO_WORDS) for name in row]
    return [
        *SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines(),
        *map(class_prompt, names),
    ]


def class_prompts(examples: Sequence[Example]) -> list[str]:
    """For the commonest things in the captions, whose words the training moves most."""
    captions = (example.trial.caption for example in examples[:_CAPTIONS_FOR_CLASSES])
    nouns = Counter(thing.noun for caption in captions for thing in main_things(caption))
    return [class_prompt(noun) for noun, _ in nouns.most_common(_CLASSES)]


def class_prompt(name: str) -> str:
    return f"{photo_prompt(name)}."
