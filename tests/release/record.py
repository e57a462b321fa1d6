"""Writes the recorded files of this folder. Run it on the commit that is being released, and at no other time:

    pytest tests/release -m ""             # the new release keeps all that the last one had
    pytest tests/release/record.py -m ""

`test_record_jobs` reads the core's own table of jobs, so it must follow that table when it moves.

pytest runs it for the fixtures' sake, and only when it is named. The JSON files are replaced. Each release gets a
database of its own, and the earlier ones stay.
"""

import json
import subprocess

import pytest

from multimon_core import __version__
from multimon_core.api import Multimon
from multimon_tui.cli import cli as command_line
from support.processes import MULTIMON, stop_worker, wait_for

from . import stopped
from .fields import Fields
from .interface import HERE, describe_class, describe_commands, recorded
from .tours import TOURS


def _lines(value, depth, indent=""):
    """JSON that is spread over lines down to a depth, so that a flag or an object's fields take one line."""
    if not depth or not isinstance(value, dict) or not value:
        return json.dumps(value)
    inner = indent + "  "
    items = (f"{inner}{json.dumps(name)}: {_lines(item, depth - 1, inner)}" for name, item in value.items())
    return "{\n" + ",\n".join(items) + f"\n{indent}}}"


def write(name, value, depth):
    (HERE / name).write_text(_lines(value, depth) + "\n", encoding="utf-8")


def test_record_commands():
    write("commands.json", describe_commands(command_line), depth=3)


def test_record_class(db):
    with Multimon(db=db) as opened:
        write("class.json", describe_class(opened), depth=2)


def test_record_jobs():
    """No public name lists the jobs."""
    from multimon_core.config.options import options_of
    from multimon_core.tools import JOB_KINDS

    jobs = {
        name: {one.name: "required" if one.required else one.default for one in options_of(kind.arguments).values()}
        for name, kind in JOB_KINDS.items()
    }
    write("jobs.json", jobs, depth=2)


@pytest.mark.parametrize("tour", TOURS)
def test_record_fields(tour, cli, request):
    fields = Fields(cli)
    tour(fields, request.getfixturevalue)
    earlier = recorded("fields.json") if (HERE / "fields.json").exists() else {}
    write("fields.json", dict(sorted((earlier | {tour.__name__: fields.seen()}).items())), depth=3)


def test_record_stopped_jobs(cli, db, tmp_path, chat_server, monkeypatch):
    stopped.write_inputs(tmp_path)
    # With the address in the environment, it is no part of the keys of the language model's replies.
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    model = "--model", "openai:eye", "--model-url", chat_server.url

    def start(*arguments):
        return subprocess.Popen([MULTIMON, *map(str, arguments), "--db", db])

    def wait_for_replies(stall, purpose, count):
        assert stall.reached.wait(300)
        wait_for(lambda: len(stopped.rows(db, "SELECT id FROM calls WHERE purpose = ?", purpose)) == count)

    # Killed in its second batch, with one of the plan's replies stored, after a label and new steering.
    cli("calibrate", "--session", "killed")
    with stopped.Stall("new pairs", answers=1) as chat_server.answer:
        flags = "--top", 8, "--count", stopped.PAIRS_ASKED, "--steer", "traffic", "--llm", "openai:scripted"
        process = start("run", tmp_path / "captions.txt", *flags)
        wait_for_replies(chat_server.answer, "write_pairs", 1)
        cli("label", "keep", cli("pairs")["pairs"][0]["id"])
        cli("steer", "--avoid", "snow")
        process.kill()
        process.wait()

    with stopped.Stall(answers=5) as chat_server.answer:
        flags = "--images", tmp_path / "images", "--out", tmp_path / "answers.jsonl", "--session", "cancelled"
        process = start("pope", "ask", tmp_path / "questions.jsonl", *flags, *model)
        wait_for_replies(chat_server.answer, "ask_yes_no", 5)
        cli("jobs", "cancel", cli("jobs")["jobs"][0]["id"])
        assert process.wait() == 130

    # The worker dies in one job, with another queued behind it.
    with stopped.Stall(answers=2) as chat_server.answer:
        command = "captions", "write", tmp_path / "images", *model, "--session", "detached", "--detach"
        cli(*command, "--out", tmp_path / "first.jsonl")
        cli(*command, "--out", tmp_path / "second.jsonl", "--question", "What colour is this?")
        wait_for_replies(chat_server.answer, "caption", 2)
        stop_worker(db)

    heading = (
        f"-- Jobs of release {__version__}, stopped halfway, on the tests' model-written captions and drawn images.\n"
        "-- Never edit or regenerate it. stopped.py explains the placeholders.\n"
    )
    text = heading + stopped.dump(db, tmp_path, chat_server.url)
    (HERE / f"stopped-{__version__}.sql").write_text(text, encoding="utf-8")
