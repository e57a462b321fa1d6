"""Every command of the Pairs screen. The bindings, the help and the palette are all made from this table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.binding import Binding

from multimon_core.store.views import SYNTAX
from multimon_tui.commands import categories, generation, logs, navigation, results, triage
from multimon_tui.screens.dialogs import Outcome, Page
from multimon_tui.screens.sessions import session_picker
from multimon_tui.screens.start import corpus_picker
from multimon_tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from multimon_tui.screens.pairs import PairsScreen


class Command(NamedTuple):
    keys: str
    title: str
    run: Callable[["PairsScreen"], Outcome]
    while_typing: bool = False


def show_help(screen: "PairsScreen") -> Outcome:
    sections = {name: [(command.keys, command.title) for command in commands] for name, commands in SECTIONS.items()}
    sections["Moving"] = [(binding.key, binding.description) for binding in Binding.make_bindings(RowList.BINDINGS)]
    sections["Anywhere"] = [
        (binding.key, binding.description) for binding in Binding.make_bindings(screen.app.BINDINGS)
    ]
    table = Table(box=None, show_header=False, pad_edge=False)
    for name, rows in sections.items():
        table.add_row("", Text(name, "bold underline"))
        for keys, title in rows:
            table.add_row(Text(key_names(keys), "bold"), Text(title))
    return screen.app.ask(Page("Keys", Group(table, Text(f"\n{_LEGEND}\n\nFilters:\n{SYNTAX}"))))


_LEGEND = (
    "In the list: ✓ kept, ✗ rejected, ○ off-topic, and with ? a guess. · not a failure, ! flagged, * has a note, "
    "+2 near-duplicates folded in."
)
_KEY_NAMES = {
    "slash": "/",
    "question_mark": "?",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "plus": "+",
    "minus": "-",
    "equals_sign": "=",
    "escape": "Esc",
}

SECTIONS = {
    "Labels": (
        Command("y", "Keep, and move on", partial(triage.label, name="keep")),
        Command("n", "Reject, and move on", partial(triage.label, name="reject")),
        Command("o", "Off-topic, and move on", partial(triage.label, name="off-topic")),
        Command("x", "Clear the label", partial(triage.label, name=None)),
        Command("u", "Undo", partial(triage.reverse, undoing=True)),
        Command("U,ctrl+r", "Redo", partial(triage.reverse, undoing=False)),
        Command("v", "Select a range, to label, note or move", triage.select_range),
        Command("V", "Select all that the filter lists", triage.select_all),
        Command("t", "Write a note", triage.note),
    ),
    "Pairs": (
        Command("enter", "Show the pair in full", triage.open_row),
        Command("e", "Edit the pair, and score it again", triage.edit),
        Command("a", "Add a pair of your own", partial(triage.edit, blank=True)),
        Command("l", "More like this", triage.more_like_this),
        Command("c", "Copy the pair to the clipboard", triage.copy),
        Command("slash", "Search and filter", navigation.start_filter),
        Command("S", "Sort by the next measure", navigation.next_sort),
        Command("escape", "Back", navigation.back, while_typing=True),
    ),
    "Categories": (
        Command("right_square_bracket", "Next category", partial(navigation.step_category, step=1)),
        Command("left_square_bracket", "Previous category", partial(navigation.step_category, step=-1)),
        Command("m", "Move pairs to a category, or split them off", categories.move),
        Command("R", "Rename or rewrite the category", categories.reword),
        Command("M", "Merge the category into another", categories.merge),
        Command("N", "Add a category", categories.add),
        Command("z", "Mute or unmute the category", categories.mute),
        Command("C", "Categorize again, keeping your choices", lambda screen: screen.enqueue("categorize")),
        Command("P", "Probe known kinds that captions rarely hold", lambda screen: screen.enqueue("gaps")),
    ),
    "Generation": (
        Command("s", "Steer to a subdomain, and generate", generation.focus_steering),
        Command("space", "Pause, resume or start generating", generation.pause_or_resume),
        Command("b", "Set what to avoid, and the budget", generation.controls),
        Command("plus", "Stray further from what was kept", partial(generation.change_stray, step=0.1)),
        Command("minus", "Stay closer to what was kept", partial(generation.change_stray, step=-0.1)),
    ),
    "Results": (
        Command("ctrl+e", "Export", results.export),
        Command("E", "Compare encoders", results.compare),
        Command("equals_sign", "Show the comparison of encoders", results.show_comparison),
        Command("K", "Calibrate cosines against paraphrases", lambda screen: screen.enqueue("calibrate")),
        Command("J", "Jobs: progress, cancel, resume and log", logs.show_jobs),
        Command("L", "Language-model calls", logs.show_calls),
        Command(
            "ctrl+o",
            "Sessions: switch, rename, copy and delete",
            lambda screen: screen.app.ask(session_picker(screen.app)),
        ),
        Command("ctrl+n", "Scrape a corpus", lambda screen: screen.app.ask(corpus_picker(screen.app, Path.cwd()))),
        Command("question_mark,f1", "Help", show_help),
    ),
}
COMMANDS = tuple(command for commands in SECTIONS.values() for command in commands)


def key_names(keys: str) -> str:
    return " ".join(_KEY_NAMES.get(key, key.title() if len(key) > 1 else key) for key in keys.split(","))
