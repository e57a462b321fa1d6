"""`multimon doctor`. It runs where other commands fail, so it assumes no database and no valid settings."""

import os
import sys
from contextlib import suppress
from typing import Any

import click

from multimon_core.bench.records import BenchResult, MainJobResult, RoleResult, RoleStatus
from multimon_core.doctor import Check, Status, attempt, check_database, check_machine
from multimon_core.errors import EXPECTED, InputError
from multimon_core.settings import LANGUAGE_MODEL, MODEL, SCORING, Settings, resolve, settings_file
from multimon_core.store.connection import Store
from multimon_core.store.sessions import find_session, last_session
from multimon_tui.headless import flags
from multimon_tui.headless.commands import quiet_stdout
from multimon_tui.headless.output import TerminalProgress, print_result, say, say_table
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


def _show_bench(result: BenchResult) -> None:
    def figure(value: float | None, form: str) -> str:
        return "" if value is None else format(value, form)

    def row(role: RoleResult) -> list[str]:
        rates = [figure(rate, ",.1f") for rate in (role["rate"], role["library_rate"])]
        errors = [figure(role["error"], ".1e"), figure(role["limit"], "g")]
        return [role["status"], role["name"], *rates, f"{role['unit']}/s", *errors]

    say(result["device"])
    say_table(("", "role", "Multimon", "library", "", "error", "limit"), map(row, result["roles"]))
    for role in result["roles"]:
        if role["detail"]:
            say(f"{role['name']}: {role['detail']}.")
    if result["main_job"]:
        _show_main_job(result["main_job"])
    say(f"{'PASS' if result['passed'] else 'FAIL'}, in {result['seconds']:.0f} s")


def _show_main_job(job: MainJobResult) -> None:
    if job["status"] is not RoleStatus.OK:
        say(f"main job: {job['status']}, {job['detail']}.")
        return
    scraping, categorizing, generating = (job["seconds"][step] for step in ("scrape", "categorize", "generate"))
    counts = f"{job['captions']:,} captions to {job['failures']} verified failures"
    say(f"main job: {counts} in {scraping:.1f} s; the goal is {job['goal']:.0f} s.")
    say(f"Then {categorizing:.1f} s to categorize, and {generating:.1f} s to generate {job['generated']} pairs.")


def _bench(settings: Settings, as_json: bool) -> int:
    with quiet_stdout(), TerminalProgress() as progress:
        from multimon_core.bench.running import run_bench

        result = run_bench(settings, progress)
    print_result(dict(result), as_json, _show_bench)
    return 0 if result["passed"] else 1


@click.command()
@click.option("--bench", is_flag=True, help="Run every model role on the device instead, against the CPU's results.")
@flags.together(flags.setting_flags((*SCORING, "fluency", *LANGUAGE_MODEL, *MODEL)), flags.common)
def doctor(db: str | None, session: str | None, as_json: bool, bench: bool, **given: Any) -> int:
    """Check the device, disks, models, language model and terminal."""
    if bench:
        return _bench(resolve(flags.split_settings(given)[0]), as_json)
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
