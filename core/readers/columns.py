"""Finding the wanted columns among a table's names."""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError

_CELL, _ONE_OF = "=", "@"
_NAMES_SHOWN = 12
IMAGE_COLUMNS = (
    ("image",),
    ("image_path", "image_file", "image_name", "file_name", "filename", "filepath", "file_path", "path", "file"),
    ("jpg", "png", "webp"),
)


class Record(NamedTuple):
    """One row's wanted fields. `where` places it for a message; with `exact`, spaces around a text belong to it."""

    where: str
    fields: dict[str, Any]
    exact: bool = True

    @classmethod
    def of_text(cls, where: str, wanted: str, text: str) -> "Record":
        """For a bare text, which stands in no column."""
        return cls(where, {wanted: text})

    @property
    def cells(self) -> dict[str, Any]:
        """Cells under their own names, if the columns were read `whole` or with `others`."""
        return {name[1:]: value for name, value in self.fields.items() if name.startswith(_CELL)}

    @staticmethod
    def cell_columns(records: "Sequence[Record]") -> dict[str, list[Any]]:
        """The `cells` of records that have the same fields, a column at a time."""
        names = [name for name in records[0].fields if name.startswith(_CELL)]
        return {name[1:]: [record.fields[name] for record in records] for name in names}

    def each(self, wanted: str) -> dict[str, Any]:
        """The cells of a field that may have `Several` columns, under their own names."""
        opening = f"{wanted}{_ONE_OF}"
        found = {name.removeprefix(opening): value for name, value in self.fields.items() if name.startswith(opening)}
        return found or {"": self.fields[wanted]}


def plain_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").casefold())


@dataclass(frozen=True)
class Several:
    """Every column that has one of these names, or fits one as a shell's pattern or a regular expression."""

    patterns: tuple[str, ...]

    def positions(self, names: Sequence[object]) -> list[int]:
        """No position at all, unless each pattern finds a column."""
        found = [_matching(pattern, [str(name).strip() for name in names]) for pattern in self.patterns]
        return list(dict.fromkeys(position for own in found for position in own)) if all(found) else []


def _matching(pattern: str, names: list[str]) -> list[int]:
    if exact := [at for at, name in enumerate(names) if name == pattern]:
        return exact
    if alike := [at for at, name in enumerate(names) if plain_name(name) == plain_name(pattern)]:
        return alike
    expressions = [re.compile(fnmatch.translate(pattern), re.IGNORECASE)]
    with suppress(re.error):
        expressions.append(re.compile(pattern, re.IGNORECASE))
    # A column without a name is pandas' index, or what a trailing separator leaves.
    return [at for at, name in enumerate(names) if name and any(one.fullmatch(name) for one in expressions)]


# Names that are equally likely, of which a table may have only one; or several columns.
Tier = Sequence[str] | Several


@dataclass(frozen=True)
class Columns:
    """`required` gives each field's possible names in tiers, the likeliest tier first."""

    required: Mapping[str, Sequence[Tier]]
    remedy: str
    optional: Sequence[str] = ()
    whole: bool = False
    # Whether to read the columns that were not asked for, too.
    others: bool = False
    # For a field that the usual remedy would not help.
    remedies: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(name.strip() for name in self._wanted_names):
            raise InputError(f"A column was asked for by an empty name.\n{self.remedy}")

    @property
    def _wanted_names(self) -> list[str]:
        return [name for own in self.required.values() for tier in own for name in _names_of(tier)]

    @property
    def are_numbered(self) -> bool:
        """Whether the user has named columns by their numbers, as is done for a table with no header."""
        return any(name.isdecimal() for name in self._wanted_names)

    def stand_in(self, names: Iterable[object]) -> bool:
        """Whether every required column is among these names."""
        listed = list(names)
        return all(_first_found(tiers, listed)[1] for tiers in self.required.values())

    def locate(self, names: Sequence[object], path: Path | str) -> dict[str, int]:
        """Each field's position among `names`."""
        plain = list(map(plain_name, names))
        positions = {name: plain.index(name) for name in self.optional if name in plain}
        if repeated := [name for name in positions if plain.count(name) > 1]:
            raise InputError(f"{path} has more than one column called {repeated[0]}. Rename or remove all but one.")
        for wanted, tiers in self.required.items():
            tier, found = _first_found(tiers, names)
            if not found:
                raise self.missing(names, path, wanted)
            rivals = " and ".join(repr(names[position]) for position in found[:_NAMES_SHOWN])
            if len({str(names[position]) for position in found}) < len(found):
                raise InputError(f"{path} has more than one column of one name: {rivals}. Rename all but one.")
            if len(found) > 1 and not isinstance(tier, Several):
                remedy = self.remedies.get(wanted, self.remedy)
                raise InputError(f"{path} has more than one column that could be meant: {rivals}.\n{remedy}")
            positions[wanted] = found[0]
            positions |= {f"{wanted}{_ONE_OF}{names[position]}": position for position in found}
        cells = {f"{_CELL}{name}": at for at, name in enumerate(names)}
        if self.others:
            return positions | {name: at for name, at in cells.items() if at not in positions.values()}
        return positions | cells if self.whole else positions

    def missing(self, names: Sequence[object], path: Path | str, wanted: str = "") -> InputError:
        lacking = [wanted] if wanted else [one for one, own in self.required.items() if not _first_found(own, names)[1]]
        called = " and ".join(_lacking_name(self.required[one][0], names) for one in lacking)
        seen = ", ".join([repr(str(name)[:30]) for name in names if plain_name(name)][:_NAMES_SHOWN])
        header = f"Its header reads: {seen}." if seen else "No column has a name."
        remedy = " ".join(dict.fromkeys(self.remedies.get(one, self.remedy) for one in lacking))
        return InputError(f"{path} has no column called {called}. {header}\n{remedy}")


def _names_of(tier: Tier) -> Sequence[str]:
    return tier.patterns if isinstance(tier, Several) else tier


def _lacking_name(tier: Tier, names: Sequence[object]) -> str:
    wanted = _names_of(tier)
    return next((name for name in wanted if not Several((name,)).positions(names)), wanted[0])


def _first_found(tiers: Sequence[Tier], names: Sequence[object]) -> tuple[Tier, list[int]]:
    for tier in tiers:
        if isinstance(tier, Several):
            found = tier.positions(names)
        else:
            found = [position for position, name in enumerate(names) if plain_name(name) in tier]
        if found:
            return tier, found
    return (), []
