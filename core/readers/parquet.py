"""Parquet, also as Hugging Face writes it, with the images inside."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from multimon_core.config.paths import scratch_file
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import Picture
from multimon_core.readers.files import opened
from multimon_core.readers.kinds import IMAGE
from multimon_core.readers.records import Cells, plain_name
from multimon_core.readers.roles import TableKind

_MAX_ZIPPED_BYTES = 1_000_000_000
# Few, since a row may hold a long text that the file stores only once.
_ROWS = 256


def parquet_rows(path: Path, kind: TableKind) -> Iterator[tuple[str, Cells]]:
    """An image is not read. Its cell becomes its name, by which it is found in the file when it is needed."""
    import pyarrow
    import pyarrow.parquet

    is_zipped = path.suffix.lower() == ".gz"
    with opened(path) as stream:
        try:
            table = pyarrow.parquet.ParquetFile(_unzipped(stream, path) if is_zipped else stream)
            schema = table.schema_arrow
            if len(set(schema.names)) < len(schema.names):
                raise InputError(f"{path} has more than one column of one name. Rename all but one.")
            wanted = [column.name for column in schema if kind.keeps_others or not _is_bulky(column)]
            images = {name for name in wanted if not is_zipped and _holds_images(schema.field(name))}
            read = [name for name in wanted if name not in images]
            read += [f"{name}.path" for name in images if pyarrow.types.is_struct(schema.field(name).type)]
            classes, namer = _class_names(table), _ImageNamer(path, table, images)
            rows = (row for batch in table.iter_batches(_ROWS, columns=read) for row in _rows_of(batch))
            for number, row in enumerate(rows):
                row |= {name: namer.name(name, number, row.get(name, {})) for name in images}
                row |= {name: own[row[name]] for name, own in classes.items() if row.get(name) in range(len(own))}
                yield f"{path}, row {number + 1}", {name: row[name] for name in wanted}
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not a whole Parquet file: {first_line(error)}. Copy it again.") from None


def count_parquet_rows(path: Path) -> int:
    """From its footer. 0 if that cannot be read, or is zipped."""
    import pyarrow
    import pyarrow.parquet

    with suppress(pyarrow.ArrowException, OSError, UnicodeDecodeError), path.open("rb") as stream:
        return pyarrow.parquet.read_metadata(stream).num_rows
    return 0


def _rows_of(batch: Any) -> list[dict[str, Any]]:
    return batch.to_pylist() if batch.num_columns else [{} for _ in range(batch.num_rows)]


def _is_bulky(column: Any) -> bool:
    """Vectors, masks and sounds hold no role, and are most of a file."""
    from pyarrow import types

    innermost = column.type
    while hasattr(innermost, "value_type"):
        innermost = innermost.value_type
    is_binary = types.is_binary(innermost) or types.is_large_binary(innermost)
    return (is_binary and not _holds_images(column)) or (innermost != column.type and types.is_floating(innermost))


def _holds_images(column: Any) -> bool:
    from pyarrow import types

    if types.is_struct(column.type):
        return {part.name for part in column.type} == {"bytes", "path"}
    is_binary = types.is_binary(column.type) or types.is_large_binary(column.type)
    return is_binary and plain_name(column.name) in (*IMAGE.sure, *IMAGE.usual)


def _class_names(table: Any) -> dict[str, list[str]]:
    """Hugging Face stores a class as its number, and the names beside the table."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        features = json.loads(table.schema_arrow.metadata[b"huggingface"])["info"]["features"]
        return {name: own["names"] for name, own in features.items() if isinstance(own, dict) and "names" in own}
    return {}


class _ImageNamer:
    def __init__(self, path: Path, table: Any, images: set[str]) -> None:
        self._path = str(path.absolute())
        # For each column, from the row at which a row group starts, whether that group has no image inside.
        self._lacking: dict[str, dict[int, bool]] = {name: {} for name in images}
        self._is_lacking = dict.fromkeys(images, False)
        start = 0
        for group in map(table.metadata.row_group, range(table.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                if (name := chunk.path_in_schema.removesuffix(".bytes")) in images:
                    self._lacking[name][start] = bool(
                        chunk.statistics and chunk.statistics.null_count == group.num_rows
                    )
            start += group.num_rows

    def name(self, column: str, row: int, cell: dict[str, Any] | None) -> str | None:
        """Rows have to be asked for in order. A cell is None where the row has no image in this column."""
        self._is_lacking[column] = self._lacking[column].get(row, self._is_lacking[column])
        if cell is None:
            return None
        own_path = cell.get("path")
        if self._is_lacking[column]:
            return own_path or None
        return Picture(self._path, f"{column}/{row}/{Path(own_path or f'{row}.jpg').name}").name


def _unzipped(stream: io.BufferedIOBase, path: Path) -> IO[bytes]:
    """Parquet is read from its end, which a gzip stream reaches only by starting over."""
    copy = scratch_file()
    while chunk := stream.read(1 << 20):
        copy.write(chunk)
        if copy.tell() > _MAX_ZIPPED_BYTES:
            copy.close()
            raise InputError(f"{path} holds over {_MAX_ZIPPED_BYTES:,} bytes. Unzip it first.")
    return copy
