"""Excel's .xlsx files."""

import itertools
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError, MultimonError, first_line
from multimon_core.readers.delimited import grid_rows, refuse_grid
from multimon_core.readers.files import opened
from multimon_core.readers.headers import ROWS_LOOKED_AT, Row, made_up_header, written_header
from multimon_core.readers.roles import TableKind
from multimon_core.readers.rows import Rows

MAX_UNZIPPED_BYTES = 1_000_000_000


def spreadsheet_rows(path: Path, kind: TableKind) -> Rows:
    """From the one sheet that has the wanted columns. A formula gives its last result."""
    rows = _opened(path, kind)
    return next(rows)._replace(placed=rows)


def _opened(path: Path, kind: TableKind) -> Iterator[Any]:
    """First the `Rows`, and then each of them, so that the workbook stays open until the last has been read."""
    import openpyxl

    with opened(path) as stream:
        try:
            if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_UNZIPPED_BYTES:
                raise InputError(f"{path} holds over {MAX_UNZIPPED_BYTES:,} bytes. Save it as CSV.")
            # They are about styles.
            with warnings.catch_warnings(action="ignore"):
                workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            with closing(workbook):
                rows = _of_the_sheet(path, workbook.worksheets, kind)
                yield rows
                yield from rows.placed
        except (MultimonError, MemoryError):
            raise
        except Exception as error:
            # A damaged file makes the library raise errors of many kinds.
            raise InputError(f"{path} is not a whole .xlsx file: {first_line(error)}. Save it again.") from None


def _of_the_sheet(path: Path, sheets: list[Any], kind: TableKind) -> Rows:
    grids = [list(itertools.islice(_rows(sheet), ROWS_LOOKED_AT)) for sheet in sheets]
    for find in (written_header, made_up_header):
        found = [(sheet, header) for sheet, rows in zip(sheets, grids, strict=True) if (header := find(rows, kind))]
        if len(found) > 1:
            titles = " and ".join(repr(sheet.title) for sheet, _ in found)
            raise InputError(
                f"{path} has more than one sheet that could be meant: {titles}. Save each as its own file."
            )
        for sheet, header in found:
            rows = itertools.islice(enumerate(_rows(sheet), 1), header.skip, None)
            # A note beside the table is no part of it.
            placed = ((f"{path}, row {number}", row[: len(header.names)]) for number, row in rows)
            return grid_rows(placed, header, "")
    return refuse_grid(path, next(filter(None, grids), []), kind)


def _rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    # Some programs write a wrong size, and the library would stop there.
    sheet.reset_dimensions()
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else unescape(str(cell)) for cell in row]
