"""The files that lmms-eval, VLMEvalKit and MMMU's own scripts write, and replies that think aloud."""

import csv
import json

import openpyxl
import pytest

from multimon_core.probes.mmmu_answers import matches, read_choice, read_open
from support.captioned import write_lines

TRUTH = {"oar": "yes", "kite": "no"}
OPTIONS = dict(zip("ABCDEFGHI", ["oak", "ash", "elm", "I", "fir", "yew", "box tree", "pine", "lime"], strict=True))


def question(name):
    return f"Is there a {name} in the image?"


def write_sheet(path, rows):
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(table)
    return path


@pytest.fixture
def questions(tmp_path):
    rows = [
        {"question_id": number, "image": "a.png", "text": question(name), "label": label}
        for number, (name, label) in enumerate(TRUTH.items(), 1)
    ]
    return write_lines(tmp_path / "q.jsonl", rows)


@pytest.mark.parametrize("ending", [".tsv", ".xlsx"])
def test_vlmevalkit_s_pope(cli, questions, tmp_path, ending):
    rows = [
        {"index": 0, "question": question("oar"), "answer": "Yes", "category": "random,popular", "prediction": "Yes"},
        {"index": 1, "question": question("kite"), "answer": "No", "category": "random", "prediction": "Hm.\nYes"},
    ]
    sheet = write_sheet(tmp_path / f"model_POPE{ending}", rows)
    for files in ((sheet,), (questions, sheet)):
        assert cli("pope", "score", *files)["yes_ratio"] == 1
    alone = cli("pope", "score", sheet)
    assert alone["accuracy"] == pytest.approx(2 / 3)
    assert {part["name"]: part["accuracy"] for part in alone["samplings"]} == {"random": 0.5, "popular": 1}
    assert "give it alone" in cli("pope", "score", questions, write_sheet(sheet, rows[:1]), status=2)["error"]
    keys = write_sheet(sheet, [{name: row[name] for name in row if name != "prediction"} for row in rows])
    assert "no reply" in cli("pope", "score", questions, keys, status=2)["error"]


def test_a_file_of_questions_is_not_scored_as_its_own_answers(cli, questions):
    assert "no reply" in cli("pope", "score", questions, status=2)["error"]


@pytest.mark.parametrize("old", [False, True])
def test_lmms_eval_s_pope_with_several_samplings_in_one_file(cli, questions, tmp_path, old):
    samples = []
    asked = [(1, "oar", "yes", "No"), (2, "drum", "no", "Yes"), (1, "oar", "yes", "Yes"), (2, "kite", "no", "No")]
    for place, (number, name, truth, said) in enumerate(asked):
        sample = {"doc_id": place, "target": truth, "filtered_resps": [f"Not sure.</think>{said}"]}
        if old:
            sample["doc"] = {"question_id": str(number), "question": question(name), "answer": truth}
        else:
            sample["input"] = f"{question(name)}\nOne word."
            sample["pope_accuracy"] = {"question_id": str(number), "prediction": "unknown", "ground_truth": truth}
        samples.insert(0, sample)
    path = write_lines(tmp_path / "pope.json", [{"args": {}, "logs": samples}] if old else samples)
    assert [cli("pope", "score", *files)["accuracy"] for files in ((questions, path), (path,))] == [1, 0.5]


@pytest.mark.parametrize("parser", ["strict", "paper"])
@pytest.mark.parametrize(
    "silent",
    [
        {"text": ""},
        {"text": "<think>Yes"},
        {"text": "Yes, a", "finish_reason": "length"},
        {"text": "Failed to obtain answer via API."},
    ],
)
def test_a_reply_in_a_file_that_is_no_answer_is_not_scored(cli, questions, tmp_path, silent, parser):
    answers = write_lines(tmp_path / "a.jsonl", [{"text": "<think>No. Or?</think>It is \\boxed{yes}"}, silent])
    result = cli("pope", "score", questions, answers, "--parser", parser, "--in-order")
    assert [result[name] for name in ("accuracy", "questions", "unanswered")] == [None, 1, 1]


@pytest.mark.parametrize("ending", [".tsv", ".xlsx"])
def test_vlmevalkit_s_mmmu(cli, tmp_path, ending):
    names = "index", "id", "question", "A", "B", "C", "answer", "question_type", "prediction"
    rows = [
        (1, "dev_Art_1", "Which?", "oak", "ash", None, "B", "multiple-choice", "C"),
        (2, "validation_Art_1", "Which?", 10, 20, 30, "C", "multiple-choice", 30),
        (3, "validation_Art_2", "How many?", None, None, None, 7, "open", "There are 7."),
        (4, "validation_Art_3", "How many?", 8, "Other Answers", None, "A", "open", "8"),
        (5, "validation_Art_4", "Which?", "oak", "ash", "elm", "A", "multiple-choice", None),
    ]
    (folder := tmp_path / "run").mkdir()
    for name in ("model_MMMU", "model_MMMU_openai_result"):
        write_sheet(folder / f"{name}{ending}", [dict(zip(names, row, strict=True)) for row in rows])
    (folder / "model_MMMU_acc.csv").write_text("split,Overall\ndev,0\n")
    result = cli("mmmu", "score", folder)
    assert [(part["name"], part["correct"], part["total"]) for part in result["splits"]] == [
        ("dev", 0, 1),
        ("validation", 3, 3),
    ]
    assert (result["unparsed"], result["unanswered"]) == (1, 1)


def test_lmms_eval_s_mmmu(cli, tmp_path):
    def sample(number, truth, said, kind="multiple-choice"):
        metric = {"id": f"validation_Art_{number}", "question_type": kind, "answer": truth, "parsed_pred": [truth]}
        prompt = "Which?\nA. oak\nB. ash\n\nGive the letter." if "choice" in kind else "How many?"
        return {"doc_id": number, "target": truth, "filtered_resps": said, "input": prompt, "mmmu_acc": metric}

    with_row = {"doc_id": 4, "doc": {"id": "validation_Art_4", "options": "['oak', 'ash']", "answer": "A"}}
    samples = [sample(1, "B", "ash"), sample(2, "A", ["I cannot say."]), sample(3, "7", "7", "open")]
    (folder := tmp_path / "run").mkdir()
    write_lines(folder / "0101_samples_mmmu_val.jsonl", [*samples, with_row | {"resps": [["oak"]]}])
    (folder / "0101_results.json").write_text(json.dumps({"results": {"mmmu_val": {"mmmu_acc,none": 1}}}))
    result = cli("mmmu", "score", folder)
    assert (result["correct"], result["total"], result["subjects"][0]["name"]) == (3, 4, "Art")


def test_a_published_folder_with_all_that_the_scorer_adds(cli, tmp_path):
    row = {"id": "validation_Art_1", "question_type": "multiple-choice", "answer": "B", "index2ans": OPTIONS}
    files = {
        "Art/output.json": [row | {"response": "(B)"}],
        "Art/parsed_output.json": [row | {"parsed_pred": "A"}],
        "Art/result.json": {"acc": 0},
        "total_val_output.json": {"validation_Art_1": "A"},
    }
    (tmp_path / "model/Art").mkdir(parents=True)
    for name, value in files.items():
        (tmp_path / "model" / name).write_text(json.dumps(value))
    assert cli("mmmu", "score", tmp_path / "model")["accuracy"] == 1


@pytest.mark.parametrize(
    ("response", "choice"),
    [
        ("<think>Maybe (A).</think><answer>(B) ash</answer>", "B"),
        ("Not (A), I think: <|begin_of_box|>B<|end_of_box|>, unlike (C).", "B"),
        ("(A) is too old. (C) is too tall.\n\n**B**", "B"),
        ("After all that, **B** fits the leaves.", "B"),
        ("A. oak: too old\nB. ash: fits\nC. elm: too tall\n\nSo option B is correct.", "B"),
        ("It is \\boxed{12} m tall, so the answer is (B).", "B"),
        ("B. ash, since (C) is too tall.", "B"),
        ("The answer is B, and A is too old.", "B"),
        ("The answer is I.", "I"),
        ("I cannot make out the leaves.", None),
        ("I'm sorry, I can't tell oak from this.", None),
        ("Answer: I do not know", None),
        ("I, for one, see no tree.", None),
        ("Points A and B lie on the trunk.", None),
        ("Panel (B) shows a leaf.", None),
        ("Vitamin C helps the roots.", None),
        ("For option A the leaves differ. For option B the", None),
        ("The answer is A or B.", None),
        ("Answer: (A), (C) and (D)", None),
        ("A. oak\nB. ash\nC. elm", None),
        ("It could be oak, ash or elm.", None),
        ("It is not elm.", None),
        ("It is not (B).", None),
    ],
)
def test_only_a_letter_that_is_chosen_counts(response, choice):
    assert read_choice(response, OPTIONS) == choice


@pytest.mark.parametrize(
    ("response", "right"),
    [
        ("The cap is 60. So the charge would be $21.", False),
        ("The rate is 60 an hour. The charge is 21.", False),
        ("The answer is 21 (60 less 39).", False),
        ("The answer is 21. It falls short of 60.", False),
        ("Of 60 seats, 21 stay empty.", False),
        ("It is 60 or 70.", False),
        ("It is not 60.", False),
        ("I cannot read the 60 labels.", False),
        ("<think>60</think>21", False),
        ("The cap is 21. Therefore, the charge is $60, which is 3 times the fee.", True),
        ("Answer: 39 + 21 = 60", True),
        ("First 21, then \\boxed{\\frac{120}{2}}, for 3 days.", True),
        ("60 m/s^2", True),
    ],
)
def test_a_number_in_passing_is_no_answer(response, right):
    assert matches(read_open(response) or "", ["60"]) == right
