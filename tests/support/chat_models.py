"""Tiny chat models with seeded weights."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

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
