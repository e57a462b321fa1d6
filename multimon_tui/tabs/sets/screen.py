"""The Sets tab."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text
from textual.containers import Horizontal
from textual.widget import Widget

from multimon_core.sets.queries import COPY, DRAWN, TOOL, UNCOVERED, UNREAL, SetCase, get_cases
from multimon_core.store.sessions import Session
from multimon_core.store.views import View
from multimon_core.text.strings import inert
from multimon_tui.figures import short_name
from multimon_tui.tabs.sets.rows import case_detail, case_row, set_detail
from multimon_tui.tabs.sets.set_list import SetList
from multimon_tui.triage.keys import SETS
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.triage.screen import Hints, Place, bindings_of
from multimon_tui.widgets.case_list import CaseList
from multimon_tui.widgets.pane import set_title
from multimon_tui.widgets.picture_view import PictureView

# What stands on the left, and on the right.
_SIDES = {UNREAL: ("generated", "nearest real"), UNCOVERED: ("real", "nearest generated"), COPY: ("copy", "training")}
_BLIND_HINTS = (
    ("a b", "shows A, B"), ("n", "neither"), ("s", "look the same"), ("y", "as guessed"), ("=", "rates"),
)  # fmt: skip


class SetsScreen(ScreenOfSets[SetCase]):
    SECTIONS = SETS
    BINDINGS = bindings_of(SETS)
    CSS = """
    SetsScreen #detail { height: 7; }
    """
    NOUN = "case"
    LIST_TITLE = "Cases"
    LEGEND = (
        "Among the sets: ✗ fails, ✓ holds, – not judged. Among the cases: ✓ confirmed, ✗ rejected, ○ off-topic, "
        "· not flagged, ! the encoder is blind here, * has a note. A picture of a pair shows A, B or ∅ neither, "
        "or = its texts look the same; with ? that is a model's guess."
    )
    HINTS = {
        "cases": (
            ("y", "confirm"), ("n", "reject"), ("Enter", "zoom"), ("=", "scorecard"), ("^n", "new"), ("^e", "export"),
        ),
        "categories": (
            ("Enter", "cases"), ("=", "figures"), ("D", "remove"), ("^n", "new"), ("d", "draw pairs"),
        ),
    }  # fmt: skip

    def __init__(self, session: Session, place: Place | None = None) -> None:
        self.sets = SetList(session)
        super().__init__(self.sets, CaseList(session, View(tool=TOOL), get_cases, case_row), place)
        self._neighbour = PictureView()

    def _picture_pane(self) -> Widget:
        return Horizontal(self.picture, self._neighbour, id="both")

    @property
    def blind(self) -> bool:
        """Whether the cursor is on a picture of a pair."""
        return bool(self.cases.current and self.cases.current.source == DRAWN)

    def _current_hints(self) -> Hints:
        return _BLIND_HINTS if self.blind and self.focused is self.cases else super()._current_hints()

    def whole(self, case: SetCase) -> RenderableType:
        files = [image.picture.name for image in (case.image, case.neighbour) if image and not self.blind]
        return Text("\n".join(map(inert, case.account() + files)))

    def to_copy(self, case: SetCase) -> Sequence[str]:
        return [case.image.picture.name] if case.image and not self.blind else case.texts

    def _empty_hint(self, working: bool) -> str:
        if working:
            return "Working. You can quit meanwhile: the work goes on in the background."
        if self.sets.items:
            return "No case here. = shows the figures, and Esc clears the filter."
        return (
            "Bring a folder of generated images and one of real images: Ctrl+N scores them. "
            "d draws the pairs that you kept."
        )

    def _summary(self) -> tuple[str, str]:
        facts = self.chosen_set.evidence if self.chosen_set else {}
        flagged = sum(group.tally.failures for group in self.sets.items if not group.parent)
        return f"{flagged:,} flagged", short_name(facts.get("generator") or facts.get("features") or "")

    def _draw_detail(self, position: str) -> None:
        set_title(self.sets, "Sets", "images at fault" * bool(self.sets.items))
        case, whole = self.cases.current, self.chosen_set
        if whole and (self.focused is self.sets or not case):
            group, case = self.sets.current or whole, None
            self.describe(f"Set · id {group.id}", set_detail(group, whole, self.sets.rates.get(group.id)))
        elif case and whole:
            self.describe(f"{position} · {whole.name}: {case.finding}", case_detail(case))
        else:
            self.describe()
        self.set_class(not (case and case.image), "unpictured")
        self._neighbour.display = bool(case and case.neighbour)
        upcoming, sides = self.cases.upcoming, _SIDES.get(case.source if case else "", ("generated", ""))
        for view, name, side in zip((self.picture, self._neighbour), ("image", "neighbour"), sides, strict=True):
            now, following = (getattr(one, name, None) for one in (case, upcoming))
            view.show(now and now.picture, (), following and following.picture)
            # A file's name could say which text drew it.
            if self.blind:
                set_title(view, "Which text does it show?")
            elif now:
                set_title(view, side, now.picture.short_name)
