"""Every job that computes with PyTorch, on the card and with the tiny checkpoints of the bench's roles."""

import shutil
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import ImageOps

from multimon_core.api import Multimon
from multimon_core.config.paths import cache_folder
from multimon_core.errors import InputError
from multimon_core.jobs.runner import Runner
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from multimon_core.tools import JOB_KINDS
from support.captioned import captions, write_lines
from support.captions import CAPTIONS, COLLIDING, KITCHEN, TRAFFIC
from support.photographed import (
    COLOURS,
    add_categories,
    draw_photos,
    scenes,
    trust_control,
    trust_rows,
    vectors_only,
)
from support.pictures import drawn, save_all, scene
from support.seeded import seeded_clip
from support.vectors import brute_force, clustered, tapering

DEVICES = ("cuda", "cpu")
# Each test's jobs, all of which must have computed on the card.
ON_THE_CARD = {
    "pairs": {"run", "scrape", "categorize", "generate", "score", "score-typed", "calibrate", "compare", "warm"}
    | {"learn", "similar"},
    "gaps": {"gaps"},
    "vectors": {"embed", "search"},
    "harm": {"harm", "compare-photos", "check", "query", "query-first", "preview"},
    "repair": {"repair"},
    "demo": {"demo-example"},
    "images": {"images-index", "images-round", "images-sample", "images-suggest", "images-simulate", "blind-pairs"},
    "fine-tuning": {"images-finetune", "images-check"},
    "captions": {"captions-write", "captions-audit", "captions-chair", "probes-ask"},
    "probes": {"pope-ask", "mmmu-ask", "mmmu-explain"},
    "sets": {"imageset", "contamination"},
    "pictures": {"pictures-draw", "pictures-guess"},
}
ON_THE_HOST = {"pope-build", "pope-score", "mmmu-score", "pictures-prompts", "pictures-import", "images-import"}


def test_every_job_is_listed():
    assert set(JOB_KINDS) == ON_THE_HOST.union(*ON_THE_CARD.values())


@pytest.fixture
def using_the_card(card, monkeypatch):
    """A job that fell back on the CPU would agree with the CPU perfectly."""
    used, do = set(), Runner._do

    def allocated():
        return torch.cuda.memory_stats().get("allocated_bytes.all.allocated", 0)

    def watched(runner, job, *rest):
        # Otherwise it might find all its vectors in the cache.
        shutil.rmtree(cache_folder("vectors"))
        before = allocated()
        try:
            return do(runner, job, *rest)
        finally:
            if allocated() > before:
                used.add(job.kind)

    @contextmanager
    def check(group):
        yield
        assert ON_THE_CARD[group] - used == set()

    monkeypatch.setattr(Runner, "_do", watched)
    return check


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return str(seeded_clip(tmp_path_factory.mktemp("clip"))[2])


@pytest.fixture(autouse=True)
def tiny_models(tiny, clip, monkeypatch):
    """A seeded verifier gives about a third to everything, so the bar for a failure is lowered."""
    roles = {role: tiny(role) for role in ("reference", "verifier", "fluency", "vlm")}
    for name, value in (roles | {"encoder": clip, "llm": f"local:{tiny('llm')}", "min_different": "0.1"}).items():
        monkeypatch.setenv(f"MULTIMON_{name.upper()}", value)
    trust_rows(monkeypatch)
    trust_control(monkeypatch)


def write_pairs(path, pairs):
    return write_lines(path, [{"text_a": first, "text_b": second} for first, second in pairs])


def test_the_main_job_stores_the_scores_that_the_cpu_gives(on, using_the_card, corpus, tiny, clip, tmp_path):
    with using_the_card("pairs"):
        with Multimon(db=tmp_path / "cuda.db", device="cuda") as multimon:
            multimon.job("warm")
            multimon.scrape(corpus, top=6)
            # Only a difference of no known kind needs a model.
            multimon.score([(f"A {one} is on a mat.", f"A {one} is on a rug.") for one in ("dog", "cat", "cup")])
            multimon.categorize()
            multimon.generate(count=2, llm="none")
            first, second, *_ = multimon.pairs()
            multimon.label("keep", [first["id"]])
            multimon.label("reject", [second["id"]])
            multimon.learn()
            multimon.job("similar", case_id=first["id"])
            on("cuda", "score", write_pairs(tmp_path / "own.jsonl", COLLIDING[:2]))
            pairs = multimon.pairs("show:all")
        # A seeded language model writes no usable pair.
        on("cuda", "generate", "--source", "llm", "--count", 2, "--max-tokens", 1500, statuses=(0, 3))
        on("cuda", "calibrate", write_pairs(tmp_path / "same.jsonl", product(TRAFFIC[:5], KITCHEN[:4])))
        on("cuda", "compare", "--encoder", clip, "--encoder", tiny("reference"))
        on("cuda", "run", corpus, "--top", 2, "--count", 1, "--llm", "none", "--session", "whole")
    table = write_pairs(tmp_path / "pairs.jsonl", [(pair["text_a"], pair["text_b"]) for pair in pairs])
    again = on("cpu", "score", table)["pairs"]
    for score in ("similarity", "different"):
        assert [pair[score] for pair in pairs] == pytest.approx([pair[score] for pair in again], abs=2e-3)


def test_gaps(on, using_the_card):
    with using_the_card("gaps"):
        on("cuda", "gaps")


def test_vectors_and_their_pairs_are_those_of_the_cpu(on, using_the_card, tmp_path):
    """There are several batches, so that the card's two threads overlap."""
    texts = ["Café 犬 🚗", "x", "a long road " * 60, *(f"{a} {b}" for a in CAPTIONS for b in CAPTIONS[:24])]
    (tmp_path / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
    with using_the_card("vectors"):
        for device in DEVICES:
            on(device, "embed", tmp_path / "texts.txt", "--out", tmp_path / f"{device}.npy")
        # So many pairs are only counted, past the limit.
        gpu, cpu = (on(device, "search", tmp_path / "cpu.npy", "--limit", 100)["count"] for device in DEVICES)
    assert gpu == cpu > 10_000
    assert np.abs(np.load(tmp_path / "cuda.npy") - np.load(tmp_path / "cpu.npy")).max() < 0.005


def near_the_threshold():
    """Closer than float16 can tell."""
    rng = np.random.default_rng(0)
    frames = np.linalg.qr(rng.normal(size=(700, 128, 2)))[0]
    cosines = 0.9 + rng.uniform(-1e-4, 1e-4, (700, 1))
    return np.concatenate([frames[..., 0], cosines * frames[..., 0] + np.sqrt(1 - cosines**2) * frames[..., 1]])


@pytest.mark.parametrize("engine", ["exact", "hnsw"])
@pytest.mark.parametrize("shape", ["sparse", "crowded", "near"])
def test_a_search_finds_the_pairs_of_float64(on, card, tmp_path, engine, shape):
    """Crowded rows fill a tile, which is then scanned in float32."""
    count = 9000 if card else 1400
    made = {
        "sparse": tapering(count),
        "crowded": clustered(count, clusters=8, spread=0.3),
        "near": near_the_threshold(),
    }
    np.save(tmp_path / "vectors.npy", vectors := made[shape].astype(np.float32))
    on("cuda", "search", tmp_path / "vectors.npy", "--engine", engine, "--out", tmp_path / "pairs.npy")
    found, true = set(map(tuple, np.load(tmp_path / "pairs.npy").tolist())), brute_force(vectors, 0.9)
    assert found <= true and len(found) >= len(true) * (1 if engine == "exact" else 0.99) > 100


def with_categories(tmp_path, encoder):
    for device in DEVICES:
        with Store(tmp_path / f"{device}.db") as store:
            add_categories(open_session(store, "test"), encoder, colour=COLOURS)


def test_harm_and_queries_agree_with_the_cpu(on, using_the_card, tiny, clip, tmp_path):
    with_categories(tmp_path, clip)
    table, other = draw_photos(tmp_path), shutil.copytree(clip, tmp_path / "other")
    with using_the_card("harm"):
        gpu, cpu = (on(device, "harm", table) for device in DEVICES)
        (gpu,), (cpu,) = gpu["categories"], cpu["categories"]
        assert gpu["wrong"] == pytest.approx(cpu["wrong"], abs=0.1)
        on("cuda", "compare", "--photos", table, "--encoder", clip, "--encoder", other)
        on("cuda", "photos", "export", tmp_path / "set.jsonl", "--all")
        on(
            "cuda",
            "check",
            tmp_path / "set.jsonl",
            "--encoder",
            shutil.copytree(clip, tmp_path / "next"),
            statuses=(0, 1),
        )
        gpu, cpu = (on(device, "query", table, "a ball that is not blue") for device in DEVICES)
        scores = [[photo["score"] for photo in ranking["results"]] for ranking in (gpu, cpu)]
        assert scores[0] == pytest.approx(scores[1], abs=0.005)
        with Multimon(db=tmp_path / "cuda.db", device="cuda") as multimon:
            multimon.job("query-first", table=table, text="a red box")
        uncaptioned = save_all(tmp_path / "bare", {f"{number}.png": scene(number) for number in range(2)})
        on("cuda", "preview", uncaptioned, statuses=(0, 2))


@pytest.mark.parametrize("method", ["queries", "both"])
def test_a_repair_learns_what_the_photos_show(on, using_the_card, clip, tmp_path, method):
    with_categories(tmp_path, clip)
    flags = "--method", method, "--steps", 8, "--rate", 0.003, "--out", tmp_path / "out"
    with using_the_card("repair"):
        result = on("cuda", "repair", *vectors_only(tmp_path, 200, 24), *flags, statuses=(0, 1))
    assert result["after"]["search"]["outranked"] < 0.15 < result["before"]["search"]["outranked"]
    assert result["training"].get("batch") == (128 if method == "both" else None)


def test_the_demo_s_last_screen(on, using_the_card, clip, tmp_path):
    with_categories(tmp_path, clip)
    # A seeded encoder would take drawn photos for copies, so they are drawn only after the repair.
    out = tmp_path / "out"
    on("cuda", "repair", *vectors_only(tmp_path, 160, 24), "--method", "queries", "--out", out, statuses=(0, 1))
    for number, row in enumerate(scenes(160)):
        scene(number, (32, 32)).save(tmp_path / row["image"])
    # It fails the control, once both encoders have searched.
    with using_the_card("demo"), Multimon(db=tmp_path / "cuda.db") as multimon, suppress(InputError):
        multimon.job("demo-example", repair=str(out), out=tmp_path / "held-out.jsonl")


def test_each_kind_of_model_under_test(on, using_the_card, drawn_pool, tiny, clip):
    with using_the_card("images"):
        for role in ("classifier", "detector", "vlm", "zero-shot"):
            on("cuda", "images", "index", drawn_pool, "--session", role)
            flags = "--model", clip if role == "zero-shot" else tiny(role), "--classes", "circle, square"
            tests = on("cuda", "images", "round", role, "--count", 2, *flags)["tests"]
            assert len(tests) == 2
        on("cuda", "images", "sample", "circle", "--count", 3)
        on("cuda", "images", "suggest", "circle")
        on("cuda", "images", "simulate", "--budget", 3, *flags)
        reference = "--image-reference", tiny("image reference"), "--vlm", "none"
        on("cuda", "images", "blind-pairs", "--threshold", 0.85, "--below", 1, "--top", 2, *reference)


def test_fine_tuning_mends_a_topic(on, using_the_card, tiny, tmp_path):
    pool = save_all(tmp_path / "pool", {f"{number}.png": scene(number) for number in range(30)})
    np.save(tmp_path / "vectors.npy", np.random.default_rng(0).standard_normal((30, 24)))
    on("cuda", "images", "index", pool, "--embeddings", tmp_path / "vectors.npy")
    found = on("cuda", "images", "round", "all", "--expected", "LABEL_7", "--count", 24, "--model", tiny("classifier"))
    on("cuda", "label", "fail", *(test["id"] for test in found["tests"]))
    with using_the_card("fine-tuning"):
        result = on("cuda", "images", "finetune", "--epochs", 10, "--rate", 0.003, "--out", tmp_path / "fixed")
        on("cuda", "images", "export", tmp_path / "tree.csv", "--all")
        on("cuda", "images", "check", tmp_path / "tree.csv", "--model", tmp_path / "fixed", statuses=(0, 1))
    assert (result["before"]["treated"]["rate"], result["after"]["treated"]["rate"]) == (0, 1)


def test_captions(on, using_the_card, captioned, tiny, tmp_path):
    rows, model = captions(captioned, [("bus", "handbag", 0.9)]), ("--model", tiny("vlm"))
    table, few = write_lines(tmp_path / "captions.jsonl", rows[:120]), write_lines(tmp_path / "few.jsonl", rows[:3])
    with using_the_card("captions"):
        on("cuda", "captions", "write", captioned / "0.png", "--out", tmp_path / "written.jsonl", *model)
        flags = "--objects", captioned / "objects.jsonl", "--detector", "none"
        finding, *_ = on("cuda", "captions", "audit", table, *flags)["findings"]
        on("cuda", "captions", "probe", finding["id"], *model)
        on("cuda", "captions", "chair", few, "--detector", tiny("detector"))


def test_probes(on, using_the_card, captioned, tiny, tmp_path):
    flags = "--model", tiny("vlm")
    questions = tmp_path / "questions.jsonl"
    on("cuda", "pope", "build", captioned / "objects.jsonl", "--per-image", 1, "--count", 2, "--out", questions)
    drawn().save(tmp_path / "red.png")
    asked = {"question": "<image 1> Which colour?", "options": ["red", "green"], "image": "red.png", "answer": "A"}
    exam = write_lines(tmp_path / "exam.jsonl", [{"id": "validation_Art_1", **asked}])
    with using_the_card("probes"):
        on("cuda", "pope", "ask", questions, "--images", captioned, "--out", tmp_path / "answers.jsonl", *flags)
        on("cuda", "mmmu", "ask", exam, "--out", tmp_path / "outputs.jsonl", *flags)
        on(
            "cuda",
            "mmmu",
            "score",
            write_lines(tmp_path / "wrong.jsonl", [{"id": "validation_Art_1", **asked, "response": "B"}]),
        )
        on("cuda", "mmmu", "explain")


def test_set_metrics_agree_with_the_cpu_and_copies_are_found(on, using_the_card, tiny, tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "real.npy", rng.standard_normal((1500, 16), np.float32))
    np.save(tmp_path / "drawn.npy", rng.standard_normal((1500, 16), np.float32) + 0.3)
    # A seeded encoder is no guide to copies, so the training set is small enough for pixels to compare all of it.
    train = save_all(tmp_path / "train", {f"{number}.png": scene(number) for number in range(5)})
    copies = {"1-resized.jpg": scene(1).resize((70, 70)), "3-mirrored.jpg": ImageOps.mirror(scene(3))}
    made = save_all(tmp_path / "made", copies | {"new.png": scene(20)})
    (tmp_path / "benchmark.txt").write_text("\n".join(TRAFFIC[:3]))
    (tmp_path / "train.txt").write_text("\n".join([TRAFFIC[0], *KITCHEN]))
    with using_the_card("sets"):
        sets = tmp_path / "drawn.npy", "--reference", tmp_path / "real.npy"
        gpu, cpu = (on(device, "imageset", *sets) for device in DEVICES)
        found = on("cuda", "imageset", made, "--train", train, "--features", tiny("image reference"))["copies"]
        on("cuda", "contamination", tmp_path / "benchmark.txt", "--train", tmp_path / "train.txt")
    for metric in ("precision", "recall", "density", "coverage", "frechet", "kid", "cmmd"):
        assert gpu[metric] == pytest.approx(cpu[metric], rel=1e-4)
    assert {Path(copy["image"]).name: Path(copy["source"]).stem for copy in found} == {name: name[0] for name in copies}


def test_pictures(on, using_the_card, tiny, tmp_path):
    (pair,) = on("cuda", "score", write_pairs(tmp_path / "pairs.jsonl", COLLIDING[:1]))["pairs"]
    on("cuda", "label", "keep", pair["id"])
    with using_the_card("pictures"):
        flags = "--generator", tiny("generator"), "--steps", 2, "--seeds", 1, "--controls", 0
        assert on("cuda", "pictures", "draw", *flags)["drawn"] == 2
        on("cuda", "pictures", "guess")
