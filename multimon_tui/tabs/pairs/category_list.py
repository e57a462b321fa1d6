"""The categories, each with its size and its rate of new failures."""

from rich.text import Text

from multimon_core.pairs.categories import Category, Kind, list_categories
from multimon_core.pairs.pair import NAME
from multimon_core.store.findings import tallies
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import compact, rate_with_evidence
from multimon_tui.widgets.finding_list import FindingList

_BAR = 5


class CategoryList(FindingList[Category]):
    def __init__(self, session: Session) -> None:
        super().__init__(lambda: list_categories(session))
        self._session = session
        self.total = self.kept = 0

    def reload(self) -> None:
        super().reload()
        counts, before = tallies(self._session, NAME), self.total
        controls = {finding.id for finding in self.items if finding.kind == Kind.CONTROL}
        self.total = sum(
            tally.size - tally.labels[""] if id_ in controls else tally.shown for id_, tally in counts.items()
        )
        self.kept = sum(tally.labels["keep"] for tally in counts.values())
        if self.total != before:
            self.refresh_line(0)

    def row(self, index: int, width: int) -> Text:
        finding = self.items[index - 1] if index else None
        name, shown, rate = Text("All"), self.total, None
        if finding:
            name = Text(inert(f"⊘ {finding.name}" if finding.muted else finding.name))
            shown = finding.tally.size if finding.kind == Kind.CONTROL else finding.tally.shown
            rate = finding.rate if finding.rate["n"] else None
        figures = Text(f" {compact(shown):>4}")
        if width >= 36:
            filled = round((rate["rate"] or 0) * _BAR) if rate else 0
            figures.append(" " + ("█" * filled + "░" * (_BAR - filled) if rate else " " * _BAR), "yellow")
        figures.append(f" {rate['rate']:>4.0%}" if rate else " " * 5)
        if width >= 50:
            figures.append(f" {rate['low']:>4.0%}–{rate['high']:<4.0%}" if rate else " " * 10, "dim")
        if finding and (finding.muted or finding.kind == Kind.CONTROL):
            name.stylize("dim")
        name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
        return name + figures


def category_detail(finding: Category) -> Text:
    labels = finding.tally.labels
    origin = "not discovered from the corpus" if finding.kind == Kind.PROBE else f"named by {finding.named_by}"
    if finding.muted:
        origin = f"muted · {origin}"
    return Text.assemble(
        (inert(finding.name), "bold"),
        f"\nnew pairs that fail: {rate_with_evidence(finding.rate)}\n",
        inert(finding.description),
        (
            f"\n{labels['keep']} kept · {labels['reject']} rejected · {inert(origin)}",
            "dim",
        ),
    )
