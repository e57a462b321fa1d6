"""What the user says about how to read files, and what is told in return."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from multimon_core.errors import InputError
from multimon_core.text.strings import shortened, storable

_SAMPLE_CHARACTERS, _FIRST_CHARACTERS, _COLUMNS_SHOWN = 32, 200, 16
_FILES_TOLD = 3


class NamedRole(NamedTuple):
    role: str
    # Empty where the user says that no column has the role.
    column: str
    # The name of the one file that it is meant for, if it is not for all.
    file: str = ""

    @classmethod
    def parse(cls, text: str) -> "NamedRole":
        left, sign, column = text.partition("=")
        file, _, role = left.rpartition(":")
        if not (sign and role.strip()):
            raise InputError(f"--role takes ROLE=COLUMN, such as caption=title, and not {text!r}.")
        return cls(role.strip().casefold().replace("-", "_"), column.strip(), Path(file.strip()).name)

    def __str__(self) -> str:
        return f"{self.file}:{self.role}={self.column}".removeprefix(":")

    def is_for(self, path: Path) -> bool:
        return self.file in ("", path.name)


class Reading(NamedTuple):
    encoding: str = "utf-8"
    roles: tuple[NamedRole, ...] = ()
    # All that the command reads. A column that `roles` names has to be in one of them.
    tables: tuple[Path, ...] = ()

    def named(self, role: str, path: Path) -> list[str]:
        return [one.column for one in self.roles if one.role == role and one.is_for(path)]


PLAINLY = Reading()


class UnclearRole(InputError):
    """No column is sure to hold a role, so the user has to name one."""

    # How many roles have a column of a fitting name, this one included. It tells what kind of table the file is.
    roles_found = 0
    may_be_absent = False

    def __init__(
        self, path: Path, role: str, cause: str, samples: dict[str, Any], likely: Sequence[str] = (), advice: str = ""
    ) -> None:
        self.path, self.role, self.likely = path, role, list(likely)
        # The likely ones first, each with one of its cells.
        self.samples = {name: preview(samples[name], _FIRST_CHARACTERS) for name in [*likely, *samples] if name.strip()}
        shown = [
            f"{shortened(name, _SAMPLE_CHARACTERS)} ({shortened(sample, _SAMPLE_CHARACTERS)!r})"
            for name, sample in list(self.samples.items())[:_COLUMNS_SHOWN]
        ]
        more = f" and {len(self.samples) - len(shown):,} more" if len(shown) < len(self.samples) else ""
        columns = f"Its columns are {', '.join(shown)}{more}." if shown else "No column has a name."
        flags = " or ".join(f"--role {shlex.quote(f'{role}={name}')}" for name in list(likely)[:3] or ["COLUMN"])
        super().__init__(storable(f"{cause} {columns}\nAdd {flags}. {advice}".rstrip()))


class TableRead(TypedDict):
    file: str
    # None where no known format was recognised, and each role was found by its column's name.
    layout: str | None
    # Several columns stand with commas between them.
    roles: dict[str, str]
    records: int
    # Empty rows, repeated headers, images with no caption, and what the layout itself marks as no record.
    skipped: int
    # By role, the first record's cell, as a text of limited length.
    first: dict[str, str]
    remark: NotRequired[str]


_listener: ContextVar[Callable[[TableRead], None]] = ContextVar("listener")


def preview(cell: Any, length: int = _FIRST_CHARACTERS) -> str:
    return storable(shortened(("" if cell is None else str(cell)).strip(), length))


def report(read: TableRead) -> None:
    """A reader calls this once it has come to a file's end, so that a look at its start is not told of."""
    if listener := _listener.get(None):
        listener(read)


@contextmanager
def reports(on_new: Callable[[TableRead], None] = lambda _: None) -> Iterator[list[TableRead]]:
    """What is read meanwhile in this thread, each file once. One that is read for two purposes has both their roles."""
    reads: list[TableRead] = []
    by_file: dict[str, TableRead] = {}

    def listen(read: TableRead) -> None:
        known = by_file.setdefault(read["file"], read)
        if known is read:
            reads.append(read)
        elif read["roles"].items() <= known["roles"].items():
            return
        known.update({"roles": known["roles"] | read["roles"], "first": known["first"] | read["first"]})
        known["layout"] = known["layout"] or read["layout"]
        on_new(known)

    token = _listener.set(listen)
    try:
        yield reads
    finally:
        _listener.reset(token)


@contextmanager
def told(say: Callable[[str], None], keep: Callable[[TableRead], None] = lambda _: None) -> Iterator[list[TableRead]]:
    """As `reports`, with a sentence on each file at once, so that a wrong reading can be stopped before it costs hours.

    Of many files that are laid out alike, only the first few get one.
    """
    alike: Counter[str] = Counter()
    untold: list[int] = []

    def tell(read: TableRead) -> None:
        keep(read)
        alike[shape := str((read["layout"], read["roles"]))] += 1
        if alike[shape] > _FILES_TOLD:
            untold.append(read["records"])
        else:
            say(_described(read))

    with reports(tell) as reads:
        yield reads
    if untold:
        say(f"Further files read in the same way: {len(untold):,}, with {sum(untold):,} records.")


def _described(read: TableRead) -> str:
    layout = f" as {read['layout']}" if read["layout"] else ""
    counts = f"{read['records']:,} record{'' if read['records'] == 1 else 's'}, {read['skipped']:,} skipped"
    roles = [
        f"{role}={column} ({shortened(read['first'].get(role, ''), 40)!r})" for role, column in read["roles"].items()
    ]
    sentences = f"Read {Path(read['file']).name}{layout}: {counts}.", read.get("remark", ""), ", ".join(roles)
    return " ".join(filter(None, sentences))
