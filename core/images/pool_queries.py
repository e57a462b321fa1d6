"""A session's pool of images, as it is stored."""

from collections.abc import Iterable
from typing import NamedTuple, NotRequired, TypedDict

from multimon_core.errors import InputError
from multimon_core.store.sessions import Key, Session


class PoolFacts(TypedDict):
    sources: list[str]
    images: int
    digest: str
    encoder: str
    embeddings: str | None
    # The file's size and time, by which it is known until it has a hash.
    embeddings_stamp: str | None
    embeddings_sha256: NotRequired[str | None]


class PoolRow(NamedTuple):
    position: int
    image_id: int
    content: str
    label: str | None
    class_index: int | None


POOL = Key[PoolFacts]("pool")


def set_pool(session: Session, facts: PoolFacts, rows: Iterable[PoolRow]) -> None:
    values = ((session.id, row.position, row.image_id, row.label, row.class_index) for row in rows)
    with session.change():
        session.store.execute("DELETE FROM pool WHERE session_id = ?", [session.id])
        session.store.execute_many("INSERT INTO pool VALUES (?, ?, ?, ?, ?)", values)
        # An image that has been tested is found again by its content, wherever its file has moved.
        session.store.execute(
            """UPDATE image_tests SET image_id = moved.id
               FROM cases c, images old,
                    (SELECT min(i.id) AS id, content FROM pool JOIN images i ON i.id = image_id
                     WHERE session_id = ?1 GROUP BY content) AS moved
               WHERE c.id = case_id AND c.session_id = ?1 AND old.id = image_id AND moved.content = old.content
                 AND image_id NOT IN (SELECT image_id FROM pool WHERE session_id = ?1)""",
            [session.id],
        )
        session.set(POOL, facts)
        session.record("pool", **facts)


def pool_facts(session: Session) -> PoolFacts:
    if not (facts := session.get(POOL)):
        raise InputError(
            f"The session {session.name} has no images. Run `multimon images index POOL`, or Ctrl+N in the Images tab."
        )
    return facts


def pool_rows(session: Session) -> list[PoolRow]:
    sql = """SELECT position, image_id, content, label, class_index FROM pool JOIN images ON id = image_id
             WHERE session_id = ? ORDER BY position"""
    return [PoolRow(*row) for row in session.store.execute(sql, [session.id])]
