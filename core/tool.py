"""What a tool is. Each declares one `Tool` in its folder's `tool.py`, and `tools.py` lists them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from multimon_core.config.options import OutputPath, Role, option
from multimon_core.export.formats import check_ending
from multimon_core.export.manifest import Exported
from multimon_core.jobs.arguments import Arguments, Destination
from multimon_core.jobs.inputs import Read
from multimon_core.jobs.kinds import Args, JobKind
from multimon_core.jobs.outputs import check_outputs, refuse_replacing
from multimon_core.store.cases import AnyCase, CaseTable
from multimon_core.store.filters import Filters
from multimon_core.store.sessions import Session

# Among an exporter's formats, a name with no ending.
FOLDER = "FOLDER"


class WithFilter(Arguments):
    where: str = option(
        "Only what this filter lists. One that names a label or a guess implies --all.",
        default="",
        metavar="FILTER",
        label="Only",
        hint="optional: a filter",
    )


class ExportArgs(WithFilter):
    path: OutputPath = option("The file to write.", positional=True, metavar="FILE", label="To")
    # Each tool says what it leaves out otherwise.
    everything: bool = option("Every case.", default=False, flag="all", label="Which", words=("confirmed", "all"))


@dataclass(frozen=True)
class Only:
    """Narrows some cases to those that an export's filter lists."""

    # None if there is no filter.
    ids: frozenset[int] | None = None

    def __call__(self, cases: Iterable[AnyCase]) -> Iterator[AnyCase]:
        return (case for case in cases if self.ids is None or case.id in self.ids)


@dataclass(frozen=True)
class Exporter(Generic[Args]):
    arguments: type[Args]
    write: Callable[[Session, Args, Only], Exported]
    help: str
    # What each ending gives.
    formats: Mapping[str, str]
    # The files that the tool has read, which an export never replaces. It may refuse a session with no work.
    inputs: Callable[[Session], Sequence[str | None]]

    @property
    def format_list(self) -> str:
        return "\n".join(f"{ending:9} {meaning}" for ending, meaning in self.formats.items())

    def output(self, path: Path) -> Destination:
        is_folder = FOLDER in self.formats and (not path.suffix or path.is_dir())
        return Destination(path, Role.NEW_FOLDER if is_folder else Role.OUTPUT)

    def check(self, session: Session, path: Path) -> None:
        output = self.output(path)
        check_outputs(session, [output])
        refuse_replacing(session, output, [Read(Path(source), 0) for source in self.inputs(session) if source])
        if output.role is Role.OUTPUT:
            check_ending(path, self.formats)


@dataclass(frozen=True)
class Tool(Generic[AnyCase]):
    # What it is for. This heads its commands in the help.
    purpose: str
    cases: CaseTable[AnyCase]
    labels: tuple[str, ...]
    filters: Filters
    jobs: tuple[JobKind[Any, Any], ...]
    exporter: Exporter[Any]
    # Cases of these sources take other labels.
    labels_by_source: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Puts right whatever an undo or a redo has left behind.
    after_undo: Callable[[Session], None] | None = None

    @property
    def name(self) -> str:
        return self.cases.tool

    @property
    def all_labels(self) -> tuple[str, ...]:
        others = (label for labels in self.labels_by_source.values() for label in labels)
        return tuple(map(str, dict.fromkeys([*self.labels, *others])))
