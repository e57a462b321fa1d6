import json

import pyarrow
import pyarrow.parquet
import pytest

from multimon_core.probes.mmmu_answers import matches, read_choice, read_open
from support.captioned import image_count, question_of, read_lines, write_lines
from support.pictures import as_bytes, drawn

OPTIONS = {"A": "a red circle", "B": "12", "C": "120", "D": "B"}


@pytest.mark.parametrize(
    ("response", "choice"),
    [
        ("b.", "B"),
        ("B", "B"),
        ("Not (A), so it is (C).", "C"),
        ("C) 120", "C"),
        ("(A) and (C) tempt me.\n**Answer:** B", "B"),
        ("The answer is \\boxed{D} here", "D"),
        ("I would go with C here.", "C"),
        ("120", "C"),
        ("A total of 12 can be counted in it.", "B"),
        ("A cat sits there.", None),
        ("It comes to 12.5 in all.", None),
        ("F", None),
        ("(A) is close.\nAnswer: none of these", None),
        ("", None),
    ],
)
def test_a_choice_is_read_and_never_guessed(response, choice):
    assert read_choice(response, OPTIONS) == choice


@pytest.mark.parametrize(
    ("response", "answers", "right"),
    [
        ("$1,200.004", ["1200"], True),
        ("First 5, then 7. The result is 12.", ["5"], False),
        ("x = -0.25 m", ["-1/4"], True),
        ("0.25", ["-0.25"], False),
        ("1/64", ["64"], False),
        ("It lies in TAMPA.", ["Miami", "Tampa"], True),
        ("Step b", ["B"], True),
        ("It is a bird.", ["A"], False),
        ("Transformations", ["form"], False),
    ],
)
def test_open_answers_match_as_numbers_or_words(response, answers, right):
    assert matches(read_open(response), answers) == right


def test_the_published_outputs(cli, shared):
    folder = cli("mmmu", "score", shared / "mmmu/llava1.5_13b")
    assert (folder["total"], len(folder["subjects"])) == (900, 30) and abs(folder["correct"] - 329) <= 3
    bare = "mmmu", "score", shared / "mmmu/llava1.5_13b_val.json"
    assert "--answers" in cli(*bare, status=2)["error"]
    assert cli(*bare, "--answers", shared / "mmmu/answer_dict_val.json")["accuracy"] == pytest.approx(0.36, abs=0.01)
    assert "Give it once" in cli(*bare, shared / "mmmu/llava1.5_13b", status=2)["error"]
    reasoned = cli("mmmu", "score", shared / "mmmu/pro_gpt-4o_vision_cot.jsonl")
    assert reasoned["accuracy"] == pytest.approx(0.501, abs=0.005) and reasoned["unparsed"] > 0
    assert "Diagrams" in [part["name"] for part in reasoned["image_types"]]


@pytest.fixture
def exam(tmp_path):
    """In the hub's form, with the images inside."""
    rows = [
        {
            "id": f"validation_Art_{number}",
            "question": f"<image 1> {word}: what colour is the shape?",
            "options": "['red', 'green']",
            "answer": "A",
            "img_type": "['Diagrams', 'Icons']",
            "image_1": {"bytes": as_bytes(drawn(size=(60 + number, 60))), "path": "gone.png"},
            "image_2": None,
        }
        for number, word in enumerate(["Easy", "Unseen", "Unknown", "Silent"], 1)
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "exam.parquet")
    return tmp_path / "exam.parquet"


def student(request):
    if isinstance(request["messages"][-1]["content"], str):
        return "**Knowledge**: it does not know its colours."
    question = question_of(request)
    if question.startswith("Describe"):
        return "A scarlet disc."
    if "Silent" in question:
        return "Hm."
    return "A" if "Easy" in question or ("Unseen" in question and "scarlet" in question) else "B"


def test_errors_are_tested_and_stay_guesses_until_confirmed(cli, exam, chat_server, tmp_path):
    chat_server.answer = student
    model = "--model", "openai:eye", "--model-url", chat_server.url
    asked = cli("mmmu", "ask", exam, *model, "--out", tmp_path / "output.json")
    assert (asked["total"], asked["correct"], asked["unparsed"]) == (4, 1, 1)
    assert [(part["name"], part["total"]) for part in asked["image_types"]] == [("Diagrams", 4), ("Icons", 4)]

    chat_server.requests.clear()
    explained = cli("mmmu", "explain", *chat_server.flags)
    assert explained["errors"] == {"perception": 1, "knowledge": 1, "reasoning": 0, "other": 1}
    assert (explained["right_described"]["rate"], explained["right_blind"]["rate"]) == (1 / 3, 0)
    again = [r for r in chat_server.requests if r["model"] == "eye" and "colour" in question_of(r)]
    assert {image_count(request) for request in again} == {0}
    (unseen,) = cli("probes", "list", "guess:perception")["probes"]
    assert (unseen["question_id"], unseen["label"]) == ("validation_Art_2", None)
    assert cli("probes", "export", tmp_path / "p.jsonl")["written"] == 0

    cli("label", "reasoning", unseen["id"])
    explained = cli("mmmu", "explain", *model, *chat_server.flags)
    assert (explained["errors"]["perception"], explained["confirmed"]["reasoning"]) == (0, 1)
    cli("probes", "export", tmp_path / "p.jsonl")
    assert [(row["label"], row["guess"]) for row in read_lines(tmp_path / "p.jsonl")] == [("reasoning", "perception")]
    assert cli("mmmu", "score", tmp_path / "output.json")["subjects"] == asked["subjects"]


def test_a_bare_letter_is_not_explained(cli, chat_server, tmp_path):
    (tmp_path / "out.json").write_text(json.dumps({"q1": "B", "q2": "C"}))
    key = write_lines(tmp_path / "key.jsonl", [{"id": f"q{n}", "answer": "C"} for n in (1, 2, 3)])
    assert cli("mmmu", "score", tmp_path / "out.json", "--answers", key)["missing"] == 1
    result = cli("mmmu", "explain", *chat_server.flags)
    assert (result["wrong"], result["unexplained"], chat_server.requests) == (1, 1, [])


def test_a_real_model_is_asked_with_the_image_a_description_and_nothing(cli, tmp_path):
    """The second key is wrong on purpose, and its description agrees with the key."""
    drawn().save(tmp_path / "red.png")
    asked = {"question": "What colour is the circle in <image>?", "options": ["green", "red"], "image": "red.png"}
    rows = [{"id": 1, **asked, "answer": "red"}, {"id": 2, **asked, "answer": "A", "description": "A green circle."}]
    model = "--model", "HuggingFaceTB/SmolVLM-256M-Instruct"
    assert cli("mmmu", "ask", write_lines(tmp_path / "exam.jsonl", rows), *model)["correct"] == 1
    assert cli("mmmu", "explain", *model, "--llm", "none")["errors"]["perception"] == 1
