"""What generation is steered by, and what came of each batch."""

from dataclasses import dataclass
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.store.sessions import Key, Session

MAX_STEERING_CHARACTERS = 500
_TEXTS = Key[list[str]]("steering_texts")


@dataclass(frozen=True)
class Steering:
    """`avoid` is a comma-separated list. `stray` runs from 0, close to what was kept, to 1, ignoring it."""

    text: str = ""
    avoid: str = ""
    stray: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.stray <= 1:
            raise InputError("--stray lies from 0 (close to what was kept) to 1 (far from it).")
        if max(len(self.text), len(self.avoid)) > MAX_STEERING_CHARACTERS:
            raise InputError(f"A steering text has at most {MAX_STEERING_CHARACTERS} characters. Shorten it.")
        object.__setattr__(self, "text", self.text.strip())

    @property
    def avoided(self) -> list[str]:
        return [phrase.strip() for phrase in self.avoid.split(",") if phrase.strip()]


class BatchOutcome(NamedTuple):
    steer: str | None
    tried: int
    failures: int
    # None where nothing was steered toward.
    on_domain: int | None


def remember_text(session: Session, text: str) -> None:
    if text:
        with session.store.write():
            session.set(_TEXTS, [*(known for known in earlier_texts(session) if known != text), text])


def earlier_texts(session: Session) -> list[str]:
    """The latest last."""
    return session.get(_TEXTS) or []
