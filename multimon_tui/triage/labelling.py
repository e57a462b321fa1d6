"""Labelling, the same in every tab."""

from collections.abc import Callable, Sequence
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store import history
from multimon_core.store.analysts import VARIABLE, person
from multimon_core.store.cases import AnyCase
from multimon_core.store.findings import Finding, remove_finding
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.triage import actions
from multimon_tui.triage.dialogs import Field, Form, Outcome, Page
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.triage.screen import TriageScreen

# A change to more rows than this is written in a thread, behind a notice.
LARGE_CHANGE = 2000


def current_case(screen: TriageScreen[AnyCase]) -> AnyCase:
    if screen.cases.current is None:
        raise InputError(f"There is no {screen.NOUN} under the cursor.")
    return screen.cases.current


def selection(screen: TriageScreen[Any]) -> Sequence[int]:
    current_case(screen)
    return screen.cases.selection


async def write(screen: TriageScreen[Any], activity: str, size: int, change: Callable[[Session], Any]) -> Any:
    if not screen.session.store.can_write():
        await screen.app.wait_to_write(screen.session)
    if size > LARGE_CHANGE:
        return await screen.app.in_thread(activity, screen.session, change)
    return change(screen.session)


async def label(screen: TriageScreen[Any], name: str | None) -> None:
    cases, ids = screen.cases, selection(screen)
    case, me = current_case(screen), screen.session.store.analyst.name
    has_own_label = person(me) in map(person, (case.labelled_by, *case.other_labels))
    if name is None and not cases.selecting and case.label and not has_own_label:
        raise InputError(f"This label is {case.labelled_by}'s, and you are {me}. Give your own beside it.")
    count = await write(
        screen,
        f"Labelling {len(ids):,} {screen.NOUN}s",
        len(ids),
        lambda session: actions.set_label(session, ids, name),
    )
    last_row = cases.cursor if cases.all_selected else max(cases.cursor, cases.anchor_row or 0)
    if cases.selecting:
        screen.status.say(f"{name or 'cleared'}: {count:,} {screen.NOUN}s. u undoes it.")
    cases.select()
    screen.changed(ids)
    cases.move_to(last_row + 1 if name else last_row)
    screen.labelled(len(ids))


async def reverse(screen: TriageScreen[Any], undoing: bool) -> None:
    size = history.next_size(screen.session, undoing, LARGE_CHANGE + 1)
    reversal = await write(screen, "Undoing" if undoing else "Redoing", size, actions.undo if undoing else actions.redo)
    if reversal is None:
        screen.status.say(f"Nothing to {'undo' if undoing else 'redo'} for {screen.session.store.analyst.name}.")
        return
    place = "" if reversal.tool in ("", screen.TOOL.name) else f", in the {reversal.tool.title()} tab"
    screen.status.say(f"{'undone' if undoing else 'redone'}: {reversal.description}{place}")
    screen.cases.go_to_case(reversal.first_case)
    screen.changed()
    screen.labelled(size)


def select_range(screen: TriageScreen[Any]) -> None:
    screen.cases.select(None if screen.cases.selecting else screen.cases.cursor)


async def select_all(screen: TriageScreen[Any]) -> None:
    cases = screen.cases
    if cases.all_selected:
        cases.select()
        return
    # Rows above the cursor stay in the list when they no longer meet the filter, and must not be selected.
    cases.show(cases.view, at=cases.current.id if cases.current else None)
    await cases.settled(whole=True)
    cases.select(everything=True)


def note(screen: TriageScreen[Any]) -> Outcome:
    ids, existing = selection(screen), current_case(screen).note or ""

    async def save(text: str) -> None:
        await write(screen, "Saving the note", len(ids), lambda session: actions.set_note(session, ids, text))
        screen.cases.select()
        screen.changed(ids)

    return screen.app.ask(
        Form(f"Note on {len(ids):,} {screen.NOUN}s" if len(ids) > 1 else "Note", [Field("Note", existing)], save)
    )


def give_name(screen: TriageScreen[Any]) -> Outcome:
    def save(name: str) -> None:
        screen.app.go_by(name)
        screen.status.say(f"You label as {name.strip()}. --by NAME or {VARIABLE} says so from the start.", 10)

    return screen.app.ask(Form("Who is labelling?", [Field("Name", screen.app.store.analyst.name)], save))


def chosen_set(screen: ScreenOfSets[Any]) -> Finding[Any]:
    if screen.chosen_set is None:
        raise InputError("There is no set yet. Ctrl+N makes one.")
    return screen.chosen_set


def fold_set(screen: ScreenOfSets[Any]) -> None:
    screen.toggle_fold(chosen_set(screen).id)


def remove_set(screen: ScreenOfSets[Any]) -> None:
    remove_finding(screen.session, chosen := chosen_set(screen))
    screen.status.say(f"Removed {chosen.name}. u brings it back, with its labels.", 10)
    screen.changed()


def show_whole(screen: TriageScreen[Any]) -> Outcome:
    case = current_case(screen)
    return screen.app.ask(Page(f"{screen.NOUN.title()} {case.id}", screen.whole(case)))


def copy(screen: TriageScreen[Any]) -> None:
    screen.app.copy_to_clipboard("\n".join(map(inert, screen.to_copy(current_case(screen)))))
    screen.status.say("Copied. Under tmux this needs `set-clipboard on`.")
