"""A model's own words, in a reply that was decoded together with its prompt or with its special tokens."""

import re
from collections.abc import Iterable

# Each line is a family's own spelling: Llama 2 and Mistral, ChatML, Llama 3, Gemma, Phi and GLM, and then plain words,
# which are all that is left of most of these once the special tokens are skipped.
_MODELS_TURN = re.compile(
    r"\[/INST\]"
    r"|<\|im_start\|>assistant"
    r"|<\|start_header_id\|>assistant<\|end_header_id\|>"
    r"|<start_of_turn>model"
    r"|<\|assistant\|>"
    r"|(?:ASSISTANT|Assistant|\bAI|### Response):|(?:assistant|^model)(?:\n|\Z)",
    re.MULTILINE,
)
_USERS_TURN = re.compile(
    r"\[INST\]"
    r"|<\|im_start\|>(?:system|user)"
    r"|<\|start_header_id\|>(?:system|user)"
    r"|<start_of_turn>user"
    r"|<\|(?:system|user)\|>"
    r"|(?:\bUSER|^User|^(?:### ?)?Human|### Instruction):|^(?:system|user)\n",
    re.MULTILINE,
)
_END_OF_TURN = re.compile(
    r"</s>|<eos>|<end_of_turn>|<end_of_utterance>|<\|(?:im_end|eot_id|endoftext)\|>|<｜end▁of▁sentence｜>"
)
# Those that mark thinking, a box or a solution are left for `answers.py`, which reads them.
_TOKEN = re.compile(
    r"<(?:/?s|pad|unk|bos|eos|image|/?img)>|\[(?:CLS|SEP|PAD)\]|<｜[^<>]{1,40}｜>"
    r"|<\|(?!channel|message|(?:begin|end)_of_(?:box|thought|solution))\w{1,40}\|>"
    # A reply that was saved from a terminal keeps its colours.
    r"|\x1b\[[\d;?]{0,20}[A-Za-z]"
)
# What a prompt has after its question: the options, how to answer, and a cue.
_OPTIONS = re.compile(r"\s*(?:Options:)?(?:\s*\(?[Aa][.)] [^\n]*)(?:\n\(?[B-Zb-z][.)] [^\n]*)+")
_INSTRUCTION = re.compile(
    r"\s*(?:(?:Please |Only )?(?:answer|respond|reply|select|give) (?!is\b)[^.\n]{3,200}[.\n]"
    r"|(?:short )?answer:|yes or no[.?])",
    re.IGNORECASE,
)


def own_words(reply: str, prompts: Iterable[str] = ()) -> str:
    """`prompts` are what the model may have been asked, the fullest first."""
    text = _after_the_prompt(reply, [prompt.strip() for prompt in prompts if prompt.strip()])
    # A model that was not stopped goes on to make up the next turn. T5 and BART also open with their end token.
    text = next((part for part in _END_OF_TURN.split(text) if _TOKEN.sub("", part).strip()), "")
    if text != reply and (turn := _USERS_TURN.search(text)):
        text = text[: turn.start()]
    return _TOKEN.sub("", text).strip()


def _after_the_prompt(reply: str, prompts: list[str]) -> str:
    echo = next(filter(None, (_echo_of(prompt, reply) for prompt in prompts)), None)
    opening, first_turn = _USERS_TURN.search(reply), _MODELS_TURN.search(reply)
    if first_turn and not _TOKEN.sub("", reply[: first_turn.start()]).strip():
        return reply[first_turn.end() :]
    is_a_chat = opening and first_turn and _opens_a_chat(reply[: opening.start()])
    # A model may quote its question, but not before it has said anything else.
    if echo and not (is_a_chat or _opens_a_chat(reply[: echo.start()])):
        return reply
    if echo and (turn := _MODELS_TURN.search(reply, echo.end())):
        return reply[turn.end() :]
    if is_a_chat:
        return reply[list(_MODELS_TURN.finditer(reply))[-1].end() :]
    if not echo:
        return reply
    rest = reply[echo.end() :]
    rest = rest[options.end() :] if (options := _OPTIONS.match(rest)) else rest
    while instruction := _INSTRUCTION.match(rest):
        rest = rest[instruction.end() :]
    return rest


def _echo_of(prompt: str, reply: str) -> re.Match[str] | None:
    """Decoding can change the spaces and the case."""
    words = re.findall(r"\w+|\S", _TOKEN.sub("", prompt))
    if not words or "".join(words).casefold() not in "".join(reply.split()).casefold():
        return None
    return re.search(r"\s*".join(map(re.escape, words)), reply, re.IGNORECASE)


def _opens_a_chat(before: str) -> bool:
    """Whether nothing but a chat template's own opening stands before the prompt."""
    plain = _TOKEN.sub("", _USERS_TURN.sub("", before)).strip()
    return plain.casefold() in ("", "question:", "q:") or plain.startswith(("A chat between", "The following is a"))
