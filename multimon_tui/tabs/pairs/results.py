"""Exporting, and comparing encoders."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.pairs.export import FORMATS, check_export_target
from multimon_core.pairs.export import export as write_export
from multimon_tui.figures import comparison_note, comparison_table
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Field, Form, Outcome, table_page

if TYPE_CHECKING:
    from multimon_tui.tabs.pairs.screen import PairsScreen


def export(screen: "PairsScreen") -> Outcome:
    def submit(name: str, which: str) -> Outcome:
        path, everything = Path(name).expanduser(), forms.one_of(which, "Pairs", "kept", "all") == "all"
        check_export_target(screen.session, path)
        if not everything and not screen.categories.kept:
            raise InputError("No pair has been kept yet. Keep some with y, or set Pairs to all.")
        return forms.export_to(screen, path, "pairs", lambda session: write_export(session, path, everything))

    note = "\n".join(f"{ending:9} {meaning}" for ending, meaning in FORMATS.items())
    return screen.app.ask(
        Form(
            "Export",
            [Field("File", f"{forms.file_stem(screen)}.jsonl"), Field("Pairs", "kept", "kept or all")],
            submit,
            note,
        )
    )


def compare(screen: "PairsScreen") -> Outcome:
    def submit(names: str) -> None:
        if not names:
            raise InputError("Name at least one other encoder.")
        encoders = [screen.settings.encoder, *filter(None, map(str.strip, names.split(",")))]
        screen.enqueue(
            "compare", lambda _: screen.status.say("The comparison is ready: = shows it.", 60), encoders=encoders
        )

    earlier = [result["encoder"] for result in screen.session.get("comparison", {}).get("encoders", [])]
    others = ", ".join(name for name in earlier if name != screen.settings.encoder) or screen.settings.reference
    note = "Scores the session's verified pairs under other encoders, separated by commas."
    return screen.app.ask(Form("Compare encoders", [Field("With", others)], submit, note))


def show_comparison(screen: "PairsScreen") -> Outcome:
    comparison: Any = screen.session.get("comparison")
    if not comparison:
        return compare(screen)
    note = f"{comparison_note(comparison)} E compares again."
    return screen.app.ask(table_page("Encoders compared", *comparison_table(comparison), note))
