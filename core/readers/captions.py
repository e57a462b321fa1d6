"""Captions, each with the name of its image."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.cells import filled, texts_in
from multimon_core.readers.columns import Columns, Record, Several
from multimon_core.readers.image_names import NAME_COLUMNS
from multimon_core.readers.tables import read_table, skim_table

MAX_CAPTIONS = 2_000_000
_SAMPLE = 100
# In a wide table, and in the lists of Karpathy's splits and of conversations.
NUMBERED_CAPTIONS = Several((r"(caption|text|prompt|sentence)[ _-]?\d+",))
NESTED_CAPTIONS = ("sentences", "conversations", "messages")
CAPTION_COLUMNS = (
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
    return _captions_in(read_table(path, _columns(column, whole=True), encoding))


def read_captions(
    path: Path, column: str | None = None, encoding: str = "utf-8", most_images: int | None = None
) -> list[Caption]:
    if excess := _excess_on_a_skim(path, column, encoding, most_images):
        raise InputError(excess)
    found = list(islice(each_caption(path, column, encoding), MAX_CAPTIONS + 1))
    if excess := _excess(path, found, most_images):
        raise InputError(excess)
    if not any(caption.text.strip() for caption in found):
        raise InputError(f"{path} holds no captions. {_REMEDY}")
    return found


def _columns(column: str | None, whole: bool) -> Columns:
    required = {"image": NAME_COLUMNS, "caption": (Several((column,)),) if column else CAPTION_COLUMNS}
    remedies = {"image": "Give the table a header, in which one column is called image."}
    return Columns(required, _REMEDY, whole=whole, remedies=remedies)


def _captions_in(records: Iterable[Record]) -> Iterator[Caption]:
    """A record may have several captions. An empty one is kept, unless it only pads a wide table: it makes no claim."""
    for number, record in enumerate(records):
        cells, own = record.cells, record.each("caption")
        found = [(name, text) for name, value in own.items() for text in texts_in(value, record.where)]
        if len(own) > 1:
            found = [(name, text) for name, text in found if text.strip()] or found[:1]
        image = filled(record, "image")
        for name, text in found or [(next(iter(own)), "")]:
            yield Caption(image, text if record.exact else text.strip(), number, cells, name)


def _excess_on_a_skim(path: Path, column: str | None, encoding: str, most_images: int | None) -> str:
    """As `_excess`, before any caption is held. Any other fault is left for the reading to explain."""
    with suppress(InputError):
        count, records = skim_table(path, _columns(column, whole=False), encoding, MAX_CAPTIONS + 1)
        if count > MAX_CAPTIONS:
            return _too_many(path, MAX_CAPTIONS, "captions")
        captions = _captions_in(records)
        first = list(islice(captions, _SAMPLE))
        # With a caption to a record, the count has said it all, and a second pass would only take time.
        if count > (most_images or MAX_CAPTIONS) or (first and first[-1].record + 1 < len(first)):
            return _excess(path, chain(first, captions), most_images)
    return ""


def _excess(path: Path, captions: Iterable[Caption], most_images: int | None) -> str:
    """The limit that they pass. Empty if there is none."""
    images = set()
    for count, caption in enumerate(captions, 1):
        if count > MAX_CAPTIONS:
            return _too_many(path, MAX_CAPTIONS, "captions")
        if most_images:
            images.add(caption.image)
            if len(images) > most_images:
                return _too_many(path, most_images, "images")
    return ""


def _too_many(path: Path, limit: int, things: str) -> str:
    return f"{path} has over {limit:,} {things}. Split it, or take a sample."
