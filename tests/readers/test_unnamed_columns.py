"""No message names a column that has no name, and no such column is read by accident."""

import pytest

FROM_PANDAS = ",image,caption,,\n0,a.jpg,A dog.,,\n"


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("My pairs\ntext_a,text_b,2024\nA dog.,A cat.,1\n", ["score"], "names its columns in row 2"),
        ("My photos\nimage,caption,2024\na.jpg,A dog.,1\n", ["captions", "audit"], "names its columns in row 2"),
        ("image,caption\na.jpg,A dog.\n", ["corpus", "--column", ""], "by an empty name"),
        (FROM_PANDAS, ["corpus", "--column", ""], "by an empty name"),
        (FROM_PANDAS, ["score", "--columns", " ", "caption"], "by an empty name"),
        (FROM_PANDAS, ["corpus", "--column", "title"], "Its columns are image ('a.jpg'), caption ('A dog.').\n"),
    ],
)
def test_the_message_gives_the_real_cause(cli, tmp_path, text, words, cause):
    (tmp_path / "table.csv").write_text(text)
    assert cause in cli(*words, tmp_path / "table.csv", status=2)["error"]


def test_a_record_without_fields_has_no_header_to_show(cli, tmp_path):
    (tmp_path / "table.jsonl").write_text("{}\n")
    assert "No column has a name." in cli("corpus", tmp_path / "table.jsonl", status=2)["error"]


def test_a_pattern_passes_over_the_index_and_trailing_separators(cli, tmp_path):
    (tmp_path / "table.csv").write_text(FROM_PANDAS)
    assert cli("corpus", tmp_path / "table.csv", "--column", "*")["texts"] == ["a.jpg", "A dog."]
