"""JSON and JSON Lines, as objects with the place of each."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS
from multimon_core.readers.files import read_document, read_lines
from multimon_core.readers.records import KEY, VALUE, Cells
from multimon_core.readers.roles import TableKind

Placed = Iterator[tuple[str, Any]]
_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode
# Under these names a document keeps its records: COCO's, Karpathy's splits, lmms-eval's, and others'.
WRAPPERS = ("annotations", "images", "logs", "data")


def json_values(path: Path, encoding: str) -> list[Any]:
    return list(values_in(read_document(path, encoding), path))


def json_lines(path: Path, encoding: str) -> Placed:
    for number, line in enumerate(read_lines(path, encoding), 1):
        # Joining files leaves byte-order marks at the starts of lines.
        for value in values_in(line.lstrip("\ufeff"), path, number):
            yield from ((f"{path}, line {number}", _as_cells(item)) for item in _items(value))


def json_document(path: Path, values: list[Any], kind: TableKind) -> Placed:
    if len(values) == 1 and isinstance(values[0], dict):
        items = _records_in(values[0], path, kind)
    else:
        items = (item for value in values for item in _items(value))
    opening = f"{path}, record"
    return ((f"{opening} {number}", _as_cells(item)) for number, item in enumerate(items, 1))


def _as_cells(item: Any) -> Any:
    """A bare text stands in no column, and the columns of a list go by their numbers."""
    if isinstance(item, list):
        return {str(number): cell for number, cell in enumerate(item, 1)}
    return {VALUE: item} if isinstance(item, str) else item


def _records_in(document: dict[str, Any], path: Path, kind: TableKind) -> Iterable[Any]:
    lists = {name.casefold(): value for name, value in document.items() if _holds_records(value)}
    if "annotations" in lists:
        return _with_cocos_lists(lists, path)
    if known := [name for name in WRAPPERS if name in lists]:
        return lists[known[0]]
    if all(isinstance(value, dict) for value in document.values()):
        return ({**value, KEY: key} for key, value in document.items())
    if kind.stand_in(document):
        return [document]
    if len(filled := list(filter(None, lists.values()))) == 1:
        return filled[0]
    # Its keys are ids or images, and no names of columns.
    if all(re.search(r"\d", key) or key.lower().endswith(ENDINGS) for key in document):
        return ({KEY: key, VALUE: value} for key, value in document.items())
    return [document]


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value[:1])


def _with_cocos_lists(lists: dict[str, list[Any]], path: Path) -> Iterator[Cells]:
    """An annotation gives its image and its category by their ids, which the document's other lists explain."""
    try:
        files = {str(one["id"]): one.get("file_name") for one in lists.get("images", ())}
        classes = {str(one["id"]): one["name"] for one in lists.get("categories", ())}
        bare = dict.fromkeys(files) if classes else {}
        for one in lists["annotations"]:
            image = str(one.get("image_id"))
            named = {"file_name": files[image]} if files.get(image) else {}
            if classes and "category_id" in one:
                named["category"] = [classes[str(one["category_id"])]]
            else:
                bare.clear()
            bare.pop(image, None)
            yield one | named
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a whole COCO file: it fails at {error}. Copy it again.") from None
    # Among instances, an image with no annotation is known to hold none of the objects.
    for image in bare:
        yield {"image_id": image, "file_name": files[image] or image, "category_id": None, "category": []}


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
