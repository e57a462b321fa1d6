"""What goes to a language model, and what comes back."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from multimon_core.text.answers import answer_in


@dataclass(frozen=True)
class Request:
    messages: list[dict[str, str]]
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0

    @property
    def most_tokens(self) -> int:
        """What the call can cost at worst: no tokenizer needs more than a token a byte, plus each turn's frame."""
        return self.max_tokens + sum(len(message["content"].encode()) + 16 for message in self.messages)


class Fault(StrEnum):
    """Why a server gave no reply to one request."""

    REFUSED = "refused"
    TOO_LONG = "too long"
    LATE = "timed out"
    FAILED = "broken off"


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    cut_off: bool = False
    # The geometric mean of its tokens' probabilities, where the model tells. It is not stored.
    confidence: float | None = None
    # With a fault, the text says what the server did.
    fault: Fault | None = None

    @property
    def answer(self) -> str:
        return "" if self.fault else answer_in(self.text)

    @property
    def short_answer(self) -> str:
        """For a question that wants a letter or a word."""
        return "" if self.fault else answer_in(self.text, short=True)

    @property
    def is_answer(self) -> bool:
        return bool(self.answer) and not self.cut_off


def without_system_role(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The instructions go at the head of the first turn, for a model that knows only the user and itself."""
    instructions = [message["content"] for message in messages if message["role"] == "system"]
    turns = [message for message in messages if message["role"] != "system"]
    if not instructions:
        return messages
    if turns and turns[0]["role"] == "user":
        instructions.append(turns.pop(0)["content"])
    return [{"role": "user", "content": "\n\n".join(instructions)}, *turns]
