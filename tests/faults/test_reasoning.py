"""Loopback servers whose models think, run out of room, refuse, or are busy."""

import json
import threading
from dataclasses import asdict, replace

import pytest

from multimon_core.config.model_names import ServerRole, parse_model_name
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.models.language.remote import RemoteModel
from multimon_core.models.model_cache import ModelCache
from multimon_core.models.server import RequestPace, Server
from multimon_core.progress import SILENT, Progress
from multimon_core.settings import Settings
from multimon_core.store import calls
from multimon_core.store.images import save_outputs
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.vision.captioner import Captioner
from multimon_core.vision.intake import required
from support.captioned import question_of, read_lines, write_lines
from support.chat_server import send
from support.pictures import drawn

HELLO = Request([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hello"}], 300)


def raw(status, body):
    return lambda handler: send(handler, status, json.dumps(body).encode())


def choice(finish_reason="stop", **message):
    return raw(200, {"choices": [{"message": message, "finish_reason": finish_reason}]})


def error(message, code=None):
    return raw(400, {"error": {"message": message, "code": code}})


def thinker(request, answer="Yes."):
    """It needs 1,500 tokens, and its template opens the thinking."""
    if request["max_tokens"] < 1500:
        return choice("length", content="No, wait. There is")
    return f"No, wait. There is a cat.\n</think>\n\n{answer}"


def working(session, server, **settings):
    model = {"model": "openai:eye", "model_url": server.url}
    return Work(session, Settings(**server.settings, **model, **settings), ModelCache(), SILENT, 0)


def ask(work, request=HELLO):
    return work.replies.ask(work.template("name_group"), [request])[0]


def rooms(server):
    return [request["max_tokens"] for request in server.requests]


@pytest.fixture
def pope(cli, chat_server, tmp_path):
    drawn().save(tmp_path / "a.png")

    def run(objects, *flags):
        rows = [{"image": "a.png", "text": f"Is there a {name} in the image?", "label": "yes"} for name in objects]
        model = "--model", "openai:eye", "--model-url", chat_server.url
        return cli("pope", "ask", write_lines(tmp_path / "q.jsonl", rows), *model, *flags)

    return run


def test_a_model_that_thinks_gets_room_and_later_questions_get_it_at_once(pope, chat_server):
    chat_server.answer, objects = thinker, [f"bus{number}" for number in range(24)]
    assert [pope(objects)[name] for name in ("accuracy", "questions", "unanswered")] == [1, 24, 0]
    assert [rooms(chat_server).count(room) for room in (300, 1200, 4800)] == [20, 20, 24]
    assert len(chat_server.requests) == 64


def test_what_stays_unanswered_is_listed_unscored_and_asked_for_again(pope, chat_server, cli, tmp_path):
    troubles = {
        "cut": choice("length", content="Yes, there is"),
        "empty": choice(content=None),
        "filtered": error("The response was filtered.", "content_filter"),
        "stopped": choice("content_filter", content="Yes"),
        "refused": choice(content=None, refusal="No."),
    }
    chat_server.answer = lambda request: troubles.get(question_of(request).split()[3], "Yes")
    result = pope(["bus", *troubles], "--out", tmp_path / "a.jsonl", "--most-reply-tokens", 2000)
    assert [result[name] for name in ("accuracy", "questions", "unparsed", "unanswered")] == [None, 1, 0, 5]
    assert max(rooms(chat_server)) == 2000
    assert sum(call["reply"].startswith("Refused") for call in cli("calls")["calls"]) == 3
    assert cli("probes", "list")["probes"] == []
    assert cli("pope", "score", tmp_path / "q.jsonl", tmp_path / "a.jsonl")["unanswered"] == 5
    chat_server.answer, chat_server.requests = lambda _: "No", []
    assert (pope(["bus", *troubles])["accuracy"], len(chat_server.requests)) == (1 / 6, 5)


@pytest.mark.parametrize("stored", [Reply(""), Reply("Yes, the", cut_off=True), Reply("<think>Yes")])
def test_a_stored_reply_that_is_no_answer_is_not_reused(session, chat_server, stored):
    key = digest("openai:scripted", chat_server.url, asdict(HELLO))
    calls.save_call(session, 0, key, "openai:scripted", "name_group", HELLO, stored)
    assert [ask(working(session, chat_server)).text for _ in range(2)] == ["Yes.", "Yes."]
    assert (len(chat_server.requests), len(calls.call_ids(session))) == (1, 2)


def test_the_job_s_report_counts_what_its_steps_left_unanswered(session, chat_server):
    notes = []

    class Noting(Progress):
        note = staticmethod(notes.append)

    chat_server.answer = lambda _: error("Blocked.", "content_policy_violation")
    work = replace(working(session, chat_server), progress=Noting())
    assert ask(replace(work, progress=SILENT)).fault
    work.replies.report_unanswered()
    assert len(notes) == 1 and "1 refused" in notes[0]


def test_more_room_stays_within_the_budget(session, chat_server):
    chat_server.answer, work = thinker, working(session, chat_server)
    work.replies.max_tokens = 1000
    assert not ask(work).is_answer
    assert len(chat_server.requests) == 2 and calls.tokens_spent(session, 0) <= 1000


def test_room_that_the_context_has_no_place_for_is_halved(session, chat_server):
    too_long = error("This model's maximum context length is 4096 tokens.")
    chat_server.answer = lambda request: too_long if request["max_tokens"] > 4000 else thinker(request)
    assert ask(working(session, chat_server)).answer == "Yes."
    assert rooms(chat_server) == [300, 1200, 4800, 2400]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (choice(content="A bus.", reasoning_content="A cat?"), "A bus."),
        (choice(content=None, reasoning_content="A bus."), "A bus."),
        (choice(content="", reasoning="Let me look. <answer>A bus.</answer>"), "A bus."),
        (choice(content=None, reasoning_content="The user wants a caption. A cat?"), ""),
        (choice("length", content=None, reasoning_content="A cat"), ""),
        (choice(content=[{"type": "thinking", "text": "A cat?"}, {"type": "text", "text": "A bus."}]), "A bus."),
    ],
)
def test_thinking_in_a_field_of_its_own(session, chat_server, reply, answer):
    chat_server.answer = lambda _: reply
    assert ask(working(session, chat_server)).answer == answer


def test_a_server_without_a_system_role_is_told_so_once(session, chat_server):
    refusal, work = error("System role not supported"), working(session, chat_server)
    chat_server.answer = lambda request: refusal if request["messages"][0]["role"] == "system" else "Hi."
    assert [ask(work, Request(HELLO.messages, room)).text for room in (1, 2)] == ["Hi.", "Hi."]
    assert chat_server.prompts("") == ["hello", "Be brief.\n\nhello", "Be brief.\n\nhello"]


def test_a_reply_of_one_effort_does_not_stand_in_for_another(session, chat_server):
    for effort in ("auto", "low", "low"):
        ask(working(session, chat_server, reasoning_effort=effort))
    assert [request.get("reasoning_effort") for request in chat_server.requests] == [None, "low"]


def test_a_written_caption_holds_no_thinking(cli, chat_server, tmp_path):
    drawn().save(tmp_path / "a.png")
    chat_server.answer = lambda request: thinker(request, "A **red** disc.")
    model = "--model", "openai:eye", "--model-url", chat_server.url
    command = "captions", "write", tmp_path, *model, "--out", tmp_path / "c.jsonl"
    assert "no whole caption" in cli(*command, "--most-reply-tokens", 500, status=3)["error"]
    cli(*command)
    assert [row["caption"] for row in read_lines(tmp_path / "c.jsonl")] == ["A red disc."]


def test_a_captioner_keeps_only_the_stored_outputs_that_are_answers(session, chat_server, tmp_path):
    chat_server.answer = lambda request: thinker(request, "A disc.")
    work = working(session, chat_server, caption_tokens=2000)
    drawn().save(tmp_path / "a.png")
    (image,) = required(work, [Picture(str(tmp_path / "a.png"))]).values()
    captioner = Captioner.under_test(work)
    stored = {image.content: "", "cut": "let me see " * 15, "whole": "Hm.</think>A bus."}
    key = digest(captioner.name, captioner.revision)
    save_outputs(session.store, key, {content: Output(text) for content, text in stored.items()})
    assert captioner.known(list(stored)) == {"whole": Output("A bus.", boxes=[])}
    captioner.caption([image], "")
    assert (captioner.known([image.content])[image.content].text, rooms(chat_server)) == ("A disc.", [2000])


def test_a_server_that_takes_two_at_a_time_answers_everything(chat_server):
    places, idle = threading.Semaphore(2), threading.Event()

    def answer(_):
        if not places.acquire(blocking=False):
            return raw(429, {})
        idle.wait(0.01)
        places.release()
        return "Yes."

    chat_server.answer = answer
    model = RemoteModel(parse_model_name("openai:m"), Server(chat_server.url, 30, ServerRole.LLM))
    assert sorted(position for position, _ in model.complete([HELLO] * 40, SILENT)) == list(range(40))


def test_the_level_rises_to_the_setting_and_halves_once_for_a_burst_of_429s():
    pace = RequestPace(most=64, deadline=180)
    assert pace.allowed(0) == 4
    for _ in range(30):
        pace.answered(2)
    assert pace.allowed(2) == 64
    assert all(pace.back_off(3, sent_at=2, in_flight=64 - n, wait=1) for n in range(10))
    assert (pace.allowed(3.5), pace.allowed(4)) == (0, 32)
    for _ in range(40):
        pace.answered(6)
    assert pace.allowed(6) == 33


def test_a_server_that_does_one_at_a_time_gets_no_queue_that_would_miss_the_deadline():
    pace = RequestPace(most=64, deadline=180)
    for done in range(1, 50):
        pace.answered(10 * done)
    assert pace.allowed(500) == 6
