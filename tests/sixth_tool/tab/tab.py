"""The Lengths tab: its screen, its form and its keys."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from multimon_core.lengths.jobs import MEASURE, Measured
from multimon_core.lengths.queries import LongCaption
from multimon_core.lengths.tool import TOOL
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.triage import forms, keys, labelling
from multimon_tui.triage.command import Command
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import WORKING
from multimon_tui.triage.tab import Start, Tab
from multimon_tui.widgets.finding_list import GroupList
from multimon_tui.widgets.pane import MARKS, label_mark


class LengthsScreen(PicturedScreen[LongCaption]):
    TOOL = TOOL
    NOUN = "caption"
    LEGEND = "In the list: ✗ kept, ✓ rejected."
    HINTS = {"cases": (("y", "keep"),)}

    def __init__(self, session: Session) -> None:
        self.groups = GroupList(session, TOOL.name, lambda group: group.tally.rate_among())
        super().__init__(session)
        self.add_class("unpictured")

    def row(self, case: LongCaption, width: int) -> Text:
        return Text.assemble(label_mark(MARKS, case.label, case.guess), inert(case.text))

    def whole(self, case: LongCaption) -> Text:
        return Text(f"{case.words} words: {inert(case.text)}")

    def to_copy(self, case: LongCaption) -> Sequence[str]:
        return [case.text]

    def _empty_hint(self, working: bool) -> str:
        return WORKING if working else "Ctrl+N measures a file."

    def _summary(self) -> tuple[str, str]:
        return "", ""

    def _draw_detail(self, position: str) -> None:
        self.describe(position, self.whole(self.cases.current) if self.cases.current else None)


def _measure(screen: LengthsScreen) -> Outcome:
    def done(result: Measured) -> None:
        screen.status.say(f"{result['too_long']} of {result['captions']} are too long.", 60)

    return forms.job_form(screen, MEASURE, "Measure captions", ["table", "most"], then=done)


_KEYS = (
    Command("y", "Keep, and move on", partial(labelling.label, name=Label.KEEP)),
    *keys.LABELLING,
    *keys.LISTING,
    Command("ctrl+n", "Measure a file", _measure),
    Command("ctrl+e", "Export", partial(forms.export_form, ending="-long.csv")),
)
TAB = Tab(LengthsScreen, {"Captions": _KEYS}, (Start("Find long captions", "that an encoder cuts short"),))
