"""Photos from the corpus to the export, and an export as the test of later checkpoints."""

import json
import shutil

import pyarrow.parquet
import pytest

from multimon_core.media.pictures import Picture
from multimon_core.pairs.exports.splits import Split, pair_splits, photo_splits
from multimon_core.pairs.pair import Origin
from multimon_core.pairs.queries import save_pairs
from multimon_core.settings import ENGLISH_MODELS
from support.captioned import read_lines
from support.made_up import pair
from support.photographed import CLIP, add_categories, scenes, trust_control, write_table
from support.pictures import drawn

UP, DOWN = "A man is walking up the stairs.", "A man is walking down the stairs."
LEFT, RIGHT = "A bus turns left at the corner.", "A bus turns right at the corner."


@pytest.fixture
def with_photos(cli, tmp_path):
    """The buses are two captions of one photo, though the first also belongs to another."""
    texts = [(UP, "up"), (DOWN, "down"), (LEFT, "other"), (LEFT, "bus"), (RIGHT, "bus")]
    texts += [("A woman is running up the stairs.", "woman")]
    (tmp_path / "pictures").mkdir()
    for _, name in texts:
        drawn(size=(60 + len(name), 60)).save(tmp_path / "pictures" / f"{name}.png")
    rows = [{"File Name": f"{name}.png", "caption": text, "video": f"={name}"} for text, name in texts]
    table = write_table(tmp_path / "corpus.csv", rows)
    found = cli("scrape", table, "--images", tmp_path / "pictures", "--encoder", CLIP, "--threshold", 0.95)["pairs"]
    return {frozenset((one["text_a"], one["text_b"])): one for one in found}


def test_a_pair_keeps_its_photos_and_columns_through_to_every_export(cli, with_photos, tmp_path):
    stairs, buses = with_photos[frozenset((UP, DOWN))], with_photos[frozenset((LEFT, RIGHT))]
    assert (stairs["text_a"], stairs["image_a"]) == (UP, str(tmp_path / "pictures" / "up.png"))
    assert stairs["columns_b"] == {"File Name": "down.png", "video": "=down"} and stairs["is_failure"]
    assert (buses["flags"], buses["is_failure"], buses["image_a"]) == (["same-photo"], False, buses["image_b"])
    cli("calibrate", "--encoder", CLIP)
    cli("categorize", "--llm", "none", "--min-different", 0.1)
    (written,) = cli("generate", "--llm", "none", "--count", 1, "--fluency", "none", "--min-different", 0.1)["pairs"]
    assert (written["columns_a"]["video"], written["image_b"]) == ("=woman", None)
    assert not cli("pairs", "flag:same-photo")["pairs"][0]["is_failure"]

    cli("label", "keep", stairs["id"])
    for name in ("set.jsonl", "set.csv", "set.parquet", "set.json", "winoground"):
        assert cli("export", tmp_path / name)["written"] == 1
    assert read_lines(tmp_path / "set.jsonl")[0]["columns_a"]["video"] == "=up"
    assert json.loads(pyarrow.parquet.read_table(tmp_path / "set.parquet")["columns_a"][0].as_py())["video"] == "=up"
    negatives = json.loads((tmp_path / "set.json").read_text())["0"]
    assert (negatives["filename"], negatives["caption"]) == ("up.png", UP)
    (example,) = read_lines(tmp_path / "winoground" / "examples.jsonl")
    assert Picture(str(tmp_path / "winoground" / "images" / f"{example['image_1']}.png")).open().width == 64
    assert example["caption_1"] == DOWN
    for path in (tmp_path / "set.csv", tmp_path / "winoground" / "examples.jsonl"):
        # The drawn photos do not show their captions.
        checked = cli("check", path, status=1)
        assert "fails its control" in checked["reasons"][0]
        assert (checked["photos"]["n"], checked["photos"]["two_photo"]["n"], checked["fixed"]) == (2, 1, [])
    imported = cli("score", tmp_path / "set.csv", "--session", "other", "--encoder", CLIP)["pairs"]
    assert imported[0]["image_b"] == stairs["image_b"]


def test_no_text_or_photo_is_on_both_sides_of_the_split():
    def photographed(number, text, photo):
        return pair(f"text {text}", f"edit {number}", id=number, origin_a=Origin({}, Picture(f"/a/{photo}.jpg")))

    pairs = [
        photographed(number, number // 2, (number + 1) // 2 if number % 6 else number * 1000) for number in range(900)
    ]
    splits = pair_splits(pairs)
    train, held_out = ([one for one in pairs if splits[one.id] == side] for side in Split)
    assert 0.15 < len(held_out) / len(pairs) < 0.35
    assert not {one.text_a for one in train} & {one.text_a for one in held_out}
    assert not {one.photos[0] for one in train} & {one.photos[0] for one in held_out}
    alone = [photographed(number, number, number) for number in range(40)]
    assert list(pair_splits(alone).values()) == list(
        photo_splits(Picture(f"moved/{n}.jpg") for n in range(40)).values()
    )


def test_files_of_one_name_in_different_folders_are_split_as_different_photos():
    frames = [Picture(f"/videos/{number}/frames/0001.jpg") for number in range(200)]
    pairs = [pair(f"text {n}", f"edit {n}", id=n, origin_a=Origin({}, frame)) for n, frame in enumerate(frames)]
    for splits in (photo_splits(frames), pair_splits(pairs)):
        assert 30 < list(splits.values()).count(Split.HELD_OUT) < 70


def test_an_export_can_be_one_side_of_the_split(cli, session, tmp_path):
    save_pairs(session, [pair(f"Bus {n} goes up", f"Bus {n} goes down") for n in range(40)])
    for name, flags in {"all": (), "train": ("--split", "train"), "held-out": ("--split", "held-out")}.items():
        cli("export", tmp_path / f"{name}.jsonl", "--all", *flags)
    every = read_lines(tmp_path / "all.jsonl")
    for side in Split:
        assert read_lines(tmp_path / f"{side}.jsonl") == [row for row in every if row["split"] == side] != []
    assert "two photos" in cli("export", tmp_path / "folder", "--all", status=2)["error"]
    assert not (tmp_path / "folder").exists()


def test_check_names_what_the_photos_fixed_and_broke_and_keeps_a_history(
    cli, session, photos, tiny_clip, tmp_path, monkeypatch
):
    trust_control(monkeypatch)
    add_categories(session, tiny_clip)
    harm = cli("harm", photos)
    cli("photos", "export", trials := tmp_path / "trials.jsonl", "--all")
    same = cli("check", trials, status=1)
    assert (same["photos"]["wrong"], same["fixed"], same["broken"]) == (pytest.approx(harm["overall"]["wrong"]), [], [])

    real = cli("check", trials, "--encoder", CLIP, "--percentile", 0.1, "--max-wrong", 0.05, status=1)
    rows = read_lines(trials)
    wrong_colours = {row["id"] for row in rows if row["wrong"] and row["category"] == "colour"}
    assert {one["id"] for one in real["fixed"] if one["category"] == "colour"} == wrong_colours != set()
    assert {(one["category"], one["by"]) for one in real["broken"]} <= {("side", "photo")}
    assert "above the limit of 5.0%" in real["reasons"][0]

    for _ in range(2):
        history = cli("check", trials, "--encoder", CLIP)["history"]
    assert [point["encoder"] for point in history] == ["as exported", str(tiny_clip), CLIP]
    assert [point["wrong"]["colour"] > 0 for point in history] == [True, True, False]
    assert [point["photos"]["colour"] for point in history] == [24] * 3
    assert history in cli("history")["sets"]

    cli("export", tmp_path / "report.html", "--all")
    page = (tmp_path / "report.html").read_text()
    summary = page.partition('<section class="summary">')[2].partition("</section>")[0]
    assert summary.count("<img") == 8 and summary.count("ranks the first") == 4 and "<polyline" in page
    assert summary.count("not reviewed") == 4 and harm["set"] in summary


def test_another_family_is_judged_by_its_own_paraphrases(cli, session, tiny_clip, tmp_path):
    texts = [row["caption"] for row in scenes(4)]
    kept = cli("score", write_table(tmp_path / "in.csv", [{"text_a": texts[0], "text_b": texts[2]}]), "--encoder", CLIP)
    cli("label", "keep", kept["pairs"][0]["id"])
    cli("export", tmp_path / "set.jsonl")
    other = cli("check", tmp_path / "set.jsonl", "--encoder", ENGLISH_MODELS["reference"])
    asked = cli("check", tmp_path / "set.jsonl", "--encoder", ENGLISH_MODELS["reference"], "--percentile", 0.1)
    assert (other["min_similarity"], other["percentile"], other["rate"]) == (None, 0.1, asked["rate"])
    assert "its own paraphrases" in other["warnings"][0] and asked["calibrated"] is None
    assert "needs photos" in cli("check", tmp_path / "set.jsonl", "--max-wrong", 0.5, status=2)["error"]

    cli("score", tmp_path / "in.csv", "--encoder", tiny_clip, "--session", "tiny", "--min-similarity", -1)
    cli("label", "keep", "--where", "show:all")
    cli("export", tmp_path / "tiny.jsonl")
    sibling = cli("check", tmp_path / "tiny.jsonl", "--encoder", shutil.copytree(tiny_clip, tmp_path / "next"))
    assert sibling["calibrated"] is None and not sibling["fixed"]
    stricter = cli("check", tmp_path / "tiny.jsonl", "--min-similarity", 1)
    assert [one["text_a"] for one in stricter["fixed"]] == [texts[0]] and "threshold" in stricter["warnings"][0]
