"""A flagged sentence, and its finding, as text."""

from rich.text import Text

from multimon_core.captions.queries import WITH, CaptionError
from multimon_core.store.groups import Group
from multimon_core.text.strings import inert
from multimon_tui.figures import short_name
from multimon_tui.tabs.probes.views import finding_notes
from multimon_tui.widgets.pane import KEEP_MARKS, label_mark, remarks

_LABELS = {"keep": "confirmed", "reject": "rejected"}
_CLAIM = "bold underline yellow"


def _marked(error: CaptionError, start: int, end: int) -> Text:
    """The brackets show without colour too."""
    text, (first, last) = inert(error.caption), error.claim
    return Text.assemble(text[start:first], (f"[{text[first:last]}]", _CLAIM), text[last:end])


def caption_row(error: CaptionError, width: int) -> Text:
    """It starts late where the claim would be out of sight."""
    start, end = error.sentence
    late = error.claim[1] - start > width - 8
    if late:
        start = error.caption.rfind(" ", start, max(start, error.claim[0] - 4)) + 1 or start
    tags = "-" * (error.source != WITH) + "*" * bool(error.note)
    lead = Text.assemble(label_mark(KEEP_MARKS, error.label, None), (f"{tags} " * bool(tags), "magenta"), "…" * late)
    return lead + _marked(error, start, end)


def _remarks(error: CaptionError) -> Text:
    flagged = f"flagged by {short_name(error.checked_by)}" * (not error.label)
    return remarks(error, KEEP_MARKS, _LABELS, flagged, "without the feature" * (error.source != WITH))


def caption_detail(error: CaptionError, finding: Group | None) -> Text:
    lines = [
        _marked(error, *error.sentence),
        _remarks(error),
        Text(inert(finding.description if finding else ""), "dim"),
    ]
    return Text("\n").join(lines)


def whole_caption(error: CaptionError) -> Text:
    facts = f"\n{error.image.picture.name}\nalignment: {error.alignment:+.1f} standard deviations\n"
    return Text("\n").join(
        [_marked(error, 0, len(error.caption)), *(Text(inert(f), "dim") for f in facts.split("\n")), _remarks(error)]
    )


def finding_detail(finding: Group) -> Text:
    labels = finding.tally.labels
    state = f"{finding.verdict or 'no verdict yet'} · its cases: {labels['keep']} ✓ {labels['reject']} ✗"
    return Text.assemble(
        (inert(finding.description), "bold"),
        *(f"\n{inert(line)}" for line in finding_notes(finding.evidence)),
        (f"\n{state}", "dim"),
    )
