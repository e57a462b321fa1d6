"""The Sets tab."""

from collections.abc import Sequence

from rich.text import Text
from textual.containers import Horizontal
from textual.widget import Widget

from multimon_core.sets.queries import SetCase
from multimon_core.sets.records import SetCaseSource
from multimon_core.sets.tool import TOOL
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import short_name
from multimon_tui.tabs.sets.rows import case_detail, case_row, set_detail
from multimon_tui.tabs.sets.set_list import SetList
from multimon_tui.triage.pictured import ScreenOfSets
from multimon_tui.triage.screen import WORKING, Hints
from multimon_tui.widgets.pane import set_title
from multimon_tui.widgets.picture_view import PictureView

# What stands on the left, and on the right.
_SIDES: dict[str, tuple[str, str]] = {
    SetCaseSource.UNREAL: ("generated", "nearest real"),
    SetCaseSource.UNCOVERED: ("real", "nearest generated"),
    SetCaseSource.COPY: ("copy", "training"),
}
_BLIND_HINTS = (("a b", "shows A, B"), ("n", "neither"), ("s", "look the same"), ("y", "as guessed"), ("=", "rates"))
_CASE_HINTS = (("y", "confirm"), ("n", "reject"), ("Enter", "zoom"), ("=", "scorecard"), ("^n", "new"))
_SET_HINTS = (
    ("Enter", "cases"),
    ("=", "figures"),
    ("Space", "fold"),
    ("D", "remove"),
    ("^n", "new"),
    ("d", "draw pairs"),
)


class SetsScreen(ScreenOfSets[SetCase]):
    TOOL = TOOL
    CSS = "SetsScreen #detail { height: 7; }"
    NOUN = "case"
    LIST_TITLE = "Cases"
    LEGEND = (
        "Among the sets: ✗ fails, ✓ holds, – not judged. Among the cases: ✗ a real failure, ✓ not one, ○ off-topic, "
        "· not flagged, ! the encoder is blind here, * has a note. A picture of a pair shows A, B or ∅ neither, "
        "or = its texts look the same; with ? that is a model's guess."
    )
    HINTS = {"cases": (*_CASE_HINTS, ("^e", "export")), "categories": _SET_HINTS}
    groups: SetList

    def __init__(self, session: Session) -> None:
        self.groups = SetList(session)
        super().__init__(session)
        self._neighbour = PictureView()

    def row(self, case: SetCase, width: int) -> Text:
        return case_row(case, width)

    def _picture_pane(self) -> Widget:
        return Horizontal(self.picture, self._neighbour, id="both")

    @property
    def blind(self) -> bool:
        """Whether the cursor is on a picture of a pair."""
        return bool(self.cases.current and self.cases.current.source is SetCaseSource.DRAWN)

    def _current_hints(self) -> Hints:
        return _BLIND_HINTS if self.blind and self.focused is self.cases else super()._current_hints()

    def whole(self, case: SetCase) -> Text:
        files = [image.picture.name for image in (case.image, case.neighbour) if image and not self.blind]
        return Text("\n".join(map(inert, case.account() + files)))

    def to_copy(self, case: SetCase) -> Sequence[str]:
        return [case.image.picture.name] if case.image and not self.blind else case.texts

    def _empty_hint(self, working: bool) -> str:
        if working:
            return WORKING
        if self.groups.items:
            return "No case here. = shows the figures, and Esc clears the filter."
        return (
            "Bring a folder of generated images and one of real images: Ctrl+N scores them. "
            "d draws the pairs that you kept."
        )

    def _summary(self) -> tuple[str, str]:
        facts = self.chosen_set.evidence if self.chosen_set else {}
        flagged = sum(group.tally.failures for group in self.groups.items if not group.parent)
        return f"{flagged:,} flagged", short_name(facts.get("generator") or facts.get("features") or "")

    def _draw_detail(self, position: str) -> None:
        set_title(self.groups, "Sets", "images at fault" if self.groups.items else "")
        case, whole = self.cases.current, self.chosen_set
        if whole and (self.focused is self.groups or not case):
            group, case = self.groups.current or whole, None
            self.describe(f"Set · id {group.id}", set_detail(group, whole, self.groups.rates.get(group.id)))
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
