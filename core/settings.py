"""The models and thresholds of a job: flag, then environment, then session, then the settings file."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Self

from multimon_core.config.model_names import ServerRole, anchored, check_url, key_variable, parse_model_name
from multimon_core.config.options import Declared, InputPath, ModelId, Option, Role, option, options_of
from multimon_core.config.paths import config_folder
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError
from multimon_core.text.languages import ENGLISH, language_code

# What `auto` stands for. On English, the English models are smaller and quicker.
ENGLISH_MODELS = {
    "verifier": "cross-encoder/nli-deberta-v3-xsmall",
    "reference": "sentence-transformers/all-MiniLM-L6-v2",
}
MULTILINGUAL_MODELS = {
    "verifier": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "reference": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "encoder": "open_clip:ViT-L-14-quickgelu/openai",
        "reference": "sentence-transformers/paraphrase-distilroberta-base-v1",
        "llm": "openai:gpt-5.5",
        "rule": "paper",
    }
}


class Rule(StrEnum):
    VERIFIED = "verified"
    PAPER = "paper"


def _server(model: str, role: str) -> Any:
    return option(
        f"A server for {model} that speaks OpenAI's protocol. Its key goes in MULTIMON_{role}_KEY.",
        default="",
        empty="",
        label="Its server",
        hint="only for openai:MODEL",
        once=role == "ENCODER",
    )


class Settings(Declared):
    encoder: ModelId = option(
        "A Hugging Face id or folder, a diffusers pipeline (add /text_encoder_2 to choose), hf-hub:ID, "
        "open_clip:ARCH/TAG_OR_CHECKPOINT, or openai:MODEL, which may end with @URL.",
        default="google/siglip-base-patch16-224",
        hint="an id or folder, or openai:MODEL@URL",
    )
    encoder_url: str = _server("--encoder", "ENCODER")
    verifier: ModelId = option("An NLI cross-encoder, or auto for one that suits the language.", default="auto")
    reference: ModelId = option(
        "The sentence encoder for topics, groups and the paper's rule, or auto for one that suits the language.",
        default="auto",
    )
    language: str = option(
        "The texts' language, such as de or zh, where the detected one is wrong.",
        default="",
        empty="",
        metavar="CODE",
        hint="detected, or a code such as de",
    )
    negation: InputPath = option(
        "A file of further words of negation: one on each line, or lists as in a repair's negation.json.",
        default="",
        empty="",
        hint="optional: your own words of negation",
    )
    fluency: ModelId = option(
        "The small model that filters out nonsense, or none.", default="HuggingFaceTB/SmolLM2-135M-Instruct"
    )
    llm: ModelId = option(
        "The language model: local:ID, openai:MODEL, none, or local for one that suits the device.",
        default="local",
        label="Language model",
        hint="local, local:ID, openai:MODEL or none",
    )
    llm_url: str = _server("--llm or --vlm", "LLM")
    llm_timeout: float = option("Seconds to wait for a server's reply.", default=180.0)
    in_flight: int = option(
        "The most requests that a server is sent at once. Below that, Multimon finds the level that it takes.",
        default=64,
        least=1,
        most=512,
    )
    reply_tokens: int = option(
        "The tokens that a short answer gets at first; 0 for 300, or a few on a CPU.", default=0, least=0
    )
    caption_tokens: int = option("The tokens that a captioner under test gets at first.", default=60, least=1)
    most_reply_tokens: int = option(
        "The most tokens that an empty or cut-off reply gets when it is asked for again.", default=16_384, least=1
    )
    reasoning_effort: Literal["auto", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = option(
        "How hard a model on a server thinks; auto leaves it to the server.", default="auto"
    )
    thinking: bool = option("Let a local model think before it answers, where it has such a switch.", default=False)
    model: ModelId = option(
        "The model under test: an id or folder, or openai:MODEL.",
        default="",
        empty="",
        hint="an id or folder, or openai:MODEL",
    )
    model_url: str = _server("--model", "MODEL")
    classes: str = option(
        "The classes of a zero-shot classifier, separated by commas.",
        default="",
        empty="",
        commas=True,
        hint="only for a zero-shot classifier: cat, dog",
    )
    question: str = option("What a captioner is asked.", default="Describe this image in one sentence.")
    vlm: ModelId = option(
        "A vision-language model that helps, or writes missing captions: an id or folder, openai:MODEL, auto or none.",
        default="auto",
        empty="none",
        hint="none",
    )
    detector: ModelId = option(
        "An object detector, or none.", default="facebook/detr-resnet-50", empty="none", hint="none"
    )
    image_reference: ModelId = option("The model that tells blind pairs apart.", default="facebook/dinov2-small")
    generator: ModelId = option(
        "A diffusers pipeline by id or folder, or openai:MODEL.",
        default="",
        empty="",
        hint="a diffusers pipeline, or openai:MODEL",
    )
    generator_url: str = _server("--generator", "GENERATOR")
    inception: ModelId = option(
        "FID's weights: auto (if they are here), download, none, or their file.", default="auto", label="FID weights"
    )
    clip: ModelId = option(
        "OpenAI's CLIP ViT-B/32 for CLIPScore: an id or folder, or none.", default="open_clip:ViT-B-32-quickgelu/openai"
    )
    prompts: InputPath = option("A folder of prompt templates that override the bundled ones.", default="")
    rule: Rule = option("Who confirms a scraped pair: the verifier, or the published rule.", default=Rule.VERIFIED)
    min_similarity: float = option("A failure's least cosine.", default=0.88, least=-1, most=1)
    min_different: float = option("A failure's `different` lies above this.", default=0.5, least=0, most=1)
    device: str = option("auto (the GPU with most free memory), cpu, cuda (every GPU), cuda:N or mps.", default="auto")
    precision: Precision = option("What local models compute in. Use float32 if one overflows.", default=Precision.AUTO)
    ray: str = option("A Ray cluster to encode, search and verify on, as HOST:PORT.", default="", metavar="ADDRESS")
    seed: int = option("The seed of every random choice.", default=0, least=0, most=2**32 - 1)
    learn: bool = option("Whether the app learns an order from your labels.", default=True)
    idle_minutes: float = option("How long an idle worker keeps its models loaded.", default=10.0)
    theme: str = option("The app's colours.", default="textual-dark")
    graphics: Literal["auto", "kitty", "sixel", "cells"] = option("How the app draws pictures.", default="auto")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language:
            object.__setattr__(self, "language", language_code(self.language))
        if not parse_model_name(self.llm).is_valid_llm:
            raise InputError(f"--llm {self.llm} names no language model. Use local:ID, openai:MODEL or none.")
        for role in ServerRole:
            if url := getattr(self, f"{role}_url"):
                check_url(f"--{role}-url", url, key_variable(role))

    def suited_to(self, language: str) -> Self:
        """With the verifier and the reference named, where they were left to the language."""
        models: dict[str, Any] = ENGLISH_MODELS if language == ENGLISH else MULTILINGUAL_MODELS
        return replace(self, **{role: name for role, name in models.items() if getattr(self, role) == "auto"})


NAMES = tuple(options_of(Settings))
# A preset is given as a setting is, and stands for several.
OPTIONS = {
    **options_of(Settings),
    "preset": Option("`paper`: the published models and rule.", default=None, name="preset", choices=tuple(PRESETS)),
}
# Settings that go together, for `JobKind.settings`.
ENCODER = ("encoder", "encoder_url", "preset")
SCORING = (*ENCODER, "verifier", "reference", "language", "min_similarity", "min_different")
REPLIES = ("in_flight", "reply_tokens", "most_reply_tokens", "reasoning_effort", "thinking")
LANGUAGE_MODEL = ("llm", "llm_url", "prompts", *REPLIES)
MODEL = ("model", "model_url")
HELPER = ("vlm", "llm_url")
# For a table of captions, or a folder of photos whose captions are to be written.
CAPTIONS = (*HELPER, "language", "negation")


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
    _carry_encoder_url(chosen, remembered)
    for role in (ServerRole.LLM, ServerRole.MODEL, ServerRole.GENERATOR):
        if chosen.get(role, remembered.get(role)) != remembered.get(role):
            # A session's server goes with the session's model: naming another model must not reach it unasked.
            remembered.pop(f"{role}_url", None)
    in_file = {name: _typed(name, value, str(settings_file())) for name, value in _read_file().items()}
    merged = in_file | remembered
    merged |= {name: _typed(name, value, "the options or environment") for name, value in chosen.items()}
    if (encoder := parse_model_name(merged.get("encoder", ""))).is_served:
        if not encoder.url and (url := merged.get("encoder_url")):
            check_url("--encoder-url", url, key_variable(ServerRole.ENCODER))
            merged["encoder"] = encoder.at(url).text
        # The key goes to `encoder_url`. A remembered name may come from a stranger's manifest, so it cannot set that.
        if not merged.get("encoder_url") and ("encoder" in chosen or "encoder" not in remembered):
            merged["encoder_url"] = encoder.url
    for name in merged:
        if OPTIONS[name].role in (Role.MODEL, Role.INPUT):
            merged[name] = anchored(merged[name])
    return Settings(**merged)


def _carry_encoder_url(chosen: dict[str, Any], remembered: dict[str, Any]) -> None:
    """A remembered encoder's name holds its server. That goes with its model, until another address is given."""
    known = parse_model_name(remembered.get("encoder", ""))
    named = parse_model_name(str(chosen.get("encoder", "")))
    if known.url and named == known.at(""):
        del chosen["encoder"]
    if "encoder" not in chosen:
        is_named_anew = named.is_served or chosen.get("encoder_url") != remembered.get("encoder_url")
        if known.is_served and chosen.get("encoder_url") and is_named_anew:
            remembered["encoder"] = known.at("").text
    elif named.is_served and named != known:
        remembered.pop("encoder_url", None)


def _typed(name: str, value: Any, source: str) -> Any:
    if name not in NAMES:
        raise InputError(f"There is no setting {name} (in {source}). The settings are {', '.join(NAMES)}.")
    return OPTIONS[name].parse(value, called=f"The setting {name} in {source}")


def _read_file() -> dict[str, Any]:
    try:
        return tomllib.loads(settings_file().read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {settings_file()}: {error}. Mend or remove it.") from None
