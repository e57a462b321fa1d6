"""Which photos and pairs are for training, and which are held out. It depends on their names alone, not on a seed."""

from array import array
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from multimon_core.config.options import option
from multimon_core.jobs.arguments import Arguments
from multimon_core.media.pictures import Picture
from multimon_core.pairs.pair import Pair
from multimon_core.readers.image_names import photo_key
from multimon_core.text.strings import digest, sameness_key

_ONE_IN = 4


class Split(StrEnum):
    TRAIN = "train"
    HELD_OUT = "held-out"


class WithSplit(Arguments):
    split: Split | None = option("Only this side of the split by photo and text.", default=None, hint="both")


def photo_splits(pictures: Iterable[Picture]) -> dict[Picture, Split]:
    return {picture: _split_of(number) for picture, number in photo_numbers(pictures).items()}


def photo_numbers(pictures: Iterable[Picture]) -> dict[Picture, int]:
    """From the file's name, so that it is the same after a move. Files of one name add the folders that part them."""
    folders = {picture: picture.name.split("/")[-2::-1] for picture in pictures}
    keys = {picture: photo_key(picture.short_name) for picture in folders}
    for depth in range(max(map(len, folders.values()), default=0)):
        counts = Counter(keys.values())
        for picture, own in folders.items():
            if counts[keys[picture]] > 1 and depth < len(own):
                keys[picture] = f"{own[depth]}/{keys[picture]}"
    return {picture: _number(key) for picture, key in keys.items()}


def split_of_group(numbers: Iterable[int]) -> Split:
    """Photos that must stay together go by one of them."""
    return _split_of(max(numbers))


def pair_splits(pairs: Iterable[Pair]) -> dict[int, Split]:
    """By id. Pairs that share a text or a photo, even through other pairs, fall on the same side."""
    import numpy as np
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ids, owners, numbers = array("q"), array("q"), array("q")
    shown: list[tuple[int, Picture]] = []
    for pair in pairs:
        shown += [(len(ids), photo) for photo in pair.photos if photo]
        # Negative, so that a group goes by a photo if it has one, as a photo on its own does.
        numbers.extend(-1 - _number(sameness_key(text)) for text in pair.texts)
        owners.extend([len(ids)] * len(pair.texts))
        ids.append(pair.id)
    if not ids:
        return {}
    number_of = photo_numbers(photo for _, photo in shown)
    owners.extend(owner for owner, _ in shown)
    numbers.extend(number_of[photo] for _, photo in shown)
    distinct, nodes = np.unique(numbers, return_inverse=True)
    size = len(ids) + len(distinct)
    links = coo_array((np.ones(len(nodes), dtype=bool), (np.array(owners), nodes + len(ids))), shape=(size, size))
    count, groups = connected_components(links, directed=False)
    leaders = np.full(count, np.iinfo(np.int64).min)
    np.maximum.at(leaders, groups[len(ids) :], distinct)
    return dict(zip(ids, map(_split_of, leaders[groups[: len(ids)]].tolist()), strict=True))


def _number(key: str) -> int:
    return int(digest(key)[:15], 16)


def _split_of(number: int) -> Split:
    return Split.HELD_OUT if number % _ONE_IN == 0 else Split.TRAIN
