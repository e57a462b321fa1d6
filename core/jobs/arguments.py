"""The typed arguments of a job or an export, and those that several tools take."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

from multimon_core.config.model_names import anchored
from multimon_core.config.options import WRITTEN, Declared, InputPath, Role, option, options_of
from multimon_core.errors import InputError
from multimon_core.readers.downloads import is_named
from multimon_core.readers.inspecting import KINDS, Inspected, inspect_file
from multimon_core.readers.reading import NamedRole, Reading
from multimon_core.readers.roles import TableKind


class Destination(NamedTuple):
    path: Path
    role: Role


class Arguments(Declared):
    """The names of the fields are stored with a job, so they never change."""

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> Self:
        options = options_of(cls)
        if unknown := given.keys() - options.keys():
            raise InputError(f"There is no argument {min(unknown)}. The arguments are: {', '.join(options) or 'none'}.")
        return cls(**{name: given.get(name) for name in options})

    def portable(self) -> Self:
        """With absolute paths, since a job may be run or resumed from another folder."""
        changes: dict[str, Any] = {}
        for name, declared in options_of(type(self)).items():
            value = getattr(self, name)
            if declared.role and declared.many:
                changes[name] = [_absolute(item, declared.role) for item in value]
            elif declared.role and value:
                changes[name] = _absolute(value, declared.role)
        return replace(self, **changes)

    def values_of(self, *roles: Role) -> list[str]:
        found: list[str | None] = []
        for name, declared in options_of(type(self)).items():
            if declared.role in roles:
                found += (getattr(self, name) or ()) if declared.many else [getattr(self, name)]
        return [text for text in found if text]

    def paths(self, *roles: Role) -> list[Path]:
        return [Path(path).expanduser() for path in self.values_of(*roles)]

    def targets(self) -> list[Destination]:
        return [Destination(path, role) for role in WRITTEN for path in self.paths(role)]

    def paths_read_whole(self) -> list[Path]:
        """The inputs that are read whole."""
        return self.paths(Role.INPUT, Role.CORPUS)


def _absolute(given: str, role: Role) -> str:
    if role is Role.MODEL:
        return anchored(given)
    if role is Role.CORPUS and is_named(given):
        return given
    return os.path.abspath(os.path.expanduser(given))


class WithTables(Arguments):
    # The kinds of table that it reads, whose roles --role can name.
    TABLES: ClassVar[list[TableKind]] = []
    encoding: str = option(
        "The files' encoding, such as windows-1252, unless a byte-order mark names it.", default="utf-8"
    )
    role: tuple[str, ...] = option(
        "The column that holds a role. FILE:ROLE=COLUMN is for one file alone.",
        default=(),
        metavar="ROLE=COLUMN",
        label="Roles",
        hint="only if it is not obvious: ROLE=COLUMN",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := [one.role for one in map(NamedRole.parse, self.role) if one.role not in self.role_names()]:
            raise InputError(f"There is no role {unknown[0]} here. The roles are: {', '.join(self.role_names())}.")

    @classmethod
    def role_names(cls) -> list[str]:
        return list(dict.fromkeys(role.name for kind in cls.TABLES for role in kind.roles))

    @property
    def reading(self) -> Reading:
        roles, tables = tuple(map(NamedRole.parse, self.role)), tuple(self.paths_read_whole())
        if lost := [one for one in roles if one.file and not any(map(one.is_for, tables))]:
            raise InputError(f"--role {lost[0]} is for the file {lost[0].file}, which this command does not read.")
        return Reading(self.encoding, roles, tables)


class WithColumn(WithTables):
    column: str | None = option(
        "The column to read, if it is not obvious.", default=None, once=True, hint="only if it is not obvious"
    )


class WithImageFolder(Arguments):
    images: InputPath | None = option(
        "The images' folder, if their paths do not start from the table's.",
        default=None,
        hint="their folder, if paths are not from the table's",
    )

    def paths_read_whole(self) -> list[Path]:
        """Of the images' folder, only the photos that a table names are read."""
        tables = super().paths_read_whole()
        if self.images:
            tables.remove(Path(self.images).expanduser())
        return tables


class WithEngine(Arguments):
    engine: Literal["auto", "exact", "hnsw"] = option("The search engine.", default="auto")


class InspectArgs(WithTables):
    TABLES = list(KINDS.values())
    file: InputPath = option("A table, a list, or a folder of images.", positional=True)
    kind: str | None = option(
        "What the file is to be read as. Default: the kind that explains most of it.",
        default=None,
        flag="as",
        choices=tuple(KINDS),
        label="Read as",
        hint="only if it is not obvious: corpus, pairs, answers …",
    )

    def inspected(self) -> Inspected:
        return inspect_file(Path(self.file).expanduser(), self.reading, self.kind)
