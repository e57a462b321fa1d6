"""The first screen: the last session, or a start in one of the tools."""

from collections.abc import Iterable
from functools import partial

from multimon_core.store.sessions import last_session, list_sessions, open_session, unused_name
from multimon_tui.triage.dialogs import Entry, Outcome, Picker, menu
from multimon_tui.triage.host import Host
from multimon_tui.triage.sessions import session_picker
from multimon_tui.triage.tab import Tab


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
