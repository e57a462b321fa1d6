"""The findings of the Pairs tool, which it calls categories."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple, TypedDict

from multimon_core.compute.stats import Rate, mean_interval, wilson
from multimon_core.english.kinds import kind_name_of
from multimon_core.errors import InputError
from multimon_core.pairs.pair import NAME, TRIAL_SOURCES
from multimon_core.store.cases import Label
from multimon_core.store.findings import Tally, add_finding, tallies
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
        interval = mean_interval(self.measured, self.total / _PARTS, self.squares / _PARTS**2)
        mean = self.total / _PARTS / self.measured if self.measured else None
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


class CategoryKind(StrEnum):
    """In the order in which they are listed."""

    FOUND = auto()
    OTHER = auto()
    # Of pairs of images, which sorting and writing texts leave alone.
    VISUAL = auto()
    PROBE = auto()
    CONTROL = auto()


# Every session has these, named after their kind.
_STANDING = {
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


@dataclass(frozen=True)
class Category:
    id: int
    kind: CategoryKind
    name: str
    description: str
    named_by: str
    pinned: bool
    muted: bool
    tally: Tally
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

    The two standing ones appear once they hold a pair, or if `also` has their ids.
    """
    sql = "SELECT * FROM findings WHERE session_id = ? AND tool = ? AND NOT retired ORDER BY id"
    rows = session.store.rows(sql, [session.id, NAME])
    sizes = tallies(session, NAME)
    counts = category_counts(session, [row["id"] for row in rows if row["kind"] == CategoryKind.CONTROL])
    categories = [
        Category(
            **{name: row[name] for name in ("id", "name", "description", "named_by")},
            kind=CategoryKind(row["kind"]),
            pinned=bool(row["pinned"]),
            muted=bool(row["muted"]),
            tally=sizes[row["id"]],
            counts=counts[row["id"]],
        )
        for row in rows
        if row["kind"] not in _STANDING or sizes[row["id"]].size or row["id"] in also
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
    named = [category for category in categories if category.name.casefold() == str(wanted).casefold()]
    if found := [category for category in categories if str(category.id) == str(wanted)] or named:
        return found[0]
    known = ", ".join(f"{category.id} {category.name}" for category in categories) or "none yet"
    raise InputError(f"The session has no category {wanted}. It has: {known}.")


def standing_category(session: Session, kind: CategoryKind) -> int:
    """The id of `other` or of `control`."""
    with session.store.write():
        sql = "SELECT id FROM findings WHERE session_id = ? AND tool = ? AND kind = ?"
        return session.store.value(sql, [session.id, NAME, kind]) or add_finding(
            session, NAME, kind, _STANDING[kind], "multimon", kind
        )


def rehome_orphans(session: Session) -> None:
    """Pairs whose category has been retired go to `other`."""
    sql = """SELECT id FROM findings f WHERE session_id = ? AND retired AND tool = ?
             AND EXISTS (SELECT 1 FROM cases WHERE finding_id = f.id AND tool = f.tool)"""
    for (finding_id,) in session.store.rows(sql, [session.id, NAME]):
        other = standing_category(session, CategoryKind.OTHER)
        move = "UPDATE cases SET finding_id = ?, pinned = 0 WHERE finding_id = ? AND tool = ?"
        session.store.execute(move, [other, finding_id, NAME])


def regroup(
    session: Session, new: Sequence[NewCategory], additions: Mapping[int, Sequence[int]], other: Sequence[int]
) -> None:
    """Replace the categories that the analyst has not shaped with `new` ones.

    A name that comes back keeps its id. What the analyst pinned while the grouping ran is left alone.
    """
    store = session.store
    with session.change():
        found = [finding for finding in list_categories(session) if finding.kind == CategoryKind.FOUND]
        pinned = {finding.id for finding in found if finding.pinned or finding.muted}
        unclaimed = {finding.name.casefold(): finding.id for finding in found if finding.id not in additions}
        members = {standing_category(session, CategoryKind.OTHER): other, **additions}
        for name, description, named_by, case_ids in new:
            finding_id = unclaimed.pop(name.casefold(), None) or add_finding(session, NAME, name, description, named_by)
            if finding_id not in pinned:
                sql = "UPDATE findings SET name = ?, description = ?, named_by = ? WHERE id = ?"
                store.execute(sql, [name, description, named_by, finding_id])
            members[finding_id] = case_ids
        for finding_id, case_ids in members.items():
            store.execute(
                """UPDATE cases SET finding_id = ? WHERE id IN (SELECT value FROM json_each(?)) AND NOT pinned
                   AND coalesce(finding_id, 0) NOT IN (SELECT value FROM json_each(?))""",
                [finding_id, json.dumps(list(case_ids)), json.dumps(list(pinned))],
            )
        store.execute_many(
            "UPDATE findings SET retired = 1 WHERE id = ?", [[id_] for id_ in set(unclaimed.values()) - pinned]
        )
        rehome_orphans(session)
