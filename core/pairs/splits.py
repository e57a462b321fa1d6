"""Which photos and pairs are for training, and which are held out. It depends on their names alone, not on a seed."""

from array import array
from collections.abc import Iterable
from enum import StrEnum

from multimon_core.config.options import option
from multimon_core.jobs.arguments import Arguments
from multimon_core.pairs.pair import Pair
from multimon_core.readers.image_names import photo_key
from multimon_core.text.strings import digest, sameness_key

_ONE_IN = 4


class Split(StrEnum):
    TRAIN = "train"
    HELD_OUT = "held-out"


class WithSplit(Arguments):
    split: Split | None = option("Only this side of the split by photo and text.", default=None, hint="both")


def split_of_photo(name: str) -> Split:
    return _split_of(_photo_number(name))


def pair_splits(pairs: Iterable[Pair]) -> dict[int, Split]:
    """By id. Pairs that share a text or a photo, even through other pairs, fall on the same side."""
    import numpy as np
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ids, owners, numbers = array("q"), array("q"), array("q")
    for pair in pairs:
        own = [_photo_number(photo.member or photo.path) for photo in pair.photos if photo]
        # Negative, so that a group goes by a photo if it has one, as a photo on its own does.
        own += [-1 - _number(sameness_key(text)) for text in pair.texts]
        owners.extend([len(ids)] * len(own))
        numbers.extend(own)
        ids.append(pair.id)
    if not ids:
        return {}
    distinct, nodes = np.unique(numbers, return_inverse=True)
    size = len(ids) + len(distinct)
    links = coo_array((np.ones(len(nodes), dtype=bool), (np.array(owners), nodes + len(ids))), shape=(size, size))
    count, groups = connected_components(links, directed=False)
    leaders = np.full(count, np.iinfo(np.int64).min)
    np.maximum.at(leaders, groups[len(ids) :], distinct)
    return dict(zip(ids, map(_split_of, leaders[groups[: len(ids)]].tolist()), strict=True))


def _photo_number(name: str) -> int:
    return _number(photo_key(name))


def _number(key: str) -> int:
    return int(digest(key)[:15], 16)


def _split_of(number: int) -> Split:
    return Split.HELD_OUT if number % _ONE_IN == 0 else Split.TRAIN
