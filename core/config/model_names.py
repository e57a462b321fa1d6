"""The ways to name a model, such as `openai:gpt-4o` or `open_clip:ViT-B-32/laion2b_s34b_b79k`."""

import os
import re
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import urlsplit

from multimon_core.errors import InputError


class Provider(StrEnum):
    """Who opens a model. Each comment shows how its names are written."""

    HUGGING_FACE = "hugging_face"  # ID or FOLDER, with no prefix; a pipeline's may end with /text_encoder_2
    LOCAL = "local"  # local:ID, or local alone for the language model that suits the device
    OPENAI = "openai"  # openai:MODEL, on any server with OpenAI's protocol; an encoder's may end with @URL
    OPEN_CLIP = "open_clip"  # open_clip:ARCHITECTURE[@PREPROCESSING]/TAG_OR_CHECKPOINT, hf-hub:ID or local-dir:FOLDER
    PYTHON = "python"  # python:FILE.py:FUNCTION or python:MODULE:FUNCTION
    NONE = "none"  # none, or nothing at all


# What open_clip takes in place of an architecture, where a configuration comes with the weights.
HF_HUB, LOCAL_DIR = "hf-hub", "local-dir"
OPEN_CLIP_CONFIG = "open_clip_config.json"
# The file that lists a diffusers pipeline's parts, and the names of those that encode text.
PIPELINE_INDEX = "model_index.json"
TEXT_ENCODER_PART = re.compile(r"text_encoder(_\d+)?")
# A server's own names for its models may hold an @ too.
_BEFORE_URL = re.compile(r"@(?=\w+://|[\w.-]+:\d+(?:/|$))")


class ServerRole(StrEnum):
    """The settings that may name a served model. Each has its own address and its own key."""

    ENCODER = "encoder"
    LLM = "llm"
    MODEL = "model"
    GENERATOR = "generator"


@dataclass(frozen=True)
class ModelName:
    # The whole name, as it is shown and stored.
    text: str
    provider: Provider
    # What the provider looks up: a hub id, a path, a server's model, an open_clip tag or a Python module.
    model: str = ""
    # Only for open_clip.
    architecture: str = ""
    preprocessing: str = ""
    # Only for Python.
    function: str = ""
    # Only for a served encoder. With it, the name means the same in any session, export or folder.
    url: str = ""

    def __str__(self) -> str:
        """For messages, where a local language model goes by its id."""
        return self.model if self.provider is Provider.LOCAL else self.text

    @property
    def is_served(self) -> bool:
        return self.provider is Provider.OPENAI

    def at(self, url: str) -> "ModelName":
        """The same served model on this server. Without an address it is OpenAI's."""
        return parse_model_name(f"{Provider.OPENAI}:{self.model}" + (f"@{url.rstrip('/')}" if url else ""))

    @property
    def is_valid_llm(self) -> bool:
        """Whether the setting `llm` accepts it."""
        if self.text in ("none", "local"):
            return True
        return self.provider in (Provider.LOCAL, Provider.OPENAI) and bool(self.model)

    @property
    def may_be_path(self) -> bool:
        """Whether `model` means a file or folder, if there is one of that name."""
        if self.provider is Provider.PYTHON:
            return self.model.endswith(".py")
        is_remote = self.is_served or self.architecture == HF_HUB
        return bool(self.model) and not is_remote and self.text not in ("auto", "download")


def parse_model_name(text: str) -> ModelName:
    """Never fails: whether there is such a model is found out when it is opened."""
    if text in ("", "none"):
        return ModelName(text, Provider.NONE)
    if text == "local":
        return ModelName(text, Provider.LOCAL)
    scheme, _, source = text.removeprefix(f"{Provider.OPEN_CLIP}:").partition(":")
    if scheme in (HF_HUB, LOCAL_DIR) and source:
        return ModelName(text, Provider.OPEN_CLIP, source, architecture=scheme)
    match text.split(":", 1):
        case [Provider.LOCAL, model]:
            return ModelName(text, Provider.LOCAL, model)
        case [Provider.OPENAI, rest]:
            model, *url = _BEFORE_URL.split(rest, maxsplit=1)
            return ModelName(text, Provider.OPENAI, model, url="".join(url))
        case [Provider.OPEN_CLIP, rest]:
            architecture, _, weights = rest.partition("/")
            architecture, _, preprocessing = architecture.partition("@")
            return ModelName(text, Provider.OPEN_CLIP, weights, architecture, preprocessing)
        case [Provider.PYTHON, rest]:
            source, _, function = rest.rpartition(":")
            return ModelName(text, Provider.PYTHON, source, function=function)
    return ModelName(text, Provider.HUGGING_FACE, text)


def pipeline_and_part(source: str) -> tuple[str, str]:
    """An id or folder, apart from an ending such as /text_encoder_2. The second is empty if it has none."""
    pipeline, _, part = source.rstrip("/").rpartition("/")
    if TEXT_ENCODER_PART.fullmatch(part) and ("/" in pipeline or os.path.isdir(source)):
        return pipeline or ".", part
    return source, ""


def key_variable(role: str) -> str:
    return f"MULTIMON_{role.upper()}_KEY"


def check_url(called: str, url: str, variable: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"{called} must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError(f"{called} is stored, so it cannot hold a password or a query. Set {variable} instead.")


def anchored(name: str) -> str:
    """A model's name with any local path in it made absolute, since the worker and later commands run elsewhere."""
    parsed = parse_model_name(name)
    if parsed.url:
        check_url(f"The server of {parsed.at('')}", parsed.url, key_variable(ServerRole.ENCODER))
        return parsed.at(parsed.url).text
    path = os.path.expanduser(parsed.model)
    if not parsed.may_be_path or not os.path.exists(path):
        return name
    if parsed.provider is Provider.PYTHON:
        return f"python:{os.path.abspath(path)}:{parsed.function}"
    return name.removesuffix(parsed.model) + os.path.abspath(path)
