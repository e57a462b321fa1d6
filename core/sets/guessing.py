"""A vision-language model's guess at which text a picture shows."""

import re
from typing import Any

from multimon_core.jobs.work import Work
from multimon_core.sets.downstream import downstream_rates, picture_sets
from multimon_core.sets.queries import DRAWN, select_cases
from multimon_core.store.cases import save_guesses
from multimon_core.store.labels import NEITHER, SAME
from multimon_core.vision.questions import Query, VisualQA

_LEAD_IN = r"\W*(?:(?:the )?answer(?: is)?\W+)?(?:(?:option|description|text)\W+)?"
# The article in "A bus is shown" is no answer.
_LETTER = re.compile(rf"{_LEAD_IN}([abcd])(?:[.):*,\n]|\s*$)", re.IGNORECASE)


def read_guess(answer: str, swapped: bool) -> str | None:
    if not (match := _LETTER.match(answer)):
        return NEITHER if answer.strip().casefold().startswith(NEITHER) else None
    return dict(zip("abcd", (*("ba" if swapped else "ab"), NEITHER, SAME), strict=True))[match[1].lower()]


def guess_pictures(work: Work) -> dict[str, Any]:
    """Each is asked in both orders, since small models favour a letter. Answers that disagree make no guess."""
    session, sets = work.session, picture_sets(work.session)
    cases, vqa = list(select_cases(session, "source = ?", [DRAWN])), VisualQA.helper(work)
    # Offered a way out, the small models that run on a CPU take it for every picture.
    is_open = None if vqa.model.slow else ""
    queries = [
        Query(vqa.prompt("which_text", first=first, second=second, open=is_open), [case.image])
        for case in cases
        if case.image
        for first, second in (case.texts, case.texts[::-1])
    ]
    answers: dict[int, str | None] = {}
    guessed = 0
    for position, reply in vqa.stream("which_text", queries, 6 if vqa.model.slow else 300, "guessing"):
        answers[position] = read_guess(reply.answer, swapped=bool(position % 2))
        if position ^ 1 in answers:
            guess = answers[position] if answers[position] == answers[position ^ 1] else None
            save_guesses(session, [(cases[position // 2].id, guess)])
            guessed += bool(guess)
    if guessed < len(cases):
        work.progress.note(
            f"{len(cases) - guessed:,} pictures got no guess: the answer was unclear, or changed with the order."
        )
    return {"pictures": len(cases), "guessed": guessed, "sets": [downstream_rates(session, whole) for whole in sets]}
