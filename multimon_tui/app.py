"""The app. It reads the store and queues jobs; the worker does everything heavy."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from rich.console import RenderableType
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.events import AppBlur, Event, Key
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from multimon_core.errors import EXPECTED, explain
from multimon_core.jobs import queue
from multimon_core.settings import resolve
from multimon_core.store.connection import Store
from multimon_core.store.findings import tallies
from multimon_core.store.groups import list_groups
from multimon_core.store.sessions import Session, open_session
from multimon_core.store.views import View
from multimon_core.text.strings import inert
from multimon_tui.tabs.captions.screen import CaptionsScreen
from multimon_tui.tabs.images.screen import ImagesScreen
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.tabs.probes.screen import ProbesScreen
from multimon_tui.tabs.sets.screen import SetsScreen
from multimon_tui.terminal.graphics import choose_protocol
from multimon_tui.terminal.replies import filter_replies
from multimon_tui.triage.command import key_names
from multimon_tui.triage.dialogs import Busy
from multimon_tui.triage.screen import Place, TriageScreen
from multimon_tui.triage.start import start_menu
from multimon_tui.widgets.painter import Painter
from multimon_tui.widgets.text_input import TextInput

Result = TypeVar("Result")
_SECONDS_TO_LEAVE = 3
_SCREENS: dict[str, Callable[[Session, Place | None], TriageScreen[Any]]] = {
    "pairs": PairsScreen,
    "images": ImagesScreen,
    "captions": CaptionsScreen,
    "probes": ProbesScreen,
    "sets": SetsScreen,
}


def _tab_with_work(session: Session) -> str:
    used = (tool for tool in _SCREENS if tallies(session, tool) or (tool == "sets" and list_groups(session, tool)))
    return next(used, "captions" if session.get("audit") else "images" if session.get("pool") else "pairs")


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
        self.tab: TriageScreen[Any] | None = None
        self.painter = Painter(choose_protocol(resolve(flags).graphics, os.environ))
        self._places: dict[tuple[int, str], Place] = {}
        filter_replies()
        self._first = (session, run) if session or run else None
        self.animation_level = "none"
        self.use_theme(store.preference("theme") or resolve(flags).theme)

    def use_theme(self, name: str) -> None:
        if name in self.available_themes:
            self.theme = name

    def use_graphics(self, protocol: str) -> None:
        self._send(self.painter.clear())
        self.painter = Painter(protocol)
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
        if isinstance(event, AppBlur):
            # Textual would drop the focus while another window has it, and a redraw would then wipe half-typed text.
            return
        if isinstance(event, Key) and not event.is_forwarded:
            if self.tab and self.screen is self.tab:
                await self.tab.cases.settled()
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
        await self.show_tab(session, "pairs" if run else session.get("tab") or _tab_with_work(session))

    async def show_tab(self, session: Session, tool: str, finding_id: int | None = None) -> None:
        """Each opens where it was left, unless a finding is named."""
        if (left := self.tab) and left.session.revision is not None:
            self._places[left.session.id, left.cases.view.tool] = left.place
        if session.get("tab") != tool:
            session.set("tab", tool)
        place = (
            Place(View(tool=tool, finding_id=finding_id), None) if finding_id else self._places.get((session.id, tool))
        )
        self.tab = _SCREENS[tool](session, place)
        await self._replace_screens(self.tab)
        self.launcher.ensure()

    async def leave_deleted_session(self, screen: TriageScreen[Any]) -> None:
        if self.tab is screen and not isinstance(self.screen, Busy):
            self.tab = None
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
            if self.tab:
                self.tab.status.fail(str(explain(error)))
            else:
                self.notify(inert(str(explain(error))), severity="error", timeout=30, markup=False)

    async def guard(self, outcome: Awaitable[object]) -> None:
        with self.reporting():
            await outcome

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, TriageScreen):
            for position, command in enumerate(screen.commands):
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
