"""What generation is steered by, and what came of each batch."""

from dataclasses import dataclass
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.sessions import Session

MAX_STEERING_CHARACTERS = 500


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


def remember_text(session: Session, text: str) -> None:
    if text:
        with session.store.write():
            session.set("steering_texts", [*(known for known in earlier_texts(session) if known != text), text])


def earlier_texts(session: Session) -> list[str]:
    """The latest last."""
    return session.get("steering_texts", [])


def save_batch(session: Session, steer: str, tried: int, failures: int, on_domain: int) -> None:
    with session.change():
        session.store.insert(
            "batches",
            session_id=session.id,
            steer=steer or None,
            tried=tried,
            failures=failures,
            on_domain=on_domain if steer else None,
        )


def recent_batches(session: Session, most: int) -> list[dict[str, Any]]:
    """The latest last."""
    rows = session.store.rows("SELECT * FROM batches WHERE session_id = ? ORDER BY id DESC LIMIT ?", [session.id, most])
    return [dict(row) for row in reversed(rows)]
