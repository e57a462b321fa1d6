"""Tokenizers of the published kinds, made without a download."""

import io
import re
from pathlib import Path
from typing import Any

import open_clip
import sentencepiece
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from multimon_core.bench.made_up import bundled_captions

# The first ids of `word_tokenizer`.
PADDING, START, END, UNKNOWN = "<pad>", "<s>", "</s>", "<unk>"
IMAGE_TOKENS = ("<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>")
SPECIAL_TOKENS = (PADDING, START, END, UNKNOWN, *IMAGE_TOKENS)


def clip_tokenizer() -> Any:
    """CLIP's own for transformers, from the vocabulary that open_clip ships."""
    simple = open_clip.get_tokenizer("ViT-B-32")
    ends = {"<start_of_text>": "<|startoftext|>", "<end_of_text>": "<|endoftext|>"}
    vocabulary = {ends.get(token, token): number for token, number in simple.encoder.items()}
    return transformers.CLIPTokenizer(vocab=vocabulary, merges=list(simple.bpe_ranks), model_max_length=77)


def siglip_tokenizer(folder: Path) -> Any:
    """With pieces that are learned from the bundled captions."""
    learned = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text.lower() for text in bundled_captions()),
        model_writer=learned,
        vocab_size=1000,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(learned.getvalue())
    return transformers.SiglipTokenizer(str(folder / "spiece.model"))


def word_tokenizer(size: int, with_ends: bool) -> Any:
    """A token for each bundled word, and made-up ones up to `size`. Decoding and encoding again gives the same ids."""
    words = [*SPECIAL_TOKENS, *sorted(set(re.findall(r"\w+", " ".join(bundled_captions()).lower()))), ".", ","]
    words += [f"word{number}" for number in range(len(words), size)]
    numbers = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordLevel(numbers, UNKNOWN))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    if with_ends:
        ends = [(START, numbers[START]), (END, numbers[END])]
        tokenizer.post_processor = processors.TemplateProcessing(
            f"{START} $A {END}", f"{START} $A {END} $B {END}", ends
        )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=PADDING,
        bos_token=START,
        eos_token=END,
        unk_token=UNKNOWN,
        model_max_length=512,
        model_input_names=["input_ids", "attention_mask"],
    )
