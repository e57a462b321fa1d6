"""The counts of the tests in a session's topics."""

from typing import NamedTuple

from multimon_core.store.sessions import Session

TOOL_NAME = "images"
# What stands for the model of outputs that name none.
UNKNOWN_MODEL = "unknown"
MODEL_OF_TEST = f"coalesce(model, '{UNKNOWN_MODEL}')"
_TESTS = "cases c JOIN image_tests ON case_id = c.id WHERE session_id = ? AND tool = ?"


class Count(NamedTuple):
    topic_id: int
    # Empty for no label.
    label: str
    source: str
    sampled: bool
    # An image that a round brought may later be drawn for the sample too.
    sought_out: bool
    n: int


def own_model(session: Session) -> str:
    """The one whose outputs the session's figures count: its model under test or, with none, its first test's."""
    sql = f"SELECT {MODEL_OF_TEST} FROM {_TESTS} ORDER BY c.id LIMIT 1"
    return session.settings.get("model") or session.store.value(sql, [session.id, TOOL_NAME]) or ""


def counts_of_tests(session: Session, model: str) -> list[Count]:
    sql = f"""SELECT finding_id, coalesce(label, ''), source, sampled, source != 'sample', count(*)
              FROM {_TESTS} AND {MODEL_OF_TEST} = ? GROUP BY 1, 2, 3, 4, 5"""
    return [Count(*row) for row in session.store.rows(sql, [session.id, TOOL_NAME, model])]
