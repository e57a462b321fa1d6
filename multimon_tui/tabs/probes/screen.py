"""The Probes tab."""

from collections.abc import Sequence

from rich.console import RenderableType

from multimon_core.probes.queries import TOOL, Probe, get_probes
from multimon_core.store.sessions import Session
from multimon_core.store.views import View
from multimon_tui.figures import short_name
from multimon_tui.tabs.probes.rows import probe_detail, probe_row, set_detail, whole_probe
from multimon_tui.triage.keys import PROBES
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.triage.screen import Place, bindings_of
from multimon_tui.widgets.case_list import CaseList
from multimon_tui.widgets.group_list import GroupList
from multimon_tui.widgets.pane import set_title


class ProbesScreen(ScreenOfSets[Probe]):
    SECTIONS = PROBES
    BINDINGS = bindings_of(PROBES)
    CSS = """
    ProbesScreen #detail { height: 8; }
    """
    NOUN = "answer"
    LEGEND = (
        "In the list, before what the model said: ✗ fails, ✓ passes, ○ off-topic; P, K, R and O are kinds of error, "
        "and with ? a model's guess. * has a note."
    )
    HINTS = {
        "cases": (
            ("f", "fail"), ("p", "pass"), ("P K R O", "kind"), ("y", "as guessed"), ("w", "whole"), ("=", "scores"),
        ),
        "categories": (
            ("Enter", "answers"), ("=", "scores"), ("E", "explain"), ("D", "remove"), ("^n", "new set"),
        ),
    }  # fmt: skip

    def __init__(self, session: Session, place: Place | None = None) -> None:
        self.sets = GroupList(session, TOOL, lambda group: group.tally.rate)
        super().__init__(self.sets, CaseList(session, View(tool=TOOL), get_probes, probe_row), place)
        self.image_number = 0

    def whole(self, case: Probe) -> RenderableType:
        return whole_probe(case)

    def to_copy(self, case: Probe) -> Sequence[str]:
        return [case.question]

    def _empty_hint(self, working: bool) -> str:
        if working:
            return "Wrong answers appear here as they come. You can quit meanwhile."
        if self.sets.items:
            return "No wrong answer here. Esc clears the filter, and /show:all lists the right ones too."
        return "Ctrl+N builds, asks or scores questions. Bring a folder of images, or POPE's or MMMU's files."

    def _summary(self) -> tuple[str, str]:
        model = self.chosen_set.evidence.get("model", "") if self.chosen_set else ""
        return f"{self.sets.failures:,} wrong", short_name(model)

    def _draw_detail(self, position: str) -> None:
        set_title(self.sets, "Question sets", "wrong" * bool(self.sets.items))
        probe, group, whole = self.cases.current, self.sets.current, self.chosen_set
        if group and whole and (self.focused is self.sets or not probe):
            self.describe(f"Set · id {group.id}", set_detail(self.session, group, whole))
        elif probe:
            self.describe(f"{position} · id {probe.id}", probe_detail(probe))
        else:
            self.describe()
        images = probe.images if probe else ()
        number = self.image_number % (len(images) or 1)
        self.set_class(not images, "unpictured")
        self.picture.show(images[number].picture if images else None)
        if images:
            set_title(
                self.picture,
                images[number].picture.short_name,
                f"{number + 1} of {len(images)} · i" * (len(images) > 1),
            )
