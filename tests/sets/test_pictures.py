"""From kept pairs to pictures, and to the rate at which those fail."""

import base64
import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from multimon_core.pairs.queries import save_pairs
from multimon_core.sets.guessing import read_guess
from multimon_core.store.findings import add_finding
from multimon_core.triage.actions import set_label
from support.captioned import question_of, read_lines
from support.chat_server import send
from support.made_up import pair
from support.pictures import as_bytes, drawn, save_all
from support.seeded import seeded_pipeline

KEPT = {"Colour": ("a red circle", "a blue circle"), "Shape": ("a green circle", "a green square")}


@pytest.fixture(autouse=True)
def kept(session):
    pairs = [pair(*texts, finding_id=add_finding(session, "pairs", name, "", "test")) for name, texts in KEPT.items()]
    set_label(session, save_pairs(session, [*pairs, pair("never", "kept")])[:2], "keep")


def colour_blind(prompt):
    """A generator with a known fault."""
    return drawn("square" if "square" in prompt else "circle", "green" if "green" in prompt else "red")


def image_reply(request):
    body = {"data": [{"b64_json": base64.b64encode(as_bytes(colour_blind(request["prompt"]))).decode()}]}
    return lambda handler: send(handler, 200, json.dumps(body).encode())


def shown(image, texts):
    """The label that someone who looks only at the picture would give."""
    picture = Image.open(image).convert("RGB")
    red, green, _ = picture.getpixel((48, 48))
    seen = f"a {'red' if red > green else 'green'} {'circle' if min(picture.getpixel((27, 27))) > 200 else 'square'}"
    return "ab"[texts.index(seen)] if seen in texts else "neither"


def test_a_known_fault_shows_in_its_category_and_drawing_resumes(cli, chat_server, monkeypatch, db):
    monkeypatch.setenv("MULTIMON_GENERATOR_KEY", "generator-key")
    command = "pictures", "draw", "--generator", "openai:m", "--generator-url", chat_server.url, "--controls", 1

    def failing(request):
        return image_reply(request) if len(chat_server.requests) <= 5 else lambda h: send(h, 401, b"{}")

    chat_server.answer = failing
    cli(*command, status=3)
    done = len(cli("sets", "list")["cases"])
    chat_server.answer, chat_server.requests = image_reply, []
    result = cli(*command)
    assert (result["pictures"], result["drawn"], len(chat_server.requests)) == (12, 12 - done, 12 - done) and done
    assert set(chat_server.keys) == {"Bearer generator-key"} and b"generator-key" not in db.read_bytes()

    cases = cli("sets", "list")["cases"]
    assert {case["drawn"] for case in cases} == {None}
    assert len({case["seed"] for case in cases if case["category"] == "Colour"}) == 2
    assert "no label keep" in cli("label", "keep", cases[0]["id"], status=2)["error"]
    for case in cases:
        sight = shown(case["image"], (case["text_a"], case["text_b"]))
        cli("label", "same" if case["category"] == "control" else sight, case["id"])
    (rates,) = cli("pictures", "rate")["sets"]
    assert {c["name"]: (c["rate"], c["n"]) for c in rates["categories"]} == {"Colour": (0.5, 4), "Shape": (0, 4)}
    assert (rates["rate"], rates["control"]["same"], rates["control"]["n"], rates["guessed"]["n"]) == (0.25, 4, 0, 0)

    Path(cases[0]["image"]).write_bytes(b"cut short")
    assert cli("pictures", "draw", "--controls", 1)["drawn"] == 1
    assert cli("pictures", "rate")["sets"] == [rates]


def test_a_real_pipeline_draws_both_texts_from_the_same_noise(cli, tmp_path):
    pipeline = seeded_pipeline(tmp_path / "pipeline")
    command = "pictures", "draw", "--generator", tmp_path / "pipeline", "--steps", 2, "--seeds", 1, "--controls", 0
    assert "divisible by 8" in cli(*command, "--size", 20, status=2)["error"]
    assert (cli(*command)["drawn"], cli(*command)["drawn"]) == (4, 0)
    cli("sets", "export", tmp_path / "all.jsonl", "--all")
    rows = [row for row in read_lines(tmp_path / "all.jsonl") if row["category"] == "Colour"]
    assert {row["drawn"] for row in rows} == {"a", "b"}
    for row in rows:
        noise = torch.Generator().manual_seed(int(rows[0]["seed"]))
        expected = pipeline(row[f"text_{row['drawn']}"], num_inference_steps=2, generator=noise).images[0]
        np.testing.assert_allclose(Image.open(row["image"]), expected, atol=1)


@pytest.mark.parametrize("listing", ["prompts.csv", "prompts.txt"])
def test_pictures_drawn_elsewhere_are_guessed_apart_from_labels(cli, chat_server, tmp_path, listing):
    if listing.endswith(".csv"):
        cli("pictures", "prompts", tmp_path / listing, "--controls", 0, "--seeds", 1)
        rows = csv.DictReader((tmp_path / listing).read_text("utf-8-sig").splitlines())
        prompts = {row["image"]: row["prompt"] for row in rows}
    else:
        cli("export", tmp_path / listing)
        prompts = {f"run7_{n}.png": line for n, line in enumerate((tmp_path / listing).read_text().splitlines(), 9)}
    folder = save_all(tmp_path / "drawn", {name: colour_blind(prompt) for name, prompt in prompts.items()})
    assert cli("pictures", "import", tmp_path / listing, "--images", folder)["pictures"] == 4

    def look(request):
        data = base64.b64decode(request["messages"][-1]["content"][0]["image_url"]["url"].partition(",")[2])
        return shown(io.BytesIO(data), [line[3:] for line in question_of(request).splitlines()[1:3]]).upper() + "."

    chat_server.answer = look
    (rates,) = cli("pictures", "guess", "--vlm", "openai:eye", "--llm-url", chat_server.url)["sets"]
    assert {c["name"]: c["guessed"]["rate"] for c in rates["categories"]} == {"Colour": 0.5, "Shape": 0}
    assert rates["n"] == 0 and len(cli("sets", "list", "guess:a")["cases"]) == 3
    chat_server.answer = lambda _: "A"
    assert cli("pictures", "guess", "--vlm", "openai:biased", "--llm-url", chat_server.url)["guessed"] == 0


def test_a_refused_prompt_or_seed_does_not_stop_the_rest(cli, chat_server):
    def strict(request):
        error = {"message": "Unknown parameter: 'seed'"} if "seed" in request else {"code": "moderation_blocked"}
        refusal = json.dumps({"error": error}).encode()
        refused = "seed" in request or "blue" in request["prompt"]
        return (lambda handler: send(handler, 400, refusal)) if refused else image_reply(request)

    chat_server.answer = strict
    result = cli("pictures", "draw", "--generator", "openai:m", "--generator-url", chat_server.url, "--controls", 0)
    assert (result["pictures"], result["refused"]) == (6, 2)
    assert "takes no seed" in json.dumps(cli("jobs", "log", 1))


def test_a_prompt_that_is_neither_text_is_refused(cli, tmp_path):
    (tmp_path / "table.csv").write_text("image,text_a,text_b,prompt\n1.png,up,down,sideways")
    assert "line 2" in cli("pictures", "import", tmp_path / "table.csv", status=2)["error"]


@pytest.mark.parametrize(
    ("answer", "guess"), [("B.", "b"), ("Answer: (c)", "neither"), ("D", "same"), ("A bus is shown", None), ("", None)]
)
def test_reading_a_guess(answer, guess):
    assert read_guess(answer, swapped=False) == guess
