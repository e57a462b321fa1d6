"""How well people agree on the cases that more than one of them labelled."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypedDict

from multimon_core.compute.stats import wilson
from multimon_core.store.sessions import Session

# For a filter: conditions on the cases `c`.
DISPUTED = "EXISTS (SELECT 1 FROM opinions o WHERE o.case_id = c.id AND o.label != c.label)"
LABELLED_BY = "EXISTS (SELECT 1 FROM opinions o WHERE o.case_id = c.id AND o.label IS NOT NULL AND o.labelled_by = ?)"


class Agreement(TypedDict):
    """Of two people, on the `n` cases of a tool that both labelled."""

    tool: str
    a: str
    b: str
    n: int
    rate: float
    low: float
    high: float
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
        """SELECT c.id, tool, json_group_object(o.labelled_by, o.label)
           FROM opinions o CROSS JOIN cases c ON c.id = o.case_id
           WHERE c.session_id = ? AND o.label IS NOT NULL
           GROUP BY o.case_id HAVING count(DISTINCT o.labelled_by) > 1""",
        [session.id],
    )
    return [Disagreement(id=case_id, tool=tool, labels=json.loads(labels)) for case_id, tool, labels in rows]


def _agreement(tool: str, a: str, b: str, labels: Sequence[tuple[str, str]]) -> Agreement:
    n, agreed = len(labels), sum(first == second for first, second in labels)
    firsts, seconds = Counter(first for first, _ in labels), Counter(second for _, second in labels)
    by_chance = sum(count * seconds[label] for label, count in firsts.items()) / n**2
    kappa = (agreed / n - by_chance) / (1 - by_chance) if by_chance < 1 else None
    interval = wilson(agreed, n)
    return Agreement(tool=tool, a=a, b=b, n=n, rate=agreed / n, low=interval["low"], high=interval["high"], kappa=kappa)
