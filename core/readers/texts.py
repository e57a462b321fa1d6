"""The texts in one file: a table's chosen columns, or a plain file's lines."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.progress import Progress
from multimon_core.readers.cells import are_plain_texts, checked_text, texts_in
from multimon_core.readers.delimited import (
    SEPARATORS,
    Grid,
    delimited_rows,
    find_grid,
    first_rows,
    grid_after_ids,
    opens_with_ids,
    sign_of_more_than_texts,
)
from multimon_core.readers.files import ending, read_line_blocks, read_lines
from multimon_core.readers.headers import filled, is_regular
from multimon_core.readers.image_files import is_collection, pictures_in
from multimon_core.readers.json_files import json_lines
from multimon_core.readers.kinds import CAPTION, CORPUS
from multimon_core.readers.reading import Reading, UnclearRole, preview, report
from multimon_core.readers.records import KEY, Cells, Record
from multimon_core.readers.roles import TableKind
from multimon_core.readers.rows import Rows, records_of, summary
from multimon_core.readers.tables import TABLE_ENDINGS, photo_rows, read_table, refuse_unsupported, with_named_roles
from multimon_core.text.strings import MAX_TEXT_CHARACTERS

# A longer cell is no identifier, and would be stored again with every pair.
_MAX_KEPT_CELL = 1000
_as_json = json.JSONEncoder(default=str).encode
_BLOCK_RECORDS = 2048


def _other_cells(records: Sequence[Record]) -> list[str]:
    """A JSON object for each of these records with the same fields, or nothing where no cell is worth keeping.

    The objects are put together from their columns' JSON, which is much faster than encoding each.
    """
    first = records[0]
    kept = {name: name for name in first.roles.others(first.cells)}
    kept.pop(KEY, None)
    # A text's photo is looked for under this name.
    if named := first.column("image"):
        kept["image"] = named
    columns = [_entries(name, [record.cells[column] for record in records]) for name, column in kept.items()]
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
class TextChoice:
    """What the user has said about where the texts are."""

    columns: Sequence[str] = ()
    # Columns whose texts are put after those of `columns`, the first after the first and so on.
    join: Sequence[str] = ()
    lines: bool = False


def uncaptioned_photos(source: Path, reading: Reading) -> list[Cells]:
    """The cells of each photo of a folder or shard, if no photo has a caption. Otherwise none."""
    if not source.exists() or not is_collection(source) or reading.named("caption", source):
        return []
    captions, rows = TableKind((CAPTION,)), list[Cells]()
    for _, row in photo_rows(source, list(pictures_in(source)), reading, with_texts=True):
        if captions.stand_in(row):
            return []
        if len(row) > 1 and not rows:
            # A column of another name may hold captions, and a model's must not take their place unasked.
            TableKind((replace(CAPTION, needed=False, matters=True),)).assign([row], None, source)
        rows.append(row)
    return rows


def texts_of(path: Path, choice: TextChoice, reading: Reading, progress: Progress) -> Iterator[TextBlock]:
    kind = CORPUS.naming("caption", *choice.columns).naming("join", *choice.join)
    records = None if choice.lines else _records(path, kind, reading, progress)
    if records is None:
        refuse_unsupported(path)
        yield from (TextBlock(texts, [""] * len(texts)) for texts in read_texts_by_line(path, reading.encoding))
        return
    while some := list(islice(records, _BLOCK_RECORDS)):
        block = TextBlock([], [])
        # Records with the same fields, as a table's all are, are taken apart a column at a time.
        for _, alike in groupby(some, lambda record: record.roles):
            _add_records(block, list(alike))
        yield block


def read_texts_by_line(path: Path, encoding: str, role: str = "caption") -> Iterator[list[str]]:
    """The lines that are not empty, a few thousand at a time."""
    read = summary(path, None, 0, 0, "lines of text")
    for lines in read_line_blocks(path, encoding):
        texts = [line.lstrip("\ufeff").strip() for line in lines]
        if max(map(len, texts), default=0) > MAX_TEXT_CHARACTERS:
            for number, text in enumerate(texts, read["records"] + read["skipped"] + 1):
                checked_text(text, f"{path}, line {number}")
        texts = list(filter(None, texts))
        if texts and not read["records"]:
            read["roles"], read["first"] = {role: "(line)"}, {role: preview(texts[0])}
        read["records"] += len(texts)
        read["skipped"] += len(lines) - len(texts)
        yield texts
    report(read)


def _add_records(block: TextBlock, records: list[Record]) -> None:
    joins = bool(records[0].column("join"))
    is_wide, cells = len(records[0].each("caption")) > 1, _other_cells(records)
    column = [record.get("caption") for record in records]
    if not joins and not is_wide and are_plain_texts(column):
        block.texts.extend(map(str.strip, column))
        block.cells.extend(cells)
        return
    for record, own in zip(records, cells, strict=True):
        if joins:
            texts = _joined(record)
        else:
            texts = [text for cell in record.each("caption").values() for text in texts_in(cell, record.where)]
        # The empty cells of a wide table only pad it.
        texts = [text.strip() for text in texts if not is_wide or text.strip()]
        block.texts.extend(texts)
        block.cells.extend([own] * len(texts))


def _joined(record: Record) -> list[str]:
    starts, ends = record.each("caption"), record.each("join")
    if len(starts) != len(ends):
        raise InputError(
            f"{record.where}, has {len(starts)} columns for --column and {len(ends)} for --join. Name as many of each."
        )
    parts = [
        [checked_text(cell, record.where).strip() for cell in both]
        for both in zip(starts.values(), ends.values(), strict=True)
    ]
    return [checked_text(" ".join(filter(None, both)), record.where) for both in parts]


def _records(path: Path, kind: TableKind, reading: Reading, progress: Progress) -> Iterator[Record] | None:
    """None for a file that is its lines."""
    if ending(path) in TABLE_ENDINGS or is_collection(path):
        return read_table(path, kind, reading)
    refuse_unsupported(path)
    # A pipe can be read only once.
    if not path.is_file():
        return None
    kind, encoding = with_named_roles(path, kind, reading), reading.encoding
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(next(read_lines(path, encoding), "")), dict):
            return records_of(path, Rows(json_lines(path, encoding)), kind)
    named = kind.named.get("caption")
    if grid := _plain_files_grid(path, encoding, kind) or _grid_of_ids(path, encoding, kind):
        if not named:
            progress.note(f"{path} is read as a table. If every line is a text, add --lines.")
        return records_of(path, delimited_rows(path, encoding, kind, grid), kind)
    if named and reading.named("caption", path):
        raise InputError(f"{path} has no column called {named[0]}. If every line is a text, leave --role out.")
    if named:
        progress.note(f"{path} has no column {named[0]}, so every line of it is a text.")
    return None


def _plain_files_grid(path: Path, encoding: str, kind: TableKind) -> Grid | None:
    """Tables also come as .txt: SNLI's own, token files, and a spreadsheet's "Unicode text"."""
    grid = find_grid(path, encoding, kind, "\t")
    if grid and len(grid.header.names) > 1:
        return grid
    rows = [row for row in first_rows(path, encoding, "\t") if filled(row)]
    if 2 * sum(filled(row) > 1 for row in rows) > len(rows):
        raise InputError(
            f"{path} has a tab in most lines, so it may be a table. It opens with {repr(rows[0])[1:-1][:150]}.\n"
            "Name the column with --column, by its name or its number, or add --lines if every line is a text."
        )
    # Commas are common in prompts. So only the first line can be such a table's header.
    grid = find_grid(path, encoding, kind, SEPARATORS.replace("\t", ""))
    if grid is None or len(grid.header.names) == 1 or not grid.header.is_written or grid.header.skip > 1:
        return (
            grid
            if grid and (kind.are_numbered or (not grid.header.is_written and "image" in grid.header.names))
            else None
        )
    first = next(read_lines(path, encoding))
    has_spaces = " " in first.strip()
    has_its_shape = is_regular(first_rows(path, encoding, grid.separator))
    if "caption" in kind.named or (has_its_shape and not has_spaces):
        return grid
    if has_its_shape or not has_spaces:
        (column, *_) = kind.assign([dict.fromkeys(grid.header.names)], None, path).columns["caption"]
        raise InputError(
            f"{path} opens with {first.strip()[:80]!r}, which could be a header or a text.\n"
            f"Add --column {column.strip()} if it is a table, or --lines if every line is a text."
        )
    return None


def _grid_of_ids(path: Path, encoding: str, kind: TableKind) -> Grid | None:
    if not kind.are_numbered and (sign := sign_of_more_than_texts(path, encoding)):
        raise InputError(
            f"Every line of {path} {sign}, so it may be a table.\n"
            "If it is, put a tab between its columns. If every line is a text, add --lines."
        )
    grid = grid_after_ids(path, encoding, kind)
    if not grid and opens_with_ids(path, encoding):
        number, rest = next(line for line in read_lines(path, encoding) if line.strip()).split(maxsplit=1)
        cause = f"Every line of {path} opens with a number or a name, which could be an id or a part of the text."
        raise UnclearRole(path, "caption", cause, {"1": number, "2": rest}, ["2"], "If it is no id, add --lines.")
    return grid
