"""How a scrape spreads its pairs, tested without models."""

from collections import Counter

import numpy as np
import pytest
import torch

from multimon_core.compute.vectors import UnitRows
from multimon_core.models.negation_words import negation_languages
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.scraping.base_rate import base_rate_of, base_rate_warning
from multimon_core.pairs.scraping.changes import Changes, LearnedKinds, differ_in_one_way
from multimon_core.pairs.scraping.one_place import one_place_pairs, start_frames
from multimon_core.pairs.scraping.ordering import priority_at, ranked, tier_of
from multimon_core.pairs.scraping.scrape import shuffled_rows
from multimon_core.pairs.scraping.shortlist import Shortlist, Topics
from multimon_core.pairs.scraping.varied_candidates import varied_pairs
from multimon_core.search.engines import find_pairs
from multimon_core.search.nearest import Tiling
from multimon_core.text.contrasts import ContrastSet, Meaning

MOVERS = ["goat", "tram", "camel", "jeep", "horse", "tractor"]
ODD_TEXTS = ["...", "猫が左にいる", "猫が右にいる", "word " * 3000, "the", "🙂 \x1b[31m"]


def topics_of(pairs):
    texts = [text for pair in pairs for text in pair]
    return Topics(texts, shuffled_rows(texts))


def in_ranked_order(pairs):
    tiers = [tier_of(pair, varied=True) for pair in pairs]
    return [pairs[position] for position in ranked(pairs, tiers, topics_of([pair.texts for pair in pairs]))]


def confirmed(template, first, second, severity, **fields):
    return Pair(template.format(first), template.format(second), 0.95, 0.99, True, "", severity=severity, **fields)


def test_the_base_rate_is_a_share_of_all_pairs():
    assert base_rate_of(101, 0.9, 505, 1.0)["rate"] == pytest.approx(0.1)
    assert base_rate_of(101, 0.9, 404, 0.8)["rate"] == pytest.approx(0.1)
    assert base_rate_of(1, 0.9, 0, 1.0) is None
    assert base_rate_warning(base_rate_of(101, 0.9, 505, 1.0)).startswith("10% of random pairs")
    assert base_rate_warning(base_rate_of(101, 0.9, 50, 1.0)) is None
    assert base_rate_warning(base_rate_of(2, 0.9, 1, 1.0)) is None


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("red bus turns right at night", True),
        ("red bus never turns left at night", True),
        ("red bus comes to rest at night", True),
        ("blue bus turns right at night", False),
        ("blue bus veers left at night", False),
        ("red bus stands by an old mill", False),
    ],
)
def test_one_way_is_one_short_stretch(second, expected):
    assert differ_in_one_way(["red", "bus", "turns", "left", "at", "night"], second.split()) == expected


def test_the_index_pairs_texts_that_differ_in_one_place():
    texts = ["A goat turns left at dawn.", "Soup boils over.", "The goat is turning right at dawn", "A goat eats hay."]
    assert one_place_pairs(start_frames(texts)).tolist() == [[0, 2]]
    # Two of them have no word but fillers, and so are equal.
    assert sorted(one_place_pairs(start_frames(ODD_TEXTS)).tolist()) == [[0, 4], [1, 2]]
    assert one_place_pairs(start_frames([])).shape == (0, 2)


def test_looking_further_finds_what_a_dense_cluster_crowds_out():
    rng = np.random.default_rng(0)
    matrix = np.eye(32)[[0] * 40 + [1, 1, 2, 3]] + rng.normal(0, 0.001, (44, 32))
    matrix[41, 4] = 0.3
    texts = [*(f"crowd{row}" for row in range(40)), "a heron wades", "one tall bird", "soup is hot", "soup is cold"]
    vectors, cpu = UnitRows(matrix), torch.device("cpu")
    closest = find_pairs(vectors, 0.9, cpu, limit=100).pairs
    pairs, cosines = varied_pairs(texts, shuffled_rows(texts), vectors, closest, 0.9, Tiling(cpu))
    assert [40, 41] not in closest.tolist()
    assert pairs[-1].tolist() == [40, 41]
    # The two soups differ in one place, but do not reach the threshold.
    assert cosines.min() >= 0.9
    assert len({*map(tuple, pairs.tolist()), *map(tuple, closest.tolist())}) == len(pairs) + len(closest)


def test_a_rare_topic_reaches_the_shortlist():
    pairs = [(f"A bus is {number} years old.", f"A bus is {number + 1} years old.") for number in range(50)]
    pairs.append(("A big heron turns left.", "A small heron turns right."))
    assert 50 in Shortlist(pairs, topics_of(pairs)).best(np.ones(51), 25)


def test_kinds_take_turns_and_the_most_severe_of_each_leads():
    contrasts = {("left", "right"): 0.99, ("up", "down"): 0.9, ("red", "green"): 0.8}
    pairs = [
        confirmed(f"A {mover} turns {{}}.", *words, severity - place / 100)
        for words, severity in contrasts.items()
        for place, mover in enumerate(MOVERS)
    ]
    order = in_ranked_order(pairs)
    for rows in (3, 6, 9):
        assert list(Counter(Changes([pair.texts for pair in order[:rows]]).kinds).values()) == [rows // 3] * 3
    assert order[0].severity == 0.99
    assert len({pair.text_a.split()[1] for pair in order[:6]}) == 6
    assert in_ranked_order(pairs[::-1]) == order
    assert in_ranked_order(order[:7]) == order[:7]


def test_a_text_is_not_repeated_near_the_top_and_simple_pairs_lead():
    hub = [confirmed("A {} kite over a lake.", "red", other, 0.99) for other in ("blue", "small", "paper")]
    scattered = Pair("A big goat turns left.", "A small goat veers right.", 0.95, 0.99, True, "", severity=0.9)
    simple = confirmed("A tram goes {}.", "up", "down", 0.7)
    assert in_ranked_order([scattered, simple, *hub])[1:3] == [simple, scattered]


def test_on_domain_pairs_come_first_and_priorities_stay_in_range():
    off = confirmed("A tram goes {}.", "up", "down", 0.99, on_domain=0.4)
    on = confirmed("A {} pot.", "red", "blue", 0.1, on_domain=0.6)
    assert in_ranked_order([off, on]) == [on, off]
    assert 4 > priority_at(0, tier_of(on, True)) > priority_at(10**6, tier_of(on, False)) > 2
    assert 2 > priority_at(0, tier_of(off, True)) > priority_at(10**6, tier_of(off, False)) > 0


def test_odd_texts_are_ranked():
    pairs = [Pair(first, second, 0.95, 0.99, True, "") for first in ODD_TEXTS for second in ODD_TEXTS if first < second]
    assert sorted(pair.texts for pair in in_ranked_order(pairs)) == sorted(pair.texts for pair in pairs)


def test_outside_english_the_kinds_are_the_corpus_own_contrasts():
    def contrast(*meanings):
        return ContrastSet(tuple(Meaning(tuple(forms.split()), (1,) * len(forms.split())) for forms in meanings))

    learned = LearnedKinds([contrast("zwei 2", "drei"), contrast("黑色", "白色")], *negation_languages("de"))
    pairs = [
        ("Zwei Hunde spielen.", "Drei Hunde spielen."),
        ("Zwei Hunde spielen.", "2 Hunde spielen."),
        ("一只黑色的狗", "一只白色的狗"),
        ("黑夜里的狗", "白天的狗"),
        ("Der Hund bellt.", "Der Hund bellt nicht."),
    ]
    assert Changes(pairs, learned).kinds == ["zwei / drei", "", "黑色 / 白色", "", "negation"]


def test_a_pair_that_differs_only_in_a_product_s_code_comes_last():
    titles = [f"Acme {colour} Lipstick {code}" for code in range(100, 1200) for colour in ("Red", "Pink")]
    code = confirmed("Acme Red Lipstick {}", "134", "131", 0.99)
    colour = confirmed("Acme {} Lipstick 134", "Red", "Pink", 0.3)
    assert ranked([code, colour], [1, 1], Topics(titles, shuffled_rows(titles))) == [1, 0]
    assert ranked([code, colour], [1, 1], topics_of([code.texts, colour.texts])) == [0, 1]
