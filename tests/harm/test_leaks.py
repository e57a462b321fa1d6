"""Nothing is judged on what it was trained on, or on vectors that are another photo's."""

import csv
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from multimon_core.api import Multimon
from multimon_core.harm.training_photos import training_of
from support.captioned import read_lines, write_lines
from support.photographed import CLIP, COLOURS, add_categories, scenes, write_table
from support.pictures import scene

ORIGINALS = 60
COPIES = {
    "jpeg": lambda image: image,
    "small": lambda image: image.resize((96, 72)),
    "crop": lambda image: image.crop((6, 5, 122, 91)),
}


def number_of(name):
    return int(re.findall(r"\d+", name)[-1])


@pytest.fixture(scope="module")
def repaired(tmp_path_factory, own_folders):
    """Real CLIP corrected on photos that each have a copy under another name. Gives the folder of all that."""
    folder, rows = tmp_path_factory.mktemp("copies"), []
    for number, row in enumerate(scenes(ORIGINALS)):
        kind = list(COPIES)[number % len(COPIES)]
        scene(number).save(folder / f"photo-{number}.png")
        COPIES[kind](scene(number)).save(folder / f"{kind}-{number}.jpg", quality=60)
        rows += [row | {"image": name} for name in (f"photo-{number}.png", f"{kind}-{number}.jpg")]
    with Multimon(db=folder / "repair.db") as opened:
        add_categories(opened.session, CLIP, colour=COLOURS)
        opened.repair(write_table(folder / "photos.csv", rows), folder / "out", method="queries")
    return folder


def trained_numbers(folder):
    return {number_of(photo.name) for photo in training_of(str(folder / "out")).trained.photos}


def test_no_copy_crosses_the_split(repaired):
    held_out = [number_of(row["image_a"]) for row in read_lines(repaired / "out" / "held-out.jsonl")]
    assert len(held_out) == len(set(held_out)) > 3 and trained_numbers(repaired).isdisjoint(held_out)


def test_harm_and_check_leave_out_the_training_photos_under_any_name(cli, session, repaired, tmp_path):
    add_categories(session, CLIP, colour=COLOURS)
    rows = []
    for number, row in enumerate(scenes(ORIGINALS)):
        with Image.open(repaired / f"photo-{number}.png") as image:
            (image.resize((112, 84)) if number % 4 == 0 else image).save(tmp_path / f"new-{number}.png")
        rows.append(row | {"image": f"new-{number}.png"})
    table, trained = write_table(tmp_path / "new.csv", rows), trained_numbers(repaired)
    before = cli("harm", table)
    cli("photos", "export", tmp_path / "set.jsonl", "--all")
    after = cli("harm", table, "--encoder", repaired / "out")
    judged = {number_of(trial["image_a"]) for trial in cli("photos", "list", "show:all")["photos"]}
    assert judged == set(range(ORIGINALS)) - trained and after["trained_on"] == len(trained) > 10
    assert after["set"] == before["set"] and after["baseline"]["n"] == after["overall"]["n"] == len(judged)

    checked = cli("check", tmp_path / "set.jsonl", "--encoder", repaired / "out", "--max-wrong", 1, status=1)
    assert checked["photos"]["trained_on"] == len(trained) and "was trained on" in checked["reasons"][0]


def test_its_held_out_set_is_whole_also_where_the_training_photos_are_not(cli, repaired, tmp_path):
    rows = read_lines(repaired / "out" / "held-out.jsonl")
    rows = [row | {"image_a": shutil.copy(row["image_a"], tmp_path)} for row in rows]
    (away := tmp_path / "away").mkdir()
    moved = [shutil.move(path, away) for path in repaired.glob("*.*g")]
    try:
        with Multimon(db=tmp_path / "elsewhere.db", encoder=str(repaired / "out")) as opened:
            photos = opened.check(write_lines(tmp_path / "set.jsonl", rows))["photos"]
    finally:
        for path in moved:
            shutil.move(path, repaired)
    assert (photos["n"], photos["trained_on"]) == (len(rows), 0)


def test_vectors_of_another_encoder_or_shape_are_refused(cli, session, photos, tmp_path):
    add_categories(session, CLIP)
    for shape, cause in (((24, 512), "does not hold the vectors"), ((24, 768), "768 numbers"), ((48, 512), "48 rows")):
        np.save(tmp_path / "other.npy", np.random.default_rng(0).normal(size=shape))
        assert cause in cli("harm", photos, "--image-embeddings", tmp_path / "other.npy", status=2)["error"]


def disordered(vectors, how):
    rows = np.arange(len(vectors))
    if how == "a tenth":
        rows[110:140] = np.random.default_rng(0).permutation(rows[110:140])
    return vectors[np.roll(rows, 1) if how == "by one" else rows]


@pytest.mark.parametrize("on_disk", [True, False], ids=["on disk", "absent"])
@pytest.mark.parametrize("how", ["in order", "a tenth", "by one"])
def test_the_captions_show_whether_real_vectors_are_in_order(cli, session, shared, tmp_path, how, on_disk):
    add_categories(session, CLIP, gender=("boy", "girl"))
    with (shared / "flickr8k/captions.csv").open() as stream:
        rows = list({row["image"]: row for row in csv.DictReader(stream)}.values())[:300]
    table = write_table(tmp_path / "photos.csv", rows)
    np.save(tmp_path / "rows.npy", disordered(np.load(shared / "flickr8k/images.clip.npy")[:300], how))
    flags = ["--count", 10, "--image-embeddings", tmp_path / "rows.npy"]
    if on_disk:
        (tmp_path / "images").symlink_to(shared / "flickr8k/images")
    if how == "in order":
        assert cli("harm", table, *flags)["overall"]["n"] == 10
    else:
        assert "order" in cli("harm", table, *flags, status=2)["error"]
