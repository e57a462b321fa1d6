import random
from collections import Counter
from types import SimpleNamespace

import pytest

from multimon_core.english import (
    REWRITES,
    SenseCheck,
    control_for,
    is_contrast,
    main_things,
    statements,
    unrelated_swaps,
)
from multimon_core.english.sense import Objection
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.generation.edit_writer import recipes_for
from multimon_core.pairs.generation.writer import Examples
from multimon_core.text.edits import Edit

NO_CORPUS = SenseCheck([])
REWRITE = {rewrite.kind: rewrite for rewrite in REWRITES}


def variant(recipe, text, sense=NO_CORPUS):
    found = sense.variant(REWRITE.get(recipe) or Edit(*recipe.split("/")), text)
    return found and found.text


@pytest.mark.parametrize(
    ("text", "thing"),
    [
        ("The delivery van brakes for a cyclist.", "delivery van"),
        ("a photo of a hot dog, studio lighting", "hot dog"),
        ("A group of tourists waits by a fountain.", "tourists"),
        ("Slowly, an old ferry leaves the harbour.", "ferry"),
    ],
)
def test_the_main_thing_is_swapped_whole(text, thing):
    first = main_things(text)[0]
    assert text[first.start : first.end] == thing
    swaps = unrelated_swaps(text, 4)
    assert swaps == unrelated_swaps(text, 4)
    assert len(set(swaps)) == 4
    assert all(swapped.endswith(text[first.end :]) and thing.split()[0] not in swapped.split() for swapped in swaps)


def test_a_control_agrees_in_number_and_article():
    for seed in range(20):
        assert control_for("Two goats are grazing.", random.Random(seed)).split()[1].endswith("s")
        article, noun, *_ = control_for("An owl sleeps.", random.Random(seed)).split()
        assert article == ("An" if noun[0] in "aeiou" else "A")


@pytest.mark.parametrize("text", ["quickly", "一只猫在沙发上", "Ein Hund läuft.", "İ \ud800 7 %", "very " * 300])
def test_odd_texts_still_get_a_control_and_crash_nothing(text):
    assert len(set(unrelated_swaps(text, 3)) - {text}) == 3
    assert [variant(kind, text) for kind in REWRITE] == [None] * 3


def test_a_text_without_words_has_no_control():
    assert (unrelated_swaps("...", 2), control_for("", random.Random(0))) == ([], None)


@pytest.mark.parametrize(
    ("recipe", "text", "expected"),
    [
        ("man/woman", "A man ties his shoes.", "A woman ties her shoes."),
        ("girl/boy", "A girl pulls her sled behind her.", "A boy pulls his sled behind him."),
        ("man/woman", "A man hands a child his hat.", None),
        ("two/three", "Two goats are grazing.", "Three goats are grazing."),
        ("two/one", "Two goats are grazing.", None),
        ("two/one", "A waiter carries two plates.", "A waiter carries one plate."),
        ("two/three", "Two goats look at each other.", None),
        ("right/one", "A tram waits on the right side.", None),
        ("up/down", "A goat climbs up the hill.", "A goat climbs down the hill."),
        ("down/up", "A tram rolls down the avenue.", None),
        ("down/up", "The tram slows down.", None),
        ("left/middle", "A van in the left lane passes a bus in the right lane.", None),
        (
            "left/right",
            "The van turns left because the bridge is shut.",
            "The van turns right because the bridge is shut.",
        ),
        ("stops/accelerates", "The van stops because the bridge is shut.", None),
        ("red/blue", "There are no red boats in the bay.", None),
        ("negation", "A farmer is carrying a bucket.", "A farmer is not carrying a bucket."),
        ("negation", "A clown with a hat", "A clown without a hat"),
        ("negation", "A clown with a hat on his head", None),
        ("swapped roles", "A fox is chasing an old goose.", "An old goose is chasing a fox."),
        ("swapped roles", "A girl is standing next to a boy.", None),
        ("swapped attributes", "A red cup on an orange plate.", "An orange cup on a red plate."),
    ],
)
def test_a_change_is_made_with_its_agreement_or_not_at_all(recipe, text, expected):
    assert variant(recipe, text) == expected


def test_a_large_corpus_tells_what_goes_together():
    said = Counter({"A brown goat eats.": 500, "A white goat eats.": 500, "A green door shuts.": 500})
    said |= {"A green goat eats.": 1, "A man with a beard sings.": 300, "A woman sings.": 300}
    sense = SenseCheck(list(said.elements()))
    assert variant("brown/white", "A brown goat sleeps.", sense) == "A white goat sleeps."
    assert sense.objection(("A brown goat sleeps.", "A green goat sleeps.")) == Objection.UNHEARD_OF
    bearded = "A man with a beard sings.", "A woman with a beard sings."
    assert sense.objection(bearded, in_corpus_words=False) == Objection.CONTEXT


def test_a_reason_is_parted_into_statements_that_stand_alone():
    assert statements("The ferry turns back because the sea is rough") == ("The ferry turns back.", "The sea is rough.")
    assert statements("The ferry turns back because it is too heavy") == ("The ferry turns back.",)


def test_only_edits_that_change_the_picture_are_tried():
    edits = ["left/right", "guitar/violin", "hund/katze", "near/complete", "street/road", "drives/slows", "left/two"]
    assert [edit for edit in edits if is_contrast(Edit(*edit.split("/")))] == edits[:3]


def test_a_category_draws_on_its_kind():
    def recipes(name, *edits):
        pairs = [SimpleNamespace(edit=edit) for edit in edits]
        return recipes_for(Examples(SimpleNamespace(name=name, kind=CategoryKind.FOUND), [], pairs, []))

    assert Edit("green", "red") in recipes("colour", "red → blue")
    assert recipes("swapped roles (probe)") == recipes("Who does what", "dog ⇄ cat") == [REWRITE["swapped roles"]]
