"""A session's corpus, or a sample of a large one, kept so that generation needs no file."""

import json
import random
from collections.abc import Sequence

from multimon_core.store.sessions import Session

# Generation draws on no more than this.
MOST_KEPT = 600_000


def set_corpus(session: Session, sha256: str, texts: Sequence[str]) -> None:
    store = session.store
    with session.change():
        corpus_id = store.value("SELECT id FROM corpora WHERE sha256 = ?", [sha256])
        if corpus_id is None:
            kept = sorted(random.Random(0).sample(range(len(texts)), min(MOST_KEPT, len(texts))))
            corpus_id = store.insert("corpora", sha256=sha256, size=len(kept))
            store.execute_many(
                "INSERT INTO corpus_texts VALUES (?, ?, ?)",
                ((corpus_id, position, texts[row]) for position, row in enumerate(kept)),
            )
        store.execute("UPDATE sessions SET corpus_id = ? WHERE id = ?", [corpus_id, session.id])
        store.execute("DELETE FROM corpora WHERE id NOT IN (SELECT coalesce(corpus_id, 0) FROM sessions)")


def corpus_sample(session: Session, most: int, seed: int) -> list[str]:
    """The whole corpus or, if it is larger than `most`, a seeded sample of it."""
    rows = session.store.rows(
        "SELECT c.id, size FROM corpora c JOIN sessions s ON corpus_id = c.id WHERE s.id = ?", [session.id]
    )
    if not rows:
        return []
    corpus_id, size = rows[0]
    positions = sorted(random.Random(seed).sample(range(size), min(most, size)))
    texts = session.store.rows(
        "SELECT text FROM corpus_texts WHERE corpus_id = ? AND position IN (SELECT value FROM json_each(?)) "
        "ORDER BY position",
        [corpus_id, json.dumps(positions)],
    )
    return [row[0] for row in texts]
