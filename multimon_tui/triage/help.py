"""The page of keys, made from the bindings."""

from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.binding import Binding

from multimon_tui.triage.command import key_names
from multimon_tui.triage.dialogs import Outcome, Page
from multimon_tui.triage.screen import TriageScreen
from multimon_tui.widgets.row_list import RowList


def show_help(screen: TriageScreen[Any]) -> Outcome:
    sections = {name: [(c.keys, c.title) for c in commands] for name, commands in screen.sections.items()}
    for name, bindings in (("Moving", RowList.BINDINGS), ("Anywhere", screen.app.BINDINGS)):
        sections[name] = [(binding.key, binding.description) for binding in Binding.make_bindings(bindings)]
    table = Table(box=None, show_header=False, pad_edge=False)
    for name, rows in sections.items():
        table.add_row("", Text(name, "bold underline"))
        for keys, title in rows:
            table.add_row(Text(key_names(keys), "bold"), Text(title))
    notes = Text(f"\n{screen.LEGEND}\n\nFilters:\n{screen.TOOL.filters.syntax}")
    return screen.app.ask(Page("Keys", Group(table, notes)))
