"""Which objects each image holds, and the words for them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.readers.cells import filled, names_in
from multimon_core.readers.columns import Columns
from multimon_core.readers.files import ending, read_lines
from multimon_core.readers.image_names import NAME_COLUMNS
from multimon_core.readers.json_files import json_values
from multimon_core.readers.tables import checked_text, read_table

_COLUMNS = Columns(
    {"image": NAME_COLUMNS, "objects": (("objects",), ("object", "labels", "categories", "category", "label"))},
    "Give COCO instances, or a table with the columns image and objects.",
)


def read_objects(path: Path, encoding: str = "utf-8") -> dict[str, set[str]]:
    """In lower case, by the file's name for each image. An image may take several rows."""
    found: dict[str, set[str]] = {}
    for image, objects in _rows(path, encoding):
        found.setdefault(image, set()).update(name.casefold().replace("_", " ") for name in objects)
    if not any(found.values()):
        raise InputError(f"{path} lists no objects. {_COLUMNS.remedy}")
    return found


def _rows(path: Path, encoding: str) -> Iterator[tuple[str, list[str]]]:
    values = json_values(path, encoding) if ending(path) == ".json" else None
    if values and isinstance(values[0], dict) and {"annotations", "categories"} <= values[0].keys():
        return _instances(values[0], path)
    records = read_table(path, _COLUMNS, encoding, values)
    return ((filled(record, "image"), names_in(record.fields["objects"], record.where)) for record in records)


def _instances(document: dict[str, Any], path: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        classes = {item["id"]: checked_text(item["name"], f"{path}, a category") for item in document["categories"]}
        files = {
            item["id"]: checked_text(item.get("file_name", item["id"]), f"{path}, an image")
            for item in document.get("images", ())
        }
        yield from ((name, []) for name in files.values())
        for item in document["annotations"]:
            yield files.get(item["image_id"]) or str(item["image_id"]), [classes[item["category_id"]]]
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a whole COCO instances file: it fails at {error}. Copy it again.") from None


def read_synonyms(path: Path, encoding: str = "utf-8") -> list[list[str]]:
    """A line for each object: its name, then other words for it."""
    lines = (line for line in read_lines(path, encoding) if not line.lstrip().startswith("#"))
    rows = (
        [" ".join(cell.strip().strip('"').casefold().split()) for cell in re.split(r"[,;|\t]", line)] for line in lines
    )
    if not (found := [names for row in rows if (names := list(dict.fromkeys(filter(None, row))))]):
        raise InputError(f"{path} is empty. Write a line for each object: its name, then its synonyms, with commas.")
    return found
