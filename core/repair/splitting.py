"""From a table of photos to what a repair trains on and what it is judged on. No photo, and no copy, is in both."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.english import Recipe, listed_contrasts
from multimon_core.errors import InputError
from multimon_core.harm.copies import Photos, groups_of_copies, likenesses
from multimon_core.harm.judges import control_choices, is_cut_off
from multimon_core.harm.measuring import stored
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo, usable, without_broken
from multimon_core.harm.queries import is_of_photo, turned_down
from multimon_core.harm.training_photos import Training, still_there, trained_on, training_of
from multimon_core.harm.trials import Editor, Trial
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.exports.splits import Split, pair_splits, photo_numbers, split_of_group
from multimon_core.pairs.queries import every_pair
from multimon_core.repair.evaluation import Evaluation, classes_from_captions, classes_from_table, reworded
from multimon_core.repair.jobs import RepairArgs
from multimon_core.repair.schedule import Schedule
from multimon_core.repair.training_data import Example, examples_from, gather
from multimon_core.text.edits import Edit
from multimon_core.text.strings import sameness_key
from multimon_core.text.words import stems

_FEWEST_PHOTOS = 5
# Every photo is encoded to find its copies. So of a large table, only this many are used, or two for each example.
_ENOUGH_PHOTOS = 20_000
# Of all the trials in a training, no direction of an edit needs more than this share.
_MOST_OF_A_DIRECTION = 0.035


@dataclass
class RepairData:
    examples: list[Example]
    # Of the photos that are trained on.
    vectors: dict[Photo, Vectors]
    # It also has the photos of an earlier repair of this encoder.
    training: Training
    evaluation: Evaluation


def prepare(
    work: Work,
    args: RepairArgs,
    encoder: TextEncoder,
    table: list[Photo],
    recipes: dict[str, list[Recipe]],
    schedule: Schedule,
) -> RepairData:
    """`recipes` has each category's, by its name."""
    seed, source = work.settings.seed, PhotoVectors(work, encoder, table, args.image_embeddings)
    photos = _photos_to_use(work, table, schedule, need_files=not args.image_embeddings)
    vectors = dict(zip(photos, source.of(photos), strict=True))
    training, held_out = _split(work, groups_of_copies(work, _with_vectors(photos, vectors)))
    if min(len(training), len(held_out)) < _FEWEST_PHOTOS:
        raise InputError(
            f"{args.table} has only {len(photos):,} photos, and {len(held_out):,} that can be held out with no copy "
            "in the training. A repair needs hundreds, and better thousands."
        )
    labelled = turned_down(work.session)

    def stands(trial: Trial) -> bool:
        return not any(is_of_photo(case, stored(trial)) for case in labelled.get((trial.caption, trial.edited), ()))

    def is_whole(trial: Trial) -> bool:
        return not is_cut_off(encoder, trial.caption, trial.edited)

    every_recipe = list(dict.fromkeys(recipe for own in recipes.values() for recipe in own))
    most = max(10, round(_MOST_OF_A_DIRECTION * schedule.steps * schedule.batch))
    editor = Editor(training, seed, work.progress)
    edits = gather(editor, every_recipe, lambda trial: stands(trial) and is_whole(trial), most, work.progress)
    if not edits:
        raise InputError(
            f"No edit of the categories fits enough of these {len(photos):,} photos' captions in both directions.\n"
            "Give more photos, or photos of the things that the corpus is about."
        )
    steps = schedule.steps_for(sum(len(trials) for directions in edits for trials in directions))
    examples = examples_from(edits, (args.steps or steps) * schedule.batch, seed)
    trained_vectors = {example.trial.photo: vectors[example.trial.photo] for example in examples}
    trained = _with_earlier(encoder.name, _with_vectors(list(trained_vectors), trained_vectors))
    # Pixels confirm only a photo's best source, so the copies of a much repeated one can fall into two groups.
    held_out = _unseen(work, _with_vectors(held_out, vectors), trained)
    seen_before = trained_on(work, encoder.name, held_out, source)
    held_out = [photo for photo in held_out if photo not in seen_before]

    editor = Editor(held_out, 0, work.progress)
    drafted = {}
    for done, (name, own) in enumerate(recipes.items()):
        work.progress.update("editing held-out captions", done, len(recipes))
        drafted[name] = list(filter(stands, editor.balanced(own, schedule.count)))
    categories = {name: list(filter(is_whole, own)) for name, own in drafted.items()}
    trials = [trial for own in categories.values() for trial in own]
    if not trials:
        raise InputError("The held-out photos have no caption to judge a repair on. Give more photos, without copies.")
    untrained = list(filter(is_whole, editor.balanced(_untrained(every_recipe), schedule.guard_photos // 2)))
    searched = random.Random(0).sample(held_out, min(schedule.guard_photos, len(held_out)))
    classes = classes_from_captions(searched)
    if args.zero_shot:
        labelled_images = classes_from_table(Path(args.zero_shot), schedule.guard_photos, args.encoding, 0)
        images = without_broken(work, list(labelled_images), need_files=True)
        vectors |= zip(images, source.of(images), strict=True)
        classes = {photo: labelled_images[photo] for photo in _unseen(work, _with_vectors(images, vectors), trained)}
    evaluation = Evaluation(
        categories=categories,
        reworded=reworded(trials, schedule.guard_photos, 0),
        untrained=untrained,
        searched=searched,
        classes=classes,
        control=control_choices((photo, photo.captions[0]) for photo in searched),
        vectors=vectors,
        cut_off=sum(map(len, drafted.values())) - len(trials),
    )
    return RepairData(
        examples, trained_vectors, Training(trained, {photo.content for photo in held_out if photo.content}), evaluation
    )


def _photos_to_use(work: Work, table: list[Photo], schedule: Schedule, need_files: bool) -> list[Photo]:
    photos, most = usable(work, table, need_files), max(_ENOUGH_PHOTOS, 2 * schedule.steps * schedule.batch)
    return without_broken(work, random.Random(0).sample(photos, most) if len(photos) > most else photos, need_files)


def _with_vectors(photos: Sequence[Photo], vectors: dict[Photo, Vectors]) -> Photos:
    return Photos(photos, np.stack([vectors[photo] for photo in photos]))


def _split(work: Work, groups: Sequence[Sequence[Photo]]) -> tuple[list[Photo], list[Photo]]:
    """Copies stay together, and one stands for its group among the held-out photos, so that none counts twice.

    The photos of the session's held-out pairs are held out too, so that an export's split can judge the repair.
    """
    splits = pair_splits(every_pair(work.session))
    pairs = [pair for pair in every_pair(work.session) if splits.get(pair.id) == Split.HELD_OUT]
    pictures = {picture for pair in pairs for picture in pair.photos}
    captions = {sameness_key(text) for pair in pairs for text in pair.texts}
    numbers = photo_numbers(photo.picture for group in groups for photo in group)
    training: list[Photo] = []
    held_out: list[Photo] = []
    for group in groups:
        in_a_pair = any(
            photo.picture in pictures or not captions.isdisjoint(map(sameness_key, photo.captions)) for photo in group
        )
        if in_a_pair or split_of_group(numbers[photo.picture] for photo in group) == Split.HELD_OUT:
            held_out.append(max(group, key=lambda photo: numbers[photo.picture]))
        else:
            training += group
    return training, held_out


def _with_earlier(encoder: str, trained_vectors: Photos) -> Photos:
    if training := training_of(encoder):
        earlier = training.trained
        return Photos(
            [*earlier.photos, *trained_vectors.photos], np.concatenate([earlier.vectors, trained_vectors.vectors])
        )
    return trained_vectors


def _unseen(work: Work, own: Photos, trained: Photos) -> list[Photo]:
    found = likenesses(work, own, still_there(work, trained))
    return [photo for photo, like in zip(own.photos, found, strict=True) if not like.is_copy]


def _untrained(recipes: Sequence[Recipe]) -> list[Edit]:
    """The listed contrasts that no recipe makes, in any inflection."""

    def gist(*phrases: str) -> frozenset[tuple[str, ...]]:
        return frozenset(tuple(stems(phrase)) for phrase in phrases)

    trained = {gist(recipe.before, recipe.after) for recipe in recipes if isinstance(recipe, Edit)}
    return [edit for edit in listed_contrasts() if gist(edit.before, edit.after) not in trained]
