"""Which column holds which role: as the user says, as a known layout says, or where only one column can."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.readers.layouts import Layout, recognised
from multimon_core.readers.reading import NamedRole, UnclearRole
from multimon_core.readers.records import Assignment, Cells, plain_name

# Of a column's plain name and the filled ones among its first cells.
ColumnTest = Callable[[str, list[Any]], bool]


def _never(name: str, cells: list[Any]) -> bool:
    return False


@dataclass(frozen=True)
class Role:
    name: str
    # Names that say what a column holds.
    sure: tuple[str, ...]
    # Names that hold the role only if no column of any other name could.
    usual: tuple[str, ...] = ()
    # Words that make a column a rival even of a sure name, if its cells fit: `caption` beside `llava_caption`.
    related: str = ""
    # A pattern for columns that hold it together, as caption_1 and caption_2 do.
    numbered: str = ""
    # Whether the user may name more than one column for it.
    several: bool = False
    needed: bool = False
    # Whether a table often says the same twice, as with a path and an id. The surest name then decides.
    repeated: bool = False
    # Whether its cells show that a column could hold the role, whatever it is called; and that it cannot.
    could_hold: ColumnTest = _never
    cannot_hold: ColumnTest = _never
    # Whether going without it would change a figure. The user is then asked about any column that could hold it.
    matters: bool = False


def optional(*names: str) -> tuple[Role, ...]:
    """Roles that only a column of their own name fills."""
    return tuple(Role(name, (name,)) for name in names)


@dataclass(frozen=True)
class TableKind:
    """The roles that a reader looks for. An earlier one has the first claim on a column."""

    roles: tuple[Role, ...]
    advice: str = ""
    # Whether the reader also uses the columns that hold no role.
    keeps_others: bool = False
    # The columns that the user has named, which have to be there; and those that may be in another file instead.
    named: Mapping[str, Sequence[str]] = field(default_factory=dict)
    named_if_there: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def has(self, role: str) -> bool:
        return any(one.name == role for one in self.roles)

    def without(self, *roles: str) -> "TableKind":
        return replace(self, roles=tuple(one for one in self.roles if one.name not in roles))

    def changed(self, role: str, **changes: Any) -> "TableKind":
        return replace(self, roles=tuple(replace(one, **changes) if one.name == role else one for one in self.roles))

    def naming(self, role: str, *columns: str | None) -> "TableKind":
        """With the columns of a flag such as --column. None stands for a flag that was not given."""
        given = [column for column in columns if column is not None]
        if not all(map(str.strip, given)):
            raise InputError("A column was asked for by an empty name. Give its name, or its number.")
        return replace(self, named={**self.named, role: given}) if given else self

    @property
    def are_numbered(self) -> bool:
        """Whether the user has named columns by their numbers, as is done for a table with no header."""
        return any(name.isdecimal() for own in self.named.values() for name in own)

    def layout_of(self, names: Sequence[str], path: Path | None = None) -> Layout | None:
        return recognised(names, path, [role.name for role in self.roles if role.needed])

    def stand_in(self, names: Iterable[str]) -> bool:
        """Whether these names could be a header, in that each needed role may have a column."""
        listed = list(names)
        layout = self.layout_of(listed)
        for role in self.roles:
            if patterns := list(filter(None, self.named.get(role.name, ()))):
                if not all(_matching(pattern, listed) for pattern in patterns) and not (layout and layout.derive):
                    return False
            elif role.needed and not (layout and role.name in layout.roles):
                elsewhere = [_matching(pattern, listed) for pattern in self.named_if_there.get(role.name, ())]
                if not (any(elsewhere) or _sure(role, listed) or _usual(role, listed) or _numbered(role, listed)):
                    return False
        return True

    def assign(self, sample: Sequence[Cells], layout: Layout | None, path: Path, where: str = "") -> Assignment:
        """For records with the columns of the first of `sample`. Raises `UnclearRole` rather than guess."""
        return _Assigning(self, sample, layout, path, where or str(path)).assignment()


def roles_of(given: Iterable[str], kind: TableKind, table: str) -> list[str]:
    """Of one job's --role flags, those that another job needs to read this table."""
    return [str(one) for one in map(NamedRole.parse, given) if kind.has(one.role) and one.is_for(Path(table))]


def _sure(role: Role, names: Iterable[str]) -> list[str]:
    return [name for name in names if plain_name(name) in role.sure]


def _usual(role: Role, names: Iterable[str]) -> list[str]:
    found = [name for name in names if plain_name(name) in role.usual]
    return sorted(found, key=lambda name: role.usual.index(plain_name(name)))


def _numbered(role: Role, names: Iterable[str]) -> list[str]:
    return [name for name in names if role.numbered and re.fullmatch(role.numbered, plain_name(name))]


def _matching(pattern: str, names: Sequence[str]) -> list[str]:
    """By its name, or else as a shell's pattern or a regular expression."""
    # A column without a name is pandas' index, or what a trailing separator leaves.
    names = [name for name in names if name.strip()]
    if exact := [name for name in names if name.strip() == pattern]:
        return exact
    if alike := [name for name in names if plain_name(name) == plain_name(pattern)]:
        return alike
    expressions = [re.compile(fnmatch.translate(pattern), re.IGNORECASE)]
    with suppress(re.error):
        expressions.append(re.compile(pattern, re.IGNORECASE))
    return [name for name in names if any(one.fullmatch(name.strip()) for one in expressions)]


class _Assigning:
    def __init__(self, kind: TableKind, sample: Sequence[Cells], layout: Layout | None, path: Path, where: str) -> None:
        self._kind, self._layout, self._path, self._where = kind, layout, path, where
        self._names = list(sample[0])
        self._cells = {
            name: [row[name] for row in sample if row.get(name) is not None and row[name] != ""] for name in self._names
        }
        self._found: dict[str, tuple[str, ...]] = {}
        self._of_layout = layout.own_columns(self._names) if layout else set()
        self._known = layout.columns_in(self._names) if layout else {}

    def assignment(self) -> Assignment:
        roles = self._kind.roles
        for role in roles:
            self._take_named(role)
        by_user = frozenset(self._found)
        self._take_from_layout()
        by_layout = frozenset(self._found) - by_user
        unsettled = [role for role in roles if role.name not in self._found]
        for role in unsettled:
            self._take_by_sure_name(role)
        for role in sorted(unsettled, key=lambda role: not role.needed):
            self._take_by_usual_name(role)
        # Only now is it known which columns are left over, and so could be meant as well.
        for role in roles:
            if role.name in by_layout and not role.repeated:
                self._refuse_rivals(role, self._fitting(role, _sure(role, self._free(role))))
            elif role in unsettled:
                self._refuse_doubt(role)
        columns = {role.name: self._found[role.name] for role in roles if self._found.get(role.name)}
        name, remark = (self._layout.name, self._layout.remark) if self._layout else (None, "")
        return Assignment(columns, name, remark, by_user, by_layout)

    def _take_named(self, role: Role) -> None:
        wanted, if_there = self._kind.named.get(role.name, ()), self._kind.named_if_there.get(role.name, ())
        if lacking := [pattern for pattern in wanted if pattern and not _matching(pattern, self._names)]:
            raise self._unclear(role, f"has no column called {lacking[0]}.", self._could_hold(role))
        columns = list(dict.fromkeys(name for one in (*wanted, *if_there) for name in _matching(one, self._names)))
        if len(columns) > 1 and not role.several:
            raise self._unclear(role, f"has more than one column that was named as the {role.name}.", columns)
        if columns or ("" in wanted and not role.needed):
            self._found[role.name] = tuple(columns)

    def _take_from_layout(self) -> None:
        known = self._known
        key = self._found.get("key", known.get("key"))
        if key and key == self._found.get("reply"):
            raise InputError(
                f"{self._where} has the right answer in {key[0]}, so that cannot be the reply.\n"
                "Name the model's own column with --role reply=COLUMN."
            )
        for role in self._kind.roles:
            if role.name in known and role.name not in self._found and not set(known[role.name]) & self._taken:
                self._found[role.name] = known[role.name]

    def _take_by_sure_name(self, role: Role) -> None:
        sure = _sure(role, self._free(role))
        if role.repeated:
            sure = [name for name in sure if plain_name(name) == role.sure[0]] or sure
        self._take_one(role, sure)

    def _take_by_usual_name(self, role: Role) -> None:
        if role.name in self._found:
            return
        usual, numbered = _usual(role, self._free(role)), _numbered(role, self._free(role))
        if numbered and not usual:
            self._found[role.name] = tuple(numbered)
        self._take_one(role, usual[:1] if role.repeated else usual)

    def _take_one(self, role: Role, names: list[str]) -> None:
        names = self._fitting(role, names)
        if len(names) > 1:
            raise self._unclear(role, f"has more than one column that could be meant as the {role.name}.", names)
        if names:
            self._found[role.name] = (names[0],)

    def _refuse_doubt(self, role: Role) -> None:
        found, free = self._found.get(role.name), self._free(role)
        if not found:
            if role.needed and (unfit := [*_sure(role, free), *_usual(role, free)]):
                cause = f"has a column {unfit[0]}, but its cells do not look like a {role.name}."
                raise self._unclear(role, cause, [*self._could_hold(role), *unfit])
            if role.needed or (role.matters and self._could_hold(role)):
                lack = f"no column called {(*role.sure, *role.usual)[0]}"
                cause = (
                    f"is laid out as {self._layout.name}, and has no {role.name}." if self._layout else f"has {lack}."
                )
                raise self._unclear(role, cause, self._could_hold(role))
        elif not role.repeated:
            rivals = self._fitting(role, [*_usual(role, free), *_numbered(role, free)])
            by_cells = self._could_hold(role)
            if _sure(role, found):
                by_cells = [name for name in by_cells if role.related and re.search(role.related, plain_name(name))]
            self._refuse_rivals(role, [*rivals, *by_cells])

    def _refuse_rivals(self, role: Role, rivals: list[str]) -> None:
        if rivals:
            cause = f"has more than one column that could be meant as the {role.name}."
            raise self._unclear(role, cause, list(dict.fromkeys([self._found[role.name][0], *rivals])))

    @property
    def _taken(self) -> set[str]:
        return {name for own in self._found.values() for name in own}

    def _free(self, role: Role) -> list[str]:
        """A layout's columns mean what it says. But it does not trouble to say which names an image or a record."""
        barred = self._taken if role.repeated else self._taken | self._of_layout
        return [name for name in self._names if name not in barred and name.strip()]

    def _fitting(self, role: Role, names: Iterable[str]) -> list[str]:
        return [name for name in names if not role.cannot_hold(plain_name(name), self._cells[name])]

    def _could_hold(self, role: Role) -> list[str]:
        barred = self._taken | {name for own in self._known.values() for name in own}
        free = self._fitting(role, [name for name in self._names if name not in barred and name.strip()])
        return [name for name in free if self._cells[name] and role.could_hold(plain_name(name), self._cells[name])]

    def _unclear(self, role: Role, cause: str, likely: Sequence[str]) -> UnclearRole:
        samples = {name: next(iter(cells), "") for name, cells in self._cells.items()}
        advice = self._kind.advice if role.needed else f"If none holds it, add --role {role.name}= with no column."
        doubt = UnclearRole(self._path, role.name, f"{self._where} {cause}", samples, likely, advice)
        doubt.may_be_absent = not role.needed
        lacking = [one for one in self._kind.roles if one.needed and one.name not in self._found]
        if all(_sure(one, self._free(one)) or _usual(one, self._free(one)) for one in lacking):
            doubt.roles_found = len(self._found) + len(lacking)
        return doubt
