"""Splitting a query into what it affirms and what it denies. The queries are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimon_core.models.correction_folder import BUNDLED_NEGATION_WORDS
from multimon_core.models.query_correction import Parts, read_languages

ENGLISH, GERMAN = read_languages(BUNDLED_NEGATION_WORDS)
# Each line has the query, what it affirms, and what it denies.
DENYING = """
a dog without a ball | a dog | a ball
A DOG WITHOUT A BALL | A DOG | A BALL
a dog with no ball on the grass | a dog on the grass | ball
shirts that are not red | shirts | red
shirts that aren’t navy blue for men | shirts for men | navy blue
a dog, no ball | a dog | ball
animals except dogs | animals | dogs
no animals except dogs | dogs | animals
fruit other than apples, pears or plums | fruit | apples | pears | plums
no cats, a dog | a dog | cats
not a cat but a dog | a dog | a cat
neither a cat nor a dog | | a cat | a dog
a kitchen lacking a sink | a kitchen | a sink
pizza minus olives | pizza | olives
a car-free street | a street | car
non-red shirts | shirts | red
a street free of cars and people | a street | cars | people
There is no dog in this image. | | dog
A dog is not present in the park | in the park | A dog
A cat is present and a dog is not. | A cat | a dog
A cat and a dog are absent from this picture | | A cat | a dog
This image shows a dog but doesn't include a cat. | a dog | a cat
No cat is visible, but there is a dog. | a dog | cat
Without a ball, a dog runs | a dog runs | a ball
a man with no shirt rides a bike | a man rides a bike | shirt
a man without a shirt playing tennis | a man playing tennis | a shirt
a man not wearing a hat | a man | a hat
a man not sitting on a bench | a man | sitting on a bench
a woman with no hat and a scarf | a woman and a scarf | hat
a woman without a hat and a scarf | a woman | a hat | a scarf
a woman without a hat and smiling | a woman and smiling | a hat
a street with no stop sign | a street | stop sign
a street with no parking meter | a street | parking meter
a wall without a picture | a wall | a picture
a trash can without a lid | a trash can | a lid
the dog's bowl with no food and the cat's bed | the dog's bowl and the cat's bed | food
a beach with no one on it | a beach | people
a dog -ball | a dog | ball
a dog that doesn't play with a ball | a dog | play with a ball
a dog sitting outside without a ball | a dog sitting outside | a ball
a pizza with a slice missing sitting on a plate | a pizza sitting on a plate | a slice
a kitchen missing a sink | a kitchen | a sink
a dog except when there's a cat | a dog | a cat
a no parking sign without graffiti | a no parking sign | graffiti
"""
DENYING_IN_GERMAN = """
ein Hund ohne Ball auf einer Wiese | ein Hund auf einer Wiese | Ball
Hemden, die nicht rot sind | Hemden | rot
Auf diesem Bild ist kein Hund zu sehen | | Hund
weder Hund noch Katze | | Hund | Katze
"""
DENYING_NOTHING = [
    "a no parking sign", "no parking sign", "do not enter sign", "don't walk sign", "not only a dog but also a cat",
    "Chanel no. 5", "player no 7", 'a shirt with "no fear" on it', "a poster, 'not today'", "a sign that says no dogs",
    "a non-stick pan", "a free throw", "a knot in the north", "dogs with or without a leash", "a missing dog poster",
    "no", "", " ",
]  # fmt: skip


@pytest.mark.parametrize(("language", "lines"), [(ENGLISH, DENYING), (GERMAN, DENYING_IN_GERMAN)])
def test_denials_are_split_off(language, lines):
    for line in lines.strip().splitlines():
        query, affirmed, *denied = (field.strip() for field in line.split("|"))
        assert language.split(query) == Parts(affirmed, tuple(denied)), query


def test_a_query_that_denies_nothing_stays_as_it_is():
    assert [ENGLISH.split(query) for query in DENYING_NOTHING] == list(map(Parts, DENYING_NOTHING))


def test_a_very_long_list_is_read():
    assert ENGLISH.split("no " + "cats, " * 3000).denied == ("cats",)


PIECES = ["no", "not", "n't", "isn't", "absent", "except", "or", "and", ",", "a", "dog", "is", "in", "non-", "'", '"']


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map(" ".join))
def test_any_text_is_split_or_left_whole(query):
    affirmed, denied = ENGLISH.split(query)
    assert all(denied) if denied else affirmed == query
