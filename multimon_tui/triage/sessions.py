"""The list of sessions."""

from rich.text import Text

from multimon_core.store import sessions
from multimon_core.store.sessions import SessionSummary, named_session
from multimon_core.text.strings import inert
from multimon_core.triage.actions import delete_session
from multimon_tui.figures import short_name
from multimon_tui.triage.dialogs import Choice, Field, Form, Outcome, Picker, confirmation
from multimon_tui.triage.host import Host


def session_picker(app: Host) -> Picker:
    store = app.store

    def draw(row: SessionSummary) -> Text:
        figures = f"  {row['cases']:,} cases · {row['kept']:,} kept · {short_name(row['encoder'] or 'no encoder yet')}"
        return Text.assemble(inert(row["name"]), (inert(figures), "dim"))

    def rename(row: SessionSummary) -> Outcome:
        session = named_session(store, row["name"])
        return app.ask(
            Form(
                "Rename the session", [Field("Name", row["name"])], lambda name: sessions.rename_session(session, name)
            )
        )

    def copy(row: SessionSummary) -> Outcome:
        def submit(name: str) -> Outcome:
            sessions.check_new_name(store, name)
            return app.in_thread(
                "Copying", named_session(store, row["name"]), lambda source: sessions.copy_session(source, name)
            )

        return app.ask(Form("Copy the session", [Field("Name", sessions.unused_name(store, row["name"]))], submit))

    def delete(row: SessionSummary) -> Outcome:
        session = named_session(store, row["name"])
        answer = f"Yes, delete its {row['cases']:,} cases and their labels for good"
        return app.ask(
            confirmation(f"Delete {row['name']}?", answer, lambda: app.in_thread("Deleting", session, delete_session))
        )

    choices = [
        Choice("enter", "open", lambda row: app.open_session(row["name"])),
        Choice("r", "rename", rename, closes=False),
        Choice("c", "copy", copy, closes=False),
        Choice("d", "delete", delete, closes=False),
    ]
    return Picker("Sessions", lambda: sessions.list_sessions(store), draw, choices)
