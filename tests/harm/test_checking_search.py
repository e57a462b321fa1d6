"""`check` on a search test, with limits by category and a baseline; and `compare --photos`."""

import json
import shutil

import numpy as np
import open_clip
import pytest
import torch

from multimon_core.api import Multimon
from multimon_core.compute.stats import paired_change
from multimon_core.errors import InputError
from multimon_core.harm.checks import photo_encoders
from multimon_core.harm.checks.baseline import in_search, mark_sure_losses
from multimon_core.harm.checks.history import series
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.scores import score_search
from multimon_core.harm.search.search_set import SearchQuery, SearchSet
from multimon_core.harm.search.set_file import search_path
from multimon_core.media.pictures import Picture
from multimon_core.text.edits import Edit
from multimon_tui.tabs.harm.check_views import check_sheet
from multimon_tui.tabs.harm.compare_views import comparison_sheet
from support.captioned import write_lines
from support.photographed import CLIP, add_categories, draw_photos, scenes
from support.pictures import drawn


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return draw_photos(tmp_path_factory.mktemp("searched"), 32)


@pytest.fixture(scope="module")
def measured(tmp_path_factory, table, own_folders):
    """CLIP sees the colours. Nothing in a photo tells the side."""
    with Multimon(db=tmp_path_factory.mktemp("measured") / "work.db") as multimon:
        add_categories(multimon.session, CLIP)
        multimon.harm(table)
        yield multimon


@pytest.fixture
def exported(measured, tmp_path):
    measured.export(tmp_path / "set.jsonl", everything=True, tool="photos")
    return tmp_path / "set.jsonl"


@pytest.fixture(scope="module")
def vectors(tmp_path_factory, table):
    from PIL import Image

    model, _, prepare = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
    with torch.no_grad():
        rows = model.encode_image(torch.stack([prepare(Image.open(table.parent / one["image"])) for one in scenes(32)]))
    np.save(path := tmp_path_factory.mktemp("vectors") / "photos.npy", rows.numpy())
    return path


@pytest.fixture
def moved(table, tmp_path):
    """While the test runs, the photos lie elsewhere."""
    names = [one["image"] for one in scenes(32)]
    (folder := tmp_path / "moved").mkdir()
    for name in names:
        shutil.copy(table.parent / name, folder)
        (table.parent / name).rename(table.parent / f"{name}.away")
    yield folder
    for name in names:
        (table.parent / f"{name}.away").rename(table.parent / name)


def retrained(folder, change):
    weights = open_clip.create_model("ViT-B-32-quickgelu", "openai").state_dict()
    change(weights)
    torch.save(weights, folder / "next.pt")
    return f"open_clip:ViT-B-32-quickgelu/{folder / 'next.pt'}"


def compared(change, low):
    return {"before": 0.3, "change": change, "low": low, "low_on_own_queries": low}


def categories_of(path):
    return {query["category"] for query in json.loads(search_path(path).read_text())["queries"]} - {"control"}


def test_a_check_gives_the_figures_that_harm_gave_and_holds_them_to_a_limit(measured, exported):
    result, run = measured.check(exported, max_outranked=0.5), measured.runs()[0]
    assert result["passed"] and result["search"]["outranked"] == pytest.approx(run["overall"]["search"]["outranked"])
    assert result["history"][-1]["outranked"]["colour"] < 0.05 and "outranked in search" in series(result["history"])
    alone = measured.check(search_path(exported), max_outranked=0.01)
    assert (alone["search"], alone["photos"], alone["rate"]) == (result["search"], None, None)
    assert "above the limit of 1.0%" in check_sheet(alone).headline[1]


def test_a_limit_holds_one_category_whatever_the_whole_does(measured, exported):
    result = measured.check(exported, max_outranked=0.5, limit=["Colour=0.05, side=0.05"])
    assert [(one["category"], one["measure"], one["passed"]) for one in result["limits"]] == [
        ("colour", "outranked", True),
        ("side", "outranked", False),
    ]
    assert not result["passed"] and "outranked in side" in result["reasons"][0]
    with pytest.raises(InputError, match="no category color"):
        measured.check(exported, limit=["color=0.5"])


def test_a_small_category_that_is_all_wrong_or_all_missing_fails_its_limit(measured, exported, tmp_path):
    rows = [row for row in map(json.loads, exported.read_text().splitlines()) if row["category"] == "colour"]
    rare = [
        row | {"text_a": row["text_b"], "text_b": row["text_a"], "category": "rare", "edit": "a → b"}
        for row in rows[:2]
    ]
    gone = rows[0] | {"category": "gone", "image_a": "gone.png"}
    trials = write_lines(tmp_path / "trials.jsonl", [*rows, *rare, gone])
    assert measured.check(trials, max_wrong=0.2)["passed"]
    result = measured.check(trials, max_wrong=0.2, limit=["rare=0.5", "gone=1"])
    assert [(one["measure"], one["value"], one["passed"]) for one in result["limits"]] == [
        ("wrong", 1, False),
        ("wrong", None, False),
    ]
    assert result["search"] is None
    with pytest.raises(InputError, match="needs a search test"):
        measured.check(trials, max_outranked=1)


@pytest.mark.parametrize("typed", ["colour", "=0.2", "colour=", "colour=20", "colour=nan", "colour=0,2"])
def test_a_limit_that_cannot_be_read_is_refused(typed):
    with pytest.raises(InputError, match="limit"):
        CheckArgs(table="set.jsonl", limit=(typed,)).limits()


def test_the_same_encoder_passes_as_its_own_baseline(measured, exported):
    result = measured.check(exported, baseline=CLIP)
    changes = {(one["measure"], one["change"]) for one in result["baseline"]["comparisons"]}
    assert result["passed"] and changes == {("outranked", 0), ("wrong", 0), ("retrieval", 0)}
    assert "no limit" not in check_sheet(result).headline[0]


@pytest.mark.long
def test_a_checkpoint_that_mixes_up_two_colours_loses_to_its_baseline(measured, exported, table, vectors, tmp_path):
    def swap(weights):
        tokens = open_clip.get_tokenizer("ViT-B-32")(["red", "blue"])[:, 1]
        weights["token_embedding.weight"][tokens] = weights["token_embedding.weight"][tokens.flip(0)]

    swapped = retrained(tmp_path, swap)
    result = measured.check(exported, encoder=swapped, baseline=CLIP, image_embeddings=vectors)
    lost = {(one["measure"], one["category"]) for one in result["baseline"]["comparisons"] if one["sure_loss"]}
    assert not result["passed"] and {("outranked", "colour"), ("wrong", "colour")} <= lost
    assert result["search"]["change"]["low"] > 0


@pytest.mark.long
def test_a_retrained_image_tower_is_not_scored_on_the_vectors_of_the_old_one(
    measured, exported, vectors, tmp_path, monkeypatch
):
    given, real = {}, photo_encoders.PhotoVectors

    def watched(work, encoder, table, file):
        given[encoder.name] = file
        return real(work, encoder, table, file)

    monkeypatch.setattr(photo_encoders, "PhotoVectors", watched)
    other = retrained(tmp_path, lambda weights: weights["visual.ln_post.bias"].add_(0.02))
    for encoders in ({"encoder": other}, {"encoder": CLIP, "baseline": other}):
        measured.check(exported, image_embeddings=vectors, **encoders)
        assert given.pop(other) is None
    assert given == {CLIP: str(vectors)}


def test_many_categories_do_not_make_an_equal_checkpoint_fail():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        changes = [
            paired_change(*(rng.random((2, 60)) < 0.3).astype(float).tolist(), [1] * 60, range(60)) for _ in range(20)
        ]
        comparisons = [compared(one["value"], one["low"]) for one in changes]
        mark_sure_losses(comparisons)
        alarms += any(one["sure_loss"] for one in comparisons)
    assert alarms <= 10


def test_a_loss_of_under_a_point_does_not_fail_however_sure():
    comparisons = [compared(change, change - 0.001) for change in (0.005, 0.02)]
    mark_sure_losses(comparisons)
    assert [one["sure_loss"] for one in comparisons] == [False, True]


def test_a_large_loss_on_one_contrast_of_several_is_sure():
    photos = [Photo(str(number), Picture(str(number))) for number in range(600)]
    queries = []
    for number, places in enumerate(np.arange(600).reshape(6, 100)):
        sides = (tuple(photos[place] for place in side) for side in np.split(places, 2))
        contrast = Edit(f"a{number}", f"b{number}")
        queries.append(SearchQuery(contrast.before, contrast.after, "posture", contrast, "man", *sides))

    def scores(*signs):
        return score_search(SearchSet(photos, queries), lambda _: np.array(signs)[:, None], -np.arange(600.0)[:, None])

    comparisons = list(in_search(["posture"], scores(-1, 1, 1, 1, 1, 1), scores(1, 1, 1, 1, 1, 1)))
    mark_sure_losses(comparisons)
    assert comparisons[1]["low"] < 0 and comparisons[1]["sure_loss"]


def test_moved_photos_are_found_or_stood_in_for_by_their_vectors(measured, exported, vectors, moved):
    lost = measured.check(exported)
    assert lost["search"] is None and "cannot be read" in lost["reasons"][0]
    found = measured.check(exported, images=moved)
    assert found["passed"] and found["search"]["missing"] == found["photos"]["missing"] == 0
    assert measured.check(exported, images=moved, image_embeddings=vectors)["search"]["outranked"] == pytest.approx(
        found["search"]["outranked"], abs=0.01
    )


def test_replaced_photos_are_left_out_and_over_a_tenth_do_not_pass(measured, exported, moved):
    names = [one["image"] for one in scenes(4)]
    for count, passes in ((1, True), (4, False)):
        for number, name in enumerate(names[:count]):
            drawn("circle", "green", size=(70 + number, 70)).save(moved / name)
        result = measured.check(search_path(exported), images=moved)
        assert (result["search"]["replaced"], result["passed"]) == (count, passes)
    assert "4 have been replaced" in result["reasons"][0]


def test_photos_of_the_training_are_left_out(measured, exported, table, monkeypatch):
    monkeypatch.setattr(photo_encoders, "trained_on", lambda work, name, photos, source: set(photos[:4]))
    assert "4 are ones that the encoder was trained on" in measured.check(exported)["reasons"][0]
    result = measured.compare(CLIP, CLIP, photos=table)
    assert (result["photos"], result["trained_on"]) == (28, 4)


def test_vectors_follow_the_images_of_a_set_with_no_search_test(measured, table, vectors, tmp_path):
    rows = [
        {"text_a": one["caption"], "text_b": "A cat", "image_a": str(table.parent / one["image"])} for one in scenes(32)
    ]
    assert measured.check(write_lines(tmp_path / "a.jsonl", rows), image_embeddings=vectors, max_wrong=0)["passed"]
    with pytest.raises(InputError, match="does not hold the vectors"):
        measured.check(write_lines(tmp_path / "b.jsonl", rows[::-1]), image_embeddings=vectors)


def test_a_search_test_that_is_missing_or_altered_is_refused(measured, exported):
    path = search_path(exported)
    path.write_text(path.read_text().replace("red", "tan"))
    with pytest.raises(InputError, match="not the search test that the set's manifest names"):
        measured.check(exported)
    path.unlink()
    with pytest.raises(InputError, match="is missing"):
        measured.check(exported)


@pytest.mark.parametrize(
    "damage",
    [
        lambda document: document.pop("rows"),
        lambda document: document.update(format="other"),
        lambda document: document.update(rows=3),
        lambda document: document.update(queries=[]),
        lambda document: document["photos"].pop(),
        lambda document: document["photos"][0].update(captions=None),
        lambda document: document["queries"][0].update(rivals=[]),
        lambda document: document["queries"][0].update(rivals=[-1]),
        lambda document: document["queries"][0].update(weight=0),
        lambda document: document["queries"][0].update(text=None),
    ],
)
def test_a_damaged_search_test_is_refused(measured, exported, tmp_path, damage):
    document = json.loads(search_path(exported).read_text())
    damage(document)
    (tmp_path / "alone.search.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="is no whole search test"):
        measured.check(tmp_path / "alone.search.json")


def test_an_export_narrows_its_search_test_and_leaves_no_stale_one(measured, tmp_path):
    def export(**options):
        return measured.export(path, tool="photos", **options)

    path, sides = tmp_path / "set.jsonl", []
    for split in ("train", "held-out"):
        export(everything=True, split=split)
        sides.append({photo["picture"][0] for photo in json.loads(search_path(path).read_text())["photos"]})
        assert {json.loads(line)["image_a"] for line in path.read_text().splitlines()} <= sides[-1]
    assert sides[0].isdisjoint(sides[1])
    assert str(search_path(path)) in export(where="-category:colour")["files"] and categories_of(path) == {"side"}


@pytest.mark.parametrize("ending", [".jsonl", ".csv", ".parquet"])
def test_with_no_wrong_trial_the_search_test_is_the_set(measured, tmp_path, ending):
    path = tmp_path / f"set{ending}"
    measured.export(path, tool="photos")
    assert measured.export(path, tool="photos", where="category:colour")["written"] == 0
    result = measured.check(path, max_outranked=0.05)
    assert result["passed"] and [one["name"] for one in result["search"]["categories"]] == ["colour"]


def test_an_export_without_a_search_test_removes_the_earlier_one(measured, exported, monkeypatch):
    monkeypatch.setattr("multimon_core.harm.checks.export.search_document", lambda *_: None)
    measured.export(exported, tool="photos")
    assert not search_path(exported).exists()


def test_encoders_take_one_test_and_a_blind_one_has_no_figure(cli, table, vectors, constant_clip):
    named = ("--encoder", CLIP, "--encoder", CLIP, "--encoder", constant_clip)
    result = cli("compare", "--photos", table, "--image-embeddings", vectors, *named)
    first, same, blind = result["encoders"]
    assert first["change"] is None and same["search"] == first["search"] and same["change"]["outranked"] == 0
    assert same["agreement"] == pytest.approx({"cosine": 1, "image_cosine": 1, "top": 1}, abs=1e-5)
    assert (blind["failed_control"], blind["search"], blind["change"]) == (True, None, None)
    assert "fails its control" in comparison_sheet(result).headline[-1]
    assert "--photos" in cli("compare", "--encoder", CLIP, "--count", 5, status=2)["error"]


@pytest.mark.long
def test_encoders_of_two_spaces_have_no_cosine(measured, table):
    other = measured.compare(CLIP, "google/siglip-base-patch16-224", photos=table, category=["colour"])["encoders"][1]
    assert other["agreement"]["cosine"] is None and other["agreement"]["top"] > 0.3
