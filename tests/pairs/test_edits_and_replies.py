import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.english.candidates import candidate_edits
from multimon_core.english.wording import substitute
from multimon_core.pairs.categorizing.replies import json_items, name_and_description, text_pairs, yes_or_no
from multimon_core.text.chat import Reply
from multimon_core.text.edits import Edit


@pytest.mark.parametrize(
    ("edit", "text", "edited"),
    [
        ("up → down", "Up the hill with a cup.", "Down the hill with a cup."),
        ("up → down", "A cup on a table", None),
        ("red → orange", "A red car", "An orange car"),
        ("old → young", "He met an old man", "He met a young man"),
        ("man → woman", "A man and a woman", None),
        ("wearing → not wearing", "A man wearing a hat", "A man not wearing a hat"),
        ("not wearing → wearing", "A man not wearing a hat", "A man wearing a hat"),
        ("wearing → not wearing", "A man not wearing a hat", None),
        ("in front of → behind", "A car in front of a bus", "A car behind a bus"),
        ("owl ⇄ dog", "A dog chases an owl", "An owl chases a dog"),
    ],
)
def test_applying_an_edit(edit, text, edited):
    assert substitute(Edit.parse(edit), text) == edited


@pytest.mark.parametrize(
    ("first", "second", "edits"),
    [
        ("A man is walking up stairs", "The man walks down the stairs", ["up → down"]),
        ("A cat playing", "A cat not playing", ["playing → not playing"]),
        ("A truck tows a car", "A car tows a truck", ["truck ⇄ car"]),
        ("A red bus at night", "A blue bus at noon", ["red → blue", "night → noon"]),
    ],
)
def test_candidate_edits(first, second, edits):
    assert [str(edit) for edit, _ in candidate_edits(first, second)] == edits


@pytest.mark.parametrize(
    ("text", "cut_off"),
    [
        ('[{"a": "going up", "b": "going down"}]', False),
        ('Sure!\n```json\n{"pairs": [{"A": "going up", "B": "going down"}]}\n```', False),
        ('<think>{"a": "no", "b": "never"}</think>[{"text_a": "going up", "text_b": "going down"}]', False),
        ('[{"a": "going up", "b": "going down"}, {"a": "one", "b": "tw', True),
        ('[{"a": "same", "b": "Same."}, {"a": 1, "b": null}, {"a": "going\\nup", "b": "going down"}]', False),
        ("1. **A:** going up\n**B:** going down", False),
        ("A: going up\nB: going down\n\nA: one\nB: tw", True),
    ],
)
def test_only_whole_usable_pairs_are_read(text, cut_off):
    assert text_pairs(Reply(text, cut_off=cut_off)) == [("going up", "going down")]


def test_names_and_verdicts():
    assert name_and_description(Reply("**Colour:** They differ. And", cut_off=True)) == ("Colour", "They differ.")
    assert name_and_description(Reply("I am sorry, but I cannot do this: no")) is None
    assert [yes_or_no(Reply(text)) for text in ("Yes.", "**no**", "Nobody knows")] == [True, False, None]


@settings(derandomize=True, database=None)
@given(st.lists(st.fixed_dictionaries({"a": st.text(), "b": st.text()}), max_size=4), st.integers(0, 300))
def test_a_reply_cut_anywhere_gives_a_prefix_of_its_items(items, cut):
    found = [item for item in json_items(Reply(json.dumps(items)[:cut])) if item]
    assert found == items[: len(found)]
    assert [item for item in json_items(Reply(json.dumps(items))) if item] == items
