"""A table's record, and the few things that are said of its cells before their roles are known."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

Cells = dict[str, Any]
# A JSON object may key its records. These columns then hold a record's key and, if it is no object, the record.
KEY, VALUE = "(key)", "(value)"


@lru_cache(maxsize=4096)
def plain_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().strip("\ufeff").casefold())


@dataclass(frozen=True, eq=False)
class Assignment:
    """Which columns hold each role. Records with the same columns share one."""

    columns: Mapping[str, tuple[str, ...]]
    layout: str | None = None
    # What its user should know about figures on a file of that layout.
    remark: str = ""
    # The roles that the user set, and those that the layout did. The others were found by their names.
    by_user: frozenset[str] = frozenset()
    by_layout: frozenset[str] = frozenset()

    def others(self, cells: Cells) -> list[str]:
        """The columns that hold no role."""
        taken = {name for own in self.columns.values() for name in own}
        return [name for name in cells if name not in taken]


class Record(NamedTuple):
    """`where` places it for a message. With `exact`, spaces around a text belong to it."""

    where: str
    cells: Cells
    roles: Assignment
    exact: bool = True

    def column(self, role: str) -> str | None:
        own = self.roles.columns.get(role)
        return own[0] if own else None

    def get(self, role: str) -> Any:
        own = self.roles.columns.get(role)
        return self.cells[own[0]] if own else None

    def each(self, role: str) -> Cells:
        """The cells of a role that may take several columns."""
        return {name: self.cells[name] for name in self.roles.columns.get(role, ())}
