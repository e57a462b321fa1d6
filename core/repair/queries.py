"""Which of the session's categories the last repair trained on."""

from collections.abc import Mapping

from multimon_core.pairs.pair import NAME
from multimon_core.store.sessions import Session


def mark_repaired(session: Session, names: Mapping[int, str]) -> None:
    """A repair's figures go by the names that its categories had then."""
    session.store.execute("UPDATE findings SET evidence = '{}' WHERE session_id = ? AND tool = ?", [session.id, NAME])
    sql = "UPDATE findings SET evidence = json_object('repaired_as', ?) WHERE id = ?"
    session.store.execute_many(sql, [(name, id_) for id_, name in names.items()])


def names_in_repair(session: Session) -> dict[int, str]:
    """By id, what the last repair called each of its categories."""
    sql = "SELECT id, json_extract(evidence, '$.repaired_as') FROM findings WHERE session_id = ? AND tool = ?"
    return {id_: name for id_, name in session.store.rows(sql, [session.id, NAME]) if name}
