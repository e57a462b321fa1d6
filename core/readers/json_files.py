"""JSON and JSON Lines, as objects with the place of each."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.readers.files import read_document, read_lines

Placed = Iterator[tuple[str, Any]]
_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode
# Under these names a document keeps its records: COCO's, Karpathy's splits, and others'.
WRAPPERS = ("annotations", "images", "data")


def json_values(path: Path, encoding: str) -> list[Any]:
    return list(values_in(read_document(path, encoding), path))


def json_lines(path: Path, encoding: str) -> Placed:
    for number, line in enumerate(read_lines(path, encoding), 1):
        # Joining files leaves byte-order marks at the starts of lines.
        for value in values_in(line.lstrip("\ufeff"), path, number):
            yield from ((f"{path}, line {number}", item) for item in _items(value))


def json_document(path: Path, values: list[Any], with_file_names: bool = False) -> Placed:
    """`with_file_names` adds to each of COCO's annotations the name of its image's file."""
    if len(values) == 1 and isinstance(values[0], dict):
        parts = {name.casefold(): value for name, value in values[0].items()}
        if wrapper := next((name for name in WRAPPERS if _holds_records(parts.get(name))), None):
            values = [parts[wrapper]]
            if with_file_names and wrapper == "annotations" and _holds_records(parts.get("images")):
                values = [_with_file_names(parts[wrapper], parts["images"])]
        elif all(isinstance(value, dict) for value in values[0].values()):
            # SugarCrepe and VALSE key their records.
            values = list(values[0].values())
    items = (item for value in values for item in _items(value))
    opening = f"{path}, record"
    return ((f"{opening} {number}", _with_whole_path(item)) for number, item in enumerate(items, 1))


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value[:1])


def _with_file_names(annotations: list[Any], images: list[Any]) -> list[Any]:
    names = {str(one.get("id")): one.get("file_name") for one in images if isinstance(one, dict)}
    return [
        one | {"file_name": name} if isinstance(one, dict) and (name := names.get(str(one.get("image_id")))) else one
        for one in annotations
    ]


def _with_whole_path(item: Any) -> Any:
    """Karpathy's splits of COCO give an image's folder and its file apart."""
    if isinstance(item, dict) and "sentences" in item and {"filepath", "filename"} <= item.keys():
        return {"image": f"{item['filepath']}/{item['filename']}"} | item
    return item


def values_in(text: str, path: Path | str, first_line_number: int = 1) -> Iterator[Any]:
    """One value, or several in a row."""
    position = 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = _decode(text, position)
        except json.JSONDecodeError as error:
            line = first_line_number + text.count("\n", 0, min(error.pos, len(text.rstrip())))
            raise InputError(f"{path}, line {line}, is not valid JSON: {error.msg}. Mend that line.") from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{path} holds JSON that is nested too deeply or has an endless number. Flatten it."
            ) from None
        yield value


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
