"""The categories, each with its size and its rate of new failures."""

from rich.text import Text

from multimon_core.pairs.queries import TOOL
from multimon_core.store.findings import CONTROL, PROBE, Finding, list_findings, tallies
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import compact, rate_with_evidence
from multimon_tui.widgets.finding_list import FindingList

_BAR = 5


class CategoryList(FindingList[Finding]):
    def __init__(self, session: Session) -> None:
        super().__init__(lambda: list_findings(session, TOOL))
        self._session = session
        self.total = self.kept = 0

    def reload(self) -> None:
        super().reload()
        counts, before = tallies(self._session, TOOL), self.total
        controls = {finding.id for finding in self.items if finding.kind == CONTROL}
        self.total = sum(
            tally.size - tally.labels[""] if id_ in controls else tally.shown for id_, tally in counts.items()
        )
        self.kept = sum(tally.labels["keep"] for tally in counts.values())
        if self.total != before:
            self.refresh_line(0)

    def row(self, index: int, width: int) -> Text:
        finding = self.items[index - 1] if index else None
        shown = self.total if not finding else finding.tally.size if finding.kind == CONTROL else finding.tally.shown
        rate = finding.tally.rate if finding and finding.tally.tried else None
        figures = Text(f" {compact(shown):>4}")
        if width >= 36:
            filled = round((rate["rate"] or 0) * _BAR) if rate else 0
            figures.append(" " + ("█" * filled + "░" * (_BAR - filled) if rate else " " * _BAR), "yellow")
        figures.append(f" {rate['rate']:>4.0%}" if rate else " " * 5)
        if width >= 50:
            figures.append(f" {rate['low']:>4.0%}–{rate['high']:<4.0%}" if rate else " " * 10, "dim")
        name = Text(("⊘ " * finding.muted + inert(finding.name)) if finding else "All")
        if finding and (finding.muted or finding.kind == CONTROL):
            name.stylize("dim")
        name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
        return name + figures


def category_detail(finding: Finding) -> Text:
    labels = finding.tally.labels
    origin = "not discovered from the corpus" if finding.kind == PROBE else f"named by {finding.named_by}"
    return Text.assemble(
        (inert(finding.name), "bold"),
        f"\nnew pairs that fail: {rate_with_evidence(finding.tally.rate)}\n",
        inert(finding.description),
        (f"\n{labels['keep']} kept · {labels['reject']} rejected · {'muted · ' * finding.muted}{inert(origin)}", "dim"),
    )
