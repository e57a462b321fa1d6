"""A flagged sentence, and its finding, as text."""

from rich.text import Text

from multimon_core.captions.queries import CaptionError
from multimon_core.captions.results import Evidence
from multimon_core.store.groups import Group
from multimon_core.text.strings import inert
from multimon_tui.figures import short_name
from multimon_tui.tabs.captions.views import finding_notes
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, tags

_LABELS = {"keep": "confirmed", "reject": "rejected"}
_CLAIM = "bold underline yellow"


def _marked(error: CaptionError, start: int, end: int) -> Text:
    """This stretch of the caption, with the claim in brackets."""
    first, last = error.claim
    return marked(error.caption[start:end], [(first - start, last - start)], _CLAIM)


def caption_row(error: CaptionError, width: int) -> Text:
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


def caption_detail(error: CaptionError, finding: Group[Evidence] | None) -> Text:
    description = Text(inert(finding.description if finding else ""), "dim")
    return Text("\n").join([_marked(error, *error.sentence), _remarks(error), description])


def whole_caption(error: CaptionError) -> Text:
    facts = f"\n{inert(error.image.picture.name)}\nalignment: {error.alignment:+.1f} standard deviations\n"
    return Text("\n").join([_marked(error, 0, len(error.caption)), Text(facts, "dim"), _remarks(error)])


def finding_detail(finding: Group[Evidence]) -> Text:
    labels = finding.tally.labels
    state = (
        f"{finding.verdict or 'no verdict yet'} · its cases: {labels['keep']} confirmed, {labels['reject']} rejected"
    )
    return Text.assemble(
        (inert(finding.description), "bold"),
        *(f"\n{inert(line)}" for line in finding_notes(finding.evidence)),
        (f"\n{state}", "dim"),
    )
