import json

import pytest

from support.captioned import write_lines

CAPTIONS = [
    {"image_id": 1, "caption": "A man and two dogs, a dog."},
    {"image_id": 2, "caption": "A hot dog on a sofa."},
]
INSTANCES = {
    "images": [{"id": 1, "file_name": "COCO_val2014_000000000001.jpg"}, {"id": 2, "file_name": "000000000002.jpg"}],
    "annotations": [{"image_id": i, "category_id": c} for i, c in ((1, 7), (2, 8), (2, 9))],
    "categories": [{"id": 7, "name": "person"}, {"id": 8, "name": "hot dog"}, {"id": 9, "name": "couch"}],
}


@pytest.fixture
def table(tmp_path):
    return write_lines(tmp_path / "captions.jsonl", CAPTIONS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("instances.json", json.dumps(INSTANCES)),
        (
            "lists.jsonl",
            '{"image": "a/000000000001.jpg", "objects": ["Person"]}\n'
            '{"image": "000000000002.png", "objects": ["hot_dog", "sofa"]}',
        ),
        ("lists.csv", 'Objects seen\n\nImage;Objects\n1;person\n\n2;"hot dog, couch"'),
        ("long.csv", "image_id,category\n1,person\n2,hot dog\n2,couch"),
        ("pandas.csv", "image,objects\n1,['person']\n2,\"['hot dog', 'couch']\""),
        ("numpy.csv", "image,objects\n1,['person']\n2,['hot dog' 'couch']"),
    ],
)
def test_every_form_of_list_gives_the_same_score(cli, table, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    result = cli("captions", "chair", table, "--objects", tmp_path / name)
    assert (result["chair_i"], result["chair_s"], result["captions"]) == (2 / 5, 1 / 2, 2)
    assert [item["name"] for item in result["objects"]] == ["dog"]


def test_a_vocabulary_and_references_of_one_s_own(cli, table, tmp_path):
    objects = write_lines(tmp_path / "o.jsonl", [{"image": 1, "objects": ["animal"]}, {"image": 2, "objects": []}])
    (tmp_path / "words.txt").write_text("Animal; dog\r\n\r\nfood; hot dog\r\n")
    command = "captions", "chair", table, "--objects", objects, "--synonyms", tmp_path / "words.txt"
    assert cli(*command)["chair_i"] == 1 / 3
    assert (
        cli(*command, "--references", write_lines(tmp_path / "r.jsonl", [{"image": 2, "caption": "Food."}]))["chair_i"]
        == 0
    )


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ("image,objects\n1,dog", "lacks 1 of the 2 images"),
        ("image,objects\na/1,dog\nb/1,cat\n2,cat", "could be a/1 or b/1"),
    ],
)
def test_an_image_without_one_list_is_an_error(cli, table, tmp_path, lists, cause):
    (tmp_path / "o.csv").write_text(lists)
    assert cause in cli("captions", "chair", table, "--objects", tmp_path / "o.csv", status=2)["error"]


@pytest.mark.parametrize(
    ("name", "mentions", "captions"),
    [("1_llava", 18.8, 62.7), ("1_mplug", 30.2, 76.8), ("2_llava", 10.5, 32.7), ("2_instructblip", 2.6, 3.7)],
)
def test_the_published_rows(cli, shared, name, mentions, captions):
    lists = "--objects", shared / "pope/caption_objects.jsonl", "--synonyms", shared / "pope/synonyms.txt"
    result = cli("captions", "chair", shared / f"pope/Instruction{name}.json", *lists)
    assert 100 * result["chair_i"] == pytest.approx(mentions, abs=0.5)
    assert 100 * result["chair_s"] == pytest.approx(captions, abs=1)


def test_the_real_detector_stands_in_for_lists(cli, shared, tmp_path):
    rows = [{"image": str(shared / "coco/images/000000000034.jpg"), "caption": "A zebra beside a bus."}]
    result = cli("captions", "chair", write_lines(tmp_path / "c.jsonl", rows))
    assert (result["chair_i"], [item["name"] for item in result["objects"]]) == (0.5, ["bus"])


def test_two_images_of_one_name_never_share_a_list(cli, tmp_path):
    table = write_lines(tmp_path / "c.jsonl", [{"image": f"{side}/1.jpg", "caption": "A dog."} for side in ("a", "b")])
    (tmp_path / "o.csv").write_text("image,objects\nall/a/1.jpg,dog")
    assert (
        "could be a/1.jpg or b/1.jpg"
        in cli("captions", "chair", table, "--objects", tmp_path / "o.csv", status=2)["error"]
    )
    (tmp_path / "o.csv").write_text("image,objects\nall/a/1.jpg,dog\nall/b/1.jpg,cat")
    assert cli("captions", "chair", table, "--objects", tmp_path / "o.csv")["chair_s"] == 0.5


@pytest.mark.parametrize(
    ("caption", "false"),
    [
        ("A toilet by the train track, with its seat up.", []),
        ("A toilet and a bow tie.", ["tie"]),
        ("A seat in a train. Tracks lead away.", ["chair", "train"]),
        ("<think>Is that a dog?</think>A **toilet**.", []),
        ("A dog, I thought.</think><answer>A toilet and a cat.</answer>", ["cat"]),
    ],
)
def test_the_published_exemptions_and_thinking_are_no_mentions(cli, tmp_path, caption, false):
    silent = [{"image": 1, "caption": text} for text in ("", "<think>A bus")]
    table = write_lines(tmp_path / "c.jsonl", [{"image": 1, "caption": caption}, *silent])
    objects = write_lines(tmp_path / "o.jsonl", [{"image": 1, "objects": ["toilet"]}])
    result = cli("captions", "chair", table, "--objects", objects)
    assert (sorted(item["name"] for item in result["objects"]), result["captions"]) == (false, 1)
