"""The models and thresholds of a job: flag, then environment, then session, then the settings file."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from multimon_core.config.model_names import anchored, parse_model_name
from multimon_core.config.paths import config_folder
from multimon_core.errors import InputError

RULES = ("verified", "paper")
GRAPHICS = ("auto", "kitty", "sixel", "cells")
# The models that can be on a server. Each has a setting for its address, and a variable for its key.
SERVED = ("llm", "model", "generator")
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "encoder": "open_clip:ViT-L-14-quickgelu/openai",
        "reference": "sentence-transformers/paraphrase-distilroberta-base-v1",
        "llm": "openai:gpt-4",
        "rule": "paper",
    }
}


@dataclass(frozen=True)
class Settings:
    encoder: str = "google/siglip-base-patch16-224"
    verifier: str = "cross-encoder/nli-deberta-v3-xsmall"
    reference: str = "sentence-transformers/all-MiniLM-L6-v2"
    fluency: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    llm: str = "local"
    llm_url: str = ""
    llm_timeout: float = 180.0
    model: str = ""
    model_url: str = ""
    classes: str = ""
    question: str = "Describe this image in one sentence."
    vlm: str = "auto"
    detector: str = "facebook/detr-resnet-50"
    image_reference: str = "facebook/dinov2-small"
    generator: str = ""
    generator_url: str = ""
    inception: str = "auto"
    clip: str = "open_clip:ViT-B-32-quickgelu/openai"
    prompts: str = ""
    rule: str = "verified"
    min_similarity: float = 0.88
    min_different: float = 0.5
    device: str = "auto"
    ray: str = ""
    seed: int = 0
    learn: bool = True
    idle_minutes: float = 10.0
    theme: str = "textual-dark"
    graphics: str = "auto"

    def __post_init__(self) -> None:
        if not parse_model_name(self.llm).is_valid_llm:
            raise InputError(f"--llm {self.llm} names no language model. Use local:ID, openai:MODEL or none.")
        for role in SERVED:
            if url := getattr(self, f"{role}_url"):
                _check_url(f"--{role}-url", url, key_variable(role))
        if self.graphics not in GRAPHICS:
            raise InputError(f"The setting graphics is one of {', '.join(GRAPHICS)}, not {self.graphics}.")
        if self.rule not in RULES:
            raise InputError(f"There is no rule {self.rule}. Use {' or '.join(RULES)}.")
        if not (-1 <= self.min_similarity <= 1 and 0 <= self.min_different <= 1):
            raise InputError("min_similarity must lie from -1 to 1, and min_different from 0 to 1.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must lie from 0 to {2**32 - 1}.")

    def is_failure(self, similarity: float, different: float) -> bool:
        return similarity >= self.min_similarity and different > self.min_different


_TYPES: dict[str, type] = {field.name: type(field.default) for field in fields(Settings)}
_MAY_BE_PATHS = (
    "encoder", "verifier", "reference", "fluency", "llm", "prompts", "model", "vlm", "detector", "image_reference",
    "generator", "inception", "clip",
)  # fmt: skip
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
NAMES = tuple(_TYPES)


def key_variable(role: str) -> str:
    return f"MULTIMON_{role.upper()}_KEY"


def settings_file() -> Path:
    return config_folder() / "settings.toml"


def resolve(flags: Mapping[str, Any] | None = None, session: Mapping[str, Any] | None = None) -> Settings:
    """Merge every source. `flags` may hold a `preset`, and None for what was not given."""
    given = {name: value for name, value in (flags or {}).items() if value is not None}
    preset = given.pop("preset", None)
    if preset is not None and preset not in PRESETS:
        raise InputError(f"There is no preset {preset}. Use {' or '.join(PRESETS)}.")
    environment = {name: value for name in NAMES if (value := os.environ.get(f"MULTIMON_{name.upper()}"))}
    remembered = dict(session or {})
    chosen = environment | PRESETS.get(preset, {}) | given
    for role in SERVED:
        if chosen.get(role, remembered.get(role)) != remembered.get(role):
            # A session's server goes with the session's model: naming another model must not reach it unasked.
            remembered.pop(f"{role}_url", None)
    merged = {name: _typed(name, value, str(settings_file())) for name, value in _read_file().items()} | remembered
    merged |= {name: _typed(name, value, "the options or environment") for name, value in chosen.items()}
    for name in _MAY_BE_PATHS:
        if name in merged:
            merged[name] = anchored(merged[name])
    return Settings(**merged)


def _typed(name: str, value: Any, source: str) -> Any:
    if name not in _TYPES:
        raise InputError(f"There is no setting {name} (in {source}). The settings are {', '.join(NAMES)}.")
    try:
        return _TRUTH[str(value).lower()] if _TYPES[name] is bool else _TYPES[name](value)
    except (TypeError, ValueError, KeyError):
        wanted = "true or false" if _TYPES[name] is bool else "a number"
        raise InputError(f"The setting {name} in {source} must be {wanted}, not {value!r}.") from None


def _read_file() -> dict[str, Any]:
    try:
        return tomllib.loads(settings_file().read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {settings_file()}: {error}. Mend or remove it.") from None


def _check_url(flag: str, url: str, variable: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"{flag} must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError(f"{flag} is stored, so it cannot hold a password or a query. Set {variable} instead.")
