"""Which row of a grid of cells is its header, if any is. A row of data is never taken for one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.media.pictures import ENDINGS
from multimon_core.readers.roles import TableKind

ROWS_LOOKED_AT = 30
Row = list[str]
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
# A token file numbers each image's captions, as in `dog.jpg#0`.
CAPTION_NUMBER = re.compile(r"#\d+$")


class Header(NamedTuple):
    # How many rows there are up to the first one of data.
    skip: int
    names: list[str]
    # False where the names were made up, since the table has none.
    is_written: bool = True


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def written_header(rows: Sequence[Row], kind: TableKind) -> Header | None:
    """The first row that names the wanted columns and has nothing but a title above it."""
    found = [at for at, row in enumerate(rows) if kind.stand_in(row) and _are_titles(rows[:at], row)]
    if not found:
        return None
    # A title may be a word such as "Captions". Then a fuller header follows, and the rows below have its shape.
    if filled(rows[found[0]]) == 1 and rows[found[0]][0].strip():
        fuller = (
            at
            for at in found[1:]
            if filled(rows[at]) > 1 and is_regular(rows[at:]) and any(map(filled, rows[at + 1 :]))
        )
        found = [*fuller, *found]
    return Header(found[0] + 1, rows[found[0]])


def _are_titles(above: Sequence[Row], header: Row) -> bool:
    """A title is narrower than the header. One as wide has to stand alone, with an empty row below it."""
    titles = [row for row in above if filled(row) and not row[0].startswith(("sep=", "```"))]
    if titles and has_a_number(header):
        return False
    as_wide = [row for row in titles if filled(row) >= filled(header)]
    return not as_wide or (len(as_wide) == 1 and not filled(above[-1]))


def has_a_number(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell.strip()) for cell in row)


def is_regular(rows: Sequence[Row]) -> bool:
    return len({len(row) for row in rows if filled(row)}) == 1


def made_up_header(rows: Sequence[Row], kind: TableKind) -> Header | None:
    """For a table with no header: its columns' numbers or, if its cells show plainly what they are, their names."""
    data = [row for row in rows if filled(row)]
    if not data:
        return None
    numbers = [str(number) for number in range(1, max(map(len, data)) + 1)]
    if kind.are_numbered:
        return Header(0, numbers, is_written=False) if kind.stand_in(numbers) else None
    if not is_regular(data):
        return None
    # An address or a number in the first row shows that it is no header, if the rows below have the like.
    width = max(at + 1 for row in data for at, cell in enumerate(row) if cell.strip())
    known = list(map(_content_of, data[0][:width]))
    others = [(at, content) for at, content in enumerate(known) if content != "caption"]
    if (
        not others
        or known.count("caption") != 1
        or any(_content_of(row[at]) != content for row in data for at, content in others)
    ):
        return None
    names = [
        content if known.count(content) == 1 and content != "number" else number
        for content, number in zip(known, numbers, strict=False)
    ]
    return Header(0, names, is_written=False) if kind.stand_in(names) else None


def _content_of(cell: str) -> str:
    cell = cell.strip()
    if re.fullmatch(r"\w+://\S+", cell):
        return "url"
    if CAPTION_NUMBER.sub("", cell).lower().endswith(ENDINGS):
        return "image"
    return "number" if _NUMBER.fullmatch(cell) else "caption"
