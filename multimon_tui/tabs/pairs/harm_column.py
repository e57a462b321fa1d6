"""The harm figures that the lists show. They are worked out again only when the run or a label has changed."""

from collections.abc import Callable

from rich.text import Text

from multimon_core.pairs.categories import Category, CategoryKind
from multimon_core.pairs.harm.figures import harm_result, is_telling
from multimon_core.pairs.harm.queries import SetCategory, fingerprint
from multimon_core.pairs.results import EditHarm, Harm, Harmed, HarmRun
from multimon_core.store.sessions import Session
from multimon_tui.figures import short_name
from multimon_tui.tabs.pairs.photo_views import wrong_with_evidence


def place_of(category: Category | SetCategory | None) -> tuple[int | None, bool]:
    """What a column's methods take for a row of a list. The first row, with no category, stands for all."""
    return (category.id, category.kind == CategoryKind.CONTROL) if category else (None, False)


class HarmColumn:
    def __init__(self, session: Session, run_to_follow: Callable[[Session], HarmRun | None]) -> None:
        self._session, self._run_to_follow = session, run_to_follow
        self._read_at: object = None
        self.result: Harmed | None = None

    def reload(self) -> bool:
        """Returns whether the figures may have changed."""
        run = self._run_to_follow(self._session)
        state = run and (run, fingerprint(self._session))
        if state == self._read_at:
            return False
        self._read_at, self.result = state, harm_result(self._session, run) if run else None
        return True

    def of(self, category_id: int | None, is_control: bool = False) -> Harm | None:
        """Without an id, of all the categories. None where there is no trial."""
        if self.result is None:
            return None
        if is_control or category_id is None:
            found: list[Harm] = [self.result["control"] if is_control else self.result["overall"]]
        else:
            found = [one for one in self.result["categories"] if one["id"] == category_id]
        return next((one for one in found if one["n"]), None)

    def cell(self, category_id: int | None, is_control: bool = False, style: str = "") -> Text:
        """Four cells wide. Only a rate that says something gets the style."""
        harm = self.of(category_id, is_control)
        if harm is None or self.result is None:
            return Text(" " * 4)
        if not is_telling(harm):
            return Text(" few", "dim")
        if self.result["failed_control"] and not is_control:
            return Text("   ?", "dim")
        return Text(f"{harm['wrong']:>4.0%}", style)

    def sentence(self, category_id: int | None, is_control: bool = False) -> str:
        """The same in full, with its set and its model."""
        harm = self.of(category_id, is_control)
        if harm is None or self.result is None:
            return ""
        figure = "not known, as it fails its control," if self.result["failed_control"] else wrong_with_evidence(harm)
        return f"wrong {figure} on {self.result['set']}, for {short_name(self.result['model'])}"

    def edits_of(self, category_id: int) -> list[EditHarm]:
        categories = self.result["categories"] if self.result else []
        return [edit for one in categories if one["id"] == category_id for edit in one["edits"]]
