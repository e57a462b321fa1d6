"""The text encoders of a diffusers pipeline. They are transformers models, so diffusers itself is not needed.

A denoiser reads a state for every token. To compare two texts, each encoder here gives one vector, and says which.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import PIPELINE_INDEX, TEXT_ENCODER_PART, ModelName, pipeline_and_part
from multimon_core.errors import InputError, ModelError
from multimon_core.models.downloads import fetched_file, file_on_disk, has_tokenizer, is_path
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.clip import ClipEncoder
from multimon_core.models.encoders.families import EncoderFamily, SavedModel, WeightsLocation
from multimon_core.models.encoders.tokenizing import Tokens, cut_to
from multimon_core.models.loading import Files, refuse_unrunnable

_LONGEST = 512


class Reading(NamedTuple):
    """How a pipeline hands a prompt to T5, by default."""

    tokens: int | None = None
    # Whether it pads to that many tokens and masks none of them, which changes every state.
    unmasked: bool = False
    lower_case: bool = False


# By the start of the pipeline's class. The first that fits holds.
_READINGS = {
    **dict.fromkeys(("Flux", "VisualCloze"), Reading(512, unmasked=True)),
    "StableDiffusion3": Reading(256, unmasked=True),
    **dict.fromkeys(("CogVideoX", "ConsisID"), Reading(226, unmasked=True)),
    "CogView3Plus": Reading(224, unmasked=True),
    **dict.fromkeys(("LTXPipeline", "LTXImageToVideo"), Reading(128, unmasked=True)),
    "PixArtSigma": Reading(300, lower_case=True),
    **dict.fromkeys(("PixArtAlpha", "Latte"), Reading(120, lower_case=True)),
    "IF": Reading(77, lower_case=True),
    **dict.fromkeys(("AuraFlow", "Mochi", "LTXCondition"), Reading(256)),
    **dict.fromkeys(("Kandinsky3", "HiDream"), Reading(128)),
}


class T5Encoder(TextEncoder):
    def __init__(self, name: str, device: torch.device, config: Any, files: Files, reading: Reading) -> None:
        padded_to = reading.tokens if reading.unmasked else None
        super().__init__(name, files.revision, device, cpu_batch=4 if padded_to else 32)
        self._files, self._tokenizer, self._padded_to = files, files.tokenizer(), padded_to
        self._context = reading.tokens or min(self._tokenizer.model_max_length, _LONGEST)
        self._lower_case = reading.lower_case
        self.dimension, self.design = config.d_model, config.model_type
        self.vector = "the mean of the last layer's states over the text's own tokens"
        if padded_to:
            self.design += f" padded to {padded_to}"
            self.vector += f", read with padding to {padded_to} as in the pipeline"
        elif reading.tokens:
            self.vector += f", {'in lower case and ' if reading.lower_case else ''}cut at {reading.tokens} tokens"

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        read = [text.lower().strip() for text in texts] if self._lower_case else texts
        return cut_to(self._tokenizer, read, self._context)

    def _load(self) -> Any:
        model = speed_up(self._files.weights(transformers.AutoModelForTextEncoding, self.device, self.dtype))

        def forward(inputs: Any) -> torch.Tensor:
            ids, own = inputs["input_ids"].to(self.device), inputs["attention_mask"].to(self.device)
            states = model(input_ids=ids, attention_mask=None if self._padded_to else own).last_hidden_state
            return states.float().masked_fill(own[..., None] == 0, 0).sum(1) / own.sum(1, keepdim=True)

        return forward

    def _prepare(self, texts: Sequence[str]) -> Any:
        rows = [list(tokens.ids) for tokens in self.tokenize(texts)]
        padding = "max_length" if self._padded_to else "longest"
        return self._tokenizer.pad(
            {"input_ids": rows}, padding, self._padded_to, padding_side="right", return_tensors="pt"
        )


def _open_text_encoder(name: ModelName, device: torch.device) -> TextEncoder:
    source, asked = _as_named(name)
    pipeline, parts = pipeline_parts(source)
    part = _chosen_part(source, asked, parts)
    files = Files(source, part, part.replace("text_encoder", "tokenizer"), PIPELINE_INDEX)
    for folder in (files.weights_folder, files.tokenizer_folder):
        if Path(source).is_dir() and not Path(source, folder).is_dir():
            raise ModelError(f"{source} has no folder {folder}.\nCopy it there from the original pipeline.")
    refuse_unrunnable(f"{source}/{part}", files.stated_config())
    config = files.config()
    others = " or ".join(f"/{other}" for other in parts if other != part)
    choice = f" For another of its encoders, end the pipeline's name with {others}." if others else ""
    encoder: TextEncoder
    if config.model_type == "clip_text_model":
        # SDXL takes nothing from its first encoder's last layer. Of its second it also takes the pooled vector.
        is_first_of_sdxl = part == "text_encoder" and pipeline.startswith(("StableDiffusionXL", "AnimateDiffSDXL"))
        encoder = ClipEncoder(name, device, files, skips_last_layer=is_first_of_sdxl)
        encoder.vector = encoder.vector or "the projection of the last layer's state at the end token"
    elif config.model_type in ("t5", "mt5", "umt5"):
        reading = next((one for start, one in _READINGS.items() if pipeline.startswith(start)), Reading())
        encoder = T5Encoder(name.text, device, config, files, reading)
    else:
        raise ModelError(
            f"The {part} of {source} is a {config.model_type} model, and only a pipeline's CLIP and T5 encoders "
            f"can be tested.\nTo test this pipeline, draw pairs with it: multimon pictures draw.{choice}"
        )
    encoder.vector = f"{part}: {encoder.vector}"
    encoder.remark = (
        f"Texts are compared by one vector of {source}, from {encoder.vector}. The denoiser also reads each "
        f"token's state, so it may tell apart what this vector does not.{choice}"
    )
    return encoder


def _refuse_images(name: ModelName, device: torch.device) -> NoReturn:
    raise InputError(
        f"{name} is a pipeline's text encoder, and has no image tower to compare its vectors with.\n"
        "For work on images, choose a CLIP or SigLIP model as --encoder."
    )


def pipeline_parts(source: str) -> tuple[str, list[str]]:
    """A pipeline's class, and the folders of its text encoders. A folder without an index has no class."""
    if index := fetched_file(source, PIPELINE_INDEX):
        entries = json.loads(index.read_bytes())
        # A part that was left out is listed as [null, null].
        parts = [part for part, entry in entries.items() if TEXT_ENCODER_PART.fullmatch(part) and entry and entry[0]]
        return entries.get("_class_name", ""), sorted(parts)
    if not Path(source).is_dir():
        raise FileNotFoundError("there is no such folder" if is_path(source) else f"it has no {PIPELINE_INDEX}")
    return "", sorted(path.name for path in Path(source).iterdir() if TEXT_ENCODER_PART.fullmatch(path.name))


def _as_named(name: ModelName) -> WeightsLocation:
    """The pipeline, and the part that the name ends with, if any. A folder with a tokenizer is a model of its own."""
    if has_tokenizer(Path(name.model)):
        return WeightsLocation(name.model)
    return WeightsLocation(*pipeline_and_part(name.model))


def _chosen_part(source: str, asked: str, parts: list[str]) -> str:
    """The text encoder that the name asks for, or else the pipeline's first."""
    if not parts:
        raise ModelError(f"The pipeline {source} has no text encoder.\nChoose one that draws from a text.")
    if asked and asked not in parts:
        raise ModelError(
            f"The pipeline {source} has no {asked}. It has {', '.join(parts)}.\n"
            f"Name one of those, as in {source}/{parts[-1]}."
        )
    return asked or parts[0]


def _weights(name: ModelName) -> WeightsLocation:
    source, asked = _as_named(name)
    is_here = Path(source).exists() or file_on_disk(source, PIPELINE_INDEX)
    return WeightsLocation(source, _chosen_part(source, asked, pipeline_parts(source)[1]) if is_here else asked)


def _recognizes(saved: SavedModel) -> bool:
    """Where a model also comes in the transformers format, that is taken."""
    if saved.is_id_or_path and _as_named(saved.name).part:
        return True
    return not saved.model_type and bool(saved.file(PIPELINE_INDEX))


FAMILY = EncoderFamily(_recognizes, _open_text_encoder, _refuse_images, weights=_weights)
