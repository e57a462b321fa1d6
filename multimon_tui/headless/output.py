"""Standard output and standard error. Foreign text is made inert on its way to either."""

import io
import itertools
import json
import sys
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, Self, TypeVar

import click
from rich.cells import cell_len

from multimon_core.config.paths import scratch_file
from multimon_core.jobs.time_left import TimeLeft
from multimon_core.progress import Progress
from multimon_core.text.strings import inert
from multimon_tui.figures import Table, duration

_LOG_SECONDS = 10
_AT_ONCE, _MOST_HELD_BYTES = 500, 1 << 20
Shown = TypeVar("Shown")


class Listing:
    """Values too many to hold, which wait as JSON until they are printed. It can be gone through more than once.

    So the database is closed before the first line goes to a reader that may be slow, such as a pager.
    """

    def __init__(self, values: Iterable[Any]) -> None:
        self._file: IO[bytes] = io.BytesIO()
        remaining = iter(values)
        while some := list(itertools.islice(remaining, _AT_ONCE)):
            if isinstance(self._file, io.BytesIO) and self._file.tell() > _MOST_HELD_BYTES:
                held, self._file = self._file, scratch_file()
                weakref.finalize(self, self._file.close)
                self._file.write(held.getvalue())
            self._file.write(f"{json.dumps(some)}\n".encode())

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(map(json.loads, self._arrays()))

    def json_pieces(self) -> Iterator[str]:
        yield "["
        for number, array in enumerate(self._arrays()):
            yield f"{', ' if number else ''}{array[1:-1]}"
        yield "]"

    def _arrays(self) -> Iterator[str]:
        position = 0
        while True:
            self._file.seek(position)
            if not (line := self._file.readline()):
                return
            position += len(line)
            yield line.decode().rstrip()


def _print_json(result: dict[str, Any]) -> None:
    if not any(isinstance(value, Listing) for value in result.values()):
        return click.echo(json.dumps(result))
    for number, (name, value) in enumerate(result.items()):
        click.echo(f"{', ' if number else '{'}{json.dumps(name)}: ", nl=False)
        for piece in value.json_pieces() if isinstance(value, Listing) else [json.dumps(value)]:
            click.echo(piece, nl=False)
    return click.echo("}")


def print_result(result: dict[str, Any], as_json: bool, show: Callable[[Any], None]) -> None:
    if as_json:
        _print_json(result)
    else:
        show(result)


def say(line: str = "") -> None:
    click.echo(inert(line))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    widths = list(map(cell_len, header))

    def measured(row: Sequence[object]) -> list[str]:
        cells = ["" if cell is None else inert(str(cell)) for cell in row]
        widths[:] = [max(width, cell_len(cell)) for width, cell in zip(widths, cells, strict=True)]
        return cells

    for line in itertools.chain([header], Listing(map(measured, rows))):
        say("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip())


def report_error(message: str, status: int, as_json: bool) -> None:
    for line in f"multimon: {message}".split("\n", 1):
        click.echo(inert(line), err=True)
    if as_json:
        _print_json({"error": message, "status": status})


class TerminalProgress(Progress):
    """A bar on a terminal, and otherwise a line now and then. Both go to standard error.

    The job goes on if nobody listens any more.
    """

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""
        self._time_left = TimeLeft()
        self._logged: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            with suppress(OSError):
                self._bar.stop()

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        if sys.stderr.isatty():
            with suppress(OSError):
                self._draw(stage, done, total)
        elif total and time.monotonic() - self._logged.setdefault(stage, time.monotonic()) > _LOG_SECONDS:
            self._logged[stage] = time.monotonic()
            self.note(f"{stage} {done:,}/{total:,}")

    def note(self, message: str) -> None:
        with suppress(OSError):
            if self._bar:
                self._bar.console.print(inert(message), markup=False, highlight=False, emoji=False)
            else:
                click.echo(inert(message), err=True)

    def __rich__(self) -> str:
        """The bar's last column. The bar redraws it by itself, so it counts down between updates."""
        seconds = self._time_left.estimate(time.monotonic())
        return "" if seconds is None else f"{duration(seconds)} left"

    def _draw(self, stage: str, done: int, total: int) -> None:
        from rich import progress
        from rich.console import Console

        self._time_left.record(time.monotonic(), stage, done, total)
        if self._bar is None:
            columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.RenderableColumn(self)
            self._bar = progress.Progress(
                "{task.description}", *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.start()
        if stage != self._stage:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(stage, total=total or None, completed=done)
            self._stage = stage
        self._bar.update(self._bar.task_ids[0], completed=done, total=total or None)


def show_fields(result: Mapping[str, Any]) -> None:
    # What was read has been said already.
    for name, value in ((name, value) for name, value in result.items() if name != "read"):
        shown = ", ".join(map(str, value)) if isinstance(value, list | Listing) else value
        say(f"{name}: {f'{value:.4g}' if isinstance(value, float) else shown}")


def unless_detached(show: Callable[[Any], None]) -> Callable[[Any], None]:
    """A job that went to the worker has no result yet."""

    def show_either(result: Mapping[str, Any]) -> None:
        if "job" in result:
            say(f"Job {result['job']} runs in the background. Watch it with `multimon` or `multimon jobs`.")
        else:
            show(result)

    return show_either


def tables_view(tables: Callable[[Shown], list[Table]]) -> Callable[[Shown], None]:
    def show(result: Shown) -> None:
        for position, table in enumerate(tables(result)):
            if position:
                say()
            say_table(*table)

    return show
