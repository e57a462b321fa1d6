"""Records from a table in any supported format. A folder or a shard of images is a table too, with a row for each."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.columns import IMAGE_COLUMNS, Columns, Record, plain_name
from multimon_core.readers.delimited import count_rows, read_delimited
from multimon_core.readers.files import ending, read_lines
from multimon_core.readers.image_files import is_collection, picture_at, pictures_in, side_car_cells, walk
from multimon_core.readers.json_files import Placed, json_document, json_lines, json_values
from multimon_core.readers.json_stream import streamed_records
from multimon_core.readers.parquet import count_parquet_rows, read_parquet
from multimon_core.readers.spreadsheets import read_spreadsheet
from multimon_core.text.strings import MAX_TEXT_CHARACTERS

JSON_LINES = (".jsonl", ".ndjson")
TABLE_ENDINGS = (".csv", ".tsv", ".json", *JSON_LINES, ".parquet", ".xlsx")
_ARCHIVES = (".zip", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z")
_UNSUPPORTED = (*_ARCHIVES, ".xls", ".ods", ".npy", ".pdf", ".docx", ".rtf", ".xml", ".html", ".arrow", *ENDINGS)
# Hugging Face's names for the table that describes a folder's images.
_METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
_NAMING_AN_IMAGE = Columns({"image": IMAGE_COLUMNS}, "Call its column of images file_name.", others=True)


def refuse_unsupported(path: Path) -> None:
    if ending(path) in _UNSUPPORTED:
        remedy = (
            "Unpack it." if ending(path) in _ARCHIVES else "Give a table, saved as CSV, .xlsx, JSON Lines or Parquet."
        )
        raise InputError(f"{path} is in a format that cannot be read. {remedy}")


def read_table(
    path: Path, columns: Columns, encoding: str = "utf-8", parsed: list[Any] | None = None
) -> Iterator[Record]:
    """`parsed` spares reading a JSON file again that the caller has looked into."""
    if is_collection(path):
        return _read_collection(Path(os.path.abspath(path)), columns, encoding)
    refuse_unsupported(path)
    if ending(path) == ".parquet":
        return read_parquet(path, columns)
    if ending(path) == ".xlsx":
        return read_spreadsheet(path, columns)
    if _is_document(path, encoding):
        values = json_values(path, encoding) if parsed is None else parsed
        return records_of(json_document(path, values, with_file_names=columns.others), columns)
    if ending(path) in JSON_LINES:
        return records_of(json_lines(path, encoding), columns)
    return read_delimited(path, encoding, columns)


def skim_table(path: Path, columns: Columns, encoding: str, most: int) -> tuple[int, Iterator[Record]]:
    """For refusing a table that is too large, in little time and memory.

    Gives a count that the records reach at the least, which may stop at `most`, and then the records one at a time.
    It gives nothing for what cannot be read twice quickly: a pipe, a folder, a shard or a spreadsheet.
    """
    if not path.is_file() or is_collection(path) or ending(path) == ".xlsx":
        return 0, iter(())
    refuse_unsupported(path)
    if _is_document(path, encoding):
        count, values = streamed_records(path, encoding)
        return count, records_of((("", value) for value in values), columns)
    if ending(path) == ".parquet":
        count = count_parquet_rows(path)
    elif ending(path) in JSON_LINES:
        count = sum(1 for _ in islice((line for line in read_lines(path, encoding) if line[0] == "{"), most))
    else:
        count = count_rows(path, encoding, columns, most)
    return count, read_table(path, columns, encoding)


def _is_document(path: Path, encoding: str) -> bool:
    """An indented array is no line of JSON, whatever the file is called."""
    return ending(path) == ".json" or (
        ending(path) in JSON_LINES and next(read_lines(path, encoding), "").strip() == "["
    )


def checked_text(value: Any, where: str) -> str:
    """A cell as a text that can be stored."""
    if isinstance(value, dict | list | bytes):
        raise InputError(f"{where}, holds {type(value).__name__} data where a text should be. Choose another column.")
    text = "" if value is None or value != value else str(value)
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"{where}, has a text of {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. Split it."
        )
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise InputError(f"{where}, holds half of a UTF-16 character (a lone surrogate). Mend that text.")
    return text


def records_of(values: Iterable[tuple[str, Any]], columns: Columns) -> Iterator[Record]:
    """From JSON's objects, each with its place."""
    names: tuple[str, ...] | None = None
    sources: list[tuple[str, str]] = []
    for where, value in values:
        if isinstance(value, str) and len(columns.required) == 1:
            yield Record.of_text(where, next(iter(columns.required)), value)
            continue
        if not isinstance(value, dict):
            raise InputError(f"{where}, is not a JSON object. Write each record as an object with named fields.")
        if tuple(value) != names:
            if names and not columns.stand_in(value):
                cause = str(columns.missing(list(value), f"{where},")).partition("\n")[0]
                raise InputError(f"{cause}\nThe records before it have one. Add it, or remove the record.")
            names = tuple(value)
            sources = [(field, names[position]) for field, position in columns.locate(names, f"{where},").items()]
        yield Record(where, {field: value[name] for field, name in sources})


def _read_collection(source: Path, columns: Columns, encoding: str) -> Iterator[Record]:
    """Images that lack the wanted cells have no record. A folder without images may hold Parquet files that do."""
    pictures = list(pictures_in(source))
    if not pictures and source.is_dir():
        if not (tables := walk(source, (".parquet",))):
            raise InputError(
                f"{source} is a folder that holds no images. Name the files in it, such as {source}/*.txt."
            )
        yield from (record for table in tables for record in read_parquet(table, columns))
        return
    # Reading a caption beside each image is slow, and a pool does not need them.
    with_texts = columns.whole or columns.others or len(columns.required) > 1 or "caption" in columns.optional
    rows = [(where, row) for where, row in photo_rows(source, pictures, encoding, with_texts) if columns.stand_in(row)]
    if pictures and not rows:
        raise InputError(
            f"The images in {source} have no captions, or none under that name.\n"
            "Put a .txt file beside each image, or a metadata.jsonl with file_name and caption in the folder. "
            "`multimon captions write` has a model write them."
        )
    yield from records_of(rows, columns)


def photo_rows(source: Path, pictures: list[Picture], encoding: str, with_texts: bool) -> Placed:
    described: defaultdict[Picture, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    # One table to a folder, since a folder may have the same one in two formats.
    tables = (
        {path.parent: path for path in walk(source, _METADATA) if path.name in _METADATA} if source.is_dir() else {}
    )
    for table in tables.values():
        for record in read_table(table, _NAMING_AN_IMAGE, encoding):
            cells = {name: value for name, value in record.cells.items() if plain_name(name) != "image"}
            described[picture_at(checked_text(record.fields["image"], record.where), table)].append(
                (record.where, cells)
            )
    for picture in pictures:
        rows = described.get(picture) or [(picture.name, side_car_cells(picture, encoding, with_texts))]
        yield from ((where, cells | {"image": picture.name}) for where, cells in rows)
