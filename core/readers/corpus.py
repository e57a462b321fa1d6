"""A corpus: the texts in one or more files, and which of them are the same."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_digest

from multimon_core.compute.garbage import collecting_rarely
from multimon_core.compute.vectors import Rows
from multimon_core.errors import InputError
from multimon_core.progress import SILENT, Progress
from multimon_core.readers.downloads import fetch, is_named
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.spool import Spool
from multimon_core.readers.texts import TextChoice, texts_of
from multimon_core.text.strings import sameness_key

_SPACE, _LINE_END, _FULL_STOP = b" \n."
_MARKS = b",;:!?"
_BLANK = bytes(16)
_REPORTED_FROM = 20_000


def sameness_keys(texts: Sequence[str]) -> list[bytes]:
    """In UTF-8. Texts of printable ASCII take the same steps as in `sameness_key`, all together as one array."""
    if not texts:
        return []
    others = [position for position, text in enumerate(texts) if not (text.isascii() and text.isprintable())]
    plain = list(texts)
    for position in others:
        plain[position] = ""
    keys = _plain_keys(plain)
    for position in others:
        keys[position] = sameness_key(texts[position]).encode()
    return keys


def _plain_keys(texts: list[str]) -> list[bytes]:
    codes = np.frombuffer("\n".join(["", *texts, ""]).lower().encode(), dtype=np.uint8)
    # Runs of spaces become one, and those at a text's ends go.
    codes = _without(codes, (codes == _SPACE) & np.roll(codes <= _SPACE, 1))
    codes = _without_last(codes, _SPACE)
    # A space goes before or after a mark, unless a digit follows.
    is_mark = np.logical_or.reduce([codes == mark for mark in _MARKS])
    is_before_digit = np.roll((codes >= ord("0")) & (codes <= ord("9")), -1)
    is_needless = (np.roll(is_mark, 1) & ~is_before_digit) | np.roll(is_mark & ~is_before_digit, -1)
    codes = _without(codes, (codes == _SPACE) & is_needless)
    codes = _without_last(_without_last(codes, _FULL_STOP), _SPACE)
    return codes[1:-1].tobytes().split(b"\n")


def _without_last(codes: np.ndarray, code: int) -> np.ndarray:
    """Each text loses its last character if it is this one."""
    return _without(codes, (codes == code) & np.roll(codes == _LINE_END, -1))


def _without(codes: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    return codes[~unwanted] if unwanted.any() else codes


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


@collecting_rarely()
def read_corpus(
    sources: Sequence[str],
    column: str | Sequence[str] | None = None,
    reading: Reading = PLAINLY,
    progress: Progress = SILENT,
    join: Sequence[str] = (),
    lines: bool = False,
) -> Corpus:
    choice = TextChoice([column] if isinstance(column, str) else column or (), join, lines)
    paths = [path for source in sources for path in (fetch(source, progress) if is_named(source) else [Path(source)])]
    records, cells, hashes = Spool(), Spool(), bytearray()
    files = []
    blank = 0
    for path in paths:
        before = len(records) - blank
        files.append((path, len(records)))
        for block in texts_of(path, choice, reading, progress):
            hashes += _hashes(block.texts)
            blank += block.texts.count("")
            records.extend(block.texts)
            cells.extend(block.cells)
            if len(records) >= _REPORTED_FROM:
                progress.update("reading", len(records))
        if len(records) - blank == before and len(paths) > 1:
            progress.note(f"{path} holds no texts.")
    if len(records) == blank:
        raise InputError(f"The corpus {', '.join(sources)} is empty: it holds no texts. Check the file and its column.")
    if blank:
        progress.note(f"{blank:,} of {len(records):,} records have no text.")
    first_of = _first_of_equal(np.frombuffer(hashes, dtype=np.uint64).reshape(-1, 2))
    is_first = first_of == np.arange(len(first_of))
    rows = np.flatnonzero(is_first & (np.frombuffer(hashes, dtype="V16") != np.void(_BLANK)))
    everything = range(len(records))
    return Corpus(records.texts(everything), records.texts(rows), rows, cells.texts(everything), first_of, files)


def _hashes(texts: list[str]) -> bytes:
    keys = zip(texts, sameness_keys(texts), strict=True)
    return b"".join([xxh3_128_digest(key) if text else _BLANK for text, key in keys])


def _first_of_equal(hashes: np.ndarray) -> Rows:
    """For each row of two numbers, the first row that equals it."""
    order = np.lexsort(hashes.T)
    in_order = hashes[order]
    starts = np.flatnonzero(np.concatenate([[True], (in_order[1:] != in_order[:-1]).any(axis=1)]))
    del in_order
    first_of = np.empty_like(order)
    first_of[order] = order[starts].repeat(np.diff(starts, append=len(order)))
    return first_of
