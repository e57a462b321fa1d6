import base64
import io
import json
import random
import re
from collections import Counter

import pytest
from PIL import Image

from multimon_core.compute.stats import paired_change, weighted_share, wilson
from multimon_core.harm.figures import harm_of
from multimon_core.harm.photos import Photo
from multimon_core.harm.queries import TrialOutcome
from multimon_core.harm.trials import Editor
from multimon_core.harm.two_photo import TwoByTwo, two_photo_scores
from multimon_core.media.pictures import Picture
from multimon_core.pairs.queries import save_pairs
from multimon_core.progress import SILENT
from multimon_core.text.edits import Edit
from support.made_up import pair
from support.photographed import CLIP, add_categories, scenes, vectors_only


def by_name(result):
    return {one["name"]: one for one in result["categories"]}


def editor_of(*captions):
    photos = [Photo(f"{n}.jpg", Picture(f"{n}.jpg"), own.split("|")) for n, own in enumerate(captions)]
    return Editor(photos, 0, SILENT)


def test_real_clip_sees_the_colour_and_only_guesses_the_side(cli, session, photos):
    add_categories(session, CLIP)
    first, _, third = (row["caption"] for row in scenes(3))
    save_pairs(session, [pair(first, third)])
    result = cli("harm", photos)
    colour, side = by_name(result)["colour"], by_name(result)["side"]
    assert colour["wrong"] == 0 and colour["n"] == 24 and 0.3 < colour["shuffled"] < 0.7
    assert side["low"] < 0.5 < side["high"]
    assert [one["name"] for one in result["categories"]] == ["side", "colour"]
    assert {name: result["two_photo"][name] for name in ("text", "image", "group", "outranked", "n")} == {
        **dict.fromkeys(("text", "image", "group", "n"), 1),
        "outranked": 0,
    }
    # The trials are no pairs.
    assert [one["size"] for one in cli("categories")["categories"]] == [1, 1]


@pytest.mark.long
def test_on_real_photos_running_is_harder_than_gender_and_the_control_is_easy(cli, session, shared):
    add_categories(session, CLIP, speed=("running", "walking"), gender=("boy", "girl"))
    folder = shared / "flickr8k"
    result = cli("harm", folder / "captions.csv", "--image-embeddings", folder / "images.clip.npy", "--count", 120)
    speed, gender, control = by_name(result)["speed"], by_name(result)["gender"], result["control"]
    assert speed["wrong"] > gender["wrong"] > control["wrong"] and control["wrong"] < 0.08
    # The control's edited captions are odd as texts, which a model can tell without a photo.
    assert all(0.4 < one["shuffled"] < 0.6 for one in (speed, gender)) and 0.4 < control["shuffled"] < 0.75


def test_a_rejected_trial_leaves_the_figure_and_stays_out_for_the_next_model(cli, session, photos, tiny_clip, tmp_path):
    add_categories(session, tiny_clip)
    before = by_name(cli("harm", photos))["colour"]
    wrong = cli("photos", "list", "category:colour")["photos"]
    assert len(wrong) == round(before["wrong"] * before["n"]) > 0
    cli("label", "reject", wrong[0]["id"])
    for encoder in (tiny_clip, CLIP):
        after = by_name(cli("harm", photos, "--encoder", encoder))["colour"]
        assert (after["n"], after["rejected"]) == (before["n"] - 1, 1)
    assert (
        cli("photos", "export", tmp_path / "all.jsonl", "--all")["written"]
        == len(cli("photos", "list", "show:all")["photos"]) - 1
    )
    cli("undo")
    cli("export", tmp_path / "pairs.jsonl", "--all")
    own = json.loads((tmp_path / "pairs.jsonl.manifest.json").read_text())["harm"]
    assert by_name(own)["colour"] == before


def test_a_vision_language_model_takes_the_same_test(cli, session, photos, tiny_clip, chat_server):
    def colours_in(request):
        parts = [part for part in request["messages"][-1]["content"] if part["type"] == "image_url"]
        images = [Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].split(",")[1]))) for part in parts]
        return ["red" if image.getpixel((48, 48))[0] > 128 else "blue" for image in images]

    def answer(request):
        """It sees colours, and otherwise always says A."""
        text = next(part["text"] for part in request["messages"][-1]["content"] if part["type"] == "text")
        seen = colours_in(request)
        if len(seen) == 2:
            return "A" if seen[0] in text else "B"
        first, second = re.findall(r"^[AB]\. (.*)", text, re.MULTILINE)
        return "B" if seen[0] in second and seen[0] not in first else "A."

    add_categories(session, tiny_clip)
    first, _, third = (row["caption"] for row in scenes(3))
    save_pairs(session, [pair(first, third)])
    chat_server.answer, flags = answer, ("--model-url", chat_server.url, "--model")
    result = cli("harm", photos, *flags, "openai:seeing")
    assert (result["model"], by_name(result)["colour"]["wrong"], result["two_photo"]["group"]) == (
        "openai:seeing",
        0,
        1,
    )
    assert 0.2 < by_name(result)["side"]["wrong"] < 0.8
    chat_server.answer = lambda _: "A ball is shown."
    silent = cli("harm", photos, *flags, "openai:silent")
    assert silent["overall"]["wrong"] is None and silent["unanswered"] > 24


def test_what_cannot_be_measured_is_said(cli, session, photos, tiny_clip, tmp_path):
    add_categories(session, tiny_clip, weather=("sunny", "rainy"))
    assert "both directions" in cli("harm", photos, status=2)["error"]
    table, *_ = vectors_only(tmp_path, 8, 24)
    assert "--images" in cli("harm", table, status=2)["error"]
    text_only = "--encoder", "sentence-transformers/all-MiniLM-L6-v2"
    assert "image tower" in cli("harm", photos, *text_only, status=2)["error"]


def test_both_directions_come_equally_often_and_a_doubtful_edit_never():
    editor = editor_of(
        *(f"A red car near house {n}" for n in range(9)), "A blue car", "A blue van", "A blue bus|A red bus"
    )
    trials = editor.balanced([Edit("blue", "red")], 100)
    assert Counter(str(trial.edit) for trial in trials) == {"blue → red": 2, "red → blue": 2}
    assert editor.balanced([Edit("blue", "red")], 100) == []


def test_the_control_trades_things_of_unlike_classes():
    trials = editor_of("A dog runs on grass", "A bus stands at night", "A cat sleeps").control(10)
    assert len(trials) == 2 and trials[0].edit == trials[1].edit.reversed()
    assert "bus" in (trials[0].edit.before, trials[0].edit.after)


def test_a_liking_for_one_word_scores_as_chance_however_the_trials_fall():
    outcomes = [TrialOutcome(1, "up → down", f"u{n}", 0, 0) for n in range(90)]
    outcomes += [TrialOutcome(1, "down → up", f"d{n}", 1, 1, "reject" if n < 20 else None) for n in range(30)]
    harm = harm_of(outcomes)
    assert (harm["wrong"], harm["shuffled"], harm["n"], harm["rejected"]) == pytest.approx((0.5, 0.5, 100, 20))
    with_lone = harm_of([*outcomes, *(TrialOutcome(1, "on → under", f"o{n}", 1, 1) for n in range(100))])
    assert (with_lone["wrong"], with_lone["n"]) == pytest.approx((0.75, 200))


def test_intervals_allow_for_shared_photos():
    rng, covered, plain = random.Random(0), 0, 0
    for _ in range(300):
        values = [value for _ in range(40) for value in [float(rng.random() < 0.3)] * 5]
        share = weighted_share(values, [1] * 200, [n // 5 for n in range(200)])
        naive = wilson(sum(values), 200)
        covered += share["low"] < 0.3 < share["high"]
        plain += naive["low"] < 0.3 < naive["high"]
    assert covered > 270 and plain < 220
    few = paired_change([0, 0], [1, 0], [1, 1], "ab")
    assert few["value"] == 0.5 and few["low"] < 0


def test_winogrounds_scores_need_both_of_their_choices():
    class Judge:
        def choose_captions(self, choices):
            return [1, 1, 1, -1, 1, 1, None, 1]

        def choose_photos(self, choices):
            return [1, 1, 1, 1, -1, 0, 1, 1]

    tests = [TwoByTwo("a", "b", Photo(str(n), Picture("")), Photo("b", Picture(""))) for n in range(4)]
    scores, unanswered = two_photo_scores(Judge(), tests)
    assert [scores[name] for name in ("text", "image", "group", "outranked")] == pytest.approx(
        [2 / 3, 2 / 3, 1 / 3, 0.25]
    )
    assert (scores["n"], unanswered) == (3, 1)
