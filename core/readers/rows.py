"""From a file's rows, in whatever format, to records whose roles are known."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.readers.cells import texts_in
from multimon_core.readers.layouts import Layout
from multimon_core.readers.reading import TableRead, UnclearRole, preview, report
from multimon_core.readers.records import Assignment, Cells, Record, plain_name
from multimon_core.readers.roles import TableKind

# In a row's place, for one that is counted and not read.
SKIPPED: Cells = {}
_SAMPLE = 30
# Records with ever new fields must not fill the memory.
_SHAPES_KEPT = 256
Placed = Iterable[tuple[str, Any]]


class Rows(NamedTuple):
    # Each row's place, and its cells by their columns.
    placed: Placed
    # Whether spaces around a text belong to it.
    exact: bool = True
    # The format's name, where something other than its columns has shown it.
    layout: str | None = None
    # The names that more than one column has.
    doubled: Collection[str] = ()


def records_of(path: Path, rows: Rows, kind: TableKind) -> Iterator[Record]:
    """The roles are settled on the first rows, and every later row has to agree."""
    shaped = _shaped(path, rows.placed, kind)
    ahead, skipped = [], 0
    for row in shaped:
        if row[1] is SKIPPED:
            skipped += 1
            continue
        ahead.append(row)
        if len(ahead) == _SAMPLE:
            break
    known: dict[tuple[str, ...], Assignment] = {}
    first: Record | None = None
    count = 0
    for where, cells, layout in chain(ahead, shaped):
        if cells is SKIPPED:
            skipped += 1
            continue
        if not (roles := known.get(names := tuple(cells))):
            sample = [cells, *(other for _, other, _ in ahead if other is not cells)]
            roles = _assigned(path, kind, sample, layout, where, first)
            _refuse_doubled(path, roles, rows.doubled)
            known = known | {names: roles} if len(known) < _SHAPES_KEPT else {names: roles}
        record = Record(where, cells, roles, rows.exact)
        first, count = first or record, count + 1
        yield record
    report(summary(path, first, count, skipped, rows.layout))


def summary(path: Path, first: Record | None, count: int, skipped: int, layout: str | None = None) -> TableRead:
    read = TableRead(file=preview(path, 4096), layout=layout, roles={}, records=count, skipped=skipped, first={})
    if first:
        for role, columns in first.roles.columns.items():
            read["roles"][role] = preview(", ".join(name.strip() for name in columns))
            read["first"][role] = preview(list(first.each(role).values()) if len(columns) > 1 else first.get(role))
        if "caption" in read["first"]:
            # It may be one of a list, or a turn of a conversation.
            with suppress(InputError, IndexError):
                read["first"]["caption"] = preview(texts_in(first.get("caption"), first.where)[0])
        read["layout"] = layout or first.roles.layout
        if first.roles.remark:
            read["remark"] = first.roles.remark
    return read


def _shaped(path: Path, placed: Placed, kind: TableKind) -> Iterator[tuple[str, Cells, Layout | None]]:
    """Each row with the layout that its columns show, and with the cells which that derives."""
    layouts: dict[tuple[str, ...], Layout | None] = {}
    for where, cells in placed:
        if cells is SKIPPED:
            yield where, cells, None
            continue
        if not isinstance(cells, dict):
            raise InputError(f"{where}, is not a JSON object. Write each record as an object with named fields.")
        if (names := tuple(cells)) not in layouts:
            layouts = layouts if len(layouts) < _SHAPES_KEPT else {}
            layouts[names] = kind.layout_of(names, path)
        if (layout := layouts[names]) and layout.derive:
            spelled = {plain_name(name): name for name in names}
            more = layout.derive({plain: cells[name] for plain, name in spelled.items()}, where)
            if more is None:
                yield where, SKIPPED, None
                continue
            cells = cells | {spelled.get(name, name): cell for name, cell in more.items()}
        yield where, cells, layout


def _assigned(
    path: Path, kind: TableKind, sample: list[Cells], layout: Layout | None, where: str, first: Record | None
) -> Assignment:
    if not first:
        return kind.assign(sample, layout, path)
    try:
        roles = kind.assign(sample, layout, path, f"{where},")
    except UnclearRole as error:
        if (column := first.column(error.role)) and column not in sample[0]:
            raise _differs(where, column) from None
        raise
    for role in kind.roles:
        before = first.column(role.name)
        # In a wide table, a record may leave out any of the numbered columns.
        is_fixed = role.needed and not role.repeated and len(first.each(role.name)) == 1
        if is_fixed and plain_name(before) not in map(plain_name, roles.columns[role.name]):
            raise _differs(where, str(before))
    return roles


def _differs(where: str, column: str) -> InputError:
    return InputError(
        f"{where}, has no column called {column}.\nThe records before it have one. Add it, or remove the record."
    )


def _refuse_doubled(path: Path, roles: Assignment, doubled: Collection[str]) -> None:
    if names := [name for own in roles.columns.values() for name in own if name in doubled]:
        raise InputError(f"{path} has more than one column of one name: {names[0]!r}. Rename all but one.")
