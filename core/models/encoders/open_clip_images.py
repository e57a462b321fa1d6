"""How an open_clip model's images are prepared. Its weights do not say, so something else must."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import open_clip
from open_clip import constants

from multimon_core.errors import InputError

_Channels = tuple[float, ...]


class Preprocessing(NamedTuple):
    """Its fields are those of open_clip's `preprocess_cfg`, with the same defaults: OpenAI's."""

    mean: _Channels = constants.OPENAI_DATASET_MEAN
    std: _Channels = constants.OPENAI_DATASET_STD
    interpolation: str = "bicubic"
    resize_mode: str = "shortest"

    @classmethod
    def of(cls, entries: Mapping[str, Any]) -> "Preprocessing":
        given = cls(**{key: entries[key] for key in cls._fields if entries.get(key) is not None})
        return given._replace(mean=_channels(given.mean), std=_channels(given.std))

    def __str__(self) -> str:
        mean, std = (" ".join(f"{value:.3g}" for value in values) for values in (self.mean, self.std))
        return f"mean {mean}, std {std}, {self.interpolation}, {self.resize_mode}"


FAMILIES = {
    "openai": Preprocessing(),
    "siglip": Preprocessing(constants.INCEPTION_MEAN, constants.INCEPTION_STD, "bicubic", "squash"),
    "clipa": Preprocessing(constants.IMAGENET_MEAN, constants.IMAGENET_STD, "bilinear", "squash"),
    "mobileclip": Preprocessing((0.0, 0.0, 0.0), (1.0, 1.0, 1.0), "bilinear", "shortest"),
}


def _channels(value: Any) -> _Channels:
    return tuple(map(float, value if isinstance(value, list | tuple) else [value] * 3))


def _published(architecture: str) -> dict[str, Preprocessing]:
    tags = open_clip.list_pretrained_tags_by_model(architecture)
    return {tag: Preprocessing.of(open_clip.get_pretrained_cfg(architecture, tag)) for tag in tags}


def stated_preprocessing(architecture: str, word: str) -> Preprocessing:
    """`word` is a family, or one of the architecture's tags."""
    known = FAMILIES | _published(architecture)
    if word not in known:
        raise InputError(f"@{word} names no way to prepare the images of {architecture}.\nUse {', '.join(known)}.")
    return known[word]


def likeliest_preprocessing(architecture: str) -> tuple[Preprocessing, str]:
    """With whose it is. A fine-tuned model keeps that of its first weights, and a new one gets OpenAI's."""
    ways = set(_published(architecture).values())
    if len(ways) == 1 and ways != {Preprocessing()}:
        return ways.pop(), f"the published {architecture}'s"
    return Preprocessing(), "OpenAI's"
