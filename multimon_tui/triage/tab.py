"""What a tab is, and the menu that starts its work. Each tool declares one `Tab` in its folder's `tab.py`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from multimon_core.store.sessions import Session, last_session, list_sessions, open_session, unused_name
from multimon_tui.triage.command import Sections
from multimon_tui.triage.dialogs import Entry, Outcome, Picker, menu
from multimon_tui.triage.host import Host
from multimon_tui.triage.keys import SESSION
from multimon_tui.triage.screen import TriageScreen
from multimon_tui.triage.sessions import session_picker


class Start(NamedTuple):
    """An entry of the first screen's menu."""

    title: str
    hint: str
    # Without it, the tab opens in a new session.
    begin: Callable[[Host], Outcome] | None = None


@dataclass(frozen=True)
class Tab:
    screen: type[TriageScreen[Any]]
    keys: Sections
    starts: tuple[Start, ...]
    # Whether the tool has been used in a session, though it has no case yet. Such a session opens in this tab.
    is_begun: Callable[[Session], object] = lambda _: False
    # The screens of the tool's parts.
    parts: tuple["Tab", ...] = ()

    @property
    def sections(self) -> Sections:
        return {**self.keys, "Session": SESSION}


def _in_new_session(tool: str, app: Host) -> Outcome:
    return app.show_tab(open_session(app.store, unused_name(app.store, tool)), tool)


def start_menu(app: Host, tabs: Iterable[Tab]) -> Picker:
    sessions = list_sessions(app.store)
    entries: list[Entry] = []
    if own := last_session(app.store):
        last = next(summary for summary in sessions if summary["id"] == own.id)
        figures = f"{last['cases']:,} cases, {last['kept']:,} kept"
        entries.append(Entry(f"Continue {last['name']}", lambda: app.open_session(last["name"]), figures))
    for tab in tabs:
        usual = partial(_in_new_session, tab.screen.TOOL.name)
        entries += [Entry(start.title, partial(start.begin or usual, app), start.hint) for start in tab.starts]
    if len(sessions) > 1:
        entries.append(Entry("Another session", lambda: app.ask(session_picker(app)), f"{len(sessions)} in all"))
    picker = menu("Multimon: where does a model fail?", entries, closes=False)
    picker.closable = False
    return picker
