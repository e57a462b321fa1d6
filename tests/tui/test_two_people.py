"""Two apps in one session."""

from multimon_core.store.analysts import take_seat
from multimon_core.store.connection import Store
from multimon_core.store.sessions import Session
from multimon_core.triage import actions
from support.made_up import fill


async def test_a_second_app_has_its_own_labels_and_undo(session, opened):
    fill(session, 4)
    analyst, seat = take_seat(session.store.lock_path, session.id)
    with Store(session.store.path, analyst) as store:
        async with opened() as app:
            await app.see("you label as analyst-2")
            here = app.app.tab.cases.current.id
            actions.set_label(Session(store, session.id), [here], "keep")
            await app.see("keep, by analyst")
            await app.press("u")
            await app.see("Nothing to undo for analyst-2")
            await app.press("x")
            await app.see("This label is analyst's")
            await app.press("at", "ctrl+u", ["second"], "enter", "n", "k")
            await app.see("reject, by second; keep, by analyst")
    seat.release()
