"""The Sets tab."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text
from textual.containers import Horizontal
from textual.widget import Widget

from multimon_core.compute.stats import wilson
from multimon_core.sets.downstream import picture_rates
from multimon_core.sets.metrics import METRICS, verdict_word, with_interval
from multimon_core.sets.queries import CASES, SetCase
from multimon_core.sets.records import Judgement, PictureRate, SetCaseSource, SetKind
from multimon_core.sets.tool import TOOL
from multimon_core.store.findings import Finding, list_findings
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.text.words import changed_spans
from multimon_tui.figures import rate_with_evidence, score, short_name
from multimon_tui.tabs.sets.views import VERDICT_STYLES, verdict_line
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.triage.screen import WORKING, Hints
from multimon_tui.widgets.finding_list import FindingList, with_figures
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, set_title, tags
from multimon_tui.widgets.picture_view import PictureView

_MARKS = MARKS | {"a": ("A", "yellow"), "b": ("B", "cyan"), "neither": ("∅", "red"), "same": ("=", "blue")}
_LABELS = {"keep": "confirmed", "reject": "rejected", "a": "shows A", "b": "shows B", "same": "they look the same"}
_SIGNS = {Judgement.FAILS: "✗ ", Judgement.HOLDS: "✓ ", Judgement.NOT_JUDGED: "– "}
# What stands on the left, and on the right.
_SIDES: dict[str, tuple[str, str]] = {
    SetCaseSource.UNREAL: ("generated", "nearest real"),
    SetCaseSource.UNCOVERED: ("real", "nearest generated"),
    SetCaseSource.COPY: ("copy", "training"),
}
_BLIND_HINTS = (("a b", "shows A, B"), ("n", "neither"), ("s", "look the same"), ("y", "as guessed"), ("=", "rates"))
_CASE_HINTS = (("y", "confirm"), ("n", "reject"), ("Enter", "zoom"), ("=", "scorecard"), ("^n", "new"))
_SET_HINTS = (
    ("Enter", "cases"),
    ("=", "figures"),
    ("Space", "fold"),
    ("D", "remove"),
    ("^n", "new"),
    ("d", "draw pairs"),
)


def _case_row(case: SetCase, width: int) -> Text:
    unflagged = case.source is not SetCaseSource.DRAWN and not case.is_failure
    signs = tags({"·": unflagged, "!": case.details.get("blind_to"), "*": case.note})
    name = case.texts[0] if case.texts or not case.image else case.image.picture.short_name
    figure = {SetCaseSource.DRAWN: "", SetCaseSource.COPY: "copy "}.get(case.source, f"{score(case.score)} ")
    return Text.assemble(label_mark(_MARKS, case.label, case.guess), (figure, "dim"), signs, inert(name[:width]))


def _case_detail(case: SetCase) -> Text:
    """Nothing here tells which text drew a picture."""
    first, *rest = (Text(inert(line)) for line in case.account())
    if case.source is SetCaseSource.DRAWN:
        sides = zip(("A: ", "B: "), case.texts, changed_spans(*case.texts), ("bold yellow", "bold cyan"), strict=True)
        first, *rest = (Text.assemble((side, "bold"), marked(text, spans, style)) for side, text, spans, style in sides)
    return Text("\n").join(line for line in (first, *rest, remarks(case, _MARKS, _LABELS)) if line)


def _set_detail(group: Finding[Any], whole: Finding[Any], rates: PictureRate | None) -> Text:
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


class SetList(FindingList[Finding[Any]]):
    def __init__(self, session: Session) -> None:
        super().__init__(self._read_sets)
        self._session = session
        # For the groups of pictures, by id.
        self.rates: dict[int, PictureRate] = {}

    def _read_sets(self) -> list[Finding[Any]]:
        parts = (part for one in picture_rates(self._session) for part in (one, one["control"], *one["categories"]))
        self.rates = {part["id"]: part for part in parts if part}
        return list_findings(self._session, CASES.tool)

    def draw(self, item: Finding[Any], width: int) -> Text:
        name, rate = Text(" " if item.parent else self.fold_sign(item)), self.rates.get(item.id) or wilson(0, 0)
        if "fails" in item.evidence:
            verdict = verdict_word(item.evidence["fails"])
            name.append(_SIGNS[verdict], VERDICT_STYLES[verdict])
            if verdict is Judgement.NOT_JUDGED:
                return name.append(inert(item.name)).append(f" {verdict}", "dim")
            rate = wilson(item.evidence["flagged"], item.evidence["n"])
        name.append(inert(item.name), "" if item.parent else "bold")
        return with_figures(name, item.tally.shown, rate, width)


class SetsScreen(ScreenOfSets[SetCase]):
    TOOL = TOOL
    CSS = "SetsScreen #detail { height: 7; }"
    NOUN = "case"
    LIST_TITLE = "Cases"
    LEGEND = (
        "Among the sets: ✗ fails, ✓ holds, – not judged. Among the cases: ✗ a real failure, ✓ not one, ○ off-topic, "
        "· not flagged, ! the encoder is blind here, * has a note. A picture of a pair shows A, B or ∅ neither, "
        "or = its texts look the same; with ? that is a model's guess."
    )
    HINTS = {"cases": (*_CASE_HINTS, ("^e", "export")), "categories": _SET_HINTS}
    groups: SetList

    def __init__(self, session: Session) -> None:
        self.groups = SetList(session)
        super().__init__(session)
        self._neighbour = PictureView()

    def row(self, case: SetCase, width: int) -> Text:
        return _case_row(case, width)

    def _picture_pane(self) -> Widget:
        return Horizontal(self.picture, self._neighbour, id="both")

    @property
    def blind(self) -> bool:
        """Whether the cursor is on a picture of a pair."""
        return bool(self.cases.current and self.cases.current.source is SetCaseSource.DRAWN)

    def _current_hints(self) -> Hints:
        return _BLIND_HINTS if self.blind and self.focused is self.cases else super()._current_hints()

    def whole(self, case: SetCase) -> Text:
        files = [image.picture.name for image in (case.image, case.neighbour) if image and not self.blind]
        return Text("\n".join(map(inert, case.account() + files)))

    def to_copy(self, case: SetCase) -> Sequence[str]:
        return [case.image.picture.name] if case.image and not self.blind else case.texts

    def _empty_hint(self, working: bool) -> str:
        if working:
            return WORKING
        if self.groups.items:
            return "No case here. = shows the figures, and Esc clears the filter."
        return (
            "Bring a folder of generated images and one of real images: Ctrl+N scores them. "
            "d draws the pairs that you kept."
        )

    def _summary(self) -> tuple[str, str]:
        facts = self.chosen_set.evidence if self.chosen_set else {}
        flagged = sum(group.tally.failures for group in self.groups.items if not group.parent)
        return f"{flagged:,} flagged", short_name(facts.get("generator") or facts.get("features") or "")

    def _draw_detail(self, position: str) -> None:
        set_title(self.groups, "Sets", "images at fault" if self.groups.items else "")
        case, whole = self.cases.current, self.chosen_set
        if whole and (self.focused is self.groups or not case):
            group, case = self.groups.current or whole, None
            self.describe(f"Set · id {group.id}", _set_detail(group, whole, self.groups.rates.get(group.id)))
        elif case and whole:
            self.describe(f"{position} · {whole.name}: {case.finding}", _case_detail(case))
        else:
            self.describe()
        self.set_class(not (case and case.image), "unpictured")
        self._neighbour.display = bool(case and case.neighbour)
        upcoming, sides = self.cases.upcoming, _SIDES.get(case.source if case else "", ("generated", ""))
        for view, name, side in zip((self.picture, self._neighbour), ("image", "neighbour"), sides, strict=True):
            now, following = (getattr(one, name, None) for one in (case, upcoming))
            view.show(now and now.picture, (), following and following.picture)
            # A file's name could say which text drew it.
            if self.blind:
                set_title(view, "Which text does it show?")
            elif now:
                set_title(view, side, now.picture.short_name)
