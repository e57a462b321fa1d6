"""Every command that prints JSON, run on small inputs. A tour is one tool's commands, one after another."""

import base64
import json
import shutil
from unittest.mock import patch

import numpy as np
import pytest
import torch
import transformers

from multimon_core.api import Multimon
from support.captioned import audit_flags, captions, question_of, read_lines, write_lines
from support.captions import COLLIDING, KITCHEN, TRAFFIC
from support.chat_server import send
from support.pictures import OWN_MODEL, as_bytes, drawn, save_all, scene
from support.processes import stop_worker
from support.seeded import seeded_clip


def pairs(fields, fixture):
    folder, corpus, server, db = map(fixture, ("tmp_path", "corpus", "chat_server", "db"))
    fields.command("corpus", corpus)
    fields.command("embed", corpus, "--out", folder / "vectors.npy")
    fields.command("search", folder / "vectors.npy", "--out", folder / "rows.npy")
    found = fields.command("scrape", corpus, "--top", 6, "--llm", "none")["pairs"]
    fields.command("categorize", *server.flags)
    fields.command("generate", "--count", 4, "--steer", "traffic", *server.flags)
    fields.command("run", corpus, "--top", 6, "--count", 2, "--steer", "traffic", "--source", "llm", *server.flags)
    table = write_lines(folder / "typed.jsonl", [{"text_a": "A lift goes up.", "text_b": "A lift goes down."}])
    fields.command("score", table)

    fields.command("label", "keep", *(pair["id"] for pair in found[:4]))
    fields.command("label", "reject", found[4]["id"])
    fields.command("note", found[0]["id"], "a note")
    fields.command("undo")
    fields.command("redo")
    fields.command("pairs", "show:all", "--learn")
    fields.command("pairs", "--like", found[0]["id"], title="pairs --like")
    fields.command("categories")
    fields.command("calls")
    fields.command("sessions")

    for ending in (".jsonl", ".csv", ".tsv", ".parquet", ".txt", ".html"):
        fields.export("export", folder / f"kept{ending}")
    fields.command("export", folder / "negatives.json")
    fields.note("export: each record of negatives.json", json.loads((folder / "negatives.json").read_text())["0"])
    fields.command("check", folder / "kept.jsonl", "--max-rate", 0, "--percentile", 0.1, status=1)
    settings = fields.command("settings")
    fields.command("compare", "--encoder", settings["encoder"], "--encoder", settings["reference"])
    paraphrases = [{"text_a": a, "text_b": b} for a in TRAFFIC[:5] for b in KITCHEN[:4]]
    fields.command("calibrate", write_lines(folder / "paraphrases.jsonl", paraphrases))

    with Multimon(db=db) as opened:
        fields.note("Multimon.learn", opened.learn())
        fields.note("Multimon.score of texts", opened.score(COLLIDING[:1]))
        fields.note("Multimon.pairs", opened.pairs())
        fields.note("Multimon.categories", opened.categories())

    fields.command("jobs log", fields.command("jobs")["jobs"][0]["id"])
    job = fields.command("generate", "--count", 0, "--detach", *server.flags, title="--detach")["job"]
    stop_worker(db)
    fields.command("steer", "trams", "--avoid", "snow", "--stray", 0.2)
    fields.command("jobs cancel", job)
    fields.command("jobs resume", job, "--detach", title="jobs resume --detach")


def set_up(fields, fixture):
    folder = fixture("tmp_path")
    fields.command("prompts", "--copy-to", folder / "prompts")
    fields.command("completion", "bash")
    fields.command("scrape", folder / "missing.txt", status=2, title="an error")
    fields.command("label", "maybe", status=2, title="an error of usage")
    # With every model on disk, the hub is not asked.
    model = seeded_clip(folder / "clip")[2]
    models = [word for role in ("encoder", "verifier", "reference", "fluency") for word in (f"--{role}", model)]
    fields.command("doctor", *models, "--llm", "none")


def gaps_and_demo(fields, fixture):
    """Their inputs are bundled, so only the encoder can be made small."""
    encoder = "--encoder", seeded_clip(fixture("tmp_path") / "clip")[2]
    fields.command("gaps", *encoder)
    fields.command("demo", *encoder, "--top", 4, "--count", 2, "--source", "llm", *fixture("chat_server").flags)


def images(fields, fixture):
    folder, server = fixture("tmp_path"), fixture("chat_server")
    shutil.copy(fixture("indexed_db"), fixture("db"))
    pool = shutil.copytree(fixture("drawn_pool").parent, folder / "pool") / "pool.csv"
    pool.write_text(pool.read_text() + "\ngone.png,circle")
    (folder / "mine.py").write_text(OWN_MODEL)
    fields.command("images index", pool)
    fields.command("images topics", "add", "circle", "--expected", "circle")
    model = "--model", f"python:{folder / 'mine.py'}:look"
    first, second, _ = fields.command("images round", "circle", "--count", 3, *model)["tests"]
    fields.command("label", "fail", first["id"])
    fields.command("label", "pass", second["id"])
    sample = fields.command("images sample", "circle", "--count", 3)["tests"]
    fields.command("label", "pass", sample[0]["id"])
    fields.command("images topics")
    fields.command("images list")
    server.answer = lambda _: "1. blue circle\n2. on black"
    fields.command("images suggest", "circle", *server.flags)
    clip = seeded_clip(folder / "clip")[2]
    fields.command("images simulate", "--budget", 3, "--model", clip, "--classes", "circle,square")

    fields.export("images export", folder / "tree.csv", "--all")
    fields.export("images export", folder / "sheet.html")
    fields.command("images export", folder / "set")
    fields.file("images export: a folder's manifest", folder / "set" / "manifest.json")
    fields.file("images export: a folder's metadata", next((folder / "set").rglob("metadata.*")))

    server.answer = lambda _: "Color: one is red."
    reference = "--image-reference", clip
    helper = "--vlm", "openai:eye", "--llm-url", server.url
    fields.command("images blind-pairs", "--threshold", 0.85, "--below", 1, "--top", 2, *reference, *helper)
    fields.command("images import", folder / "tree.csv", "--session", "imported")


def finetuning(fields, fixture):
    folder, colours = fixture("tmp_path"), ("red", "green", "blue")
    torch.manual_seed(0)
    sizes = {"image_size": 16, "patch_size": 8, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.ViTConfig(num_hidden_layers=1, id2label=dict(enumerate(colours)), **sizes)
    transformers.ViTForImageClassification(config).save_pretrained(folder / "model")
    transformers.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(folder / "model")
    rows = [{"image": f"{number}.png", "label": colours[number % 3]} for number in range(150)]
    for number, row in enumerate(rows):
        drawn("square", (number, number, number), row["label"], (16, 16)).save(folder / row["image"])
    np.save(folder / "vectors.npy", np.random.default_rng(0).standard_normal((len(rows), 768)))

    cli = fixture("cli")
    cli("images", "index", write_lines(folder / "pool.jsonl", rows), "--embeddings", folder / "vectors.npy")
    for colour, count in (("red", 30), ("blue", 5)):
        flags = "--expected", colour, "--count", count, "--model", folder / "model"
        tests = fields.command("images round", colour, *flags, title="images round of a classifier")["tests"]
        cli("label", "fail", *(test["id"] for test in tests))
    fields.command("images finetune", "--topic", "red", "--epochs", 1, "--out", folder / "fixed")


def caption_errors(fields, fixture):
    folder, captioned, server = map(fixture, ("tmp_path", "captioned", "chat_server"))
    table = write_lines(folder / "captions.jsonl", captions(captioned, [("bus", "handbag", 0.9)]))
    (finding,) = fields.command("captions audit", table, *audit_flags(captioned), "--vlm", "none")["findings"]
    fields.command("captions chair", table, "--objects", captioned / "objects.jsonl", "--detector", "none")
    fields.command("captions findings", "confirm", finding["id"])
    fields.command("label", "keep", fields.command("captions list")["cases"][0]["id"])
    fields.command("captions list")
    fields.export("captions export", folder / "cases.jsonl")
    fields.export("captions export", folder / "cleaned.csv", "--cleaned")

    server.answer = lambda _: "Yes"
    model = "--model", "openai:eye", "--model-url", server.url
    fields.command("captions probe", finding["id"], *model)
    # The audit's vectors are made up, which indexing them would find out.
    with patch("multimon_core.images.pool.check_sample"):
        fields.command("captions topic", finding["id"])
    fields.command("captions write", captioned / "0.png", "--out", folder / "written.jsonl", *model)
    fields.file("captions write: the table", folder / "written.jsonl")


def _student(request):
    if isinstance(request["messages"][-1]["content"], str):
        return "Knowledge: it does not know its colours."
    if question_of(request).startswith("Describe"):
        return "A red disc."
    return "B"


def probes(fields, fixture):
    folder, captioned, server = map(fixture, ("tmp_path", "captioned", "chat_server"))
    model = "--model", "openai:eye", "--model-url", server.url
    questions, answers = folder / "questions.jsonl", folder / "answers.jsonl"
    fields.command("pope build", captioned / "objects.jsonl", "--per-image", 1, "--count", 3, "--out", questions)
    fields.file("pope build: the questions", questions)
    server.answer = lambda _: "Yes"
    fields.command("pope ask", questions, "--images", captioned, "--out", answers, *model)
    fields.file("pope ask: the answers", answers)
    fields.command("pope score", questions, answers)

    drawn().save(folder / "red.png")
    asked = {"options": ["red", "green"], "image": "red.png", "img_type": "['Diagrams']"}
    rows = [
        {"id": "validation_Art_1", "question": "<image 1> Which colour is there?", "answer": "A", **asked},
        {"id": "validation_Art_2", "question": "<image 1> Which colour is absent?", "answer": "B", **asked},
    ]
    server.answer = _student
    fields.command("mmmu ask", write_lines(folder / "exam.jsonl", rows), "--out", folder / "outputs.jsonl", *model)
    fields.file("mmmu ask: the outputs", folder / "outputs.jsonl")
    fields.command("mmmu explain", *server.flags)
    fields.command("mmmu score", folder / "outputs.jsonl")
    fields.command("probes findings")
    fields.command("probes list")
    fields.export("probes export", folder / "probes.jsonl", "--all")


def sets(fields, fixture):
    folder = fixture("tmp_path")
    encoder = "--encoder", seeded_clip(folder / "clip")[2]
    made, real, train = (
        save_all(folder / name, {f"{seed}.png": scene(seed) for seed in seeds})
        for name, seeds in (("made", range(35)), ("real", range(100, 135)), ("train", range(33, 40)))
    )
    rows = [{"image": str(file), "prompt": "some shapes", "references": ["shapes"]} for file in sorted(made.iterdir())]
    table = write_lines(folder / "made.jsonl", rows)
    fields.command("imageset", table, "--reference", real, "--train", train, "--inception", "none", *encoder)
    fields.command("contamination", made, "--train", train, *encoder, title="contamination of images")
    (folder / "benchmark.txt").write_text("\n".join(TRAFFIC[:3]))
    (folder / "train.txt").write_text("\n".join([TRAFFIC[0], *KITCHEN]))
    texts = folder / "benchmark.txt", "--train", folder / "train.txt"
    checked = fields.command("contamination", *texts, *encoder, title="contamination of texts")
    fields.command("sets findings")
    fields.command("sets list")
    fields.export("sets export", folder / "cases.jsonl", "--all")
    fields.export("sets export", folder / "report.html")
    fields.command("sets remove", checked["id"])


def _picture(request):
    body = {"data": [{"b64_json": base64.b64encode(as_bytes(scene(request["prompt"]))).decode()}]}
    return lambda handler: send(handler, 200, json.dumps(body).encode())


def pictures(fields, fixture):
    folder, server, cli = map(fixture, ("tmp_path", "chat_server", "cli"))
    cli("label", "keep", *(pair["id"] for pair in fixture("scraped").pairs(limit=2)))
    ordering = "--seeds", 1, "--controls", 1
    server.answer = _picture
    fields.command("pictures draw", "--generator", "openai:pen", "--generator-url", server.url, *ordering)
    for case in fields.command("sets list", title="sets list of pictures")["cases"][1:]:
        cli("label", "a", case["id"])
    server.answer = lambda _: "C"
    fields.command("pictures guess", "--vlm", "openai:eye", "--llm-url", server.url)
    fields.command("pictures rate")
    fields.command("sets findings", title="sets findings of pictures")
    fields.export("sets export", folder / "pictures.jsonl", "--all")

    fields.command("pictures prompts", folder / "prompts.jsonl", *ordering)
    fields.file("pictures prompts: the table", folder / "prompts.jsonl")
    names = [row["image"] for row in read_lines(folder / "prompts.jsonl")]
    elsewhere = save_all(folder / "elsewhere", {name: scene(name) for name in names})
    fields.command("pictures import", folder / "prompts.jsonl", "--images", elsewhere)


TOURS = [
    pairs,
    set_up,
    pytest.param(gaps_and_demo, marks=pytest.mark.long),
    images,
    finetuning,
    caption_errors,
    probes,
    sets,
    pictures,
]
