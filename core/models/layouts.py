"""Which library an id or folder was saved by. The name does not say, so its files must."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from multimon_core.config.model_names import (
    HF_HUB,
    LOCAL_DIR,
    OPEN_CLIP_CONFIG,
    PIPELINE_INDEX,
    TEXT_ENCODER_PART,
    ModelName,
    Provider,
    pipeline_and_part,
)
from multimon_core.errors import ModelError
from multimon_core.models.downloads import fetched_file, file_on_disk, has_tokenizer, is_path


def with_its_library(name: ModelName, ask_hub: bool = True) -> ModelName:
    """The name, with the provider that can open it. Files that are on disk decide before the hub is asked."""
    if name.provider is not Provider.HUGGING_FACE:
        return name
    path, (pipeline, part) = Path(name.model), pipeline_and_part(name.model)
    if part and not has_tokenizer(path):
        return replace(name, provider=Provider.DIFFUSERS, model=pipeline, part=part)
    provider = Provider.OPEN_CLIP if path.is_file() else _saved_by(name.model, file_on_disk)
    if provider is None and ask_hub and not path.exists() and not is_path(name.model):
        provider = _saved_by(name.model, fetched_file)
    if provider is Provider.OPEN_CLIP:
        return replace(name, provider=provider, architecture=LOCAL_DIR if path.exists() else HF_HUB)
    return replace(name, provider=provider or name.provider)


def _saved_by(source: str, find: Callable[[str, str], Path | None]) -> Provider | None:
    """Where a model comes in two formats, that of transformers is taken. timm's config.json has no model_type."""
    config = find(source, "config.json")
    if config and "model_type" in json.loads(config.read_bytes()):
        return Provider.HUGGING_FACE
    if find(source, PIPELINE_INDEX):
        return Provider.DIFFUSERS
    if find(source, OPEN_CLIP_CONFIG):
        return Provider.OPEN_CLIP
    return Provider.HUGGING_FACE if config else None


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


def chosen_part(name: ModelName, parts: list[str]) -> str:
    """The text encoder that the name asks for, or else the pipeline's first."""
    if not parts:
        raise ModelError(f"The pipeline {name.model} has no text encoder.\nChoose one that draws from a text.")
    if name.part and name.part not in parts:
        raise ModelError(
            f"The pipeline {name.model} has no {name.part}. It has {', '.join(parts)}.\n"
            f"Name one of those, as in {name.model}/{parts[-1]}."
        )
    return name.part or parts[0]
