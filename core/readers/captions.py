"""Captions, each with the name of its image."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.cells import texts_in
from multimon_core.readers.image_names import image_of
from multimon_core.readers.kinds import CAPTIONS
from multimon_core.readers.reading import PLAINLY, Reading, reports
from multimon_core.readers.records import Record
from multimon_core.readers.tables import read_table, skim_table

MAX_CAPTIONS = 2_000_000
_SAMPLE = 100


class Caption(NamedTuple):
    image: str
    text: str
    # The record's position in its file, its cells, and the name of the one that holds the caption.
    record: int
    cells: dict[str, Any]
    column: str


def each_caption(path: Path, column: str | None = None, reading: Reading = PLAINLY) -> Iterator[Caption]:
    return _captions_in(read_table(path, CAPTIONS.naming("caption", column), reading))


def read_captions(
    path: Path, column: str | None = None, reading: Reading = PLAINLY, most_images: int | None = None
) -> list[Caption]:
    if excess := _excess_on_a_skim(path, column, reading, most_images):
        raise InputError(excess)
    found = list(islice(each_caption(path, column, reading), MAX_CAPTIONS + 1))
    if excess := _excess(path, found, most_images):
        raise InputError(excess)
    if not any(caption.text.strip() for caption in found):
        raise InputError(f"{path} holds no captions. Name the captions' column with --column.")
    return found


def _captions_in(records: Iterable[Record]) -> Iterator[Caption]:
    """A record may have several captions. An empty one is kept, unless it only pads a wide table: it makes no claim."""
    for number, record in enumerate(records):
        cells, own = record.cells, record.each("caption")
        found = [(name, text) for name, value in own.items() for text in texts_in(value, record.where)]
        if len(own) > 1:
            found = [(name, text) for name, text in found if text.strip()] or found[:1]
        image = image_of(record)
        for name, text in found or [(next(iter(own)), "")]:
            yield Caption(image, text if record.exact else text.strip(), number, cells, name)


def _excess_on_a_skim(path: Path, column: str | None, reading: Reading, most_images: int | None) -> str:
    """As `_excess`, before any caption is held. Any other fault is left for the reading to explain."""
    kind = replace(CAPTIONS.naming("caption", column), keeps_others=False)
    with suppress(InputError), reports():
        count, records = skim_table(path, kind, reading, MAX_CAPTIONS + 1)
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
