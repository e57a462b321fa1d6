"""What a release stored opens, whole, in every later one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from multimon_core.api import Multimon
from multimon_core.errors import MultimonError
from multimon_core.harm.figures import own_harm
from multimon_core.pairs.queries import get_pairs, save_pairs
from multimon_core.store.connection import MIGRATIONS, Store
from multimon_core.text.words import family
from multimon_core.triage import actions
from support.stored import restore


def contents(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        tables = [row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: list(map(dict, connection.execute(f"SELECT * FROM {table}"))) for table in tables}


def test_the_newest_format_has_its_fixture():
    assert Path(__file__).with_name(f"format-{len(MIGRATIONS)}.sql").exists()


@pytest.mark.parametrize("version", [1, 3, 4, 5, 6, 7, 8, 9])
def test_every_row_survives_and_a_migration_makes_a_backup_first(db, version):
    before = contents(restore(version, db))
    Store(db).close()
    after = contents(db)
    for table, rows in before.items():
        assert all(any(row.items() <= other.items() for other in after[table]) for row in rows), table
    backups = list(db.parent.glob("*.backup"))
    assert [contents(backup) for backup in backups] == [before] * (version < len(MIGRATIONS))
    assert all(backup.stat().st_mode & 0o777 == 0o600 for backup in backups)


def test_without_a_backup_nothing_is_migrated(db):
    before = contents(restore(3, db))
    db.with_name(f"{db.name}.format-3.backup").mkdir()
    with pytest.raises(MultimonError, match="backup"):
        Store(db)
    assert contents(db) == before


@pytest.mark.parametrize(("version", "set_cases"), [(3, 0), (4, 5), (5, 5), (6, 5), (7, 5), (8, 5), (9, 5)])
def test_the_work_of_every_tool_can_be_read_changed_and_exported(db, cli, tmp_path, version, set_cases):
    with Multimon(db=restore(version, db)) as opened:
        listings = opened.pairs, opened.images, opened.caption_errors, opened.probes
        assert [len(listing("label:any")) for listing in listings] == [2, 1, 1, 1]
        assert [len(listing()) for listing in (*listings[1:], opened.set_cases)] == [2, 16, 2, set_cases]
        (finding,) = opened.findings("captions")
        assert (finding["text_error"], finding["visual_feature"], finding["verdict"]) == ("handbag", "bus", "confirmed")
        assert actions.redo(opened.session).description == "off-topic 1"
    assert cli("export", tmp_path / "kept.csv")["written"] == 1
    assert cli("probes", "export", tmp_path / "probes.csv", "--all")["written"] == 4
    assert cli("sessions", "copy", "driving", "again")["sessions"][1]["cases"] > 30


def test_photos_trials_and_checks(db):
    with Multimon(db=restore(6, db)) as opened:
        assert [trial["edit"] for trial in opened.photos()] == ["up → down"]
        assert own_harm(opened.session)["overall"]["wrong"] == 0.5
        assert opened.history()[0][0]["rates"] == {"": 1}
        assert {"image": "0.jpg", "video": "v1"} in [pair["columns_a"] for pair in opened.pairs("show:all")]


def test_an_earlier_repair_keeps_its_figures_and_loses_its_verdict(db, cli, tmp_path):
    def tower(wrong):
        figure = {"wrong": wrong, "low": 0, "high": 1, "n": 50}
        return figure | {"shuffled": 0.5, "categories": [figure | {"name": "Slope"}]}

    training = {"table": "/photos/captions.csv", "layers": 3, "photos": 9, "held_out_photos": 3}
    repair = {"encoder": "/out", "base": "clip", "before": tower(0.3), "after": tower(0.2), "plain": tower(0.3)}
    repair |= {"guards": [], "passed": True, "verdict": "The repair helped.", "training": training}
    with closing(sqlite3.connect(restore(8, db))) as connection, connection:
        connection.execute("INSERT INTO session_values VALUES (1, 'repair', ?)", [json.dumps(repair)])
    cli("categories", "rename", "Slope", "Hill")
    cli("export", tmp_path / "lead.html", "--all")
    page = (tmp_path / "lead.html").read_text()
    assert "Repair again." in page and "The repair helped" not in page and "repair: 30% → <b>20%" in page


def test_the_first_format(db, tmp_path):
    restore(1, db)
    with Multimon(db=db) as opened:
        assert (opened.session.name, opened.settings.llm) == ("driving", "openai:scripted")
        assert [(c["name"], c["size"], c["n"]) for c in opened.categories()] == [
            ("Slope", 5, 2),
            ("Who", 5, 2),
            ("other", 5, 0),
        ]
        (kept,) = opened.pairs("label:keep")
        assert (kept["text_a"], kept["note"], kept["percentile"]) == ("A woman is walking up the stairs.", "café", 1)
        assert actions.redo(opened.session).description == "off-topic 1"
        assert len(opened.pairs("label:any")) == 3
        assert opened.export(tmp_path / "all.jsonl", everything=True)["written"] == 15

        # Stored hashes must still recognise their pairs.
        (pair,) = get_pairs(opened.session, [kept["id"]])
        assert (save_pairs(opened.session, [pair]), family(*pair.texts)) == ([pair.id], pair.family)
