"""Databases as each format stored them."""

import sqlite3
from contextlib import closing
from pathlib import Path


def restore(version, path):
    script = Path(__file__).parents[1] / "store" / f"format-{version}.sql"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script.read_text(encoding="utf-8"))
    return path
