"""What goes to a language model, and what comes back."""

import re
from dataclasses import dataclass

_MAX_REPLY_CHARACTERS = 200_000
_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)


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


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    cut_off: bool = False
    # The geometric mean of its tokens' probabilities, where the model tells. It is not stored.
    confidence: float | None = None

    @property
    def answer(self) -> str:
        """The text without any thinking aloud."""
        return _THINKING.sub("", self.text[:_MAX_REPLY_CHARACTERS]).strip()
