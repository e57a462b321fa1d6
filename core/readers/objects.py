"""Which objects each image holds, and the words for them."""

import re
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers.cells import names_in
from multimon_core.readers.files import read_lines
from multimon_core.readers.image_names import image_of
from multimon_core.readers.kinds import OBJECTS
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.tables import read_table


def read_objects(path: Path, reading: Reading = PLAINLY) -> dict[str, set[str]]:
    """In lower case, by the file's name for each image. An image may take several rows."""
    found: dict[str, set[str]] = {}
    for record in read_table(path, OBJECTS, reading):
        objects = names_in(record.get("objects"), record.where)
        found.setdefault(image_of(record), set()).update(name.casefold().replace("_", " ") for name in objects)
    if not any(found.values()):
        raise InputError(f"{path} lists no objects. {OBJECTS.advice}")
    return found


def read_synonyms(path: Path, encoding: str = "utf-8") -> list[list[str]]:
    """A line for each object: its name, then other words for it."""
    lines = (line for line in read_lines(path, encoding) if not line.lstrip().startswith("#"))
    rows = (
        [" ".join(cell.strip().strip('"').casefold().split()) for cell in re.split(r"[,;|\t]", line)] for line in lines
    )
    if not (found := [names for row in rows if (names := list(dict.fromkeys(filter(None, row))))]):
        raise InputError(f"{path} is empty. Write a line for each object: its name, then its synonyms, with commas.")
    return found
