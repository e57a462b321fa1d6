"""CSV and TSV, with any common separator, a title above the header, or no header; and lines that open with an id."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS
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
from multimon_core.readers.records import Cells
from multimon_core.readers.roles import TableKind
from multimon_core.readers.rows import SKIPPED, Rows
from multimon_core.text.strings import unguard_cell, with_controls

SEPARATORS = "\t,;|"
_OTHER_SEPARATORS = ("##", "::", "||", "@@")
_NO_SEPARATOR = "\0"
# In a line that opens with an id, only the first space separates.
AFTER_AN_ID = " "
# Long, with a digit, and with nothing that a word such as "1girl," or "35mm" has.
_LONG_ID = re.compile(r"(?=.*\d)[\w./#-]{8,}")
# Only our own exports have this column, and only their cells carry a guard against formulas.
_EXPORT_MARK = "labelled_by"


_ID_AND_CAPTION = ["image", "caption"]


class Grid(NamedTuple):
    separator: str
    header: Header


def first_rows(path: Path, encoding: str, separator: str) -> list[Row]:
    """One for each line, since a title's quotes need not be closed."""
    return [_cells(line, separator) for line in itertools.islice(read_lines(path, encoding), ROWS_LOOKED_AT)]


def find_grid(path: Path, encoding: str, kind: TableKind, separators: str = SEPARATORS) -> Grid | None:
    by_separator = {separator: first_rows(path, encoding, separator) for separator in separators}
    written = [Grid(one, header) for one, rows in by_separator.items() if (header := written_header(rows, kind))]
    # Under a separator that the file does not use, every line is one cell.
    if real := [grid for grid in written if len(grid.header.names) > 1]:
        return max(real, key=lambda grid: (-grid.header.skip, len(grid.header.names)))
    if written:
        return min(written, key=lambda grid: grid.header.skip)
    made_up = [Grid(one, header) for one, rows in by_separator.items() if (header := made_up_header(rows, kind))]
    in_every_line = (one for one in made_up if all(len(row) > 1 for row in by_separator[one.separator] if filled(row)))
    return next(in_every_line, next(iter(made_up), None))


def opens_with_ids(path: Path, encoding: str) -> bool:
    """Whether every line may be an id, a space and a text."""
    rows = [row for row in first_rows(path, encoding, AFTER_AN_ID) if filled(row)]
    openings = {row[0] for row in rows}
    if not rows or any(len(row) < 2 for row in rows):
        return False
    return all(map(_is_a_file, openings)) or (len(openings) > 1 and all(re.search(r"\d", one) for one in openings))


def grid_after_ids(path: Path, encoding: str, kind: TableKind) -> Grid | None:
    """Unless the user has named a column by its number, only where the ids cannot be the first words of texts."""
    if not opens_with_ids(path, encoding):
        return None
    if kind.are_numbered:
        return Grid(AFTER_AN_ID, Header(0, ["1", "2"], is_written=False))
    openings = [row[0] for row in first_rows(path, encoding, AFTER_AN_ID) if filled(row)]
    is_sure = all(_is_a_file(one) or _LONG_ID.fullmatch(one) for one in openings) and kind.stand_in(_ID_AND_CAPTION)
    return Grid(AFTER_AN_ID, Header(0, _ID_AND_CAPTION, is_written=False)) if is_sure else None


def sign_of_more_than_texts(path: Path, encoding: str) -> str:
    """What every line does, if that suggests a table whose columns no usual separator divides."""
    rows = [row for row in first_rows(path, encoding, AFTER_AN_ID) if filled(row)]
    lines = [" ".join(row) for row in rows]
    if len(rows) < 2 or any(len(row) < 2 for row in rows):
        return ""
    if all(_is_a_file(line.split()[-1]) for line in lines):
        return "ends with an image's name"
    return next((f"holds {mark}" for mark in _OTHER_SEPARATORS if all(line.find(mark) > 0 for line in lines)), "")


def _is_a_file(name: str) -> bool:
    return CAPTION_NUMBER.sub("", name).lower().endswith(ENDINGS) and not re.search("[\t,;|]", name)


def delimited_rows(path: Path, encoding: str, kind: TableKind, grid: Grid | None = None) -> Rows:
    grid = grid or find_grid(path, encoding, kind) or grid_after_ids(path, encoding, kind)
    if grid is None:
        by_separator = (first_rows(path, encoding, separator) for separator in SEPARATORS)
        return refuse_grid(path, max(by_separator, key=lambda rows: sum(map(len, rows))), kind)
    placed = ((f"{path}, line {line}", row) for line, row in _rows_below(path, encoding, grid))
    rows = grid_rows(placed, grid.header, f"Put double quotes around a text that holds {grid.separator!r}.")
    return rows._replace(layout="an id, a space and a caption") if grid.separator == AFTER_AN_ID else rows


def count_rows(path: Path, encoding: str, kind: TableKind, most: int) -> int:
    """How many records `delimited_rows` would give, up to `most`."""
    if (grid := find_grid(path, encoding, kind)) is None:
        return 0
    rows = (row for _, row in _rows_below(path, encoding, grid) if _is_data(row, grid.header.names))
    return sum(1 for _ in itertools.islice(rows, most))


def _rows_below(path: Path, encoding: str, grid: Grid) -> Iterator[tuple[int, Row]]:
    header = grid.header
    if grid.separator == AFTER_AN_ID:
        return enumerate((_cells(line, AFTER_AN_ID) for line in read_lines(path, encoding)), 1)
    # A lone column has no separator, so a comma in it is text whether or not it was quoted.
    separator = grid.separator if len(header.names) > 1 else _NO_SEPARATOR
    may_be_unquoted = separator == "\t" or (separator == _NO_SEPARATOR and ending(path) != ".csv")
    quoting = csv.QUOTE_NONE if may_be_unquoted and not _is_quoted(path, encoding, header) else csv.QUOTE_MINIMAL
    return _rows(path, encoding, header.skip, separator, quoting, padded=_EXPORT_MARK not in header.names)


def _is_data(row: Row, names: Row) -> bool:
    if len(row) == 1:
        # An empty row that kept its separators, or the fence that closes a table pasted from a chat.
        return not re.fullmatch(r"[,;\s]*|```\s*", row[0])
    # Joining files repeats the header; in a lone column that cannot be told from a text.
    return row != names and bool("".join(row).strip())


def refuse_grid(path: Path, rows: list[Row], kind: TableKind) -> Rows:
    """For rows among which no header was found. If they are all empty, there is nothing to refuse."""
    if not (filled_rows := [(number, row) for number, row in enumerate(rows, 1) if filled(row)]):
        return Rows(())
    # The first row that is as wide as the table, and so no title.
    width = max(filled(row) for _, row in filled_rows[:5])
    first_number, first = next((number, row) for number, row in filled_rows if filled(row) >= min(2, width))
    if kind.stand_in(first):
        raise InputError(
            f"{path} names its columns in row {first_number}, which could also be a row of data.\n"
            "If it is the header, remove the rows above it."
        )
    # A sentence, an image or an address is no name of a column, so those go by their numbers.
    is_data = any(len(cell.split()) > 4 or "://" in cell or _is_a_file(cell.strip()) for cell in first)
    names = [str(number) for number in range(1, len(first) + 1)] if is_data and not kind.named else first
    start = first_number + 1 if names is first else first_number
    below = [dict(zip(names, row, strict=False)) for number, row in filled_rows if number >= start]
    if later := [number for number, row in filled_rows if kind.stand_in(row) and not has_a_number(row)]:
        kind = replace(kind, advice=f"{kind.advice} If row {later[0]} is the header, remove the rows above it.")
    kind.assign([dict.fromkeys(names, ""), *below], kind.layout_of(names), path)
    raise InputError(f"{path} has no header that names its columns. {kind.advice}")


def grid_rows(rows: Iterable[tuple[str, Row]], header: Header, remedy: str) -> Rows:
    """`remedy` is for a row that is wider than the header."""
    names, exported = header.names, _EXPORT_MARK in header.names

    def cells_of(where: str, row: Row) -> Cells:
        if not _is_data(row, names):
            return SKIPPED
        if len(row) > len(names) and filled(row[len(names) :]):
            raise InputError(f"{where}, has {len(row)} cells in a table of {len(names)} columns.\n{remedy}")
        if not header.is_written and "image" in names[: len(row)]:
            row[names.index("image")] = CAPTION_NUMBER.sub("", row[names.index("image")].strip())
        if exported:
            row = list(map(unguard_cell, row))
        elif "␛" in "".join(row):
            row = list(map(with_controls, row))
        return dict(zip(names, row + [""] * (len(names) - len(row)), strict=False))

    doubled = {name for name, count in Counter(names).items() if count > 1}
    layout = None if header.is_written else "a table with no header"
    return Rows(((where, cells_of(where, row)) for where, row in rows), exported, layout, doubled)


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
    if separator == AFTER_AN_ID:
        return line.strip().lstrip("\ufeff").split(maxsplit=1)
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator in ",;"), [])
    except csv.Error:
        return []
    # An unclosed quote has swallowed the line's end.
    return line.rstrip("\r\n").split(separator) if cells and cells[-1].endswith(("\n", "\r")) else cells
