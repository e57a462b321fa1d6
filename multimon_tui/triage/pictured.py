"""The shape of the tabs whose cases have a picture: lists on the left, the picture and its detail on the right."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from multimon_core.store.cases import AnyCase
from multimon_core.store.findings import Finding
from multimon_core.store.sessions import Key, Session
from multimon_core.triage.views import View
from multimon_tui.triage.screen import Place, TriageScreen
from multimon_tui.widgets.picture_view import PictureView

_FOLDED = Key[list[int]]("folded sets")


class PicturedScreen(TriageScreen[AnyCase]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.picture = PictureView("picture")

    def compose(self) -> ComposeResult:
        yield self._top
        with Horizontal(id="panes"):
            with Vertical(id="left"):
                yield self.groups
                yield self.filter
                yield self.cases
            with Vertical(id="right"):
                yield self._picture_pane()
                yield self._detail
        yield self.status
        yield self._hints

    def _picture_pane(self) -> Widget:
        return self.picture


class ScreenOfSets(PicturedScreen[AnyCase]):
    """Its groups are sets, each with its parts under it."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.groups.folded = set(session.get(_FOLDED) or ())

    def toggle_fold(self, set_id: int) -> None:
        self.groups.choose(set_id)
        self.groups.folded ^= {set_id}
        if self.session.store.can_write():
            self.session.set(_FOLDED, sorted(self.groups.folded))
        self.redraw()

    def show_new_set(self, set_id: int | None) -> None:
        """So that the next key labels one of its cases, and not one of the set that was open before."""
        self.go_to(Place(View(self.TOOL, finding_id=set_id), None))
        self.set_focus(self.cases)

    @property
    def chosen_set(self) -> Finding[Any] | None:
        """Under All, that of the case under the cursor, or else the first."""
        group = self.groups.current
        wanted = (group.parent or group.id) if group else getattr(self.cases.current, "set_id", None)
        return next((item for item in self.groups.items if item.id == wanted or not wanted), None)
