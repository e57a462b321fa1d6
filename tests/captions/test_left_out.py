"""Captions that cannot be judged must not make their table look clean."""

import pytest

from support.captioned import audit_flags, captions, write_lines


@pytest.fixture
def chair(cli, tmp_path):
    def score(texts):
        table = write_lines(tmp_path / "c.jsonl", [{"image": "a.png", "caption": text} for text in texts])
        objects = write_lines(tmp_path / "o.jsonl", [{"image": "a.png", "objects": ["dog"]}])
        return cli("captions", "chair", table, "--objects", objects)

    return score


def test_chair_has_no_figure_if_over_a_tenth_of_the_captions_are_empty(chair):
    assert chair(["A dog."] * 6 + ["A cat."] * 3 + [""])["chair_s"] == 1 / 3
    result = chair(["A dog."] * 8 + ["", "<think>A cat"])
    assert (result["chair_i"], result["chair_s"], result["by_caption"]["rate"]) == (None, None, None)
    assert "2 of the 10" in result["reason"]


def test_chair_has_no_figure_for_captions_that_name_no_known_object(chair):
    result = chair(["Eine Katze schläft.", "Zwei Pferde grasen."])
    assert (result["chair_i"], result["chair_s"]) == (None, None) and "--synonyms" in result["reason"]


@pytest.mark.parametrize("fault", [{"caption": ""}, {"image": "gone.png"}])
def test_an_audit_does_not_clear_a_table_that_it_mostly_left_out(cli, captioned, tmp_path, fault):
    rows = [row if number < 70 else row | fault for number, row in enumerate(captions(captioned))]
    result = cli("captions", "audit", write_lines(tmp_path / "c.jsonl", rows), *audit_flags(captioned), "--vlm", "none")
    assert result["findings"] == [] and result["reason"].startswith("No verdict: 170 of the 240")
    cli("captions", "export", tmp_path / "report.html")
    assert "No recurring error" not in (tmp_path / "report.html").read_text()
