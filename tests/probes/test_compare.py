import pytest
from scipy.stats import binomtest

from support.captioned import write_lines


@pytest.fixture
def scored(cli, tmp_path):
    """Scores a run that is wrong on these of 60 questions, six to an image. Gives its set's id."""

    def score(name, wrong, thing="dog", unanswered=()):
        asked = [
            {"question_id": n, "image": f"{n // 6}.jpg", "text": f"Is there a {thing} in the image?", "label": "yes"}
            for n in range(60)
        ]
        answers = [
            {"question_id": n, "text": "" if n in unanswered else "No" if n in wrong else "Yes"} for n in range(60)
        ]
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return cli(
            "pope", "score", write_lines(tmp_path / f"{thing}.jsonl", asked), write_lines(tmp_path / name, answers)
        )["set"]

    return score


def test_two_runs_are_paired_question_by_question(cli, scored):
    scored("old.jsonl", range(12))
    scored("new.jsonl", {11, 20, 59}, unanswered={58})
    result = cli("probes", "compare", "old", "new")
    assert (result["a"], result["b"], result["n"], result["only_a"]) == (47 / 59, 56 / 59, 59, 1)
    assert [flip["question_id"] for flip in result["gained"]] == list(map(str, range(11)))
    assert [(flip["question_id"], flip["parsed_a"], flip["parsed"]) for flip in result["lost"]] == [
        ("20", "yes", "no"),
        ("59", "yes", "no"),
    ]
    assert result["p_value"] == pytest.approx(binomtest(2, 13).pvalue)
    # All the gains lie in two images.
    assert result["p_value"] < 0.05 < result["p_value_by_image"] and result["change"]["low"] < 0


def test_equal_runs_have_a_p_of_one(cli, scored):
    result = cli("probes", "compare", scored("a.jsonl", {1}), scored("b.jsonl", {1}))
    assert (result["p_value"], result["gained"], result["lost"]) == (1, [], [])


def test_other_questions_under_the_same_ids_are_not_paired(cli, scored):
    sets = scored("a.jsonl", {1}), scored("b.jsonl", {2}, thing="cat")
    assert "no question in common" in cli("probes", "compare", *sets, status=2)["error"]


def test_a_name_that_two_runs_share_is_refused(cli, scored):
    sets = scored("one/answers.jsonl", {1}), scored("two/answers.jsonl", {2})
    assert "Give an id" in cli("probes", "compare", "answers", sets[0], status=2)["error"]


def test_mmmu_is_scored_by_discipline_and_difficulty_and_has_a_report(cli, scored, tmp_path):
    rows = [
        {
            "id": f"validation_{subject}_1",
            "question": "<script>",
            "options": ["x", "y"],
            "answer": "A",
            "response": response,
            "topic_difficulty": level,
        }
        for subject, response, level in [("Math", "A", "Hard"), ("Physics", "B", "Easy"), ("Art_Theory", "A", "easy")]
    ]
    result = cli("mmmu", "score", write_lines(tmp_path / "exam.jsonl", rows))
    parts = [(part["name"], part["correct"], part["total"]) for part in result["disciplines"] + result["difficulties"]]
    assert parts == [("Art and Design", 1, 1), ("Science", 1, 2), ("Easy", 1, 2), ("Hard", 1, 1)]
    scored("pope.jsonl", range(6))
    assert cli("probes", "export", tmp_path / "report.html")["written"] == 7
    page = (tmp_path / "report.html").read_text()
    assert "Art and Design" in page and "90% <small>" in page and "<script>" not in page


def test_the_published_subjects_fill_the_six_disciplines(cli, shared):
    parts = cli("mmmu", "score", shared / "mmmu/llava1.5_13b")["disciplines"]
    assert [part["total"] for part in parts] == [120, 150, 150, 120, 150, 210]
