import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.compute.stats import paraphrase_percentile, wilson
from multimon_core.text.strings import guard_cell, inert, shortened, unguard_cell
from multimon_core.text.words import changed_spans, family


@pytest.mark.parametrize(
    ("first", "second", "changed"),
    [
        ("A bus going up the hill", "The bus is going DOWN a hill.", (["up"], ["DOWN"])),
        ("A cat playing", "A cat not playing", ([], ["not"])),
        ("It is -5 outside, 1.5 m deep", "It is 5 outside, 15 m deep", (["-5", "1.5"], ["5", "15"])),
        ("A dog", "The dog", (["A"], ["The"])),
        ("赤い車", "青い車", (["赤"], ["青"])),
    ],
)
def test_changed_words(first, second, changed):
    spans = changed_spans(first, second)
    assert tuple([text[a:b] for a, b in found] for text, found in zip((first, second), spans, strict=True)) == changed


def test_a_family_ignores_wording_but_not_the_difference():
    stairs = family("A man rides up.", "A man rides down.")
    assert stairs == family("The man is riding down", "the man is riding up")
    assert stairs != family("A woman rides up.", "A woman rides down.")
    assert family("a dog", "dogs") != family("a dog", "the dog")


@settings(derandomize=True, database=None)
@given(st.text("'=+-@\t\r a1") | st.text())
def test_a_guarded_cell_is_no_formula_and_comes_back(text):
    assert not guard_cell(text).lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert unguard_cell(guard_cell(text)) == text


def test_inert_text_keeps_its_length_and_loses_its_controls():
    assert inert("a\x1b[2J\x9b\n\u202eé") == "a␛[2J\ufffd \ufffdé"


def test_wilson_interval():
    assert wilson(8, 10) == pytest.approx({"rate": 0.8, "low": 0.4902, "high": 0.9433, "n": 10}, abs=1e-4)
    assert wilson(0, 0) == {"rate": None, "low": 0, "high": 1, "n": 0}
    assert wilson(7, 7)["high"] == 1


def test_a_percentile_is_taken_among_paraphrases_of_like_length():
    paraphrases = [(3, 0.8)] * 80 + [(20, 0.98)] * 80
    assert paraphrase_percentile(paraphrases, 3, 0.9) == 1
    assert paraphrase_percentile(paraphrases, 20, 0.9) == 0


def test_a_text_that_is_cut_says_so():
    assert [shortened(text, 5) for text in ("", "tabby", "tabby cat")] == ["", "tabby", "tabb…"]
