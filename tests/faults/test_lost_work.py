"""Ways in which a typo, a second shell or a suspended command could cost an analyst their work."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

from multimon_core.pairs.queries import get_pairs
from multimon_core.store.connection import Store
from multimon_core.store.sessions import list_sessions, open_session
from multimon_core.triage import actions
from multimon_tui.cli import run
from support.made_up import fill
from support.pictures import OWN_MODEL
from support.processes import MULTIMON


def test_a_mistyped_session_is_not_created_and_empties_nothing(cli, session, tmp_path):
    actions.set_label(session, fill(session)[:2], "keep")
    cli("export", kept := tmp_path / "kept.jsonl")
    good = kept.read_text()
    assert "Did you mean test?" in cli("export", kept, "--session", "tset", status=2)["error"]
    for words in (["pairs"], ["label", "keep", 1], ["categorize"], ["scrape", tmp_path / "none.txt"]):
        cli(*words, "--session", "tset", status=2)
    assert [one["name"] for one in list_sessions(session.store)] == ["test"]
    cli("undo")
    assert "left as it is" in cli("export", kept, status=2)["error"]
    assert kept.read_text() == good and cli("export", tmp_path / "new.jsonl")["written"] == 0


def test_an_export_never_replaces_the_table_that_was_scored(cli, tmp_path):
    (table := tmp_path / "in.jsonl").write_text(own := json.dumps({"text_a": "A lift goes up.", "text_b": "It falls."}))
    cli("score", table)
    assert "are read" in cli("export", table, "--all", status=2)["error"] and table.read_text() == own


def test_a_change_names_its_session_and_a_listing_does_not(session, db, capsys):
    first = fill(session)[0]
    for words, said in ((["label", "keep", str(first)], "In the session test.\n"), (["pairs"], "")):
        assert run([*words, "--db", str(db)]) == 0 and capsys.readouterr().err == said


@pytest.mark.parametrize("own_terminal", [True, False])
def test_each_shell_keeps_its_own_session(session, db, own_terminal):
    open_session(session.store, "retail")
    shells = [
        subprocess.Popen(
            "bash", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=own_terminal
        )
        for _ in range(2)
    ]

    def in_use(shell, flags="", around="{}"):
        print(
            around.format(f"{MULTIMON} settings --json --db {shlex.quote(str(db))} {flags}"),
            file=shell.stdin,
            flush=True,
        )
        return json.loads(shell.stdout.readline())["session"]

    assert [in_use(shells[0], "--session test"), in_use(shells[1], "--session retail")] == ["test", "retail"]
    assert in_use(shells[0]) == "test"
    # A script may name its session in a subshell.
    assert [in_use(shells[0], "--session retail", "({}; true)"), in_use(shells[0])] == ["retail", "retail"]
    for shell in shells:
        shell.communicate()


def test_reading_does_not_wait_for_a_writer(cli, session, db, tmp_path, monkeypatch):
    fill(session)
    monkeypatch.setattr("multimon_core.store.connection._WAIT_SECONDS", 1)
    with Store(db) as other, other.write():
        assert len(cli("pairs", "--session", "test")["pairs"]) == 10
        assert cli("export", tmp_path / "all.csv", "--all")["written"] == 10


def test_ctrl_z_lets_a_write_finish_first(session, db):
    first = fill(session)[0]
    program = f"""
from multimon_core.store.connection import Store
store = Store({str(db)!r})
with store.write():
    store.execute("UPDATE cases SET note = 'saved'")
    print(flush=True)
    input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
    ) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGTSTP)
        time.sleep(0.1)
        os.write(child.stdin.fileno(), b"\n")
        assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
        try:
            assert session.store.can_write() and get_pairs(session, [first])[0].note == "saved"
        finally:
            child.kill()


def test_labelled_images_follow_their_folder(cli, db, indexed_db, drawn_pool, tmp_path):
    shutil.copy(indexed_db, db)
    cli("images", "index", shutil.copytree(drawn_pool.parent, tmp_path / "old"))
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    tests = cli("images", "round", "circle", "--count", 3, "--model", f"python:{tmp_path / 'mine.py'}:look")["tests"]
    cli("label", "fail", *(test["id"] for test in tests))
    (tmp_path / "old").rename(tmp_path / "new")
    assert "images index" in cli("images", "export", tmp_path / "sheet.html", status=2)["error"]
    cli("images", "index", tmp_path / "new")
    assert cli("images", "export", tmp_path / "sheet.html")["written"] == 3
    assert (tmp_path / "sheet.html").read_text().count("data:image") == 3
    assert cli("images", "export", tmp_path / "set")["written"] == 3
