import csv
import json

import pytest

from multimon_core.pairs.queries import save_pairs
from multimon_core.settings import ENGLISH_MODELS, Settings
from support.captions import CAPTIONS, KITCHEN, TRAFFIC
from support.made_up import pair


def test_check_is_a_regression_test(scraped, cli, tmp_path):
    cli("label", "keep", "--where", "")
    cli("export", tmp_path / "set.csv")
    same = cli("check", tmp_path / "set.csv", "--session", "ci", "--max-rate", 0.5, status=1)
    assert (same["rate"], same["n"], same["passed"]) == (1, len(scraped.pairs()), False)
    assert {category["name"] for category in same["categories"]} == {c["name"] for c in scraped.categories()}
    other = cli(
        "check",
        tmp_path / "set.csv",
        "--encoder",
        ENGLISH_MODELS["reference"],
        "--max-rate",
        0.9,
        "--min-similarity",
        0.9,
    )
    assert other["rate"] < 0.9
    assert (other["min_similarity"], other["percentile"]) == (0.9, None)
    assert cli("pairs", "show:all")["pairs"] == []
    assert cli("settings")["encoder"] == Settings.encoder


def test_an_unclear_pair_is_counted_and_is_in_no_figure(scraped, cli):
    def totals():
        return [sum(one[name] for one in scraped.categories()) for name in ("differing", "failures", "unclear")]

    differing, failures, _ = before = totals()
    cli("label", "unclear", scraped.pairs()[0]["id"])
    assert totals() == [differing - 1, failures - 1, 1]
    cli("undo")
    assert totals() == before


def test_compare_is_calibrated_for_each_encoder(scraped, cli, tmp_path):
    before = scraped.pairs()
    names = "--encoder", Settings.encoder, "--encoder", ENGLISH_MODELS["reference"]
    own, rival = cli("compare", *names, "--percentile", 0.5)["encoders"]
    assert own["rate"] == sum(pair["percentile"] >= 0.5 for pair in before) / len(before)
    assert [c["name"] for c in own["categories"]] == [c["name"] for c in rival["categories"]]
    assert all(c["low"] <= c["rate"] <= c["high"] for c in own["categories"] + rival["categories"])
    assert scraped.pairs() == before

    # Against "paraphrases" that are unrelated captions, every pair is closer than all of them.
    unrelated = [json.dumps({"text_a": a, "text_b": b}) for a in TRAFFIC[:5] for b in KITCHEN[:4]]
    (tmp_path / "mine.jsonl").write_text("\n".join(unrelated))
    assert cli("calibrate", tmp_path / "mine.jsonl")["source"] == "user"
    assert {pair["percentile"] for pair in scraped.pairs()} == {1}
    assert [result["rate"] for result in cli("compare", *names)["encoders"]] == [1, 1]


@pytest.mark.long
def test_known_kinds_are_measured_and_marked_as_not_discovered(scraped, cli):
    categories = cli("gaps")["categories"]
    assert len(categories) == 14
    assert not any(category["discovered"] for category in categories)
    # One of the 280 was scraped before, and stays where it was.
    assert sum(category["n"] for category in categories) == 279
    assert next(c["rate"] for c in categories if c["name"] == "negation (probe)") > 0.3
    assert [c for c in cli("categorize", "--llm", "none")["categories"] if not c["discovered"]] == categories


def test_the_order_learns_from_labels_and_guesses_stay_guesses(multimon):
    places = ["", " today", " again", " at noon"]
    wanted, unwanted = (
        save_pairs(
            multimon.session,
            [pair(f"{text}{place}", f"{text}{place} Not so.", cosine) for place in places for text in texts],
        )
        for texts, cosine in ((TRAFFIC, 0.95), (KITCHEN, 0.951))
    )
    assert multimon.pairs()[0]["id"] in unwanted
    multimon.label("keep", wanted[:10])
    multimon.label("off-topic", unwanted[:8])
    for _ in range(2):
        assert multimon.learn() == {"learned_from": 18, "ranked": 54}
    waiting = multimon.pairs("label:none")
    assert {found["id"] for found in waiting[:30]} == set(wanted[10:])
    assert (waiting[0]["guess"], waiting[-1]["guess"]) == ("keep", "off-topic")
    assert multimon.export(multimon.store.path.with_name("kept.jsonl"))["written"] == 10


def test_more_like_this_grows_with_the_session_and_skips_rejects(scraped):
    bus = scraped.pairs('"bus is going"')[0]["id"]
    assert " up " in scraped.similar(bus)["pairs"][0]["text_a"]
    (truck,) = scraped.score([("A truck is going up the hill.", "A truck is going down the hill.")])["pairs"]
    assert scraped.similar(bus)["pairs"][0]["id"] == truck["id"]
    scraped.label("reject", [truck["id"]])
    assert {found["text_a"] for found in scraped.similar(bus)["pairs"]} <= set(CAPTIONS)


@pytest.mark.long
def test_the_paper_s_preset_gives_the_published_cosines(cli, shared):
    table = shared / "multimon-study/pairs.csv"
    with table.open(encoding="utf-8") as file:
        published = {(r["text_a"].strip(), r["text_b"].strip()): float(r["clip_score"]) for r in csv.DictReader(file)}
    scored = cli("score", table, "--preset", "paper")["pairs"]
    errors = [abs(found["similarity"] - published[found["text_a"], found["text_b"]]) for found in scored]
    # Some published texts lost a letter after they were scored, as in "a dark, gloomy fores".
    assert len(errors) == 200 and sum(error < 1e-3 for error in errors) > 180
