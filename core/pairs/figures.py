"""A category's one figure: its severity, over the pairs whose meanings differ, with what stands behind it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypedDict

from multimon_core.compute.stats import Rate, mean_interval, wilson
from multimon_core.pairs.pair import NAME, TRIAL_SOURCES
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session

# The store sums severities in whole parts of this many to 1.
_PARTS = 10_000


class Severity(TypedDict):
    severity: float | None
    severity_low: float
    severity_high: float
    # How many pairs it is the mean of.
    severity_n: int


class Figure(Severity):
    # Pairs whose meanings differ, and those of them that reach `min_similarity`.
    differing: int
    colliding: int
    # Neither the verifier nor a person has found their meanings to differ. They count for no side.
    unjudged: int
    rejected: int
    unclear: int


@dataclass
class Counts:
    differing: int = 0
    colliding: int = 0
    unjudged: int = 0
    rejected: int = 0
    unclear: int = 0
    measured: int = 0
    total: int = 0
    squares: int = 0
    # These two leave out what is rejected or unclear. Only newly written pairs count as tried.
    failures: int = 0
    tried: int = 0
    tried_failures: int = 0

    @property
    def severity(self) -> Severity:
        if not self.measured:
            return Severity(severity=None, severity_low=0.0, severity_high=1.0, severity_n=0)
        low, high = mean_interval(self.measured, self.total / _PARTS, self.squares / _PARTS**2)
        mean = self.total / _PARTS / self.measured
        return Severity(severity=mean, severity_low=low, severity_high=high, severity_n=self.measured)

    @property
    def figure(self) -> Figure:
        return {
            **self.severity,
            "differing": self.differing,
            "colliding": self.colliding,
            "unjudged": self.unjudged,
            "rejected": self.rejected,
            "unclear": self.unclear,
        }

    @property
    def rate(self) -> Rate:
        return wilson(self.tried_failures, self.tried)


def mean_severity(severities: Iterable[float | None]) -> Severity:
    """Rounded as the store rounds, so that the same pairs give the same figure."""
    parts = [round(severity * _PARTS) for severity in severities if severity is not None]
    return Counts(measured=len(parts), total=sum(parts), squares=sum(part * part for part in parts)).severity


def category_counts(session: Session, controls: Collection[int]) -> defaultdict[int, Counts]:
    """By category. The pairs in `controls` are made to differ, so they need no verdict."""
    found: defaultdict[int, Counts] = defaultdict(Counts)
    sql = "SELECT t.* FROM findings f JOIN pair_tallies t ON finding_id = f.id WHERE session_id = ? AND tool = ?"
    for row in session.store.rows(sql, [session.id, NAME]):
        counts = found[row["finding_id"]]
        if row["standing"] == "rejected":
            counts.rejected += row["n"]
        elif row["standing"] == "unclear":
            counts.unclear += row["n"]
        elif row["standing"] == "unjudged" and row["finding_id"] not in controls:
            counts.unjudged += row["n"]
        else:
            counts.differing += row["n"]
            for name in ("colliding", "measured", "total", "squares"):
                setattr(counts, name, getattr(counts, name) + row[name])
    sql = "SELECT * FROM tallies WHERE session_id = ? AND tool = ? AND label NOT IN (?, ?)"
    for row in session.store.rows(sql, [session.id, NAME, Label.REJECT, Label.UNCLEAR]):
        counts, failures = found[row["finding_id"]], row["n"] if row["is_failure"] else 0
        counts.failures += failures
        if row["source"] in TRIAL_SOURCES:
            counts.tried += row["n"]
            counts.tried_failures += failures
    return found
