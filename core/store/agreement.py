"""How well people agree on the cases that more than one of them labelled."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypedDict

from multimon_core.compute.stats import Rate, wilson
from multimon_core.store.analysts import person
from multimon_core.store.sessions import Session

# Of the opinions `o`, those that count. Of those that are stored under several spellings of one name, the latest holds.
STANDING = """o.label IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM opinions later WHERE later.case_id = o.case_id AND later.label IS NOT NULL
    AND (coalesce(later.given, 0), later.id) > (coalesce(o.given, 0), o.id)
    AND person(later.labelled_by) = person(o.labelled_by))"""
# For a filter: conditions on the cases `c`.
DISPUTED = f"EXISTS (SELECT 1 FROM opinions o WHERE o.case_id = c.id AND o.label != c.label AND {STANDING})"
LABELLED_BY = """EXISTS (
    SELECT 1 FROM opinions o WHERE o.case_id = c.id AND o.label IS NOT NULL AND person(o.labelled_by) = person(?))"""


class Agreement(Rate):
    """Of two people, on the `n` cases of a tool that both labelled."""

    tool: str
    a: str
    b: str
    # Cohen's. None if both only ever gave one and the same label, which chance would explain as well.
    kappa: float | None


class Disagreement(TypedDict):
    id: int
    tool: str
    # By person.
    labels: dict[str, str]


def agreements(session: Session) -> list[Agreement]:
    both: defaultdict[tuple[str, str, str], list[tuple[str, str]]] = defaultdict(list)
    for case in _labelled_twice(session):
        for a, b in itertools.combinations(sorted(case["labels"]), 2):
            both[case["tool"], a, b].append((case["labels"][a], case["labels"][b]))
    return [_agreement(tool, a, b, labels) for (tool, a, b), labels in sorted(both.items())]


def disagreements(session: Session) -> list[Disagreement]:
    return [case for case in _labelled_twice(session) if len(set(case["labels"].values())) > 1]


def _labelled_twice(session: Session) -> list[Disagreement]:
    rows = session.store.rows(
        f"""SELECT c.id, tool, json_group_object(o.labelled_by, o.label)
           FROM opinions o CROSS JOIN cases c ON c.id = o.case_id
           WHERE c.session_id = ? AND {STANDING}
           GROUP BY o.case_id HAVING count(*) > 1 ORDER BY o.case_id""",
        [session.id],
    )
    spellings: dict[str | None, str] = {}
    found = []
    for case_id, tool, given in rows:
        labels = {spellings.setdefault(person(name), name): label for name, label in json.loads(given).items()}
        found.append(Disagreement(id=case_id, tool=tool, labels=labels))
    return found


def _agreement(tool: str, a: str, b: str, labels: Sequence[tuple[str, str]]) -> Agreement:
    n, agreed = len(labels), sum(first == second for first, second in labels)
    firsts, seconds = Counter(first for first, _ in labels), Counter(second for _, second in labels)
    by_chance = sum(count * seconds[label] for label, count in firsts.items()) / n**2
    kappa = (agreed / n - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return {"tool": tool, "a": a, "b": b, **wilson(agreed, n), "kappa": kappa}
