"""Which columns join two files: those that hold the same ids, whatever they are called."""

from collections.abc import Sequence
from pathlib import Path

from multimon_core.readers.reading import UnclearRole, report
from multimon_core.readers.records import Record, plain_name
from multimon_core.readers.rows import summary

_LONGEST_ID = 200


def ids_in(records: Sequence[Record], column: str) -> list[str]:
    """A column with a gap in it is saved as floats."""
    cells = (record.cells.get(column) for record in records)
    return ["" if cell is None else str(cell).strip().removesuffix(".0") for cell in cells]


def joining_columns(path: Path, records: Sequence[Record], others: Sequence[Record]) -> tuple[str, str] | None:
    """A column of `records` whose every cell names one of `others`, and the column in which it does."""
    theirs = {column: {name: at for at, name in enumerate(ids)} for column, ids in _id_columns(others).items()}
    joins: dict[tuple[int, ...], tuple[str, str]] = {}
    for own, ids in _id_columns(records).items():
        for column, places in theirs.items():
            if all(name in places for name in ids):
                joins.setdefault(tuple(places[name] for name in ids), (own, column))
    if len(joins) > 1:
        likely = list(dict.fromkeys(column for both in joins.values() for column in both))
        cause = f"{path} can be joined to the questions in more than one way."
        raise UnclearRole(path, "id", cause, others[0].cells | records[0].cells, likely, "Each file may need one.")
    return next((both for both in joins.values() if not _only_counts_rows(records, *both)), None)


def _only_counts_rows(records: Sequence[Record], column: str, other: str) -> bool:
    """To join by such a column would be to join by position, unless its name says that it holds ids."""
    if column == records[0].column("id") or plain_name(column) == plain_name(other):
        return False
    ids = ids_in(records, column)
    return any(ids == [str(number) for number in range(start, start + len(ids))] for start in (0, 1))


def report_id(path: Path, first: Record, column: str) -> None:
    """It is known only once both files have been read."""
    read = summary(path, None, 0, 0)
    read["roles"], read["first"] = {"id": column}, {"id": ids_in([first], column)[0]}
    report(read)


def _id_columns(records: Sequence[Record]) -> dict[str, list[str]]:
    first = records[0]
    own = list(filter(None, (first.column("id"), first.column("position"))))
    if "id" in first.roles.by_user | first.roles.by_layout:
        columns = own[:1] if first.column("id") else []
    else:
        # A column with no name is pandas' index, which only counts the rows.
        columns = [*own, *(name for name in first.roles.others(first.cells) if name.strip())]
    plain = [name for name in columns if type(cell := first.cells[name]) in (int, float, str) and cell == cell]
    found = {name: ids_in(records, name) for name in plain if len(str(first.cells[name])) <= _LONGEST_ID}
    return {name: ids for name, ids in found.items() if all(ids) and len(set(ids)) == len(ids)}
