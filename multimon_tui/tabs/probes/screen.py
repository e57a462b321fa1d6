"""The screen of the Probes tab."""

from collections.abc import Sequence

from rich.text import Text

from multimon_core.probes.queries import Probe, ProbeSetFacts, ProbeSetKind, ProbeSource, error_kinds, error_rate
from multimon_core.probes.results import ErrorKind
from multimon_core.probes.tool import TOOL
from multimon_core.store.findings import Finding
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert, shortened
from multimon_core.tool import ExportArgs
from multimon_tui.figures import joined, rate_with_evidence, short_name
from multimon_tui.tabs.probes.views import ending
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.widgets.finding_list import GroupList
from multimon_tui.widgets.pane import MARKS, inert_lines, label_mark, remarks, set_title, tags

_MARKS = MARKS | {kind: (kind[0].upper(), "red") for kind in ErrorKind}
_MOST_CHARACTERS = 400


def _said(probe: Probe) -> tuple[str, str]:
    if probe.response is None:
        return "no answer", "dim"
    return inert(probe.parsed or "unparsed"), "green" if probe.correct else "red"


def _probe_row(probe: Probe, width: int) -> Text:
    said, style = _said(probe)
    about = probe.details.get("object") or probe.question or probe.name
    mark = label_mark(_MARKS, probe.label, probe.guess)
    return Text.assemble(mark, tags({"*": probe.note}), (said[:9].ljust(3), style), " ", inert(about[:width]))


def _verdict(probe: Probe) -> list[Text]:
    options = probe.details.get("options", {})

    def spelled(answer: str) -> str:
        return inert(f"{answer}: {shortened(options[answer], 80)}" if answer in options else shortened(answer, 120))

    said, style = _said(probe)
    truth = " or ".join(map(spelled, probe.truth))
    return [
        Text.assemble("said ", (spelled(said), style), " · right is ", (truth, "bold")),
        remarks(probe, _MARKS, None, probe.details.get("explanation", "")),
    ]


def _origin(probe: Probe) -> Text:
    parts = [probe.details.get("sampling"), *probe.details.get("image_types", ()), probe.group, probe.set_name]
    return Text(inert(joined(*parts)), "dim")


def _probe_detail(probe: Probe) -> Text:
    response = f"> {ending(probe.response, _MOST_CHARACTERS)}" if probe.response else ""
    question = Text(inert(probe.question[:_MOST_CHARACTERS] or probe.name), "bold")
    lines = [*_verdict(probe), question, Text(inert(response)), _origin(probe)]
    return Text("\n").join(line for line in lines if line)


def _whole_probe(probe: Probe) -> Text:
    details = probe.details
    parts = [
        "\n".join(f"({letter}) {text}" for letter, text in details.get("options", {}).items()),
        f"Response:\n{probe.response}" if probe.response else "",
        f"The image, as described:\n{details['described_as']}" if "described_as" in details else "",
        "\n".join([probe.name, *(image.picture.name for image in probe.images)]),
    ]
    question = Text(inert_lines(probe.question), "bold")
    texts = [question, *_verdict(probe), *(Text(inert_lines(part)) for part in parts), _origin(probe)]
    return Text("\n\n").join(text for text in texts if text)


def _set_detail(session: Session, group: Finding[ProbeSetFacts], whole: Finding[ProbeSetFacts]) -> Text:
    facts, rate = whole.evidence, error_rate(group, [whole])
    waiting = group.tally.cases_by_source[ProbeSource.UNASKED]
    lines = [joined(f"wrong: {rate_with_evidence(rate)}", f"{waiting:,} unanswered" if waiting else "")]
    if facts["kind"] == ProbeSetKind.MMMU:
        given, guessed = error_kinds(session, group.id)
        kinds = [f"{kind} {given[kind]}+{guessed[kind]}?" for kind in ErrorKind if given[kind] or guessed[kind]]
        lines.append(" · ".join(kinds) + " (yours + guessed)" if kinds else "E sorts the errors by kind")
    if "truth_by" in facts:
        lines.append(f"right answers are by {short_name(facts['truth_by'])}, not by a person")
    body = "".join(f"\n{inert(line)}" for line in lines)
    return Text.assemble((inert(group.name), "bold"), body, ("\n= shows the scores", "dim"))


class ProbesScreen(ScreenOfSets[Probe]):
    TOOL = TOOL
    CSS = "ProbesScreen #detail { height: 8; }"
    NOUN = "answer"
    LEGEND = (
        "In the list, before what the model said: ✗ a real failure, ✓ not one, ○ off-topic; "
        "P, K, R and O are kinds of error, and with ? a model's guess. * has a note."
    )
    HINTS = {
        "cases": (
            ("y", "fails"),
            ("n", "passes"),
            ("P K R O", "kind"),
            ("w", "whole"),
            ("=", "scores"),
        ),
        "categories": (
            ("Enter", "answers"),
            ("=", "scores"),
            ("C", "compare"),
            ("Space", "fold"),
            ("E", "explain"),
            ("D", "remove"),
        ),
    }
    groups: GroupList[ProbeSetFacts]

    def __init__(self, session: Session) -> None:
        self.groups = GroupList(session, TOOL.name, lambda group: error_rate(group, self.groups.items))
        super().__init__(session)
        self._image_number = 0

    def next_image(self) -> None:
        self._image_number += 1
        self.redraw()

    def row(self, case: Probe, width: int) -> Text:
        return _probe_row(case, width)

    def whole(self, case: Probe) -> Text:
        return _whole_probe(case)

    def exported_noun(self, args: ExportArgs) -> str:
        return "probe"

    def to_copy(self, case: Probe) -> Sequence[str]:
        return [case.question]

    def _empty_hint(self, working: bool) -> str:
        if working:
            return "Wrong answers appear here as they come. You can quit meanwhile."
        if self.groups.items:
            return "No wrong answer here. Esc clears the filter, and /show:all lists the right ones too."
        return "Ctrl+N builds, asks or scores questions. Bring a folder of images, or POPE's or MMMU's files."

    def _summary(self) -> tuple[str, str]:
        model = self.chosen_set.evidence.get("model", "") if self.chosen_set else ""
        return f"{self.groups.failures:,} wrong", short_name(model)

    def _draw_detail(self, position: str) -> None:
        set_title(self.groups, "Question sets", "wrong" if self.groups.items else "")
        probe, group, whole = self.cases.current, self.groups.current, self.chosen_set
        if group and whole and (self.focused is self.groups or not probe):
            self.describe(f"Set · id {group.id}", _set_detail(self.session, group, whole))
        elif probe:
            self.describe(f"{position} · id {probe.id}", _probe_detail(probe))
        else:
            self.describe()
        images = probe.images if probe else ()
        self.set_class(not images, "unpictured")
        if images:
            number = self._image_number % len(images)
            self.picture.show(images[number].picture)
            place = f"{number + 1} of {len(images)} · i" if len(images) > 1 else ""
            set_title(self.picture, images[number].picture.short_name, place)
        else:
            self.picture.show(None)
