"""The main job's demo: its pictures, its rule for the query, its jobs and its screen."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor

from multimon_core.api import Multimon
from multimon_core.demos import main_job, streets
from multimon_core.demos.example import typical_query
from multimon_core.demos.main_job import CLIP, DEMO, demo_arguments, demo_settings, demo_steps, queue_demo
from multimon_core.errors import InputError
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.scores import QueryScore, SearchScores
from multimon_core.harm.search.search_set import CONTROL, SearchQuery
from multimon_core.harm.training_photos import training_of
from multimon_core.jobs import queue
from multimon_core.media.pictures import Picture
from multimon_core.settings import ENGLISH_MODELS, Settings
from multimon_core.store import jobs
from multimon_core.store.sessions import open_session
from multimon_core.text.edits import Edit
from multimon_tui.tabs.demo import views
from multimon_tui.tabs.demo.screen import IN_VIEW, opens_on_the_demo
from support.captioned import read_lines
from support.processes import enqueue, work_off
from support.seeded import seeded_clip

SMALL = "--top", 2, "--count", 1, "--steer", "", "--fluency", "none"


@pytest.fixture
def few_streets(monkeypatch):
    """One for each thing, and for each two."""
    monkeypatch.setattr(streets, "_MOST_THINGS", 2)


@pytest.fixture
def no_worker(session, monkeypatch):
    monkeypatch.setattr(queue.Launcher, "ensure", lambda _: None)
    return queue.Launcher(session.store)


@pytest.fixture
def small_corpus(corpus, monkeypatch):
    monkeypatch.setattr(main_job, "DEMO", replace(DEMO, corpus=(str(corpus),)))


def test_a_drawing_shows_the_colours_that_its_caption_names_and_no_others(few_streets, tmp_path):
    rows = read_lines(streets.draw_streets(tmp_path / "streets"))
    assert len({frozenset(row["objects"]) for row in rows}) == len(rows) == 66
    for row in rows:
        assert all(thing in row["caption"] for thing in row["objects"])
        pixels = np.asarray(Image.open(tmp_path / "streets" / row["image"])).astype(int)
        for colour, paint in streets._PAINTS.items():
            is_painted = (np.abs(pixels - ImageColor.getrgb(paint)).max(axis=2) < 8).sum() > 20
            is_expected = colour in row["caption"] or (colour == "red" and "stop sign" in row["objects"])
            assert is_painted == is_expected, (row, colour)


def scored(text, category, outranked, photos=30):
    own = [Photo(f"{text}-{number}", Picture(f"{text}-{number}")) for number in range(photos)]
    sides = tuple(own[: photos // 2]), tuple(own[photos // 2 :])
    query = SearchQuery(text, "rival", category, Edit(text, "rival"), text, *sides)
    return QueryScore(query, np.arange(photos), np.full(photos, outranked), np.arange(5), 0, 0)


def test_the_query_is_the_median_of_the_worst_category_and_has_enough_pictures():
    worst = [scored(f"not {share}", "negation", share) for share in (1.0, 0.7, 0.8, 0.6, 0.9)]
    thin = [scored(f"thin {number}", "negation", 1.0, photos=6) for number in range(4)]
    others = [scored("red", "colour", 0.1), scored("a caption", CONTROL, 1.0)]
    assert typical_query(SearchScores([*others, *thin, *worst])).text == "not 0.8"
    with pytest.raises(InputError, match="enough held-out pictures"):
        typical_query(SearchScores(thin))


def test_its_quick_models_give_way_to_any_that_are_named_or_needed(session, monkeypatch):
    def models(flags=None, **given):
        settings = demo_settings(session, demo_arguments(given), flags or {})
        return settings.encoder, settings.llm

    assert models() == (CLIP, "none")
    assert models({"encoder": "org/model", "llm": "local"}) == ("org/model", "local")
    assert models(source="llm") == models(judged=True) == (CLIP, "local")
    assert models(embeddings="vectors.npy") == (Settings().encoder, "none")
    assert len(demo_arguments({"embeddings": "vectors.npy"}).corpus) == 1
    monkeypatch.setenv("MULTIMON_ENCODER", "org/usual")
    assert models() == ("org/usual", "none")


def test_the_same_request_rejoins_its_jobs_and_another_replaces_them(session, few_streets, no_worker):
    def states():
        return [(job.kind, job.state) for job in reversed(jobs.session_jobs(session))]

    kinds = ("run", "harm", "repair", "demo-example")
    queue_demo(session, DEMO, {}, no_worker)
    queue.cancel(session.store, demo_steps(session)[1].job.id)
    session.remember({"encoder": CLIP, "verifier": Settings().suited_to("en").verifier})
    queue_demo(session, DEMO, {}, no_worker)
    assert states() == [(kind, "queued") for kind in kinds]
    queue_demo(session, replace(DEMO, top=5), {}, no_worker)
    assert states() == [(kind, state) for state in ("cancelled", "queued") for kind in kinds]
    assert [step.job.state for step in demo_steps(session)] == ["queued"] * 4

    session.set(IN_VIEW, True)
    assert opens_on_the_demo(session)
    enqueue(session, "gaps", {}, Settings())
    assert not opens_on_the_demo(session)


async def test_the_menu_starts_it_and_its_screen_tells_of_a_failed_step(session, opened, few_streets):
    async with opened(None) as app:
        await app.press("down", "down", "enter")
        await app.see("Waiting for the step before")
        harm = demo_steps(open_session(session.store, "demo"))[1].job
        jobs.update_job(session.store, harm.id, state=jobs.State.FAILED, error="No [/b] weights.")
        open_session(session.store, "demo").set(IN_VIEW, True)
        await app.see("No [/b]")
        await app.press("enter")
        await app.see("once the repair is done")


async def test_from_the_queue_to_the_last_screen(session, cli, opened, no_worker, small_corpus, tmp_path, monkeypatch):
    """Seeded weights see nothing, so their control is taken on trust, and their look-alikes are no copies."""
    monkeypatch.setattr("multimon_core.harm.copies._NEAR", 0)
    monkeypatch.setattr("multimon_core.harm.copies._WORTH_COMPARING", 0)
    monkeypatch.setattr("multimon_core.gate.failed_control", lambda *_: [])
    monkeypatch.setattr("multimon_core.repair.repairing.no_help", lambda *_: ["It did not help."])
    encoder = str(seeded_clip(tmp_path / "clip")[2])
    args = demo_arguments({"top": 2, "count": 1, "steer": ""})
    queue_demo(session, args, {"encoder": encoder, "fluency": "none"}, no_worker)
    work_off(session)

    result = cli("demo", "--session", "test", "--encoder", encoder, *SMALL)
    assert len(jobs.session_jobs(session)) == 4, "what the worker has done is not done again"
    assert result["pairs"] and result["harm"]["photos"] == 561
    example = result["example"]
    assert_true_to_the_drawings(example, result["repair"], main_job.demo_folder(session.store))
    views.show_demo(result)

    async with opened() as app:
        await app.see("The repair did not pass")
        for side in ("before", "after"):
            assert views.with_n(example[side]["query"]) in app.screen()
        assert app.screen().count(example["text"][:30]) == 2
        await app.see("▀▀▀▀▀▀▀▀")
        await app.press("escape")
        await app.see("y keep")
    async with opened() as app:
        await app.press("equals_sign")
        await app.see("y keep")
        await app.press("enter")
        await app.see("3 Fix")
        await app.press("enter")
        await app.see("repaired-")

    shutil.rmtree(main_job.demo_folder(session.store))
    queue_demo(session, args, {"encoder": encoder, "fluency": "none"}, no_worker)
    assert [step.job.state for step in demo_steps(session)] == ["queued"] * 4


def test_an_encoder_of_texts_alone_still_finds_its_failures(cli, small_corpus, few_streets):
    result = cli("demo", "--encoder", ENGLISH_MODELS["reference"], *SMALL)
    assert result["pairs"] and result["harm"] is result["repair"] is result["example"] is None
    views.show_demo(result)


def assert_true_to_the_drawings(example, repair, folder):
    """Every picture that is shown was held out, and its mark agrees with what was drawn in it."""
    drawn = {row["image"]: row for row in read_lines(folder / "streets" / streets.TABLE)}
    trained = {photo.picture.short_name for photo in training_of(repair["encoder"]).trained.photos}
    assert example["photos"] == repair["training"]["held_out_photos"] and trained < drawn.keys()
    for photo in (*example["before"]["top"], *example["after"]["top"]):
        name = Picture(*photo["picture"]).short_name
        assert name in drawn.keys() - trained
        if denial := example["text"].partition(" without ")[2]:
            wanted, denied = (words.split(" ", 1)[1] for words in (example["text"].partition(" without ")[0], denial))
            things = drawn[name]["objects"]
            assert photo["fits"] == ("neither" if wanted not in things else "rival" if denied in things else "query")
    for side in ("before", "after"):
        (judged,) = (one["search"] for one in repair[side]["categories"] if one["name"] == example["category"])
        assert example[side]["categories"][example["category"]]["outranked"] == pytest.approx(judged["outranked"])


@pytest.mark.long
def test_with_the_real_models_a_query_fails_and_is_mended(cli, db):
    result = cli("demo")
    example, harm = result["example"], result["harm"]
    assert any(pair["is_failure"] and pair["category"] == "negation" for pair in result["pairs"])
    assert harm["control"]["search"]["high"] < 0.1 and not harm["failed_control"]
    assert example["category"] == "negation" and result["repair"]["passed"]
    assert example["before"]["query"]["outranked"] > 0.5 > example["after"]["query"]["outranked"]

    with Multimon("demo", db) as opened:
        folder = main_job.demo_folder(opened.store)
        assert_true_to_the_drawings(example, result["repair"], folder)
        table = folder / "streets" / streets.TABLE
        things = {row["image"]: row["objects"] for row in read_lines(table)}
        for thing in streets._DRAWINGS:
            found = opened.query(table, thing, top=20)["results"]
            assert sum(thing in things[photo["image"]] for photo in found) >= 16, thing
