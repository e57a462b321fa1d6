import pytest

from multimon_core.captions.inputs import load_vocabulary
from multimon_core.english import claims_in, without_claims
from support.captioned import audit_flags, captions, read_lines, write_lines

COCO = load_vocabulary()


@pytest.mark.parametrize(
    ("sentence", "false", "left"),
    [
        ("A dog plays with a frisbee.", "frisbee", "A dog plays."),
        ("A dog with a red frisbee in its mouth runs on the grass.", "frisbee", "A dog runs on the grass."),
        ("A woman holding a handbag walks past a bus.", "handbag", "A woman walks past a bus."),
        ("A table with a bowl and a frisbee.", "frisbee", "A table with a bowl."),
        ("A desk holds a lamp, a clock and a book.", "clock", "A desk holds a lamp and a book."),
        ("A desk holds a clock and a book.", "clock", "A desk holds a book."),
        ("A boy is standing next to a slice of pizza.", "pizza", "A boy is standing."),
        ("A bus waits, and a kite flies above it.", "kite", "A bus waits."),
        ("A kite flies while a bus waits.", "kite", "A bus waits."),
        ("A purple umbrella lies on a bench.", "purple umbrella", "An umbrella lies on a bench."),
        ("Three dogs run on the grass.", "three dogs", "Dogs run on the grass."),
        ("A cat under a bench.", "cat under a bench", "A cat."),
        ("The sun shines on a beach with a girl, carrying a surfboard.", "person", "The sun shines on a beach."),
        ("The photo has a lovely red and white train.", "train", ""),
        ("It captures a close-up view of a toilet.", "toilet", ""),
        ("There is a frisbee on the table.", "frisbee", ""),
        ("One can make out a frisbee.", "frisbee", ""),
        ("A frisbee and a ball are on the grass.", "frisbee", ""),
        ("A boy looks at a frisbee.", "frisbee", ""),
        ("An image with a frisbee.", "frisbee", ""),
        ("A purse lies on a chair with a handbag.", "handbag", ""),
    ],
)
def test_only_the_false_part_goes_where_the_rest_can_stand(sentence, false, left):
    claim = [claim for claim in claims_in(sentence, COCO) if claim.phrase == false][-1]
    assert without_claims(sentence, [(claim.kind, claim.span)], COCO) == left


def test_a_cleaned_table_has_the_analyst_s_wording_and_reports_what_became_empty(cli, captioned, tmp_path):
    rows = captions(captioned, [("bus", "handbag", 0.9)])
    wrong = [row for row in rows if row["caption"] != row["true"]]
    wrong[0]["caption"], wrong[1]["caption"] = "There is a handbag here.", "A bus with a handbag on its roof."
    wrong[2]["caption"] = "A street. A handbag hangs there."
    cli("captions", "audit", write_lines(tmp_path / "in.jsonl", rows), *audit_flags(captioned), "--vlm", "none")
    (case,) = cli("captions", "list", "hangs")["cases"]
    cli("captions", "edit", case["id"], "A bus stops.")
    assert cli("captions", "list", "label:keep")["cases"][0]["correction"] == "A bus stops."

    result = cli("captions", "export", tmp_path / "out.jsonl", "--cleaned", "--all")
    cleaned = {row["image"]: row["caption"] for row in read_lines(tmp_path / "out.jsonl")}
    assert [cleaned[row["image"]] for row in wrong[:3]] == ["", "A bus.", "A street. A bus stops."]
    assert (result["emptied"], result["shortened"], result["edited"]) == ([wrong[0]["image"]], 1, 1)
    assert "1 captions are now empty" in result["remark"]
    cli("undo")
    assert [(c["label"], c["correction"]) for c in cli("captions", "list", "hangs")["cases"]] == [(None, None)]
    assert "no flagged sentence" in cli("captions", "edit", 10**6, "x", status=2)["error"]


def test_a_report_shows_the_findings_and_keeps_captions_as_text(cli, captioned, tmp_path):
    rows = captions(captioned, [("bus", "handbag", 0.9), ("kite", "clock", 0.9)])
    for row in rows:
        row["caption"] = row["caption"].replace("handbag", "<b> handbag")
    table = write_lines(tmp_path / "in.jsonl", rows)
    findings = {
        f["text_error"]: f
        for f in cli("captions", "audit", table, *audit_flags(captioned), "--vlm", "none")["findings"]
    }
    cli("captions", "findings", "reject", findings["clock"]["id"])
    assert cli("captions", "export", tmp_path / "audit.html")["written"] == 12
    page = (tmp_path / "audit.html").read_text().partition("<details>")[0]
    assert f"{findings['handbag']['rate_with']:.0%} <small>" in page and "&lt;b&gt; <mark>handbag</mark>" in page
    assert page.count('src="data:image/jpeg') == 12 and "clock ←" not in page
