"""The texts of a session's corpus. Sessions with the same corpus share its rows."""

import json
from collections.abc import Callable, Sequence
from itertools import count, repeat

from multimon_core.store.sessions import Session


def save_corpus(session: Session, key: str, read_texts: Callable[[], list[str]], origins: Sequence[str | None]) -> None:
    """It replaces the session's own. The texts are read only if no corpus has this key."""
    store = session.store
    with session.change():
        corpus_id = store.value("SELECT id FROM corpora WHERE sha256 = ?", [key])
        if corpus_id is None:
            corpus_id = store.insert("corpora", sha256=key, size=len(origins))
            rows = zip(repeat(corpus_id), count(), read_texts(), origins)
            store.execute_many("INSERT INTO corpus_texts VALUES (?, ?, ?, ?)", rows)
        store.execute("UPDATE sessions SET corpus_id = ? WHERE id = ?", [corpus_id, session.id])
        store.execute("DELETE FROM corpora WHERE id NOT IN (SELECT coalesce(corpus_id, 0) FROM sessions)")


def corpus_size(session: Session) -> int:
    sql = "SELECT size FROM corpora c JOIN sessions s ON corpus_id = c.id WHERE s.id = ?"
    return session.store.value(sql, [session.id]) or 0


def corpus_texts(session: Session, positions: Sequence[int]) -> list[str]:
    """In the order of the corpus."""
    sql = """SELECT text FROM corpus_texts WHERE corpus_id = (SELECT corpus_id FROM sessions WHERE id = ?)
             AND position IN (SELECT value FROM json_each(?)) ORDER BY position"""
    return [row["text"] for row in session.store.rows(sql, [session.id, json.dumps(list(positions))])]


def whole_corpus(session: Session) -> list[str]:
    sql = """SELECT text FROM corpus_texts WHERE corpus_id = (SELECT corpus_id FROM sessions WHERE id = ?)
             ORDER BY position"""
    return [row[0] for row in session.store.execute(sql, [session.id])]


def stored_origins(session: Session, positions: Sequence[int]) -> list[tuple[str, str]]:
    """Each text at these positions that has an origin, with it."""
    return [(text, origin) for text, origin in corpus_rows(session, positions) if origin]


def corpus_key(session: Session) -> str | None:
    return session.store.value(
        "SELECT sha256 FROM corpora c JOIN sessions s ON corpus_id = c.id WHERE s.id = ?", [session.id]
    )


def corpus_rows(session: Session, positions: Sequence[int]) -> list[tuple[str, str | None]]:
    """Each text with its origin, in the order of the corpus."""
    sql = """SELECT text, origin FROM corpus_texts WHERE corpus_id = (SELECT corpus_id FROM sessions WHERE id = ?)
             AND position IN (SELECT value FROM json_each(?)) ORDER BY position"""
    return [tuple(row) for row in session.store.rows(sql, [session.id, json.dumps(list(positions))])]
