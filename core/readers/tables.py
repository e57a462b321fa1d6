"""Records from a table in any supported format. A folder or a shard of images is a table too, with a row for each."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.cells import checked_text
from multimon_core.readers.delimited import count_rows, delimited_rows
from multimon_core.readers.files import ending, read_lines
from multimon_core.readers.image_files import is_collection, picture_at, pictures_in, walk
from multimon_core.readers.json_files import json_document, json_lines, json_values
from multimon_core.readers.json_stream import streamed_records
from multimon_core.readers.kinds import POOL
from multimon_core.readers.parquet import count_parquet_rows, parquet_rows
from multimon_core.readers.reading import PLAINLY, Reading, reports
from multimon_core.readers.records import Cells, Record, plain_name
from multimon_core.readers.roles import Role, TableKind
from multimon_core.readers.rows import SKIPPED, Rows, records_of
from multimon_core.readers.side_cars import captions_in_side_car, side_car_cells
from multimon_core.readers.spreadsheets import spreadsheet_rows

JSON_LINES = (".jsonl", ".ndjson")
TABLE_ENDINGS = (".csv", ".tsv", ".json", *JSON_LINES, ".parquet", ".xlsx")
_ARCHIVES = (".zip", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z")
_UNSUPPORTED = (*_ARCHIVES, ".xls", ".ods", ".npy", ".pdf", ".docx", ".rtf", ".xml", ".html", ".arrow", *ENDINGS)
# Hugging Face's names for the table that describes a folder's images.
_METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
_NAMING_AN_IMAGE = TableKind(POOL.roles[:1], "Or call its column of images file_name.", keeps_others=True)


def refuse_unsupported(path: Path) -> None:
    if ending(path) in _UNSUPPORTED:
        remedy = (
            "Unpack it." if ending(path) in _ARCHIVES else "Give a table, saved as CSV, .xlsx, JSON Lines or Parquet."
        )
        raise InputError(f"{path} is in a format that cannot be read. {remedy}")


def read_table(
    path: Path, kind: TableKind, reading: Reading = PLAINLY, parsed: list[Any] | None = None
) -> Iterator[Record]:
    """`parsed` spares reading a JSON document again that the caller has looked into."""
    if is_collection(path):
        return _read_collection(Path(os.path.abspath(path)), kind, reading)
    kind = with_named_roles(path, kind, reading)
    rows = _rows(path, kind, reading.encoding) if parsed is None else Rows(json_document(path, parsed, kind))
    return records_of(path, rows, kind)


def with_named_roles(path: Path, kind: TableKind, reading: Reading) -> TableKind:
    """A column that --role names has to be in this file, unless another of the command's files has it."""
    named: defaultdict[str, list[str]] = defaultdict(list)
    if_there: defaultdict[str, list[str]] = defaultdict(list)
    for one in reading.roles:
        if kind.has(one.role) and one.is_for(path) and one.role not in kind.named:
            others = [] if one.file or not one.column else [table for table in reading.tables if table != path]
            is_elsewhere = any(_has_column(table, one.column, reading.encoding) for table in others)
            (if_there if is_elsewhere else named)[one.role].append(one.column)
    return replace(kind, named={**named, **kind.named}, named_if_there=dict(if_there))


def _has_column(path: Path, column: str, encoding: str) -> bool:
    # A pipe can be read only once.
    if path.is_file() or path.is_dir():
        kind = TableKind((Role("any", (), several=True),), keeps_others=True).naming("any", column)
        with suppress(InputError), reports():
            return any(read_table(path, kind, Reading(encoding)))
    return False


def _rows(path: Path, kind: TableKind, encoding: str) -> Rows:
    refuse_unsupported(path)
    if ending(path) == ".parquet":
        return Rows(parquet_rows(path, kind))
    if ending(path) == ".xlsx":
        return spreadsheet_rows(path, kind)
    if _is_document(path, encoding):
        return Rows(json_document(path, json_values(path, encoding), kind))
    if ending(path) in JSON_LINES:
        return Rows(json_lines(path, encoding))
    return delimited_rows(path, encoding, kind)


def skim_table(path: Path, kind: TableKind, reading: Reading, most: int) -> tuple[int, Iterator[Record]]:
    """For refusing a table that is too large, in little time and memory.

    Gives a count that the records reach at the least, which may stop at `most`, and then the records one at a time.
    It gives nothing for what cannot be read twice quickly: a pipe, a folder, a shard or a spreadsheet.
    """
    if not path.is_file() or is_collection(path) or ending(path) == ".xlsx":
        return 0, iter(())
    refuse_unsupported(path)
    kind, encoding = with_named_roles(path, kind, reading), reading.encoding
    if _is_document(path, encoding):
        count, values = streamed_records(path, encoding)
        return count, records_of(path, Rows(("", value) for value in values), kind)
    if ending(path) == ".parquet":
        count = count_parquet_rows(path)
    elif ending(path) in JSON_LINES:
        count = sum(1 for _ in islice((line for line in read_lines(path, encoding) if line[0] == "{"), most))
    else:
        count = count_rows(path, encoding, kind, most)
    return count, records_of(path, _rows(path, kind, encoding), kind)


def _is_document(path: Path, encoding: str) -> bool:
    """An indented array is no line of JSON, whatever the file is called."""
    return ending(path) == ".json" or (
        ending(path) in JSON_LINES and next(read_lines(path, encoding), "").strip() == "["
    )


def _read_collection(source: Path, kind: TableKind, reading: Reading) -> Iterator[Record]:
    """Images that lack the wanted cells have no record. A folder without images may hold Parquet files that do."""
    pictures = list(pictures_in(source))
    if not pictures and source.is_dir():
        if not (tables := walk(source, (".parquet",))):
            raise InputError(
                f"{source} is a folder that holds no images. Name the files in it, such as {source}/*.txt."
            )
        kind = with_named_roles(source, kind, reading)
        yield from records_of(source, Rows(chain.from_iterable(parquet_rows(one, kind) for one in tables)), kind)
        return
    # The column that names the images is the metadata's, and has done its work by the time that the rows are made.
    others = reading._replace(roles=tuple(one for one in reading.roles if one.role != "image"))
    kind = with_named_roles(source, kind, others)
    # Reading a caption beside each image is slow, and a pool does not need them.
    with_texts = kind.keeps_others or kind.has("prompt")
    rows = list(photo_rows(source, pictures, reading, with_texts))
    has_side_cars = any(cells.get("caption") and where == cells["image"] for where, cells in rows)
    if kind.has("caption"):
        named = [*kind.named.get("caption", ()), *kind.named_if_there.get("caption", ())]
        rows = [
            (where, captions_in_side_car(source, cells, named) if where == cells["image"] else cells)
            for where, cells in rows
        ]
    fitting = {names: kind.stand_in(names) for names in {tuple(cells) for _, cells in rows}}
    if rows and not any(fitting.values()):
        if described := next((cells for _, cells in rows if len(cells) > 1), None):
            kind.assign([described], None, source)
        raise InputError(
            f"The images in {source} have no captions, or none under that name.\n"
            "Put a .txt file beside each image, or a metadata.jsonl with file_name and caption in the folder. "
            "`multimon captions write` has a model write them."
        )
    placed = ((where, cells if fitting[tuple(cells)] else SKIPPED) for where, cells in rows)
    yield from records_of(source, Rows(placed, layout="images with side-cars" if has_side_cars else "images"), kind)


def photo_rows(
    source: Path, pictures: list[Picture], reading: Reading, with_texts: bool
) -> Iterator[tuple[str, Cells]]:
    """A row from a side-car is placed by its image's name, and one from a table by its line."""
    described: defaultdict[Picture, list[tuple[str, Cells]]] = defaultdict(list)
    # One table to a folder, since a folder may have the same one in two formats.
    tables = (
        {path.parent: path for path in walk(source, _METADATA) if path.name in _METADATA} if source.is_dir() else {}
    )
    for table in tables.values():
        # It is told of as a part of its folder.
        with reports():
            records = list(read_table(table, _NAMING_AN_IMAGE, reading))
        for record in records:
            others = record.roles.others(record.cells)
            cells = {name: record.cells[name] for name in others if plain_name(name) != "image"}
            described[picture_at(checked_text(record.get("image"), record.where), table)].append((record.where, cells))
    for picture in pictures:
        rows = described.get(picture) or [(picture.name, side_car_cells(picture, reading.encoding, with_texts))]
        yield from ((where, cells | {"image": picture.name}) for where, cells in rows)
