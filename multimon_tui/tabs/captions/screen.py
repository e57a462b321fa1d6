"""The screen of the Captions tab."""

from collections.abc import Sequence

from rich.text import Text

from multimon_core.captions.export import CaptionExportArgs
from multimon_core.captions.queries import CaptionError
from multimon_core.captions.results import LAST_AUDIT, Evidence
from multimon_core.captions.tool import TOOL
from multimon_core.store.groups import Group
from multimon_core.store.sessions import Session
from multimon_tui.figures import short_name
from multimon_tui.tabs.captions.rows import caption_detail, caption_row, finding_detail, whole_caption
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import WORKING
from multimon_tui.widgets.group_list import GroupList
from multimon_tui.widgets.pane import set_title


class CaptionsScreen(PicturedScreen[CaptionError]):
    TOOL = TOOL
    CSS = """
    CaptionsScreen #detail { height: 8; }
    CaptionsScreen.explaining #detail { height: auto; max-height: 13; }
    """
    NOUN = "sentence"
    LEGEND = "In the lists: ✗ a real failure, ✓ not one, ○ off-topic. - the image lacks the feature, * has a note."
    HINTS = {
        "cases": (
            ("y", "confirm"),
            ("n", "reject"),
            ("u", "undo"),
            ("e", "edit"),
            ("Enter", "zoom"),
            ("w", "whole"),
            ("s", "focus"),
        ),
        "categories": (
            ("y", "confirm finding"),
            ("n", "reject"),
            ("P", "probe it"),
            ("T", "make a topic"),
            ("s", "focus"),
        ),
    }
    groups: GroupList[Evidence]

    def __init__(self, session: Session) -> None:
        self.groups = GroupList(session, TOOL.name, lambda finding: finding.evidence["with"])
        super().__init__(session)

    @property
    def finding(self) -> Group[Evidence] | None:
        return self.groups.chosen_or_of(self.cases.current)

    def row(self, case: CaptionError, width: int) -> Text:
        return caption_row(case, width)

    def exported_noun(self, args: CaptionExportArgs) -> str:
        return "record" if args.cleaned else "case"

    def whole(self, case: CaptionError) -> Text:
        return whole_caption(case)

    def to_copy(self, case: CaptionError) -> Sequence[str]:
        return [case.caption]

    def _empty_hint(self, working: bool) -> str:
        if working:
            return WORKING
        if self.groups.items:
            return "No sentence here. Esc clears the filter."
        if audit := self.session.get(LAST_AUDIT):
            none = f"No recurring error held in {audit['images']:,} images. s changes the limits, and C measures CHAIR."
            return audit.get("reason", none)
        return "Ctrl+N audits a table of images and captions. W has a model write one for a folder of images."

    def _summary(self) -> tuple[str, str]:
        audit = self.session.get(LAST_AUDIT)
        return f"{self.groups.failures:,} flagged", short_name(audit["arguments"]["table"]) if audit else ""

    def _draw_detail(self, position: str) -> None:
        set_title(self.groups, "Error ← feature", "of images with it" if self.groups.items else "")
        error, upcoming, finding = self.cases.current, self.cases.upcoming, self.finding
        self.set_class(bool(finding) and self.focused is self.groups, "explaining")
        if finding and (self.focused is self.groups or not error):
            self.describe(f"Finding · id {finding.id}", finding_detail(finding))
        elif error:
            self.describe(f"{position} · id {error.id}", caption_detail(error, finding))
        else:
            self.describe()
        self.picture.show(error.image.picture if error else None, (), upcoming.image.picture if upcoming else None)
        set_title(self.picture, error.image.picture.short_name if error else "Picture")
