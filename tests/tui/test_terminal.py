"""The installed command in a real terminal, with the real worker and models."""

import json
import shutil

import pytest

from multimon_core.api import Multimon
from multimon_core.images.topics import list_topics
from multimon_core.pairs import launching
from multimon_core.pairs.queries import get_pairs, save_pairs
from multimon_core.store import jobs
from support.made_up import HOSTILE, fill, pair
from support.pictures import OWN_MODEL
from support.processes import MULTIMON, Terminal, processes_with, wait_for, workers


@pytest.mark.long
def test_the_main_job_survives_a_dropped_link(multimon, corpus, db, tmp_path, chat_server):
    multimon.calibrate()
    command = corpus, "--db", db, "--count", 0, "--no-judge", *chat_server.flags
    with Terminal(tmp_path, *command) as terminal:
        terminal.see("Direction")
        terminal.press("y", "n", "y")
        terminal.see("2 kept")
        terminal.press("s", "trams", "Enter")
        wait_for(lambda: multimon.pairs("steer:trams"))
        (worker,) = workers(db)
        terminal.hang_up()
        wait_for(lambda: not processes_with(MULTIMON, db), 20)

    count = len(multimon.pairs("show:all"))
    wait_for(lambda: len(multimon.pairs("show:all")) > count)
    with Terminal(tmp_path, *command) as terminal:
        terminal.see("Steering · running")
        assert "2 kept" in terminal.see("trams")
        assert workers(db) == [worker]
        assert [job.state for job in jobs.session_jobs(multimon.session) if job.kind == "run"] == [jobs.State.RUNNING]

        terminal.press("a", "A van turns left.", "Tab", "A van turns right.", "Enter")
        terminal.see("B: A van turns [right].")
        terminal.press("l")
        terminal.see("more like this")
        terminal.press("Space")
        wait_for(lambda: launching.generation(multimon.session).state == jobs.State.CANCELLED)
        terminal.press("L", "Enter")
        terminal.see("openai:scripted")
        terminal.press("Escape")
        wait_for(lambda: "openai:scripted" not in terminal.screen())
        terminal.press("Escape")
        wait_for(lambda: "tokens in" not in terminal.screen())
        terminal.press("C-e", "Enter")
        terminal.see("Wrote 2 pairs")
    assert [json.loads(line)["label"] for line in (tmp_path / "default.jsonl").read_text().splitlines()] == ["keep"] * 2


@pytest.mark.parametrize("environment", [(), ("NO_COLOR=1",), ("TERM=ansi", "COLORTERM=")])
def test_hostile_text_stays_text(session, db, tmp_path, environment):
    save_pairs(session, [pair(text, f"{text} x") for text in HOSTILE])
    with Terminal(tmp_path, "--db", db, "--session", "test", size=(100, 30), environment=environment) as terminal:
        terminal.see("␛]0;pwned␇␛[2Jescape", 10)
        terminal.press("jjj")
        terminal.see("A: a [red] light [/b] :smile:", 10)
        assert "pwned" not in terminal.title()


def test_a_burst_of_keys_does_what_it_would_have_done_slowly(session, db, tmp_path):
    """A slow link delivers keys in bunches. Letters meant for a text must never act as labels."""
    ids = fill(session, 6)
    with Terminal(tmp_path, "--db", db, "--session", "test", environment=["MULTIMON_LEARN=false"]) as terminal:
        terminal.see("1 of 6")
        terminal.press("yjntyou knoo\x7fw\rjy/car 1\rVo/only")
        terminal.see("car 1 only")
        found = get_pairs(session, ids)
    assert [pair.label for pair in found] == ["keep", "off-topic", "reject", None, "keep", None]
    assert found[3].note == "you know"


def test_a_labelling_round_brings_the_next(indexed_db, db, tmp_path):
    shutil.copy(indexed_db, db)
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    with Terminal(tmp_path, "--db", db, "--session", "default") as terminal:
        terminal.see("N names a topic")
        terminal.press("N", "circle", "Enter")
        terminal.see("The model under test")
        terminal.press("python:mine.py:look", "Enter")
        terminal.see("circle-")
        terminal.see("▀▀▀")
        terminal.press("V", "f")
        terminal.see("9  few")
        wait_for(lambda: "no more images" in terminal.screen())
    with Multimon(db=db) as multimon:
        assert [topic.name for topic in list_topics(multimon.session)] == ["circle"]
