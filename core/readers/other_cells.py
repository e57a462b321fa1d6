"""The cells beside a caption, such as its photo's name, as they are stored with its pairs."""

import json
import math
from collections.abc import Sequence
from typing import Any

from multimon_core.readers.columns import Record

# A longer cell is no identifier, and would be stored again with every pair.
MAX_KEPT_CELL = 1000
_as_json = json.JSONEncoder(default=str).encode


def other_cells(records: Sequence[Record]) -> list[str]:
    """A JSON object for each of these records with the same fields, or nothing where no cell is worth keeping.

    The objects are put together from their columns' JSON, which is much faster than encoding each.
    """
    columns = [_entries(name, column) for name, column in Record.cell_columns(records).items()]
    if not columns:
        return [""] * len(records)
    joined = (", ".join(filter(None, entries)) for entries in zip(*columns, strict=True))
    return [f"{{{entries}}}" if entries else "" for entries in joined]


def _entries(name: str, column: list[Any]) -> list[str]:
    opening = f"{_as_json(name)}: "
    if set(map(type, column)) == {int}:
        return [f"{opening}{value}" for value in column]
    return [opening + _as_json(value) if _is_worth_keeping(value) else "" for value in column]


def _is_worth_keeping(value: Any) -> bool:
    if isinstance(value, str):
        return 0 < len(value) <= MAX_KEPT_CELL
    if isinstance(value, list):
        return all(map(_is_worth_keeping, value)) and len(str(value)) <= MAX_KEPT_CELL
    # NaN is how a table says "empty", and JSON cannot hold it.
    return not isinstance(value, dict | bytes | None) and value == value and value not in (math.inf, -math.inf)
