"""The commands that open the app, and start the main job in it."""

import difflib
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.demos import DEMOS
from multimon_core.errors import InputError
from multimon_core.pairs.jobs import RUN, RunArgs
from multimon_core.pairs.launching import DEMO, DEMO_SESSION, begin_run
from multimon_core.pairs.pair import NAME
from multimon_core.readers.downloads import is_named
from multimon_core.settings import resolve
from multimon_core.store.analysts import identify
from multimon_core.store.connection import Store
from multimon_tui.headless import flags
from multimon_tui.headless.commands import JOB_VIEWS, quiet_stdout
from multimon_tui.headless.output import TerminalProgress, print_result
from multimon_tui.tabs.pairs.views import show_job

_settings = flags.together(flags.setting_flags(RUN.settings), flags.analyst, flags.common)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _open_app(
    db: str | None,
    session: str | None,
    analyst: str | None,
    settings: dict[str, Any],
    run: RunArgs | None,
    tab: str = "",
) -> int:
    resolve(settings)
    if not _has_terminal():
        raise InputError("The app needs a terminal. Use `multimon run CORPUS`, or see `multimon --help`.")
    from multimon_tui.app import MultimonApp

    with Store(db, identify(analyst)) as store:
        if run:
            app = MultimonApp(store, settings, begin_run(store, session, run, settings).name, NAME)
        else:
            app = MultimonApp(store, settings, session, tab)
        app.run()
    if app.failure:
        raise app.failure
    return app.return_code or 0


@click.command("open")
@click.argument("corpus", nargs=-1, type=flags.FILE)
@flags.together(flags.argument_flags(RunArgs, without=["corpus"]), _settings)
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
    return _open_app(db, session, analyst, settings, RunArgs(**arguments) if arguments else None)


def _run_demo(tab: str, db: str | None, session: str, settings: dict[str, Any]) -> tuple[str, Result]:
    """The kind of its last job, and that job's result."""
    with TerminalProgress() as progress, quiet_stdout(), Multimon(session, db, progress, **settings) as multimon:
        progress.note(DEMOS[tab].about)
        steps = DEMOS[tab].prepare(Path(f"{multimon.store.path}-demo"), multimon.settings)
        results = [multimon.job(step.kind.name, **step.keywords) for step in steps]
    return steps[-1].kind.name, results[-1]


@click.command()
@click.argument("tab", required=False, type=click.Choice([NAME, *DEMOS]))
@click.option(
    "--headless", is_flag=True, help="Print the results instead of opening the app, as is done without a terminal."
)
@flags.together(
    flags.argument_flags(DEMO, without=["corpus", "column", "join", "lines", "encoding", "images"]), _settings
)
def demo(
    tab: str | None,
    headless: bool,
    db: str | None,
    session: str | None,
    analyst: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Run the main job on 800 bundled, model-written captions, or show another tab at work on drawn pictures."""
    settings, arguments = flags.split_settings(given)
    if tab and tab != NAME:
        if arguments:
            raise InputError(f"--{min(arguments).replace('_', '-')} belongs to the demo of {NAME}. Leave it out.")
        session = session or f"{DEMO_SESSION}-{tab}"
        kind, result = _run_demo(tab, db, session, settings)
        if not (headless or as_json) and _has_terminal():
            return _open_app(db, session, analyst, settings, None, tab)
        print_result(result, as_json, JOB_VIEWS[kind])
        return 0
    session, args = session or DEMO_SESSION, replace(DEMO, **arguments)
    if not (headless or as_json) and _has_terminal():
        return _open_app(db, session, analyst, settings, args)
    with TerminalProgress() as progress, quiet_stdout(), Multimon(session, db, progress, **settings) as multimon:
        progress.note("The demo's captions are model-written.")
        result = multimon.job(RUN.name, **asdict(args))
    print_result(result, as_json, show_job)
    return 0
