"""Published benchmarks of a photo with true and false captions, with made-up contents, under a real encoder."""

import pytest
from PIL import Image

from multimon_core.errors import InputError
from multimon_core.pairs.scoring.pair_files import read_pairs
from multimon_core.readers.image_names import ImageFinder
from support.photographed import CLIP
from support.tables import write_records

RED, BLUE, GREEN = (f"a plain {colour} picture" for colour in ("red", "blue", "green"))
LEFT = {"x": 0, "y": 0, "width": 30, "height": 40}
# By file: its records, and for each trial the colour of what is looked at, its true caption and its false one.
LAYOUTS = {
    "aro.json": (
        [
            {
                "image_path": "7.jpg",
                "bbox_x": 60,
                "bbox_y": 0,
                "bbox_w": 30,
                "bbox_h": 40,
                "true_caption": BLUE,
                "false_caption": RED,
            }
        ],
        [("blue", BLUE, RED)],
    ),
    "aro-cropped.json": (
        [
            {
                "image": "red.png",
                "bbox_x": 500,
                "bbox_y": 9,
                "bbox_w": 32,
                "bbox_h": 32,
                "true_caption": RED,
                "false_caption": BLUE,
            }
        ],
        [("red", RED, BLUE)],
    ),
    "negclip.tsv": (
        [{"": 0, "title": RED, "filepath": "red.png", "neg_caption": [BLUE, GREEN], "neg_image": [3, 4]}],
        [("red", RED, BLUE), ("red", RED, GREEN)],
    ),
    "bivlc.jsonl": (
        [
            {
                "image": "red.png",
                "caption": RED,
                "negative_caption": BLUE,
                "negative_image": "blue.png",
                "type": "replace",
            }
        ],
        [("red", RED, BLUE), ("blue", BLUE, RED)],
    ),
    "colorswap.json": (
        [
            {
                "id": 1,
                "caption_1": BLUE,
                "caption_2": RED,
                "image_1": "blue.png",
                "image_2": "red.png",
                "image_source": "x",
            }
        ],
        [("blue", BLUE, RED), ("red", RED, BLUE)],
    ),
    "winoground.jsonl": (
        [{"id": 1, "caption_0": BLUE, "caption_1": RED, "image_0": "blue", "image_1": "red"}],
        [("blue", BLUE, RED), ("red", RED, BLUE)],
    ),
    "controlled_images_dataset.json": (
        [{"image_path": "data/red.png", "caption_options": [RED, GREEN, BLUE]}],
        [("red", RED, GREEN), ("red", RED, BLUE)],
    ),
    "coco_qa_two_obj.json": ([[8, BLUE, RED]], [("blue", BLUE, RED)]),
    "vg_qa_one_obj.json": ([["8", RED, BLUE]], [("red", RED, BLUE)]),
    "crepe.csv": (
        [{"image_id": 7, "caption": RED, **LEFT, "hard_negs": [BLUE, GREEN]}],
        [("red", RED, BLUE), ("red", RED, GREEN)],
    ),
    "negbench.csv": (
        [{"image_path": "blue.png", "caption_0": RED, "caption_1": GREEN, "caption_2": BLUE, "correct_answer": 2}],
        [("blue", BLUE, RED), ("blue", BLUE, GREEN)],
    ),
    "valse.json": (
        {
            "a": {"image_file": "red.png", "caption": RED, "foil": BLUE, "mturk": {"caption": 2, "foil": 1}},
            "b": {"image_file": "red.png", "caption": GREEN, "foil": RED, "mturk": {"caption": 1, "foil": 2}},
        },
        [("red", RED, BLUE)],
    ),
}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for name, colour in {"red.png": "red", "blue.png": "blue", "8.jpg": "red", f"{8:012}.jpg": "blue"}.items():
        Image.new("RGB", (32, 32), colour).save(folder / name)
    # It is mostly green, so only its regions are red and blue.
    flag = Image.new("RGB", (90, 200), "green")
    flag.paste("red", (0, 0, 30, 40))
    flag.paste("blue", (60, 0, 90, 40))
    flag.save(folder / "7.jpg", quality=100, subsampling=0)
    return folder


def colour_of(picture):
    mean = picture.open().resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
    return ["red", "green", "blue"][mean.index(max(mean))]


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_photo_goes_with_the_caption_that_is_true_of_it(folder, name):
    records, trials = LAYOUTS[name]
    find, found = ImageFinder(write_records(folder / name, records), None), []
    for row in read_pairs(folder / name):
        sides = (row.image_a, row.text_a, row.text_b), (row.image_b, row.text_b, row.text_a)
        found += [(colour_of(find(image)), true, false) for image, true, false in sides if image]
    assert found == trials


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"image_path": "a.png", "caption_0": RED, "caption_1": BLUE, "correct_answer": 2}, "number of no caption"),
        ({"image": "a.png", "caption_0": RED, "caption_1": BLUE, "caption_2": GREEN}, "could be meant as the text_a"),
        (
            {"image_id": 7, "caption": RED, "valid_hard_negs_atom": [BLUE], "valid_hard_negs_comp": [GREEN]},
            "--role text_b=valid_hard_negs_atom or",
        ),
        ({"image_path": "a.png", "bbox_x": 1, "true_caption": RED, "false_caption": BLUE}, "box of four numbers"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, record, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(write_records(tmp_path / "set.json", [record]))


def test_a_real_encoder_is_judged_on_the_regions_and_by_record(cli, folder):
    records = [
        {"image_id": 7, "caption": RED, **LEFT, "hard_negs": [BLUE, GREEN]},
        # Its true caption is among the false ones.
        {"image_id": 7, "caption": "a photo of a horse", **LEFT | {"x": 60}, "hard_negs": [BLUE, "a long invoice"]},
    ]
    checked = cli(
        "check", write_records(folder / "crepe.csv", records), "--encoder", CLIP, "--max-wrong", 0.1, status=1
    )
    photos = checked["photos"]
    assert [read["layout"] for read in checked["read"]] == ["CREPE"]
    assert photos["n"] == 4 and photos["wrong"] in (0.25, 0.5)
    assert (photos["by_record"]["n"], photos["by_record"]["wrong"]) == (2, 0.5)
