"""From a table of photos to what a repair trains on and what it is judged on. No photo, and no copy, is in both."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.errors import InputError
from multimon_core.harm.copies import Photos, groups_of_copies, likenesses
from multimon_core.harm.judges import is_cut_off
from multimon_core.harm.measuring import stored
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo, without_broken
from multimon_core.harm.queries import is_of_photo, turned_down
from multimon_core.harm.search.building import SearchPlan, plan_search, searched_photos
from multimon_core.harm.training_photos import still_there, trained_on, training_of
from multimon_core.harm.trials import Trial
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.exports.splits import Split, pair_splits, photo_numbers, split_of_group
from multimon_core.pairs.queries import every_pair
from multimon_core.repair.jobs import RepairArgs
from multimon_core.text.strings import sameness_key

_FEWEST_PHOTOS = 5
_ONE_VALIDATED_IN = 4
_FEW_COPIES = 0.25


@dataclass
class PhotoSplit:
    # Copies stay together.
    groups: list[list[Photo]]
    held_out: list[Photo]
    vectors: dict[Photo, Vectors]
    source: PhotoVectors
    # With the photos of an earlier repair of this encoder.
    trained: Photos
    # Made from all of the photos. Each side takes its own part of the search test.
    plan: SearchPlan
    # Whether a trial is neither turned down by the analyst, nor edited past the encoder's last token.
    is_usable: Callable[[Trial], bool]

    @property
    def training(self) -> list[Photo]:
        return [photo for group in self.groups for photo in group]

    def with_validation(self) -> tuple[list[Photo], list[Photo]]:
        """The training photos to fit on, and those to choose a method on."""
        groups = random.Random(0).sample(self.groups, len(self.groups))
        validated = len(groups) // _ONE_VALIDATED_IN
        return [photo for group in groups[validated:] for photo in group], [group[0] for group in groups[:validated]]

    def vectors_of(self, photos: Sequence[Photo]) -> Vectors:
        return _with_vectors(photos, self.vectors).vectors


def split_photos(work: Work, args: RepairArgs, encoder: TextEncoder, table: list[Photo]) -> PhotoSplit:
    source = PhotoVectors(work, encoder, table, args.image_embeddings)
    photos = searched_photos(work, table, need_files=not args.image_embeddings)
    plan = plan_search(work, args, photos, args.count, skip_muted=True)
    vectors = dict(zip(photos, source.of(photos), strict=True))
    # Most tables have few copies. Then only the held-out photos need their pixels compared with the others'.
    for by_pixels in (False, True):
        groups, drawn = _split(work, groups_of_copies(work, _with_vectors(photos, vectors), by_pixels))
        if min(len(groups), len(held_out := drawn)) < _FEWEST_PHOTOS:
            break
        trained = _with_earlier(encoder.name, _with_vectors([photo for group in groups for photo in group], vectors))
        held_out = _unseen(work, _with_vectors(drawn, vectors), trained)
        if len(held_out) >= (1 - _FEW_COPIES) * len(drawn):
            break
    if held_out and training_of(encoder.name) is None:
        seen_before = trained_on(work, encoder.name, held_out, source)
        held_out = [photo for photo in held_out if photo not in seen_before]
    if min(len(groups), len(held_out)) < _FEWEST_PHOTOS:
        raise InputError(
            f"{args.table} has only {len(photos):,} photos, and {len(held_out):,} that can be held out with no copy "
            "in the training. A repair needs hundreds, and better thousands."
        )
    labelled = turned_down(work.session)

    def is_usable(trial: Trial) -> bool:
        own = labelled.get((trial.caption, trial.edited), ())
        is_turned_down = any(is_of_photo(case, stored(trial)) for case in own)
        return not (is_turned_down or is_cut_off(encoder, trial.caption, trial.edited))

    return PhotoSplit(groups, held_out, vectors, source, trained, plan, is_usable)


def unseen_images(work: Work, split: PhotoSplit, images: Sequence[Photo]) -> list[Photo]:
    """Of some images from elsewhere, those that can be read and are no copies. Their vectors join the split's."""
    readable = without_broken(work, images, need_files=True)
    split.vectors |= zip(readable, split.source.of(readable), strict=True)
    return _unseen(work, _with_vectors(readable, split.vectors), split.trained)


def _with_vectors(photos: Sequence[Photo], vectors: dict[Photo, Vectors]) -> Photos:
    return Photos(photos, np.stack([vectors[photo] for photo in photos]))


def _split(work: Work, groups: Sequence[Sequence[Photo]]) -> tuple[list[list[Photo]], list[Photo]]:
    """Copies stay together, and one stands for its group among the held-out photos, so that none counts twice.

    The photos of the session's held-out pairs are held out too, so that an export's split can judge the repair.
    """
    splits = pair_splits(every_pair(work.session))
    pairs = [pair for pair in every_pair(work.session) if splits.get(pair.id) == Split.HELD_OUT]
    pictures = {picture for pair in pairs for picture in pair.photos}
    captions = {sameness_key(text) for pair in pairs for text in pair.texts}
    numbers = photo_numbers(photo.picture for group in groups for photo in group)
    training: list[list[Photo]] = []
    held_out: list[Photo] = []
    for group in groups:
        in_a_pair = any(
            photo.picture in pictures or not captions.isdisjoint(map(sameness_key, photo.captions)) for photo in group
        )
        if in_a_pair or split_of_group(numbers[photo.picture] for photo in group) == Split.HELD_OUT:
            held_out.append(max(group, key=lambda photo: numbers[photo.picture]))
        else:
            training.append(list(group))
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
    contents = {photo.content for photo in trained.photos} - {None}
    unlike = [photo for photo, like in zip(own.photos, found, strict=True) if not like.is_copy]
    return [photo for photo in unlike if photo.content not in contents]
