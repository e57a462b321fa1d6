"""What the tabs' forms share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.settings import Settings, resolve
from multimon_core.store.sessions import Session
from multimon_tui.triage.dialogs import Field, Outcome, confirmation

if TYPE_CHECKING:
    from multimon_tui.triage.screen import TriageScreen


def existing(name: str) -> str:
    if not name or not Path(name).expanduser().exists():
        raise InputError(f"{name} does not exist. Check the path." if name else "Give a path.")
    return name


def optional(name: str) -> str | None:
    return existing(name) if name else None


def number(text: str, name: str, least: float, most: float) -> float:
    try:
        if least <= float(text) <= most:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{name} is a number from {least:g} to {most:g}.")


def one_of(text: str, name: str, *choices: str) -> str:
    if text.lower() not in choices:
        raise InputError(f"{name} is {' or '.join(choices)}.")
    return text.lower()


def file_stem(screen: "TriageScreen[Any]") -> str:
    return re.sub(r"[^\w-]+", "-", screen.session.name)


def settings_with(screen: "TriageScreen[Any]", **flags: str | None) -> Settings:
    return resolve(screen.app.flags | flags, screen.session.get("settings"))


def model_fields(screen: "TriageScreen[Any]") -> list[Field]:
    """They start with the model that was last asked."""
    model, url = screen.session.get("last asked") or (screen.settings.model, screen.settings.model_url)
    return [
        Field("Model", model, "such as HuggingFaceTB/SmolVLM-256M-Instruct"),
        Field("Its server", url, "only for openai:MODEL"),
    ]


def asking(screen: "TriageScreen[Any]", model: str, url: str, **flags: str | None) -> Settings:
    if not model:
        raise InputError("Name a vision-language model, by id or folder, or as openai:MODEL.")
    settings = settings_with(screen, model=model, model_url=url, **flags)
    screen.session.set("last asked", [settings.model, url])
    return settings


def replacing_file(screen: "TriageScreen[Any]", path: Path, write: Callable[[], Outcome]) -> Outcome:
    if path.is_file():
        return screen.app.ask(confirmation(f"{path} exists", "Yes, replace it", write))
    return write()


def export_to(
    screen: "TriageScreen[Any]", path: Path, noun: str, export: Callable[[Session], dict[str, Any]]
) -> Outcome:
    async def write() -> None:
        result = await screen.app.in_thread("Exporting", screen.session, export)
        missing = f" {result.get('missing', 0):,} could not be read." * bool(result.get("missing"))
        counted = noun.removesuffix("s") if result["written"] == 1 else noun
        screen.status.say(f"Wrote {result['written']:,} {counted} to {path}, with a manifest.{missing}", 15)

    return replacing_file(screen, path, write)
