"""Jobs that a release left halfway carry on: to the count asked for, losing nothing, and paying for no reply twice."""

import json
from collections import Counter

import pytest

from support.captioned import question_of, read_lines
from support.processes import wait_for

from . import stopped
from .interface import HERE


@pytest.fixture(params=sorted(HERE.glob("stopped-*.sql")), ids=lambda path: path.stem)
def stored(request, db, tmp_path, chat_server, monkeypatch):
    """Restores the database. Gives its rows, as they were before anything opened it."""
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    chat_server.answer = stopped.answer
    stopped.restore(request.param.read_text(encoding="utf-8"), db, tmp_path, chat_server.url)
    tables = "jobs", "calls", "cases", "pairs", "probes"
    return {table: stopped.rows(db, f"SELECT * FROM {table}") for table in tables}


def job_of(stored, kind):
    return next(job for job in stored["jobs"] if job["kind"] == kind)


def assert_replies_are_kept(stored, cli, session, job):
    earlier = {(call["id"], call["reply"]) for call in stored["calls"] if call["job_id"] == job["id"]}
    assert earlier
    assert earlier <= {(call["id"], call["reply"]) for call in cli("calls", "--session", session)["calls"]}


def test_a_run_that_was_killed_with_a_plan_in_hand(stored, cli, chat_server):
    job = job_of(stored, "run")
    replied = [json.loads(call["messages"]) for call in stored["calls"] if call["job_id"] == job["id"]]
    planned = [request["messages"] for _, request in json.loads(job["checkpoint"])["generate"]["plan"]["orders"]]
    unanswered = [messages for messages in planned if messages not in replied]
    assert 0 < len(unanswered) < len(planned)

    result = cli("jobs", "resume", job["id"], "--session", "killed")
    written = Counter(pair["source"] for pair in result["pairs"] if pair["source"] != "scraped")
    half = stopped.PAIRS_ASKED // 2
    # The corpus has no further edit on the subject, so the language model writes the last pair.
    assert (result["stopped"], written) == ("pairs", {"edits": half - 1, "llm": half + 1})

    asked = [request["messages"] for request in chat_server.requests]
    assert [messages for messages in asked if messages in replied] == []
    assert all(messages in asked for messages in unanswered)
    # The stored reply was used, and not merely kept.
    (reply,) = (call["reply"] for call in stored["calls"] if call["purpose"] == "write_pairs")
    assert {pair["a"] for pair in json.loads(reply)} <= {pair["text_a"] for pair in result["pairs"]}
    assert_replies_are_kept(stored, cli, "killed", job)

    cases = {case["id"]: case for case in stored["cases"]}
    ordinary = cli("pairs", "show:all", "--session", "killed")["pairs"]
    controls = cli("pairs", "show:all", "category:control", "--session", "killed")["pairs"]
    now = {pair["id"]: pair for pair in ordinary + controls}
    for pair in stored["pairs"]:
        kept, case = now[pair["case_id"]], cases[pair["case_id"]]
        assert (kept["text_a"], kept["text_b"]) == (pair["text_a"], pair["text_b"])
        assert (kept["similarity"], kept["label"]) == (pytest.approx(case["score"], abs=1e-4), case["label"])


def test_questions_that_were_cancelled(stored, cli, chat_server, tmp_path):
    job = job_of(stored, "pope-ask")
    answered = sum(probe["response"] is not None for probe in stored["probes"])
    assert 0 < answered < len(stored["probes"]) == 2 * stopped.IMAGES

    result = cli("jobs", "resume", job["id"], "--session", "cancelled")
    assert result["accuracy"] == 1
    assert len(read_lines(tmp_path / "answers.jsonl")) == 2 * stopped.IMAGES
    assert len(chat_server.requests) == 2 * stopped.IMAGES - answered
    # The stored set was finished, and no second one made.
    assert [one["id"] for one in cli("probes", "findings")["sets"]] == [result["set"]]
    assert_replies_are_kept(stored, cli, "cancelled", job)


def test_the_job_of_a_dead_worker_and_the_one_queued_behind_it(stored, cli, db, chat_server, tmp_path):
    jobs = [job for job in stored["jobs"] if job["kind"] == "captions-write"]
    assert [job["state"] for job in jobs] == ["running", "queued"]
    replies = sum(call["purpose"] == "caption" for call in stored["calls"])

    def listed():
        """Looking at the jobs starts a worker for them."""
        return [(job["state"], job["error"]) for job in cli("jobs", "--session", "detached")["jobs"]]

    listed()
    wait_for(lambda: not stopped.rows(db, "SELECT id FROM jobs WHERE kind = 'captions-write' AND finished_at IS NULL"))
    assert listed() == [("done", None)] * 2
    assert [len(read_lines(tmp_path / name)) for name in ("first.jsonl", "second.jsonl")] == [stopped.IMAGES] * 2
    assert Counter(map(question_of, chat_server.requests)) == {
        "Describe this image in one sentence.": stopped.IMAGES - replies,
        "What colour is this?": stopped.IMAGES,
    }
    assert_replies_are_kept(stored, cli, "detached", jobs[0])
