"""The commands that take an action, such as `sessions rename`. Flags may stand before the action or after it."""

import json

import pytest

from multimon_core.api import Multimon
from multimon_tui.cli import run
from support.captioned import read_lines
from support.chat_server import send
from support.processes import stop_worker

from .stopped import Stall, answer


@pytest.fixture(params=["flags before", "flags after", "flags on both sides"])
def act(request, db, cli, capsys):
    """Runs an action in the session `default`, though another was used last."""

    def action(command, *words, flags=(), status=0):
        Multimon("elsewhere", db).store.close()
        place = ["--db", db, "--device", "cpu", "--ray", ""]
        others = ["--session", "default", "--seed", 0, "--json", *flags]
        lines = {
            "flags before": [*place, *others, *words],
            "flags after": [*words, *place, *others],
            "flags on both sides": [*place, *words, *others],
        }
        actual = run([*command.split(), *map(str, lines[request.param])])
        output = capsys.readouterr()
        assert actual == status, output.err
        return json.loads(output.out)

    return action


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_categories(act, scraped):
    def categories(*words, flags=()):
        return by_name(act("categories", *words, flags=flags)["categories"])

    first, second, third = (pair["id"] for pair in scraped.pairs(limit=3))
    assert categories() == categories("list") == by_name(scraped.categories())
    added = categories("add", "Slope", first, second, flags=["--description", "Up or down."])["Slope"]
    assert (added["description"], added["size"]) == ("Up or down.", 2)
    assert categories("add", "Empty")["Empty"]["size"] == 0
    assert categories("rename", added["id"], "Hill")["Hill"]["description"] == "Up or down."
    assert categories("describe", "Hill", "Steep.")["Hill"]["description"] == "Steep."
    assert categories("move", "Empty", second, third)["Empty"]["size"] == 2
    assert categories("mute", "Hill")["Hill"]["muted"]
    assert not categories("unmute", "Hill")["Hill"]["muted"]
    merged = categories("merge", "Empty", "Hill")
    assert merged["Hill"]["size"] == 3 and "Empty" not in merged
    for words in (["shuffle"], ["add"], ["move", "Hill"], ["move", "Hill", "first"], ["mute", "Nowhere"]):
        act("categories", *words, status=2)


def test_sessions(act, db):
    Multimon("default", db).store.close()

    def names(*words, flags=()):
        return [row["name"] for row in act("sessions", *words, flags=flags)["sessions"]]

    assert names() == names("list") == ["default", "elsewhere"]
    assert "twin" in names("copy", "default", "twin")
    assert sorted(names("rename", "twin", "other")) == ["default", "elsewhere", "other"]
    assert names("switch", "other")[0] == "other"
    for words in (["delete", "other"], ["shuffle"], ["switch"], ["switch", "nowhere"]):
        act("sessions", *words, status=2)
    assert names("delete", "other", flags=["--yes"]) == ["default", "elsewhere"]


def test_jobs(act, cli, db, captioned, chat_server, tmp_path):
    def states(*words):
        return [job["state"] for job in act("jobs", *words)["jobs"]]

    chat_server.answer = lambda _: lambda handler: send(handler, 401, b"{}")
    flags = "--model", "openai:eye", "--model-url", chat_server.url, "--out", tmp_path / "out.jsonl"
    cli("captions", "write", captioned / "0.png", *flags, "--session", "default", status=3)
    assert states() == states("list") == ["failed"]
    job = act("jobs")["jobs"][0]["id"]
    assert act("jobs", "log", job)["log"]
    with Stall() as chat_server.answer:
        assert act("jobs", "resume", job, flags=["--detach"])["job"] == job
        stop_worker(db)
        assert states("cancel", job) == ["cancelled"]
    chat_server.answer = answer
    assert act("jobs", "resume", job)["captions"] == len(read_lines(tmp_path / "out.jsonl")) == 1
    for words in (["shuffle"], ["log"], ["cancel"], ["resume"], ["log", 99], ["resume", job]):
        act("jobs", *words, status=2)


def test_topics(act, cli):
    def classes(*words, flags=()):
        return {topic["name"]: topic["expected"] for topic in act("images topics", *words, flags=flags)["topics"]}

    assert classes("add", "signs", flags=["--expected", "sign"]) == {"signs": "sign"}
    assert classes("rename", "signs", "boards") == {"boards": "sign"}
    assert classes("rename", "boards", "posts", flags=["--expected", "post"]) == {"posts": "post"}
    assert classes() == classes("list") == {"posts": "post"}
    assert cli("images", "topics", "--session", "elsewhere")["topics"] == []
    assert classes("remove", "posts") == {}
    for words in (["shuffle"], ["add"], ["remove", "nowhere"]):
        act("images topics", *words, status=2)


def test_findings(act, audited):
    def verdicts(*words):
        return [finding["verdict"] for finding in act("captions findings", *words)["findings"]]

    first, second = audited[1]
    assert verdicts() == [None, None]
    assert verdicts("reject", first["id"], second["name"]) == ["rejected", "rejected"]
    assert verdicts("confirm", first["id"]) == ["confirmed", "rejected"]
    assert verdicts("clear", second["id"]) == ["confirmed", None]
    for words in (["shuffle", first["id"]], ["confirm"], ["confirm", "nowhere"]):
        act("captions findings", *words, status=2)
