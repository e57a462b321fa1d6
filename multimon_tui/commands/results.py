"""Exporting, and comparing encoders."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.export.exporter import FORMATS, check_export_target
from multimon_core.export.exporter import export as write_export
from multimon_tui.figures import comparison_note, comparison_table, pairs_count
from multimon_tui.screens.dialogs import Field, Form, Outcome, confirmation, table_page

if TYPE_CHECKING:
    from multimon_tui.screens.pairs import PairsScreen


def export(screen: "PairsScreen") -> Outcome:
    async def write(path: Path, everything: bool) -> None:
        result = await screen.app.in_thread(
            "Exporting", screen.session, lambda session: write_export(session, path, everything)
        )
        screen.status.say(f"Wrote {pairs_count(result['written'])} to {path}, with a manifest.", 15)

    def submit(name: str, which: str) -> Outcome:
        path = Path(name).expanduser()
        check_export_target(screen.session, path)
        if which not in ("kept", "all"):
            raise InputError("Pairs is either kept or all.")
        if which == "kept" and not screen.categories.kept:
            raise InputError("No pair has been kept yet. Keep some with y, or set Pairs to all.")
        if path.exists():
            return screen.app.ask(
                confirmation(f"{path} exists", "Yes, replace it", lambda: write(path, which == "all"))
            )
        return write(path, which == "all")

    name = re.sub(r"[^\w-]+", "-", screen.session.name)
    note = "\n".join(f"{ending:9} {meaning}" for ending, meaning in FORMATS.items())
    return screen.app.ask(
        Form("Export", [Field("File", f"{name}.jsonl"), Field("Pairs", "kept", "kept or all")], submit, note)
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
