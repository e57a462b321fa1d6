"""A session's pool of images, and what models have said about them."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.store.connection import Store
from multimon_core.store.sessions import Session


class StoredImage(NamedTuple):
    id: int
    picture: Picture
    content: str


def find_image(store: Store, picture: Picture, stamp: str) -> StoredImage | None:
    sql = "SELECT id, content FROM images WHERE path = ? AND member = ? AND stamp = ?"
    rows = store.rows(sql, [picture.path, picture.member, stamp])
    return StoredImage(rows[0]["id"], picture, rows[0]["content"]) if rows else None


def save_image(store: Store, picture: Picture, stamp: str, content: str) -> StoredImage:
    with store.write():
        return find_image(store, picture, stamp) or StoredImage(
            store.insert("images", **picture._asdict(), stamp=stamp, content=content), picture, content
        )


def get_images(store: Store, ids: Sequence[int]) -> list[StoredImage]:
    """In the order asked for."""
    sql = "SELECT i.* FROM json_each(?) j CROSS JOIN images i ON i.id = j.value"
    return [StoredImage(row["id"], picture_of(row), row["content"]) for row in store.rows(sql, [json.dumps(list(ids))])]


def picture_of(row: Any) -> Picture:
    return Picture(row["path"], row["member"], row["start"], row["size"])


def set_pool(session: Session, facts: dict[str, Any], rows: Iterable[tuple[int, int, str | None, int | None]]) -> None:
    """Each row is a position, an image's id, and its label and class index."""
    with session.change():
        session.store.execute("DELETE FROM pool WHERE session_id = ?", [session.id])
        session.store.execute_many("INSERT INTO pool VALUES (?, ?, ?, ?, ?)", ((session.id, *row) for row in rows))
        session.set("pool", facts)
        session.record("pool", **facts)


def pool_facts(session: Session) -> dict[str, Any]:
    if not (facts := session.get("pool")):
        raise InputError(
            f"The session {session.name} has no images. Run `multimon images index POOL`, or Ctrl+N in the Images tab."
        )
    return facts


def pool_rows(session: Session) -> sqlite3.Cursor:
    return session.store.execute(
        """SELECT position, image_id, content, label, class_index FROM pool JOIN images ON id = image_id
           WHERE session_id = ? ORDER BY position""",
        [session.id],
    )


def known_outputs(store: Store, model: str, contents: Sequence[str]) -> dict[str, Output]:
    sql = "SELECT content, output FROM outputs WHERE model = ? AND content IN (SELECT value FROM json_each(?))"
    return {content: Output.from_json(text) for content, text in store.rows(sql, [model, json.dumps(list(contents))])}


def save_outputs(store: Store, model: str, outputs: Mapping[str, Output]) -> None:
    with store.write():
        rows = ((model, content, json.dumps(output)) for content, output in outputs.items())
        store.execute_many("INSERT OR IGNORE INTO outputs VALUES (?, ?, ?)", rows)


def images_of_pair(store: Store, case_id: int) -> list[StoredImage]:
    """None for a pair of texts."""
    ids = store.rows("SELECT image_a, image_b FROM image_pairs WHERE case_id = ?", [case_id])
    return get_images(store, ids[0]) if ids else []
