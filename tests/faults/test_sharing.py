"""Two apps and headless commands on one database, with a write-ahead log and, as on a network mount, without."""

import subprocess

import pytest

from multimon_core.pairs.queries import get_pairs
from multimon_core.store import connection
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from support.made_up import fill
from support.processes import MULTIMON, Terminal

# Each process takes the folder for a network mount.
AS_IF_ON_NFS = """
from multimon_core.store import connection
connection.on_network = lambda _: True
"""


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_every_label_of_each_is_kept_and_seen_by_the_others(db, tmp_path, monkeypatch, journal):
    if journal == "delete":
        (tmp_path / "sitecustomize.py").write_text(AS_IF_ON_NFS)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
        monkeypatch.setattr(connection, "on_network", lambda _: True)
    monkeypatch.setenv("MULTIMON_LEARN", "false")
    with Store(db) as store:
        session = open_session(store, "test")
        ids, place = fill(session, 80), ("--db", db, "--session", "test")
        with Terminal(tmp_path, *place) as one, Terminal(tmp_path, *place) as other:
            for terminal, keys in ((one, "]"), (other, "]]")):
                terminal.see("1 of 80")
                terminal.press(keys)
                terminal.see("1 of 40")
            noting = [subprocess.Popen([MULTIMON, "note", str(case), "seen", *place]) for case in ids[-3:]]
            for _ in range(4):
                one.press("y" * 5)
                other.press("y" * 5)
            assert [command.wait() for command in noting] == [0] * 3
            one.see("40 kept")
            other.see("40 kept")
        found = get_pairs(session, ids)
        assert [pair.label for pair in found] == ["keep"] * 40 + [None] * 40
        assert [pair.note for pair in found[-3:]] == ["seen"] * 3
        assert (store.value("PRAGMA journal_mode"), store.value("PRAGMA integrity_check")) == (journal, "ok")
