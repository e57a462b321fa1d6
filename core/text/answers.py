"""From what a model wrote to its answer. Every reply passes through here, asked for or read from a file."""

import re

_MOST_CHARACTERS = 200_000
_THOUGHT = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
# Each line is a family's own spelling: most models, Kimi, Mistral, OpenThinker, Gemma, and gpt-oss.
_OPENING = re.compile(
    rf"<{_THOUGHT}>"
    r"|◁think▷"
    r"|\[THINK\]"
    r"|<\|begin_of_thought\|>"
    r"|<\|channel>thought"
    r"|<\|channel\|>analysis",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"</{_THOUGHT}>"
    r"|◁/think▷"
    r"|\[/THINK\]"
    r"|<\|end_of_thought\|>"
    r"|<channel\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal",
    re.IGNORECASE,
)
_ANSWER_OPENING = re.compile(r"<(?:answer|final_answer|conclusion)>|<\|begin_of_solution\|>", re.IGNORECASE)
_ANSWER_CLOSING = re.compile(r"</(?:answer|final_answer|conclusion)>|<\|end_of_solution\|>", re.IGNORECASE)
_END_OF_TURN = re.compile(r"(?:<\|(?:im_end|eot_id|endoftext|end|return)\|>|<end_of_turn>|</s>)\Z")
_BRACED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+"
_BOX = re.compile(rf"<\|begin_of_box\|>([^<]*+(?:<(?!\|)[^<]*+)*+)<\|end_of_box\|>|\\boxed\s*\{{({_BRACED})\}}")
_STATED = re.compile(r"answer\W{0,3}:", re.IGNORECASE)
_STYLED = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\s*\{([^{}]*+)\}")
_BOLD = re.compile(r"(?<![\w*])\*\*(?=\S)([^*\n]++)\*\*")
# Values of `finish_reason`. After the second kind, a reply ends wherever the server gave it up.
CUT_OFF_ENDINGS = ("length", "max_tokens", "max_output_tokens", "model_length")
FAILED_ENDINGS = ("abort", "aborted", "cancelled", "error", "insufficient_system_resource", "repetition")
_UNFINISHED = (*CUT_OFF_ENDINGS, *FAILED_ENDINGS, "content_filter")
# What VLMEvalKit and lmms-eval write in a reply's place, for a request that failed or a budget that was spent.
_FAILED_CALL = re.compile(r"Failed to obtain answer|\[\[?LMMS_EVAL_|\[PREPROC_FAILED")
_LEAD_IN = r"\W*(?:(?:the |my |final |correct )*answer(?: is)?\W+)?(?:(?:option|description|text|image|photo)\W+)?"
# The article in "A bus is shown" is no answer, and nor is the first of "A, B or C".
_FIRST_LETTER = re.compile(rf"{_LEAD_IN}([a-z])(?!\W+(?:or |and )?[a-z][.)]?(?:,|$))(?:[.):*,\n]|\s*$)", re.IGNORECASE)
_LONE_LETTER = re.compile(rf"(?:(?:so|thus|therefore)\b)?{_LEAD_IN}([a-z])\W*", re.IGNORECASE)


def answer_in(reply: str, short: bool = False) -> str:
    """Without thinking, tags, boxes or bold. It is empty where the reply gives no answer.

    Where a `short` answer was asked for, such as a letter, the last box holds all of it, unless `Answer:` follows.
    In prose a box only stresses.
    """
    text = without_thinking(reply)
    if tagged := _ANSWER_OPENING.split(text)[1:]:
        text = _ANSWER_CLOSING.split(tagged[-1])[0]
    boxes = list(_BOX.finditer(text))
    if short and boxes and not _STATED.search(text, boxes[-1].end()):
        text = boxes[-1][0]
    # A box of one kind may stand in one of the other.
    for _ in range(2):
        text = _BOX.sub(lambda box: _STYLED.sub(r"\1", box[1] or box[2] or ""), text)
    return _BOLD.sub(r"\1", text).strip()


def without_thinking(reply: str) -> str:
    """A chat template may open the thinking, so that only its end shows. Thinking that never ends runs to the last."""
    *closed, rest = _CLOSING.split(reply)
    said = ""
    for part in closed:
        opening = _OPENING.search(part)
        said = said + part[: opening.start()] if opening else ""
    text = (said + _OPENING.split(rest)[0]).strip()[:_MOST_CHARACTERS]
    return "" if _FAILED_CALL.match(text) else _END_OF_TURN.sub("", text).strip()


def has_ended_thinking(reply: str) -> bool:
    return bool(_CLOSING.search(reply))


def opens_thinking(prompt: str) -> bool:
    """Whether a model that carries on from this text is thinking."""
    return any(opening.end() == len(prompt.rstrip()) for opening in _OPENING.finditer(prompt))


def is_answer(reply: str, finish_reason: object = None) -> bool:
    """Of a reply in a file, which may say why the model stopped."""
    return bool(answer_in(reply)) and str(finish_reason).lower() not in _UNFINISHED


def read_letter(answer: str, letters: str) -> str | None:
    """In lower case, if the answer closes with one of these as a sentence of its own, or else opens with one."""
    last_sentence = re.split(r"\n|(?<=[.!?])\s", answer.strip())[-1]
    match = _LONE_LETTER.fullmatch(last_sentence) or _FIRST_LETTER.match(answer)
    return match[1].lower() if match and match[1].lower() in letters else None
