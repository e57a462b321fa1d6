"""Reading the letter that a model chose."""

import re

_LEAD_IN = r"\W*(?:(?:the )?answer(?: is)?\W+)?(?:(?:option|description|text|image|photo)\W+)?"
# The article in "A bus is shown" is no answer.
_LETTER = re.compile(rf"{_LEAD_IN}([a-z])(?:[.):*,\n]|\s*$)", re.IGNORECASE)


def read_letter(answer: str, letters: str) -> str | None:
    """In lower case, if the answer opens with one of these."""
    match = _LETTER.match(answer)
    return match[1].lower() if match and match[1].lower() in letters else None
