"""From a reply to its answer."""

import pytest

from multimon_core.pairs.categorizing.replies import text_pairs
from multimon_core.text.answers import answer_in, read_letter
from multimon_core.text.chat import Reply


@pytest.mark.parametrize(
    "reply",
    [
        "<think>A cat?</think>\n\nA red bus.",
        "A cat?\n</think>\nA red bus.",
        "<thinking>A cat?</thinking>A red <think>Or blue?</think>bus.",
        "A red bus.<think>Or a cat",
        "[THINK]A cat?[/THINK]A red bus.",
        "◁think▷A cat?◁/think▷A red bus.",
        "<|channel|>analysis<|message|>A cat?<|end|><|start|>assistant<|channel|>final<|message|>A red bus.<|return|>",
        "<think>I could say <answer>cat</answer>.</think>Here it is: <answer> A red bus. </answer>",
        "<SUMMARY>A cat?</SUMMARY><CONCLUSION>A red bus.</CONCLUSION>",
        "A <|begin_of_box|>red<|end_of_box|> bus.",
        "A \\boxed{\\text{red}} **bus**.",
        "<think>" + "A cat? " * 40_000 + "</think>A red bus.",
    ],
    ids=lambda reply: reply[:24],
)
def test_only_the_answer_is_left(reply):
    assert answer_in(reply) == "A red bus."


@pytest.mark.parametrize("reply", ["", " \n", "<think>Yes", "Yes</think>", "<answer></answer>"])
def test_some_replies_hold_none(reply):
    assert not Reply(reply).is_answer


def test_plain_text_is_left_alone():
    assert answer_in("I think 2**3 and 4**5 are {small}, <b>") == "I think 2**3 and 4**5 are {small}, <b>"


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("A) is near.</think>B", "b"),
        ("A. shows a bus, so \\boxed{B}", "b"),
        ("A. a bus\nB. a tram\n\nAnswer: **B**", "b"),
        ("B. a tram", "b"),
        ("A, B", None),
        ("A bus is shown.", None),
    ],
)
def test_a_letter(reply, letter):
    assert read_letter(Reply(reply).short_answer, "ab") == letter


def test_drafts_in_thinking_that_was_cut_off_before_its_only_tag_are_no_pairs():
    pair = '{"a": "going up", "b": "going down"}'
    assert text_pairs(Reply(f"Okay, a first draft.\n{pair} Or", cut_off=True)) == []
    assert text_pairs(Reply(f"Okay.</think>Some pairs. [{pair}, {{", cut_off=True)) == [("going up", "going down")]
