"""The texts in one file: a table's chosen columns, or a plain file's lines."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.progress import Progress
from multimon_core.readers.captions import CAPTION_COLUMNS, NESTED_CAPTIONS, NUMBERED_CAPTIONS
from multimon_core.readers.cells import are_plain_texts, texts_in
from multimon_core.readers.columns import Columns, Record, Several
from multimon_core.readers.delimited import SEPARATORS, Layout, find_layout, first_rows, read_delimited
from multimon_core.readers.files import ending, read_line_blocks, read_lines
from multimon_core.readers.headers import filled, is_regular
from multimon_core.readers.image_files import is_collection, pictures_in
from multimon_core.readers.json_files import json_lines
from multimon_core.readers.tables import (
    TABLE_ENDINGS,
    checked_text,
    photo_rows,
    read_table,
    records_of,
    refuse_unsupported,
)
from multimon_core.text.strings import MAX_TEXT_CHARACTERS

# A longer cell is no identifier, and would be stored again with every pair.
_MAX_KEPT_CELL = 1000
_as_json = json.JSONEncoder(default=str).encode
_OBVIOUS_COLUMNS = (
    ("caption", "captions", "text", "prompt", "sentence", "sentence1", "premise"),
    ("texts", "prompts", "description", "alt_text", "alt", "comment", "txt", *NESTED_CAPTIONS),
    NUMBERED_CAPTIONS,
)
_REMEDY = (
    "Name it with --column, or name several with a pattern such as 'answer*'. "
    "If there is no header, give the column's number, or --lines if every line is a text."
)
_BLOCK_RECORDS = 2048


def _other_cells(records: Sequence[Record]) -> list[str]:
    """A JSON object for each of these records with the same fields, or nothing where no cell is worth keeping.

    The objects are put together from their columns' JSON, which is much faster than encoding each.
    """
    columns = [_entries(name, column) for name, column in Record.cell_columns(records).items()]
    if not columns:
        return [""] * len(records)
    joined = (", ".join(filter(None, entries)) for entries in zip(*columns, strict=True))
    return [f"{{{entries}}}" if entries else "" for entries in joined]


def _entries(name: str, column: list[Any]) -> list[str]:
    opening = f"{_as_json(name)}: "
    if set(map(type, column)) == {int}:
        return [f"{opening}{value}" for value in column]
    return [opening + _as_json(value) if _is_worth_keeping(value) else "" for value in column]


def _is_worth_keeping(value: Any) -> bool:
    if isinstance(value, str):
        return 0 < len(value) <= _MAX_KEPT_CELL
    if isinstance(value, list):
        return all(map(_is_worth_keeping, value)) and len(str(value)) <= _MAX_KEPT_CELL
    # NaN is how a table says "empty", and JSON cannot hold it.
    return not isinstance(value, dict | bytes | None) and value == value and value not in (math.inf, -math.inf)


class TextBlock(NamedTuple):
    texts: list[str]
    # For each text, its row's other cells as JSON, or nothing if it has none.
    cells: list[str]


@dataclass(frozen=True)
class Reading:
    """What the user has said about how to read the files."""

    columns: Sequence[str] = ()
    # Columns whose texts are put after those of `columns`, the first after the first and so on.
    join: Sequence[str] = ()
    lines: bool = False
    encoding: str = "utf-8"


def uncaptioned_photos(source: Path, encoding: str) -> list[dict[str, Any]]:
    """The cells of each photo of a folder or shard, if no photo has a caption. Otherwise none."""
    if not source.exists() or not is_collection(source):
        return []
    captions, rows = Columns({"text": (*_OBVIOUS_COLUMNS, *CAPTION_COLUMNS)}, _REMEDY), []
    for _, row in photo_rows(source, list(pictures_in(source)), encoding, with_texts=True):
        if captions.stand_in(row):
            return []
        rows.append(row)
    return rows


def texts_of(path: Path, reading: Reading, progress: Progress) -> Iterator[TextBlock]:
    records = None if reading.lines else _records(path, reading, progress)
    if records is None:
        refuse_unsupported(path)
        yield from _blocks_of_lines(path, reading.encoding)
        return
    while some := list(islice(records, _BLOCK_RECORDS)):
        block = TextBlock([], [])
        # Records with the same fields, as a table's all are, are taken apart a column at a time.
        for _, alike in groupby(some, lambda record: tuple(record.fields)):
            _add_records(block, list(alike), bool(reading.join))
        yield block


def _blocks_of_lines(path: Path, encoding: str) -> Iterator[TextBlock]:
    before = 0
    for lines in read_line_blocks(path, encoding):
        texts = [line.lstrip("\ufeff").strip() for line in lines]
        if max(map(len, texts), default=0) > MAX_TEXT_CHARACTERS:
            for number, text in enumerate(texts, before + 1):
                checked_text(text, f"{path}, line {number}")
        before += len(lines)
        texts = list(filter(None, texts))
        yield TextBlock(texts, [""] * len(texts))


def _add_records(block: TextBlock, records: list[Record], joins: bool) -> None:
    is_wide, cells = len(records[0].each("text")) > 1, _other_cells(records)
    column = [record.fields["text"] for record in records]
    if not joins and not is_wide and are_plain_texts(column):
        block.texts.extend(map(str.strip, column))
        block.cells.extend(cells)
        return
    for record, own in zip(records, cells, strict=True):
        if joins:
            texts = _joined(record)
        else:
            texts = [text for cell in record.each("text").values() for text in texts_in(cell, record.where)]
        # The empty cells of a wide table only pad it.
        texts = [text.strip() for text in texts if not is_wide or text.strip()]
        block.texts.extend(texts)
        block.cells.extend([own] * len(texts))


def _joined(record: Record) -> list[str]:
    starts, ends = record.each("text"), record.each("join")
    if len(starts) != len(ends):
        raise InputError(
            f"{record.where}, has {len(starts)} columns for --column and {len(ends)} for --join. Name as many of each."
        )
    parts = [
        [checked_text(cell, record.where).strip() for cell in both]
        for both in zip(starts.values(), ends.values(), strict=True)
    ]
    return [checked_text(" ".join(filter(None, both)), record.where) for both in parts]


def _records(path: Path, reading: Reading, progress: Progress) -> Iterator[Record] | None:
    """None for a file that is its lines."""
    required = {"text": (Several(tuple(reading.columns)),) if reading.columns else _OBVIOUS_COLUMNS}
    columns = Columns(
        required | ({"join": (Several(tuple(reading.join)),)} if reading.join else {}), _REMEDY, others=True
    )
    if ending(path) in TABLE_ENDINGS or is_collection(path):
        return read_table(path, columns, reading.encoding)
    refuse_unsupported(path)
    # A pipe can be read only once.
    if not path.is_file():
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(next(read_lines(path, reading.encoding), "")), dict):
            return records_of(json_lines(path, reading.encoding), columns)
    if layout := _plain_files_layout(path, reading, columns):
        if not reading.columns:
            progress.note(f"{path} is read as a table. If every line is a text, add --lines.")
        return read_delimited(path, reading.encoding, columns, layout)
    if reading.columns:
        progress.note(f"{path} has no column {reading.columns[0]}, so every line of it is a text.")
    return None


def _plain_files_layout(path: Path, reading: Reading, columns: Columns) -> Layout | None:
    """Tables also come as .txt: SNLI's own, token files, and a spreadsheet's "Unicode text"."""
    layout = find_layout(path, reading.encoding, columns, "\t")
    if layout and len(layout.header.names) > 1:
        return layout
    rows = [row for row in first_rows(path, reading.encoding, "\t") if filled(row)]
    if 2 * sum(filled(row) > 1 for row in rows) > len(rows):
        raise InputError(
            f"{path} has a tab in most lines, so it may be a table. It opens with {repr(rows[0])[1:-1][:150]}.\n"
            "Name the column with --column, by its name or its number, or add --lines if every line is a text."
        )
    # Commas are common in prompts. So only the first line can be such a table's header.
    layout = find_layout(path, reading.encoding, columns, SEPARATORS.replace("\t", ""))
    if layout is None or len(layout.header.names) == 1 or not layout.header.is_written or layout.header.skip > 1:
        return layout if layout and columns.are_numbered else None
    first = next(read_lines(path, reading.encoding))
    has_spaces = " " in first.strip()
    has_its_shape = is_regular(first_rows(path, reading.encoding, layout.separator))
    if reading.columns or (has_its_shape and not has_spaces):
        return layout
    if has_its_shape or not has_spaces:
        column = layout.header.names[columns.locate(layout.header.names, path)["text"]].strip()
        raise InputError(
            f"{path} opens with {first.strip()[:80]!r}, which could be a header or a text.\n"
            f"Add --column {column} if it is a table, or --lines if every line is a text."
        )
    return None
