"""Commands that open the app."""

import difflib
import sys
from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.pairs.demo import DEMO_ARGUMENTS, DEMO_SESSION
from multimon_core.readers.downloads import is_named
from multimon_core.settings import resolve
from multimon_core.store.connection import Store
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import TerminalProgress, print_result
from multimon_tui.headless.views import show_job

_running = options.together(
    options.steer, options.scraping, options.generating, options.scoring, options.language_model
)


def _open_app(db: str | None, session: str | None, flags: dict[str, Any], run: dict[str, Any] | None) -> int:
    resolve(flags)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The app needs a terminal. Use `multimon run CORPUS`, or see `multimon --help`.")
    from multimon_tui.app import MultimonApp

    with Store(db) as store:
        app = MultimonApp(store, flags, session, run)
        app.run()
    if app.failure:
        raise app.failure
    return app.return_code or 0


@click.command("open")
@click.argument("corpus", nargs=-1, type=options.FILE)
@options.together(options.reading, _running, options.common)
@click.pass_context
def open_app(context: click.Context, db: str | None, session: str | None, as_json: bool, **given: Any) -> int:
    """Open the app, and run the main job on a corpus if one is given."""
    flags, arguments = options.split_settings(given)
    for source in arguments.get("corpus", ()):
        if not is_named(source) and not Path(source).exists():
            commands = difflib.get_close_matches(source, list(context.find_root().command.commands), 1)  # type: ignore[attr-defined]
            remedy = f"Did you mean `multimon {commands[0]}`?" if commands else "See `multimon --help`."
            raise InputError(f"{source} is neither a command nor a file that exists. {remedy}")
    if as_json:
        raise InputError("The app prints no JSON. Use `multimon run CORPUS --json`.")
    if arguments and "corpus" not in arguments:
        raise InputError(f"--{min(arguments).replace('_', '-')} needs a corpus to run on. Name one.")
    return _open_app(db, session, flags, arguments or None)


@click.command()
@click.option(
    "--headless", is_flag=True, help="Print the results instead of opening the app, as is done without a terminal."
)
@options.together(_running, options.common)
def demo(headless: bool, db: str | None, session: str | None, as_json: bool, **given: Any) -> int:
    """Run the main job on 800 bundled, model-written captions."""
    flags, arguments = options.split_settings(given)
    session, arguments = session or DEMO_SESSION, DEMO_ARGUMENTS | arguments
    if not (headless or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        return _open_app(db, session, flags, arguments)
    with TerminalProgress() as progress, options.quiet_stdout(), Multimon(session, db, progress, **flags) as multimon:
        progress.note("The demo's captions are model-written.")
        result = multimon.job("run", **arguments)
    print_result(result, as_json, show_job)
    return 0


COMMANDS = (open_app, demo)
