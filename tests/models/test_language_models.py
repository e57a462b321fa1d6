import subprocess
import sys
import urllib.request
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers

from multimon_core.config.model_names import ServerRole, parse_model_name
from multimon_core.errors import Cancelled
from multimon_core.models.language.local import LocalModel
from multimon_core.models.language.remote import RemoteModel
from multimon_core.models.server import Server
from multimon_core.progress import SILENT, Progress
from multimon_core.text.chat import Request
from support.processes import free_port, wait_for

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def asking(text, **options):
    return Request([{"role": "user", "content": text}], **{"max_tokens": 12} | options)


def replies(model, *requests, progress=SILENT):
    return [reply for _, reply in sorted(model.complete(requests, progress), key=lambda item: item[0])]


@pytest.fixture(scope="module")
def local():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("multimon_core.models.language.local.writing_dtype", lambda _: torch.float32)
        return LocalModel(parse_model_name(f"local:{SMALL}"), torch.device("cpu"))


@pytest.fixture(scope="module")
def plain():
    return transformers.AutoModelForCausalLM.from_pretrained(SMALL, dtype=torch.float32)


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(SMALL)


def test_a_batch_with_a_shared_prefix_writes_what_transformers_writes(local, plain, tokenizer):
    requests = [
        asking("What is the capital of France?"),
        asking("Say hi.", max_tokens=3),
        asking("Name one red fruit that grows on trees."),
    ]
    for request, reply in zip(requests, replies(local, *requests), strict=True):
        inputs = tokenizer.apply_chat_template(
            request.messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = plain.generate(**inputs, max_new_tokens=request.max_tokens, do_sample=False)[0, reply.prompt_tokens :]
        assert (reply.text, reply.reply_tokens) == (tokenizer.decode(output, skip_special_tokens=True), len(output))


def test_a_model_in_8_bits_predicts_what_the_plain_one_does(plain, tokenizer, monkeypatch):
    monkeypatch.setattr("multimon_core.models.language.local._QUANTIZED_PARAMETERS", 0)
    light = LocalModel(parse_model_name(f"local:{SMALL}"), torch.device("cpu"))
    assert not any(type(module) is torch.nn.Linear for module in light._model.modules())
    text = "A red bus waits at the corner while two children cross the street. Behind it, a man rides a bicycle."
    ids = tokenizer(text, return_tensors="pt")["input_ids"]
    # A few tokens and many are multiplied in different ways.
    for length in (12, ids.shape[1]):
        with torch.inference_mode():
            exact, rounded = (model(ids[:, :length]).logits.float().log_softmax(-1) for model in (plain, light._model))
        divergence = (exact.exp() * (exact - rounded)).sum(-1)
        assert divergence.mean() < 0.02
    assert "Paris" in replies(light, asking("What is the capital of France?"))[0].text


def test_requests_are_split_to_fit_the_cache_and_get_the_same_replies(local, monkeypatch):
    requests = [asking(f"Name a {colour} thing.", max_tokens=3) for colour in ("red", "green", "blue")]
    together, held, write = replies(local, *requests), [], local._write

    def recorded(progress, asked, prompts):
        held.append((len(asked), local._most_tokens(prompts)))
        return write(progress, asked, prompts)

    budget = local._most_tokens([local._prompt(request) for request in requests[:2]])
    monkeypatch.setattr(local, "_write", recorded)
    monkeypatch.setattr(local, "_cache_tokens", budget)
    assert replies(local, *requests) == together
    assert [rows for rows, _ in held] == [2, 1]
    assert max(tokens for _, tokens in held) <= budget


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


@pytest.mark.long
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
            served = RemoteModel(parse_model_name(f"openai:{SMALL}"), Server(url, 120, ServerRole.LLM))
            (reply,) = replies(served, asking("What is the capital of France?"))
            assert "Paris" in reply.text
            assert reply.prompt_tokens > 10
            # This model rambles to the limit, which only costs time.
            call = RemoteModel._call
            patch.setattr(
                RemoteModel,
                "_call",
                lambda self, client, request: replace(call(self, client, Request(request.messages, 24)), cut_off=False),
            )
            # Only a kind that no list has is put to the model for a name.
            scraped.score([("A man plays a guitar.", "A man plays a violin.")], min_similarity=0.5)
            categories = cli("categorize", "--llm", f"openai:{SMALL}", "--llm-url", url)["categories"]
        finally:
            server.kill()
    assert sum(category["size"] for category in categories) == len(scraped.pairs("show:all"))
    assert {call["purpose"] for call in cli("calls")["calls"]} == {"propose_categories", "name_group"}
