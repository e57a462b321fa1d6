"""The frame that every command runs in, and the commands that are made whole from a declaration."""

import copy
import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.errors import InputError
from multimon_core.jobs.kinds import JobKind
from multimon_core.jobs.kinds import Result as JobResult
from multimon_core.progress import Progress
from multimon_core.settings import resolve
from multimon_core.store.connection import Store
from multimon_core.store.sessions import (
    DEFAULT_NAME,
    discard_if_unused,
    find_session,
    last_session,
    name_for_own_data,
    named_session,
)
from multimon_core.tool import Tool
from multimon_tui.headless import flags
from multimon_tui.headless.flags import Decorator
from multimon_tui.headless.output import Listing, TerminalProgress, print_result, show_fields, unless_detached

Show = Callable[[Any], None]
# How each kind of job's command prints its result, so that a resumed job prints the same.
JOB_VIEWS: dict[str, Show] = {}


def quiet_stdout() -> AbstractContextManager[object]:
    """Whatever a library prints must not land in the JSON."""
    return redirect_stdout(sys.stderr)


def headless(
    show: Show = show_fields,
    settings: Iterable[str] = (),
    gate: bool = False,
    creates: bool = False,
    own_data: bool = False,
) -> Decorator:
    """Give a command the common flags, those of these settings, and its session.

    It gets only the flags that were given. It returns a result, which is printed as JSON or by `show`.
    A `gate` ends with status 1 if its result has not `passed`. Unless it `creates`, its session has to exist.
    One that begins work on the user's `own_data` does not follow the demo into its session.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Any]:
        @flags.together(flags.setting_flags(settings), flags.common)
        @functools.wraps(function)
        def command(
            db: str | None, session: str | None, as_json: bool, analyst: str | None = None, **values: Any
        ) -> int:
            chosen, arguments = flags.split_settings(values)
            with (
                TerminalProgress() as progress,
                quiet_stdout(),
                _opened(db, session, creates, own_data, progress, analyst, chosen) as multimon,
            ):
                result = function(multimon, **arguments)
            print_result(result, as_json, show)
            return 1 if gate and result.get("passed") is False else 0

        return command

    return decorate


@contextmanager
def _opened(
    db: str | None,
    name: str | None,
    creates: bool,
    own_data: bool,
    progress: Progress,
    analyst: str | None,
    settings: dict[str, Any],
) -> Iterator[Multimon]:
    """A change names its session. A mistyped name leaves no session behind."""
    resolve(settings)
    with Store(db) as store:
        if own_data:
            name = name_for_own_data(store, name)
        existing = last_session(store) if name is None else find_session(store, name)
        if name not in (None, DEFAULT_NAME) and not creates:
            named_session(store, str(name))
    with Multimon(name, db, progress, analyst, **settings) as multimon:
        session, revision = multimon.session, multimon.session.revision
        changed = multimon.store.rows_changed
        try:
            yield multimon
        except InputError:
            if existing is None:
                discard_if_unused(session)
            raise
        if existing is None and not creates:
            discard_if_unused(session)
        elif session.revision not in (revision, None) and multimon.store.rows_changed > changed:
            progress.note(f"In the session {session.name}.")


def job_command(
    kind: JobKind[Any, JobResult],
    show: Callable[[JobResult], None] = show_fields,
    name: str = "",
    detach: bool = True,
    gate: bool = False,
    own_data: bool = False,
) -> click.Command:
    """The command for a kind of job. With `detach`, it can hand the job to the worker."""
    JOB_VIEWS[kind.name] = show

    @flags.together(flags.argument_flags(kind.arguments), *([flags.detach] if detach else []))
    @headless(unless_detached(show) if detach else show, kind.settings, gate, creates=True, own_data=own_data)
    def command(multimon: Multimon, **arguments: Any) -> Result:
        return multimon.job(kind.name, **arguments)

    return click.command(name or kind.name, help=kind.help)(command)


def export_command(tool: Tool[Any], show: Show = show_fields) -> click.Command:
    @click.command(help=tool.exporter.help, epilog=f"\b\n{tool.exporter.format_list}")
    @flags.argument_flags(tool.exporter.arguments)
    @headless(show)
    def export(multimon: Multimon, **arguments: Any) -> Result:
        return multimon.export(tool=tool.name, **arguments)

    return export


def list_command(tool: Tool[Any], field: str, show: Show, help: str) -> click.Command:
    """It gives the cases that a filter lists, under this field of its result."""

    @click.command("list", help=help, epilog=f"A filter reads like: {tool.filters.syntax}")
    @flags.filtered
    @headless(show)
    def command(multimon: Multimon, query: tuple[str, ...] = (), limit: int | None = None) -> Result:
        return {field: Listing(multimon.each_case(tool.name, " ".join(query), limit))}

    return command


class CommandGroup(click.Group):
    """Its help lists its commands in their own order, each with its whole summary."""

    def sections(self) -> dict[str, Iterable[click.Command]]:
        return {"Commands": self.commands.values()}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in self.sections().items():
            with formatter.section(title):
                formatter.write_dl([(one.name or "", one.get_short_help_str(sys.maxsize)) for one in commands])


class ActionGroup(CommandGroup):
    """With no subcommand it does `list`. Each subcommand takes the flags of all, before its name or after it."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.no_args_is_help = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with_value = {flag for option in self._options() if not option.is_flag for flag in option.opts}
        position = 0
        while position < len(args) and args[position].startswith("-"):
            position += 2 if args[position] in with_value else 1
        if position < len(args):
            args = [args[position], *args[:position], *args[position + 1 :]]
        elif not (ctx.resilient_parsing or set(args) & set(ctx.help_option_names)):
            args = ["list", *args]
        return super().parse_args(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = super().get_command(ctx, cmd_name)
        for option in self._options():
            if command and all(own.name != option.name for own in command.params):
                ignored = copy.copy(option)
                ignored.hidden, ignored.expose_value = True, False
                command.params.append(ignored)
        return command

    def _options(self) -> list[click.Option]:
        return [one for command in self.commands.values() for one in command.params if isinstance(one, click.Option)]
