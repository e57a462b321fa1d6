"""Choosing what the screen shows."""

import os
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from multimon_tui.terminal.graphics import CELLS, KITTY, SIXEL, choose_protocol
from multimon_tui.triage.screen import TriageScreen


async def show_tab(screen: TriageScreen[Any], tool: str) -> None:
    await screen.app.show_tab(screen.session, tool)


def start_filter(screen: TriageScreen[Any]) -> None:
    query = screen.cases.view.query
    screen.filter.value, screen.filter.display = f"{query} " if query else "", True
    screen.filter.cursor_position = len(screen.filter.value)
    screen.set_focus(screen.filter)


def next_sort(screen: TriageScreen[Any]) -> None:
    screen.cases.show(replace(screen.cases.view.with_next_sort(), ids=None))


def step_group(screen: TriageScreen[Any], step: int) -> None:
    screen.groups.action_step(step)


def zoom(screen: TriageScreen[Any]) -> None:
    """From the groups, Enter only goes to their cases."""
    if screen.focused is screen.cases:
        screen.toggle_class("zoomed")
    screen.set_focus(screen.cases)


def next_graphics(screen: TriageScreen[Any]) -> None:
    ways = [way for way in (CELLS, SIXEL, KITTY) if choose_protocol(way, os.environ) == way]
    chosen = ways[(ways.index(screen.app.graphics) + 1) % len(ways)]
    screen.app.use_graphics(chosen)
    screen.status.say(f"Pictures: {chosen}. To keep this, set MULTIMON_GRAPHICS={chosen}. If none shows, press I.", 15)


def back(screen: TriageScreen[Any]) -> Awaitable[None] | None:
    """Undo the most recent narrowing: an error, typing, a zoom, a selection, neighbours, a filter, a group, a part."""
    cases, view = screen.cases, screen.cases.view
    if screen.status.error:
        screen.status.fail("")
    elif screen.focused is not cases:
        screen.set_focus(cases)
        screen.redraw()
    elif screen.zoomed:
        screen.remove_class("zoomed")
        screen.redraw()
    elif cases.selecting:
        cases.select()
    elif view.ids is not None:
        cases.show(replace(view, ids=None), at=view.ids[0])
    elif view.query:
        cases.show(replace(view, query=""), at=cases.current.id if cases.current else None)
    elif screen.groups.cursor or not screen.OWNER:
        screen.groups.move_to(0)
    else:
        return show_tab(screen, screen.OWNER)
    return None
