"""What a kind of job is. Each tool declares its own, once."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from types import ModuleType
from typing import Any, Generic, TypeVar

from multimon_core.config.options import Role
from multimon_core.errors import InputError
from multimon_core.jobs.arguments import Arguments
from multimon_core.readers.downloads import is_named

Args = TypeVar("Args", bound=Arguments)
Result = TypeVar("Result", bound=Mapping[str, Any])


class Pace(Enum):
    # It takes turns with other long jobs, and `multimon jobs` lists it.
    LONG = auto()
    # Someone waits for it, so the worker does it between the steps of whatever else it is doing.
    QUICK = auto()
    # Done as promptly, but nobody waits for it: it gives way to quick jobs, and a newer one replaces it in the queue.
    UPKEEP = auto()


@dataclass(frozen=True)
class JobKind(Generic[Args, Result]):
    # It is stored with each job, so it never changes.
    name: str
    # What people see in its place.
    title: str
    arguments: type[Args]
    result: type[Result]
    # A function of a `Work` and the arguments, as `module:function` in the core. It is named and not imported,
    # since the interface must not load it.
    run: str
    # The help of its command.
    help: str = ""
    # The settings that it uses. Each is a flag of its command.
    settings: tuple[str, ...] = ()
    pace: Pace = Pace.LONG
    # Whether it stores cases or findings, so that the manifest of an export lists it as a step.
    in_manifest: bool = False
    # The fields of its result that are in the store already, and too long to keep with the job as well.
    unstored: tuple[str, ...] = ()
    # A sentence for the status line on how it ended, if its result has one.
    ending: Callable[[Result], str] | None = None
    # A quick function of the arguments, named as `run` is. It refuses a bad file before the worker gets the job.
    precheck: str = ""
    # Whether it reads only the files that it is given, and so need not wait for its session's earlier jobs.
    self_contained: bool = False
    # The tools whose results it works on, where those are not its own folder's alone.
    between: tuple[str, ...] = ()

    @property
    def tools(self) -> set[str]:
        """Those whose stored results it reads or changes. A session's jobs of one tool run in order."""
        return set(self.between) or {self.run.partition(".")[0]}

    def function(self) -> Callable[[Any, Args], Result]:
        return pkgutil.resolve_name(f"multimon_core.{self.run}")

    def precheck_files(self, args: Args) -> None:
        paths = [path for path in args.paths(Role.INPUT, Role.CORPUS) if not is_named(str(path))]
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(f"{missing[0]} does not exist. Check the path.")
        if self.precheck:
            pkgutil.resolve_name(f"multimon_core.{self.precheck}")(args.portable())


JobKinds = Mapping[str, JobKind[Any, Any]]


def kinds_in(module: ModuleType) -> tuple[JobKind[Any, Any], ...]:
    """Those that a module declares."""
    return tuple(value for value in vars(module).values() if isinstance(value, JobKind))


def find_kind(kinds: JobKinds, name: str) -> JobKind[Any, Any]:
    if name not in kinds:
        raise InputError(f"There is no kind of job {name}. The kinds are: {', '.join(kinds)}.")
    return kinds[name]


def title_of(kinds: JobKinds, name: str) -> str:
    """A later release may have left a job of a kind that this one lacks."""
    return kinds[name].title if name in kinds else "Unknown job"
