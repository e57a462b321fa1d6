"""What is spread over processes, or put off until it is needed, must come out as it would have."""

import random
import subprocess
import sys

import numpy as np
import pytest

from multimon_core.compute import process_pool
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.english import SenseCheck, things_named
from multimon_core.jobs.work import Work
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.edit_writer import _Application, _best_offer, _Offer
from multimon_core.pairs.scraping.changes import Changes
from multimon_core.pairs.scraping.one_place import one_place_pairs, start_frames
from multimon_core.pairs.scraping.shortlist import Shortlist, Topics
from multimon_core.progress import SILENT
from multimon_core.text.edits import Edit
from multimon_core.text.word_index import WordIndex
from multimon_core.text.words import families_of, words
from support.processes import wait_for

CAPTIONS = SAMPLE_CAPTIONS.read_text().splitlines()[:300]
PART_SIZES = (
    "pairs.scraping.shortlist._PAIRS_A_PART",
    "pairs.scraping.shortlist._TEXTS_A_PART",
    "pairs.scraping.changes._LINED_UP_A_PART",
    "pairs.scraping.one_place._TEXTS_A_PART",
    "english.sense._CAPTIONS_A_PART",
)


def all_that_is_spread(size):
    rng = random.Random(0)
    pairs = [(text, text.replace(rng.choice(text.split()), rng.choice(["red", "two", "dog"]), 1)) for text in CAPTIONS]
    texts = [text for pair in pairs for text in pair]
    usage = SenseCheck(texts)._usage
    return (
        Shortlist(pairs, Topics(texts, np.arange(len(texts)))).best(np.ones(len(pairs)), 100),
        Changes(pairs).kinds,
        one_place_pairs(start_frames(texts)).tolist(),
        usage._links,
        usage._captions_with,
        process_pool.in_parts(things_named, texts, size),
        process_pool.in_parts(families_of, pairs, size),
    )


def test_helpers_give_what_one_process_does(monkeypatch):
    alone = all_that_is_spread(10_000)
    assert all(map(any, alone))
    for name in PART_SIZES:
        monkeypatch.setattr(f"multimon_core.{name}", 37)
    monkeypatch.setattr(process_pool, "usable_cores", lambda: 3)

    def only_from_helpers(work, _progress=SILENT):
        wait_for(lambda: all(part.done() for part in work._parts))
        return [part.result() for part in work._parts]

    monkeypatch.setattr(process_pool.InParts, "results", only_from_helpers)
    assert all_that_is_spread(37) == alone


def test_a_helper_needs_no_heavy_library():
    modules = ", ".join(f"multimon_core.{name.rpartition('.')[0]}" for name in PART_SIZES)
    script = f"import sys, {modules}; print(sorted({{'torch', 'sklearn', 'scipy', 'pyarrow'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"[]\n"


def test_the_index_has_the_words_of_each_text():
    texts = [*CAPTIONS[:50], "", " A dog,a DOG;\ta\u00a0dog's -5 well-fed ", "黑色的狗 in Straße", "..."]
    index, found = WordIndex(texts), [{word.text for word in words(text)} for text in texts]
    for word in {"absent"}.union(*found):
        assert index.having(word).tolist() == [position for position, own in enumerate(found) if word in own]
    assert not len(WordIndex([]).having("dog"))


@pytest.mark.parametrize("count", [0, 1, 64, 65, 5000])
def test_shuffled_captions_come_once_each_and_the_luckiest_first(multimon, count):
    set_corpus(multimon.session, "numbers", [f"Caption {number}" for number in range(count)])
    pool = CaptionPool(Work(multimon.session, multimon.settings, multimon._runner.model_cache, SILENT, 0))
    given = list(pool.shuffled(np.arange(count), 0.5, np.random.default_rng(0)))
    assert sorted(caption for caption, _ in given) == sorted(pool.texts)
    assert given == sorted(given, key=lambda one: -one[1])


def test_only_captions_that_could_win_are_looked_at():
    looked_at = []

    def offer(name, *captions):
        def applications():
            for appeal, suits in captions:
                yield _Application(appeal)
                looked_at.append(appeal)
                if suits:
                    yield _Application(appeal, (name, str(appeal)))

        more = applications()
        return _Offer(Edit(name, ""), next(more), 0, more)

    offers = [offer("a", (9, False), (4, True)), offer("b", (7, False), (6, True), (5, True)), offer("c", (8, False))]
    assert _best_offer(offers, lambda one: one.best.appeal).best.texts == ("b", "6")
    assert (looked_at, len(offers)) == ([9, 8, 7, 6], 2)
