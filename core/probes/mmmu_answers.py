"""Reading a response to an MMMU question. Where the published scorer would guess, there is no answer."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

_DECORATION = re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\b|\\[()\[\]]|[*`{}]")
_STATED = r"(?i:answer|correct (?:choice|option))\W{0,5}(?i:is|would be)?[\s:'\"$]*(?i:option |choice )?[\[($]?\s*"
_LETTER = r"([A-Z])(?!\w|['’]\w)"
# A and I are also words.
_NO_WORD = r"(?![AI] (?!is\b|because\b|since\b)[a-z])"
_LONE_LETTER = re.compile(r"(?:\A|\s)" + _NO_WORD + r"([A-Z])(?=\s|[.,;!]?\Z|[.,;] )")
# The first of these patterns that matches decides, and of its matches the last.
_STATEMENTS = (re.compile(r"\A\W*([A-Za-z])\W*\Z"), re.compile(_STATED + _NO_WORD + _LETTER))
_MENTIONS = (
    re.compile(r"\(([A-Z])\)"),
    re.compile(r"\A\s*([A-Z])[.):]"),
    re.compile(r"(?i:option|choice) " + _LETTER),
    _LONE_LETTER,
)
_CUES = re.compile(r"\b(?:is|are|be|so|thus|therefore|answer|result)\b[\s:,]*|[=≈]\s*")
_NUMBER = re.compile(
    r"(?<![\w.])(-?)\$?((?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(e[-+]?\d{1,3}\b)?(?:/(\d+))?"
)


def read_choice(response: str, options: Mapping[str, str]) -> str | None:
    text, letters = _DECORATION.sub(" ", response), set(options or ascii_uppercase)
    # What follows a final `Answer:` is all that counts, though the reasoning before it is full of letters.
    if ending := re.match(r"(?is).*(answer\s*:\s*\S.*)", text):
        text = ending[1]
    spelled = [letter for letter, option in options.items() if _plain(option) == _plain(text) != ""]
    if len(spelled) == 1 and text.strip(" .()").upper() not in letters:
        return spelled[0]
    for pattern in _STATEMENTS:
        if found := pattern.findall(text):
            # A stated answer that is no option is not made good by other letters in the text.
            return found[-1].upper() if found[-1].upper() in letters else None
    for pattern in _MENTIONS:
        if valid := [letter for letter in pattern.findall(text) if letter in letters]:
            return valid[-1]
    places = {letter: _last_place(_plain(option), _plain(text)) for letter, option in options.items() if _plain(option)}
    best = max(places, key=lambda letter: (places[letter], len(options[letter])), default=None)
    return best if best and places[best] >= 0 else None


def _plain(text: str) -> str:
    return " ".join(_DECORATION.sub("", text).casefold().replace("−", "-").split()).strip(" .")


def _last_place(wanted: str, text: str) -> int:
    """Where it last ends, as whole words and whole numbers."""
    pattern = rf"(?<![\w/])(?<!\d[.,]){re.escape(wanted)}(?![\w/]|[.,]\d)"
    return max((match.end() for match in re.finditer(pattern, text)), default=-1)


def read_open(response: str) -> str | None:
    """The part that gives the answer: what follows `answer`, or else the sentences' conclusions, or else all."""
    text = _DECORATION.sub("", response).strip()
    if stated := re.split(r"(?i)\banswer\b(?: is\b)?[\s:]*", text)[1:]:
        return stated[-1].partition("\n")[0].strip(" .") or None
    sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
    conclusions = [parts[-1].strip(" .") for sentence in sentences if len(parts := _CUES.split(sentence)) > 1]
    return "; ".join(filter(None, conclusions)) or text.strip(" .") or None


def matches(parsed: str, answers: Sequence[str]) -> bool:
    """As numbers at two decimals, or as words in any case."""
    text = _plain(parsed)
    numbers = {_value(match) for match in _NUMBER.finditer(text)}
    for answer in map(_plain, answers):
        if number := _NUMBER.fullmatch(answer):
            if _value(number) in numbers:
                return True
        elif len(answer) == 1 and answer in "ai" and text != answer:
            if answer.upper() in _LONE_LETTER.findall(parsed) + re.findall(r"\((\w)\)", parsed):
                return True
        elif _last_place(answer, text) >= 0:
            return True
    return False


def _value(number: re.Match[str]) -> float:
    sign, digits, exponent, divisor = number.groups("")
    return round(float(sign + digits.replace(",", "") + exponent) / (float(divisor or 1) or float("nan")), 2)
