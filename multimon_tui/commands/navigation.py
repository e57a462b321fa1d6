"""Choosing what the list shows."""

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multimon_tui.screens.pairs import PairsScreen


def start_filter(screen: "PairsScreen") -> None:
    query = screen.cases.view.query
    screen.filter.value, screen.filter.display = f"{query} " * bool(query), True
    screen.filter.cursor_position = len(screen.filter.value)
    screen.set_focus(screen.filter)


def next_sort(screen: "PairsScreen") -> None:
    screen.cases.show(replace(screen.cases.view.with_next_sort(), ids=None))


def step_category(screen: "PairsScreen", step: int) -> None:
    screen.categories.action_step(step)


def back(screen: "PairsScreen") -> None:
    """Undo the most recent narrowing: an error, a text being typed, a selection, neighbours, a filter, a category."""
    cases, view = screen.cases, screen.cases.view
    if screen.status.error:
        screen.status.fail("")
    elif screen.focused is not cases:
        screen.set_focus(cases)
        screen.redraw()
    elif cases.selecting:
        cases.select()
    elif view.ids is not None:
        cases.show(replace(view, ids=None), at=view.ids[0])
    elif view.query:
        cases.show(replace(view, query=""), at=cases.current.id if cases.current else None)
    else:
        screen.categories.move_to(0)
