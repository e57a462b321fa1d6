import csv
import hashlib
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.export import formats
from multimon_core.pairs.labelling import curation
from multimon_core.pairs.queries import save_pairs
from multimon_core.readers.captions import read_captions
from multimon_core.text.strings import guard_cell, unguard_cell
from multimon_core.triage import actions
from support.made_up import HOSTILE, fill, pair

FIELDS = (
    "id",
    "text_a",
    "text_b",
    "similarity",
    "different",
    "is_failure",
    "category",
    "source",
    "steer",
    "label",
    "labelled_by",
)


@pytest.fixture
def hostile(multimon):
    session = multimon.session
    ids = save_pairs(session, [pair(text, f"{text} too", steer=text) for text in HOSTILE])
    curation.add(session, "=<b>[odd]|", "<img src=x>", ids[:3])
    actions.set_label(session, ids[:-1], "keep", by="@ana")
    actions.set_label(session, ids[-1:], "reject")
    actions.set_note(session, ids[:1], "-<i>note</i>")
    return multimon


def test_kept_pairs_and_a_manifest_that_says_how_to_get_them_again(scraped, cli, corpus, tmp_path):
    generated = cli("generate", "--source", "edits", "--count", 4, "--steer", "traffic", "--seed", 7)["pairs"]
    assert cli("export", tmp_path / "none.jsonl")["written"] == 0
    cli("label", "keep", generated[0]["id"])
    assert cli("export", tmp_path / "kept.jsonl")["written"] == 1
    row = json.loads((tmp_path / "kept.jsonl").read_text())
    assert {name: row[name] for name in FIELDS} == {name: generated[0][name] for name in FIELDS} | {
        "label": "keep",
        "labelled_by": "analyst",
    }
    assert cli("export", tmp_path / "all.csv", "--all")["written"] == 4 + len(scraped.pairs("source:scraped show:all"))

    manifest = json.loads((tmp_path / "kept.jsonl.manifest.json").read_text())
    assert manifest["sha256"] == hashlib.sha256((tmp_path / "kept.jsonl").read_bytes()).hexdigest()
    assert manifest["corpora"][0]["sha256"] == hashlib.sha256(corpus.read_bytes() + b"\n").hexdigest()
    assert {model["role"]: len(model["revision"]) for model in manifest["models"]} == dict.fromkeys(
        ("encoder", "verifier", "reference", "fluency"), 40
    )
    assert [step["command"] for step in manifest["steps"]] == ["scrape", "categorize", "generate"]
    assert manifest["steps"][0]["arguments"]["threshold"] == 0.9
    assert (manifest["seeds"], manifest["steering"][0]["text"], manifest["settings"]["min_similarity"]) == (
        [0, 7],
        "traffic",
        0.88,
    )


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "parquet", "json"])
def test_an_export_imports_again_unchanged(hostile, db, tmp_path, ending):
    hostile.export(tmp_path / f"set.{ending}", everything=True)
    with Multimon("again", db) as again:
        imported = again.score(tmp_path / f"set.{ending}")["pairs"]
        assert again.categories()[0]["description"] == "<img src=x>"
    carried = ("text_a", "text_b", "category", "steer", "label", "labelled_by", "note")
    original = sorted(hostile.pairs("show:all"), key=lambda row: row["id"])
    assert [[row[name] for name in carried] for row in imported] == [
        [row[name] for name in carried] for row in original
    ]


def test_no_cell_is_a_formula(hostile, tmp_path):
    hostile.export(tmp_path / "set.csv")
    with (tmp_path / "set.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    assert len(rows) == len(HOSTILE)
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))]


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "txt", "html", "parquet"])
def test_no_text_export_holds_what_a_terminal_obeys(hostile, tmp_path, ending):
    text = "\x1b[2J\x07\x08\x7f\x9b\u202e\rover"
    ids = save_pairs(hostile.session, [pair(text, f"{text} too", steer=text)])
    curation.add(hostile.session, "Controls", text, ids)
    actions.set_note(hostile.session, ids, text)
    files = hostile.export(tmp_path / f"set.{ending}", everything=True)["files"]
    for file in files[ending == "parquet" :]:
        assert not re.findall("[\x1b\x07\x08\x7f\x9b\u202e]|\r(?!\n)", Path(file).read_bytes().decode())


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from([*"\x1b\x0b\x85\0\r\n\u202e␛␀'=", "u001b"])).map("".join))
def test_a_cell_with_controls_comes_back_exactly(text):
    assert not re.findall("[\x1b\x0b\x85\0\u202e]", guard_cell(text))
    assert unguard_cell(guard_cell(text)) == text


def test_a_table_that_a_job_wrote_gives_its_controls_back(tmp_path):
    formats.write_table(table := tmp_path / "captions.csv", [{"image": "a.png", "caption": "A \x1b[2J dog."}])
    assert b"\x1b" not in table.read_bytes()
    assert [caption.text for caption in read_captions(table)] == ["A \x1b[2J dog."]


def test_datasets_loads_the_parquet_through_its_card(hostile, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    (tmp_path / "set").mkdir()
    hostile.export(tmp_path / "set/pairs.parquet")
    card = (tmp_path / "set/pairs.parquet.README.md").rename(tmp_path / "set/README.md")
    loaded = datasets.load_dataset(str(tmp_path / "set"), cache_dir=str(tmp_path / "cache"))["train"]
    assert list(loaded["text_a"]) == HOSTILE[:-1]
    assert "<img" not in card.read_text().replace("\\<", "")


def test_hard_negatives_and_prompts(hostile, tmp_path):
    hostile.export(tmp_path / "set.json")
    first = json.loads((tmp_path / "set.json").read_text())["0"]
    assert (first["caption"], first["negative_caption"]) == (HOSTILE[0], f"{HOSTILE[0]} too")
    hostile.export(tmp_path / "set.txt")
    lines = (tmp_path / "set.txt").read_text().splitlines()
    assert (len(lines), lines[:2]) == (16, [HOSTILE[0], f"{HOSTILE[0]} too"])


def test_the_report_is_self_contained_and_inert(hostile, tmp_path):
    tags, attributes, text = set(), set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, found):
            tags.add(tag)
            attributes.update(name for name, _ in found)

        def handle_data(self, data):
            text.append(data)

    hostile.export(tmp_path / "report.html")
    Reader().feed((tmp_path / "report.html").read_text())
    assert {"svg", "mark"} <= tags
    assert not tags & {"script", "img", "i", "link"}
    assert not attributes & {"src", "href"}
    assert HOSTILE[5] in "".join(text)
    assert "not yet a demonstrated downstream failure" in "".join(text)


def test_a_failed_export_leaves_the_old_file(multimon, tmp_path, monkeypatch):
    fill(multimon.session)
    (tmp_path / "set.csv").write_text("precious")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(formats, "guard_cell", full_disk)
    with pytest.raises(OSError, match="No space"):
        multimon.export(tmp_path / "set.csv", everything=True)
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*set*")] == [("set.csv", "precious")]


def test_bad_targets_are_refused(scraped, corpus, tmp_path):
    for target, cause in (
        (corpus, "files that are read"),
        (tmp_path / "a.xlsx", "no format"),
        (tmp_path / "no/a.csv", "does not exist"),
    ):
        with pytest.raises(InputError, match=cause):
            scraped.export(target, everything=True)
