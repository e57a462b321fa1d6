"""Checking a checkpoint, from the app."""

from pathlib import Path

from multimon_core.harm.checks.jobs import CHECK
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_tui.tabs.harm import check_views
from multimon_tui.tabs.harm.forms import Screen, sheet_page
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Outcome


def check(screen: Screen, values: dict[str, str]) -> Outcome:
    return forms.job_form(
        screen,
        CHECK,
        "Check an encoder against a set",
        ["table", "encoder", "max_wrong", "max_rate", "percentile", "images"],
        values=values,
        labels={"table": "Set"},
        note="Scores an exported set again, on its photos too if it has any.",
        remembered=lambda args: exported_settings(Path(args.table).expanduser()),
        then=lambda result: screen.app.ask(sheet_page("Checked", check_views.check_sheet(result))),
    )
