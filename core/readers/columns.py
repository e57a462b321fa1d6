"""Finding the wanted columns among a table's names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError

_CELL = "="


class Record(NamedTuple):
    """One row's wanted fields. `where` places it for a message; with `exact`, spaces around a text belong to it."""

    where: str
    fields: dict[str, Any]
    exact: bool = True

    @property
    def cells(self) -> dict[str, Any]:
        """Cells under their own names, if the columns were read `whole` or with `others`."""
        return {name[1:]: value for name, value in self.fields.items() if name.startswith(_CELL)}


def plain_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").casefold())


@dataclass(frozen=True)
class Columns:
    """`required` gives each field's possible names in tiers, the likeliest tier first."""

    required: Mapping[str, Sequence[Sequence[str]]]
    remedy: str
    optional: Sequence[str] = ()
    whole: bool = False
    # Whether to read the columns that were not asked for, too.
    others: bool = False

    def stand_in(self, names: Iterable[object]) -> bool:
        """Whether every required column is among these names."""
        present = set(map(plain_name, names))
        return all(any(name in present for tier in tiers for name in tier) for tiers in self.required.values())

    def locate(self, names: Sequence[object], path: Path | str) -> dict[str, int]:
        """Each field's position among `names`."""
        plain = list(map(plain_name, names))
        positions = {name: plain.index(name) for name in self.optional if name in plain}
        if repeated := [name for name in positions if plain.count(name) > 1]:
            raise InputError(f"{path} has more than one column called {repeated[0]}. Rename or remove all but one.")
        for field, tiers in self.required.items():
            tiers_found = ([position for position, name in enumerate(plain) if name in tier] for tier in tiers)
            found = next(filter(None, tiers_found), [])
            if not found:
                raise self.missing(names, path, field)
            if len(found) > 1:
                rivals = " and ".join(repr(names[position]) for position in found)
                raise InputError(f"{path} has more than one column that could be meant: {rivals}.\n{self.remedy}")
            positions[field] = found[0]
        cells = {f"{_CELL}{name}": at for at, name in enumerate(names)}
        if self.others:
            return positions | {name: at for name, at in cells.items() if at not in positions.values()}
        return positions | cells if self.whole else positions

    def missing(self, names: Sequence[object], path: Path | str, field: str = "") -> InputError:
        wanted = " and ".join(tiers[0][0] for name, tiers in self.required.items() if field in ("", name))
        seen = ", ".join(repr(str(name)[:30]) for name in names[:12])
        return InputError(f"{path} has no column called {wanted}. Its header reads: {seen}.\n{self.remedy}")
