"""`check` passes only what it has measured, and passes a sound model."""

import pyarrow
import pyarrow.parquet
import pytest

from multimon_core import gate
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.scoring import scores
from support.captioned import write_lines
from support.photographed import CLIP, scenes

OTHER = {"red": "blue", "blue": "red"}


@pytest.fixture
def trials(photos):
    """24 on colour, all of which real CLIP gets right."""
    rows = []
    for row in scenes(24):
        colour = row["image"].partition("-")[0]
        texts = {"text_a": row["caption"], "text_b": row["caption"].replace(colour, OTHER[colour])}
        rows.append({**texts, "image_a": str(photos.parent / row["image"]), "edit": f"{colour} → {OTHER[colour]}"})
    return rows


@pytest.fixture
def check(cli, tmp_path):
    def run(rows, *flags, encoder=CLIP, status=1):
        result = cli("check", write_lines(tmp_path / "set.jsonl", rows), "--encoder", encoder, *flags, status=status)
        assert status > 1 or (result["passed"], bool(result["reasons"])) == (status == 0, status == 1)
        return result

    return run


def backwards(row):
    return row | {"text_a": row["text_b"], "text_b": row["text_a"]}


def as_pairs(trials):
    return [{"text_a": row["text_a"], "text_b": row["text_b"], "label": "keep"} for row in trials]


def test_a_sound_model_passes_also_with_a_few_photos_missing(check, trials):
    trials[0]["image_a"] = "gone.png"
    photos = check(trials, "--max-wrong", 0, status=0)["photos"]
    assert (photos["wrong"], photos["n"], photos["missing"]) == (0, 23, 1) and photos["control"]["wrong"] < 0.1


@pytest.mark.parametrize("encoder", ["constant_clip", "zero_clip", "tiny_clip"])
def test_an_encoder_that_sees_nothing_fails_its_control_on_photos(check, trials, request, encoder):
    (reason,) = check(trials, "--max-wrong", 1, encoder=request.getfixturevalue(encoder))["reasons"]
    assert "fails its control" in reason


@pytest.mark.parametrize("encoder", ["constant_clip", "zero_clip"])
@pytest.mark.parametrize("flags", [(), ("--max-rate", 1), ("--max-rate", 0.5, "--percentile", 0.1)])
def test_an_encoder_with_one_vector_fails_its_control_on_texts(check, trials, request, encoder, flags):
    assert (
        "fails its control" in check(as_pairs(trials), *flags, encoder=request.getfixturevalue(encoder))["reasons"][0]
    )


def test_a_checkpoint_whose_cosines_all_fell_gains_nothing_by_that(check, monkeypatch):
    rows = [
        {"text_a": "A bus turns left at the corner.", "text_b": "A bus turns right at the corner.", "label": "keep"}
    ]
    usual = check(rows, "--max-rate", 0.2)
    monkeypatch.setattr(scores, "embed", lambda *given: embed(*given) * 0.9)
    lowered = check(rows, "--max-rate", 0.2)
    assert (usual["percentile"], lowered["percentile"]) == (None, 0.1)


@pytest.mark.parametrize("flags", [(), ("--max-rate", 1), ("--max-wrong", 0.5)])
def test_a_set_with_most_photos_missing_does_not_pass_or_join_the_history(check, trials, flags):
    result = check([*trials[:2], *(row | {"image_a": f"gone/{n}.png"} for n, row in enumerate(trials[2:]))], *flags)
    assert "22 of 24 trials cannot be judged" in result["reasons"][0]
    assert [point["wrong"] for point in result["history"]] == [{}]


@pytest.mark.parametrize("flags", [("--max-wrong", 0.5), ("--max-wrong", 0.5, "--max-rate", 1)])
def test_rows_whose_photo_is_left_blank_cannot_be_judged(check, trials, flags):
    blank = [row | {"image_a": ""} for row in trials[2:]]
    assert "22 name no photo" in check([*trials[:2], *blank], *flags)["reasons"][0]


def test_one_placeholder_photo_in_every_row_fails_the_control(check, trials):
    rows = [{"text_a": caption, "text_b": f"No {caption}"} for caption in SAMPLE_CAPTIONS.read_text().splitlines()[:40]]
    placeholders = [row | {"image_a": trials[0]["image_a"]} for row in [*rows, trials[0]]]
    assert "fails its control" in check(placeholders, "--max-wrong", 1)["reasons"][0]


def test_unclear_rows_are_counted_and_rejected_ones_are_no_part_of_the_set(check, trials):
    def labelled(label, count):
        return [backwards(row) | {"label": label} for row in trials[:count]] + trials[count:]

    assert check(labelled("reject", 12), "--max-wrong", 0, status=0)["rejected"] == 12
    assert check(labelled("unclear", 2), "--max-wrong", 0, status=0)["unclear"] == 2
    assert "12 are unclear" in check(labelled("unclear", 12), "--max-wrong", 0)["reasons"][0]


def test_trials_in_one_direction_all_count(check, trials):
    lone = [backwards(row) | {"edit": f"one {n} → other {n}"} for n, row in enumerate(trials[2:])]
    photos = check([trials[0], trials[2], *lone], "--max-wrong", 0.1)["photos"]
    assert (photos["n"], photos["wrong"]) == (24, pytest.approx(22 / 24))


def test_one_trial_in_the_rarer_direction_cannot_halve_the_errors(check, trials):
    red, blue = ([row for row in trials if row["edit"].startswith(colour)] for colour in OTHER)
    result = check([*map(backwards, red[:2]), *red[2:], blue[0]], "--max-wrong", 0.1)
    assert result["photos"]["wrong"] < 0.1 and "counted once" in result["reasons"][-1]


def test_texts_that_differ_past_the_last_token_are_not_judged(check, trials):
    opening = "a very " * 40
    long = [row | {name: opening + row[name] for name in ("text_a", "text_b")} for row in trials[:12]]
    result = check([*long, *trials[12:]], "--max-wrong", 0.5)
    assert (result["photos"]["n"], result["photos"]["cut_off"]) == (12, 12) and "last token" in result["reasons"][0]


def test_aro_and_bivlc_are_judged_on_their_photos(cli, check, trials, tmp_path):
    aro = [{"image_path": r["image_a"], "true_caption": r["text_b"], "false_caption": r["text_a"]} for r in trials]
    assert check(aro, "--max-wrong", 0.1)["photos"]["wrong"] == 1

    def cell(row):
        with open(row["image_a"], "rb") as stream:
            return {"bytes": stream.read(), "path": None}

    red, blue = trials[0], trials[2]
    row = {"image": cell(red), "caption": "a red ball", "negative_caption": "a blue ball", "negative_image": cell(blue)}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "bivlc.parquet")
    photos = cli("check", tmp_path / "bivlc.parquet", "--encoder", CLIP, "--max-wrong", 0)["photos"]
    assert (photos["n"], photos["two_photo"]["group"]) == (2, 1)


def test_photos_in_a_column_that_was_not_read_pass_no_gate(check, trials):
    rows = [pair | {"picture": row["image_a"]} for pair, row in zip(as_pairs(trials), trials, strict=True)]
    assert "in the column picture" in check(rows)["reasons"][0]
    assert "in the column picture" in check(rows, "--max-wrong", 1, status=2)["error"]
    assert "no part of this verdict" in check(rows, "--max-rate", 1, status=0)["warnings"][0]


def test_pairs_that_nobody_could_judge_do_not_count_as_passing(check):
    rows = [
        {"text_a": f"A man rides bike number {n}.", "text_b": f"A man is riding bike number {n}."} for n in range(5)
    ]
    result = check(rows, "--max-rate", 0.1)
    assert result["unjudged"] == 5 and "5 of 5 pairs cannot be judged" in result["reasons"][0]


def test_the_same_texts_on_other_photos_have_a_history_of_their_own(cli, check, trials):
    check(trials, status=0)
    check(
        [row | {"image_a": other["image_a"]} for row, other in zip(trials, trials[4:] + trials[:4], strict=True)],
        status=0,
    )
    first, second = cli("history")["sets"]
    assert first[0]["set"] != second[0]["set"] and first[0]["photos"] == {"": 24, "other": 24}


@pytest.mark.parametrize(("judged", "lacking", "holds"), [(90, 10, True), (89, 11, False), (0, 0, False), (1, 0, True)])
def test_a_tenth_may_be_unjudged(judged, lacking, holds):
    assert (gate.too_little_judged("trials", judged, {"are missing": lacking}) == []) == holds
