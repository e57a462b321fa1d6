import json
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
import torch
import transformers

from multimon_core.chat import Request
from multimon_core.errors import Cancelled, InputError, ModelError
from multimon_core.models.language.local import LocalModel
from multimon_core.models.language.remote import RemoteModel
from multimon_core.models.server import endpoint
from multimon_core.progress import SILENT, Progress
from support.chat_server import send
from support.processes import free_port, wait_for

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "sk-secret-0123456789"


def asking(text, **options):
    return Request([{"role": "user", "content": text}], **{"max_tokens": 12} | options)


def replies(model, *requests, progress=SILENT):
    return [reply for _, reply in sorted(model.complete(requests, progress), key=lambda item: item[0])]


@pytest.fixture(scope="module")
def local():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("multimon_core.models.language.local.writing_dtype", lambda _: torch.float32)
        return LocalModel(SMALL, torch.device("cpu"))


def test_a_batch_with_a_shared_prefix_writes_what_transformers_writes(local):
    requests = [
        asking("What is the capital of France?"),
        asking("Say hi.", max_tokens=3),
        asking("Name one red fruit that grows on trees."),
    ]
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL)
    model = transformers.AutoModelForCausalLM.from_pretrained(SMALL, dtype=torch.float32)
    for request, reply in zip(requests, replies(local, *requests), strict=True):
        inputs = tokenizer.apply_chat_template(
            request.messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(**inputs, max_new_tokens=request.max_tokens, do_sample=False)[0, reply.prompt_tokens :]
        assert (reply.text, reply.reply_tokens) == (tokenizer.decode(output, skip_special_tokens=True), len(output))


def test_a_sampled_reply_depends_on_its_seed_and_not_on_the_batch(local):
    first, second = (asking("Describe a street.", temperature=1.0, seed=seed) for seed in (1, 2))
    together = replies(local, first, second)
    assert together[1] == replies(local, second)[0] != together[0]


def test_a_cancel_interrupts_a_local_call(local):
    class Cancelling(Progress):
        def tick(self):
            raise Cancelled

    with pytest.raises(Cancelled):
        replies(local, asking("Tell a long story."), progress=Cancelling())
    assert replies(local, asking("Say hi."))[0].text


def test_transformers_serve(scraped, cli):
    port = free_port()
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        SMALL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
    ]

    def ready():
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=1).status == 200

    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        try:
            wait_for(ready)
            url = f"http://127.0.0.1:{port}/v1"
            (reply,) = replies(RemoteModel(SMALL, url, 120), asking("What is the capital of France?"))
            assert "Paris" in reply.text
            assert reply.prompt_tokens > 10
            # This model rambles to the limit, which only costs time.
            call = RemoteModel._call
            patch.setattr(
                RemoteModel, "_call", lambda self, client, request: call(self, client, Request(request.messages, 24))
            )
            categories = cli("categorize", "--llm", f"openai:{SMALL}", "--llm-url", url)["categories"]
        finally:
            server.kill()
    assert sum(category["size"] for category in categories) == len(scraped.pairs("show:all"))
    assert {call["purpose"] for call in cli("calls")["calls"]} == {"propose_categories", "name_group"}


def test_a_key_goes_only_to_its_own_server(chat_server, monkeypatch):
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        endpoint("")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    replies(RemoteModel("m", chat_server.url, 10), asking("one"))
    monkeypatch.setenv("MULTIMON_LLM_KEY", "its-own-key")
    replies(RemoteModel("m", chat_server.url, 10), asking("two"))
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    replies(RemoteModel("m", "", 10), asking("three"))
    assert chat_server.keys == ["Bearer none", "Bearer its-own-key", f"Bearer {KEY}"]


@pytest.mark.parametrize(
    ("status", "body", "cause", "calls"),
    [
        (401, json.dumps({"error": {"message": f"bad key {KEY}"}}), "refused the key", 1),
        (404, json.dumps({"error": {"message": f"no model for {KEY}"}}), "no model", 1),
        (429, '{"error": {"code": "insufficient_quota"}}', "quota", 1),
        (500, "{}", "500", 3),
        (200, "<html>Log in</html>", "no chat completion", 1),
        (200, '{"error": "overloaded"}', "overloaded", 1),
    ],
)
def test_a_failing_server_gives_one_message_without_the_key(chat_server, monkeypatch, status, body, cause, calls):
    monkeypatch.setenv("MULTIMON_LLM_KEY", KEY)
    chat_server.answer = lambda _: lambda handler: send(handler, status, body.encode())
    with pytest.raises(ModelError, match=cause) as caught:
        replies(RemoteModel("m", chat_server.url, 30), asking("hello"))
    assert KEY not in str(caught.value)
    assert len(chat_server.requests) == calls


def test_a_trickling_server_meets_the_deadline(chat_server):
    def trickle(handler):
        send(handler, 200, b" ", length=100)
        for _ in range(99):
            time.sleep(0.1)
            handler.wfile.write(b" ")

    chat_server.answer = lambda _: trickle
    with pytest.raises(ModelError, match=r"no reply within 0\.5 s"):
        replies(RemoteModel("m", chat_server.url, 0.5), asking("hello"))


def test_options_that_a_model_refuses_are_dropped(chat_server):
    def picky(request):
        for name in {"max_tokens", "temperature"} & set(request):
            body = json.dumps({"error": {"message": f"Unsupported parameter: '{name}'"}}).encode()
            return lambda handler, body=body: send(handler, 400, body)
        return "fine"

    chat_server.answer = picky
    assert replies(RemoteModel("m", chat_server.url, 10), asking("hello"))[0].text == "fine"
    assert chat_server.requests[-1]["max_completion_tokens"] == 12
