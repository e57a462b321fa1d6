"""A model's replies to probes, where they come from a file, and what is said of those that are no answer."""

import re
from collections.abc import Sequence
from typing import Any

from multimon_core.gate import is_measured
from multimon_core.jobs.language import require_english
from multimon_core.jobs.work import Work
from multimon_core.probes.queries import Probe
from multimon_core.progress import Progress
from multimon_core.readers.cells import checked_text
from multimon_core.text.answers import answer_in, without_thinking
from multimon_core.text.echoes import own_words
from multimon_core.text.languages import detect_language

_IDS_NAMED = 5
_READS_ENGLISH = "it reads replies by English words"


def reply_text(cell: Any, where: str, prompts: Sequence[str] = ()) -> str:
    """The prompt goes first, since it may speak of thinking. Then that goes, since it may be too long to store."""
    return checked_text(without_thinking(own_words(cell, prompts)) if isinstance(cell, str) else cell, where).strip()


def require_english_questions(work: Work, questions: Sequence[str]) -> None:
    """Before any is asked, since a model answers in the language of the question."""
    require_english(work.language.of(questions), "Scoring", _READS_ENGLISH)


def require_readable(work: Work, probes: Sequence[Probe], plain: re.Pattern[str]) -> None:
    """A reply in another language would count as wrong. A `plain` one, such as a lone letter, reads in any language."""
    replies = [answer_in(probe.response, short=True) for probe in probes if probe.response]
    others = [reply for reply in replies if not plain.search(reply)]
    if not is_measured(len(others), len(replies)):
        # A reply of one word does not tell its language.
        telling = others if detect_language(others) else [probe.question for probe in probes]
        require_english(work.language.of(telling), "Scoring", _READS_ENGLISH)


def note_unanswered(probes: Sequence[Probe], progress: Progress) -> None:
    if names := [probe.name for probe in probes if probe.response is None]:
        listed = ", ".join(names[:_IDS_NAMED]) + (", …" if len(names) > _IDS_NAMED else "")
        progress.note(f"{len(names):,} of {len(probes):,} questions have no answer, and are not scored: {listed}.")
