"""CSV and TSV, with any common separator and whatever stands above the header."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.files import MAX_LINE_CHARACTERS, ending, read_lines
from multimon_core.text.strings import unguard_cell

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\0"
_HEADER_WITHIN_LINES = 30
_TITLE_GAP = 4
# Only our own exports have this column, and only their cells carry a guard against formulas.
_EXPORT_MARK = "labelled_by"


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(path: Path, encoding: str, columns: Columns) -> Header | None:
    """The first line that names the wanted columns, unless it is a one-word title above a fuller one that does."""
    found: list[Header] = []
    for number, line in enumerate(itertools.islice(read_lines(path, encoding), _HEADER_WITHIN_LINES)):
        readings = [Header(number, separator, _cells(line, separator)) for separator in _SEPARATORS]
        readings = [reading for reading in readings if columns.stand_in(reading.names)]
        if readings:
            found.append(max(readings, key=lambda reading: len(reading.names)))
    if not found:
        return None
    if found[0].names[0].strip() and _filled(found[0].names) == 1:
        for later in found[1:]:
            if later.line - found[0].line <= _TITLE_GAP and _filled(later.names) > 1:
                return later
    return found[0]


def read_delimited(path: Path, encoding: str, columns: Columns) -> Iterator[Record]:
    header = find_header(path, encoding, columns)
    if header is None:
        first = next((line for line in read_lines(path, encoding) if line.strip()), None)
        if first is None:
            return
        raise columns.missing(max((_cells(first, separator) for separator in _SEPARATORS), key=len), path)
    positions = columns.locate(header.names, path)
    exported = _EXPORT_MARK in header.names
    # A lone column has no separator, so a comma in it is text whether or not it was quoted.
    separator = header.separator if len(header.names) > 1 else _NO_SEPARATOR
    may_be_unquoted = separator == "\t" or (separator == _NO_SEPARATOR and ending(path) != ".csv")
    quoting = csv.QUOTE_NONE if may_be_unquoted and not _quoted(path, encoding, header) else csv.QUOTE_MINIMAL
    for line, row in _rows(path, encoding, header.line + 1, separator, quoting, padded=not exported):
        # An empty row that kept its separators, or the fence that closes a table pasted from a chat.
        if len(row) == 1 and re.fullmatch(r"[,;\s]*|```\s*", row[0]):
            continue
        # Joining files repeats the header; in a lone column that cannot be told from a text.
        if not _filled(row) or (row == header.names and len(row) > 1):
            continue
        if _filled(row[len(header.names) :]):
            raise InputError(
                f"{path}, line {line}, has {len(row)} cells under a header of {len(header.names)}.\n"
                f"Put double quotes around a text that holds {separator!r}."
            )
        cells = {field: row[position] if position < len(row) else "" for field, position in positions.items()}
        if exported:
            cells = {field: unguard_cell(cell) for field, cell in cells.items()}
        yield Record(f"{path}, line {line}", cells, exact=exported)


def _rows(
    path: Path, encoding: str, skip: int, separator: str, quoting: Any, padded: bool = False
) -> Iterator[tuple[int, list[str]]]:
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
            f"{path}, line {line}, has a stray or unclosed quote ({error}). Double a quote inside a text."
        ) from None


class _BadQuoting(InputError):
    pass


def _quoted(path: Path, encoding: str, header: Header) -> bool:
    """Spreadsheets quote tab-separated cells; most other programs write quotes as they stand."""
    try:
        for _ in _rows(path, encoding, header.line + 1, "\t", csv.QUOTE_MINIMAL):
            pass
    except _BadQuoting:
        return False
    return True


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator in ",;"), [])
    except csv.Error:
        return []


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
