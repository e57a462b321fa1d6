"""Records from a table in any supported format."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from multimon_core.config.paths import scratch_file
from multimon_core.errors import InputError, first_line
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.delimited import read_delimited
from multimon_core.readers.files import ending, opened, read_document, read_lines
from multimon_core.text.strings import MAX_TEXT_CHARACTERS

JSON_LINES = (".jsonl", ".ndjson")
TABLE_ENDINGS = (".csv", ".tsv", ".json", *JSON_LINES, ".parquet")
_UNSUPPORTED = (
    ".xlsx",
    ".xls",
    ".ods",
    ".zip",
    ".tar",
    ".tgz",
    ".bz2",
    ".xz",
    ".zst",
    ".npy",
    ".pdf",
    ".docx",
    ".rtf",
    ".xml",
    ".html",
)
_MAX_ZIPPED_PARQUET_BYTES = 1_000_000_000
# Few, since a row may hold images, or a long text that the file stores only once.
_PARQUET_ROWS = 256
_SPACE = re.compile(r"\s*")


def refuse_unsupported(path: Path) -> None:
    if ending(path) in _UNSUPPORTED:
        raise InputError(
            f"{path} is in a format that cannot be read. Unpack it, or save it as CSV, JSON Lines or Parquet."
        )


def read_table(
    path: Path, columns: Columns, encoding: str = "utf-8", parsed: list[Any] | None = None
) -> Iterator[Record]:
    """`parsed` spares reading a JSON file again that the caller has looked into."""
    refuse_unsupported(path)
    if ending(path) == ".parquet":
        return _read_parquet(path, columns)
    # An indented array is no line of JSON, whatever the file is called.
    if ending(path) == ".json" or (ending(path) in JSON_LINES and next(read_lines(path, encoding), "").strip() == "["):
        return _records(_json_document(path, json_values(path, encoding) if parsed is None else parsed), columns)
    if ending(path) in JSON_LINES:
        return read_json_lines(path, columns, encoding)
    return read_delimited(path, encoding, columns)


def read_json_lines(path: Path, columns: Columns, encoding: str) -> Iterator[Record]:
    def values() -> Iterator[tuple[str, Any]]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            # Joining files leaves byte-order marks at the starts of lines.
            for value in _json_values(line.lstrip("\ufeff"), path, number):
                yield from ((f"{path}, line {number}", item) for item in _items(value))

    return _records(values(), columns)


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


def _json_values(text: str, path: Path, first_line_number: int = 1) -> Iterator[Any]:
    """One value, or several in a row."""
    decoder, position = json.JSONDecoder(), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            line = first_line_number + text.count("\n", 0, min(error.pos, len(text.rstrip())))
            raise InputError(f"{path}, line {line}, is not valid JSON: {error.msg}. Mend that line.") from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{path} holds JSON that is nested too deeply or has an endless number. Flatten it."
            ) from None
        yield value


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def json_values(path: Path, encoding: str) -> list[Any]:
    return list(_json_values(read_document(path, encoding), path))


def _json_document(path: Path, values: list[Any]) -> Iterator[tuple[str, Any]]:
    if len(values) == 1 and isinstance(values[0], dict):
        # COCO keeps its records under this name.
        wrapped = {name.casefold(): value for name, value in values[0].items()}.get("annotations")
        if isinstance(wrapped, list):
            values = [wrapped]
        elif all(isinstance(value, dict) for value in values[0].values()):
            # SugarCrepe keys its records by number.
            values = list(values[0].values())
    items = (item for value in values for item in _items(value))
    return ((f"{path}, record {number}", item) for number, item in enumerate(items, 1))


def _records(values: Iterable[tuple[str, Any]], columns: Columns) -> Iterator[Record]:
    names: tuple[str, ...] | None = None
    positions: dict[str, int] = {}
    for where, value in values:
        if isinstance(value, str) and len(columns.required) == 1:
            yield Record(where, dict.fromkeys(columns.required, value))
            continue
        if not isinstance(value, dict):
            raise InputError(f"{where}, is not a JSON object. Write each record as an object with named fields.")
        if tuple(value) != names:
            names = tuple(value)
            positions = columns.locate(names, f"{where},")
        yield Record(where, {field: value[names[position]] for field, position in positions.items()})


def _unzipped(stream: io.BufferedIOBase, path: Path) -> IO[bytes]:
    """Parquet is read from its end, which a gzip stream reaches only by starting over."""
    copy = scratch_file()
    while chunk := stream.read(1 << 20):
        copy.write(chunk)
        if copy.tell() > _MAX_ZIPPED_PARQUET_BYTES:
            copy.close()
            raise InputError(f"{path} holds over {_MAX_ZIPPED_PARQUET_BYTES:,} bytes. Unzip it first.")
    return copy


def _read_parquet(path: Path, columns: Columns) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    with opened(path) as stream:
        try:
            table = pyarrow.parquet.ParquetFile(_unzipped(stream, path) if path.suffix.lower() == ".gz" else stream)
            names = table.schema_arrow.names
            wanted = {field: names[position] for field, position in columns.locate(names, path).items()}
            batches = table.iter_batches(_PARQUET_ROWS, columns=list(set(wanted.values())))
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield Record(f"{path}, row {number}", {field: row[name] for field, name in wanted.items()})
        except pyarrow.ArrowException as error:
            raise InputError(f"{path} is not a whole Parquet file: {first_line(error)}. Copy it again.") from None
