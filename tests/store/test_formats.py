"""What a release stored opens, whole, in every later one."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from multimon_core.api import Multimon
from multimon_core.config.environment import worker_name
from multimon_core.errors import MultimonError
from multimon_core.harm.figures import own_harm
from multimon_core.jobs import queue
from multimon_core.pairs.categories import CategoryKind, list_categories
from multimon_core.pairs.queries import get_pairs, save_pairs
from multimon_core.settings import Settings
from multimon_core.store.connection import MIGRATIONS, Store
from multimon_core.text.strings import digest
from multimon_core.text.words import family
from multimon_core.triage import actions
from support.stored import restore

KEY, OTHER_KEY = "sk-first-0123456789", "sk-second-0123456789"


def contents(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        tables = [row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: list(map(dict, connection.execute(f"SELECT * FROM {table}"))) for table in tables}


def survives(old, new):
    """A step may add columns to a row, and fields to the JSON object in a cell."""
    if old == new:
        return True
    if isinstance(old, dict):
        return all(name in new and survives(value, new[name]) for name, value in old.items())
    are_objects = all(isinstance(cell, str) and cell.startswith('{"') for cell in (old, new))
    return are_objects and json.loads(old).items() <= json.loads(new).items()


def change_stored(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute(sql, values).rowcount


def test_the_newest_format_has_its_fixture():
    assert Path(__file__).with_name(f"format-{len(MIGRATIONS)}.sql").exists()


@pytest.mark.parametrize("version", [1, 3, 4, 5, 6, 7, 8, 9])
def test_every_row_survives_and_a_migration_makes_a_backup_first(db, version):
    before = contents(restore(version, db))
    Store(db).close()
    after = contents(db)
    # This one is counted afresh from the pairs, which the next test holds it to.
    kept = {table: rows for table, rows in before.items() if table != "pair_tallies"}
    for table, rows in kept.items():
        assert all(any(survives(row, other) for other in after[table]) for row in rows), table
    backups = list(db.parent.glob("*.backup"))
    assert [contents(backup) for backup in backups] == [before] * (version < len(MIGRATIONS))
    assert all(backup.stat().st_mode & 0o777 == 0o600 for backup in backups)


@pytest.mark.parametrize("version", [5, 6, 7, 8])
def test_a_category_s_figures_are_those_that_were_stored(db, version):
    stored = contents(restore(version, db))["pair_tallies"]
    with Multimon(db=db) as opened:
        categories = list_categories(opened.session)
    assert any(category.counts.total for category in categories)
    for category in categories:
        counts, rows = category.counts, [row for row in stored if row["finding_id"] == category.id]
        # A control's pairs need no verdict.
        counted = ("differing", "unjudged") if category.kind == CategoryKind.CONTROL else ("differing",)
        differing = [row for row in rows if row["standing"] in counted]
        sums = [sum(row[name] for row in differing) for name in ("n", "colliding", "measured", "total", "squares")]
        assert [counts.differing, counts.colliding, counts.measured, counts.total, counts.squares] == sums
        assert counts.rejected == sum(row["n"] for row in rows if row["standing"] == "rejected")
        assert counts.differing + counts.unjudged + counts.rejected == sum(row["n"] for row in rows)


def test_the_newest_fixture_has_the_schema_that_the_steps_make(db, tmp_path):
    def schema(path):
        with closing(sqlite3.connect(path)) as connection:
            return sorted(connection.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"))

    Store(restore(len(MIGRATIONS) - 1, db)).close()
    assert schema(restore(len(MIGRATIONS), tmp_path / "newest.db")) == schema(db)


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
        return figure | {"shuffled": 0.5, "categories": [figure | {"name": "Direction"}]}

    training = {"table": "/photos/captions.csv", "layers": 3, "photos": 9, "held_out_photos": 3}
    repair = {"encoder": "/out", "base": "clip", "before": tower(0.3), "after": tower(0.2), "plain": tower(0.3)}
    repair |= {"guards": [], "passed": True, "verdict": "The repair helped.", "training": training}
    change_stored(restore(8, db), "INSERT INTO session_values VALUES (1, 'repair', ?)", json.dumps(repair))
    cli("categories", "rename", "Direction", "Hill")
    cli("export", tmp_path / "lead.html", "--all")
    page = (tmp_path / "lead.html").read_text()
    assert "Repair again." in page and "The repair helped" not in page and "repair: 30% → <b>20%" in page


@pytest.mark.parametrize(("state", "runner"), [("queued", None), ("running", "worker")])
@pytest.mark.parametrize(
    ("settings", "key_then", "is_adopted"),
    [
        ({}, OTHER_KEY, True),
        ({"llm": "openai:m", "llm_url": "http://127.0.0.1:1/v1"}, KEY, True),
        ({"llm": "openai:m", "llm_url": "http://127.0.0.1:1/v1"}, OTHER_KEY, False),
        ({"llm": "openai:m"}, KEY, False),
        ({"vlm": "openai:m"}, KEY, False),
    ],
)
def test_a_job_of_the_one_worker_gets_no_key_that_it_may_not_have_had(
    db, monkeypatch, state, runner, settings, key_then, is_adopted
):
    monkeypatch.setenv("MULTIMON_LLM_KEY", KEY)
    stored = json.dumps(asdict(Settings(**settings))), json.dumps({"keys": {"llm": digest(key_then)[:4]}})
    sql = "UPDATE jobs SET settings = ?, checkpoint = ?, state = ?, runner = ? WHERE id = 1"
    change_stored(restore(4, db), sql, *stored, state, runner)
    with Store(db) as store:
        waiting = [job.id for job in queue.waiting_for_worker(store, worker_name())]
        assert (waiting, queue.find_job(store, 1).state) == (([1], state) if is_adopted else ([], "interrupted"))
        if not is_adopted:
            queue.requeue(store, 1)
            assert [job.id for job in queue.waiting_for_worker(store, worker_name())] == [1]


def test_a_job_that_was_cancelled_before_it_had_a_worker_stays_so(db, cli):
    change_stored(restore(3, db), "UPDATE jobs SET state = 'cancelled', runner = NULL WHERE id = 1")
    assert [job["state"] for job in cli("jobs")["jobs"] if job["id"] == 1] == ["cancelled"]
    with Store(db) as store:
        assert not queue.is_stranded(store, queue.find_job(store, 2))
        queue.requeue(store, 1)
        assert queue.find_job(store, 1).runner == worker_name()


def test_a_stored_name_keeps_its_first_spelling(db, cli):
    sql = "UPDATE opinions SET labelled_by = CASE id WHEN (SELECT min(id) FROM opinions) THEN 'Zoë' ELSE 'ZOË' END"
    change_stored(restore(8, db), sql)
    unlabelled = cli("pairs", "label:none")["pairs"][0]["id"]
    cli("label", "keep", unlabelled, "--by", "zoë")
    assert [pair["labelled_by"] for pair in cli("pairs", "label:keep")["pairs"] if pair["id"] == unlabelled] == ["Zoë"]


@pytest.mark.parametrize("is_broken_down", [False, True])
def test_stored_scores_of_mmmu_have_every_list(db, cli, is_broken_down):
    counts = {"total": 4, "correct": 2, "unparsed": 0, "accuracy": 0.5, "low": 0.15, "high": 0.85}
    scores = counts | {"subjects": [counts | {"name": "Art"}], "image_types": []}
    if is_broken_down:
        scores |= {"disciplines": [counts | {"name": "Art and Design"}], "difficulties": [counts | {"name": "Easy"}]}
    sql = "UPDATE findings SET evidence = ? WHERE tool = 'probes' AND parent IS NULL"
    change_stored(restore(4, db), sql, json.dumps({"kind": "mmmu", "scores": scores}))
    (found,) = cli("probes", "findings")["sets"]
    assert found["scores"] == {"disciplines": [], "difficulties": []} | scores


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
