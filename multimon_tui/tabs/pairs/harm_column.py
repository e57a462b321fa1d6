"""The harm figures that the lists show. They are worked out again only when a trial's label or place has changed."""

from multimon_core.pairs.harm.figures import harm_result, harm_runs
from multimon_core.pairs.harm.queries import fingerprint
from multimon_core.pairs.results import EditHarm, Harm, Harmed
from multimon_core.store.sessions import Session


class HarmColumn:
    def __init__(self, session: Session, latest: bool) -> None:
        """It follows the model that was tested last, or else the session's own encoder."""
        self._session, self._latest = session, latest
        self._read_at: object = None
        self.result: Harmed | None = None

    def reload(self) -> bool:
        """Returns whether the figures may have changed."""
        runs, encoder = harm_runs(self._session), self._session.settings.get("encoder")
        runs = [run for run in runs if self._latest or run["model"] == encoder][-1:]
        state = runs and (runs, fingerprint(self._session))
        if state == self._read_at:
            return False
        self._read_at, self.result = state, harm_result(self._session, runs[0]) if runs else None
        return True

    def of(self, category_id: int | None, is_control: bool = False) -> Harm | None:
        """Without an id, of all the categories."""
        if self.result is None:
            return None
        if is_control or category_id is None:
            return self.result["control"] if is_control else self.result["overall"]
        return next((one for one in self.result["categories"] if one["id"] == category_id), None)

    def edits_of(self, category_id: int) -> list[EditHarm]:
        categories = self.result["categories"] if self.result else []
        return [edit for one in categories if one["id"] == category_id for edit in one["edits"]]
