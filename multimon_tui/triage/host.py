"""What screens and dialogs may ask of the app. `MultimonApp` adds the tabs, so that none of them need import it."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from filelock import BaseFileLock
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.screen import ModalScreen, Screen
from textual.widget import Widget
from textual.widgets import Static

from multimon_core.errors import EXPECTED, InputError, explain
from multimon_core.jobs import queue
from multimon_core.settings import resolve
from multimon_core.store.analysts import ANALYST, identify, take_seat
from multimon_core.store.connection import Store
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.terminal.graphics import choose_protocol
from multimon_tui.widgets.painter import Painter
from multimon_tui.widgets.picture_view import PictureApp

Result = TypeVar("Result")


class Busy(ModalScreen[None]):
    """Holds the keys back while a large change is written."""

    def __init__(self, activity: str) -> None:
        super().__init__()
        self._activity = activity

    def compose(self) -> ComposeResult:
        yield Static(Text(f"{inert(self._activity)}…"), classes="dialog")


class Host(PictureApp):
    def __init__(self, store: Store, flags: dict[str, Any]) -> None:
        super().__init__()
        self.store, self.flags, self.launcher = store, flags, queue.Launcher(store)
        self.graphics = choose_protocol(resolve(flags).graphics, os.environ)
        self.painter = Painter(self.graphics)
        self._has_name = not store.analyst.is_anonymous
        # Without a name: the session that the app is in, and the lock on the name that it goes by there.
        self._seat: tuple[int, BaseFileLock] | None = None

    def sit_in(self, session: Session) -> bool:
        """Two apps in one session are two people, also without names. Returns whether this one has just come second."""
        if self._has_name or (self._seat and self._seat[0] == session.id):
            return False
        self.leave_seat()
        self.store.analyst, lock = take_seat(self.store.lock_path, session.id)
        self._seat = session.id, lock
        return self.store.analyst.name != ANALYST

    def leave_seat(self) -> None:
        if self._seat:
            self._seat[1].release()
        self._seat = None

    def go_by(self, name: str) -> None:
        if not name.strip():
            raise InputError("Type a name.")
        self.store.analyst, self._has_name = identify(name), True
        self.leave_seat()

    async def open_session(self, name: str | None) -> None:
        """In the tab that it was left in."""
        raise NotImplementedError

    async def show_tab(self, session: Session, tool: str, finding_id: int | None = None) -> None:
        """Each opens where it was left, unless a finding is named."""
        raise NotImplementedError

    async def leave_deleted_session(self, screen: Screen[None]) -> None:
        raise NotImplementedError

    def show_error(self, message: str) -> None:
        self.notify(inert(message), severity="error", timeout=30, markup=False)

    async def ask(self, dialog: Screen[None]) -> None:
        await self.push_screen(dialog)

    async def in_thread(self, activity: str, session: Session, change: Callable[[Session], Result]) -> Result:
        """Do a large read or write behind a notice, on a connection of its own."""

        def run() -> Result:
            with Store(self.store.path, self.store.analyst) as store:
                return change(Session(store, session.id))

        await self.push_screen(Busy(activity))
        try:
            return await asyncio.to_thread(run)
        finally:
            self.pop_screen()

    async def wait_to_write(self, session: Session) -> None:
        """For as long as it takes, since giving up would lose what the analyst has just done."""

        def wait(own: Session) -> None:
            while self.is_running and not own.store.can_write():
                pass

        await self.in_thread("Another command is writing. This is saved as soon as it has finished", session, wait)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a failure that the user can act on, and carry on."""
        try:
            yield
        except EXPECTED as error:
            self.show_error(str(explain(error)))

    def use_graphics(self, protocol: str) -> None:
        self._send(self.painter.clear())
        self.graphics, self.painter = protocol, Painter(protocol)
        for widget in (self.screen, *self.screen.walk_children(Widget)):
            widget.refresh()

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        super()._display(screen, renderable)
        if renderable is not None and not self._batch_count:
            self._send(self.painter.after(self.screen, renderable))

    def _send(self, sequence: str) -> None:
        if sequence and self._driver and self._running and not self.is_headless:
            self._driver.write(sequence)
            self._driver.flush()
