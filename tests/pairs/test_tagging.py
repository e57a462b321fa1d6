import pytest

from multimon_core.english import main_things
from multimon_core.english.lexicon import Part, base_form
from multimon_core.english.tagging import Tag, tag


def tag_of(marked):
    """Of the word after the star."""
    return next(token.tag for token in tag(marked.replace("*", "")) if token.start == marked.index("*"))


def test_a_word_is_tagged_by_its_context():
    tags = [token.tag for token in tag("The tram stops near two bus stops.") if token.text == "stops"]
    assert tags == [Tag.VERB_S, Tag.PLURAL]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("A man and a woman *walk", Tag.VERB),
        ("A girl and her pony *stand by a gate", Tag.VERB),
        ("A sailor in a cap and a tall boy *dance on deck", Tag.VERB),
        ("Two boys in a field *run", Tag.VERB),
        ("Two girls, both in boots, *climb over a wall", Tag.VERB),
        ("A man and a woman *walks", Tag.VERB_S),
        ("A man in a hat and coat *walks by", Tag.VERB_S),
        ("A black and white dog *runs", Tag.VERB_S),
        ("A towel and a coat *rack", Tag.NOUN),
        ("Two men at a skate *park", Tag.NOUN),
        ("Two women by a bus *stop", Tag.NOUN),
    ],
)
def test_a_verb_agrees_with_its_subject_however_far_off(marked, expected):
    assert tag_of(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("A desk with two computer *monitors", Tag.PLURAL),
        ("A room with a lamp, *bed and desk", Tag.NOUN),
        ("A stall next to *snow", Tag.NOUN),
        ("A crane by a brick *building", Tag.NOUN),
        ("An *orange and white kite", Tag.ADJECTIVE),
        ("An *orange and a pear", Tag.NOUN),
        ("The signal has turned *green", Tag.ADJECTIVE),
    ],
)
def test_things_and_colours_are_not_taken_for_something_else(marked, expected):
    assert tag_of(marked) == expected


def test_what_two_people_do_is_no_thing():
    assert [thing.noun for thing in main_things("A man and a woman walk")] == ["man", "woman"]


def test_a_verb_in_ed_is_not_the_past_of_a_shorter_one():
    assert [base_form(word, Part.VERB) for word in ("bed", "seed", "used")] == ["bed", "seed", "use"]
