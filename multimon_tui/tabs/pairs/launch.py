"""The command that opens the app, and starts the main job in it."""

import difflib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from multimon_core.errors import InputError
from multimon_core.pairs.jobs import RUN, RunArgs
from multimon_core.pairs.launching import begin_run
from multimon_core.pairs.pair import NAME
from multimon_core.readers.downloads import is_named
from multimon_core.settings import resolve
from multimon_core.store.analysts import identify
from multimon_core.store.connection import Store
from multimon_tui.headless import flags

APP_FLAGS = flags.together(flags.setting_flags(RUN.settings), flags.analyst, flags.common)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def run_app(
    db: str | None, analyst: str | None, settings: dict[str, Any], begin: Callable[[Store], str | None], tab: str = ""
) -> int:
    """`begin` queues whatever is to run, and names the session to open."""
    resolve(settings)
    if not has_terminal():
        raise InputError("The app needs a terminal. Use `multimon run CORPUS`, or see `multimon --help`.")
    from multimon_tui.app import MultimonApp

    with Store(db, identify(analyst)) as store:
        app = MultimonApp(store, settings, begin(store), tab)
        app.run()
    if app.failure:
        raise app.failure
    return app.return_code or 0


@click.command("open")
@click.argument("corpus", nargs=-1, type=flags.FILE)
@flags.together(flags.argument_flags(RunArgs, without=["corpus"]), APP_FLAGS)
@click.pass_context
def open_app(
    context: click.Context, db: str | None, session: str | None, analyst: str | None, as_json: bool, **given: Any
) -> int:
    """Open the app, and run the main job on a corpus if one is given."""
    settings, arguments = flags.split_settings(given)
    for source in arguments.get("corpus", ()):
        if not is_named(source) and not Path(source).exists():
            commands = difflib.get_close_matches(source, list(context.find_root().command.commands), 1)  # type: ignore[attr-defined]
            remedy = f"Did you mean `multimon {commands[0]}`?" if commands else "See `multimon --help`."
            raise InputError(f"{source} is neither a command nor a file that exists. {remedy}")
    if as_json:
        raise InputError("The app prints no JSON. Use `multimon run CORPUS --json`.")
    if arguments and "corpus" not in arguments:
        raise InputError(f"--{min(arguments).replace('_', '-')} needs a corpus to run on. Name one.")
    if not arguments:
        return run_app(db, analyst, settings, lambda _: session)
    args = RunArgs(**arguments)
    return run_app(db, analyst, settings, lambda store: begin_run(store, session, args, settings).name, NAME)
