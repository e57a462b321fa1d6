"""A test set never changes, a run is one model on one set, and a label belongs to its trial."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from multimon_core.api import Multimon
from multimon_core.harm.figures import own_harm
from support.captioned import read_lines
from support.photographed import CLIP, COLOURS, SIDES, add_categories, scenes, trust_control, write_table
from support.pictures import drawn
from support.stored import restore


@pytest.fixture
def own(photos, session, tiny_clip, tmp_path):
    """A copy of the drawn photos that a test may change. Gives their table."""
    add_categories(session, tiny_clip)
    return shutil.copytree(photos.parent, tmp_path / "own") / photos.name


def listed(cli, *terms):
    return cli("photos", "list", *terms)["photos"]


def summary_of(cli, tmp_path):
    cli("export", tmp_path / "lead.html", "--all")
    return (tmp_path / "lead.html").read_text().partition('<section class="summary">')[2].partition("</section>")[0]


def test_a_second_table_is_a_second_set_and_the_first_keeps_its_labels(cli, own, tmp_path):
    first = cli("harm", own)
    rejected, unclear = (trial["id"] for trial in listed(cli, "category:colour")[:2])
    cli("label", "reject", rejected)
    cli("label", "unclear", unclear)
    # The same names and captions, for other photos.
    other = shutil.copytree(own.parent, tmp_path / "other") / own.name
    for number, row in enumerate(scenes(24)):
        drawn(colour=row["image"].partition("-")[0], background="grey", size=(60, 60 + number)).save(
            other.parent / row["image"]
        )
    second = cli("harm", other, "--category", "colour")
    assert second["set"] != first["set"] and (second["overall"]["n"], second["overall"]["rejected"]) == (24, 0)
    assert {(trial["set"], trial["category"]) for trial in listed(cli, "show:all")} == {(second["set"], "colour")}
    assert second["set"] in summary_of(cli, tmp_path) and first["set"] not in summary_of(cli, tmp_path)

    runs = cli("history")["runs"]
    assert [(run["set"], run["overall"]["n"]) for run in runs] == [
        (second["set"], 24),
        (first["set"], first["overall"]["n"] - 2),
    ]
    again = cli("photos", "show", first["run"])
    assert (again["overall"]["rejected"], again["overall"]["unclear"]) == (1, 1)
    assert {trial["id"] for trial in listed(cli, "label:any")} == {rejected, unclear}
    cli("sessions", "copy", "test", "copy")
    copied = cli("history", "--session", "copy")["runs"]
    assert [[one["n"] for one in run["categories"]] for run in copied] == [
        [one["n"] for one in run["categories"]] for run in (again, second)
    ]


@pytest.mark.parametrize("spelling", ["./{}", "{folder}/{}", "renamed/x{}"])
def test_the_same_photos_under_other_names_are_the_same_set(cli, own, spelling):
    first = cli("harm", own)
    cli("label", "reject", listed(cli)[0]["id"])
    (own.parent / "renamed").mkdir()
    for row in scenes(24):
        shutil.copy(own.parent / row["image"], own.parent / "renamed" / f"x{row['image']}")
    rows = [row | {"image": spelling.format(row["image"], folder=own.parent)} for row in scenes(24)]
    second = cli("harm", write_table(own.with_name("again.csv"), rows))
    assert (second["set_key"], second["run"], second["overall"]["rejected"]) == (first["set_key"], first["run"], 1)


def test_merging_a_category_changes_no_figure_of_a_run(cli, own):
    before = cli("harm", own)
    cli("categories", "merge", "side", "colour")
    assert cli("history")["runs"][0]["overall"] == before["overall"]
    assert listed(cli, "category:side", "show:all")


def test_an_export_names_the_model_whose_outcomes_it_holds(cli, own, tiny_clip, tmp_path):
    tiny, real = cli("harm", own), cli("harm", own, "--encoder", CLIP)
    assert real["set"] == tiny["set"] and real["baseline"]["wrong"] == tiny["overall"]["wrong"]
    for run in (real, tiny):
        cli("photos", "show", run["run"])
        cli("photos", "export", exported := tmp_path / f"{run['run']}.csv", "--all")
        manifest = json.loads(exported.with_name(f"{exported.name}.manifest.json").read_text())
        assert (manifest["settings"]["encoder"], manifest["harm"]["set"]) == (run["model"], run["set"])
        checked = cli("check", exported, status=0 if run is real else 1)
        assert (checked["encoder"], checked["fixed"], checked["broken"]) == (run["model"], [], [])


def test_a_broken_photo_is_left_out_and_counted(cli, own):
    whole = cli("harm", own, "--category", "colour")
    broken = own.parent / next(scenes(1))["image"]
    broken.write_bytes(broken.read_bytes()[:150])
    result = cli("harm", own, "--category", "colour")
    assert (result["photos"], result["missing"], result["overall"]["n"]) == (23, 1, whole["overall"]["n"] - 1)


def test_an_edit_past_the_last_token_is_not_judged(cli, own):
    opening = "In the evening light of a very long and quiet day in the middle of the warm summer by the sea, "
    rows = [row | {"caption": opening + row["caption"].lower()} for row in scenes(24)]
    result = cli("harm", write_table(own, rows), "--category", "colour")
    assert (result["overall"]["wrong"], result["overall"]["n"]) == (None, 0) and result["cut_off"] >= 24


def test_a_tie_is_half_wrong_and_is_not_exported_as_wrong(cli, own, constant_clip, tmp_path):
    overall = cli("harm", own, "--encoder", constant_clip)["overall"]
    assert (overall["wrong"], overall["ties"]) == (0.5, overall["n"]) and listed(cli) == []
    cli("photos", "export", tmp_path / "all.jsonl", "--all")
    assert {(row["wrong"], row["tie"]) for row in read_lines(tmp_path / "all.jsonl")} == {(False, True)}


def test_a_handful_of_trials_leads_nothing(cli, session, photos, tiny_clip, tmp_path, monkeypatch):
    trust_control(monkeypatch)
    add_categories(session, tiny_clip, colour=COLOURS, side=SIDES)
    rows = [row | {"image": photos.parent / row["image"]} for row in scenes(24)]
    for row in rows[6:]:
        row["caption"] = row["caption"].partition(" on the ")[0] + " is here"
    result = cli("harm", write_table(tmp_path / "few.csv", rows))
    assert [(one["name"], one["too_few"]) for one in result["categories"]] == [("colour", False), ("side", True)]
    assert "<b>side</b>" not in summary_of(cli, tmp_path) and "too few (n = " in (tmp_path / "lead.html").read_text()


def test_the_leads_examples_are_confirmed_first_and_never_offensive(cli, session, own, tmp_path, monkeypatch):
    trust_control(monkeypatch)
    cli("harm", own, "--category", "colour")
    worst, *_, last = listed(cli)
    cli("label", "keep", last["id"], worst["id"])
    # As an earlier release could store it.
    texts = "A white man with a black dog", "A black man with a white dog"
    session.store.execute("UPDATE photo_trials SET caption = ?, edited = ? WHERE case_id = ?", [*texts, worst["id"]])
    summary = summary_of(cli, tmp_path)
    assert summary.index("confirmed") < summary.index("not reviewed") and summary.count("Preferred:") == 1
    assert " man " not in summary


def test_the_pool_of_format_8_becomes_a_run_whose_labels_the_next_set_takes_over(db, cli, own, tiny_clip):
    cli("harm", own, "--category", "colour")
    trial = listed(cli)[0]
    old = restore(8, db.with_name("old.db"))
    with closing(sqlite3.connect(old)) as connection, connection:
        name = f"./{trial['image_a'].rpartition('/')[2]}"
        values = [name, trial["text_a"], trial["text_b"]]
        connection.execute("UPDATE photo_trials SET photo_name = ?, caption = ?, edited = ? WHERE case_id = 42", values)
        connection.execute("UPDATE cases SET label = 'reject', labelled_by = 'analyst' WHERE id = 42")
    with Multimon(db=old) as opened:
        stored = own_harm(opened.session)
        assert stored["set"].startswith("captions.csv #")
        assert (stored["overall"]["n"], stored["overall"]["rejected"]) == (1, 1)
        add_categories(opened.session, tiny_clip, hue=COLOURS)
        assert opened.harm(own, category="hue")["overall"]["rejected"] == 1
        assert [run["set"] for run in opened.runs()][1:] == [stored["set"]]
