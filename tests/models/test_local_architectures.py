"""Tiny chat models with seeded weights, of the kinds that cannot share one sequence."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from multimon_core.models.language.local import is_strong
from multimon_core.models.language.transcripts import Transcriber
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_core.text.chat import Reply, Request

WORDS = ["<eos>", "<think>", "</think>", "?", *"abcdefghijklmnopqrstuvwxyz"]
TEMPLATE = (
    "{% for turn in messages %}{% if turn.role == 'system' %}{{ raise_exception('System role not supported') }}"
    "{% endif %}{{ turn.content }} {% endfor %}{% if enable_thinking %}<think>{% endif %}"
)
SIZES = {"vocab_size": len(WORDS), "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3, "eos_token_id": 0}
QWEN = SIZES | {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32}
QWEN |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2, "linear_num_value_heads": 4}
VISION = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
KINDS = {
    "qwen3_5_text": QWEN,
    # As it is published, with a vision tower.
    "qwen3_5": {"text_config": QWEN, "vision_config": VISION},
    "lfm2": SIZES | {"layer_types": ["conv", "full_attention"], "tie_word_embeddings": False},
    "mistral": SIZES | {"sliding_window": 4},
}


def tokenizer():
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.add_special_tokens(["<think>", "</think>"])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<eos>", chat_template=TEMPLATE)


def saved(folder, kind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **KINDS[kind])
    auto = transformers.AutoModelForImageTextToText if kind == "qwen3_5" else transformers.AutoModelForCausalLM
    model = auto.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return model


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
