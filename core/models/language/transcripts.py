"""From a local model's tokens to the text of its reply, with its thinking still marked as such."""

import re
from collections.abc import Sequence
from typing import Any

from multimon_core.text.answers import opens_thinking

# The special tokens that set thinking and answers apart.
_MARK = re.compile(r"think|thought|channel|\|message\||answer|_of_box|_of_solution", re.IGNORECASE)
# How many of a prompt's last tokens can hold the opening of its thinking.
_PROMPT_END = 12


class Transcriber:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder
        special = {*tokenizer.all_special_ids, *(number for number, token in added.items() if token.special)}
        self._skipped = {number for number in special if not _MARK.search(tokenizer.convert_ids_to_tokens(number))}

    def reply(self, prompt: Sequence[int], written: Sequence[int]) -> str:
        """Where the chat template opened the thinking, the text does too. If cut off, it would pass for an answer."""
        text = self._tokenizer.decode([token for token in written if token not in self._skipped])
        return f"<think>{text}" if opens_thinking(self._tokenizer.decode(prompt[-_PROMPT_END:])) else text


def revision_with(weights: str, thinking: bool) -> str:
    """Replies that were given without thinking do not stand in for those with it."""
    return f"{weights} (thinking)" if thinking else weights
