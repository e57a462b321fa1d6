"""CSV and TSV, with any common separator, a title above the header, or no header."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.files import MAX_LINE_CHARACTERS, ending, read_lines
from multimon_core.readers.headers import (
    CAPTION_NUMBER,
    ROWS_LOOKED_AT,
    Header,
    Row,
    filled,
    has_a_number,
    made_up_header,
    written_header,
)
from multimon_core.text.strings import unguard_cell, with_controls

SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\0"
# Only our own exports have this column, and only their cells carry a guard against formulas.
_EXPORT_MARK = "labelled_by"


class Layout(NamedTuple):
    separator: str
    header: Header


def first_rows(path: Path, encoding: str, separator: str) -> list[Row]:
    """One for each line, since a title's quotes need not be closed."""
    return [_cells(line, separator) for line in itertools.islice(read_lines(path, encoding), ROWS_LOOKED_AT)]


def find_layout(path: Path, encoding: str, columns: Columns, separators: str = SEPARATORS) -> Layout | None:
    grids = {separator: first_rows(path, encoding, separator) for separator in separators}
    written = [Layout(one, header) for one, rows in grids.items() if (header := written_header(rows, columns))]
    # Under a separator that the file does not use, every line is one cell.
    if real := [layout for layout in written if len(layout.header.names) > 1]:
        return max(real, key=lambda layout: (-layout.header.skip, len(layout.header.names)))
    if written:
        return min(written, key=lambda layout: layout.header.skip)
    made_up = [Layout(one, header) for one, rows in grids.items() if (header := made_up_header(rows, columns))]
    in_every_line = (one for one in made_up if all(len(row) > 1 for row in grids[one.separator] if filled(row)))
    return next(in_every_line, next(iter(made_up), None))


def read_delimited(path: Path, encoding: str, columns: Columns, layout: Layout | None = None) -> Iterator[Record]:
    layout = layout or find_layout(path, encoding, columns)
    if layout is None:
        grids = (first_rows(path, encoding, separator) for separator in SEPARATORS)
        return refuse_grid(path, max(grids, key=lambda rows: sum(map(len, rows))), columns)
    header = layout.header
    rows = ((f"{path}, line {line}", row) for line, row in _rows_below(path, encoding, layout))
    remedy = f"Put double quotes around a text that holds {layout.separator!r}."
    return grid_records(rows, header, columns, path, remedy)


def count_rows(path: Path, encoding: str, columns: Columns, most: int) -> int:
    """How many records `read_delimited` would give, up to `most`."""
    if (layout := find_layout(path, encoding, columns)) is None:
        return 0
    rows = (row for _, row in _rows_below(path, encoding, layout) if _is_data(row, layout.header.names))
    return sum(1 for _ in itertools.islice(rows, most))


def _rows_below(path: Path, encoding: str, layout: Layout) -> Iterator[tuple[int, Row]]:
    header = layout.header
    # A lone column has no separator, so a comma in it is text whether or not it was quoted.
    separator = layout.separator if len(header.names) > 1 else _NO_SEPARATOR
    may_be_unquoted = separator == "\t" or (separator == _NO_SEPARATOR and ending(path) != ".csv")
    quoting = csv.QUOTE_NONE if may_be_unquoted and not _is_quoted(path, encoding, header) else csv.QUOTE_MINIMAL
    return _rows(path, encoding, header.skip, separator, quoting, padded=_EXPORT_MARK not in header.names)


def _is_data(row: Row, names: Row) -> bool:
    if len(row) == 1:
        # An empty row that kept its separators, or the fence that closes a table pasted from a chat.
        return not re.fullmatch(r"[,;\s]*|```\s*", row[0])
    # Joining files repeats the header; in a lone column that cannot be told from a text.
    return row != names and bool("".join(row).strip())


def refuse_grid(path: Path, rows: list[Row], columns: Columns) -> Iterator[Record]:
    """For rows among which no header was found. If they are all empty, there is nothing to refuse."""
    if not (filled_rows := [(number, row) for number, row in enumerate(rows, 1) if filled(row)]):
        return iter(())
    # The first row that is as wide as the table, and so no title.
    width = max(filled(row) for _, row in filled_rows[:5])
    first_number, first = next((number, row) for number, row in filled_rows if filled(row) >= min(2, width))
    if columns.stand_in(first):
        raise InputError(
            f"{path} names its columns in row {first_number}, which could also be a row of data.\n"
            "If it is the header, remove the rows above it."
        )
    error = columns.missing(first, path)
    if later := [number for number, row in filled_rows if columns.stand_in(row) and not has_a_number(row)]:
        raise InputError(f"{error} If row {later[0]} is the header, remove the rows above it.")
    raise error


def grid_records(
    rows: Iterable[tuple[str, Row]], header: Header, columns: Columns, path: Path, remedy: str
) -> Iterator[Record]:
    """`remedy` is for a row that is wider than the header."""
    names, positions = header.names, columns.locate(header.names, path)
    exported = _EXPORT_MARK in names
    for where, row in rows:
        if not _is_data(row, names):
            continue
        if len(row) > len(names) and filled(row[len(names) :]):
            raise InputError(f"{where}, has {len(row)} cells in a table of {len(names)} columns.\n{remedy}")
        if not header.is_written and "image" in names[: len(row)]:
            row[names.index("image")] = CAPTION_NUMBER.sub("", row[names.index("image")].strip())
        cells = {field: row[position] if position < len(row) else "" for field, position in positions.items()}
        if exported:
            cells = {field: unguard_cell(cell) for field, cell in cells.items()}
        else:
            cells = {field: with_controls(cell) for field, cell in cells.items()}
        yield Record(where, cells, exact=exported)


def _rows(
    path: Path, encoding: str, skip: int, separator: str, quoting: Any, padded: bool = False
) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = itertools.islice(read_lines(path, encoding), skip, None)
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=padded and separator in ",;"
    )
    line = skip + 1
    try:
        for row in reader:
            yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise _BadQuoting(
            f"{path}, line {line}, has a stray or unclosed quote ({error}).\n"
            'Put that whole text in double quotes, and write each quote inside it as "".'
        ) from None


class _BadQuoting(InputError):
    pass


def _is_quoted(path: Path, encoding: str, header: Header) -> bool:
    """Spreadsheets quote tab-separated cells; most other programs write quotes as they stand.

    Two stray quotes can look like one long cell. Then every line that it swallows is a whole row by itself.
    """
    tabs, spans_lines = len(header.names) - 1, False
    try:
        for _, row in _rows(path, encoding, header.skip, "\t", csv.QUOTE_MINIMAL):
            spans_lines = spans_lines or any("\n" in cell or "\r" in cell for cell in row)
    except _BadQuoting:
        return False
    if not spans_lines or not tabs or _EXPORT_MARK in header.names:
        return True
    lines = itertools.islice(read_lines(path, encoding), header.skip, None)
    return any(line.count("\t") != tabs for line in lines if line.strip())


def _cells(line: str, separator: str) -> Row:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator in ",;"), [])
    except csv.Error:
        return []
    # An unclosed quote has swallowed the line's end.
    return line.rstrip("\r\n").split(separator) if cells and cells[-1].endswith(("\n", "\r")) else cells
