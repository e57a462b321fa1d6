"""The queries that people have typed, and how often."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers.cells import checked_text, text_of
from multimon_core.readers.files import ending
from multimon_core.readers.kinds import QUERIES
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.records import Record
from multimon_core.readers.tables import read_table
from multimon_core.readers.texts import read_texts_by_line

MAX_ROWS = 2_000_000
# A spreadsheet's last row, if its count is the sum of the others.
_TOTALS = frozenset({"total", "totals", "grand total", "sum"})
_THOUSANDS = re.compile(r"\d{1,3}(?:([,.' \u00a0\u202f])\d{3})(?:\1\d{3})*")


def read_query_log(path: Path, reading: Reading = PLAINLY) -> dict[str, float]:
    """In lower case, the most frequent first. The counts of a query that is listed again add up."""
    counts: defaultdict[str, float] = defaultdict(float)
    for number, (query, count) in enumerate(_rows(path, reading)):
        if number == MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows. Give each query once, with its count.")
        if query.strip() and count:
            counts[" ".join(query.lower().split())] += count
    for name in _TOTALS.intersection(counts):
        if math.isclose(2 * counts[name], sum(counts.values())):
            del counts[name]
    if not counts:
        raise InputError(f"{path} holds no queries. Check the file.")
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def _rows(path: Path, reading: Reading) -> Iterator[tuple[str, float]]:
    if ending(path) != ".txt" or reading.named("query", path):
        return ((text_of(record, "query"), _count(record)) for record in read_table(path, QUERIES, reading))
    return (_line(path, line) for lines in read_texts_by_line(path, reading.encoding, "query") for line in lines)


def _line(path: Path, line: str) -> tuple[str, float]:
    if re.search(r"[\t,;]\s*\d+\s*$|^\s*\d+\t", line):
        raise InputError(f"{path} seems to have counts, as in {line.strip()[:40]!r}. Save it as CSV: query,count.")
    return line, 1


def _count(record: Record) -> float:
    if not record.column("count"):
        return 1
    value = record.get("count")
    text = checked_text(value, record.where).strip()
    if not text and not text_of(record, "query"):
        return 0
    is_grouped = isinstance(value, str) and _THOUSANDS.fullmatch(text) and not text.startswith("0")
    try:
        count = float(re.sub(r"\D", "", text) if is_grouped else text.replace(",", "."))
    except ValueError:
        count = math.nan
    if not 0 <= count < math.inf:
        raise InputError(f"{record.where}, has {text[:20]!r} where a count should be. Write a number from 0 up.")
    return count
