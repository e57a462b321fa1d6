"""The Sets tab's cases and sets as text."""

from typing import Any

from rich.text import Text

from multimon_core.sets.metrics import METRICS, with_interval
from multimon_core.sets.queries import COPY, DRAWN, PICTURES, SCORECARD, SetCase
from multimon_core.store.groups import Group
from multimon_core.text.strings import inert
from multimon_core.text.words import changed_spans
from multimon_tui.figures import rate_with_evidence, score
from multimon_tui.tabs.pairs.rows import marked
from multimon_tui.tabs.sets.views import verdict_lines
from multimon_tui.widgets.pane import KEEP_MARKS, label_mark, remarks

_MARKS = KEEP_MARKS | {"a": ("A", "yellow"), "b": ("B", "cyan"), "neither": ("∅", "red"), "same": ("=", "blue")}
_LABELS = {"keep": "confirmed", "reject": "rejected", "a": "shows A", "b": "shows B", "same": "they look the same"}


def case_row(case: SetCase, width: int) -> Text:
    tags = "·" * (case.source != DRAWN and not case.is_failure) + "!" * bool(case.details.get("blind_to"))
    tags += "*" * bool(case.note)
    name = case.texts[0] if case.texts or not case.image else case.image.picture.short_name
    figure = "" if case.source == DRAWN else "copy " if case.source == COPY else f"{score(case.score)} "
    return Text.assemble(
        label_mark(_MARKS, case.label, case.guess),
        (figure, "dim"),
        (f"{tags} " * bool(tags), "magenta"),
        inert(name[:width]),
    )


def case_detail(case: SetCase) -> Text:
    """Nothing here tells which text drew a picture."""
    first, *rest = (Text(inert(line)) for line in case.account())
    if case.source == DRAWN:
        sides = zip(("A: ", "B: "), case.texts, changed_spans(*case.texts), ("bold yellow", "bold cyan"), strict=True)
        first, *rest = (Text.assemble((side, "bold"), marked(text, spans, style)) for side, text, spans, style in sides)
    return Text("\n").join(line for line in (first, *rest, remarks(case, _MARKS, _LABELS)) if line)


def set_detail(group: Group, whole: Group, rates: dict[str, Any] | None) -> Text:
    facts, lines = whole.evidence, [Text(inert(whole.name + f": {group.name}" * (group is not whole)), "bold")]
    if facts["kind"] == SCORECARD:
        verdicts = dict(zip(facts["verdicts"], verdict_lines(facts), strict=True))
        if group is whole:
            lines += [*verdicts.values(), *(Text(inert(warning), "magenta") for warning in facts["warnings"])]
        else:
            own = {name: metric for name, metric in METRICS.items() if metric.axis == group.name}
            lines += [verdicts[group.name], *(Text(f"{m.title} {with_interval(facts, n)}") for n, m in own.items())]
    elif facts["kind"] == PICTURES and rates:
        lines += [
            Text(f"{rates['labelled']:,} of {rates['pictures']:,} pictures are labelled"),
            Text(f"fail, as labelled: {rate_with_evidence(rates)}"),
            Text(f"as a model guessed: {rate_with_evidence(rates['guessed'])}"),
            *[Text(f"{rates['unrecorded']:,} name no prompt, and count toward no rate")] * bool(rates["unrecorded"]),
        ]
    else:
        lines += [Text(inert(whole.description)), Text(rate_with_evidence(facts))]
    return Text("\n").join([*lines, Text("= shows every figure", "dim")])
