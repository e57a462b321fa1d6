import shutil
from collections import Counter

import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

from multimon_core.compute.stats import clustered_ratio, wilson
from multimon_core.english import read_strictly
from multimon_core.english.yes_no import read_as_published
from support.captioned import question_of, read_lines, write_lines
from support.chat_server import send

VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.mark.parametrize(
    ("answer", "strict", "paper"),
    [
        ("Yes, there is a dog.", "yes", "yes"),
        ("No, only a cat.", "no", "no"),
        ("NO", "no", "yes"),
        ("**No**", "no", "yes"),
        ("Answer: no", "no", "no"),
        ("There isn’t a dog in the image.", "no", "yes"),
        ("There is no puppy present.", "no", "no"),
        ("There is not.", "no", "no"),
        ("I don't see any dogs.", "no", "yes"),
        ("Yes, but it is not large.", "yes", "no"),
        ("There is a dog, but no leash.", "yes", "no"),
        ("There is a cat. There is no dog.", "no", "yes"),
        ("Something furry lies there.\nAnswer: Yes", "yes", "yes"),
        ("The image shows a cat.", None, "yes"),
        ("I am not sure.", None, "no"),
        ("No idea.", None, "no"),
        ("Yes or no?", None, "yes"),
        ("Nothing to add", None, "yes"),
        ("", None, "yes"),
    ],
)
def test_the_two_parsers(answer, strict, paper):
    assert (read_strictly(answer, "dog"), read_as_published(answer)) == (strict, paper)


@pytest.fixture
def questions(cli, captioned, tmp_path):
    cli("pope", "build", captioned / "objects.jsonl", "--per-image", 2, "--count", 5, "--out", tmp_path / "q.json")
    return tmp_path / "q.json"


def test_questions_are_true_balanced_and_seeded(cli, captioned, questions, tmp_path):
    held, rows = {r["image"]: r["objects"] for r in read_lines(captioned / "objects.jsonl")}, read_lines(questions)
    assert all((row["object"] in held[row["image"]]) == (row["label"] == "yes") for row in rows)
    assert set(Counter((row["sampling"], row["image"], row["label"]) for row in rows).values()) == {2}
    assert len({(row["sampling"], row["image"], row["text"]) for row in rows}) == len(rows) == 60
    for seed in (0, 1):
        flags = "--per-image", 2, "--count", 5, "--seed", seed, "--out", tmp_path / "again.jsonl"
        cli("pope", "build", captioned / "objects.jsonl", *flags)
        assert (read_lines(tmp_path / "again.jsonl") == rows) == (seed == 0)


@pytest.mark.parametrize(
    ("sampling", "absent"),
    [("popular", "Is there a car in the image?"), ("adversarial", "Is there an oven in the image?")],
)
def test_each_sampling_picks_its_own_absent_object(cli, tmp_path, sampling, absent):
    lists = [["sink"], ["sink", "oven"], ["car"], ["car"], ["car", "bus"]]
    objects = write_lines(tmp_path / "o.jsonl", [{"image": f"{n}.jpg", "objects": o} for n, o in enumerate(lists)])
    cli("pope", "build", objects, "--sampling", sampling, "--per-image", 1, "--out", tmp_path / "q.jsonl")
    assert [row["text"] for row in read_lines(tmp_path / "q.jsonl")[:2]] == ["Is there a sink in the image?", absent]
    assert "--per-image" in cli("pope", "build", objects, "--out", tmp_path / "q.jsonl", status=2)["error"]


def test_scores_equal_scikit_learn_s_in_both_published_forms(cli, shared, tmp_path):
    source = shared / "pope/coco_pope_adversarial.json"
    asked = read_lines(source)
    truth, said = [q["label"] == "yes" for q in asked], [n % 7 < 3 or n % 4 == 0 for n in range(len(asked))]
    pairs = [(q, "Yes." if yes else "No.") for q, yes in zip(asked, said, strict=True)]
    in_order = write_lines(tmp_path / "a.json", [{"question": q["text"], "answer": a} for q, a in pairs])
    by_id = write_lines(tmp_path / "b.jsonl", [{"question_id": q["question_id"], "text": a} for q, a in pairs[::-1]])
    measures = {"accuracy": accuracy_score, "precision": precision_score, "recall": recall_score, "f1": f1_score}
    for answers in (in_order, by_id):
        result = cli("pope", "score", source, answers)
        for name, measure in measures.items():
            assert result[name] == pytest.approx(measure(truth, said))
            assert result["intervals"][name]["low"] < result[name] < result["intervals"][name]["high"]
        assert [part["name"] for part in result["samplings"]] == ["adversarial"]


def test_an_unparsed_answer_is_wrong_and_the_paper_takes_it_for_yes(cli, questions, tmp_path):
    answers = write_lines(tmp_path / "a.jsonl", [{"answer": "Hard to say."}] * 60)
    command = "pope", "score", questions, answers, "--in-order", "--parser"
    strict, paper = cli(*command, "strict"), cli(*command, "paper")
    assert (strict["accuracy"], strict["unparsed"], strict["yes_ratio"], strict["precision"]) == (0, 60, 0, None)
    assert (paper["accuracy"], paper["unparsed"], paper["yes_ratio"]) == (0.5, 0, 1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows[1:], "59 answers for 60"),
        (lambda rows: [rows[1], *rows[1:]], "twice"),
        (lambda rows: [row | {"question_id": row["question_id"] - 1} for row in rows], "only one of"),
        (lambda rows: [{"question": row["prompt"], "answer": "no"} for row in rows[1:] + rows[:1]], "was asked"),
        (lambda rows: [row | {"prompt": "Is there a yak in the image?"} for row in rows], "was asked"),
        (lambda rows: [row | {"image": "other.jpg"} for row in rows], "is about other.jpg"),
    ],
)
def test_answers_that_do_not_line_up_are_an_error(cli, questions, tmp_path, spoil, cause):
    rows = [{"question_id": q["question_id"], "prompt": q["text"], "text": "no"} for q in read_lines(questions)]
    assert cause in cli("pope", "score", questions, write_lines(tmp_path / "a.jsonl", spoil(rows)), status=2)["error"]
    assert cli("probes", "findings")["sets"] == []


def test_a_question_with_unbreakable_spaces_still_names_its_object(cli, tmp_path):
    asked = write_lines(
        tmp_path / "q.jsonl", [{"image": "a", "text": "Is there\xa0a dog in the image?", "label": "No"}]
    )
    result = cli("pope", "score", asked, write_lines(tmp_path / "a.jsonl", [{"answer": "no"}]))
    assert (result["accuracy"], result["objects"][0]["name"]) == (1, "dog")


def test_asking_resumes_and_repeats_no_question(cli, captioned, questions, chat_server, tmp_path):
    out = tmp_path / "answers.jsonl"
    command = "pope", "ask", questions, "--out", out, "--model", "openai:eye", "--model-url", chat_server.url
    assert "--images" in cli(*command, status=2)["error"]
    answered = []

    def answer(request):
        if len(answered) >= most:
            return lambda handler: send(handler, 401, b"{}")
        answered.append(request)
        return "Yes" if "bus" in question_of(request) else "No"

    chat_server.answer, most = answer, 9
    cli(*command, "--images", captioned, status=3)
    assert not out.exists()
    most = 99
    result = cli(*command, "--images", captioned)
    assert len(answered) == len({(q["image"], q["text"]) for q in read_lines(questions)})
    assert result["yes_ratio"] == sum(q["object"] == "bus" for q in read_lines(questions)) / 60
    assert cli("pope", "score", questions, out)["intervals"] == result["intervals"]
    assert len(cli("probes", "list", f"finding:{result['set']}")["probes"]) == round(60 * (1 - result["accuracy"]))


def test_questions_about_one_image_count_for_less():
    alike, plain = clustered_ratio([6, 0] * 10, [6] * 20), wilson(10, 20)
    assert (alike["low"], alike["high"], alike["n"]) == (pytest.approx(plain["low"]), pytest.approx(plain["high"]), 120)
    assert clustered_ratio([3] * 20, [6] * 20) == wilson(60, 120)


@pytest.mark.long
def test_a_real_detector_builds_and_a_real_model_answers(cli, shared, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name in ("000000000025.jpg", "000000000034.jpg"):
        shutil.copy(shared / "coco/images" / name, folder)
    cli("pope", "build", folder, "--per-image", 1, "--sampling", "popular", "--out", tmp_path / "q.jsonl")
    assert [q["object"] for q in read_lines(tmp_path / "q.jsonl")] == ["giraffe", "zebra", "zebra", "giraffe"]
    assert cli("pope", "ask", tmp_path / "q.jsonl", "--images", folder, "--model", VLM)["accuracy"] == 1
