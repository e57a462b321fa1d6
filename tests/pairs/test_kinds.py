import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.english import alternatives, kind_name_of, kind_of, lexicon, possible_edits
from multimon_core.english.lexicon import Inflection, NounClass, Part
from multimon_core.text.edits import Edit


def test_the_lexicon_knows_forms_classes_and_opposites():
    assert [lexicon.base_form(word, Part.VERB) for word in ("rode", "stopping", "giraffe")] == ["ride", "stop", None]
    forms = [lexicon.inflect("swim", Part.VERB, form) for form in (Inflection.S, Inflection.ING, Inflection.PAST)]
    assert forms == ["swims", "swimming", "swam"]
    plurals = [lexicon.inflect(noun, Part.NOUN, Inflection.S) for noun in ("bus", "child", "woman", "sheep", "puppy")]
    assert plurals == ["buses", "children", "women", "sheep", "puppies"]
    assert list(lexicon.parts_of_speech("stops")) == [Part.VERB, Part.NOUN]
    assert lexicon.noun_class("giraffes") == NounClass.ANIMAL
    assert "vehicle" in lexicon.hypernyms("cars")
    assert "dry" in lexicon.antonyms("wet", Part.ADJECTIVE)


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        ("left → right", "side"),
        ("left → entered", "direction"),
        ("one → two", "number"),
        ("a dog → two dogs", "number"),
        ("15 → 40", "number"),
        ("orange → green", "colour"),
        ("orange → banana", "food"),
        ("stops → accelerates", "speed"),
        ("slows down → speeds up", "speed"),
        ("man → boy", "age"),
        ("men → women", "gender"),
        ("is wearing → isn't wearing", "negation"),
        ("dog ⇄ cat", "swapped roles"),
        ("red ⇄ wooden", "swapped attributes"),
        ("left ⇄ right", "side"),
        ("crimson → teal", "colour"),
        ("otter → badger", "animal"),
        ("guitar → trumpet", "musical instrument"),
        ("big → large", None),
        ("dog → poodle", None),
        ("stops → stopped", None),
        ("左 → 右", None),
    ],
)
def test_both_words_decide_the_kind(edit, name):
    kind = kind_of(Edit.parse(edit))
    assert (kind and kind.name) == name
    assert kind_of(Edit.parse(edit).reversed()) == kind


@pytest.mark.parametrize(
    ("first", "second", "edit"),
    [
        ("A van turns left by the old mill", "At the mill a van is turning right", "left → right"),
        ("The tram slows down near a school", "A tram speeds up close by the school", "slows down → speeds up"),
        ("A cook who is not smiling stirs soup", "A cook, smiling, stirs some soup", "not smiling → smiling"),
        ("A heron waits by the weir", "Four herons are waiting near a weir", "a heron → four herons"),
        ("Tea with a biscuit", "Tea without a biscuit", "with → without"),
        ("A red truck tows a blue car", "A blue car tows a red truck", "truck ⇄ car"),
        ("A red cup on a blue plate", "Here a blue cup sits on a red plate", "red ⇄ blue"),
        ("A red cup on a blue plate", "A blue cup on a red plate", "red ⇄ blue"),
    ],
)
def test_a_known_contrast_is_the_key_edit_with_no_model_asked(first, second, edit):
    assert [(str(option.edit), option.certain) for option in possible_edits((first, second))] == [(edit, True)]


def test_what_only_looks_like_a_contrast_is_left_to_the_verifier():
    for texts in [
        ("A ferry sails to the island at dawn", "At dawn a ferry full of people from town sails"),
        ("The crane is not moving today", "The crane is stopped for repairs and inspection"),
    ]:
        assert not any(option.certain for option in possible_edits(texts))


def test_alternatives_are_inflected_alike():
    assert [(kind.name, word) for kind, word in alternatives("men")] == [("gender", "women"), ("age", "boys")]
    assert [word for _, word in alternatives("left")] == ["right"]
    assert "standing" in [word for _, word in alternatives("sitting")]
    assert alternatives("") == alternatives("xyzzy") == []


def test_twins_and_probes_share_a_kind_s_name():
    assert kind_name_of("Speed") == kind_name_of("Speed control") != kind_name_of("Direction")
    assert kind_name_of("number") == kind_name_of("numbers (probe)")
    assert kind_name_of("position") == kind_name_of("spatial relations (probe)")
    assert kind_name_of("Type of tool") == kind_name_of("tools")
    assert kind_name_of("!!") != kind_name_of("??")


_TEXTS = st.lists(st.sampled_from(["no", "not", "left", "right", "the", "longer", "-", "İ", "2"]) | st.text(max_size=4))


@settings(derandomize=True, database=None)
@given(_TEXTS, _TEXTS)
def test_any_two_texts_can_be_compared(first, second):
    for option in possible_edits((" ".join(first), " ".join(second))):
        assert Edit.parse(str(option.edit)) == option.edit
        assert kind_of(option.edit) == kind_of(option.edit.reversed())
