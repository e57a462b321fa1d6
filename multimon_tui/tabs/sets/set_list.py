"""The sets, each followed by its four axes or by its categories."""

from typing import Any

from rich.text import Text

from multimon_core.compute.stats import wilson
from multimon_core.sets.downstream import picture_rates
from multimon_core.sets.metrics import verdict_word
from multimon_core.sets.queries import CASES
from multimon_core.sets.records import Judgement, PictureRate
from multimon_core.store.groups import Group, list_groups
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.tabs.sets.views import VERDICT_STYLES
from multimon_tui.widgets.finding_list import FindingList, with_figures

_SIGNS = {Judgement.FAILS: "✗ ", Judgement.HOLDS: "✓ ", Judgement.NOT_JUDGED: "– "}


class SetList(FindingList[Group[Any]]):
    def __init__(self, session: Session) -> None:
        super().__init__(self._read_sets)
        self._session = session
        # For the groups of pictures, by id.
        self.rates: dict[int, PictureRate] = {}

    def _read_sets(self) -> list[Group[Any]]:
        parts = (part for one in picture_rates(self._session) for part in (one, one["control"], *one["categories"]))
        self.rates = {part["id"]: part for part in parts if part}
        return list_groups(self._session, CASES.tool)

    def draw(self, item: Group[Any], width: int) -> Text:
        name, rate = Text(" " if item.parent else self.fold_sign(item)), self.rates.get(item.id) or wilson(0, 0)
        if "fails" in item.evidence:
            verdict = verdict_word(item.evidence["fails"])
            name.append(_SIGNS[verdict], VERDICT_STYLES[verdict])
            if verdict is Judgement.NOT_JUDGED:
                return name.append(inert(item.name)).append(f" {verdict}", "dim")
            rate = wilson(item.evidence["flagged"], item.evidence["n"])
        name.append(inert(item.name), "" if item.parent else "bold")
        return with_figures(name, item.tally.shown, rate, width)
