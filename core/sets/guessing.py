"""A vision-language model's guess at which text a picture shows."""

from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.work import Work
from multimon_core.sets.downstream import check_has_pictures, picture_rates
from multimon_core.sets.jobs import Guessed
from multimon_core.sets.queries import drawn_cases
from multimon_core.sets.records import Sighting
from multimon_core.store.cases import save_guesses
from multimon_core.text.answers import read_letter
from multimon_core.vision.questions import Query, VisualQA


def read_guess(answer: str, swapped: bool) -> Sighting | None:
    if not (letter := read_letter(answer, "abcd")):
        return Sighting.NEITHER if answer.strip().casefold().startswith(Sighting.NEITHER) else None
    first, second = (Sighting.B, Sighting.A) if swapped else (Sighting.A, Sighting.B)
    return {"a": first, "b": second, "c": Sighting.NEITHER, "d": Sighting.SAME}[letter]


def guess_pictures(work: Work, args: Arguments) -> Guessed:
    """Each is asked in both orders, since small models favour a letter. Answers that disagree make no guess."""
    check_has_pictures(work.session)
    cases, vqa = drawn_cases(work.session), VisualQA.helper(work)
    # Offered a way out, the small models that run on a CPU take it for every picture.
    is_open = None if vqa.model.slow else ""
    queries = [
        Query(vqa.prompt("which_text", first=first, second=second, open=is_open), [case.image])
        for case in cases
        if case.image
        for first, second in (case.texts, case.texts[::-1])
    ]
    first_answers: dict[int, Sighting | None] = {}
    guessed = 0
    for position, reply in vqa.stream("which_text", queries, vqa.short_limit(few=6), "guessing"):
        number = position // 2
        answer = read_guess(reply.short_answer, swapped=position % 2 == 1) if reply else None
        if number in first_answers:
            guess = answer if answer == first_answers[number] else None
            save_guesses(work.session, [(cases[number].id, guess)])
            guessed += bool(guess)
        first_answers[number] = answer
    if unclear := len(cases) - guessed:
        work.progress.note(f"{unclear:,} pictures got no guess: the answer was unclear, or changed with the order.")
    return {"pictures": len(cases), "guessed": guessed, "sets": picture_rates(work.session)}
