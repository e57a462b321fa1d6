"""What a tab is. Each tool declares one `Tab` in its folder's `tab.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from multimon_core.store.sessions import Session
from multimon_tui.triage.command import Sections
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.host import Host
from multimon_tui.triage.keys import SESSION
from multimon_tui.triage.screen import TriageScreen


class Start(NamedTuple):
    """An entry of the first screen's menu."""

    title: str
    hint: str
    # Without it, the tab opens in a new session.
    begin: Callable[[Host], Outcome] | None = None


@dataclass(frozen=True)
class Tab:
    screen: type[TriageScreen[Any]]
    keys: Sections
    starts: tuple[Start, ...]
    # Whether the tool has been used in a session, though it has no case yet. Such a session opens in this tab.
    is_begun: Callable[[Session], object] = lambda _: False
    # The screens of the tool's parts.
    parts: tuple["Tab", ...] = ()

    @property
    def sections(self) -> Sections:
        return {**self.keys, "Session": SESSION}
