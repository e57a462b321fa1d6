"""The screen of the Probes tab."""

from collections.abc import Sequence

from rich.text import Text

from multimon_core.probes.queries import Probe, ProbeSetFacts, error_rate
from multimon_core.probes.tool import TOOL
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs
from multimon_tui.figures import short_name
from multimon_tui.tabs.probes.rows import probe_detail, probe_row, set_detail, whole_probe
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.widgets.group_list import GroupList
from multimon_tui.widgets.pane import set_title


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
        return probe_row(case, width)

    def whole(self, case: Probe) -> Text:
        return whole_probe(case)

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
            self.describe(f"Set · id {group.id}", set_detail(self.session, group, whole))
        elif probe:
            self.describe(f"{position} · id {probe.id}", probe_detail(probe))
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
