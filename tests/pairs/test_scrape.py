import json
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from multimon_core.api import Multimon
from multimon_core.jobs.work import Work
from multimon_core.pairs.scoring.scores import CachedVerifier
from multimon_core.pairs.scraping.base_rate import BASE_RATE
from multimon_core.progress import SILENT, Progress
from support.captioned import write_lines
from support.captions import CAPTIONS, COLLIDING, PARAPHRASES


def texts_of(result):
    return [(pair["text_a"], pair["text_b"]) for pair in result["pairs"]]


@pytest.mark.parametrize("engine", ["exact", "hnsw"])
def test_collisions_are_kept_and_paraphrases_are_not(cli, corpus, engine):
    result = cli("scrape", corpus, "--engine", engine)
    assert len(set(texts_of(result)) & set(COLLIDING)) >= 9
    assert not set(texts_of(result)) & set(PARAPHRASES)
    assert result["texts"] == len(CAPTIONS)
    assert result["candidates"] == result["checked"] > len(result["pairs"])
    assert result["base_rate"] == pytest.approx(result["candidates"] / (len(CAPTIONS) * (len(CAPTIONS) - 1) / 2))
    for pair in result["pairs"]:
        assert pair["similarity"] >= 0.9
        assert pair["different"] > 0.5
        assert 0 <= pair["severity"] <= 1
        assert (pair["is_failure"], pair["source"], pair["steer"], pair["label"]) == (True, "scraped", None, None)


def test_a_second_scrape_checks_nothing_again_and_keeps_labels(scraped, cli, corpus):
    kept, rejected, *others = (pair["id"] for pair in scraped.pairs())
    cli("label", "keep", kept)
    cli("label", "reject", rejected)
    again = cli("scrape", corpus)
    assert again["checked"] == 0
    assert {pair["id"]: pair["label"] for pair in again["pairs"]} == {kept: "keep", **dict.fromkeys(others)}


def test_steering_orders_and_drops_nothing(cli, corpus):
    plain, steered = cli("scrape", corpus), cli("scrape", corpus, "--steer", "cooking and food")
    assert set(texts_of(steered)) == set(texts_of(plain))
    assert all("kitchen" in first or "pasta" in first for first, _ in texts_of(steered)[:2])
    assert texts_of(cli("scrape", corpus, "--steer", "")) == texts_of(plain)


def test_one_edit_cannot_fill_the_top(cli, tmp_path):
    movers = ["A bus", "A goat", "A cyclist", "A tractor", "A hiker", "A tram", "A camel", "A jeep", "A soldier"]
    lines = [f"{mover} is going {way} the hill." for mover in movers for way in ("up", "down")]
    (tmp_path / "hills.txt").write_text("\n".join([*lines, *COLLIDING[4], *COLLIDING[5], *COLLIDING[7]]))
    on_a_hill = ["hill" in first for first, _ in texts_of(cli("scrape", tmp_path / "hills.txt"))]
    assert sum(on_a_hill) >= 9
    assert sum(on_a_hill[:8]) == 5


@pytest.mark.parametrize("scraped_before", [False, True])
def test_pairs_from_one_photo_do_not_count_toward_the_top(cli, corpus, tmp_path, scraped_before):
    best = texts_of(cli("scrape", corpus, "--top", 3, "--session", "default" if scraped_before else "other"))
    photo_of = {text: f"pair{number}.jpg" for number, pair in enumerate(best) for text in pair}
    rows = [{"image": photo_of.get(text, f"{number}.jpg"), "caption": text} for number, text in enumerate(CAPTIONS)]
    table = write_lines(tmp_path / "photos.jsonl", rows)
    for _ in range(2):
        found = cli("scrape", table, "--top", 3, "--session", "default")["pairs"]
        assert [(pair["is_failure"], pair["flags"]) for pair in found] == [(True, [])] * 3
    assert [pair["is_failure"] for pair in cli("pairs")["pairs"]] == [True] * 3 + [False] * 3 * scraped_before


def test_the_published_rule_passes_over_a_pair_from_one_photo(cli, tmp_path):
    texts = {"A bus.": "a.jpg", "Soup is hot.": "a.jpg", "A goat.": "b.jpg", "Rain falls.": "c.jpg"}
    table = write_lines(tmp_path / "t.jsonl", [{"image": image, "caption": text} for text, image in texts.items()])
    np.save(tmp_path / "vectors.npy", np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0.1]]))
    result = cli("scrape", table, "--embeddings", tmp_path / "vectors.npy", "--rule", "paper", "--top", 1)
    assert texts_of(result) == [("A goat.", "Rain falls.")]


def test_the_published_rule_asks_the_reference_encoder(cli, corpus, tmp_path):
    vectors = np.eye(len(CAPTIONS), 768)
    vectors[1], vectors[-1] = vectors[0] * 3, vectors[2]  # Only the second collision is between unrelated captions.
    np.save(tmp_path / "vectors.npy", vectors.astype(np.float16))
    result = cli("scrape", corpus, "--embeddings", tmp_path / "vectors.npy", "--rule", "paper")
    assert (result["candidates"], texts_of(result)) == (2, [(CAPTIONS[2], CAPTIONS[-1])])


def test_supplied_vectors_have_a_row_for_every_record(cli, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join([COLLIDING[0][0], COLLIDING[0][0].upper(), "A fish.", COLLIDING[0][1]]))
    np.save(tmp_path / "a.npy", np.eye(768)[[0, 1, 2, 0]])
    assert texts_of(cli("scrape", tmp_path / "a.txt", "--embeddings", tmp_path / "a.npy")) == [COLLIDING[0]]
    np.save(tmp_path / "a.npy", np.eye(768)[:3])
    assert "3 rows" in cli("scrape", tmp_path / "a.txt", "--embeddings", tmp_path / "a.npy", status=2)["error"]


def test_a_crowded_corpus_is_searched_further_and_its_threshold_called_useless(db, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("multimon_core.pairs.scraping.scrape.MAX_CANDIDATES", 5)
    vectors = np.eye(len(CAPTIONS))
    vectors[1, 0] = 3
    vectors[-18:] = vectors[-1]
    np.save(tmp_path / "vectors.npy", vectors)
    notes = []
    progress = Progress()
    monkeypatch.setattr(progress, "note", notes.append)
    with Multimon(db=db, llm="none", progress=progress) as multimon:
        result = multimon.scrape(corpus, embeddings=tmp_path / "vectors.npy", top=1)
        assert multimon.session.get(BASE_RATE) == {"rate": result["base_rate"], "threshold": 0.9, "texts": 44}
    assert (result["candidates"], texts_of(result)) == (18 * 17 // 2 + 1, [COLLIDING[0]])
    assert any(note.startswith("16% of random pairs") and "Read severity" in note for note in notes)
    # Vectors of another width are not the encoder's.
    assert result["pairs"][0]["severity"] is None


def test_tokenizer_collisions_are_flagged_and_grouped_apart(multimon):
    opening = "A long street with many shops and trees. " * 20
    pairs = [
        ("It is -5°C outside.", "It is 5°C outside."),
        (f"{opening}It is day.", f"{opening}It is night."),
        COLLIDING[0],
    ]
    scored = multimon.score(pairs)["pairs"]
    assert [pair["flags"] for pair in scored] == [["same-tokens"], ["same-tokens", "truncated"], []]
    assert scored[1]["is_failure"]
    assert {c["name"]: c["size"] for c in multimon.categorize()["categories"]} == {"direction": 1, "same tokens": 2}


def test_score_keeps_the_input_s_order_and_wording(cli, tmp_path):
    pairs = [PARAPHRASES[0], COLLIDING[0], COLLIDING[0][::-1], PARAPHRASES[0], ("A bus.", "A giraffe.")]
    (tmp_path / "p.csv").write_text("Text A;Text B\n" + "".join(f"{a};{b}\n" for a, b in pairs))
    result = cli("score", tmp_path / "p.csv")
    assert texts_of(result) == pairs
    assert [pair["is_failure"] for pair in result["pairs"]] == [False, True, True, False, False]
    assert result["pairs"][1]["different"] == result["pairs"][2]["different"]
    assert all(0 <= pair["percentile"] <= 1 for pair in result["pairs"])
    stricter = cli("score", tmp_path / "p.csv", "--min-similarity", 0.9999)
    assert not any(pair["is_failure"] for pair in stricter["pairs"])


@pytest.mark.long
def test_the_verifier_separates_paraphrases_from_changed_meanings(multimon, shared):
    rows = [row for part in sorted((shared / "sugarcrepe-pp").iterdir()) for row in json.loads(part.read_text())[:20]]
    pairs = [(row["caption"], row[other]) for row in rows for other in ("caption2", "negative_caption")]
    checker = CachedVerifier(Work(multimon.session, multimon.settings, multimon._runner.model_cache, SILENT, 0))
    assert roc_auc_score([0, 1] * len(rows), checker.different(pairs)) > 0.95


@pytest.mark.long
def test_a_real_corpus_gives_150_varied_pairs_and_builds_on_them(cli, shared, tmp_path):
    stem = shared / "flickr30k/short-14k"
    (tmp_path / "most.txt").write_text("\n".join(stem.with_suffix(".txt").read_text().splitlines()[140:]))
    np.save(tmp_path / "most.npy", np.load(f"{stem}.siglip.npy")[140:])
    result = cli("scrape", tmp_path / "most.txt", "--embeddings", tmp_path / "most.npy")
    assert len(result["pairs"]) == 150
    assert result["checked"] < 2000

    whole = ("scrape", f"{stem}.txt", "--embeddings", f"{stem}.siglip.npy")
    grown = cli(*whole)
    assert (grown["candidates"], len(grown["pairs"])) == (10_554, 150)
    assert 0 < grown["checked"] < result["checked"] / 5
    assert 0 < len(set(texts_of(grown)) - set(texts_of(result))) < 10
    for again in (cli(*whole), cli(*whole, "--threshold", 0.88)):
        assert (again["checked"], texts_of(again)) == (0, texts_of(grown))
    stricter = cli(*whole, "--threshold", 0.92)
    assert len(stricter["pairs"]) == 150
    assert min(pair["similarity"] for pair in stricter["pairs"]) >= 0.92
    assert max(Counter(text for pair in texts_of(result) for text in pair).values()) <= 3
