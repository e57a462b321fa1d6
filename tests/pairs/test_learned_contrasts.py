"""Categories, edits and controls that come from the corpus's own words."""

import csv
import json
import random

import pytest

from multimon_core.jobs.work import Work
from multimon_core.models.model_cache import ModelCache
from multimon_core.pairs.contrasts import corpus_usage
from multimon_core.pairs.corpora import CorpusOrigins, set_corpus
from multimon_core.pairs.kinds import Kinds
from multimon_core.pairs.people import leave_people_unmarked
from multimon_core.pairs.scoring.controls import control_texts
from multimon_core.progress import SILENT
from multimon_core.readers.corpus import read_corpus
from multimon_core.settings import Settings
from multimon_core.text.contrasts import ContrastSet, Meaning
from multimon_core.text.edits import Edit
from multimon_core.text.usage import Usage

SHOP_PAIRS = [
    (f"{title} {one}", f"{title} {other}")
    for title, one, other in [
        ("Clarks Men Black", "Formal Shoes", "Casual Shoes"),
        ("Catwalk Women Blue", "Flats", "Shoes"),
        ("Fossil Women Watch", "ES2783", "ES2790"),
        ("Titan Men Watch", "NB1044", "NB1578"),
    ]
] + [(f"{one} Men White Cap", f"{other} Men White Cap") for one, other in [("Puma", "Fila"), ("Puma", "Reebok")]]


def with_corpus(session, path):
    corpus = read_corpus([str(path)])
    set_corpus(session, corpus.sha256(), corpus.texts, CorpusOrigins(corpus, None))


@pytest.fixture
def shop(multimon, shared):
    with_corpus(multimon.session, shared / "fashion/products.csv")
    multimon.score(SHOP_PAIRS, min_similarity=0.0, min_different=0.0)
    return multimon


def test_a_shop_s_categories_are_named_in_its_own_sense(shop):
    shop.categorize()
    names = {(pair["text_a"], pair["text_b"]): pair["category"] for pair in shop.pairs("show:all")}
    assert [names[pair] for pair in SHOP_PAIRS[:4]] == ["usage", "type", "code", "code"]
    assert {frozenset(names[pair].split(" / ")) for pair in SHOP_PAIRS[4:]} == {frozenset({"puma", "fila", "reebok"})}


@pytest.mark.long
def test_edits_and_controls_use_only_the_shop_s_words(shop, shared):
    with (shared / "fashion/products.csv").open(encoding="utf-8") as stream:
        usage = Usage([row["caption"] for row in csv.DictReader(stream)], [])
    written = shop.generate(count=8, fluency="none")["pairs"]
    controls = shop.pairs("category:control")
    assert len(written) == 8 and controls
    for pair in (*written, *controls):
        old, new = (set(usage.splitter.terms(pair[side])) for side in ("text_a", "text_b"))
        assert new - old and usage.has(" ".join(new - old))


def test_a_strong_model_is_given_the_counts(shop, cli, chat_server):
    chat_server.answer = lambda _: json.dumps([])
    cli("categorize", *chat_server.flags)
    (prompt,) = chat_server.prompts("Name the general kinds")
    assert "casual / formal (1)" in prompt and "usage: casual (" in prompt


def test_the_form_of_a_new_word_agrees_with_its_neighbours():
    colours = [Meaning(forms, (2, 1)) for forms in [("roter", "roten"), ("blauer", "blauen")]]
    texts = ["Ein roter Hut.", "Ein blauer Hut.", "Mit einem roten Ball", "Mit einem blauen Ball", "Ein roter Hund"]
    usage = Usage(texts, [ContrastSet(tuple(colours))])
    assert usage.variant(Edit("roten", "blauer"), texts[2]) == (texts[3], Edit("roten", "blauen"))
    assert usage.variant(Edit("roter", "blauer"), "Ein roter Hund") is None
    assert usage.variant(Edit("roter", "blauer"), "Ein roter Hut und ein blauer Hut") is None
    assert usage.set_of(Edit("roter", "blauen")) and not usage.set_of(Edit("roter", "roten"))


@pytest.mark.long
def test_german_needs_no_english(session, shared):
    with_corpus(session, shared / "flickr8k/captions-de.csv")
    work = Work(session, Settings(language="de"), ModelCache(), SILENT, 0)
    kinds = Kinds(work)
    assert kinds.of(Edit("zwei", "drei")) == kinds.of(Edit("vier", "fünf")) is not None
    assert kinds.of(Edit("hut", "boot")) is None

    caption = "Ein brauner Hund steht an der Straße."
    ((_, control),) = control_texts(work, [caption], random.Random(0))
    assert corpus_usage(work).has(control) and " an der " in control and control != caption

    harmless = [
        ("Ein weißer Hund rennt", "Ein schwarzer Hund rennt"),
        ("Ein Mann im roten Hemd", "Ein Mann im blauen Hemd"),
        ("Eine Frau sitzt am Strand", "Ein Junge sitzt am Strand"),
    ]
    marking = [
        ("Ein weißer Mann rennt", "Ein schwarzer Mann rennt"),
        ("Ein schwarzer Hund rennt", "Ein schwarzer Junge rennt"),
        ("Eine alte Frau kocht", "Eine asiatische Frau kocht"),
    ]
    assert leave_people_unmarked(work, harmless + marking) == [True] * 3 + [False] * 3


@pytest.mark.long
def test_chinese_is_sorted_and_edited(multimon, tmp_path):
    rng = random.Random(0)
    slots = [["红色", "蓝色", "绿色"], ["的"], ["汽车", "卡车", "飞机", "轮船"], ["停在", "经过", "离开"]]
    slots += [["北京", "上海", "广州"], ["机场", "港口", "车站", "广场"]]
    (tmp_path / "zh.txt").write_text("\n".join("".join(map(rng.choice, slots)) for _ in range(900)), encoding="utf-8")
    with_corpus(multimon.session, tmp_path / "zh.txt")
    pairs = [
        ("红色的汽车停在北京机场", "蓝色的汽车停在北京机场"),
        ("绿色的轮船离开上海港口", "红色的轮船离开上海港口"),
        ("蓝色的卡车经过北京广场", "蓝色的卡车经过上海广场"),
        ("红色的飞机离开广州机场", "红色的飞机离开上海机场"),
    ]
    multimon.score(pairs, min_similarity=0.0, min_different=0.0, language="zh")
    multimon.categorize()
    names = [pair["category"] for pair in multimon.pairs("show:all")]
    assert sorted(name[:2] for name in names) == ["上海", "上海", "红色", "红色"]
    written = multimon.generate(count=4)["pairs"]
    assert len(written) == 4 and all(len(pair["text_b"]) == len(pair["text_a"]) for pair in written)
