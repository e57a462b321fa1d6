"""The words of negation of a corpus's language: the bundled ones, with the user's own."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError, first_line
from multimon_core.models.query_correction import Language
from multimon_core.text.languages import ENGLISH

_BUNDLED = Path(__file__).with_name("model-written-negation.json")


def negation_languages(code: str = ENGLISH, own_file: str = "") -> list[Language]:
    """This language first, and then any other that the user's file names.

    The rest stay out, since one language's "no" is another's "in the".
    """
    bundled = json.loads(_BUNDLED.read_bytes())["languages"]
    try:
        own = _read(Path(own_file), code, bundled.get(code, {})) if own_file else {}
        codes = dict.fromkeys([code, *own])
        return [Language(one, _merged(bundled.get(one, {}), own.get(one, {}))) for one in codes]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(
            f"Cannot read --negation {own_file}: {cause}.\n"
            "Give a UTF-8 file with a word or phrase on each line, or a .json file like a repair's negation.json."
        ) from None


def write_languages(file: Path, languages: Sequence[Language]) -> None:
    """With the note on each list, for whoever edits the file."""
    document = json.loads(_BUNDLED.read_bytes()) | {"languages": {one.code: one.lists for one in languages}}
    file.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _read(file: Path, code: str, bundled: Mapping[str, Any]) -> dict[str, Any]:
    """A plain list's words deny on the same side as the language's bundled ones."""
    text = file.read_text(encoding="utf-8-sig")
    if file.suffix.lower() == ".json":
        return dict(json.loads(text)["languages"].items())
    if not (cues := [line.strip() for line in text.splitlines() if line.strip()]):
        raise ValueError("it holds no words")
    return {code: {"denies_last" if "denies_last" in bundled and "denies_next" not in bundled else "denies_next": cues}}


def _merged(bundled: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """A word that the user lists loses any other role that it has."""
    for name, entries in own.items():
        if not isinstance(entries, dict if name == "means" else list):
            raise ValueError(f"{name} is not {'an object' if name == 'means' else 'a list'}")
        texts = [*entries, *entries.values()] if isinstance(entries, dict) else entries
        if not all(isinstance(text, str) and text.strip() for text in texts):
            raise ValueError(f"{name} holds something that is no word")
    taken = {entry.lower() for entries in own.values() for entry in entries}
    merged: dict[str, Any] = {}
    for name in dict.fromkeys([*bundled, *own]):
        if name == "means":
            merged[name] = bundled.get(name, {}) | own.get(name, {})
        else:
            kept = [entry for entry in bundled.get(name, ()) if entry.lower() not in taken]
            merged[name] = [*kept, *own.get(name, ())]
    return merged
