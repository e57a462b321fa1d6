"""Captions, each with the name of its image."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.cells import filled, texts_in
from multimon_core.readers.columns import Columns, Several
from multimon_core.readers.image_names import NAME_COLUMNS
from multimon_core.readers.tables import read_table

MAX_CAPTIONS = 2_000_000
# In a wide table, and in the lists of Karpathy's splits and of conversations.
NUMBERED_CAPTIONS = Several((r"(caption|text|prompt|sentence)[ _-]?\d+",))
NESTED_CAPTIONS = ("sentences", "conversations", "messages")
_CAPTION_COLUMNS = (
    ("caption",),
    ("captions", "report", "description"),
    ("text", "response", "output", "answer"),
    ("prompt", "comment", "txt", *NESTED_CAPTIONS),
    NUMBERED_CAPTIONS,
)
_REMEDY = "Name the captions' column with --column."


class Caption(NamedTuple):
    image: str
    text: str
    # The record's position in its file, its cells, and the name of the one that holds the caption.
    record: int
    cells: dict[str, Any]
    column: str


def each_caption(path: Path, column: str | None = None, encoding: str = "utf-8") -> Iterator[Caption]:
    """A record may have several captions. An empty one is kept, unless it only pads a wide table: it makes no claim."""
    required = {"image": NAME_COLUMNS, "caption": (Several((column,)),) if column else _CAPTION_COLUMNS}
    remedies = {"image": "Give the table a header, in which one column is called image."}
    for number, record in enumerate(
        read_table(path, Columns(required, _REMEDY, whole=True, remedies=remedies), encoding)
    ):
        cells, own = record.cells, record.each("caption")
        found = [(name, text) for name, value in own.items() for text in texts_in(value, record.where)]
        if len(own) > 1:
            found = [(name, text) for name, text in found if text.strip()] or found[:1]
        for name, text in found or [(next(iter(own)), "")]:
            yield Caption(filled(record, "image"), text if record.exact else text.strip(), number, cells, name)


def read_captions(path: Path, column: str | None = None, encoding: str = "utf-8") -> list[Caption]:
    found: list[Caption] = []
    for caption in each_caption(path, column, encoding):
        found.append(caption)
        if len(found) > MAX_CAPTIONS:
            raise InputError(f"{path} has over {MAX_CAPTIONS:,} captions. Split it, or take a sample.")
    if not any(caption.text.strip() for caption in found):
        raise InputError(f"{path} holds no captions. {_REMEDY}")
    return found
