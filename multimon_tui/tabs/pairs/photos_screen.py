"""The photos for which a model preferred a false caption. It is reached from the Pairs tab."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from multimon_core.pairs.harm.figures import is_telling
from multimon_core.pairs.harm.queries import PhotoCase, SetCategory, set_categories, shown_run
from multimon_core.pairs.harm.tool import TRIALS
from multimon_core.pairs.pair import NAME as PAIRS
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.text.words import changed_spans
from multimon_tui.figures import compact, joined, short_name
from multimon_tui.tabs.pairs.harm_column import HarmColumn, place_of
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import WORKING
from multimon_tui.widgets.finding_list import FindingList
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, set_title, tags

_LABEL_WORDS = {
    "keep": "a real error",
    "reject": "rejected: the edited caption is true too",
    "unclear": "unclear: the photo cannot tell",
}


class _HarmList(FindingList[SetCategory]):
    def __init__(self, session: Session) -> None:
        super().__init__(self._tested)
        self._session, self.harm = session, HarmColumn(session, shown_run)
        self._run: int | None = None

    def _tested(self) -> list[SetCategory]:
        """The most harmful first. Within one run the order holds while the analyst labels."""
        if self.harm.reload():
            self.refresh()
        if (result := self.harm.result) is None:
            return []
        held = [item.id for item in self.items] if result["run"] == self._run else []
        self._run, order = result["run"], [*held, *(one["id"] for one in result["categories"])]
        found = set_categories(self._session, result)
        return sorted(found, key=lambda one: order.index(one.id) if one.id in order else len(order))

    def row(self, index: int, width: int) -> Text:
        category = self.items[index - 1] if index else None
        place = place_of(category)
        harm = self.harm.of(*place)
        figures = Text.assemble((f" {compact(harm['n']):>4} ", "dim"), self.harm.cell(*place)) if harm else Text()
        name = Text(inert(category.name) if category else "All")
        name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
        return name + figures


class PhotosScreen(PicturedScreen[PhotoCase]):
    TOOL, OWNER = TRIALS, PAIRS
    NOUN = "photo"
    LEGEND = (
        "In the list: ✗ a real failure, ✓ not one, as the edited caption is true too, ≈ unclear, · got right, = a tie, "
        "* has a note. Rejected and unclear trials leave the figures. To be fair to both sides, /show:all lists those "
        "that were got right too. The surest errors come first."
    )
    HINTS = {
        "cases": (("y", "a real error"), ("n", "true too"), (".", "unclear"), ("h", "pairs"), ("O", "other run")),
        "categories": (("Enter", "photos"), ("h", "pairs"), ("O", "other run")),
    }

    def __init__(self, session: Session) -> None:
        self.groups = self._categories = _HarmList(session)
        super().__init__(session)

    def row(self, case: PhotoCase, width: int) -> Text:
        signs = {"·": not (case.wrong or case.tie), "=": case.tie, "*": case.note}
        line = Text.assemble(label_mark(MARKS, case.label, None), tags(signs))
        return line.append(inert(case.edit)).append(f"  {inert(case.text_a)}", "dim")

    def whole(self, case: PhotoCase) -> RenderableType:
        return Text("\n").join([_detail(case), Text(inert(case.picture.name), "dim")])

    def to_copy(self, case: PhotoCase) -> Sequence[str]:
        return case.picture.name, case.text_a, case.text_b

    def _empty_hint(self, working: bool) -> str:
        if self._categories.harm.result:
            return "No photo here was got wrong. /show:all lists the others, and h goes back to the pairs."
        return WORKING if working else "No test on photos yet. H starts one, and h goes back to the pairs."

    def _summary(self) -> tuple[str, str]:
        result = self._categories.harm.result
        if result is None:
            return "", ""
        rejected, unclear = result["overall"]["rejected"], result["overall"]["unclear"]
        return f"{rejected:,} rejected" if not unclear else f"{rejected + unclear:,} left out", short_name(
            result["model"]
        )

    def _draw_detail(self, position: str) -> None:
        case, category, column = self.cases.current, self._categories.current, self._categories.harm
        title = column.result["set"] if column.result else "Harm on photos"
        set_title(self.groups, title, "trials, wrong" if self.groups.items else "")
        harm = column.of(*place_of(category))
        if self.focused is self.groups and harm:
            measured = column.edits_of(category.id) if category else []
            shuffled = f"shuffled {harm['shuffled']:.0%}" if is_telling(harm) else ""
            edits = [f"{one['edit']} {one['wrong']:.0%}" for one in measured if is_telling(one)]
            lines = joined(column.sentence(*place_of(category)), shuffled), joined(*edits)
            self.describe("Category", Text("\n".join(map(inert, lines))))
        else:
            self.describe(f"{position} · id {case.id}" if case else "Detail", _detail(case) if case else None)
        upcoming = self.cases.upcoming
        self.picture.show(case.picture if case else None, upcoming=upcoming.picture if upcoming else None)
        set_title(self.picture, case.picture.short_name if case else "")


def _detail(case: PhotoCase) -> Text:
    true, edited = changed_spans(case.text_a, case.text_b)
    lines = [
        Text.assemble(("True: ", "dim"), marked(case.text_a, true, "bold yellow")),
        Text.assemble(("Preferred: " if case.wrong else "Edited: ", "dim"), marked(case.text_b, edited, "bold cyan")),
        remarks(case, MARKS, _LABEL_WORDS),
        Text(f"by {inert(short_name(case.model or ''))}", "dim"),
    ]
    return Text("\n").join(line for line in lines if line)
