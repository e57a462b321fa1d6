"""Each exit status of the real executable."""

import json
import os
import signal
import subprocess

from support.processes import MULTIMON

from .stopped import Stall


def finished(*arguments):
    """The status, and the one object that was printed."""
    process = subprocess.run([MULTIMON, *map(str, arguments), "--json"], capture_output=True, text=True)
    return process.returncode, json.loads(process.stdout)


def test_0_when_all_went_well(db):
    status, result = finished("pairs", "--db", db)
    assert (status, result["pairs"]) == (0, [])


def test_1_when_a_check_does_not_hold(scraped, cli, tmp_path):
    """In this process, which has the models loaded."""
    cli("label", "keep", scraped.pairs()[0]["id"])
    cli("export", tmp_path / "kept.csv")
    assert cli("check", tmp_path / "kept.csv", "--max-rate", 0.5, status=1)["passed"] is False
    assert cli("check", tmp_path / "kept.csv", "--max-rate", 1, status=0)["passed"] is True


def test_2_for_bad_usage_or_input(db, tmp_path):
    for arguments in (["pairs", "--no-such-flag"], ["corpus", tmp_path / "missing.txt"]):
        status, result = finished(*arguments, "--db", db)
        assert status == result["status"] == 2


def test_3_when_a_model_fails(cli, corpus):
    assert cli("scrape", corpus, "--encoder", "./no-such-model", status=3)["status"] == 3


def test_130_when_interrupted(cli, db, captioned, chat_server, tmp_path):
    flags = "--model", "openai:eye", "--model-url", chat_server.url, "--out", tmp_path / "out.jsonl", "--db", db
    # A test run that was started in the background ignores the signal, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Stall() as chat_server.answer:
            command = [MULTIMON, "captions", "write", captioned / "0.png", *flags, "--json"]
            process = subprocess.Popen(command, stdout=subprocess.PIPE)
            assert chat_server.answer.reached.wait(120)
            process.send_signal(signal.SIGINT)
            printed, _ = process.communicate(timeout=120)
    finally:
        signal.signal(signal.SIGINT, before)
    assert process.returncode == json.loads(printed)["status"] == 130
    assert [job["state"] for job in cli("jobs")["jobs"]] == ["cancelled"]


def test_141_when_nobody_reads_the_output(corpus):
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run([MULTIMON, "corpus", corpus], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert process.returncode == 141 and [line[:5] for line in process.stderr.splitlines()] == [b"Read "]
