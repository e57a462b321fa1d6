"""Rows as files. Every writer takes the rows one at a time, so memory does not grow with the export."""

import csv
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from multimon_core.config.paths import replacing
from multimon_core.errors import InputError, first_line
from multimon_core.text.strings import guard_cell

Rows = Iterable[Mapping[str, Any]]
TABLES = {".jsonl": "JSON Lines", ".json": "JSON", ".csv": "CSV", ".tsv": "TSV", ".parquet": "Parquet"}


def write_json_lines(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8") as stream:
        # Escaped to ASCII: some readers end a line at U+2028, and a terminal would obey a C1 control.
        stream.writelines(json.dumps(row, default=str) + "\n" for row in rows)


def write_delimited(path: Path, rows: Rows, separator: str, fields: Sequence[str]) -> None:
    # Without the byte-order mark a spreadsheet reads UTF-8 as its local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow(map(guard_cell, fields))
        writer.writerows([_cell(row.get(field)) for field in fields] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    return guard_cell(value) if isinstance(value, str) else value


def check_ending(path: Path, endings: Collection[str] = TABLES) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(f"The ending of {path.name} names no format. Use one of {', '.join(endings)}.")


def write_table(path: Path, rows: Sequence[Mapping[str, Any]], fields: Sequence[str] = (), ending: str = "") -> None:
    """Rows of any shape, in the format of the ending. `fields` names the columns of a table that has no rows."""
    fields = list(dict.fromkeys(name for row in rows for name in row)) or fields
    ending = (ending or path.suffix).lower()
    with replacing(path) as scratch:
        if ending == ".jsonl":
            write_json_lines(scratch, rows)
        elif ending == ".json":
            scratch.write_text(json.dumps(rows, indent=1, default=str) + "\n", encoding="utf-8")
        elif ending == ".parquet":
            import pyarrow
            import pyarrow.parquet

            try:
                pyarrow.parquet.write_table(pyarrow.table({f: [row.get(f) for row in rows] for f in fields}), scratch)
            except pyarrow.ArrowException as error:
                raise InputError(f"A column does not fit Parquet: {first_line(error)}. Write .jsonl instead.") from None
        else:
            write_delimited(scratch, rows, "," if ending == ".csv" else "\t", fields)
