import pytest

from multimon_core.api import Multimon
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.demos.main_job import DEMO
from multimon_core.english import Mentions, compose, keeps_parts, split_steering
from multimon_core.jobs.work import Work
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.generation.caption_pool import CaptionPool, with_thing
from multimon_core.pairs.steering.coverage import measure_coverage, shortage
from multimon_core.pairs.steering.domain import Subdomain
from multimon_core.pairs.steering.state import Steering
from multimon_core.progress import SILENT, Progress

DRIVING = [
    f"The car {action} because {reason}."
    for action in ("brakes", "slows down", "waits", "turns left", "speeds up", "changes lanes")
    for reason in ("the light is red", "traffic is heavy", "the road bends", "the lane ends", "a van pulls out")
] + ["The car waits because a pedestrian is crossing.", "The car drives on because there are no pedestrians."]


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def update(self, stage, done=0, total=0):
        if stage == "generating" and done:
            self.notes.append("a batch")

    def note(self, message):
        self.notes.append(message)


@pytest.fixture
def work(multimon):
    return Work(multimon.session, multimon.settings, multimon._runner.model_cache, SILENT, 0)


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
        ("winter clothing", ["winter clothing"]),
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
        ("A man is baking.", "cooking", True),
        ("A dog can be seen.", "cooking", False),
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
    ("text", "steer", "named"),
    [
        ("The van waits at a red traffic light.", "red lights", True),
        ("The van waits because the light has turned red.", "red lights", True),
        ("A red van waits at the light.", "red lights", False),
        ("A boy in a red and white shirt.", "red shirts", True),
        ("A boy in a red hat and shirt.", "red shirts", False),
        ("A boy in a shirt and a red hat.", "red shirts", False),
        ("The car turns left.", "left turns", True),
        ("The car turns into the left lane.", "left turns", False),
        ("A police car passes.", "police cars", True),
        ("The car stops for the police.", "police cars", False),
    ],
)
def test_the_words_of_one_thing_have_to_stand_together(text, steer, named):
    ((topic,), _), *_ = split_steering(steer)
    assert topic.is_named(Mentions(text)) == named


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


def test_within_a_corpus_s_own_theme_only_the_words_count(work):
    driving = [
        f"{text[:-1]} {when}."
        for text in DRIVING
        for when in ("now", "again", "here", "there", "ahead", "today", "still")
    ]
    set_corpus(work.session, "driving", driving)
    texts = ["The car makes a U-turn.", "The car turns left because the road bends.", "The car waits for a pedestrian."]
    assert (Subdomain(work, "u-turns").scores(texts) >= 0.5).tolist() == [True, False, False]
    assert Subdomain(work, "cars in accidents").scores(texts).max() < 0.5
    assert (Subdomain(work, "pedestrians in traffic").scores(texts) >= 0.5).tolist() == [False, False, True]


def test_a_context_that_goes_with_the_subject_need_not_be_spelled_out(work):
    set_corpus(work.session, "sample", SAMPLE_CAPTIONS.read_text().splitlines())
    texts = ["A taxi turns into a side street.", "A bus driver eats his lunch.", "A dog sleeps on a rug."]
    assert (Subdomain(work, DEMO.steer).scores(texts) >= 0.5).tolist() == [True, False, False]


def test_another_language_is_steered_by_its_words_and_nothing_is_composed(db):
    captions = [
        "Ein Hund läuft im Schnee.",
        "Im Schnee spielen Kinder mit zwei Hunden.",
        "Ein Hund läuft an der Leine.",
        "Ein Mann ohne Hund steht im Schnee.",
        "Eine Katze sitzt im Schnee.",
        "Ein Hund liegt auf tiefem Schnee.",
    ]
    with Multimon(db=db, llm="none", language="de") as multimon:
        work = Work(multimon.session, multimon.settings, multimon._runner.model_cache, SILENT, 0)
        set_corpus(work.session, "german", captions)
        pool, found = CaptionPool(work), {}
        for steer in ("Hunde im Schnee", "Hunde oder Katzen im Schnee", "Hunde ohne Leine", "Hunde bei Nacht", "?"):
            pool.steer(Steering(steer), [])
            assert pool.texts == captions
            found[steer] = pool.on_domain.nonzero()[0].tolist()
        assert list(found.values()) == [[0, 1, 5], [0, 1, 4, 5], [0, 1, 5], [], []]
        pool.steer(Steering("Hunde im Schnee"), [])
        assert pool.keeps_steering(captions[0], "Ein Hund liegt im Schnee.")
        assert not pool.keeps_steering(captions[0], "Ein Hund läuft im Sand.")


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
    said = shortage(measure_coverage(pool.holdings(), 3))
    assert "0 of 32 captions (“pedestrians” in 1, “at night” in 0). Composed 1 more" in said
    assert "write from them: 3. What would help: leave out “at night”, which gives 1;" in said

    for steering in (Steering("pedestrians at night", avoid="night"), Steering("pedestrians with umbrellas")):
        pool.steer(steering, [])
        assert (pool.texts, pool.on_domain.any()) == (DRIVING, False)


def test_nothing_is_composed_from_titles(work):
    set_corpus(work.session, "shop", ["Acme Men Red Shirt", "A man wears a red shirt."])
    pool = CaptionPool(work)
    pool.steer(Steering("shirts at night"), [])
    assert pool.composed == {"A man wears a red shirt at night."}


def test_a_rare_subject_gets_the_count_first_and_then_few_pairs_and_no_others(scraped, db):
    with Multimon(db=db, progress=(progress := Notes())) as opened:
        result = opened.generate(steer="motorcycles", source="edits", count=30)
        absent = opened.generate(steer="giraffes at night", source="edits", count=30)
    assert progress.notes[0].startswith("The corpus has too little on “motorcycles”: 1 of 44 captions")
    assert "a batch" in progress.notes[1:]
    pairs, coverage = result["pairs"], result["coverage"]
    assert (coverage["captions"], coverage["too_few"], result["stopped"]) == (1, True, "exhausted")
    assert 0 < len(pairs) <= coverage["most_pairs"] < 30
    assert all("motorcycle" in pair[side] for pair in pairs for side in ("text_a", "text_b"))
    assert (absent["pairs"], absent["coverage"]["most_pairs"]) == ([], 0)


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


def test_an_animal_does_not_borrow_what_the_corpus_says_of_another(work):
    captions = [f"A {who} catches ball number {number}." for who in ("dog", "truck") for number in range(1000)]
    assert with_thing(work, "giraffe", captions) == {}
    assert with_thing(work, "ambulance", captions)
