"""A scorecard while it is being filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from multimon_core.compute.stats import Estimate, Interval, interval_of
from multimon_core.sets.metrics import AXES, METRICS
from multimon_core.sets.queries import CASES, SetCase, replace_cases
from multimon_core.sets.records import Scorecard, SetFacts
from multimon_core.store.findings import save_finding
from multimon_core.store.sessions import Session

_AFTER_THE_FAILING = 10**6


@dataclass
class Axis:
    """One of the ways in which a set can fail. `fails` stays None where that was not judged."""

    fails: bool | None = None
    reason: str = "not measured"
    cases: list[SetCase] = field(default_factory=list)
    # How many images were looked at, and how many of them flagged.
    n: int = 0
    flagged: int = 0


@dataclass
class Card:
    facts: SetFacts
    values: dict[str, float | None] = field(default_factory=lambda: dict.fromkeys(METRICS))
    intervals: dict[str, Interval] = field(default_factory=dict)
    controls: dict[str, float] = field(default_factory=dict)
    axes: dict[str, Axis] = field(default_factory=lambda: {name: Axis() for name in AXES})
    warnings: list[str] = field(default_factory=list)
    not_measured: dict[str, str] = field(default_factory=dict)

    def put(self, name: str, estimate: Estimate) -> None:
        self.values[name] = estimate["value"]
        self.intervals[name] = interval_of(estimate)

    def warn_of(self, remark: str) -> None:
        """What an encoder had to assume, if anything, and only once."""
        if (warning := remark.removeprefix("WARNING: ")) and warning not in self.warnings:
            self.warnings.append(warning)

    def leave_out(self, reason: str, *names: str) -> None:
        """Metrics by name, or by their axis."""
        for name, metric in METRICS.items():
            if name in names or metric.axis in names:
                self.not_measured.setdefault(name, reason)
        for name in self.axes.keys() & set(names):
            self.axes[name].reason = reason

    def finished(self) -> Scorecard:
        judged = {
            "failures": [name for name, axis in self.axes.items() if axis.fails],
            "verdicts": {name: {"fails": axis.fails, "reason": axis.reason} for name, axis in self.axes.items()},
            "intervals": self.intervals,
            "controls": self.controls,
            "warnings": self.warnings,
            "not_measured": [{"metric": name, "reason": reason} for name, reason in self.not_measured.items()],
        }
        return cast(Scorecard, {**self.facts, **self.values, **judged})


def save_set(
    session: Session, key: str, name: str, summary: str, evidence: Mapping[str, object], axes: dict[str, Axis]
) -> int:
    """A group for the set, and one under it for each axis."""
    with session.change():
        set_id = save_finding(session, CASES.tool, key, name, summary, evidence, 0)
        for rank, (title, axis) in enumerate(axes.items()):
            facts = {"fails": axis.fails, "n": axis.n, "flagged": axis.flagged}
            child = save_finding(session, CASES.tool, f"{key} {title}", title, axis.reason, facts, rank, set_id)
            replace_cases(session, child, axis.cases, child if axis.fails else child + _AFTER_THE_FAILING)
    return set_id
