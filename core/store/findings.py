"""What the findings of every tool share. A finding is a named group of cases."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from multimon_core.compute.stats import Rate, wilson
from multimon_core.store.sessions import Session

# The kind of an ordinary finding. A tool may have more.
FOUND = "found"


@dataclass
class Tally:
    # How many cases a list shows.
    shown: int = 0
    cases_by_source: Counter[str] = field(default_factory=Counter)
    failures_by_source: Counter[str] = field(default_factory=Counter)
    # Cases without a label count under "".
    labels: Counter[str] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        return self.cases_by_source.total()

    @property
    def failures(self) -> int:
        return self.failures_by_source.total()

    def rate_among(self, *sources: str) -> Rate:
        """Name only sources whose cases were not picked for failing."""
        failures = sum(self.failures_by_source[source] for source in sources)
        return wilson(failures, sum(self.cases_by_source[source] for source in sources))

    def add(self, other: "Tally") -> None:
        for name in vars(self):
            setattr(self, name, getattr(self, name) + getattr(other, name))


def tallies(session: Session, tool: str) -> defaultdict[int, Tally]:
    """By finding; cases without one count under 0."""
    result: defaultdict[int, Tally] = defaultdict(Tally)
    sql = "SELECT * FROM tallies WHERE session_id = ? AND tool = ? AND n > 0"
    for row in session.store.rows(sql, [session.id, tool]):
        tally = result[row["finding_id"]]
        tally.cases_by_source[row["source"]] += row["n"]
        tally.labels[row["label"]] += row["n"]
        if row["is_failure"]:
            tally.failures_by_source[row["source"]] += row["n"]
        if row["label"] or not row["hidden"]:
            tally.shown += row["n"]
    return result


def add_finding(
    session: Session, tool: str, name: str, description: str, named_by: str, kind: str = FOUND, **flags: bool
) -> int:
    wording = {"name": name, "description": description, "named_by": named_by}
    with session.change():
        return session.store.insert("findings", session_id=session.id, tool=tool, kind=kind, **wording, **flags)
