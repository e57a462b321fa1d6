"""Seeded input and tokenizers of the published kinds, which need no data set and no download."""

import io
import random
import re
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import sentencepiece
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.media.pictures import Picture

_PHOTO_SIZE = (640, 480)
_DIMENSION = 768
# The first ids of `word_tokenizer`.
PADDING, START, END, UNKNOWN = "<pad>", "<s>", "</s>", "<unk>"
IMAGE_TOKENS = ("<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>")
SPECIAL_TOKENS = (PADDING, START, END, UNKNOWN, *IMAGE_TOKENS)


def bundled_captions() -> list[str]:
    return SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines()


def captions(count: int) -> list[str]:
    """Distinct ones, each from the opening of one bundled caption and the end of another."""
    rng, bundled = random.Random(0), [text.split() for text in bundled_captions()]
    made: dict[str, None] = {}
    while len(made) < count:
        made[" ".join(rng.choice(bundled)[: rng.randint(3, 7)] + rng.choice(bundled)[3:])] = None
    return list(made)


def pictures(folder: Path, count: int) -> list[Picture]:
    """JPEG files of a photo's size, each a different blur of colours. Those already in the folder are used again."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            rng = np.random.default_rng(number)
            colours = rng.normal(rng.uniform(0, 255, 3), rng.uniform(10, 100), (6, 8, 3))
            Image.fromarray(colours.clip(0, 255).astype(np.uint8)).resize(_PHOTO_SIZE).save(path)
    return [Picture(str(path)) for path in paths]


def vectors(count: int) -> Vectors:
    """Shaped like an encoder's, with a falling spectrum. A fifth are noisy copies, with cosines around 0.9."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((count, _DIMENSION), np.float32)
    copies = count // 5
    noise = rng.uniform(0.3, 0.7, (copies, 1)).astype(np.float32)
    rows[:copies] = rows[rng.integers(copies, count, copies)] + noise * rows[:copies]
    rows *= (np.arange(_DIMENSION, dtype=np.float32) + 8) ** -0.55
    return unit_rows(rng.permutation(rows))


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
