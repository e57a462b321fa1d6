"""A loopback language-model server that misbehaves, and the keys that go to it."""

import json
import time

import pytest

from multimon_core.config.model_names import ServerRole, parse_model_name
from multimon_core.errors import InputError, ModelError
from multimon_core.models.language.remote import RemoteModel
from multimon_core.models.server import Server, endpoint
from multimon_core.progress import SILENT
from multimon_core.text.chat import Fault, Request
from support.chat_server import ChatServer, scripted_answer, send
from support.made_up import HOSTILE

KEY = "sk-secret-0123456789"


def ask(url, deadline=30):
    request = Request([{"role": "user", "content": "hello"}], 12)
    model = RemoteModel(parse_model_name("openai:m"), Server(url, deadline, ServerRole.LLM))
    ((_, reply),) = model.complete([request], SILENT)
    return reply


def raw(status, body, **headers):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    return lambda handler: send(handler, status, data, headers=headers)


def choice(finish_reason="stop", **message):
    return raw(200, {"choices": [{"message": message, "finish_reason": finish_reason}]})


@pytest.mark.parametrize(
    ("status", "body", "cause", "calls"),
    [
        (401, {"error": {"message": f"bad key {KEY}"}}, "refused the key", 1),
        (404, {"error": {"message": f"no model for {KEY}"}}, "no model", 1),
        (404, {"detail": "no such route"}, "no such route", 1),
        (429, {"error": {"message": "Check your plan.", "code": "insufficient_quota"}}, "quota", 1),
        (429, {}, "too many requests", 3),
        (500, {}, "500", 3),
        (502, "<html>Bad gateway</html>", "Bad gateway", 3),
        (200, "<html>Log in</html>", "no chat completion", 1),
        (200, {"error": "overloaded"}, "overloaded", 1),
        (200, '{"choices": [{"message": {"content": "cut he', "no chat completion", 1),
        (200, {"choices": [{"message": {"content": 7}}]}, "no chat completion", 1),
    ],
)
def test_a_failing_server_gives_one_message_without_the_key(chat_server, monkeypatch, status, body, cause, calls):
    monkeypatch.setenv("MULTIMON_LLM_KEY", KEY)
    chat_server.answer = lambda _: raw(status, body)
    with pytest.raises(ModelError, match=cause) as caught:
        ask(chat_server.url)
    assert KEY not in str(caught.value) and len(str(caught.value).splitlines()) == 2
    assert len(chat_server.requests) == calls


def test_retry_after_is_waited_out_unless_it_lies_past_the_deadline(chat_server):
    times = []

    def limited(wait):
        def answer(_):
            times.append(time.monotonic())
            return "fine" if len(times) == 2 else raw(429, {}, **{"Retry-After": wait})

        return answer

    chat_server.answer = limited("1")
    assert ask(chat_server.url).text == "fine" and times[1] - times[0] >= 1
    chat_server.answer = limited("40")
    with pytest.raises(ModelError, match="Wait 40 s"):
        ask(chat_server.url)
    assert len(times) == 3


def test_a_trickling_server_meets_the_deadline(chat_server):
    def trickle(handler):
        send(handler, 200, b" ", length=100)
        for _ in range(99):
            time.sleep(0.1)
            handler.wfile.write(b" ")

    chat_server.answer = lambda _: trickle
    assert ask(chat_server.url, 0.5).fault is Fault.LATE


def test_a_connection_that_drops_in_the_middle_of_a_reply(chat_server):
    chat_server.answer = lambda _: lambda handler: send(handler, 200, b'{"choices": [', length=500)
    with pytest.raises(ModelError, match="broke off"):
        ask(chat_server.url)
    assert len(chat_server.requests) <= 3


@pytest.mark.parametrize(
    "refusal",
    [
        lambda name: raw(400, {"error": {"message": f"Unsupported parameter: '{name}'"}}),
        lambda name: raw(422, {"detail": f"Unexpected fields in the request: {name}"}),
    ],
)
def test_options_that_a_model_refuses_are_dropped(chat_server, refusal):
    chat_server.answer = lambda request: next(map(refusal, {"max_tokens", "temperature"} & set(request)), "fine")
    assert ask(chat_server.url).text == "fine"
    assert chat_server.requests[-1]["max_completion_tokens"] == 12


@pytest.mark.parametrize(
    "reply",
    [choice(content=None, refusal="I cannot help."), "\x1b[2J[/b] lorem {{{ ]] \ud83d", choice("length", content="[{")],
    ids=["refusal", "nonsense", "cut off"],
)
def test_useless_replies_leave_categories_to_the_edits(scraped, cli, chat_server, reply):
    chat_server.answer = lambda _: reply
    before = {category["name"] for category in scraped.categories()}
    assert {category["name"] for category in cli("categorize", *chat_server.flags)["categories"]} == before
    assert "no usable pair" in cli("generate", "--source", "llm", "--count", 2, status=3)["error"]
    assert len(cli("calls")["calls"]) == len(chat_server.requests)


def test_a_fenced_reply_that_is_cut_off_gives_its_whole_pairs_as_written(scraped, cli, chat_server):
    texts = [text for text in HOSTILE if text == " ".join(text.split())]
    whole = json.dumps([{"a": text, "b": f"{text} not"} for text in [*texts, "lost in the cut"]])
    written = choice("length", content=f"Sure!\n```json\n{whole[:-12]}")
    chat_server.answer = lambda request: written if "new pairs" in str(request) else scripted_answer(request)
    pairs = cli("generate", "--source", "llm", "--count", 20, *chat_server.flags)["pairs"]
    assert sorted(pair["text_a"] for pair in pairs) == sorted(texts)


def test_a_key_goes_only_to_its_own_server(chat_server, monkeypatch):
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        endpoint("")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(chat_server.url)
    monkeypatch.setenv("MULTIMON_LLM_KEY", "its-own-key")
    ask(chat_server.url)
    with ChatServer() as other:
        monkeypatch.setenv("MULTIMON_LLM_URL", other.url)
        ask(chat_server.url)
        ask(other.url)
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    ask("")
    assert chat_server.keys == ["Bearer none", "Bearer its-own-key", "Bearer none", f"Bearer {KEY}"]
    assert other.keys == ["Bearer its-own-key"]


def test_the_headers_of_an_openai_account_stay_home(chat_server, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}")
    seen = []
    chat_server.answer = lambda _: lambda handler: seen.append(str(handler.headers)) or choice(content="hi")(handler)
    assert ask(chat_server.url).text == "hi" and KEY not in seen[0]


def test_a_redirect_is_not_followed(chat_server):
    with ChatServer() as other:
        chat_server.answer = lambda _: raw(307, "", Location=f"{other.url}/chat/completions")
        with pytest.raises(ModelError, match="another address"):
            ask(chat_server.url)
    assert other.requests == []
