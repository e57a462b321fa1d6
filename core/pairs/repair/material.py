"""From a table of photos to what a repair trains on and what it is judged on. No photo is in both."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.generation.recipes import Recipe
from multimon_core.pairs.harm.photos import Photo, PhotoVectors, usable
from multimon_core.pairs.harm.queries import turned_down
from multimon_core.pairs.harm.trials import Editor, Trial
from multimon_core.pairs.jobs import RepairArgs
from multimon_core.pairs.queries import every_pair
from multimon_core.pairs.repair.exam import Exam, classes_from_captions, classes_from_table, reworded
from multimon_core.pairs.repair.lessons import Lesson, gather, lessons_from
from multimon_core.pairs.repair.schedule import Schedule
from multimon_core.pairs.splits import Split, pair_splits, split_of_photo
from multimon_core.readers.image_names import photo_key
from multimon_core.text.contrasts import listed_contrasts
from multimon_core.text.edits import Edit
from multimon_core.text.strings import sameness_key
from multimon_core.text.words import stems

_FEWEST_PHOTOS = 5
# Of all the trials in a training, no direction of an edit needs more than this share.
_MOST_OF_A_DIRECTION = 0.035
# Above this cosine two vectors are of one photo under two names.
_COPY = 0.98
_BLOCK = 1024


@dataclass
class Material:
    lessons: list[Lesson]
    # Of the photos that are trained on.
    vectors: dict[Photo, Vectors]
    exam: Exam


def prepare(
    work: Work, args: RepairArgs, table: list[Photo], recipes: dict[str, list[Recipe]], schedule: Schedule
) -> Material:
    """`recipes` has each category's, by its name."""
    seed, source = work.settings.seed, PhotoVectors(work, work.settings.encoder, table, args.image_embeddings)
    photos = usable(work, table, need_files=not args.image_embeddings)
    training, held_out = _split(work, photos)
    if min(len(training), len(held_out)) < _FEWEST_PHOTOS:
        raise InputError(
            f"{args.table} has only {len(photos):,} photos. A repair needs hundreds, and better thousands."
        )
    refused = turned_down(work.session)
    every_recipe = list(dict.fromkeys(recipe for own in recipes.values() for recipe in own))
    most = max(10, round(_MOST_OF_A_DIRECTION * schedule.steps * schedule.batch))
    edits = gather(Editor(training, seed, work.progress), every_recipe, refused, most, work.progress)
    if not edits:
        raise InputError(
            f"No edit of the categories fits enough of these {len(photos):,} photos' captions in both directions.\n"
            "Give more photos, or photos of the things that the corpus is about."
        )
    steps = schedule.steps_for(sum(len(trials) for directions in edits for trials in directions))
    lessons = lessons_from(edits, (args.steps or steps) * schedule.batch, seed)
    taught = list(dict.fromkeys(lesson.trial.photo for lesson in lessons))
    vectors = dict(zip(taught, source.of(taught), strict=True))

    # The same for every seed, so that two repairs can be compared.
    editor = Editor(held_out, 0, work.progress)
    categories = {}
    for done, (name, own) in enumerate(recipes.items()):
        work.progress.update("editing held-out captions", done, len(recipes))
        categories[name] = [trial for trial in editor.balanced(own, schedule.count) if trial.key not in refused]
    untrained = editor.balanced(_untrained(every_recipe), schedule.guard_photos // 2)
    searched = random.Random(0).sample(held_out, min(schedule.guard_photos, len(held_out)))
    trials = [*untrained, *(trial for own in categories.values() for trial in own)]
    unseen = _without_copies(work, [*searched, *(trial.photo for trial in trials)], source, vectors)

    def among_unseen(own: Sequence[Trial]) -> list[Trial]:
        return [trial for trial in own if trial.photo in unseen]

    categories = {name: among_unseen(own) for name, own in categories.items()}
    if not any(categories.values()):
        raise InputError("The held-out photos have no caption to judge a repair on. Give more photos, without copies.")
    searched = [photo for photo in searched if photo in unseen]
    classes = classes_from_captions(searched)
    if args.zero_shot:
        classes = classes_from_table(Path(args.zero_shot), schedule.guard_photos, args.encoding, 0)
        unseen |= zip(classes, source.of(list(classes)), strict=True)
    alike = reworded([trial for own in categories.values() for trial in own], schedule.guard_photos, 0)
    return Material(lessons, vectors, Exam(categories, alike, among_unseen(untrained), searched, classes, unseen))


def _split(work: Work, photos: Sequence[Photo]) -> tuple[list[Photo], list[Photo]]:
    """The photos of the session's held-out pairs are held out too, so that an export's split can judge the repair."""
    splits = pair_splits(every_pair(work.session))
    keys: set[str] = set()
    captions: set[str] = set()
    for pair in every_pair(work.session):
        if splits.get(pair.id) == Split.HELD_OUT:
            keys.update(photo_key(picture.short_name) for picture in pair.photos if picture)
            captions.update(map(sameness_key, pair.texts))
    training: list[Photo] = []
    held_out: list[Photo] = []
    for photo in photos:
        name = photo.picture.short_name
        in_a_pair = photo_key(name) in keys or not captions.isdisjoint(map(sameness_key, photo.captions))
        (held_out if in_a_pair or split_of_photo(name) == Split.HELD_OUT else training).append(photo)
    return training, held_out


def _untrained(recipes: Sequence[Recipe]) -> list[Edit]:
    """The listed contrasts that no recipe makes, in any inflection."""

    def gist(*phrases: str) -> frozenset[tuple[str, ...]]:
        return frozenset(tuple(stems(phrase)) for phrase in phrases)

    trained = {gist(recipe.before, recipe.after) for recipe in recipes if isinstance(recipe, Edit)}
    return [Edit(*both) for both in listed_contrasts() if gist(*both) not in trained]


def _without_copies(
    work: Work, wanted: Sequence[Photo], source: PhotoVectors, taught: dict[Photo, Vectors]
) -> dict[Photo, Vectors]:
    """The held-out photos' vectors, less those of photos that were trained on under another name."""
    photos = list(dict.fromkeys(wanted))
    vectors, seen = source.of(photos), np.stack(list(taught.values()))
    nearest = np.concatenate([(vectors[at : at + _BLOCK] @ seen.T).max(axis=1) for at in range(0, len(photos), _BLOCK)])
    if copies := int((nearest > _COPY).sum()):
        work.progress.note(f"Left out {copies:,} held-out photos that are copies of photos in the training.")
    return {photo: vector for photo, vector, near in zip(photos, vectors, nearest, strict=True) if near <= _COPY}
