"""A list of findings that follows the store. The first row stands for all of them."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from rich.text import Text

from multimon_core.compute.stats import FEWEST_TRIALS, Rate
from multimon_core.store.cases import Case
from multimon_core.store.findings import Evidence, Finding, FindingVerdict, list_findings
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import compact
from multimon_tui.widgets.pane import A_FAILURE, NO_FAILURE
from multimon_tui.widgets.row_list import RowList

_WIDTH_FOR_INTERVALS = 36
_MARKS = {FindingVerdict.CONFIRMED: A_FAILURE, FindingVerdict.REJECTED: NO_FAILURE}


class Named(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


class FindingList(RowList, Generic[Item]):
    def __init__(self, read: Callable[[], list[Item]]) -> None:
        super().__init__("categories")
        self._read: Callable[[], list[Item]] = read
        self.items: list[Item] = []
        # The ids of those whose parts are out of sight.
        self.folded: set[int] = set()

    def draw(self, item: Item, width: int) -> Text:
        raise NotImplementedError

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor - 1] if self.cursor else None

    def chosen_or_of(self, case: Case | None) -> Item | None:
        """The chosen one or, under All, that of the case under the cursor."""
        if self.current or case is None or self.screen.focused is self:
            return self.current
        return next((item for item in self.items if item.id == case.finding_id), None)

    def reload(self) -> None:
        items = [item for item in self._read() if getattr(item, "parent", None) not in self.folded]
        if items != self.items or not self.count:
            current, self.items = self.current, items
            self.cursor = self._row_of(current.id if current else None)
            self.set_count(len(items) + 1)

    def fold_sign(self, item: Item) -> str:
        return "+" if item.id in self.folded else ""

    def choose(self, finding_id: int | None) -> None:
        self.move_to(self._row_of(finding_id))

    def _row_of(self, finding_id: int | None) -> int:
        return next((row for row, item in enumerate(self.items, 1) if item.id == finding_id), 0)

    def row(self, index: int, width: int) -> Text:
        return self.draw(self.items[index - 1], width) if index else Text("All")


def with_figures(name: Text, size: int, rate: Rate, width: int) -> Text:
    figures, has_interval = Text.assemble((f" {compact(size):>4}", "dim")), width >= _WIDTH_FOR_INTERVALS
    if rate["n"] >= FEWEST_TRIALS or (rate["n"] and has_interval):
        figures.append(f" {rate['rate']:>4.0%}")
    else:
        figures.append("  few" if rate["n"] else " " * 5, "dim")
    if has_interval:
        figures.append(f" {rate['low'] * 100:>3.0f}–{rate['high']:<4.0%}" if rate["n"] else " " * 9, "dim")
    name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
    return name + figures


class GroupList(FindingList[Finding[Evidence]]):
    def __init__(self, session: Session, tool: str, rate: Callable[[Finding[Evidence]], Rate]) -> None:
        super().__init__(lambda: list_findings(session, tool))
        self._rate = rate

    @property
    def failures(self) -> int:
        return sum(group.tally.failures for group in self.items if not group.parent)

    def draw(self, item: Finding[Evidence], width: int) -> Text:
        name = Text(" " if item.parent else self.fold_sign(item))
        if item.verdict:
            sign, colour = _MARKS[item.verdict]
            name.append(f"{sign} ", colour)
        name.append(inert(item.name))
        return with_figures(name, item.tally.shown, self._rate(item), width)
