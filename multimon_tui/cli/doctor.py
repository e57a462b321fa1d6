"""`multimon doctor`. It runs where other commands fail, so it assumes no database and no valid settings."""

import os
import sys
from contextlib import suppress
from typing import Any

import click

from multimon_core.doctor import Check, Status, attempt, check_database, check_machine
from multimon_core.errors import EXPECTED, InputError
from multimon_core.settings import LANGUAGE_MODEL, MODEL, SCORING, Settings, resolve, settings_file
from multimon_core.store.connection import Store
from multimon_core.store.sessions import find_session, last_session
from multimon_tui.headless import flags
from multimon_tui.headless.commands import quiet_stdout
from multimon_tui.headless.output import print_result, say
from multimon_tui.terminal.graphics import choose_protocol


def _remembered(db: str | None, name: str | None) -> dict[str, Any]:
    with suppress(*EXPECTED), Store(db) as store:
        if session := (find_session(store, name) if name else last_session(store)):
            return session.settings
    return {}


def _terminal(settings: Settings) -> tuple[str, ...]:
    if not sys.stdin.isatty():
        return (
            Status.WARNING,
            "there is none, so only the headless commands work",
            "For the app, connect with `ssh -t`.",
        )
    term, (columns, rows) = os.environ.get("TERM", ""), os.get_terminal_size(sys.stdin.fileno())
    if term in ("", "dumb"):
        return Status.WARNING, f"TERM is {term or 'not set'}", "Run: export TERM=xterm-256color"
    if "utf" not in sys.stdin.encoding.lower():
        return Status.WARNING, f"its encoding is {sys.stdin.encoding}", "Run: export LANG=C.UTF-8"
    if columns < 80 or rows < 24:
        return Status.WARNING, f"{columns}×{rows}", "Make it at least 80×24."
    colours = "256" if "256" in term else "16"
    if os.environ.get("COLORTERM") in ("truecolor", "24bit"):
        colours = "16 million"
    protocol = choose_protocol(settings.graphics, os.environ)
    detail = (
        f"{term}, {columns}×{rows}, {'no' if os.environ.get('NO_COLOR') else colours} colours, pictures as {protocol}"
    )
    if colours == "16":
        return (
            Status.WARNING,
            detail,
            "Pictures will be coarse. If the terminal can do more: export TERM=xterm-256color",
        )
    return Status.OK, detail


def _show(result: dict[str, Any]) -> None:
    for check in result["checks"]:
        say(f"{check['status']:8}{check['name']:12} {check['detail']}")
        if check["remedy"]:
            say(f"{'':21}{check['remedy']}")


@click.command()
@flags.together(flags.setting_flags((*SCORING, "fluency", *LANGUAGE_MODEL, *MODEL)), flags.common)
def doctor(db: str | None, session: str | None, as_json: bool, **given: Any) -> int:
    """Check the device, disks, models, language model and terminal."""
    with quiet_stdout():
        try:
            settings = resolve(flags.split_settings(given)[0], _remembered(db, session))
            first = Check(
                "settings", Status.OK, str(settings_file()) if settings_file().exists() else "there is no file"
            )
        except InputError as error:
            settings, first = (
                Settings(),
                Check("settings", Status.FAILED, str(error), "The rest is checked with the defaults."),
            )
        checks = [first, attempt("database", lambda: check_database(db)), *check_machine(settings)]
    checks.append(attempt("terminal", lambda: _terminal(settings)))
    passed = all(check.status != Status.FAILED for check in checks)
    print_result(
        {"checks": [c._asdict() | {"ok": c.status != Status.FAILED} for c in checks], "passed": passed}, as_json, _show
    )
    return 0 if passed else 1
