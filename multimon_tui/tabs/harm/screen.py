"""The photos for which a model preferred a false caption, and the column of harm beside the categories."""

from collections.abc import Callable, Sequence

from rich.console import RenderableType
from rich.text import Text

from multimon_core.harm.figures import harm_result, is_telling, own_run
from multimon_core.harm.queries import PhotoCase, SetCategory, fingerprint, set_categories, shown_run
from multimon_core.harm.results import EditHarm, Harm, Harmed, HarmRun, Side
from multimon_core.harm.tool import TRIALS
from multimon_core.pairs.categories import Category, CategoryKind
from multimon_core.pairs.pair import NAME as PAIRS
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.text.words import changed_spans
from multimon_tui.figures import compact, joined, short_name
from multimon_tui.tabs.harm.views import outranked_with_evidence, wrong_with_evidence
from multimon_tui.tabs.pairs.category_list import Column
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import WORKING
from multimon_tui.widgets.finding_list import FindingList
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, set_title, tags

_SIDES: dict[Side | None, str] = {"text": "the query can be mended", "image": "no repair of the text will help"}
_LABEL_WORDS = {
    "keep": "a real error",
    "reject": "rejected: the edited caption is true too",
    "unclear": "unclear: the photo cannot tell",
}


# The harm figures that the lists show. They are worked out again only when the run or a label has changed.
class HarmColumn(Column):
    name = "harm"

    def __init__(self, session: Session, run_to_follow: Callable[[Session], HarmRun | None]) -> None:
        self._session, self._run_to_follow = session, run_to_follow
        self._read_at: object = None
        self.result: Harmed | None = None

    def reload(self) -> bool:
        run = self._run_to_follow(self._session)
        state = run and (run, fingerprint(self._session))
        if state == self._read_at:
            return False
        self._read_at, self.result = state, harm_result(self._session, run) if run else None
        self.title = run["set"] if run else ""
        return True

    def ordered(self, categories: list[Category]) -> list[Category]:
        """Those that a search has measured come first, the most harmed at the top. The others keep their order."""
        measured = self.result["categories"] if self.result and not self.result["failed_control"] else []
        places = {one["id"]: place for place, one in enumerate(measured) if is_telling(one["search"])}
        return sorted(categories, key=lambda category: places.get(category.id, len(places)))

    def of(self, category: Category | SetCategory | None) -> Harm | None:
        """None where there is neither a query nor a trial."""
        if self.result is None:
            return None
        if category is None or category.kind == CategoryKind.CONTROL:
            found: list[Harm] = [self.result["control"] if category else self.result["overall"]]
        else:
            found = [one for one in self.result["categories"] if one["id"] == category.id]
        return next((one for one in found if one["n"] or one["search"]), None)

    def cell(self, category: Category | SetCategory | None, style: str = "", of_trials: bool = False) -> Text:
        """Five cells wide. Where a run has a search test, a figure that only captions gave is marked ~."""
        harm = self.of(category)
        if harm is None or self.result is None or (of_trials and not harm["n"]):
            return Text(" " * 5 if self.result else "")
        search = harm["search"] if is_telling(harm["search"]) and not of_trials else None
        if not (search or is_telling(harm)):
            return Text("  few", "dim")
        if self.result["failed_control"] and harm is not self.result["control"]:
            return Text("    ?", "dim")
        if search:
            return Text(f"{search['outranked']:>5.0%}", style)
        if self.result["searched"] and not of_trials:
            return Text(f"~{harm['wrong']:.0%}".rjust(5), "dim")
        return Text(f"{harm['wrong']:>5.0%}", style)

    def sentence(self, category: Category | SetCategory | None) -> str:
        """The same in full, with its set and its model."""
        harm = self.of(category)
        if harm is None or self.result is None:
            return ""
        figures = joined(
            f"outranked {outranked_with_evidence(harm['search'])}" if harm["search"] else "",
            f"wrong {wrong_with_evidence(harm)}" if harm["n"] else "",
            by=", ",
        )
        if self.result["failed_control"]:
            figures = "not known, as it fails its control,"
        measured = f"{figures} on {self.result['set']}, for {short_name(self.result['model'])}"
        own = next((one for one in self.result["categories"] if one is harm), None)
        if own is None or self.result["failed_control"]:
            return measured
        worst = f"worst: {', '.join(one['text'] for one in own['worst'][:3])}" if own["worst"] else ""
        return joined(measured, _SIDES.get(own["side"], ""), worst)

    def edits_of(self, category_id: int) -> list[EditHarm]:
        categories = self.result["categories"] if self.result else []
        return [edit for one in categories if one["id"] == category_id for edit in one["edits"]]


class PairsWithHarmScreen(PairsScreen):
    def __init__(self, session: Session) -> None:
        super().__init__(session, HarmColumn(session, own_run))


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
        harm = self.harm.of(category)
        figures = (
            Text.assemble((f" {compact(harm['n']):>4}", "dim"), self.harm.cell(category, of_trials=True))
            if harm
            else Text()
        )
        name = Text(inert(category.name) if category else "All")
        name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
        return name + figures


# The photos for which a model preferred a false caption. It is reached from the Pairs tab.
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
        harm = column.of(category)
        if self.focused is self.groups and harm:
            measured = column.edits_of(category.id) if category else []
            shuffled = f"shuffled {harm['shuffled']:.0%}" if is_telling(harm) else ""
            edits = [f"{one['edit']} {one['wrong']:.0%}" for one in measured if is_telling(one)]
            lines = joined(column.sentence(category), shuffled), joined(*edits)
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
