"""The app. It reads the store and queues jobs; the worker does everything heavy."""

import asyncio
import pkgutil
import signal
import threading
from collections.abc import Iterable
from functools import partial
from typing import Any

from textual.app import SystemCommand
from textual.binding import Binding
from textual.events import AppBlur, Event, Key, Paste
from textual.screen import Screen
from textual.theme import Theme

from multimon_core.jobs import queue
from multimon_core.settings import resolve
from multimon_core.store import sessions
from multimon_core.store.connection import Store
from multimon_core.store.findings import tallies
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.tools import JOB_KINDS, TOOLS
from multimon_core.triage.views import View
from multimon_tui.terminal.replies import filter_replies
from multimon_tui.triage.command import WithCommands, key_names
from multimon_tui.triage.host import Busy, Host
from multimon_tui.triage.screen import Place, TriageScreen
from multimon_tui.triage.tab import Tab, start_menu
from multimon_tui.widgets.text_input import TextInput

TABS: dict[str, Tab] = {name: pkgutil.resolve_name(f"multimon_tui.tabs.{name}.tab:TAB") for name in TOOLS}
TABS["pairs"] = pkgutil.resolve_name("multimon_tui.tabs.main_job:TAB")
_SCREENS = TABS | {part.screen.TOOL.name: part for tab in TABS.values() for part in tab.parts}
_LAST_TAB = sessions.Key[str]("tab")
_SECONDS_TO_LEAVE = 3


def _tab_with_work(session: Session) -> str:
    with_cases = [name for name in TABS if tallies(session, name)]
    begun = [name for name in reversed(TABS) if TABS[name].is_begun(session)]
    return [*with_cases, *begun, *TABS][0]


class MultimonApp(Host):
    TITLE = "Multimon"
    CSS_PATH = "app.tcss"
    BINDINGS = [
        Binding("tab", "focus_next", "Next pane or field", priority=True),
        Binding("shift+tab", "focus_previous", "Previous pane or field", priority=True),
        Binding("ctrl+p", "command_palette", "Every action, and themes", priority=True),
        Binding("ctrl+q", "quit", "Quit; jobs go on in the background", priority=True),
    ]

    def __init__(self, store: Store, flags: dict[str, Any], session: str | None = None, tool: str = "") -> None:
        """It opens on the start menu, unless a session is named."""
        super().__init__(store, flags)
        self.failure: Exception | None = None
        self.tab: TriageScreen[Any] | None = None
        self._places: dict[tuple[int, str], Place] = {}
        self._first_session, self._first_tool = session, tool
        filter_replies()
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
        if self._first_session:
            await self.open_session(self._first_session, self._first_tool)
        else:
            await self.ask(start_menu(self, TABS.values()))
        self.launcher.ensure()

    def on_unmount(self) -> None:
        self.leave_seat()

    def _hang_up(self) -> None:
        # Textual's shutdown can wait for ever on a terminal that is gone. Every label is committed already.
        signal.alarm(_SECONDS_TO_LEAVE)
        self.exit()

    async def on_event(self, event: Event) -> None:
        """Each key meets the state that the keys before it left, however fast they came."""
        if isinstance(event, AppBlur):
            # Textual would drop the focus while another window has it, and a redraw would then wipe half-typed text.
            return
        if isinstance(event, Paste) and not event.is_forwarded and isinstance(self.focused, TextInput):
            # Left to Textual, only the first line is kept, and an Enter that follows gets there before it.
            self.focused.put(inert(" ".join(line.strip() for line in event.text.splitlines() if line.strip())))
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

    async def open_session(self, name: str | None, tool: str = "") -> None:
        session = sessions.open_session(self.store, name)
        with self.reporting():
            queue.hand_language_model(session, JOB_KINDS, self.flags)
        await self.show_tab(session, tool or session.get(_LAST_TAB) or _tab_with_work(session))

    async def show_tab(self, session: Session, tool: str, finding_id: int | None = None) -> None:
        if (left := self.tab) and left.session.revision is not None:
            self._places[left.session.id, left.TOOL.name] = left.place
        if session.get(_LAST_TAB) != tool and self.store.can_write():
            session.set(_LAST_TAB, tool)
        came_second = self.sit_in(session)
        self.tab = _SCREENS[tool].screen(session)
        place = Place(View(self.tab.TOOL, finding_id=finding_id), None)
        self.tab.prepare(_SCREENS[tool].sections, place if finding_id else self._places.get((session.id, tool), place))
        await self._replace_screens(self.tab)
        if came_second:
            self.tab.status.say(
                f"Another app is here, so you label as {self.store.analyst.name}. @ gives your name.", 20
            )
        self.launcher.ensure()

    def show_error(self, message: str) -> None:
        if self.tab:
            self.tab.status.fail(message)
        else:
            super().show_error(message)

    async def leave_deleted_session(self, screen: Screen[None]) -> None:
        if self.tab is screen and not isinstance(self.screen, Busy):
            self.tab = None
            await self._replace_screens(start_menu(self, TABS.values()))

    async def _replace_screens(self, screen: Screen[None]) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        await self.push_screen(screen)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, WithCommands):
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
