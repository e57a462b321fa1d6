"""The counts of the pairs in a session's categories, and moving pairs between them."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from multimon_core.pairs.pair import NAME
from multimon_core.store.sessions import Session

# The store sums severities in whole parts of this many to 1.
SEVERITY_PARTS = 10_000


class PairCount(NamedTuple):
    """The pairs of a category that are alike in their label, source and outcomes."""

    category_id: int
    # Empty for no label.
    label: str
    source: str
    verified: bool
    collides: bool
    is_failure: bool
    n: int
    # How many of them have a severity, and the sums of those and of their squares, in parts.
    measured: int
    total: int
    squares: int


def counts_of_pairs(session: Session) -> list[PairCount]:
    sql = """SELECT finding_id, label, source, verified, collides, is_failure, n, measured, total, squares
             FROM findings f JOIN pair_tallies ON finding_id = f.id WHERE session_id = ? AND tool = ? AND n > 0"""
    return [PairCount(*row) for row in session.store.rows(sql, [session.id, NAME])]


def category_of_kind(session: Session, kind: str) -> int | None:
    sql = "SELECT id FROM findings WHERE session_id = ? AND tool = ? AND kind = ?"
    return session.store.value(sql, [session.id, NAME, kind])


def retired_with_pairs(session: Session) -> list[int]:
    sql = """SELECT id FROM findings f WHERE session_id = ? AND retired AND tool = ?
             AND EXISTS (SELECT 1 FROM cases WHERE finding_id = f.id AND tool = f.tool)"""
    return [row["id"] for row in session.store.rows(sql, [session.id, NAME])]


def save_wording(session: Session, category_id: int, name: str, description: str, named_by: str) -> None:
    sql = "UPDATE findings SET name = ?, description = ?, named_by = ? WHERE id = ?"
    session.store.execute(sql, [name, description, named_by, category_id])


def move_every_pair(session: Session, source_id: int, target_id: int) -> None:
    """Also the pinned ones, which are then no longer so."""
    sql = "UPDATE cases SET finding_id = ?, pinned = 0 WHERE finding_id = ? AND tool = ?"
    session.store.execute(sql, [target_id, source_id, NAME])


def move_unpinned(session: Session, case_ids: Sequence[int], target_id: int, pinned_ids: Collection[int]) -> None:
    """A pair stays where it is if it is pinned, or if its category is among `pinned_ids`."""
    session.store.execute(
        """UPDATE cases SET finding_id = ? WHERE id IN (SELECT value FROM json_each(?)) AND NOT pinned
           AND coalesce(finding_id, 0) NOT IN (SELECT value FROM json_each(?))""",
        [target_id, json.dumps(list(case_ids)), json.dumps(list(pinned_ids))],
    )
