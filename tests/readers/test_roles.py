"""A role is taken only where one column can hold it, the user can always name it, and what was read is told."""

import json
import shlex

import pytest
from PIL import Image

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.jobs.arguments import WithTables
from multimon_core.readers.captions import read_captions
from multimon_core.readers.image_names import ImageFinder
from multimon_core.tools import JOB_KINDS
from multimon_tui.cli import run
from support.tables import write_records

SHIPS = [
    {"ref": 7, "title": "A tug tows a barge.", "remark": "seen by the harbour master"},
    {"ref": 9, "title": "A ferry leaves the pier.", "remark": "too dark to use"},
]
TITLES = [ship["title"] for ship in SHIPS]


def renamed(records, **names):
    return [{names.get(name, name): cell for name, cell in record.items()} for record in records]


def flags_in(error):
    """Each way out that a refusal offers."""
    return [
        shlex.split(flag) for flag in error.partition("\nAdd ")[2].partition(". ")[0].removesuffix(".").split(" or ")
    ]


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".json"])
@pytest.mark.parametrize(
    "names",
    [
        {},
        {"remark": "comment"},
        {"remark": "description"},
        {"remark": "prompt"},
        {"title": "caption", "remark": "text"},
        {"title": "caption", "remark": "blip_caption"},
    ],
)
def test_a_doubt_shows_the_columns_and_the_flag_that_ends_it(cli, tmp_path, names, ending):
    path, column = write_records(tmp_path / f"ships{ending}", renamed(SHIPS, **names)), names.get("title", "title")
    error = cli("corpus", path, status=2)["error"]
    assert f"{column} ('A tug tows a barge.')" in error and "ref ('7')" in error
    assert ["--role", f"caption={column}"] in flags_in(error)
    assert cli("corpus", path, "--role", f"caption={column}")["texts"] == TITLES


@pytest.mark.parametrize(
    "records",
    [
        renamed(SHIPS, title="caption"),
        [{"ref": ship["ref"], "description": ship["title"]} for ship in SHIPS],
        [{"prompt": "Say what is in the photo.", "response": title} for title in TITLES],
    ],
    ids=["a sure name", "the only column that could", "an instruction is no caption"],
)
def test_no_flag_is_needed_where_one_column_can_be_meant(cli, tmp_path, records):
    assert cli("corpus", write_records(tmp_path / "ships.csv", records))["texts"] == TITLES


def test_a_prompt_that_is_drawn_many_times_is_still_a_text(cli, tmp_path):
    rows = [{"prompt": TITLES[0], "output": f"out/{seed}.png"} for seed in range(40)]
    assert cli("corpus", write_records(tmp_path / "drawn.csv", rows))["texts"] == TITLES[:1]


def test_a_table_with_no_header_shows_its_columns_by_number(cli, tmp_path):
    (path := tmp_path / "ships.tsv").write_text("".join(f"{ship['remark']}\t{ship['title']}\n" for ship in SHIPS))
    assert flags_in(cli("corpus", path, status=2)["error"]) == [["--role", "caption=1"], ["--role", "caption=2"]]
    assert cli("corpus", path, "--role", "caption=2")["texts"] == TITLES


def test_a_role_that_cannot_be_meant_is_refused(cli, tmp_path):
    path = write_records(tmp_path / "ships.csv", renamed(SHIPS, title="caption"))
    for role, cause in {
        "capton=remark": "There is no role capton here. The roles are: caption",
        "reply=remark": "There is no role reply",
        "caption=remarks": "no column called remarks",
        "caption": "ROLE=COLUMN",
        "boats.csv:caption=remark": "does not read",
    }.items():
        assert cause in cli("corpus", path, "--role", role, status=2)["error"]


def test_a_role_is_for_each_file_that_has_the_column_or_for_one_by_name(cli, tmp_path):
    first = write_records(tmp_path / "first.csv", SHIPS)
    second = write_records(tmp_path / "second.csv", [{"caption": "A yacht heels."}])
    third = write_records(tmp_path / "third.csv", [{"caption": "A canoe drifts.", "title": "IMG 12"}])
    assert cli("corpus", first, second, "--role", "caption=title")["texts"] == [*TITLES, "A yacht heels."]
    assert cli("corpus", first, third, "--role", "first.csv:caption=title")["texts"] == [*TITLES, "A canoe drifts."]
    assert "no column called titel" in cli("corpus", second, third, "--role", "caption=titel", status=2)["error"]


def test_a_later_record_cannot_move_a_role_to_another_column(cli, tmp_path):
    path = write_records(tmp_path / "ships.jsonl", [{"caption": TITLES[0]}] * 40 + [{"description": TITLES[1]}])
    assert "line 41, has no column called caption" in cli("corpus", path, status=2)["error"]


def test_every_job_that_reads_tables_takes_their_roles():
    reading = [kind for kind in JOB_KINDS.values() if issubclass(kind.arguments, WithTables)]
    assert len(reading) > 20 and [kind.name for kind in reading if not kind.arguments.role_names()] == []


def test_inspect_and_the_command_tell_the_same(cli, tmp_path, capsys):
    path = tmp_path / "ships.csv"
    path.write_text("image,Caption\na.jpg,A tug.\n,\nimage,Caption\nb.jpg,A ferry.\n")
    inspected = cli("inspect", path)
    assert {name: inspected[name] for name in ("kind", "layout", "roles", "records", "skipped", "first")} == {
        "kind": "captions",
        "layout": None,
        "roles": {"image": "image", "caption": "Caption"},
        "records": 2,
        "skipped": 2,
        "first": {"image": "a.jpg", "caption": "A tug."},
    }
    assert cli("corpus", path)["read"] == cli("inspect", path, "--as", "corpus")["read"]
    assert Multimon.inspect(path, kind="images")["roles"] == {"image": "image"}
    assert run(["corpus", str(path)]) == 0
    assert capsys.readouterr().err == "Read ships.csv: 2 records, 2 skipped. caption=Caption ('A tug.')\n"


def test_many_files_that_are_alike_are_told_of_together(tmp_path, capsys):
    paths = [str(write_records(tmp_path / f"{n}.csv", [{"caption": f"Ship {n}."}])) for n in range(8)]
    assert run(["corpus", *paths, "--json"]) == 0
    output = capsys.readouterr()
    assert len(json.loads(output.out)["read"]) == 8
    assert output.err.splitlines()[3:] == ["Further files read in the same way: 5, with 5 records."]


def test_an_export_records_what_was_read(cli, tmp_path):
    rows = [{"question": "Is there a tug in the image?", "gold": "yes", "said": "No"}]
    roles = ["--role", "key=gold", "--role", "reply=said"]
    (read,) = cli("pope", "score", write_records(tmp_path / "run.csv", rows), *roles)["read"]
    assert read["roles"] == {"reply": "said", "key": "gold", "question": "question"}
    cli("probes", "export", tmp_path / "wrong.jsonl", "--all")
    (recorded,) = json.loads((tmp_path / "wrong.jsonl.manifest.json").read_text())["read"]
    assert recorded.items() >= read.items()


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        (["tug.jpg#0 A tug.", "tug.jpg#1 A small boat."], ["A tug.", "A small boat."]),
        (["48213_a9f0c1 a tug", "48990_77b2e4 a ferry"], ["a tug", "a ferry"]),
        (["35mm photo of a tug", "35mm photo of a ferry"], ["35mm photo of a tug", "35mm photo of a ferry"]),
        (["2 tugs at sea", "a ferry"], ["2 tugs at sea", "a ferry"]),
    ],
)
def test_ids_before_texts_go_and_first_words_stay(cli, tmp_path, lines, texts):
    (tmp_path / "list.txt").write_text("\n".join(lines))
    assert cli("corpus", tmp_path / "list.txt")["texts"] == texts


def test_numbers_that_could_be_ids_or_words_are_asked_about(cli, tmp_path):
    (path := tmp_path / "list.txt").write_text("2 tugs at sea\n3 ferries\n")
    assert flags_in(cli("corpus", path, status=2)["error"]) == [["--role", "caption=2"]]
    assert cli("corpus", path, "--role", "caption=2")["texts"] == ["tugs at sea", "ferries"]
    assert cli("corpus", path, "--lines")["texts"] == ["2 tugs at sea", "3 ferries"]


def test_an_id_and_a_space_also_name_a_caption_s_image(tmp_path):
    (path := tmp_path / "list.txt").write_text("tug.jpg#0 A tug, at sea.\n\nferry.jpg#0 A ferry.\n")
    assert [one[:2] for one in read_captions(path)] == [("tug.jpg", "A tug, at sea."), ("ferry.jpg", "A ferry.")]


@pytest.mark.parametrize(
    ("line", "sign"), [("A tug at sea. img/{}.jpg", "ends with an image"), ("AO8RW 0.0 {}.5##A tug.", "holds ##")]
)
def test_lines_with_more_than_a_text_are_read_whole_only_on_request(cli, tmp_path, line, sign):
    lines = [line.format(number) for number in range(3)]
    (path := tmp_path / "list.txt").write_text("\n".join(lines))
    assert sign in cli("corpus", path, status=2)["error"]
    assert cli("corpus", path, "--lines")["texts"] == lines
    path.write_text("\n".join([*lines, "A ferry in the fog."]))
    assert len(cli("corpus", path)["texts"]) == 4


@pytest.fixture
def side_car(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    Image.new("RGB", (4, 4)).save(folder / "tug.png")

    def write(text):
        (folder / "tug.txt").write_text(text)
        return folder

    return write


@pytest.mark.parametrize("lines", [["A tug.", "A small boat."], ["tug, sea", "boat, waves"]])
def test_a_side_car_has_a_caption_on_each_line(cli, side_car, lines):
    assert cli("corpus", side_car("\r\n".join(lines)))["texts"] == lines


@pytest.mark.parametrize("text", ["A tug tows a\nlong barge.", "A tug.\n\nIt is red.", "It shows:\n- a tug\n- a barge"])
def test_a_side_car_that_may_be_one_caption_is_asked_about(cli, side_car, text):
    folder = side_car(text)
    assert flags_in(cli("corpus", folder, status=2)["error"]) == [
        ["--role", "caption=lines"],
        ["--role", "caption=whole"],
    ]
    assert cli("corpus", folder, "--role", "caption=whole")["texts"] == [text]
    assert cli("corpus", folder, "--role", "caption=lines")["texts"] == list(filter(None, text.split("\n")))


def test_kohya_s_keys_name_images_without_their_endings(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "tug.v2.png")
    path = write_records(tmp_path / "meta_cap.json", {"tug.v2": {"caption": "a tug", "tags": "sea, boat, no people"}})
    (caption,) = read_captions(path)
    assert (ImageFinder(path, None)(caption.image).path, caption.text) == (str(tmp_path / "tug.v2.png"), "a tug")


def test_a_mapping_from_images_to_captions(tmp_path):
    path = write_records(tmp_path / "captions.json", {"tug.jpg": ["A tug.", "A boat."], "ferry.jpg": ["A ferry."]})
    assert [one.image for one in read_captions(path)] == ["tug.jpg", "tug.jpg", "ferry.jpg"]


def test_vlmevalkit_s_captions_are_its_predictions(tmp_path):
    row = {
        "index": 4,
        "image_path": "a.jpg",
        "answer": "['A tug at sea.']",
        "question": "Describe it.",
        "prediction": "A boat.",
    }
    assert [one.text for one in read_captions(write_records(tmp_path / "model_COCO_VAL.tsv", [row]))] == ["A boat."]


RESULTS = [{"image_id": 1, "caption": "A boat waits."}, {"image_id": 2, "caption": "A train waits."}]
CROSSED = {
    "images": [{"id": 1, "file_name": "2.jpg"}, {"id": 2, "file_name": "1.jpg"}, {"id": 3, "file_name": "3.jpg"}],
    "categories": [{"id": 5, "name": "boat"}, {"id": 6, "name": "train"}],
    "annotations": [{"image_id": 1, "category_id": 5}, {"image_id": 2, "category_id": 6}],
}


def test_an_image_s_id_is_looked_up_and_not_read_from_a_name(cli, tmp_path):
    results, objects = write_records(tmp_path / "results.json", RESULTS), write_records(tmp_path / "all.json", CROSSED)
    assert cli("captions", "chair", results, "--objects", objects)["chair_s"] == 0
    by_name = write_records(tmp_path / "named.csv", [{"image": "2.jpg", "caption": "A boat waits."}])
    assert cli("captions", "chair", by_name, "--objects", objects)["chair_s"] == 0
    empty = write_records(tmp_path / "third.json", [{"image_id": 3, "caption": "A boat waits."}])
    assert cli("captions", "chair", empty, "--objects", objects)["chair_s"] == 1


@pytest.mark.parametrize(("name", "needs_a_flag"), [("{}.jpg", True), ("COCO_val2014_{:012}.jpg", False)])
def test_with_no_list_only_coco_s_names_give_ids(cli, tmp_path, name, needs_a_flag):
    lists = [{"image": name.format(1), "objects": "boat"}, {"image": name.format(2), "objects": "train"}]
    command = ["captions", "chair", write_records(tmp_path / "results.json", RESULTS)]
    command += ["--objects", write_records(tmp_path / "lists.csv", lists)]
    if needs_a_flag:
        assert "--role image=image_id" in cli(*command, status=2)["error"]
        command += ["--role", "image=image_id"]
    assert cli(*command)["chair_s"] == 0


def test_an_id_does_not_lead_to_a_file_of_that_number(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "1.jpg")
    path = write_records(tmp_path / "results.json", RESULTS)
    with pytest.raises(InputError, match="need not be the number"):
        ImageFinder(path, str(tmp_path))(read_captions(path)[0].image)


def test_an_echoed_prompt_names_no_object(cli, tmp_path):
    prompt = "Describe the photo, and say whether a dog is in it."
    rows = [{"image": "a.jpg", "caption": f"USER: <image>\n{prompt} ASSISTANT: A boat waits.</s>"}]
    rows += [{"image": "a.jpg", "caption": f"{prompt} A boat waits.", "prompt": prompt}] * 2
    objects = write_records(tmp_path / "lists.csv", [{"image": "a.jpg", "objects": "boat"}])
    scored = cli("captions", "chair", write_records(tmp_path / "run.jsonl", rows), "--objects", objects)
    assert (scored["captions"], scored["chair_s"]) == (3, 0)
