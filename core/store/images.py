"""The images that any session knows, and what models have said about them."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.store.connection import Store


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
    return [image_of(row, "id") for row in store.rows(sql, [json.dumps(list(ids))])]


def image_of(row: sqlite3.Row, id_column: str = "image_id") -> StoredImage:
    """From a row that has the columns of `images`."""
    return StoredImage(row[id_column], Picture(row["path"], row["member"], row["start"], row["size"]), row["content"])


def known_outputs(store: Store, model: str, contents: Sequence[str]) -> dict[str, Output]:
    sql = "SELECT content, output FROM outputs WHERE model = ? AND content IN (SELECT value FROM json_each(?))"
    return {content: Output.from_json(text) for content, text in store.rows(sql, [model, json.dumps(list(contents))])}


def save_outputs(store: Store, model: str, outputs: Mapping[str, Output]) -> None:
    with store.write():
        rows = ((model, content, json.dumps(output)) for content, output in outputs.items())
        store.execute_many("INSERT OR IGNORE INTO outputs VALUES (?, ?, ?)", rows)
