"""The entry point, and the commands that belong to no tool."""

import io
import os
import pkgutil
import sys
from collections.abc import Iterable
from contextlib import suppress

import click
from click_default_group import DefaultGroup

from multimon_core import __version__
from multimon_core.errors import Cancelled, explain
from multimon_core.tools import PURPOSES
from multimon_tui.cli import curate, doctor, jobs, sessions, setup
from multimon_tui.headless.commands import CommandGroup
from multimon_tui.headless.output import report_error
from multimon_tui.tabs.demo.command import demo

INTERRUPTED_STATUS, CLOSED_PIPE_STATUS = 130, 141
_SECTIONS: dict[str, Iterable[click.Command]] = {
    "To begin": (demo,),
    **{
        f"{name.title()}, {purpose}": pkgutil.resolve_name(f"multimon_tui.tabs.{name}.commands:COMMANDS")
        for name, purpose in PURPOSES.items()
    },
    "Labels, in every tool": curate.COMMANDS,
    "Sessions, jobs and set-up": (sessions.sessions, jobs.jobs, jobs.calls, *setup.COMMANDS, doctor.doctor),
}


class _Root(CommandGroup, DefaultGroup):
    def sections(self) -> dict[str, Iterable[click.Command]]:
        return _SECTIONS

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # While a first word is being completed, it may yet be any command.
        self.default_if_no_args = not ctx.resilient_parsing
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # click would exit with 1, which says that a check did not hold.
            return CLOSED_PIPE_STATUS


@click.group(
    cls=_Root,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    default="open",
    default_if_no_args=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="multimon")
def cli() -> None:
    """Find the systematic failures of multimodal models.

    With no command, or with only corpus files, the app opens. `multimon demo` is the place to start.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    status = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again as it exits, complain, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Do a command and return its exit status. No failure leaves here as a traceback."""
    try:
        return cli.main(arguments, "multimon", standalone_mode=False) or 0
    except click.ClickException as error:
        path = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "multimon"
        message, status = f"{' '.join(error.format_message().split())}\nSee `{path} --help`.", 2
    except (Cancelled, click.Abort):
        message, status = "Stopped. What was found is stored; `multimon jobs resume ID` carries on.", INTERRUPTED_STATUS
    except Exception as error:
        if os.environ.get("MULTIMON_DEBUG"):
            raise
        explained = explain(error)
        message, status = str(explained), explained.exit_status
    with suppress(OSError):
        report_error(message, status, as_json="--json" in arguments)
    return status
