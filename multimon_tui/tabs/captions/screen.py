"""The screen of the Captions tab."""

from collections.abc import Sequence

from rich.text import Text

from multimon_core.captions.export import CaptionExportArgs
from multimon_core.captions.queries import CaptionError
from multimon_core.captions.results import LAST_AUDIT, Evidence
from multimon_core.captions.tool import TOOL
from multimon_core.store.findings import Finding
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import short_name
from multimon_tui.tabs.captions.views import finding_notes
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import WORKING
from multimon_tui.widgets.finding_list import GroupList
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, set_title, tags

_LABELS = {"keep": "confirmed", "reject": "rejected"}
_CLAIM = "bold underline yellow"


def _marked(error: CaptionError, start: int, end: int) -> Text:
    """This stretch of the caption, with the claim in brackets."""
    first, last = error.claim
    return marked(error.caption[start:end], [(first - start, last - start)], _CLAIM)


def _caption_row(error: CaptionError, width: int) -> Text:
    """It starts late where the claim would be out of sight."""
    start, end = error.sentence
    late = error.claim[1] - start > width - 8
    if late:
        start = error.caption.rfind(" ", start, max(start, error.claim[0] - 4)) + 1 or start
    signs = tags({"-": not error.has_feature, "*": error.note})
    lead = Text.assemble(label_mark(MARKS, error.label, None), signs, "…" if late else "")
    return lead + _marked(error, start, end)


def _remarks(error: CaptionError) -> Text:
    flagged = "" if error.label else f"flagged by {short_name(error.checked_by)}"
    edited = "" if error.correction is None else f"edited to “{error.correction}”"
    return remarks(error, MARKS, _LABELS, flagged, edited, "" if error.has_feature else "without the feature")


def _caption_detail(error: CaptionError, finding: Finding[Evidence] | None) -> Text:
    description = Text(inert(finding.description if finding else ""), "dim")
    return Text("\n").join([_marked(error, *error.sentence), _remarks(error), description])


def _whole_caption(error: CaptionError) -> Text:
    facts = f"\n{inert(error.image.picture.name)}\nalignment: {error.alignment:+.1f} standard deviations\n"
    return Text("\n").join([_marked(error, 0, len(error.caption)), Text(facts, "dim"), _remarks(error)])


def _finding_detail(finding: Finding[Evidence]) -> Text:
    labels = finding.tally.labels
    state = (
        f"{finding.verdict or 'no verdict yet'} · its cases: {labels['keep']} confirmed, {labels['reject']} rejected"
    )
    return Text.assemble(
        (inert(finding.description), "bold"),
        *(f"\n{inert(line)}" for line in finding_notes(finding.evidence)),
        (f"\n{state}", "dim"),
    )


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
    def finding(self) -> Finding[Evidence] | None:
        return self.groups.chosen_or_of(self.cases.current)

    def row(self, case: CaptionError, width: int) -> Text:
        return _caption_row(case, width)

    def exported_noun(self, args: CaptionExportArgs) -> str:
        return "record" if args.cleaned else "case"

    def whole(self, case: CaptionError) -> Text:
        return _whole_caption(case)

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
            self.describe(f"Finding · id {finding.id}", _finding_detail(finding))
        elif error:
            self.describe(f"{position} · id {error.id}", _caption_detail(error, finding))
        else:
            self.describe()
        self.picture.show(error.image.picture if error else None, (), upcoming.image.picture if upcoming else None)
        set_title(self.picture, error.image.picture.short_name if error else "Picture")
