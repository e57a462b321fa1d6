"""An output belongs to its model, and a labelled suite carries over to the next."""

import csv
import json

import pytest

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.images.classes import class_index
from multimon_core.images.queries import ImageSource, add_test
from multimon_core.images.topics import find_topic
from multimon_core.media.outputs import Output
from multimon_core.store.images import get_images
from support.models import RESNET
from support.pictures import fill_topic
from support.stored import restore

MODELS = """
def always_square(image):
    return "square"

def always_circle(image):
    return "circle"

def mostly_circle(image):
    return "hexagon" if image.getpixel((2, 2)) == (0, 0, 0) and image.getpixel((26, 26)) != (0, 0, 0) else "circle"

def wordy(image):
    return "There is a round shape in the middle."
"""


@pytest.fixture
def other(tmp_path):
    (tmp_path / "others.py").write_text(MODELS)
    return lambda name: f"python:{tmp_path / 'others.py'}:{name}"


@pytest.fixture
def suite(indexed, own_model):
    """All 24 images under the first model, which fails on the three circles that lie on black."""
    indexed.job("images-round", topic="circle", expected="circle", model=own_model, count=1)
    session = indexed.session
    session.store.execute("DELETE FROM cases")
    indexed.job("images-round", topic="square", expected="square", count=1)
    session.store.execute("DELETE FROM cases")
    for image in get_images(session.store, [row[0] for row in session.store.rows("SELECT image_id FROM pool")]):
        shape, _, background = image.picture.short_name.removesuffix(".png").split("-")
        said = "square" if background == "black" else shape
        case_id = add_test(session, find_topic(session, shape), image, Output(said), ImageSource.ADAPTIVE)
        indexed.label("pass" if said == shape else "fail", [case_id], by="reviewer")
    return indexed


@pytest.mark.parametrize("name", ["suite.csv", "suite"])
@pytest.mark.parametrize("where", ["default", "fresh"])
def test_a_suite_is_decided_by_class_or_by_an_unchanged_output(suite, cli, other, tmp_path, name, where):
    before = suite.topics()
    cli("images", "export", tmp_path / name)
    check = "images", "check", tmp_path / name, "--session", where, "--model", other("mostly_circle")
    result = cli(*check, "--max-rate", 0.5)
    assert (result["rate"], result["n"], result["undecided"], result["before"]["rate"]) == (0.5, 24, 0, 3 / 24)
    assert [(t["name"], t["rate"], t["fixed"], t["broken"]) for t in result["topics"]] == [
        ("circle", 0, 3, 0),
        ("square", 1, 0, 12),
    ]
    assert {(t["output_before"], t["output"], t["labelled_by"]) for t in result["fixed"]} == {
        ("square", "circle", "expected class")
    }
    assert len(result["broken"]) == 12 and len(cli("images", "list", "source:checked by:reviewer")["tests"]) == 9
    assert cli(*check, "--max-rate", 0.4, status=1)["n"] == 24
    assert [(m["n"], m["fixed"], m["broken"]) for m in cli("images", "models")["models"]] == [(24, 0, 0), (24, 3, 12)]
    assert suite.topics() == before


def test_what_cannot_be_decided_waits_for_a_person_and_passes_no_gate(suite, cli, other, tmp_path):
    cli("images", "export", tmp_path / "suite.csv")
    check = "images", "check", tmp_path / "suite.csv", "--model", other("wordy"), "--max-rate", 0.6
    result = cli(*check, status=1)
    assert (result["rate"], result["n"], result["undecided"]) == (None, 0, 24)
    cli("label", "pass", "--tab", "images", "--where", "label:none topic:circle")
    result = cli(*check, status=1)
    assert result["rate"] == 0 and result["high"] > 0.5 and "12 of 24 tests cannot be judged" in result["reasons"][0]
    cli("label", "unclear", "--tab", "images", "--where", "label:none")
    assert "12 are labelled unclear" in cli(*check, status=1)["reasons"][0]
    cli("label", "fail", "--tab", "images", "--where", "label:unclear")
    result = cli(*check, status=1)
    # It says the same of every image.
    assert [reason[:27] for reason in result["reasons"]] == ["The model fails its control"]
    assert (result["rate"], result["undecided"], len(result["fixed"]), len(result["broken"])) == (0.5, 0, 3, 12)


def test_an_overwritten_checkpoint_is_another_model(suite, cli, own_model, tmp_path):
    cli("images", "export", tmp_path / "suite.csv")
    assert cli("images", "check", tmp_path / "suite.csv")["model"] == own_model
    (tmp_path / "mine.py").write_text("def look(image):\n    return 'square'\n")
    result = cli("images", "check", tmp_path / "suite.csv", status=1)
    assert result["model"].startswith(f"{own_model} @") and (result["n"], len(result["broken"])) == (24, 9)
    assert [topic["n"] for topic in suite.topics()] == [12, 12]


@pytest.mark.parametrize("names_its_model", ["in a column", "in the manifest", "nowhere"])
def test_an_imported_tree_is_not_charged_to_the_session_s_model(
    suite, cli, other, own_model, drawn_pool, tmp_path, names_its_model
):
    tree = tmp_path / "suite.csv"
    cli("images", "export", tree)
    if names_its_model != "in a column":
        rows = [row[:-1] for row in csv.reader(tree.read_text().splitlines())]
        tree.write_text("\n".join(map(",".join, rows)))
    if names_its_model == "nowhere":
        tree.with_name("suite.csv.manifest.json").unlink()
    cli("images", "index", drawn_pool, "--session", "next")
    assert cli("images", "import", tree)["imported"] == 24
    assert cli("images", "topics")["topics"][0]["rate"] == 3 / 12
    (own,) = cli("images", "round", "circle", "--model", other("always_circle"), "--count", 1)["tests"]
    cli("label", "pass", own["id"])
    assert [(topic["n"], topic["failures"]) for topic in cli("images", "topics")["topics"]] == [(1, 0), (0, 0)]
    result = cli("images", "export", tmp_path / "next")
    assert result["written"] == 1 and "24 outputs of other models" in result["remark"]

    if names_its_model == "nowhere":
        cli("images", "import", tree, "--outputs-of", own_model)
    assert cli("images", "export", tmp_path / "first", "--where", "model:mine.py")["written"] == 24
    assert json.loads((tmp_path / "first/manifest.json").read_text())["model"] == own_model


def test_a_captioner_s_sentences_are_not_the_classifier_s(audited, cli, multimon, tmp_path):
    multimon.session.remember({"model": "some/classifier"})
    multimon.session.set("pool", {"images": 1})
    cli("captions", "topic", audited[1][0]["id"])
    assert cli("label", "fail", "--tab", "images", "--where", "guess:fail")["labelled"] > 10
    assert {test["model"] for test in multimon.images()} == {"the captioner of captions.jsonl"}
    assert [topic["n"] for topic in multimon.topics()] == [0]
    assert cli("images", "export", tmp_path / "tree.csv")["written"] == 0


def test_stored_outputs_get_their_session_s_model(db):
    with Multimon(db=restore(4, db)) as opened:
        assert {test["model"] for test in opened.images()} == {opened.settings.model}
        assert sum(topic["n"] for topic in opened.topics()) > 0


def test_a_sample_is_not_sought_out_and_half_of_one_proves_nothing(multimon, tmp_path):
    session = multimon.session
    multimon.label("fail", fill_topic(session, tmp_path))
    sample = fill_topic(session, tmp_path, colours=("pink", "grey", "black", "white"), source=ImageSource.SAMPLE)
    multimon.label("pass", sample[:2])
    (topic,) = multimon.topics()
    assert (topic["rate"], topic["n"], topic["sample"]["unlabelled"]) == (1, 3, 2)
    assert topic["sample"]["high"] == pytest.approx(0.85, abs=0.01)


def test_the_pool_s_true_classes_label_a_round(indexed, cli, own_model):
    tests = cli("images", "round", "circle", "--expected", "circle", "--model", own_model)["tests"]
    assert cli("images", "label")["labelled"] == len(tests)
    for test in indexed.images():
        right = "pass" if test["output"] == "circle" else "fail"
        assert (test["label"], test["labelled_by"]) == (
            right if test["true_class"] == "circle" else "off-topic",
            "true class",
        )
    cli("undo")
    assert indexed.images("label:any") == []


def test_a_real_classifier_gives_its_top_five_and_refuses_a_class_that_it_lacks(indexed, cli):
    error = cli("images", "round", "pumps", "--expected", "fuel pump", "--model", RESNET, status=2)["error"]
    assert "Did you mean gas pump?" in error
    assert "Did you mean tench?" in cli("images", "topics", "add", "fish", "--expected", "tensh", status=2)["error"]
    (test,) = cli("images", "round", "circle", "--expected", "Gas_Pump", "--count", 1)["tests"]
    chances = [one["confidence"] for one in test["likeliest"]]
    assert len(chances) == 5 and chances == sorted(chances, reverse=True) and chances[0] == test["confidence"]


def test_a_name_that_two_classes_share_needs_a_number():
    with pytest.raises(InputError, match="0 crane; 2 crane"):
        class_index("crane", ["crane", "kite", "crane"])
