"""What a model leaves unanswered must not make it look better."""

import json

import pytest

from multimon_core.probes.queries import error_rate
from multimon_core.store.findings import list_findings
from multimon_tui.cli import run
from support.captioned import write_lines


@pytest.fixture
def pope(cli, tmp_path):
    """Scores these replies to questions about an absent dog. The first ten are of the random sampling."""

    def score(replies, name="answers"):
        question = {"text": "Is there a dog in the image?", "label": "no"}
        asked = [
            question | {"image": f"{n}.jpg", "sampling": "random" if n < 10 else "popular"} for n in range(len(replies))
        ]
        answers = write_lines(tmp_path / f"{name}.jsonl", [{"text": reply} for reply in replies])
        return cli("pope", "score", write_lines(tmp_path / "questions.jsonl", asked), answers, "--in-order")

    return score


@pytest.fixture
def mmmu(cli, tmp_path):
    """Scores replies by id, against a key with ten questions each in Art and Math, and ten of another split."""
    ids = [f"{part}_{n}" for part in ("validation_Art", "validation_Math", "dev_Art") for n in range(10)]
    key = write_lines(tmp_path / "key.jsonl", [{"id": one, "answer": "A"} for one in ids])

    def score(art, math, name="outputs"):
        rows = [
            {"id": f"validation_{subject}_{n}", "response": reply}
            for subject, replies in (("Art", art), ("Math", math))
            for n, reply in enumerate(replies)
        ]
        return cli("mmmu", "score", write_lines(tmp_path / f"{name}.jsonl", rows), "--answers", key)

    return score


def sidebar(multimon):
    groups = list_findings(multimon.session, "probes")
    return {group.name: error_rate(group, groups)["rate"] for group in groups}


def test_a_tenth_may_be_unanswered_and_no_more(pope):
    result = pope(["No"] * 18 + [""] * 2)
    assert [part["accuracy"] for part in (result, *result["samplings"])] == [1, 1, None]
    result = pope(["No"] * 17 + [""] * 3)
    assert [result[name] for name in ("accuracy", "false_yes", "yes_ratio", "unanswered")] == [None, None, None, 3]
    assert "3 of the 20" in result["reason"]
    assert [part["accuracy"] for part in result["samplings"]] == [None, None]


@pytest.mark.parametrize("stored_by", ["this release", "an earlier one"])
def test_no_view_has_a_score_for_a_mostly_empty_run(pope, cli, multimon, db, tmp_path, capsys, stored_by):
    flattering, result = pope(["No"] * 3, "earlier"), pope(["No"] * 3 + [""] * 7)
    multimon.store.execute("UPDATE findings SET retired = 1 WHERE id = ?", [flattering.pop("set")])
    if stored_by == "an earlier one":
        for part in (flattering, *flattering["samplings"], *flattering["objects"]):
            part["unanswered"] = 7
        sql = "UPDATE findings SET evidence = json_set(evidence, '$.scores', json(?)) WHERE id = ?"
        multimon.store.execute(sql, [json.dumps(flattering), result["set"]])
    assert [found["scores"]["accuracy"] for found in cli("probes", "findings")["sets"]] == [None]
    assert sidebar(multimon) == {"answers": None, "dog": None}
    run(["probes", "findings", "--db", str(db)])
    assert "too few answers" in capsys.readouterr().out
    cli("probes", "export", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "No score: 7 of the 10" in page and "100% <small>" not in page


def test_replies_that_cannot_be_read_do_not_pass_for_making_nothing_up(pope):
    result = pope(["No"] * 3 + ["Ja"] * 7)
    assert (result["accuracy"], result["false_yes"], result["objects"][0]["false_yes"]) == (0.3, None, None)


@pytest.mark.parametrize(("math", "art"), [(["A"] * 3 + [""] * 7, None), (["A"] * 3, 0.5)], ids=["empty", "missing"])
def test_mmmu_has_no_total_without_a_third_of_its_answers(mmmu, cli, multimon, tmp_path, math, art):
    result = mmmu(["A", "B"] * 5, math)
    assert (result["accuracy"], result["unanswered"] + result["missing"]) == (None, 7)
    assert [(part["name"], part["accuracy"]) for part in result["subjects"]] == [("Art", art), ("Math", None)]
    assert sidebar(multimon) == {"outputs.jsonl": None, "Art": art, "Math": None}
    cli("probes", "export", tmp_path / "report.html")
    assert "100% <small>" not in (tmp_path / "report.html").read_text()
    whole = mmmu(["A"] * 10, ["B"] * 10, "whole")
    assert whole["accuracy"] == 0.5
    assert "7 of their 20" in cli("probes", "compare", whole["set"], result["set"], status=2)["error"]


def test_a_mostly_empty_run_is_compared_with_none(pope, cli):
    sets = pope(["Yes"] * 10, "old")["set"], pope(["No"] * 3 + [""] * 7, "new")["set"]
    assert "7 of their 10" in cli("probes", "compare", *sets, status=2)["error"]


def test_bare_texts_are_replies(pope, cli, tmp_path):
    pope(["No", "No"])
    answers = write_lines(tmp_path / "bare.jsonl", ["No", "Yes"])
    assert "--in-order" in cli("pope", "score", tmp_path / "questions.jsonl", answers, status=2)["error"]
    assert cli("pope", "score", tmp_path / "questions.jsonl", answers, "--in-order")["accuracy"] == 0.5
