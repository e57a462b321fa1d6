"""A session's topics, as they are stored."""

import sqlite3

from multimon_core.compute.stats import Rate, wilson
from multimon_core.store.cases import Label
from multimon_core.store.findings import FOUND
from multimon_core.store.sessions import Session

TOOL_NAME = "images"


def topic_rows(session: Session) -> list[sqlite3.Row]:
    sql = "SELECT id, name, expected FROM findings WHERE session_id = ? AND tool = ? AND NOT retired AND kind = ?"
    return session.store.rows(sql, [session.id, TOOL_NAME, FOUND])


def sample_rates(session: Session) -> dict[int, Rate]:
    """By topic, how often the model fails on the images that were drawn at random."""
    sql = """SELECT finding_id, sum(label = ?1), count(*) FROM cases JOIN image_tests ON case_id = id
             WHERE session_id = ?3 AND tool = ?4 AND label IN (?1, ?2) AND sampled GROUP BY finding_id"""
    rows = session.store.rows(sql, [Label.FAIL, Label.PASS, session.id, TOOL_NAME])
    return {topic_id: wilson(failed, judged) for topic_id, failed, judged in rows}
