import csv
import json

import numpy as np
import pytest
from scipy.stats import fisher_exact

from multimon_core.api import Multimon
from multimon_core.captions.association import _log_p
from multimon_core.captions.features import ALIGNMENT
from multimon_core.store.sessions import copy_session
from multimon_core.triage.actions import delete_session
from support.captioned import audit_flags, captions, image_count, question_of, read_lines, write_lines


def links(findings):
    return [(finding["text_error"], finding["visual_feature"]) for finding in findings]


@pytest.fixture
def audit(cli, captioned, tmp_path):
    def run(faults, *flags, seed=0):
        table = write_lines(tmp_path / "captions.jsonl", captions(captioned, faults, seed))
        return cli("captions", "audit", table, *audit_flags(captioned), "--vlm", "none", *flags)["findings"]

    return run


def test_each_error_is_named_with_its_feature_and_its_true_rates(audited, captioned):
    rows, findings = audited
    assert links(findings) == [("handbag", "bus"), ("clock", "kite")]
    lists = read_lines(captioned / "objects.jsonl")
    false = [
        "handbag" in row["caption"] and "handbag" not in item["objects"]
        for row, item in zip(rows, lists, strict=True)
        if "bus" in item["objects"]
    ]
    first, rate = findings[0], np.mean(false)
    assert (first["n"], first["rate_with"], first["rate_without"]) == (len(false), rate, 0)
    assert (
        first["description"]
        == f"mentions a handbag that is not there in {rate:.0%} of images with a bus, against 0% of the rest"
    )
    assert 0 < first["held_out"]["with"]["n"] < first["n"] and first["p_value"] < 1e-6


def test_the_test_is_fisher_s():
    present, among = np.arange(50)[None] < 12, np.arange(50) % 5 > 0
    expected = fisher_exact([[4, 5], [2, 29]], alternative="greater").pvalue
    assert np.exp(_log_p(present, [0, 1, 2, 3, 4, 21, 22, 25], among)[0]) == pytest.approx(expected)


def test_errors_that_go_with_nothing_give_no_finding(audit):
    everywhere = [(None, name, 0.2) for name in ("handbag", "clock", "dog", "kite", "bench")]
    assert sum(bool(audit(everywhere, seed=seed)) for seed in range(10)) == 0


def test_an_error_with_two_features_gives_two_findings(audit):
    found = links(audit([("bus", "clock", 0.8), ("pizza", "clock", 0.8)]))
    assert sorted(found) == [("clock", "bus"), ("clock", "pizza")]


@pytest.mark.parametrize(
    ("phrase", "named"),
    [("pleural effusion", "pleural effusion"), ("purple dog", "purple dog"), ('sign saying "SALE"', 'the text "SALE"')],
)
def test_a_vision_language_model_confirms_what_no_list_knows(audit, chat_server, phrase, named):
    """The lamp goes with buses too, but the model sees it."""
    chat_server.answer = lambda request: "No." if named in question_of(request) else "Yes."
    flags = "--vlm", "openai:eye", "--llm-url", chat_server.url
    faults = [("dog", phrase, 0.7), ("bus", "lamp", 0.9)]
    (finding,) = audit(faults, *flags)
    assert (links([finding]), finding["checked_by"]) == ([(named, "dog")], "openai:eye")
    assert {image_count(request) for request in chat_server.requests} == {1}
    assert 0 < sum("lamp" in question_of(request) for request in chat_server.requests) <= 4
    asked = len(chat_server.requests)
    assert audit(faults, *flags) == [finding] and len(chat_server.requests) == asked


def test_a_reply_that_is_no_answer_leaves_the_doubt_standing_unconfirmed(audit, chat_server):
    chat_server.answer = lambda _: "<think>Yes"
    flags = "--vlm", "openai:eye", "--llm-url", chat_server.url, "--most-reply-tokens", 300, "--top", 1
    (finding,) = audit([("dog", "rainbow", 0.7)], *flags)
    assert (links([finding]), finding["checked_by"]) == ([("rainbow", "dog")], ALIGNMENT)


def test_thinking_reaches_neither_an_audit_nor_its_cleaned_table(cli, captioned, tmp_path):
    plain = captions(captioned, [("bus", "handbag", 0.9)])
    rows = [row | {"caption": f"<think>There is a clock.</think>{row['caption']}"} for row in plain]
    table = write_lines(tmp_path / "c.jsonl", rows)
    result = cli("captions", "audit", table, *audit_flags(captioned), "--vlm", "none")
    assert links(result["findings"]) == [("handbag", "bus")]
    assert cli("captions", "export", tmp_path / "clean.jsonl", "--cleaned", "--all")["removed"] > 0
    assert not any("think" in row["caption"] for row in read_lines(tmp_path / "clean.jsonl"))


def test_references_clear_and_confirm(audit, captioned, tmp_path):
    references = write_lines(tmp_path / "references.jsonl", captions(captioned, [("bus", "lamp", 1)]))
    (finding,) = audit([("dog", "rainbow", 0.7), ("bus", "lamp", 0.9)], "--references", references)
    assert (links([finding]), finding["checked_by"]) == ([("rainbow", "dog")], "reference captions")


def test_limits_and_focus_change_the_findings_and_lose_no_label(audited, audit, cli):
    faults, (handbags, clocks) = [("bus", "handbag", 0.9), ("kite", "clock", 0.6)], audited[1]
    case = cli("captions", "list", f"finding:{clocks['id']}")["cases"][0]
    cli("label", "reject", case["id"])
    assert links(audit(faults, "--focus", "vehicles")) == links([handbags])
    assert {c["finding_id"] for c in cli("captions", "list")["cases"]} == {handbags["id"]}
    cli("captions", "findings", "confirm", handbags["id"])
    assert audit(faults, "--min-rate", 0.99) == []
    assert links(cli("captions", "findings")["findings"]) == links([handbags])
    assert [finding["id"] for finding in audit(faults)] == [handbags["id"], clocks["id"]]
    assert [c["id"] for c in cli("captions", "list", "label:reject")["cases"]] == [case["id"]]


def test_the_cleaned_set_lacks_just_the_confirmed_sentences(audited, cli, tmp_path):
    rows, (handbags, clocks) = audited
    out = tmp_path / "clean.csv"
    assert "Nothing is confirmed" in cli("captions", "export", out, "--cleaned", status=2)["error"]
    assert "is one of the files" in cli("captions", "export", tmp_path / "captions.jsonl", "--all", status=2)["error"]
    cli("captions", "export", out, "--cleaned", "--all")
    with out.open(encoding="utf-8-sig") as stream:
        assert list(csv.DictReader(stream)) == [row | {"caption": row["true"]} for row in rows]

    cli("captions", "findings", "confirm", handbags["id"])
    first, second = (cli("captions", "list", f"finding:{f['id']}")["cases"] for f in (handbags, clocks))
    cli("label", "reject", first[0]["id"])
    cli("label", "keep", second[0]["id"])
    cli("captions", "export", tmp_path / "cases.jsonl")
    assert [case["id"] for case in read_lines(tmp_path / "cases.jsonl")] == [c["id"] for c in (*first[1:], second[0])]
    manifest = json.loads((tmp_path / "cases.jsonl.manifest.json").read_text())
    assert manifest["steps"][0]["arguments"]["alpha"] == 0.05 and manifest["findings"][0]["verdict"] == "confirmed"

    write_lines(tmp_path / "captions.jsonl", [row | {"caption": "Other words."} for row in rows])
    assert "has changed" in cli("captions", "export", out, "--cleaned", status=2)["error"]


def test_a_finding_becomes_probes_and_a_topic(audited, cli, chat_server, db, monkeypatch):
    # The audit's vectors are made up, which indexing them would find out.
    monkeypatch.setattr("multimon_core.images.pool.check_sample", lambda *_: None)
    finding = audited[1][0]
    with Multimon(db=db) as opened:
        copy_session(opened.session, "copy")
        delete_session(opened.session)
    chat_server.answer = lambda _: "Yes"
    result = cli("captions", "probe", finding["name"], "--model", "openai:eye", "--model-url", chat_server.url)
    assert {part["name"]: part["accuracy"] for part in result["objects"]} == {
        "with a bus": 0,
        "without a bus": 0,
        "really there": 1,
    }
    assert {question_of(request) for request in chat_server.requests} == {"Is there a handbag in the image?"}
    assert cli("captions", "topic", finding["name"])["topic"] == "bus"
    tests = cli("images", "list")["tests"]
    assert len(tests) == round(finding["n"] * finding["rate_with"])
    assert {(test["label"], test["guess"], "handbag" in test["output"]) for test in tests} == {(None, "fail", True)}


def test_images_are_found_by_number_and_broken_ones_are_listed(cli, captioned, tmp_path):
    rows = [{"Image_ID": n, "text": row["caption"]} for n, row in enumerate(captions(captioned, [("bus", "dog", 1)]))]
    rows[5]["Image_ID"] = 9999
    arguments = "captions", "audit", write_lines(tmp_path / "c.jsonl", rows), *audit_flags(captioned), "--vlm", "none"
    assert "--images" in cli(*arguments, status=2)["error"]
    assert "--role image=image_id" in cli(*arguments, "--images", captioned, status=2)["error"]
    result = cli(*arguments, "--images", captioned, "--role", "image=image_id")
    assert (links(result["findings"]), result["images"], result["skipped"]) == ([("dog", "bus")], 239, 1)


def test_images_are_found_by_the_ids_that_the_references_list(cli, captioned, tmp_path):
    written = captions(captioned, [("bus", "dog", 1)])
    rows = [{"image_id": len(written) - n, "caption": row["caption"]} for n, row in enumerate(written)]
    images = [{"id": len(written) - n, "file_name": f"{n}.png"} for n in range(len(written))]
    trusted = [{"id": one["id"], "image_id": one["id"], "caption": "A street."} for one in images]
    (tmp_path / "trusted.json").write_text(json.dumps({"images": images, "annotations": trusted}))
    flags = "--images", captioned, "--references", tmp_path / "trusted.json", "--vlm", "none"
    result = cli("captions", "audit", write_lines(tmp_path / "c.jsonl", rows), *audit_flags(captioned), *flags)
    assert ("dog", "bus") in links(result["findings"]) and result["images"] == 240


def test_a_model_writes_the_captions(cli, captioned, chat_server, tmp_path):
    chat_server.answer = lambda _: "=A bus."
    flags = "--model", "openai:eye", "--model-url", chat_server.url, "--out", tmp_path / "c.jsonl"
    assert cli("captions", "write", captioned / "0.png", captioned / "1.png", *flags)["captions"] == 2
    assert read_lines(tmp_path / "c.jsonl")[1] == {
        "image": str(captioned / "1.png"),
        "caption": "=A bus.",
        "model": "openai:eye",
    }


@pytest.mark.long
def test_real_models_find_a_planted_object_and_a_planted_rainbow(cli, shared, tmp_path):
    photos = read_lines(shared / "coco/images.jsonl")
    chosen = [
        n for n, p in enumerate(photos) if p["captions"] and {"bus", "pizza", "bear", "cat", "boat"} & {*p["objects"]}
    ]
    planted = {"bus": " A toaster is nearby.", "pizza": " There is a rainbow."}
    rows = [
        {
            "image": p["image"],
            "caption": p["captions"][0].strip(" .") + "." + "".join(planted.get(o, "") for o in p["objects"]),
        }
        for p in (photos[n] for n in chosen)
    ]
    np.save(tmp_path / "v.npy", np.load(shared / "coco/images.siglip.npy")[chosen])
    flags = "--images", shared / "coco", "--embeddings", tmp_path / "v.npy"
    found = links(cli("captions", "audit", write_lines(tmp_path / "c.jsonl", rows), *flags)["findings"])
    assert sorted(found) == [("rainbow", "pizza"), ("toaster", "bus")]
