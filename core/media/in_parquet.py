"""The bytes of an image that lies inside a Parquet file."""

import bisect
import itertools
import threading
from functools import lru_cache
from typing import Any

from multimon_core.config.paths import file_stamp

_ONE_READER = threading.Lock()


def read_cell(path: str, member: str) -> bytes:
    """`member` is COLUMN/ROW/NAME. Raises `OSError` if the file has no image there."""
    import pyarrow

    try:
        column, row, _ = member.rsplit("/", 2)
        with _ONE_READER:
            starts = _starts(path, stamp := file_stamp(path))
            group = bisect.bisect_right(starts, int(row)) - 1
            cell = _column(path, stamp, group, column)[int(row) - starts[group]].as_py()
    except (pyarrow.ArrowException, LookupError, ValueError):
        raise OSError("its Parquet file has no such row") from None
    data = cell.get("bytes") if isinstance(cell, dict) else cell
    if not isinstance(data, bytes):
        raise OSError("its row holds no image")
    return data


@lru_cache(maxsize=256)
def _starts(path: str, _stamp: str) -> list[int]:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
    return [0, *itertools.accumulate(sizes)]


@lru_cache(maxsize=2)
def _column(path: str, _stamp: str, group: int, column: str) -> Any:
    """Parquet is read a row group at a time, and the next image is usually in the same one."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as table:
        return table.read_row_group(group, columns=[column]).column(0)
