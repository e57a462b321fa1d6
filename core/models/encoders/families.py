"""The families of encoders, and which of them a name belongs to.

A family is one file of this folder, which ends with `FAMILY = EncoderFamily(...)`, and one line in `FAMILIES`.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from multimon_core.config.model_names import ModelName, Provider
from multimon_core.models.downloads import fetched_file, file_on_disk, json_in
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
from multimon_core.models.loading import refuse_other_formats, refuse_unrunnable

# The first that recognizes a model opens it, so the particular stand before the general. A file is imported only
# when those before it have declined, since some libraries take seconds to import.
FAMILIES = [
    "corrected",
    "pipelines",
    "sentence",
    "siglip",
    "clip",
    "dinov2",
    "two_towers",
    "one_tower",
    "open_clip",
]
# It tries what none recognizes, and its library says what is wrong.
_LAST_RESORT = "one_tower"


@dataclass(frozen=True)
class SavedModel:
    """What a family recognizes a model by. A plain id or folder does not say which library saved it; its files do."""

    name: ModelName
    find: Callable[[str, str], Path | None]
    # Whether a query correction in its folder is passed over, for the weights beside it.
    uncorrected: bool = False

    @property
    def is_id_or_path(self) -> bool:
        """Whether the name has no prefix."""
        return self.name.provider is Provider.HUGGING_FACE

    def file(self, file: str) -> Path | None:
        return self.find(self.name.model, file) if self.is_id_or_path else None

    @property
    def model_type(self) -> str:
        """Empty unless it is in the transformers format. timm's config.json has no model_type."""
        return json_in(self.file("config.json")).get("model_type", "")


class WeightsLocation(NamedTuple):
    # A hub id or a path.
    source: str
    # The folder within it, where it holds several models.
    part: str = ""


@dataclass(frozen=True)
class EncoderFamily:
    """A repair can train the family if its text encoder is a `RepairableEncoder`."""

    recognizes: Callable[[SavedModel], bool]
    text_encoder: Callable[[ModelName, torch.device], TextEncoder]
    image_encoder: Callable[[ModelName, torch.device], ImageEncoder]
    # Whether --model takes it for a zero-shot classifier without asking transformers what it is.
    is_zero_shot: bool = False
    # For `doctor`, which downloads nothing: where the weights are, and a warning of what has to be assumed of them.
    weights: Callable[[ModelName], WeightsLocation] = lambda name: WeightsLocation(name.model)
    assumption: Callable[[ModelName], str] = lambda name: ""


def family_of(name: ModelName, ask_hub: bool = True, uncorrected: bool = False) -> EncoderFamily:
    """Files that are on disk decide before the hub is asked."""
    on_disk = SavedModel(name, file_on_disk, uncorrected)
    family = _first_to_recognize(on_disk)
    if family is None and ask_hub and not on_disk.file("config.json"):
        family = _first_to_recognize(SavedModel(name, fetched_file, uncorrected))
    return family or _imported(_LAST_RESORT)


def open_text_encoder(name: ModelName, device: torch.device) -> TextEncoder:
    return _runnable_family(name).text_encoder(name, device)


def open_image_encoder(name: ModelName, device: torch.device) -> ImageEncoder:
    return _runnable_family(name).image_encoder(name, device)


def _runnable_family(name: ModelName) -> EncoderFamily:
    family, saved = family_of(name), SavedModel(name, file_on_disk)
    if saved.is_id_or_path:
        refuse_other_formats(name.model)
    if saved.model_type:
        refuse_unrunnable(name.text, json_in(saved.file("config.json")))
    return family


def _first_to_recognize(saved: SavedModel) -> EncoderFamily | None:
    return next((family for family in map(_imported, FAMILIES) if family.recognizes(saved)), None)


def _imported(file: str) -> EncoderFamily:
    return importlib.import_module(f"{__package__}.{file}").FAMILY
