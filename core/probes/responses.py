"""A model's replies to probes, where they come from a file, and what is said of those that are no answer."""

from collections.abc import Sequence
from typing import Any

from multimon_core.probes.queries import Probe
from multimon_core.progress import Progress
from multimon_core.readers.tables import checked_text
from multimon_core.text.answers import without_thinking

_IDS_NAMED = 5


def reply_text(cell: Any, where: str) -> str:
    """The thinking goes first, since it may be longer than any text that is stored."""
    return checked_text(without_thinking(cell) if isinstance(cell, str) else cell, where).strip()


def note_unanswered(probes: Sequence[Probe], progress: Progress) -> None:
    if names := [probe.name for probe in probes if probe.response is None]:
        listed = ", ".join(names[:_IDS_NAMED]) + (", …" if len(names) > _IDS_NAMED else "")
        progress.note(f"{len(names):,} of {len(probes):,} questions have no answer, and are not scored: {listed}.")
