"""Tiny chat models with seeded weights, of the kinds that cannot share one sequence."""

import pytest
import torch

from multimon_core.models.language.local import is_strong
from multimon_core.models.language.transcripts import Transcriber
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_core.text.chat import Reply, Request
from support.chat_models import KINDS, WORDS, saved, tokenizer


def opened(folder, cache=None, **settings):
    return Models(Settings(llm=f"local:{folder}", device="cpu", **settings), cache or ModelCache())


def replies(models, *requests):
    return [reply for _, reply in models.language_model().complete(requests, SILENT)]


def asking(text, limit=5, **options):
    return Request([{"role": "user", "content": text}], limit, **options)


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setattr("multimon_core.models.language.local.writing_dtype", lambda _: torch.float32)


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_of_a_batch_gets_what_the_library_writes_for_it_alone(kind, tmp_path):
    plain, models = saved(tmp_path, kind), opened(tmp_path)
    requests = [asking("a b c d e f g"), asking("a b x", 2), asking("k l")]
    for request, reply in zip(requests, replies(models, *requests), strict=True):
        ids = torch.tensor([[WORDS.index(word) for word in request.messages[0]["content"].split()]])
        alone = plain.generate(ids, max_new_tokens=request.max_tokens, do_sample=False)[0, ids.shape[1] :].tolist()
        assert reply.text.replace(" ", "") == "".join(WORDS[token] for token in alone if token)
        assert (reply.reply_tokens, reply.cut_off) == (len(alone), alone[-1] != 0)
    first, second = (asking("a b", temperature=2.0, seed=seed) for seed in (1, 2))
    together = replies(models, first, second)
    assert together[1] == replies(models, second)[0] != together[0]
    assert not is_strong(models.language_model_name())


@pytest.mark.parametrize("kind", ["qwen3_5", "lfm2"])
def test_it_also_writes_in_8_bits(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("multimon_core.models.language.local._QUANTIZED_PARAMETERS", 0)
    saved(tmp_path, kind)
    assert all(reply.text for reply in replies(opened(tmp_path), asking("a b c d e f g"), asking("k l")))


def test_thinking_is_a_switch_and_a_template_needs_no_system_role(tmp_path):
    saved(tmp_path, "lfm2")
    cache, request = ModelCache(), Request([{"role": "system", "content": "a"}, {"role": "user", "content": "b"}], 1)
    revisions, written = set(), []
    for thinking in (False, True):
        models = opened(tmp_path, cache, thinking=thinking)
        revisions.add(models.language_model().revision)
        written += replies(models, request)
    assert [(reply.prompt_tokens, bool(reply.answer)) for reply in written] == [(2, True), (3, False)]
    assert len(revisions) == 2


def test_a_closing_tag_that_is_a_special_token_still_ends_the_thinking():
    written = [WORDS.index(word) for word in ("x", "</think>", "y", "<eos>")]
    assert Reply(Transcriber(tokenizer()).reply([WORDS.index("a")], written)).answer == "y"
