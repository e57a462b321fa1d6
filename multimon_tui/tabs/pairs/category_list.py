"""The categories, each with its size and its severity."""

from rich.text import Text

from multimon_core.jobs.language import session_language
from multimon_core.pairs.categories import Category, CategoryKind, Counts, list_categories
from multimon_core.pairs.pair import NAME
from multimon_core.pairs.scraping.base_rate import BASE_RATE, base_rate_warning
from multimon_core.store.cases import Label
from multimon_core.store.findings import tallies
from multimon_core.store.sessions import Session
from multimon_core.store.written_captions import every_written
from multimon_core.text.languages import ENGLISH, language_name
from multimon_core.text.strings import inert
from multimon_tui.figures import compact, joined, score
from multimon_tui.tabs.pairs.views import SEVERITY_SCALE, severity_with_evidence
from multimon_tui.widgets.finding_list import FindingList

_BAR = 5


class Column:
    """A figure that a later step shows beside each category. This one is empty. No category stands for all."""

    # What the figure is called, and what it was measured on.
    name = title = ""

    def reload(self) -> bool:
        """Returns whether the figures may have changed."""
        return False

    def ordered(self, categories: list[Category]) -> list[Category]:
        return categories

    def cell(self, category: Category | None, style: str = "") -> Text:
        return Text()

    def sentence(self, category: Category | None) -> str:
        return ""


class CategoryList(FindingList[Category]):
    def __init__(self, session: Session, column: Column) -> None:
        super().__init__(lambda: column.ordered(list_categories(session)))
        self._session = session
        self.total = self.kept = 0
        self.column = column

    def reload(self) -> None:
        column_changed = self.column.reload()
        super().reload()
        counts, before = tallies(self._session, NAME), self.total
        controls = {finding.id for finding in self.items if finding.kind == CategoryKind.CONTROL}
        self.total = sum(tally.size for id_, tally in counts.items() if id_ not in controls)
        self.kept = sum(tally.labels["keep"] for tally in counts.values())
        if column_changed:
            self.refresh()
        elif self.total != before:
            self.refresh_line(0)

    def row(self, index: int, width: int) -> Text:
        category = self.items[index - 1] if index else None
        name, size, figure = Text("All"), self.total, Counts().severity
        if category:
            name = Text(inert(f"⊘ {category.name}" if category.muted else category.name))
            size, figure = category.tally.size, category.counts.severity
        figures, severity = Text.assemble((f" {compact(size):>4}", "dim")), figure["severity"]
        if width >= (41 if self.column.title else 36):
            filled = round((severity or 0) * _BAR)
            figures.append(" " + (" " * _BAR if severity is None else "█" * filled + "░" * (_BAR - filled)), "yellow")
        figures.append(f" {'' if severity is None else score(severity):>3}")
        if width >= 50:
            interval = "" if severity is None else f"{score(figure['severity_low'])}–{score(figure['severity_high'])}"
            figures.append(f" {interval:<7}", "dim")
        figures.append(self.column.cell(category, style="red"))
        if category and (category.muted or category.kind == CategoryKind.CONTROL):
            name.stylize("dim")
        name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
        return name + figures


def overview(session: Session, harm: str) -> Text:
    """How to read the figures, and what the corpus makes of a cosine."""
    lines = [f"Harm: {inert(harm)}.", SEVERITY_SCALE] if harm else [SEVERITY_SCALE]
    if base := session.get(BASE_RATE):
        usual = f"{base['rate']:.2%} of random pairs of this corpus reach a cosine of {base['threshold']:g}."
        lines.append(base_rate_warning(base) or usual)
    if (language := session_language(session)) != ENGLISH:
        lines.append(f"The corpus is in {language_name(language)}.")
    lines += dict.fromkeys(inert(written["caveat"]) for written in every_written(session))
    return Text("\n".join(lines))


def category_detail(category: Category, harm: str) -> Text:
    counts, tally = category.counts, category.tally
    origin = (
        "not discovered from the corpus" if category.kind == CategoryKind.PROBE else f"named by {category.named_by}"
    )
    standing = joined(
        f"{counts.colliding:,} of {counts.differing:,} that differ collide",
        f"{counts.unjudged:,} unjudged" if counts.unjudged else "",
    )
    facts = joined(
        f"{tally.labels[Label.KEEP]} kept · {counts.rejected} rejected",
        f"{counts.unclear} unclear" if counts.unclear else "",
        f"/show:all lists all {tally.size:,}"
        if tally.shown < tally.size and category.kind != CategoryKind.CONTROL
        else "",
        "muted" if category.muted else "",
        inert(origin),
    )
    return Text.assemble(
        (inert(category.name), "bold"),
        f" · severity {severity_with_evidence(counts.severity)}\n{standing}\n" if tally.size else "\n",
        f"{inert(harm)}\n" if harm else "",
        inert(category.description),
        (f"\n{facts}", "dim"),
    )
