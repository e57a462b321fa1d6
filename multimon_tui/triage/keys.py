"""The keys that mean the same in every tab that has them, and the help that lists a tab's keys."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType

from multimon_core.store.cases import Label
from multimon_core.tools import TOOLS
from multimon_tui.triage import forms, labelling, logs, navigation
from multimon_tui.triage.command import Command, Sections, key_names
from multimon_tui.triage.dialogs import Outcome, Page
from multimon_tui.triage.screen import TriageScreen
from multimon_tui.triage.sessions import session_picker
from multimon_tui.widgets.row_list import RowList


def help_page(sections: Sections, bindings: Mapping[str, Iterable[BindingType]], notes: str) -> Page:
    rows = {name: [(command.keys, command.title) for command in own] for name, own in sections.items()}
    for name, bound in bindings.items():
        rows[name] = [(binding.key, binding.description) for binding in Binding.make_bindings(bound)]
    table = Table(box=None, show_header=False, pad_edge=False)
    for name, section in rows.items():
        table.add_row("", Text(name, "bold underline"))
        for keys, title in section:
            table.add_row(Text(key_names(keys), "bold"), Text(title))
    return Page("Keys", Group(table, Text(f"\n{notes}")))


def _show_help(screen: TriageScreen[Any]) -> Outcome:
    bindings = {"Moving": RowList.BINDINGS, "Anywhere": screen.app.BINDINGS}
    notes = f"{screen.LEGEND}\n\nFilters:\n{screen.TOOL.filters.syntax}"
    return screen.app.ask(help_page(screen.sections, bindings, notes))


LABELLING = (
    Command("o", "Off-topic, and move on", partial(labelling.label, name=Label.OFF_TOPIC)),
    Command("x", "Clear your label", partial(labelling.label, name=None)),
    Command("u", "Undo", partial(labelling.reverse, undoing=True)),
    Command("U,ctrl+r", "Redo", partial(labelling.reverse, undoing=False)),
    Command("v", "Select a range", labelling.select_range),
    Command("V", "Select all that the filter lists", labelling.select_all),
    Command("t", "Write a note", labelling.note),
    Command("at", "Give your name, for labels and undo", labelling.give_name),
)
UNCLEAR = Command("full_stop", "Unclear, and move on", partial(labelling.label, name=Label.UNCLEAR))
FOLD = Command("space", "Fold or unfold the set", labelling.fold_set)
ZOOM = Command("enter", "Fill the screen with the picture, or go back", navigation.zoom)
LISTING = (
    Command("w", "Show the case in full", labelling.show_whole),
    Command("c", "Copy the case's text or path", labelling.copy),
    Command("slash", "Search and filter", navigation.start_filter),
    Command("S", "Sort by the next measure", navigation.next_sort),
    Command("right_square_bracket", "Next category, topic or finding", partial(navigation.step_group, step=1)),
    Command("left_square_bracket", "Previous category, topic or finding", partial(navigation.step_group, step=-1)),
    Command("escape", "Back", navigation.back, while_typing=True),
)
SESSION = (
    *(
        Command(str(number), f"The {tool.title()} tab", partial(navigation.show_tab, tool=tool))
        for number, tool in enumerate(TOOLS, 1)
    ),
    Command("I", "Draw pictures another way", navigation.next_graphics),
    Command("J", "Jobs: progress, cancel, resume and log", logs.show_jobs),
    Command("L", "Language-model calls", logs.show_calls),
    Command("ctrl+f", "Inspect a file: its layout and roles", forms.inspect_form),
    Command("ctrl+o", "Sessions: switch, rename, copy and delete", lambda s: s.app.ask(session_picker(s.app))),
    Command("question_mark,f1", "Help", _show_help),
)
