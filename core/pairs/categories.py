"""The findings of the Pairs tool, which it calls categories."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple, TypedDict

from multimon_core.compute.stats import Rate, mean_interval, wilson
from multimon_core.english import kind_name_of
from multimon_core.errors import InputError
from multimon_core.pairs import category_queries
from multimon_core.pairs.category_queries import SEVERITY_PARTS, PairCount
from multimon_core.pairs.pair import NAME, TRIAL_SOURCES, PairStanding, standing_of
from multimon_core.store.findings import Finding, add_finding, extended, list_findings, matching, retire_findings
from multimon_core.store.sessions import Session


class Severity(TypedDict):
    """Its interval's fields are prefixed, since it shares a record with a rate."""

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
    """What a category's figures are made from."""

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

    def add(self, pairs: PairCount, is_control: bool) -> None:
        standing = standing_of(pairs.label, pairs.verified, pairs.source, is_control)
        if standing is PairStanding.REJECTED:
            self.rejected += pairs.n
            return
        if standing is PairStanding.UNCLEAR:
            self.unclear += pairs.n
            return
        if standing is PairStanding.UNJUDGED:
            self.unjudged += pairs.n
        else:
            self.differing += pairs.n
            self.colliding += pairs.n if pairs.collides else 0
            self.measured += pairs.measured
            self.total += pairs.total
            self.squares += pairs.squares
        failures = pairs.n if pairs.is_failure else 0
        self.failures += failures
        if pairs.source in TRIAL_SOURCES:
            self.tried += pairs.n
            self.tried_failures += failures

    @property
    def severity(self) -> Severity:
        interval = mean_interval(self.measured, self.total / SEVERITY_PARTS, self.squares / SEVERITY_PARTS**2)
        # One division, so that equal means are equal whatever their counts, and their categories keep their order.
        mean = self.total / (SEVERITY_PARTS * self.measured) if self.measured else None
        return Severity(
            severity=mean, severity_low=interval["low"], severity_high=interval["high"], severity_n=interval["n"]
        )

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
    """Halves are rounded up, as the store rounds them, so that the same pairs give the same figure."""
    parts = [math.floor(severity * SEVERITY_PARTS + 0.5) for severity in severities if severity is not None]
    return Counts(measured=len(parts), total=sum(parts), squares=sum(part * part for part in parts)).severity


class CategoryKind(StrEnum):
    """In the order in which they are listed."""

    FOUND = auto()
    OTHER = auto()
    # Of pairs of images, which sorting and writing texts leave alone.
    VISUAL = auto()
    PROBE = auto()
    CONTROL = auto()


# Every session has these, named after their kind.
_BUILT_IN = {
    CategoryKind.OTHER: "Cases that fit no other group.",
    CategoryKind.CONTROL: "A word swapped for an unrelated thing. "
    "A sound encoder tells these apart, so its severity should be low.",
}


class ControlJson(Figure, Rate):
    size: int


class CategoryJson(Figure, Rate):
    id: int
    name: str
    description: str
    size: int
    failures: int
    named_by: str
    discovered: bool
    muted: bool


@dataclass(frozen=True, kw_only=True)
class Category(Finding[Any]):
    kind: CategoryKind
    counts: Counts

    @property
    def rate(self) -> Rate:
        """How often new pairs fail."""
        return self.counts.rate

    def as_json(self) -> CategoryJson:
        return {
            "id": self.id,
            "name": self.name,
            "description": self.description,
            "size": self.tally.size,
            **self.counts.figure,
            "failures": self.counts.failures,
            **self.rate,
            "named_by": self.named_by,
            "discovered": self.kind in (CategoryKind.FOUND, CategoryKind.OTHER, CategoryKind.VISUAL),
            "muted": self.muted,
        }


class NewCategory(NamedTuple):
    name: str
    description: str
    named_by: str
    case_ids: Sequence[int]


def list_categories(session: Session, also: Collection[int] = ()) -> list[Category]:
    """The most severe first, a probe beside the category that it matches, and the control last.

    The two built-in ones appear once they hold a pair, or if `also` has their ids.
    """
    findings = list_findings(session, NAME)
    controls = {finding.id for finding in findings if finding.kind == CategoryKind.CONTROL}
    counts = defaultdict[int, Counts](Counts)
    for pairs in category_queries.counts_of_pairs(session):
        counts[pairs.category_id].add(pairs, is_control=pairs.category_id in controls)
    categories = [
        extended(finding, Category, kind=CategoryKind(finding.kind), counts=counts[finding.id])
        for finding in findings
        if finding.kind not in _BUILT_IN or finding.tally.size or finding.id in also
    ]
    categories.sort(key=lambda one: (list(CategoryKind).index(one.kind), -(one.counts.severity["severity"] or 0)))
    places: dict[str, int] = {}
    for category in categories:
        places.setdefault(kind_name_of(category.name), len(places))
    return sorted(categories, key=lambda category: places[kind_name_of(category.name)])


def control_json(session: Session) -> ControlJson | None:
    for category in list_categories(session):
        if category.kind == CategoryKind.CONTROL:
            return {**category.counts.figure, **category.rate, "size": category.tally.size}
    return None


def categories_json(session: Session) -> list[CategoryJson]:
    return [category.as_json() for category in list_categories(session) if category.kind != CategoryKind.CONTROL]


def find_category(session: Session, wanted: str | int, also: Collection[int] = ()) -> Category:
    """By id or by name."""
    categories = list_categories(session, also)
    if found := matching(categories, wanted):
        return found[0]
    known = ", ".join(f"{category.id} {category.name}" for category in categories) or "none yet"
    raise InputError(f"The session has no category {wanted}. It has: {known}.")


def standing_category(session: Session, kind: CategoryKind) -> int:
    """The id of `other` or of `control`."""
    with session.store.write():
        known = category_queries.category_of_kind(session, kind)
        return known or add_finding(session, NAME, kind, _BUILT_IN[kind], "multimon", kind)


def rehome_orphans(session: Session) -> None:
    """Pairs whose category has been retired go to `other`."""
    for category_id in category_queries.retired_with_pairs(session):
        category_queries.move_every_pair(session, category_id, standing_category(session, CategoryKind.OTHER))


def regroup(
    session: Session, new: Sequence[NewCategory], additions: Mapping[int, Sequence[int]], other: Sequence[int]
) -> None:
    """Replace the categories that the analyst has not shaped with `new` ones.

    A name that comes back keeps its id. What the analyst pinned while the grouping ran is left alone.
    """
    with session.change():
        found = [finding for finding in list_categories(session) if finding.kind == CategoryKind.FOUND]
        pinned = {finding.id for finding in found if finding.pinned or finding.muted}
        unclaimed = {finding.name.casefold(): finding.id for finding in found if finding.id not in additions}
        members = {standing_category(session, CategoryKind.OTHER): other, **additions}
        for name, description, named_by, case_ids in new:
            finding_id = unclaimed.pop(name.casefold(), None) or add_finding(session, NAME, name, description, named_by)
            if finding_id not in pinned:
                category_queries.save_wording(session, finding_id, name, description, named_by)
            members[finding_id] = case_ids
        for finding_id, case_ids in members.items():
            category_queries.move_unpinned(session, case_ids, finding_id, pinned)
        retire_findings(session, set(unclaimed.values()) - pinned)
        rehome_orphans(session)
