import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from multimon_core.config.mounts import on_network
from multimon_core.errors import InputError, StorageError
from multimon_core.pairs.categories import CategoryKind, find_category, list_categories, standing_category
from multimon_core.pairs.labelling import curation
from multimon_core.pairs.queries import get_pairs, reapply_thresholds, save_pairs
from multimon_core.pairs.tool import TOOL
from multimon_core.store import sessions
from multimon_core.store.connection import MIGRATIONS, Store
from multimon_core.store.sessions import open_session
from multimon_core.triage import actions
from multimon_core.triage.views import View, view_ids
from support.made_up import fill, pair


def labels_of(session, ids):
    return [found.label for found in get_pairs(session, ids)]


def sizes(session):
    return {finding.name: finding.tally.size for finding in list_categories(session)}


def test_a_new_database_has_every_migration_and_is_private(session):
    assert [row[0] for row in session.store.rows("SELECT name FROM _sqlite_migrations ORDER BY id")] == [*MIGRATIONS]
    assert stat.S_IMODE(session.store.path.stat().st_mode) == 0o600


def test_many_may_create_one_database_at_once(db):
    def open_one(number):
        with Store(db) as store:
            return open_session(store, f"s{number % 2}").name

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(open_one, range(6))) == {"s0", "s1"}


def test_newer_and_foreign_files_are_refused_untouched(session, tmp_path):
    session.store.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('multimon', 'future')")
    sqlite3.connect(tmp_path / "foreign.db").execute("CREATE TABLE recipes (name)").connection.close()
    (tmp_path / "text.db").write_text("a caption\n" * 100)
    for name, cause in (("test.db", "newer"), ("foreign.db", "another program"), ("text.db", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "journal"),
    [("xfs", "wal"), ("overlay", "wal")]
    + [(kind, "delete") for kind in ("nfs4", "lustre", "panfs", "virtiofs", "gfs2", "ocfs2", "fuse", "fuse.juicefs")],
)
def test_a_write_ahead_log_only_on_a_local_mount(tmp_path, monkeypatch, kind, journal):
    (home := tmp_path / "my home").mkdir()
    (tmp_path / "link").symlink_to(home)
    table = [("/", "ext4"), (str(home), "autofs"), (str(home), kind)]
    mounts = [SimpleNamespace(mountpoint=point, fstype=fstype) for point, fstype in table]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    with Store(home / "a.db") as store:
        assert store.value("PRAGMA journal_mode") == journal
    assert on_network(tmp_path / "link" / "cache") == (journal == "delete")
    assert not on_network(tmp_path / "my home too" / "a.db")


def test_an_old_sqlite_is_refused_before_a_file_is_made(db, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"needs SQLite 3\.35"):
        Store(db)
    assert not Path(db).exists()


def test_undo_and_redo_survive_a_restart_and_only_append(db):
    with Store(db) as store:
        session = open_session(store)
        ids = fill(session, 3)
        actions.set_label(session, ids[:2], "keep", by="ana")
        actions.set_label(session, ids[1:], "reject")
    with Store(db) as store:
        session = open_session(store)
        assert actions.undo(session).first_case == ids[1]
        assert [(p.label, p.labelled_by) for p in get_pairs(session, ids)] == [
            ("keep", "ana"),
            ("keep", "ana"),
            (None, None),
        ]
    with Store(db) as store:
        session = open_session(store)
        actions.redo(session)
        assert labels_of(session, ids) == ["keep", "reject", "reject"]
        assert actions.redo(session) is None
        given = store.rows("SELECT label FROM labels WHERE case_id = ? ORDER BY id", [ids[1]])
        assert [row[0] for row in given] == ["keep", "reject", "keep", "reject"]
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            store.execute("UPDATE labels SET label = 'keep'")


def test_a_new_action_ends_redo(session):
    ids = fill(session, 2)
    actions.set_label(session, ids[:1], "keep")
    actions.undo(session)
    actions.set_note(session, ids[1:], "hm")
    assert actions.redo(session) is None


def test_labelling_no_case_leaves_undo_and_redo_alone(session):
    ids = fill(session, 2)
    actions.set_label(session, ids[:1], "keep")
    actions.undo(session)
    assert actions.set_label(session, [], "reject") == 0
    assert actions.undo(session) is None
    assert actions.redo(session).description == "keep 1"


def test_one_unknown_id_labels_nothing(session):
    ids, foreign = fill(session, 2), fill(open_session(session.store, "elsewhere"), 1)
    with pytest.raises(InputError, match=f"no case {foreign[0]}"):
        actions.set_label(session, [*ids, *foreign], "keep")
    assert labels_of(session, ids) == [None, None]
    assert actions.undo(session) is None


def test_every_change_to_categories_can_be_undone(session):
    ids = fill(session, 6)

    def named(name):
        return find_category(session, name)

    steps = [
        (lambda: curation.reword(session, named("colour"), "Hue", "New."), {"Direction": 3, "Hue": 3}),
        (lambda: curation.add(session, "Split", "", ids[:2]), {"Direction": 2, "Hue": 2, "Split": 2}),
        (lambda: curation.move(session, ids[2:3], named("Hue")), {"Direction": 1, "Hue": 3, "Split": 2}),
        (lambda: curation.merge(session, named("Hue"), named("Split")), {"Direction": 1, "Split": 5}),
    ]
    seen = [sizes(session)]
    for step, expected in steps:
        step()
        assert sizes(session) == expected
        seen.append(expected)
    for expected in reversed(seen[:-1]):
        actions.undo(session)
        assert sizes(session) == expected
    while actions.redo(session):
        pass
    assert sizes(session) == seen[-1]


def test_pairs_written_into_an_undone_category_go_to_other(session):
    added = curation.add(session, "Night", "")
    save_pairs(session, [pair("by day", "by night", finding_id=added)])
    actions.undo(session)
    assert sizes(session) == {"other": 1}


def test_names_stay_distinct_and_the_control_stays_pure(session):
    ids = fill(session, 2)
    control = save_pairs(
        session, [pair("a bus", "a giraffe", finding_id=standing_category(session, CategoryKind.CONTROL))]
    )
    for refused in (
        lambda: curation.add(session, "COLOUR", ""),
        lambda: curation.add(session, "other", ""),
        lambda: curation.move(session, ids, find_category(session, CategoryKind.CONTROL)),
        lambda: curation.move(session, control, find_category(session, "Colour")),
    ):
        with pytest.raises(InputError):
            refused()
    assert sizes(session) == {"Direction": 1, "Colour": 1, "control": 1}


def test_near_duplicates_fold_and_misses_hide(session):
    first, twin, miss = save_pairs(
        session,
        [
            pair("A man walks up the stairs.", "A man walks down the stairs."),
            pair("The man is walking down stairs", "The man is walking up stairs"),
            pair("A red bus", "A blue bus", similarity=0.8, source="edits"),
        ],
    )
    assert list(view_ids(session, View(TOOL))) == [first]
    assert get_pairs(session, [first])[0].folded == 1
    assert set(view_ids(session, View(TOOL, "show:all"))) == {first, twin, miss}
    reapply_thresholds(session, 0.75, 0.5)
    assert list(view_ids(session, View(TOOL))) == [first, miss]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("", [0, 1, 2, 3, 4]),
        ("BUS down", [0, 2]),
        ('"is red"', [1, 3]),
        ("straße", [4]),
        ("don't 100%_", [4]),
        ("pothole", [2]),
        ("label:keep", [1]),
        ("label:none category:colour", [3]),
        ("cos>0.9885", [0, 1]),
        ("source:llm steer:NIGHT", [4]),
        ('steer:""', [0, 1, 2, 3]),
        ("flag:trunc", [4]),
        ("sort:newest", [4, 3, 2, 1, 0]),
        ("'; DROP TABLE cases", []),
    ],
)
def test_filters(session, query, rows):
    odd = pair("STRASSE don't", "100%_ Straße", source="llm", steer="at night", flags=("truncated",))
    ids = fill(session, 4) + save_pairs(session, [odd])
    actions.set_label(session, ids[1:2], "keep")
    actions.set_note(session, ids[2:3], "A pothole")
    assert list(view_ids(session, View(TOOL, query))) == [ids[row] for row in rows]


@pytest.mark.parametrize("query", ["lable:keep", "label:maybe", "cos>high", "category:none-such"])
def test_a_mistyped_filter_is_an_error_not_an_empty_list(session, query):
    with pytest.raises(InputError):
        view_ids(session, View(TOOL, query))


def test_a_copy_is_whole_and_outlives_its_source(session):
    ids = fill(session, 4)
    actions.set_label(session, ids[:1], "keep")
    session.remember({"encoder": "mine"})
    copy = sessions.copy_session(session, "copy")
    sessions.rename_session(copy, "kept copy")
    actions.delete_session(session)
    (listed,) = sessions.list_sessions(session.store)
    assert (listed["name"], listed["cases"], listed["kept"], listed["encoder"]) == ("kept copy", 4, 1, "mine")
    first = get_pairs(copy, list(view_ids(copy, View(TOOL))))[0]
    assert (first.text_a, first.category, first.label) == ("Bus 0 goes up", "Direction", "keep")
    assert session.store.value("SELECT count(*) FROM labels") == 1
    assert not session.store.rows("PRAGMA foreign_key_check")
