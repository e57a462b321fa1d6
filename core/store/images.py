"""The images that any session knows, and what models have said about them."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from multimon_core.config.paths import file_stamp
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import BrokenImage, Picture, content_hash
from multimon_core.store.connection import Store
from multimon_core.text.strings import storable


class StoredImage(NamedTuple):
    id: int
    picture: Picture
    content: str


def find_image(store: Store, picture: Picture, stamp: str) -> StoredImage | None:
    sql = "SELECT id, content FROM images WHERE path = ? AND member = ? AND stamp = ?"
    rows = store.rows(sql, [picture.path, picture.member, stamp])
    return StoredImage(rows[0]["id"], picture, rows[0]["content"]) if rows else None


def save_image(store: Store, picture: Picture, stamp: str, content: str) -> StoredImage:
    """A file that was only touched or copied over keeps its row."""
    with store.write():
        if known := find_image(store, picture, stamp):
            return known
        sql = "SELECT id FROM images WHERE (path, member, start, size, content) = (?, ?, ?, ?, ?)"
        if image_id := store.value(sql, [*picture, content]):
            store.execute("UPDATE images SET stamp = ? WHERE id = ?", [stamp, image_id])
        else:
            image_id = store.insert("images", **picture._asdict(), stamp=stamp, content=content)
    return StoredImage(image_id, picture, content)


def has_changed(store: Store, image: StoredImage) -> bool:
    """Whether its file now holds another image. One that is gone, or has never been read, has not changed."""
    stamp = store.value("SELECT stamp FROM images WHERE id = ?", [image.id])
    was_read = " " in (stamp or "")
    if not was_read or stamp == file_stamp(image.picture.path):
        return False
    try:
        return content_hash(image.picture.read()) != image.content
    except BrokenImage:
        return False


def paths_like(store: Store, file: Path) -> list[str]:
    """Those of known images that may lead to this file: they have its name, or had its inode."""
    sql = "SELECT DISTINCT path FROM images WHERE substr(path, -length(?1)) = ?1 OR stamp LIKE ?2"
    return [row[0] for row in store.rows(sql, [storable(f"/{file.name}"), f"% {file.stat().st_ino}"])]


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
