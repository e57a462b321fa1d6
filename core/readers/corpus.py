"""A corpus: the texts in one or more files."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core.compute.vectors import Rows
from multimon_core.errors import InputError
from multimon_core.progress import SILENT, Progress
from multimon_core.readers.columns import Record
from multimon_core.readers.downloads import fetch, is_named
from multimon_core.readers.spool import Spool
from multimon_core.readers.texts import Reading, texts_of
from multimon_core.text.strings import sameness_key

_BLANK = bytes(16)
# A longer cell is no identifier, and would be stored again with every pair.
MAX_KEPT_CELL = 1000


@dataclass(frozen=True)
class Corpus:
    """`records` has a text for every input record; `texts` are the distinct ones, first seen at `rows`."""

    records: Sequence[str]
    texts: Sequence[str]
    rows: Rows
    # For each record, its row's other cells as JSON, or nothing if it has none.
    cells: Sequence[str]
    # For each record, the first one with the same text.
    first_of: Rows
    # Each file, with the number of its first record.
    files: list[tuple[Path, int]]

    def sha256(self) -> str:
        checksum = hashlib.sha256()
        for text in self.texts:
            checksum.update(text.encode() + b"\n")
        return checksum.hexdigest()


def read_corpus(
    sources: Sequence[str],
    column: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    progress: Progress = SILENT,
    join: Sequence[str] = (),
    lines: bool = False,
) -> Corpus:
    reading = Reading([column] if isinstance(column, str) else column or (), join, lines, encoding)
    paths = [path for source in sources for path in (fetch(source, progress) if is_named(source) else [Path(source)])]
    records, cells, hashes = Spool(), Spool(), bytearray()
    files = []
    blank = 0
    for path in paths:
        before = len(records) - blank
        files.append((path, len(records)))
        for text, record in texts_of(path, reading, progress):
            hashes += hashlib.blake2b(sameness_key(text).encode(), digest_size=16).digest() if text else _BLANK
            if not text:
                blank += 1
            records.append(text)
            cells.append(_other_cells(record) if record else "")
            if len(records) % 20_000 == 0:
                progress.update("reading", len(records))
        if len(records) - blank == before and len(paths) > 1:
            progress.note(f"{path} holds no texts.")
    if len(records) == blank:
        raise InputError(f"The corpus {', '.join(sources)} is empty: it holds no texts. Check the file and its column.")
    if blank:
        progress.note(f"{blank:,} of {len(records):,} records have no text.")
    distinct, first_rows, which = np.unique(np.frombuffer(hashes, dtype="V16"), return_index=True, return_inverse=True)
    rows = np.sort(first_rows[distinct != np.void(_BLANK)])
    everything = range(len(records))
    return Corpus(
        records.texts(everything), records.texts(rows), rows, cells.texts(everything), first_rows[which], files
    )


def _other_cells(record: Record) -> str:
    kept = {name: value for name, value in record.cells.items() if _is_worth_keeping(value)}
    return json.dumps(kept, default=str) if kept else ""


def _is_worth_keeping(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_worth_keeping, value)) and len(str(value)) <= MAX_KEPT_CELL
    if isinstance(value, str):
        return 0 < len(value) <= MAX_KEPT_CELL
    # NaN is how a table says "empty", and JSON cannot hold it.
    return not isinstance(value, dict | bytes | None) and value == value and value not in (math.inf, -math.inf)
