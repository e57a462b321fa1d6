"""Labelling, and working on single pairs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.store import history, labels
from multimon_core.store.pairs import Pair, folded_twins
from multimon_core.store.sessions import Session
from multimon_core.text import inert
from multimon_tui.screens.dialogs import Field, Form, Outcome, Page
from multimon_tui.widgets.pair_text import pair_detail

if TYPE_CHECKING:
    from multimon_tui.screens.pairs import PairsScreen

# A change to more rows than this is written in a thread, behind a notice.
LARGE_CHANGE = 2000
_LABELS_BETWEEN_LESSONS = 5
_NEIGHBOURS = 50


def current_pair(screen: "PairsScreen") -> Pair:
    if screen.cases.current is None:
        raise InputError("There is no pair under the cursor.")
    return screen.cases.current


def selection(screen: "PairsScreen") -> Sequence[int]:
    current_pair(screen)
    return screen.cases.selection


async def write(screen: "PairsScreen", activity: str, size: int, change: Callable[[Session], Any]) -> Any:
    return (
        await screen.app.in_thread(activity, screen.session, change) if size > LARGE_CHANGE else change(screen.session)
    )


async def label(screen: "PairsScreen", name: str | None) -> None:
    cases, ids = screen.cases, selection(screen)
    await write(screen, f"Labelling {len(ids):,} pairs", len(ids), lambda session: labels.set_label(session, ids, name))
    last_row = cases.cursor if cases.all_selected else max(cases.cursor, cases.anchor_row or 0)
    if cases.selecting:
        screen.status.say(f"{name or 'cleared'}: {len(ids):,} pairs. u undoes it.")
    cases.select()
    screen.changed(ids)
    cases.move_to(last_row + bool(name))
    _learn_now_and_then(screen, len(ids))


def _learn_now_and_then(screen: "PairsScreen", changes: int) -> None:
    screen.labels_since_learning += changes
    if screen.labels_since_learning >= _LABELS_BETWEEN_LESSONS and screen.settings.learn:
        screen.labels_since_learning = 0
        screen.enqueue("learn")


async def reverse(screen: "PairsScreen", undoing: bool) -> None:
    verb = "undo" if undoing else "redo"
    size = history.next_size(screen.session, undoing, LARGE_CHANGE + 1)
    reversal = await write(screen, f"{verb.title()}ing", size, history.undo if undoing else history.redo)
    screen.status.say(f"{verb}ne: {reversal.description}" if reversal else f"Nothing to {verb}.")
    if reversal:
        screen.cases.go_to_case(reversal.first_case)
        screen.changed()
        _learn_now_and_then(screen, size)


def select_range(screen: "PairsScreen") -> None:
    screen.cases.select(None if screen.cases.selecting else screen.cases.cursor)


async def select_all(screen: "PairsScreen") -> None:
    await screen.cases.settled(whole=True)
    screen.cases.select(everything=not screen.cases.all_selected)


def note(screen: "PairsScreen") -> Outcome:
    ids, existing = selection(screen), current_pair(screen).note or ""

    async def save(text: str) -> None:
        await write(screen, "Saving the note", len(ids), lambda session: labels.set_note(session, ids, text))
        screen.cases.select()
        screen.changed(ids)

    return screen.app.ask(
        Form(f"Note on {len(ids):,} pairs" if len(ids) > 1 else "Note", [Field("Note", existing)], save)
    )


def edit(screen: "PairsScreen", blank: bool = False) -> Outcome:
    """The edited pair is a new one, so the original and its label stay."""
    pair = None if blank else current_pair(screen)
    category = (pair.category if pair else screen.categories.current and screen.categories.current.name) or ""

    def scored(result: dict[str, Any]) -> None:
        (new,) = result["pairs"]
        screen.status.say(f"Scored: {'a failure' if new['is_failure'] else 'not a failure'}.")
        screen.cases.insert(new["id"])

    def submit(first: str, second: str) -> None:
        if not (first.strip() and second.strip()):
            raise InputError("A pair needs two texts. Tab moves to the other.")
        screen.enqueue("score-typed", scored, pairs=[[first, second]], category=category)
        screen.status.say("Scoring…", 120)

    screen.enqueue("warm")
    texts = pair.texts if pair else ("", "")
    return screen.app.ask(
        Form("Edit the pair" if pair else "A new pair", [Field("A", texts[0]), Field("B", texts[1])], submit)
    )


def more_like_this(screen: "PairsScreen") -> None:
    pair = current_pair(screen)

    def found(result: dict[str, Any]) -> None:
        screen.status.say("Esc goes back to the whole list.")
        ids = (pair.id, *(neighbour["id"] for neighbour in result["pairs"]))
        screen.cases.show(replace(screen.cases.view, ids=ids), at=pair.id)

    screen.enqueue("similar", found, case_id=pair.id, count=_NEIGHBOURS)
    screen.status.say("Looking for pairs like this…", 120)


def copy(screen: "PairsScreen") -> None:
    screen.app.copy_to_clipboard("\n".join(map(inert, current_pair(screen).texts)))
    screen.status.say("Copied. Under tmux this needs `set-clipboard on`.")


def open_row(screen: "PairsScreen") -> Outcome:
    if screen.focused is screen.categories:
        screen.set_focus(screen.cases)
        return None
    pair = current_pair(screen)
    return screen.app.ask(Page(f"Pair {pair.id}", pair_detail(pair, folded_twins(screen.session, pair))))
