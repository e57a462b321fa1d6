"""Reading the letter that a model chose."""

import re

_LEAD_IN = r"\W*(?:(?:the |my |final |correct )*answer(?: is)?\W+)?(?:(?:option|description|text|image|photo)\W+)?"
# The article in "A bus is shown" is no answer, and nor is the first of "A, B or C".
_OPENING = re.compile(rf"{_LEAD_IN}([a-z])(?!\W+(?:or |and )?[a-z][.)]?(?:,|$))(?:[.):*,\n]|\s*$)", re.IGNORECASE)
_ALONE = re.compile(rf"(?:(?:so|thus|therefore)\b)?{_LEAD_IN}([a-z])\W*", re.IGNORECASE)


def read_letter(answer: str, letters: str) -> str | None:
    """In lower case, if the answer closes with one of these as a sentence of its own, or else opens with one."""
    last_sentence = re.split(r"\n|(?<=[.!?])\s", answer.strip())[-1]
    match = _ALONE.fullmatch(last_sentence) or _OPENING.match(answer)
    return match[1].lower() if match and match[1].lower() in letters else None
