"""The queries that people have typed, and how often."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers.cells import checked_text, text_of
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.files import ending, read_lines
from multimon_core.readers.tables import read_table

MAX_ROWS = 2_000_000
_QUERY = (
    ("query",),
    ("search_query", "query_text", "search_term", "search_terms", "search", "queries", "top_queries", "keyword", "q"),
    ("text",),
)
_COUNT = ("count", "frequency", "freq", "searches", "weight", "n")
_COLUMNS = Columns({"query": _QUERY}, "Call the queries' column query, and that of their counts count.", others=True)
# A spreadsheet's last row, if its count is the sum of the others.
_TOTALS = frozenset({"total", "totals", "grand total", "sum"})
_THOUSANDS = re.compile(r"\d{1,3}(?:([,.' \u00a0\u202f])\d{3})(?:\1\d{3})*")


def read_query_log(path: Path, encoding: str = "utf-8") -> dict[str, float]:
    """In lower case, the most frequent first. The counts of a query that is listed again add up."""
    counts: defaultdict[str, float] = defaultdict(float)
    for number, (query, count) in enumerate(_rows(path, encoding)):
        if number == MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows. Give each query once, with its count.")
        if query.strip() and count:
            counts[" ".join(query.lower().split())] += count
    for name in _TOTALS.intersection(counts):
        if math.isclose(2 * counts[name], sum(counts.values())):
            del counts[name]
    if not counts:
        raise InputError(f"{path} holds no queries. {_COLUMNS.remedy}")
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def _rows(path: Path, encoding: str) -> Iterator[tuple[str, float]]:
    if ending(path) != ".txt":
        return ((text_of(record, "query"), _count(record)) for record in read_table(path, _COLUMNS, encoding))
    return (_line(path, line) for line in read_lines(path, encoding))


def _line(path: Path, line: str) -> tuple[str, float]:
    if re.search(r"[\t,;]\s*\d+\s*$|^\s*\d+\t", line):
        raise InputError(f"{path} seems to have counts, as in {line.strip()[:40]!r}. Save it as CSV: query,count.")
    return checked_text(line, str(path)), 1


def _count(record: Record) -> float:
    cells = {name.strip().casefold(): value for name, value in record.cells.items()}
    if len(named := [name for name in _COUNT if name in cells]) > 1:
        raise InputError(f"{record.where}, has its count under {' or '.join(named)}. Remove or rename all but one.")
    if not named:
        # To weigh all queries alike, when some column does count them, would give a plausible and wrong figure.
        if numbers := [name for name, value in cells.items() if _is_a_count(name, value)]:
            raise InputError(f"{record.where}, may have its count under {numbers[0]}. Call it count, or remove it.")
        return 1
    value = cells[named[0]]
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


def _is_a_count(name: str, value: object) -> bool:
    is_something_else = not name or re.search(r"(\b|_)(id|index|user|session)|time|date|^ts$|unnamed", name)
    return str(value).strip().replace(",", "").isdecimal() and not is_something_else
