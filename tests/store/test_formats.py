"""What a release stored opens, whole, in every later one."""

import sqlite3
from contextlib import closing
from pathlib import Path

from multimon_core.api import Multimon
from multimon_core.store import history
from multimon_core.store.pairs import get_pairs, save_pairs
from multimon_core.words import family


def test_the_first_format(db, tmp_path):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    with Multimon(db=db) as opened:
        assert (opened.session.name, opened.settings.llm) == ("driving", "openai:scripted")
        assert [(c["name"], c["size"], c["n"]) for c in opened.categories()] == [
            ("Slope", 5, 2),
            ("Who", 5, 2),
            ("other", 5, 0),
        ]
        (kept,) = opened.pairs("label:keep")
        assert (kept["text_a"], kept["note"], kept["percentile"]) == ("A woman is walking up the stairs.", "café", 1)
        assert history.redo(opened.session).description == "off-topic 1"
        assert len(opened.pairs("label:any")) == 3
        assert opened.export(tmp_path / "all.jsonl", everything=True)["written"] == 15

        # Stored hashes must still recognise their pairs.
        (pair,) = get_pairs(opened.session, [kept["id"]])
        assert (save_pairs(opened.session, [pair]), family(*pair.texts)) == ([pair.id], pair.family)
