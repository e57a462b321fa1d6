"""A cell as a text, or as the list or the conversation that it holds."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from multimon_core.errors import InputError
from multimon_core.readers.records import Record
from multimon_core.text.strings import MAX_TEXT_CHARACTERS, storable

# A list as pandas or NumPy saves it. "[red] light" and "[1]" are texts.
_SAVED_LIST = re.compile(r"""\s*\[\s*(?:\{?['"].*)?\]\s*""", re.DOTALL)
_TEXT_KEYS = ("raw", "caption", "value", "content", "text")
_OTHER_SPEAKERS = ("human", "user", "system", "tool")


def checked_text(value: Any, where: str) -> str:
    """A cell as a text that can be stored."""
    if isinstance(value, dict | list | bytes):
        raise InputError(f"{where}, holds {type(value).__name__} data where a text should be. Choose another column.")
    text = "" if value is None or value != value else str(value)
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"{where}, has a text of {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. Split it."
        )
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise InputError(f"{where}, holds half of a UTF-16 character (a lone surrogate). Mend that text.")
    return text


def text_of(record: Record, role: str) -> str:
    return checked_text(record.get(role), record.where).strip()


def filled(record: Record, role: str) -> str:
    if not (text := text_of(record, role)):
        raise InputError(f"{record.where}, has no {role}. Fill it in, or remove the row.")
    return text


def structure(value: Any, where: str) -> Any:
    """A list or mapping, also one that was saved as its JSON or Python text. Anything else comes back as it is."""
    if not (isinstance(value, str) and value.strip().startswith(("[", "{"))):
        return value
    with suppress(ValueError, RecursionError, MemoryError):
        return json.loads(value)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy prints arrays without commas, and Python would join those items into one.
        return ast.literal_eval(re.sub(r"(?<=[^\\,\s\[]['\"])\s+(?=['\"])", ", ", value.strip()))
    raise InputError(f"{where}, has {value[:40]!r}, which is not a whole list. Write it as JSON.")


def names_in(value: Any, where: str) -> list[str]:
    """Short names: a list, or a text with commas, semicolons or bars between them."""
    items = structure(value, where)
    if not isinstance(items, list):
        items = re.split(r"[,;|\n]", checked_text(items, where))
    return list(dict.fromkeys(filter(None, (" ".join(checked_text(item, where).split()) for item in items))))


def texts_in(value: Any, where: str) -> list[str]:
    """The text of a cell, or those of a list, of a list of sentences, or of a model's turns in a conversation."""
    items = saved_list(value, where)
    return [checked_text(_text_of(item), where) for item in items if _is_said_by_the_model(item)]


def are_plain_texts(values: list[Any]) -> bool:
    """A quick test of a whole column. If it passes, each cell is its own only text."""
    if set(map(type, values)) != {str} or max(map(len, values)) > MAX_TEXT_CHARACTERS:
        return False
    joined = "".join(values)
    has_lists = "[" in joined and any(map(_SAVED_LIST.fullmatch, values))
    return not has_lists and (joined.isascii() or storable(joined) == joined)


def with_texts(value: Any, texts: list[str], where: str) -> Any:
    """The cell in its own shape, with these in the places of its `texts_in`."""
    items, remaining = saved_list(value, where), iter(texts)
    changed = [_with_text(item, next(remaining)) if _is_said_by_the_model(item) else item for item in items]
    return changed if items != [value] else changed[0]


def saved_list(value: Any, where: str) -> list[Any]:
    """The items of a list, also as pandas saves one. Any other cell is its own only item."""
    if isinstance(value, str) and _SAVED_LIST.fullmatch(value):
        # A caption may merely open with a bracket and a quote.
        with suppress(InputError):
            value = structure(value, where)
    return value if isinstance(value, list) else [value]


def _is_said_by_the_model(item: Any) -> bool:
    """True of anything that is no turn of a conversation."""
    speaker = item.get("from", item.get("role")) if isinstance(item, dict) else None
    return str(speaker).casefold() not in _OTHER_SPEAKERS


def _text_key(item: Any) -> str | None:
    return next((key for key in _TEXT_KEYS if key in item), None) if isinstance(item, dict) else None


def _text_of(item: Any) -> Any:
    if not (key := _text_key(item)):
        return item
    # A chat message may come in parts, of which some are images.
    parts = item[key]
    if key == "content" and isinstance(parts, list):
        return " ".join(str(part["text"]) for part in parts if isinstance(part, dict) and part.get("text"))
    return parts


def _with_text(item: Any, text: str) -> Any:
    key = _text_key(item)
    if key is None:
        return text
    return item if str(_text_of(item)).strip() == text.strip() else item | {key: text}
