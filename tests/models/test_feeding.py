"""The fast ways to read, tokenize and cache give what the plain ways give."""

import random
import string

import numpy as np
import open_clip
import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.bench.made_up import clip_tokenizer
from multimon_core.config.paths import cache_folder
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.models.encoders import clip, siglip
from multimon_core.models.encoders import open_clip as open_clip_family
from multimon_core.models.encoders.tokenizing import cut_to
from multimon_core.models.key_index import key_of
from multimon_core.models.vector_file import vector_file
from multimon_core.readers.corpus import sameness_keys
from multimon_core.settings import Settings
from multimon_core.text.strings import sameness_key
from support.made_up import HOSTILE

TEXTS = [
    *SAMPLE_CAPTIONS.read_text().splitlines()[::8],
    *(text.replace("\0", "") for text in HOSTILE),
    *(
        "",
        " ",
        "...",
        "DON'T  stop,2 go!",
        "a &amp; b &lt;3",
        "café 犬 🚗",
        "a</s>b <unk> <|endoftext|> c",
        "word " * 200,
    ),
]


def test_siglip_s_tokens_are_the_library_s():
    tokenizer = transformers.AutoTokenizer.from_pretrained(Settings.encoder)
    assert siglip.batch_tokenizer(tokenizer, 64)(TEXTS).each() == cut_to(
        tokenizer, [text.lower() for text in TEXTS], 64
    )


def test_clip_s_tokens_are_both_libraries():
    tokenizer = clip_tokenizer()
    assert clip.batch_tokenizer(tokenizer, 77)(TEXTS).each() == cut_to(tokenizer, TEXTS, 77)
    tokenizer = open_clip.get_tokenizer("ViT-B-32")
    rows = open_clip_family.batch_tokenizer(tokenizer)(TEXTS).each()
    ours = [[*tokens.ids, *[0] * (77 - len(tokens.ids))] for tokens in rows]
    assert ours == tokenizer(TEXTS).tolist()


def test_any_word_is_merged_as_open_clip_merges_it():
    tokenizer, rng = open_clip.get_tokenizer("ViT-B-32"), random.Random(0)
    alphabets = [string.ascii_letters + string.digits + string.punctuation, "ab", "!.-", "aeh's"]
    words = ["".join(rng.choices(rng.choice(alphabets), k=rng.randint(1, 25))) for _ in range(2000)]
    assert [list(tokens.ids[1:-1]) for tokens in open_clip_family.batch_tokenizer(tokenizer)(words).each()] == [
        tokenizer.encode(word) for word in words
    ]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.text(st.sampled_from("aB1 .,;:!?-\té"), max_size=9), max_size=5))
def test_texts_are_the_same_in_bulk_as_one_by_one(texts):
    assert sameness_keys(texts) == [sameness_key(text).encode() for text in texts]


@pytest.mark.parametrize("damage", ["none", "runs scrambled", "keys cut short", "vectors cut short"])
def test_a_key_finds_its_own_vector_or_none(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    keys = [key_of(b"%d" % number) for number in range(40_000)]
    vectors, folder = np.arange(2.0 * len(keys), dtype=np.float32).reshape(-1, 2), cache_folder("vectors")
    with vector_file("cache", 2) as stored:
        stored.add(keys[:35_000], vectors[:35_000])
        assert stored.rows_of(keys[34_999:35_001]).tolist() == [34_999, -1]
    if damage == "runs scrambled":
        (run,) = folder.glob("*.runs/*")
        run.write_bytes(run.read_bytes()[::-1])
    elif damage != "none":
        path = folder / ("cache-2.ids" if damage == "keys cut short" else "cache-2.f32")
        path.write_bytes(path.read_bytes()[:100_003])
    with vector_file("cache", 2) as stored:
        absent = np.flatnonzero(stored.rows_of(keys) < 0)
        assert (len(absent) == 5000) == (damage == "none")
        stored.add([keys[at] for at in absent[::-1]], vectors[absent[::-1]])
        rows = stored.rows_of(keys)
    assert (np.fromfile(folder / "cache-2.f32", np.float32).reshape(-1, 2)[rows] == vectors).all()
