"""The sets, each followed by its four axes or by its categories."""

from typing import Any

from rich.text import Text

from multimon_core.compute.stats import wilson
from multimon_core.sets.downstream import downstream_rates
from multimon_core.sets.queries import PICTURES, TOOL
from multimon_core.store.groups import Group, list_groups
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.tabs.sets.views import VERDICT_STYLES
from multimon_tui.widgets.finding_list import FindingList, with_figures

_SIGNS = {True: "✗", False: "✓", None: "–"}


class SetList(FindingList[Group]):
    def __init__(self, session: Session) -> None:
        super().__init__(self._read_sets)
        self._session = session
        # For the groups of pictures, by id.
        self.rates: dict[int, Any] = {}

    def _read_sets(self) -> list[Group]:
        groups = list_groups(self._session, TOOL)
        wholes = [downstream_rates(self._session, g) for g in groups if g.evidence.get("kind") == PICTURES]
        self.rates = {part["id"]: part for w in wholes for part in (w, w["control"], *w["categories"]) if part}
        return groups

    def draw(self, item: Group, width: int) -> Text:
        facts = item.evidence
        sign = (f"{_SIGNS[facts['fails']]} ", VERDICT_STYLES[facts["fails"]]) if "fails" in facts else ""
        name = Text.assemble(" " * bool(item.parent), sign, (inert(item.name), "" if item.parent else "bold"))
        rate = self.rates.get(item.id) or (wilson(facts["flagged"], facts["n"]) if "fails" in facts else wilson(0, 0))
        return with_figures(name, item.tally.shown, rate, width)
