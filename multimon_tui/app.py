"""The app. It reads the store and queues jobs; the worker does everything heavy."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.events import Event, Key
from textual.screen import Screen
from textual.theme import Theme

from multimon_core.errors import EXPECTED, explain
from multimon_core.jobs import queue
from multimon_core.settings import resolve
from multimon_core.store.connection import Store
from multimon_core.store.sessions import Session, open_session
from multimon_core.text import inert
from multimon_tui.commands.keymap import COMMANDS, key_names
from multimon_tui.screens.dialogs import Busy
from multimon_tui.screens.pairs import PairsScreen
from multimon_tui.screens.start import start_menu
from multimon_tui.widgets.text_input import TextInput

Result = TypeVar("Result")
_SECONDS_TO_LEAVE = 3


class MultimonApp(App[None]):
    TITLE = "Multimon"
    CSS_PATH = "app.tcss"
    BINDINGS = [
        Binding("tab", "focus_next", "Next pane or field", priority=True),
        Binding("shift+tab", "focus_previous", "Previous pane or field", priority=True),
        Binding("ctrl+p", "command_palette", "Every action, and themes", priority=True),
        Binding("ctrl+q", "quit", "Quit; jobs go on in the background", priority=True),
    ]

    def __init__(
        self, store: Store, flags: dict[str, Any], session: str | None = None, run: dict[str, Any] | None = None
    ) -> None:
        super().__init__()
        self.store, self.flags, self.launcher = store, flags, queue.Launcher(store)
        self.failure: Exception | None = None
        self.pairs: PairsScreen | None = None
        self._first = (session, run) if session or run else None
        self.animation_level = "none"
        self.use_theme(store.preference("theme") or resolve(flags).theme)

    def use_theme(self, name: str) -> None:
        if name in self.available_themes:
            self.theme = name

    async def on_mount(self) -> None:
        if threading.current_thread() is threading.main_thread():
            # Left alone, a hang-up kills the app without clean-up; ignored, it leaves a core spinning.
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._hang_up)
        self.theme_changed_signal.subscribe(self, self._keep_theme)
        await (self.open_session(*self._first) if self._first else self.ask(start_menu(self)))
        self.launcher.ensure()

    def _hang_up(self) -> None:
        # Textual's shutdown can wait for ever on a terminal that is gone. Every label is committed already.
        signal.alarm(_SECONDS_TO_LEAVE)
        self.exit()

    async def on_event(self, event: Event) -> None:
        """Each key meets the state that the keys before it left, however fast they came."""
        if isinstance(event, Key) and not event.is_forwarded:
            if self.pairs and self.screen is self.pairs:
                await self.pairs.cases.settled()
            if event.is_printable and event.character and isinstance(self.focused, TextInput):
                self.focused.put(event.character)
                return
        await super().on_event(event)

    def _keep_theme(self, theme: Theme) -> None:
        """A theme picked in the palette is kept.

        The settings file's own is not, so that editing the file still works.
        """
        with self.reporting():
            self.store.set_preference("theme", None if theme.name == resolve(self.flags).theme else theme.name)

    async def open_session(
        self, name: str | None, run: dict[str, Any] | None = None, flags: dict[str, Any] | None = None
    ) -> None:
        """Show a session and, given the arguments of a run, start that in it."""
        session = open_session(self.store, name)
        if run and not queue.is_under_way(session, "run", run):
            chosen = self.flags | {name: value for name, value in (flags or {}).items() if value}
            queue.create_job(session, "run", run, resolve(chosen, session.get("settings")))
        self.pairs = PairsScreen(session)
        await self._replace_screens(self.pairs)

    async def leave_deleted_session(self, screen: PairsScreen) -> None:
        if self.pairs is screen and not isinstance(self.screen, Busy):
            self.pairs = None
            await self._replace_screens(start_menu(self))

    async def _replace_screens(self, screen: Screen[None]) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        await self.push_screen(screen)

    async def ask(self, dialog: Screen[None]) -> None:
        await self.push_screen(dialog)

    async def in_thread(self, activity: str, session: Session, change: Callable[[Session], Result]) -> Result:
        """Do a large read or write behind a notice, on a connection of its own."""

        def run() -> Result:
            with Store(self.store.path) as store:
                return change(Session(store, session.id))

        await self.push_screen(Busy(activity))
        try:
            return await asyncio.to_thread(run)
        finally:
            self.pop_screen()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a failure that the user can act on, and carry on."""
        try:
            yield
        except EXPECTED as error:
            if self.pairs:
                self.pairs.status.fail(str(explain(error)))
            else:
                self.notify(inert(str(explain(error))), severity="error", timeout=30, markup=False)

    async def guard(self, outcome: Awaitable[object]) -> None:
        with self.reporting():
            await outcome

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, PairsScreen):
            for position, command in enumerate(COMMANDS):
                yield SystemCommand(
                    command.title,
                    f"key: {key_names(command.keys)}".replace("[", r"\["),
                    partial(screen.action_do, position),
                )
        yield from (
            command
            for command in super().get_system_commands(screen)
            if command.title in ("Theme", "Screenshot", "Quit")
        )

    def _handle_exception(self, error: Exception) -> None:
        self.failure = self.failure or error
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        """Textual's crash report prints local variables, which could hold a key. The command line reports `failure`."""
