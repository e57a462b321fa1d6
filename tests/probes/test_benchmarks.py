"""Other benchmarks' questions and replies, with made-up contents; and replies that hold more than an answer."""

import pytest

from multimon_core.text.echoes import own_words
from support.tables import write_records

THINGS = ["tug", "crane", "gull", "buoy"]
QUESTIONS = [
    {"question_id": n, "image": f"{n}.jpg", "text": f"Is there a {thing} in the image?", "label": ["no", "yes"][n % 2]}
    for n, thing in enumerate(THINGS, 1)
]
# Three of the four are right.
SAID = ["Yes", "No", "Yes", "Yes"]
ASKED = "Is there a tug in the image?"


@pytest.fixture
def pope(cli, tmp_path):
    def score(answers, *flags, questions=QUESTIONS, name="questions.jsonl", status=0):
        files = write_records(tmp_path / name, questions), write_records(tmp_path / "answers.jsonl", answers)
        return cli("pope", "score", *files, *flags, status=status)

    return score


def test_ids_join_under_any_names(pope):
    questions = [{"nr": 10 * one["question_id"], "text": one["text"], "label": one["label"]} for one in QUESTIONS]
    answers = [{"frage": 10 * n, "response": said} for n, said in enumerate(SAID, 1)]
    scored = pope(answers[::-1], questions=questions)
    assert (scored["accuracy"], [read["roles"]["id"] for read in scored["read"]]) == (0.75, ["nr", "frage"])


def test_two_columns_that_join_differently_are_asked_about(pope):
    answers = [{"row": 5 - n, "frage": n, "response": said} for n, said in enumerate(SAID, 1)]
    assert "more than one way" in pope(answers, status=2)["error"]
    assert pope(answers, "--role", "id=frage")["accuracy"] == 0.75


def test_likelihoods_are_no_replies(pope):
    likelihoods = [{"question_id": n, "prediction": n / 4} for n in range(1, 5)]
    assert "prediction ('0.25')" in pope(likelihoods, status=2)["error"]
    assert pope([{"question_id": n, "prediction": n % 2} for n in range(1, 5)])["accuracy"] == 1


def test_a_reply_is_never_the_key(pope):
    both = [
        {"question_id": one["question_id"], "answer": one["label"], "mine": said}
        for one, said in zip(QUESTIONS, SAID, strict=True)
    ]
    assert "--role reply=mine" in pope(both, status=2)["error"]
    assert pope(both, "--role", "reply=mine")["accuracy"] == 0.75
    assert "cannot be the reply" in pope(QUESTIONS, "--role", "reply=label", status=2)["error"]
    assert "laid out as POPE's questions" in pope(QUESTIONS, status=2)["error"]
    keyed = [{"question": one["text"], "answer": one["label"]} for one in QUESTIONS]
    assert "copy of the key" in pope(keyed, questions=keyed, status=2)["error"]


@pytest.mark.parametrize("with_prompts", [True, False])
@pytest.mark.parametrize(("sampling", "accuracy"), [("adversarial", 0.5), ("random", 0.75), ("popular", 1)])
def test_llava_s_one_file_answers_each_sampling(pope, sampling, accuracy, with_prompts):
    runs = [["Yes"] * 4, SAID, ["Yes", "No"] * 2]
    answers = [
        {"question_id": step * 10_000_000 + one["question_id"], "text": said, "model_id": "m", "metadata": {}}
        | ({"prompt": f"{one['text']}\nSay one word."} if with_prompts else {})
        for step, run in enumerate(runs)
        for one, said in zip(QUESTIONS, run, strict=True)
    ]
    assert pope(answers, name=f"coco_pope_{sampling}.json")["accuracy"] == accuracy
    if not with_prompts:
        assert "12 answers for 4 questions" in pope(answers, status=2)["error"]


def test_amber_by_its_queries_or_by_its_annotations_alone(pope, tmp_path):
    queries = [{"id": 1, "image": "a.jpg", "query": "Describe this image."}]
    queries += [{"id": one["question_id"] + 1, "image": "a.jpg", "query": one["text"]} for one in QUESTIONS]
    key = [{"id": 1, "type": "generative", "truth": ["tug"], "hallu": ["gull"]}]
    key += [
        {"id": one["question_id"] + 1, "type": "discriminative-hallucination", "truth": one["label"]}
        for one in QUESTIONS
    ]
    key += [{"id": 6, "type": "relation", "truth": "no"}]
    answers = [{"id": n, "response": said} for n, said in enumerate(["A tug at sea.", *SAID], 1)][::-1]
    assert "--key" in pope(answers, questions=queries, status=2)["error"]
    with_key = pope(answers, "--key", write_records(tmp_path / "annotations.json", key), questions=queries)
    for scored in (with_key, pope(answers, questions=key)):
        assert [(part["name"], part["accuracy"]) for part in scored["samplings"]] == [
            ("discriminative-hallucination", 0.75)
        ]


def test_hallusionbench_s_ids_are_five_fields_and_its_replies_may_be_digits(cli, pope, tmp_path):
    asked = [
        {"category": "VD", "subcategory": "chart", "set_id": "0", "figure_id": str(n), "question_id": "0"}
        | {"question": "Is the left bar taller?", "gt_answer": truth, "filename": f"./{n}.png"}
        for n, truth in enumerate("1010")
    ]
    run = [one | {"model_prediction": said} for one, said in zip(asked, ["1", "0", "Yes, it is.", "2"], strict=True)]
    for scored in (
        cli("pope", "score", write_records(tmp_path / "result.json", run)),
        pope(run[::-1], questions=asked),
    ):
        assert (scored["accuracy"], scored["unparsed"]) == (0.75, 1)


def test_openai_s_batch_output(pope):
    answers = [
        {"id": f"batch_{n}", "custom_id": str(n), "error": None}
        | {"response": {"body": {"choices": [{"message": {"content": said}, "finish_reason": "stop"}]}}}
        for n, said in enumerate(SAID, 1)
    ]
    assert pope(answers[::-1])["accuracy"] == 0.75
    answers[0] |= {"response": None, "error": {"code": "batch_expired"}}
    assert pope(answers)["unanswered"] == 1


@pytest.mark.parametrize(
    "mark",
    [
        "[LMMS_EVAL_REQUEST_FAILED after 5 retries] no route",
        "[LMMS_EVAL_BUDGET_EXCEEDED]",
        "None",
        "Failed to obtain answer: no GPU",
    ],
)
def test_a_harness_s_mark_of_failure_is_no_answer(pope, mark):
    scored = pope([{"question_id": n, "text": said} for n, said in enumerate([mark, *SAID[1:]], 1)])
    assert (scored["unanswered"], scored["unparsed"], scored["accuracy"]) == (1, 0, None)


def test_mmvp_s_keys_are_letters_in_brackets(cli, tmp_path):
    keys, said = ["(a)", "(b)", "(b)", "(a)"], ["The hatch is open.", "(b) Shut", "The answer is (a).", "A"]
    question, options = "Is the hatch open or shut?", "(a) Open (b) Shut"
    run = [
        {"question_id": n, "prompt": f"{question} {options}", "answer": key, "response": reply, "model_id": "m"}
        for n, (key, reply) in enumerate(zip(keys, said, strict=True), 1)
    ]
    asked = [
        {"Index": n, "Question": question, "Options": options, "Correct Answer": key} for n, key in enumerate(keys, 1)
    ]
    bare = [{"question_id": one["question_id"], "response": one["response"]} for one in run]
    alone = cli("mmmu", "score", write_records(tmp_path / "answer.jsonl", run))
    files = write_records(tmp_path / "bare.jsonl", bare[::-1]), write_records(tmp_path / "Questions.csv", asked)
    for scored in (alone, cli("mmmu", "score", files[0], "--questions", files[1])):
        assert (scored["correct"], scored["total"], scored["unparsed"]) == (3, 4, 0)


@pytest.mark.parametrize(
    "reply",
    [
        f"<s>[INST] <image>\n{ASKED} Say yes or no. [/INST] No.</s>",
        f"A chat between a user and an assistant. USER: <image>\n{ASKED} ASSISTANT: No.",
        f"USER: Is it day? ASSISTANT: Yes.</s>USER: {ASKED} ASSISTANT: No.</s>USER: Is it? ASSISTANT: Yes",
        f"system\nYou are helpful.\nuser\n{ASKED}\nassistant\nNo.",
        f"<|im_start|>user\n<|vision_start|><|image_pad|>{ASKED}<|im_end|>\n<|im_start|>assistant\nNo.<|im_end|>",
        f"<bos><start_of_turn>user\n{ASKED}<end_of_turn>\n<start_of_turn>model\nNo.<end_of_turn><pad><pad>",
        f"User:<image>{ASKED}\nAssistant: No.<end_of_utterance>",
        f"Question: {ASKED} Answer: No.",
        f"{ASKED.lower().replace('?', ' ?')} Please answer yes or no. No.",
        f"{ASKED}\nA. Yes\nB. No\nAnswer with one word.\nNo.",
        "<pad> No.</s>",
        "\x1b[?25l\x1b[32mNo.\x1b[0m",
        "</s><s>No.</s><pad>",
        "assistant\n\nNo.<|eot_id|>",
        "No.</s> USER: And a crane? ASSISTANT: Yes.",
    ],
)
def test_a_prompt_and_special_tokens_are_no_part_of_a_reply(reply):
    assert own_words(reply, [ASKED]) == "No."


@pytest.mark.parametrize(
    "reply",
    [
        f'No. You ask "{ASKED}", and there is none.',
        "A shop assistant\nstands at a till.",
        "A sign reads USER: and another ASSISTANT: in red.",
        "<think>Hm.</think><|begin_of_box|>No<|end_of_box|>",
        "3 < 4 and 5 > 2",
    ],
)
def test_a_model_s_own_words_stay_whole(reply):
    assert own_words(reply, [ASKED]) == reply


def test_a_reply_that_is_only_its_prompt_is_no_answer(pope):
    answers = [
        {"question_id": one["question_id"], "text": f"USER: {one['text']} Say yes or no. ASSISTANT:"}
        for one in QUESTIONS
    ]
    assert pope(answers)["unanswered"] == 4


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"answer": 1}, "from 0 or from 1"),
        ({"answer": "B", "label": "A"}, "could be meant as the key"),
        ({"answer": "B", "richtig": "A"}, "could be meant as the key"),
    ],
)
def test_an_exam_s_key_is_not_guessed(cli, tmp_path, cells, cause):
    record = {"id": "q1", "choices": ["1", "2", "3"], "prediction": "B"} | cells
    assert cause in cli("mmmu", "score", write_records(tmp_path / "run.jsonl", [record]), status=2)["error"]
