"""Rows as files. Every writer takes the rows one at a time, so memory does not grow with the export."""

import csv
import itertools
import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from multimon_core.config.paths import check_target, replacing
from multimon_core.errors import InputError, first_line
from multimon_core.pairs.queries import JSON_FIELDS
from multimon_core.text.strings import guard_cell, inert

Rows = Iterable[dict[str, Any]]
TABLES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
FIELDS = (*JSON_FIELDS, "category_description")


def write_json_lines(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8") as stream:
        # Escaped to ASCII: some readers end a line at U+2028, and a terminal would obey a C1 control.
        stream.writelines(json.dumps(row, default=str) + "\n" for row in rows)


def write_delimited(path: Path, rows: Rows, separator: str, fields: Sequence[str] = FIELDS) -> None:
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


def write_parquet(path: Path, rows: Rows) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {
        **dict.fromkeys(("id", "category_id"), pyarrow.int64()),
        **dict.fromkeys(("similarity", "different", "percentile", "on_domain"), pyarrow.float64()),
        **dict.fromkeys(("is_failure", "matters"), pyarrow.bool_()),
        "flags": pyarrow.list_(pyarrow.string()),
    }
    schema = pyarrow.schema([(field, types.get(field, pyarrow.string())) for field in FIELDS])
    remaining = iter(rows)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(remaining, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def write_hard_negatives(path: Path, rows: Rows) -> None:
    """SugarCrepe's layout, with our fields beside its own. There is no image yet, so `filename` is empty."""
    with path.open("w", encoding="utf-8") as stream:
        stream.write("{")
        for number, row in enumerate(rows):
            record = {"filename": "", "caption": row["text_a"], "negative_caption": row["text_b"], **row}
            stream.write(f'{"," if number else ""}\n"{number}": {json.dumps(record)}')
        stream.write("\n}\n")


def write_prompts(path: Path, rows: Rows) -> None:
    """One prompt a line. Lines 1 and 2 are the first pair, and so on."""
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{inert(row['text_a'])}\n{inert(row['text_b'])}\n" for row in rows)


def check_table_target(path: Path, sources: Iterable[object] = (), endings: Collection[str] = TABLES) -> None:
    check_target(path)
    if path.suffix.lower() not in endings:
        raise InputError(f"The ending of {path.name} names no format. Use one of {', '.join(endings)}.")
    if path.resolve() in (Path(str(source)).resolve() for source in sources if source):
        raise InputError(f"{path} is one of the files that are read. Write under another name.")


def write_table(path: Path, rows: Sequence[dict[str, Any]], fields: Sequence[str] = ()) -> None:
    """Rows of any shape, in the format of the ending. `fields` names the columns of a table that has no rows."""
    fields = list(dict.fromkeys(name for row in rows for name in row)) or fields
    ending = path.suffix.lower()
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
