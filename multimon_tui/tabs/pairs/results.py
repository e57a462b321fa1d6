"""Exporting, and comparing encoders."""

from dataclasses import replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.pairs.jobs import COMPARE
from multimon_core.pairs.results import COMPARISON
from multimon_core.tool import ExportArgs
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.tabs.pairs.views import comparison_note, comparison_tables
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Outcome, tables_page
from multimon_tui.triage.screen import TriageScreen


def export(screen: PairsScreen) -> Outcome:
    def check(args: ExportArgs) -> None:
        if not args.everything and not screen.categories.kept:
            raise InputError("No pair has been kept yet. Keep some with y, or set Pairs to all.")

    return forms.export_form(screen, ".jsonl", check)


def compare(screen: TriageScreen[Any]) -> Outcome:
    own, earlier = screen.settings.encoder, screen.session.get(COMPARISON)
    others = [result["encoder"] for result in earlier["encoders"] if result["encoder"] != own] if earlier else []
    return forms.job_form(
        screen,
        COMPARE,
        "Compare encoders",
        ["encoders"],
        values={"encoders": others or screen.settings.reference},
        note="Scores the session's verified pairs under other encoders, separated by commas.",
        prepare=lambda args, _: replace(args, encoders=(own, *args.encoders)),
        then=lambda _: screen.status.say("The comparison is ready: = shows it.", 60),
    )


def show_comparison(screen: TriageScreen[Any]) -> Outcome:
    if not (comparison := screen.session.get(COMPARISON)):
        return compare(screen)
    note = f"{comparison_note(comparison)} E compares again."
    return screen.app.ask(tables_page("Encoders compared", comparison_tables(comparison), note))
