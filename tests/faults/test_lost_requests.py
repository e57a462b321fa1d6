"""Loopback servers that hang, give up, cut prompts in silence, or count thinking apart."""

import json
import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from multimon_core.config.model_names import ServerRole
from multimon_core.errors import ModelError
from multimon_core.jobs.work import Work
from multimon_core.models.embeddings_api import EmbeddingsApi
from multimon_core.models.model_cache import ModelCache
from multimon_core.models.server import RequestPace, Server
from multimon_core.progress import SILENT, Progress
from multimon_core.settings import Settings
from multimon_core.store import calls
from multimon_core.text.answers import is_answer
from multimon_core.text.chat import Fault, Request
from support.chat_server import send

DEADLINE = 600


def completion(finish_reason="stop", **more):
    body = {"choices": [{"message": {"content": "Yes"}, "finish_reason": finish_reason}], **more}
    return lambda handler: send(handler, 200, json.dumps(body).encode())


def request_of(*turns):
    roles = ("user", "assistant")
    return Request([{"role": roles[at % 2], "content": turn} for at, turn in enumerate(turns)], 20)


@pytest.fixture
def asking(session, chat_server):
    notes, progress = [], Progress()
    progress.note = notes.append
    work = Work(session, Settings(**chat_server.settings, llm_timeout=DEADLINE, in_flight=1), ModelCache(), progress, 0)

    def ask(*texts):
        requests = [request_of(text) if isinstance(text, str) else text for text in texts]
        replies = work.replies.ask(work.template("name_group"), requests)
        work.replies.report_unanswered()
        return [reply.fault or reply.answer for reply in replies]

    return SimpleNamespace(ask=ask, replies=work.replies, notes=notes, spent=lambda: calls.tokens_spent(session, 0))


@pytest.fixture
def hang(monkeypatch):
    """A response that never comes. The client's clock jumps past its deadline, so no test waits."""
    clock, ended = [0.0], threading.Event()
    monkeypatch.setattr("multimon_core.models.server.time", SimpleNamespace(monotonic=lambda: clock[0]))

    def respond(_):
        clock[0] += DEADLINE + 1
        ended.wait()

    yield respond
    ended.set()


def prompt_of(request):
    return request["messages"][-1]["content"]


def test_slow_requests_are_tried_twice_and_the_others_answered(asking, chat_server, hang):
    def answer(request):
        text = prompt_of(request)
        return hang if text.startswith("slow") or (text == "once" and len(chat_server.requests) == 1) else "Yes"

    chat_server.answer = answer
    texts = ["once", *(f"{kind} {number}" for number in range(5) for kind in ("quick", "slow"))]
    assert asking.ask(*texts) == ["Yes", *["Yes", Fault.LATE] * 5]
    assert Counter(map(prompt_of, chat_server.requests)) == {text: 1 if "quick" in text else 2 for text in texts}
    assert "5 timed out" in asking.notes[0] and "llm_timeout" in asking.notes[0]
    assert asking.spent() > 10 * request_of("slow 0").most_tokens


@pytest.mark.parametrize(("answered", "lost"), [(0, 2), (3, 4)])
def test_a_server_that_hangs_for_good_stops_the_job(asking, chat_server, hang, answered, lost):
    chat_server.answer = lambda _: "Yes" if len(chat_server.requests) <= answered else hang
    with pytest.raises(ModelError, match="no reply within 600 s"):
        asking.ask(*map(str, range(15)))
    assert len(chat_server.requests) == answered + lost


def test_requests_that_are_lost_together_are_one_round():
    pace = RequestPace(most=64, deadline=180)
    assert all(pace.lost(181 + late, sent_at=late, is_repeat=False) for late in range(4))
    assert pace.allowed(200) == 2
    assert not pace.lost(400, sent_at=200, is_repeat=False)


def test_a_proxy_s_timeout_is_one_request_s(asking, chat_server):
    chat_server.answer = lambda request: "Yes" if prompt_of(request) == "a" else lambda handler: send(handler, 504, b"")
    assert asking.ask("a", "b") == ["Yes", Fault.LATE]


def test_a_slow_request_for_vectors_is_made_again(chat_server, hang):
    vector = json.dumps({"data": [{"embedding": [3, 4]}]}).encode()
    api = EmbeddingsApi("m", Server(chat_server.url, DEADLINE, ServerRole.ENCODER, in_flight=1))
    chat_server.answer = lambda _: (
        (lambda handler: send(handler, 200, vector)) if len(chat_server.requests) == 2 else hang
    )
    assert api.texts(["a"], SILENT)[0] == pytest.approx([0.6, 0.8])
    with pytest.raises(ModelError, match="no reply within"):
        api.texts(["b"], SILENT)
    assert len(chat_server.requests) == 4


@pytest.mark.parametrize("reason", ["abort", "error", "insufficient_system_resource"])
def test_a_reply_that_the_server_gave_up_is_no_answer(asking, chat_server, reason):
    def answer(request):
        is_broken = prompt_of(request) == "always" or len(chat_server.requests) == 1
        return completion(reason if is_broken else "stop")

    chat_server.answer = answer
    assert asking.ask("once", "never", "always") == ["Yes", "Yes", Fault.FAILED]
    assert len(chat_server.requests) == 5 and not is_answer("Yes", reason)


def test_a_server_that_gives_up_every_reply_stops_the_job(asking, chat_server):
    chat_server.answer = lambda _: completion("error")
    with pytest.raises(ModelError, match="finish_reason error"):
        asking.ask("a", "b", "c")


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 900},
        {"prompt_tokens": 10, "completion_tokens": 0, "total_tokens": 900},
        {"prompt_tokens": 10, "completion_tokens": 890, "total_tokens": 0},
        {"total_tokens": 900},
    ],
)
def test_thinking_is_charged_wherever_it_is_counted(asking, chat_server, usage):
    chat_server.answer = lambda _: completion(usage=usage)
    asking.ask("a")
    assert asking.spent() == 900


def test_a_budget_allows_for_thinking_past_the_limit(asking, chat_server):
    chat_server.answer = lambda _: completion(usage={"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 900})
    asking.replies.max_tokens = 3000
    asking.ask("a")
    assert asking.replies.affordable([request_of(str(number)) for number in range(9)]) == 2


def ollama(kept, fingerprint):
    """With a context of 2,048 tokens, of which each has three characters. The first turns go first."""

    def answer(request):
        counts = [len(message["content"]) // 3 for message in request["messages"]]
        while len(counts) > 1 and sum(counts) > 2048:
            del counts[0]
        usage = {"prompt_tokens": sum(counts) if sum(counts) <= 2048 else kept, "completion_tokens": 1}
        return completion(usage=usage, system_fingerprint=fingerprint)

    return answer


@pytest.mark.parametrize(("kept", "fingerprint"), [(2048, None), (1026, None), (700, None), (1900, "fp_ollama")])
def test_the_reply_to_a_prompt_that_was_cut_is_no_answer(asking, chat_server, kept, fingerprint):
    chat_server.answer = ollama(kept, fingerprint)
    fitting = ["words " * count for count in (10, 512, 700, 1023)]
    assert asking.ask("words " * 1100, *fitting) == [Fault.TOO_LONG, *["Yes"] * 4]
    assert "OLLAMA_CONTEXT_LENGTH" in asking.notes[0]


def test_a_dropped_turn_counts_as_a_cut(asking, chat_server):
    chat_server.answer = ollama(2048, "fp_ollama")
    assert asking.ask(request_of("words " * 300, "Yes", "words " * 900)) == [Fault.TOO_LONG]


def test_another_server_is_not_asked_twice(asking, chat_server):
    assert asking.ask("words " * 900) == ["Yes."] and len(chat_server.requests) == 1
