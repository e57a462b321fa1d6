"""Which stored replies are used again, and which are asked for afresh."""

from dataclasses import asdict

import pytest
import torch
import transformers

from multimon_core.jobs.work import Work
from multimon_core.models.model_cache import ModelCache
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_core.store import calls
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest

HELLO, GOODBYE = (Request([{"role": "user", "content": text}], 8) for text in ("hello", "goodbye"))
STORED = "stored without a revision"


def save_checkpoint(folder, seed):
    """A tiny chat model with seeded weights."""
    tokens = [*"abcdefghijklmnopqrstuvwxyz", "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
    tokenizer.chat_template = "{{ messages[0].content }}"
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokens), **shape)).save_pretrained(folder)


def ask(work, *requests):
    return [reply.text for reply in work.replies.ask(work.template("name_group"), requests)]


def store_without_revision(work, request, model_name=None):
    """As the first release stored a reply."""
    model, settings = work.models.language_model(), work.settings
    key = digest(settings.llm, settings.llm_url, asdict(request))
    calls.save_call(work.session, 0, key, model_name or model.name, "name_group", request, Reply(STORED))
    work.record_model("language model", model)


@pytest.fixture
def local(session, tmp_path):
    save_checkpoint(tmp_path / "chat", seed=0)
    return Work(session, Settings(llm=f"local:{tmp_path / 'chat'}", device="cpu"), ModelCache(), SILENT, 0)


def test_an_overwritten_checkpoint_is_asked_afresh(local, tmp_path):
    first = ask(local, HELLO)
    assert ask(local, HELLO, HELLO) == first * 2
    assert len(calls.call_ids(local.session)) == 1
    save_checkpoint(tmp_path / "chat", seed=1)
    assert ask(local, HELLO) != first
    assert len(calls.call_ids(local.session)) == 2


def test_a_reply_without_a_revision_serves_until_the_checkpoint_is_overwritten(local, tmp_path):
    store_without_revision(local, HELLO)
    store_without_revision(local, GOODBYE)
    assert ask(local, HELLO) == [STORED]
    save_checkpoint(tmp_path / "chat", seed=1)
    assert ask(local, HELLO) != [STORED]
    # By now the session has recorded the new revision too.
    assert ask(local, GOODBYE) != [STORED]


def test_a_reply_without_a_revision_does_not_pass_for_another_models(local):
    """The name `local` stands for one model on a CPU, and for another on a large GPU."""
    store_without_revision(local, HELLO, model_name="local:another")
    assert ask(local, HELLO) != [STORED]


def test_a_servers_reply_without_a_revision_is_not_paid_for_again(session, chat_server):
    work = Work(session, Settings(**chat_server.settings), ModelCache(), SILENT, 0)
    store_without_revision(work, HELLO)
    assert ask(work, HELLO, GOODBYE, GOODBYE) == [STORED, "Yes.", "Yes."]
    assert chat_server.prompts("") == ["goodbye"]
    work.replies.max_tokens = 1
    assert work.replies.affordable([HELLO, GOODBYE, Request(HELLO.messages, 9)]) == 2
