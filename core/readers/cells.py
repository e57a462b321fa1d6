"""Cells that hold more than one plain text."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from multimon_core.errors import InputError
from multimon_core.readers.columns import Record
from multimon_core.readers.tables import checked_text


def text_of(record: Record, field: str) -> str:
    return checked_text(record.fields.get(field), record.where).strip()


def filled(record: Record, field: str) -> str:
    if not (text := text_of(record, field)):
        raise InputError(f"{record.where}, has no {field}. Fill it in, or remove the row.")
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
