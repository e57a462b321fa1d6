import json
import re

import datasets

from multimon_core.media.outputs import Output
from multimon_core.store.cases import save_guesses
from multimon_core.triage.actions import set_note
from support.made_up import HOSTILE
from support.pictures import fill_topic


def test_a_topic_counts_its_subtopics_and_every_change_can_be_undone(multimon, cli, tmp_path):
    cli("images", "topics", "add", "signs", "--expected", "street sign")
    ids = fill_topic(multimon.session, tmp_path, "signs/in snow")
    cli("label", "fail", *ids[:2])
    cli("label", "pass", ids[2])
    before = multimon.topics()
    assert [(t["name"], t["expected"], t["failures"], t["n"]) for t in before] == [
        (name, "street sign", 2, 3) for name in ("signs", "signs/in snow")
    ]
    assert "into itself" in cli("images", "topics", "rename", "signs", "signs/x", status=2)["error"]
    moved = cli("images", "topics", "rename", "signs", "road/signs")["topics"]
    assert [topic["name"] for topic in moved] == ["road", "road/signs", "road/signs/in snow"]
    assert cli("images", "topics", "remove", "road")["topics"] == multimon.images() == []
    cli("undo")
    cli("undo")
    assert multimon.topics() == before
    assert len(multimon.images("topic:signs label:fail")) == 2 and multimon.pairs() == []


def test_a_copied_session_outlives_its_source(multimon, cli, tmp_path):
    multimon.label("fail", fill_topic(multimon.session, tmp_path))
    cli("sessions", "copy", "default", "twin")
    cli("sessions", "delete", "default", "--yes")
    assert len(cli("images", "list", "label:fail", "--session", "twin")["tests"]) == 3


def test_an_image_folder_loads_in_datasets(multimon, cli, tmp_path):
    ids = fill_topic(multimon.session, tmp_path)
    multimon.label("fail", ids[:1])
    multimon.label("pass", ids[1:2])
    save_guesses(multimon.session, [(ids[2], "fail")])
    assert cli("images", "export", tmp_path / "set")["written"] == 2
    loaded = datasets.load_dataset("imagefolder", data_dir=tmp_path / "set", cache_dir=tmp_path / "cache")["train"]
    found = {(row["image"].getpixel((0, 0)), row["topic"], row["label"]) for row in loaded}
    assert found == {((255, 0, 0), "signs", "fail"), ((0, 128, 0), "signs", "pass")}
    assert json.loads((tmp_path / "set/manifest.json").read_text())["topics"][0]["n"] == 2
    cli("images", "export", tmp_path / "set", status=2)


def test_a_tree_comes_back_whole_and_a_guess_stays_a_guess(multimon, cli, tmp_path):
    cli("images", "topics", "add", "panneaux 100%, “é”", "--expected", "street sign")
    for text in HOSTILE:
        ids = fill_topic(multimon.session, tmp_path, "panneaux 100%, “é”/=snow", output=Output(text))
        multimon.label("fail", ids[:1], by="model")
        multimon.label("off-topic", ids[1:2])
        set_note(multimon.session, ids[:1], text)
        save_guesses(multimon.session, [(ids[2], "pass")])
    cli("images", "export", tmp_path / "tree.csv", "--all")
    for _ in range(2):
        cli("images", "import", tmp_path / "tree.csv", "--session", "again")
    names = "topic", "expected", "image", "output", "label", "labelled_by", "guess", "note"
    again = cli("images", "list", "--session", "again")["tests"]
    assert [[test[name] for name in names] for test in again] == [
        [t[name] for name in names] for t in multimon.images()
    ]


def test_a_contact_sheet_holds_its_pictures_and_no_foreign_markup(multimon, cli, tmp_path):
    output = Output("<script>x</script>", 0.5, boxes=[("<b>", 0.9, 0.1, 0.1, 0.9, 0.9)])
    multimon.label("fail", fill_topic(multimon.session, tmp_path, "<i>", output=output))
    (tmp_path / "red.png").unlink()
    cli("images", "export", tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text()
    assert "<script>" not in page and "<i>" not in page and "cannot be read" in page
    assert re.findall(r'src="(.{5})', page) == ["data:"] * 2


def test_a_retyped_tree_keeps_its_guesses_and_topics(cli, tmp_path):
    rows = "topic,input,label,labeler\n/caf\u00e9,__IMAGE=a.jpg,fail,Imputed\n/cafe\u0301,__IMAGE=b.jpg,pass,me\n"
    (tmp_path / "tree.csv").write_text(rows, encoding="utf-8")
    cli("images", "import", tmp_path / "tree.csv")
    found = {(test["topic"], test["label"], test["guess"]) for test in cli("images", "list")["tests"]}
    assert found == {("café", None, "fail"), ("café", "pass", None)}
