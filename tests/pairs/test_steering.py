import pytest

from multimon_core.english import Mentions, compose, keeps_parts, split_steering
from multimon_core.jobs.work import Work
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.generation.caption_pool import CaptionPool, with_thing
from multimon_core.pairs.steering.domain import Subdomain
from multimon_core.pairs.steering.state import Steering
from multimon_core.progress import Progress

DRIVING = [
    f"The car {action} because {reason}."
    for action in ("brakes", "slows down", "waits", "turns left", "speeds up", "changes lanes")
    for reason in ("the light is red", "traffic is heavy", "the road bends", "the lane ends", "a van pulls out")
] + ["The car waits because a pedestrian is crossing.", "The car drives on because there are no pedestrians."]


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


@pytest.fixture
def work(multimon):
    return Work(multimon.session, multimon.settings, multimon._runner.model_cache, Notes(), 0)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("pedestrians at night", ["pedestrians", "at night"]),
        ("cars, cyclists and pedestrians in traffic", ["cars or cyclists or pedestrians", "traffic"]),
        ("food and cooking", ["food or cooking"]),
        ("wild and farm animals", ["wild animals or farm animals"]),
        ("self-driving cars", ["self-driving cars"]),
        ("rock climbing", ["rock climbing"]),
        ("snowy roads", ["roads", "in the snow"]),
        ("snowy or rainy roads", ["roads", "in the snow or in the rain"]),
        ("night-time driving", ["driving", "at night"]),
        ("rainy weather", ["in the rain"]),
        ("Photos of dogs running on beaches", ["dogs", "running", "on a beach"]),
        ("buses at night or in the rain", ["buses", "at night or in the rain"]),
        ("streets without cars", ["streets", "no cars"]),
        *((odd, [odd]) for odd in ("???", "in", ", and", "夜の歩行者")),
    ],
)
def test_a_steering_text_is_split_into_parts_and_alternatives(text, parts):
    assert [str(part) for part in split_steering(text)] == parts


@pytest.mark.parametrize(
    ("text", "name", "affirmed"),
    [
        ("Two terriers play.", "dogs", True),
        ("A truck's door is open.", "trucks", True),
        ("A woman reads.", "people", True),
        ("A cat sleeps.", "dogs", False),
        ("There are no other cars or pedestrians.", "pedestrians", False),
        ("The crossing is clear of pedestrians.", "pedestrians", False),
        ("There aren't any pedestrians.", "pedestrians", False),
        ("A street without a bus.", "buses", False),
        ("The van is not moving because pedestrians cross.", "pedestrians", True),
        ("A boy with no hat feeds a dog.", "dogs", True),
    ],
)
def test_a_thing_is_named_by_a_narrower_word_but_not_by_denying_it(text, name, affirmed):
    assert Mentions(text).affirms(name) == affirmed


@pytest.mark.parametrize(
    ("caption", "steer", "composed"),
    [
        ("A dog catches a ball.", "snowy", "A dog catches a ball in the snow."),
        ("The van waits because the light is red", "at night", "The van waits at night because the light is red"),
        ("A boy, who is smiling, waves.", "at night", "At night, a boy, who is smiling, waves."),
        ("A dog catches a ball.", "at night on a beach", "A dog catches a ball on a beach at night."),
        ("A dog runs on a sunny day.", "at night", None),
        ("A dog runs in the snow.", "on a beach", None),
        ("A dog runs through a park.", "on a beach", None),
        ("A dog sleeps in a kitchen.", "in the rain", None),
        ("A dog runs on the sand.", "in the snow or in the rain", "A dog runs on the sand in the rain."),
        ("A dog catches a ball.", "with a hat", None),
        ("Ein Hund läuft über die Wiese.", "at night", None),
        ("...", "at night", None),
    ],
)
def test_a_setting_is_added_where_it_fits(caption, steer, composed):
    assert compose(caption, split_steering(steer)) == composed


@pytest.mark.parametrize(
    ("edited", "kept"),
    [
        ("A dog walks by a wall on a beach.", True),
        ("A cat runs by a wall on a beach.", False),
        ("No dog runs by a wall on a beach.", False),
        ("A dog runs by a wall off a beach.", False),
        ("A dog runs by a wall on a street.", False),
        ("A dog runs by a highway on a beach.", False),
    ],
)
def test_an_edit_has_to_leave_the_steered_parts_alone(edited, kept):
    assert keeps_parts(split_steering("dogs on a beach"), "A dog runs by a wall on a beach.", edited) == kept


def test_every_part_counts_against_what_is_usual_in_the_corpus(work):
    set_corpus(work.session, "driving", DRIVING)
    assert (Subdomain(work, "self-driving cars").scores(DRIVING) >= 0.5).all()
    assert (Subdomain(work, "pedestrians").scores(DRIVING) >= 0.5).tolist() == [False] * 30 + [True, False]
    both, one = "The car waits for a pedestrian at night.", "The car waits for a pedestrian at noon."
    at_night = Subdomain(work, "pedestrians at night")
    assert at_night.scores(DRIVING).max() < 0.5
    assert [score >= 0.5 for score in at_night.pair_scores([(both, both), (both, one)])] == [True, False]


def test_a_session_without_a_corpus_is_steered_too(work):
    scores = Subdomain(work, "cooking").scores(["A chef fries onions in a pan.", "A bus turns left.", "🙂"])
    assert (scores >= 0.5).tolist() == [True, False, False]
    pool = CaptionPool(work)
    pool.steer(Steering("dogs at night", avoid="cats"), [])
    assert (pool.texts, pool.subdomain.text) == ([], "dogs at night")


def test_a_shortage_is_reported_and_composed_captions_go_with_their_steering(work):
    set_corpus(work.session, "driving", DRIVING)
    pool = CaptionPool(work)
    pool.steer(Steering("pedestrians at night"), [])
    composed = "The car waits at night because a pedestrian is crossing."
    assert [pool.texts[position] for position in pool.holding("waits") if pool.on_domain[position]] == [composed]
    assert pool.corpus == DRIVING
    assert "0 of 32 (“pedestrians” in 1, “at night” in 0). Composed 1 more" in work.progress.notes[-1]

    for steering in (Steering("pedestrians at night", avoid="night"), Steering("pedestrians with umbrellas")):
        pool.steer(steering, [])
        assert (pool.texts, pool.on_domain.any()) == (DRIVING, False)
        assert "count as off-domain" in work.progress.notes[-1]


def test_generated_pairs_carry_the_setting_in_both_texts_and_say_so(scraped, cli):
    pairs = cli("generate", "--source", "edits", "--steer", "people at night", "--count", 4)["pairs"]
    assert len(pairs) == 4
    for pair in pairs:
        assert "at night" in pair["text_a"].lower() and "at night" in pair["text_b"].lower()
        assert (pair["flags"], pair["on_domain"]) == (["composed"], 1)


def test_a_thing_that_the_corpus_lacks_takes_the_place_of_the_one_most_like_it(work):
    places = ("gate", "bridge", "corner", "kerb", "junction", "depot", "school", "bank", "hotel", "station")
    captions = [f"{who} waits at the {place}." for who in ("A truck", "A woman") for place in places]
    swapped = with_thing(work, "ambulance", captions)
    assert swapped == {text: text.replace("A truck", "An ambulance") for text in captions if "truck" in text}
