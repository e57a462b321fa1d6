import json
import random
import signal
import subprocess
import sys
import time

import numpy as np
import open_clip
import pytest
import torch
import transformers
from safetensors.torch import load_file

from multimon_core.api import Multimon
from multimon_core.compute.stats import around
from multimon_core.config.paths import cache_folder
from multimon_core.english import paraphrase
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.trainable import open_trainable
from multimon_core.pairs.exports.splits import Split, photo_splits
from multimon_core.repair import methods, training
from multimon_core.repair.evaluation import Errors, EvaluationResults
from multimon_core.repair.verdict import guard, harm_done, no_help, unmeasured
from support.captioned import read_lines
from support.models import open_encoder
from support.photographed import (
    CLIP,
    COLOURS,
    add_categories,
    scenes,
    trust_control,
    trust_rows,
    vectors_only,
    write_table,
)
from support.seeded import registered_open_clip, seeded_siglip

CPU = torch.device("cpu")
TEXTS = ["a red ball.", "a red box on the left", "a blue box"]
_SMALL_TEXT = {"width": 32, "heads": 2, "layers": 2}


@pytest.fixture(autouse=True)
def made_up_vectors(monkeypatch):
    trust_rows(monkeypatch)


def test_a_repair_learns_what_the_photos_show_and_leaves_the_image_tower(
    cli, session, tiny_clip, tmp_path, db, monkeypatch
):
    add_categories(session, tiny_clip)
    out = tmp_path / "repaired"
    table, _, vectors = vectors_only(tmp_path, 400, 24)
    with Multimon(session.name, db=db) as opened:
        result = opened.repair(table, out, image_embeddings=vectors, method="tower", steps=40, rate=0.003)
    before, after = ({one["name"]: one for one in result[tower]["categories"]} for tower in ("before", "after"))
    assert after["colour"]["wrong"] < 0.05 < 0.2 < before["colour"]["wrong"]
    assert after["colour"]["search"]["outranked"] < 0.15 < before["colour"]["search"]["outranked"]
    assert result["untrainable"] == ["side"] and result["training"]["edits"] == ["blue → red"]
    # No photo shows the side, so any gain on it would be a leak.
    assert after["side"]["low"] < 0.5 < after["side"]["high"]
    assert all(0 <= result[tower]["retrieval"] <= 1 for tower in ("before", "after", "plain"))

    old, new = (
        transformers.CLIPModel.from_pretrained(folder).state_dict() for folder in (tiny_clip, result["encoder"])
    )
    changed = {name for name in old if not torch.equal(old[name], new[name])}
    assert {name.split(".")[0] for name in changed} == {"text_model", "text_projection"}
    assert any("q_proj" in name for name in changed)
    manifest = json.loads((out / "multimon-repair.json").read_text())
    assert manifest["repair"] | {"read": result["read"]} == result
    assert manifest["read"][-1].items() >= result["read"][0].items()
    assert result["verdict"][:30] in (out / "report.html").read_text()
    held_out = read_lines(out / "held-out.jsonl")
    assert set(photo_splits(Picture(row["image_a"]) for row in held_out).values()) == {Split.HELD_OUT}
    assert result["gain_by_sight"]["low"] > 0

    cli("categories", "rename", "colour", "hue")
    trust_control(monkeypatch)
    cli("harm", *vectors_only(tmp_path, 400, 24))
    cli("export", tmp_path / "lead.html", "--all")
    line = (tmp_path / "lead.html").read_text().partition("<b>hue</b>")[2].partition("</td>")[0]
    was, now = (figures["colour"]["search"]["outranked"] for figures in (before, after))
    assert f"repair: {was:.0%} → <b>{now:.0%}" in line
    assert not list(cache_folder("repairs").iterdir())


def test_it_says_so_when_the_photos_cannot_help(cli, session, tiny_clip, tmp_path):
    add_categories(session, tiny_clip, colour=COLOURS)
    noise = vectors_only(tmp_path, 600, 24, telling=False)
    result = cli("repair", *noise, "--out", tmp_path / "out", "--steps", 10, status=1)
    assert any("fails its control" in reason for reason in result["reasons"])
    assert not result["passed"] and result["verdict"].startswith("The repair did not help")
    assert result["untrainable"] == ["colour"] and "no repair of the text will help" in result["verdict"]
    refused = cli("repair", *noise, "--out", tmp_path / "tower", "--method", "tower", status=2)
    assert "no repair of the text will help" in refused["error"]


@pytest.fixture
def setups(monkeypatch):
    """What each training was given."""
    given, train = [], methods.train
    monkeypatch.setattr(methods, "train", lambda tower, setup, *rest: given.append(setup) or train(tower, setup, *rest))
    return given


def test_a_tower_learns_no_query_of_a_column_that_the_photos_do_not_show(cli, session, tiny_clip, tmp_path, setups):
    add_categories(session, tiny_clip, colour=COLOURS)
    table, *vectors = vectors_only(tmp_path, 400, 24)
    rng = random.Random(1)
    write_table(table, [row | {"fabric": rng.choice(["tweed", "velvet"])} for row in scenes(400)])
    flags = "--attribute", "fabric", "--method", "tower", "--steps", 10, "--out", tmp_path / "out"
    assert cli("repair", table, *vectors, *flags, status=1)["untrainable"] == ["fabric"]
    words = {word for query in setups[0].queries for word in query.split()}
    assert words.issuperset(COLOURS) and words.isdisjoint({"tweed", "velvet"})


def test_a_tower_learns_the_correction_that_auto_tries(cli, session, tiny_clip, tmp_path, setups, monkeypatch):
    add_categories(session, tiny_clip, colour=COLOURS)
    (tmp_path / "own.txt").write_text("shorn of")
    fits, fit = [], methods.fit_correction
    monkeypatch.setattr(methods, "fit_correction", lambda *given, **more: fits.append(fit(*given, **more)) or fits[-1])
    flags = "--negation", tmp_path / "own.txt", "--steps", 8, "--rate", 1e-9, "--out", tmp_path / "out"
    assert cli("repair", *vectors_only(tmp_path, 200, 24), *flags, status=1)["method"] == "queries"
    # For the encoder as it is, for the trained tower, and for the chosen method on all the training photos.
    assert len(fits) == 3
    queries, encoder = setups[0].queries, open_encoder(str(tiny_clip), CPU)
    assert any("shorn of" in query and fits[0].split(query).denied for query in queries)
    assert np.allclose(setups[0].corrected, fits[0].apply(queries, lambda texts: embed(encoder, texts)), atol=1e-4)


def test_auto_takes_the_correction_unless_another_method_surely_beats_it(cli, session, tiny_clip, tmp_path):
    add_categories(session, tiny_clip, colour=COLOURS)
    result = cli("repair", *vectors_only(tmp_path, 400, 24), "--out", tmp_path / "out", "--steps", 1, status=1)
    tried = {one["method"]: one["search"] for one in result["tried"]}
    assert tried.keys() == {"queries", "both", "tower"} and tried["queries"]["outranked"] < tried["tower"]["outranked"]
    assert (result["method"], result["plain"]) == ("queries", None)
    assert not list((tmp_path / "out").glob("*.safetensors")) and not list(cache_folder("repairs").iterdir())
    # No held-out photo had a part in the choice.
    assert tried["queries"]["n"] <= result["training"]["photos"] / 4


def test_both_methods_in_one_folder_give_the_vectors_that_were_judged(cli, session, tiny_clip, tmp_path):
    add_categories(session, tiny_clip, colour=COLOURS)
    table, out = vectors_only(tmp_path, 200, 24), tmp_path / "out"
    result = cli("repair", *table, "--out", out, "--method", "both", "--steps", 3, status=1)
    again = cli("harm", *table, "--encoder", out)
    assert again["searched"]["trained_on"] >= result["training"]["photos"]
    checked = cli("check", out / "held-out.jsonl", *table[1:], status=1)
    assert checked["search"]["outranked"] == pytest.approx(result["after"]["search"]["outranked"])


def test_a_new_session_mends_a_search_of_real_photos_and_holds_a_checkpoint_to_it(cli, shared, tmp_path):
    table, out = shared / "coco/images.jsonl", tmp_path / "out"
    vectors = "--image-embeddings", shared / "coco/images.clip.npy"
    flags = "--objects", table, "--category", "negation", "--count", 60, "--method", "queries", "--encoder", CLIP
    result = cli("repair", table, *vectors, *flags, "--out", out)
    assert result["after"]["search"]["high"] < 0.5 < result["before"]["search"]["outranked"]
    held = out / "held-out.jsonl", *vectors
    assert cli("check", *held, "--baseline", CLIP)["search"]["outranked"] == pytest.approx(
        result["after"]["search"]["outranked"]
    )
    assert "negation" in str(cli("check", *held, "--encoder", CLIP, "--baseline", out, status=1)["reasons"])


@pytest.mark.long
def test_a_killed_repair_resumes_to_the_same_weights(cli, session, tiny_clip, tmp_path, db, monkeypatch):
    add_categories(session, tiny_clip, colour=COLOURS)
    flags = [*vectors_only(tmp_path, 120, 24), "--method", "tower", "--steps", 30]
    cli("repair", *flags, "--out", tmp_path / "whole", status=1)
    # It saves after every step, so that the test need not wait.
    program = (
        "import multimon_core.repair.checkpoint as t, multimon_core.harm.photo_vectors as v, "
        "multimon_tui.cli as c; t.Checkpoint.is_due = True; v.check_rows = lambda *_: None; c.main()"
    )
    words = [sys.executable, "-c", program, "repair", *flags, "--out", tmp_path / "killed", "--db", db]
    with subprocess.Popen(list(map(str, words))) as process:
        while not (saved := list(cache_folder("repairs").glob("*/repair.pt"))):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert torch.load(saved[0])["step"] < 30 and not (tmp_path / "killed").exists()
    done, steps, drawn = torch.load(saved[0])["step"], [], training._drawn_step
    monkeypatch.setattr(training, "_drawn_step", lambda *given: steps.append(given[1]) or drawn(*given))
    cli("jobs", "resume", cli("jobs")["jobs"][0]["id"], status=1)
    assert steps == [*range(done, 30), *range(30)]
    whole, killed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "killed"))
    assert all(torch.allclose(whole[name], killed[name], atol=1e-4) for name in whole)


def checkpoint_of(folder, architecture, **text):
    model = registered_open_clip(folder, architecture, embed_dim=16, text_cfg=_SMALL_TEXT | text)
    torch.save(model.state_dict(), folder / "weights.pt")
    return f"open_clip:{architecture}/{folder / 'weights.pt'}"


def in_open_clip(folder):
    model, tokenizer = (
        open_clip.create_model(f"local-dir:{folder}").eval(),
        open_clip.get_tokenizer(f"local-dir:{folder}"),
    )
    return model.encode_text(tokenizer(TEXTS))


def in_transformers(folder):
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    ids = tokenizer(TEXTS, padding="max_length", max_length=16, truncation=True, return_tensors="pt")["input_ids"]
    return model.get_text_features(input_ids=ids).pooler_output


@pytest.mark.parametrize(
    ("name_in", "library"),
    [
        (lambda folder: CLIP, in_open_clip),
        (lambda folder: checkpoint_of(folder, "both-ways", no_causal_mask=True, pool_type="last"), in_open_clip),
        (lambda folder: str(seeded_siglip(folder / "siglip")), in_transformers),
    ],
    ids=["real CLIP", "another open_clip design", "SigLIP"],
)
def test_a_tower_starts_as_its_encoder_and_is_saved_for_its_own_library(tmp_path, name_in, library):
    encoder = open_encoder(name_in(tmp_path), CPU)
    tower = open_trainable(encoder)
    tower.train_last(1)
    old = tower(TEXTS)
    assert np.allclose(old.detach(), embed(encoder, TEXTS), atol=1e-4)
    (old[0] @ old[2]).backward()
    torch.optim.Adam(tower.parameters, 1e-3).step()
    new = tower(TEXTS).detach()
    assert (new - old).abs().max() > 0.01
    (folder := tmp_path / "saved").mkdir()
    tower.save(folder)
    with torch.no_grad():
        assert torch.allclose(torch.nn.functional.normalize(library(folder)), new, atol=1e-4)
    reopened = open_encoder(str(folder), CPU)
    assert np.allclose(embed(reopened, TEXTS), new, atol=1e-4) and reopened.family == encoder.family


def test_bad_input_is_refused_before_any_training(cli, session, tiny_clip, tmp_path):
    add_categories(session, tiny_clip)
    few = vectors_only(tmp_path, 8, 24)
    assert "only 8 photos" in cli("repair", *few, "--out", tmp_path / "out", status=2)["error"]
    assert "never overwritten" in cli("repair", *few, "--out", tmp_path, status=2)["error"]
    assert "original" in cli("repair", *few, "--out", tiny_clip / "inside", status=2)["error"]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("gain", "colour_loss", "captions", "retrieval", "opening"),
    [
        (0.06, 0, 0, around(-0.008, 0.002, 900), None),
        (0.06, 0, -0.005, around(-0.02, 0.02, 90), None),
        (0.06, 0, 0, around(-0.02, 0.004, 900), "The repair did harm: retrieval fell by 2.0 points"),
        (0.06, 0, 0, around(-0.08, 0.1, 20), "The repair did harm: retrieval"),
        (0.06, 0, 0, None, "Nothing shows that the repair spared retrieval"),
        (0.06, 0.04, 0, around(0, 0.002, 900), "The repair did harm: errors of search for colour rose by 4.0"),
        (0.06, 0, -0.04, around(0, 0.002, 900), "The repair did harm: errors on edited captions rose by 4.0"),
        (0.01, 0, 0.2, around(0, 0.002, 900), "The repair did not help: "),
        (None, 0, 0.2, around(0, 0.002, 900), "Nothing shows that the repair helps a search"),
    ],
)
def test_the_verdict_rests_on_search(gain, colour_loss, captions, retrieval, opening):
    search, guards = gain and around(gain, 0.01, 900), [guard("retrieval", retrieval)]
    losses = [{"category": "colour", "change": colour_loss}] if colour_loss else []
    reasons = [
        *(harm_done(losses, around(captions, 0.01, 900), guards) or no_help(search)),
        *unmeasured(guards),
    ]
    assert [reason[: len(opening or "")] for reason in reasons] == ([opening] if opening else [])


@pytest.mark.parametrize(("shuffled_after", "credited"), [(0.5, 0.1), (0.44, 0.04), (0.38, -0.02), (0.6, 0.1)])
def test_a_gain_with_the_photos_shuffled_is_taken_off(shuffled_after, credited):
    def answers(wrong, shuffled):
        real = Errors([float(n < 100 * wrong) for n in range(100)], [1] * 100, list(map(str, range(100))))
        return EvaluationResults(None, real, {}, {}, real._replace(values=[shuffled] * 100))

    assert answers(0.2, shuffled_after).gain_by_sight_over(answers(0.3, 0.5))["value"] == pytest.approx(credited)


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A dog runs in the park.", "In the park, a dog is running."),
        ("Two dogs are swimming.", "Two dogs swim."),
        ("An orange cat", "There is a cat that is orange"),
        ("A hot dog", "There is a hot dog"),
    ],
)
def test_paraphrases(caption, expected):
    found = {paraphrase(caption, random.Random(seed)) for seed in range(60)}
    assert expected in found and not any("dog that is hot" in text for text in found)
