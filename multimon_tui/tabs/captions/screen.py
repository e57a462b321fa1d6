"""The Captions tab."""

from collections.abc import Sequence

from rich.console import RenderableType

from multimon_core.captions.queries import TOOL, CaptionError, get_errors
from multimon_core.store.groups import Group
from multimon_core.store.sessions import Session
from multimon_core.store.views import View
from multimon_tui.figures import short_name
from multimon_tui.tabs.captions.rows import caption_detail, caption_row, finding_detail, whole_caption
from multimon_tui.triage.keys import CAPTIONS
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import Place, bindings_of
from multimon_tui.widgets.case_list import CaseList
from multimon_tui.widgets.group_list import GroupList
from multimon_tui.widgets.pane import set_title


class CaptionsScreen(PicturedScreen[CaptionError]):
    SECTIONS = CAPTIONS
    BINDINGS = bindings_of(CAPTIONS)
    CSS = """
    CaptionsScreen #detail { height: 8; }
    CaptionsScreen.explaining #detail { height: auto; max-height: 13; }
    """
    NOUN = "sentence"
    LEGEND = "In the lists: ✓ confirmed, ✗ rejected, ○ off-topic. - the image lacks the feature, * has a note."
    HINTS = {
        "cases": (
            ("y", "confirm"), ("n", "reject"), ("u", "undo"), ("Enter", "zoom"), ("w", "whole"), ("s", "focus"),
            ("^e", "export"),
        ),
        "categories": (
            ("y", "confirm finding"), ("n", "reject"), ("P", "probe it"), ("T", "make a topic"), ("s", "focus"),
        ),
    }  # fmt: skip

    def __init__(self, session: Session, place: Place | None = None) -> None:
        self.findings = GroupList(session, TOOL, lambda finding: finding.evidence["with"])
        super().__init__(self.findings, CaseList(session, View(tool=TOOL), get_errors, caption_row), place)

    @property
    def finding(self) -> Group | None:
        """The chosen one or, under All, that of the sentence under the cursor."""
        error = self.cases.current if self.focused is not self.findings else None
        return self.findings.current or next(
            (f for f in self.findings.items if error and f.id == error.finding_id), None
        )

    def whole(self, case: CaptionError) -> RenderableType:
        return whole_caption(case)

    def to_copy(self, case: CaptionError) -> Sequence[str]:
        return [case.caption]

    def _empty_hint(self, working: bool) -> str:
        if working:
            return "Working. You can quit meanwhile: the work goes on in the background."
        if self.findings.items:
            return "No sentence here. Esc clears the filter."
        if audit := self.session.get("audit"):
            return f"No recurring error held in {audit['images']:,} images. s changes the limits, and C measures CHAIR."
        return "Ctrl+N audits a table of images and captions. W has a model write one for a folder of images."

    def _summary(self) -> tuple[str, str]:
        table = self.session.get("audit", {}).get("arguments", {}).get("table", "")
        return f"{self.findings.failures:,} flagged", short_name(table)

    def _draw_detail(self, position: str) -> None:
        set_title(self.findings, "Error ← feature", "of images with it" * bool(self.findings.items))
        error, upcoming, finding = self.cases.current, self.cases.upcoming, self.finding
        self.set_class(bool(finding) and self.focused is self.findings, "explaining")
        if finding and (self.focused is self.findings or not error):
            self.describe(f"Finding · id {finding.id}", finding_detail(finding))
        elif error:
            self.describe(f"{position} · id {error.id}", caption_detail(error, finding))
        else:
            self.describe()
        self.picture.show(error.image.picture if error else None, (), upcoming.image.picture if upcoming else None)
        set_title(self.picture, error.image.picture.short_name if error else "Picture")
