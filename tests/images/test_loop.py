import numpy as np
import pytest

from multimon_core.compute.vectors import UnitRows, unit_rows
from multimon_core.images.loop import LabelledImage, Loop, Signals, slerp
from multimon_core.images.suggesting import topic_lines
from multimon_core.media.outputs import Output
from multimon_core.settings import Settings
from multimon_core.text.chat import Reply


def world(signals):
    """600 images of a topic, of which every tenth has snow in it and fails confidently, and 600 of something else."""
    rng = np.random.default_rng(0)
    vectors, failing = 0.12 * rng.standard_normal((1200, 64), np.float32), np.arange(0, 600, 10)
    vectors[:600, 0] += 1
    vectors[600:, 1] += 1
    vectors[failing, 2] += 0.6
    vectors = unit_rows(vectors)
    loop = Loop(
        UnitRows(vectors),
        lambda query, count: np.argsort(-vectors @ query)[:count],
        lambda rows: {row: Output("a sign", 0.99) for row in rows},
        lambda texts: np.zeros((len(texts), 1), np.float32),
        np.eye(64, dtype=np.float32)[0],
        None,
        signals,
    )
    return loop, lambda row: "off-topic" if row >= 600 else "fail" if row in failing else "pass"


def play(signals, seed):
    (loop, truth), rng, guesses = world(signals), np.random.default_rng(seed), []
    judged = [LabelledImage(0, Output("a sign", 0.99), "fail")]
    for _ in range(4):
        suggestions = loop.suggest(judged, [item.row for item in judged], 15, rng)
        judged += [LabelledImage(item.row, item.output, truth(item.row)) for item in suggestions]
        guesses += [item.guess == truth(item.row) for item in suggestions if item.guess]
    assert len({item.row for item in judged}) == len(judged)
    return sum(item.label == "fail" for item in judged), guesses


def test_labels_lead_to_confident_failures_that_the_text_misses():
    def usually_found(**signals):
        return np.mean([play(Signals(**signals), seed)[0] for seed in range(8)])

    by_text = usually_found(interpolation=False, classifiers=False)
    assert usually_found() > usually_found(interpolation=False) > 3 * by_text
    assert usually_found(classifiers=False) > 2 * by_text
    guesses = play(Signals(), 0)[1]
    assert len(guesses) > 5 and np.mean(guesses) > 0.9


def test_near_duplicates_of_a_test_or_of_each_other_are_dropped():
    vectors = unit_rows(np.array([[1, 0, 0], [1, 0.1, 0], [1, 1, 0], [1, 1.1, 0], [1, 0, 2]], np.float32))
    outputs = lambda rows: dict.fromkeys(rows, Output("x"))  # noqa: E731
    loop = Loop(UnitRows(vectors), lambda *_: np.arange(5), outputs, None, vectors[0], None, Signals())
    assert [item.row for item in loop.suggest([], [0], 5, np.random.default_rng(0))] == [2, 4]


def test_slerp_turns_at_an_even_pace():
    start, end = np.eye(2, dtype=np.float32)
    assert slerp(start, end, 1 / 3) == pytest.approx([np.cos(np.pi / 6), 0.5], abs=1e-6)


def test_a_round_puts_doubt_first_and_asks_about_no_image_twice(indexed, cli, own_model, tmp_path):
    assert "No model" in cli("images", "round", "circle", status=2)["error"]
    first = cli("images", "round", "circle", "--model", own_model, "--count", 3)["tests"]
    assert first[0]["image"].endswith("-black.png") and "/circle-" in first[0]["image"]
    cli("label", "fail", first[0]["id"])
    cli("label", "pass", first[1]["id"])
    assert "no label keep" in cli("label", "keep", first[2]["id"], status=2)["error"]
    second = cli("images", "round", "circle", "--count", 3)
    assert not {test["image"] for test in first} & {test["image"] for test in second["tests"]}
    assert (second["topic"]["rate"], second["topic"]["n"], second["topic"]["sample"]["n"]) == (0.5, 2, 0)
    assert len((tmp_path / "mine.py.calls").read_text()) == 24
    assert [test["id"] for test in cli("images", "list", "label:fail")["tests"]] == [first[0]["id"]]
    assert "another --session" in cli("images", "round", "x", "--model", "timm/resnet18.a1_in1k", status=2)["error"]


@pytest.mark.long
def test_a_list_of_classes_gives_a_class_for_each_item(indexed):
    classes = ["circle", "square"]
    tests = indexed.job("images-round", topic="red shape", model=Settings.encoder, classes=classes)["tests"]
    assert {test["output"] for test in tests} == set(classes)


def test_a_sample_has_a_rate_of_its_own_and_includes_what_rounds_have_shown(indexed, cli, own_model):
    (sought,) = cli("images", "round", "red circle", "--model", own_model, "--count", 1)["tests"]
    drawn = cli("images", "sample", "red circle")["tests"]
    names = {test["image"].rpartition("/")[2] for test in drawn}
    assert {f"circle-red-{ground}.png" for ground in ("white", "black")} <= names
    assert "square-green-white.png" not in names and sought["id"] in {test["id"] for test in drawn}
    for test in drawn:
        cli("label", "pass" if test["output"] == "circle" else "fail", test["id"])
    (topic,) = indexed.topics()
    assert topic["sample"]["rate"] == np.mean([test["output"] != "circle" for test in drawn])
    assert cli("images", "sample", "red circle")["tests"] == []


def test_suggestions_are_counted_and_lean_on_the_topics_that_fail(indexed, cli, own_model, chat_server):
    for topic, label in (("circle/on black", "fail"), ("circle/on white", "pass")):
        tests = cli("images", "round", topic, "--model", own_model, "--count", 3)["tests"]
        cli("label", label, *(test["id"] for test in tests))
    chat_server.answer = lambda _: "Some ideas:\n1. **with an elephant**\n2. blue circle\n3. on black"
    found = cli("images", "suggest", "circle", *chat_server.flags)["suggestions"]
    assert [item["name"] for item in found] == ["circle/blue circle", "circle/with an elephant"]
    assert found[0]["matching"] >= 3 and found[1]["matching"] == 0
    prompt = chat_server.prompts("fails on")[0]
    assert prompt.index("on white (fails on 0%)") < prompt.index("on black (fails on 100%)")


def test_a_cut_off_idea_is_dropped():
    assert topic_lines(Reply("- at night\n- in/near water (rare)\n- under a", 0, 0, True)) == [
        "at night",
        "in or near water",
    ]


@pytest.mark.long
def test_the_simulation_shows_the_loop_a_true_label_only_once_it_is_spent(indexed, cli, monkeypatch):
    suggest, offered = Loop.suggest, {}

    def watched(loop, judged, seen, count, rng):
        earlier = offered.setdefault(loop.text.tobytes(), [])
        assert loop.expected is None and [item.row for item in judged] == earlier
        found = suggest(loop, judged, seen, count, rng)
        earlier += [item.row for item in found]
        return found

    monkeypatch.setattr(Loop, "suggest", watched)
    monkeypatch.setattr("multimon_core.images.simulation.ROUND_SIZE", 2)
    result = cli("images", "simulate", "--model", "google/siglip-base-patch16-224", "--budget", 5)
    assert [item["label"] for item in result["classes"]] == ["circle", "square"]
    assert result["ways"][1]["labels"] == sum(map(len, offered.values())) <= 10


@pytest.mark.long
def test_the_loop_finds_several_times_the_failures_of_text_alone(cli, shared, tmp_path):
    """Two of Imagenette's classes, with the real classifier."""
    header, *lines = (shared / "imagenette/images.csv").read_text().splitlines()
    rows = [row for row, line in enumerate(lines) if line.endswith((",482", ",491"))][::3]
    (tmp_path / "t.csv").write_text("\n".join([header, *(f"{shared}/imagenette/{lines[row]}" for row in rows)]))
    np.save(tmp_path / "v.npy", np.load(shared / "imagenette/images.siglip.npy")[rows])
    cli("images", "index", tmp_path / "t.csv", "--embeddings", tmp_path / "v.npy")
    result = cli("images", "simulate", "--model", "timm/resnet18.a1_in1k", "--budget", 30)
    assert result["adaptive"] > 1.5 * result["text_only"] > 0
