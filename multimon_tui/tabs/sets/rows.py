"""The Sets tab's cases and sets as text."""

from typing import Any

from rich.text import Text

from multimon_core.sets.metrics import METRICS, with_interval
from multimon_core.sets.queries import SetCase
from multimon_core.sets.records import PictureRate, SetCaseSource, SetKind
from multimon_core.store.groups import Group
from multimon_core.text.strings import inert
from multimon_core.text.words import changed_spans
from multimon_tui.figures import rate_with_evidence, score
from multimon_tui.tabs.sets.views import verdict_line
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, tags

_MARKS = MARKS | {"a": ("A", "yellow"), "b": ("B", "cyan"), "neither": ("∅", "red"), "same": ("=", "blue")}
_LABELS = {"keep": "confirmed", "reject": "rejected", "a": "shows A", "b": "shows B", "same": "they look the same"}


def case_row(case: SetCase, width: int) -> Text:
    unflagged = case.source is not SetCaseSource.DRAWN and not case.is_failure
    signs = tags({"·": unflagged, "!": case.details.get("blind_to"), "*": case.note})
    name = case.texts[0] if case.texts or not case.image else case.image.picture.short_name
    figure = {SetCaseSource.DRAWN: "", SetCaseSource.COPY: "copy "}.get(case.source, f"{score(case.score)} ")
    return Text.assemble(label_mark(_MARKS, case.label, case.guess), (figure, "dim"), signs, inert(name[:width]))


def case_detail(case: SetCase) -> Text:
    """Nothing here tells which text drew a picture."""
    first, *rest = (Text(inert(line)) for line in case.account())
    if case.source is SetCaseSource.DRAWN:
        sides = zip(("A: ", "B: "), case.texts, changed_spans(*case.texts), ("bold yellow", "bold cyan"), strict=True)
        first, *rest = (Text.assemble((side, "bold"), marked(text, spans, style)) for side, text, spans, style in sides)
    return Text("\n").join(line for line in (first, *rest, remarks(case, _MARKS, _LABELS)) if line)


def set_detail(group: Group[Any], whole: Group[Any], rates: PictureRate | None) -> Text:
    facts, title = whole.evidence, whole.name if group is whole else f"{whole.name}: {group.name}"
    lines = [Text(inert(title), "bold")]
    if facts["kind"] == SetKind.SCORECARD and group is whole:
        lines += [verdict_line(axis, verdict) for axis, verdict in facts["verdicts"].items()]
        lines += [Text(inert(warning), "magenta") for warning in facts["warnings"]]
    elif facts["kind"] == SetKind.SCORECARD:
        lines.append(verdict_line(group.name, facts["verdicts"][group.name]))
        own = {name: metric for name, metric in METRICS.items() if metric.axis == group.name}
        lines += [Text(f"{metric.title} {with_interval(facts, name)}") for name, metric in own.items()]
    elif rates:
        lines.append(Text(f"{rates['labelled']:,} of {rates['pictures']:,} pictures are labelled"))
        lines.append(Text(f"fail, as labelled: {rate_with_evidence(rates)}"))
        lines.append(Text(f"as a model guessed: {rate_with_evidence(rates['guessed'])}"))
        if rates["unrecorded"]:
            lines.append(Text(f"{rates['unrecorded']:,} name no prompt, and count toward no rate"))
    else:
        lines += [Text(inert(whole.description)), Text(rate_with_evidence(facts))]
    return Text("\n").join([*lines, Text("= shows every figure", "dim")])
