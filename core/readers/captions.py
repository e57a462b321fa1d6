"""Captions, each with the name of its image."""

from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.cells import filled
from multimon_core.readers.columns import Columns, plain_name
from multimon_core.readers.image_names import NAME_COLUMNS
from multimon_core.readers.tables import checked_text, read_table

MAX_CAPTIONS = 2_000_000
_CAPTION_COLUMNS = (("caption",), ("captions", "report", "description"), ("text", "response", "output", "answer"))


class Caption(NamedTuple):
    image: str
    text: str
    # The record's position in its file, its cells, and the name of the one that holds the caption.
    record: int
    cells: dict[str, Any]
    column: str


def read_captions(path: Path, column: str | None = None, encoding: str = "utf-8") -> list[Caption]:
    """A cell may hold a list of captions. An empty caption is kept: it makes no claim."""
    tiers = ((plain_name(column),),) if column else _CAPTION_COLUMNS
    remedy = "Give a table with the columns image and caption, or name the captions' with --column."
    columns = Columns({"image": NAME_COLUMNS, "caption": tiers}, remedy, whole=True)
    found: list[Caption] = []
    names: dict[tuple[str, ...], str] = {}
    for number, record in enumerate(read_table(path, columns, encoding)):
        cells, value = record.cells, record.fields["caption"]
        if (header := tuple(cells)) not in names:
            names[header] = header[columns.locate(header, path)["caption"]]
        name = names[header]
        for item in value if isinstance(value, list) else [value]:
            text = checked_text(item, record.where)
            found.append(Caption(filled(record, "image"), text if record.exact else text.strip(), number, cells, name))
        if len(found) > MAX_CAPTIONS:
            raise InputError(f"{path} has over {MAX_CAPTIONS:,} captions. Split it, or take a sample.")
    if not any(caption.text.strip() for caption in found):
        raise InputError(f"{path} holds no captions. {remedy}")
    return found
