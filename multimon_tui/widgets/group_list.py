"""Findings that a job measured, each with its size and rate."""

from collections.abc import Callable

from rich.text import Text

from multimon_core.compute.stats import Rate
from multimon_core.store.groups import Evidence, FindingVerdict, Group, list_groups
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.widgets.finding_list import FindingList, with_figures
from multimon_tui.widgets.pane import A_FAILURE, NO_FAILURE

_MARKS = {FindingVerdict.CONFIRMED: A_FAILURE, FindingVerdict.REJECTED: NO_FAILURE}


class GroupList(FindingList[Group[Evidence]]):
    def __init__(self, session: Session, tool: str, rate: Callable[[Group[Evidence]], Rate]) -> None:
        super().__init__(lambda: list_groups(session, tool))
        self._rate = rate

    @property
    def failures(self) -> int:
        return sum(group.tally.failures for group in self.items if not group.parent)

    def draw(self, item: Group[Evidence], width: int) -> Text:
        name = Text(" " if item.parent else self.fold_sign(item))
        if item.verdict:
            sign, colour = _MARKS[item.verdict]
            name.append(f"{sign} ", colour)
        name.append(inert(item.name))
        return with_figures(name, item.tally.shown, self._rate(item), width)
