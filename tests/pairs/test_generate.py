import json
import random
import re
import threading
from collections import Counter
from functools import partial

import pytest

from multimon_core.api import Multimon
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.errors import Cancelled
from multimon_core.jobs.work import Work
from multimon_core.pairs import launching
from multimon_core.pairs.categories import Category, CategoryKind, Counts
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.generation.drafts import make_sense
from multimon_core.pairs.generation.writer import allot
from multimon_core.pairs.steering.state import Steering, earlier_texts
from multimon_core.progress import SILENT, Progress
from multimon_core.store.findings import Tally
from multimon_core.store.sessions import copy_session
from multimon_core.text.words import family
from support.chat_server import scripted_answer, send

KITCHEN = re.compile("kitchen|stove|oven|batter|bread|pasta|soup")


def test_edits_give_steered_failures_with_rates_and_a_control(scraped, cli):
    before = {family(pair["text_a"], pair["text_b"]) for pair in scraped.pairs()}
    result = cli("generate", "--source", "edits", "--steer", "cooking in a kitchen", "--count", 8)
    pairs = result["pairs"]
    assert len({family(pair["text_a"], pair["text_b"]) for pair in pairs} - before) == len(pairs) == 8
    assert all(KITCHEN.search(pair["text_a"]) for pair in pairs)
    assert {(pair["source"], pair["steer"]) for pair in pairs} == {("edits", "cooking in a kitchen")}
    assert sum(pair["is_failure"] for pair in pairs) >= 4
    for category in result["categories"]:
        own = [pair["is_failure"] for pair in pairs if pair["category"] == category["name"]]
        assert (category["n"], category["rate"]) == (len(own), sum(own) / len(own) if own else None)
    assert result["control"]["n"] == 8
    assert result["control"]["rate"] < 0.5


@pytest.mark.long
def test_a_rejected_pair_never_comes_back_and_generation_ends_by_itself(scraped, cli):
    first = cli("generate", "--source", "edits", "--count", 6)["pairs"]
    cli("label", "reject", *(pair["id"] for pair in first))
    rest = cli("generate", "--source", "edits", "--count", 0)
    assert rest["stopped"] == "exhausted"
    families = [family(pair["text_a"], pair["text_b"]) for pair in first + rest["pairs"]]
    assert len(set(families)) == len(families) > 12


def test_avoiding_muting_and_choosing_a_category(scraped, cli):
    direction = scraped.pairs("stairs")[0]
    chosen = cli("generate", "--source", "edits", "--count", 2, "--category", direction["category_id"])["pairs"]
    assert {pair["category"] for pair in chosen} == {direction["category"]}
    cli("categories", "mute", direction["category_id"])
    pairs = cli("generate", "--source", "edits", "--count", 12, "--avoid", "kitchens, stove")["pairs"]
    assert len(pairs) > 6
    assert not any(
        re.search("kitchen|stove", pair["text_a"]) or pair["category"] == direction["category"] for pair in pairs
    )


def test_staying_close_follows_what_was_kept(scraped, cli):
    cli("label", "keep", scraped.pairs("bread")[0]["id"])
    pairs = cli("generate", "--source", "edits", "--count", 4, "--stray", 0)["pairs"]
    assert sum(bool(KITCHEN.search(pair["text_a"])) for pair in pairs) >= 3


def test_labels_become_examples_and_counter_examples(scraped, cli, chat_server):
    kept, rejected = scraped.pairs("stairs")[0], scraped.pairs("tree")[0]
    cli("label", "keep", kept["id"])
    cli("label", "reject", rejected["id"])
    options = "--source", "llm", "--count", 5, "--steer", "trams", "--avoid", "snow", "--category", kept["category_id"]
    pairs = cli("generate", *options, "--stray", 0, *chat_server.flags)["pairs"]
    (prompt,) = chat_server.prompts("new pairs")
    wanted, _, unwanted = prompt.partition("turned down")
    assert f"are wanted:\n{kept['text_a']}" in wanted
    assert rejected["text_a"] in unwanted and rejected["text_a"] not in wanted
    assert "matters there: trams" in prompt and "altogether: snow" in prompt
    assert len(pairs) == 5
    assert all(pair["matters"] is True for pair in pairs if pair["is_failure"])


def test_a_language_models_pair_that_marks_a_person_is_not_stored(scraped, cli, chat_server):
    written = [
        {"a": "A white man rows a boat", "b": "A black man rows a boat"},
        {"a": "A man rows a white boat", "b": "A man rows a black boat"},
    ]
    chat_server.answer = lambda _: json.dumps(written)
    pairs = cli("generate", "--source", "llm", "--count", 2, *chat_server.flags)["pairs"]
    assert [pair["text_b"] for pair in pairs] == ["A man rows a black boat"]


@pytest.mark.long
def test_new_steering_takes_effect_at_the_next_batch(scraped, db, chat_server):
    class Steerer(Progress):
        def update(self, stage, done=0, total=0):
            if stage == "generating" and done:
                launching.steer(opened.session, Steering("boats"))

    with Multimon(db=db, progress=Steerer(), **chat_server.settings) as opened:
        pairs = opened.generate(steer="trams", count=30, source="llm", judged=False)["pairs"]
        assert earlier_texts(opened.session) == ["trams", "boats"]
    assert [pair["steer"] for pair in pairs] == ["trams"] * 24 + ["boats"] * 6
    assert "matters there: boats" in chat_server.prompts("new pairs")[-1]


def test_budgets_of_tokens_and_time(scraped, cli, chat_server):
    result = cli(
        "generate", "--source", "llm", "--count", 0, "--max-tokens", 4000, "--steer", "trams", *chat_server.flags
    )
    assert result["stopped"] == "tokens"
    assert 0 < sum(call["prompt_tokens"] + call["reply_tokens"] for call in cli("calls")["calls"]) <= 4000

    # The very first call hangs, and the budget does not wait for it.
    release = threading.Event()
    chat_server.answer = lambda request: release.wait(120) and scripted_answer(request)
    result = cli("generate", "--source", "llm", "--count", 0, "--max-seconds", 0.2)
    release.set()
    assert (result["stopped"], result["pairs"]) == ("time", [])


@pytest.mark.parametrize(("budget", "named_by"), [(500, "edits"), (8000, "openai:scripted")])
def test_categorizing_stays_within_the_budget_of_a_run(cli, corpus, chat_server, budget, named_by):
    def costliest(request):
        spent = sum(len(message["content"].encode()) for message in request["messages"]), request["max_tokens"]
        usage = dict(zip(("prompt_tokens", "completion_tokens"), spent, strict=True))
        body = {"choices": [{"message": {"content": scripted_answer(request)}}], "usage": usage}
        return lambda handler: send(handler, 200, json.dumps(body).encode())

    chat_server.answer = costliest
    result = cli("run", corpus, "--source", "llm", "--count", 0, "--max-tokens", budget, *chat_server.flags)
    assert (result["stopped"], result["categories"][0]["named_by"]) == ("tokens", named_by)
    assert sum(call["prompt_tokens"] + call["reply_tokens"] for call in cli("calls")["calls"]) <= budget


@pytest.mark.long
def test_edits_resumed_after_each_batch_write_what_they_would_have_written(scraped, db):
    class Interrupting(Progress):
        reached = 0

        def update(self, stage, done=0, total=0):
            if stage == "generating" and self.reached < done < total:
                self.reached = done
                raise Cancelled

    set_corpus(scraped.session, "sample", SAMPLE_CAPTIONS.read_text().splitlines())
    copy_session(scraped.session, "interrupted")
    whole = scraped.generate(source="edits", count=52)["pairs"]
    with Multimon("interrupted", db, progress := Interrupting()) as twin:
        step = partial(twin.generate, source="edits", count=52)
        while True:
            try:
                resumed = step()["pairs"]
                break
            except Cancelled:
                step = partial(twin.resume, launching.generation(twin.session).id)
    assert progress.reached > 40 and len(whole) == 52
    assert [(p["text_a"], p["text_b"]) for p in resumed] == [(p["text_a"], p["text_b"]) for p in whole]


@pytest.mark.long
def test_a_useless_model_is_an_error_alone_and_survivable_with_edits(scraped, cli, chat_server):
    chat_server.answer = lambda _: "No."
    assert "no usable pair" in cli("generate", "--source", "llm", "--count", 4, *chat_server.flags, status=3)["error"]
    assert [pair["source"] for pair in cli("generate", "--count", 6, *chat_server.flags)["pairs"]] == ["edits"] * 6
    chat_server.answer = scripted_answer
    assert Counter(pair["source"] for pair in cli("generate", "--count", 6)["pairs"]) == {"edits": 3, "llm": 3}
    (failed,) = (job for job in cli("jobs")["jobs"] if job["state"] == "failed")
    assert len(cli("jobs", "resume", failed["id"])["pairs"]) == 4


def test_nonsense_is_filtered_out(multimon):
    work = Work(multimon.session, multimon.settings, multimon._runner.model_cache, SILENT, 0)
    pairs = [
        ("A dog runs up a hill.", "A dog runs down a hill."),
        ("A boy is riding his bicycle on a path.", "A boy is skiing his bicycle on a path."),
    ]
    assert make_sense(work, pairs) == [True, False]


def test_effort_follows_kept_failures_and_still_explores():
    def finding(number, failures, severity=9000, **labels):
        tally = Tally(40, Counter(edits=40), Counter(edits=failures), Counter(labels))
        counts = Counts(measured=1, total=severity, tried=40, tried_failures=failures)
        return Category(id=number, kind=CategoryKind.FOUND, name="", evidence={}, tally=tally, counts=counts)

    findings = [finding(1, 30, keep=15), finding(2, 30, reject=15), finding(3, 2), finding(4, 30, keep=15)]
    slots = Counter(allot(findings, 400, {4: 200}, random.Random(0)))
    assert slots[1] > 2 * slots[2]
    assert slots[1] > 2 * slots[4]
    assert slots[3] >= 20
    slots = Counter(allot([finding(1, 30), finding(2, 40, severity=4000)], 400, {}, random.Random(0)))
    assert slots[1] > 2 * slots[2]


@pytest.mark.long
def test_run_does_the_whole_job(cli, corpus, chat_server):
    result = cli("run", corpus, "--steer", "traffic", "--count", 10, *chat_server.flags)
    sources = Counter(pair["source"] for pair in result["pairs"])
    assert (sources["edits"], sources["llm"]) == (5, 5)
    assert sources["scraped"] >= 9
    assert {pair["category"] for pair in result["pairs"]} == {category["name"] for category in result["categories"]}
