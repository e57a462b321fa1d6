"""Reading a response to an MMMU question. Where the published scorer would guess, there is no answer."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from multimon_core.text.answers import answer_in, without_thinking

_DECORATION = re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\b|\\[()\[\]]|[*`{}]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
# A and I are also words.
_NO_WORD = r"(?!A (?!is\b|because\b|since\b|and\b|or\b)[a-z])(?!I,? +(?!is\b|because\b|since\b)[A-Za-z]{2})"
_LETTER = rf"(?i:(?:option|choice|letter) )?[\[($'\"]*\s*{_NO_WORD}(?P<letter>[A-Z])(?!\w|['’.]\w|-[a-z])[\])$'\"]*"
# Letters that follow the first make a list, which chooses none of them.
_CHOSEN = rf"{_LETTER}(?P<more>(?:\s*(?:,|/|&|\band\b|\bor\b))+\s*(?i:option )?\(?(?![AI] [a-z])[A-Z]\b(?!['’]| is\b))?"
_LONE_LETTER = re.compile(r"(?:\A|\s)" + _NO_WORD + r"([A-Z])(?=\s|[.,;!]?\Z|[.,;] )")
_ALONE = re.compile(r"\W*(?i:(?:option|choice) )?\(?([A-Za-z])\W*")
_STATED = re.compile(
    r"(?i:answer|(?:correct|right|best|final) (?:choice|option))(?: to [^.\n]{1,60}?(?= is))?\W{0,5}"
    rf"(?i:is|would be|should be|must be|are)?(?i: most likely| likely| therefore)?[\s:]*{_CHOSEN}"
)
_OPENING = re.compile(
    r"^[^\w\n]*?(?:\(([A-Z])\)(?! +(?:is|are|and|or|has|shows)\b|,)|([A-Z])[.):](?!\w))", re.MULTILINE
)
_CONCLUDED = (
    re.compile(
        rf"(?i:\b(?:choose|pick|select|go with|say|so|thus|therefore|hence))\b[\s:,]*{_CHOSEN}(?! is not| is in)"
    ),
    re.compile(rf"(?<![,/] )(?<!and )(?<!or )(?<!\w){_CHOSEN} is (?:the )?(?:correct|right|best|answer|most likely)\b"),
    re.compile(rf"(?i:\b(?:is|be|corresponds to|matches|closest to))\b[\s:]*{_CHOSEN}"),
)
_BOLD_LETTER = re.compile(r"\*\*(?i:option )?\(?([A-Z])(?:[.):][^*\n]*)?\*\*")
_REJECTED = re.compile(r"\b(?:not|wrong|incorrect|false)\b|n['’]t\b")
_REFUSAL = re.compile(
    r"(?i)\b(?:I(?:['’]m| am) (?:sorry|unable|not able|not sure)|I (?:cannot|can['’]t|do not|don['’]t|apologi[sz]e))\b"
)
_DENIED = re.compile(r"(?:\bnot|n['’]t|\bneither|\bnor|\brather than|\binstead of)\s+(?:an? |the )?\$?\Z")
_CUES = re.compile(r"\b(?:is|are|be|so|thus|therefore|answer|result)\b[\s:,]*|[=≈]\s*")
_FINAL = re.compile(r"(?i)\W*(?:so|thus|therefore|hence|finally|in total)\b")
_NUMBER = re.compile(
    r"(?<![\w.^])(?<!\^-)(-?)\$?((?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(e[-+]?\d{1,3}\b)?(?:/(\d+))?"
)
# After a number: another that is offered beside it, or with which it is still to be worked out.
_UNSETTLED = re.compile(r"(?:\s*[^\W\d]*%?\s+(?:or|to)|,|\s*[+×]|\s+[-x/])\s+\$?\d")


def read_choice(response: str, options: Mapping[str, str]) -> str | None:
    """The option that the response commits to. A letter that is only mentioned is none."""
    short, whole = answer_in(response, short=True), answer_in(response)
    stressed = set(_BOLD_LETTER.findall(without_thinking(response)))
    choice = _choice_in(short, options, stressed)
    # A box may hold a value that was worked out, beside the letter that was chosen for it.
    if choice is None and short != whole and _NUMBER.search(short):
        return _choice_in(whole, options, stressed)
    return choice


def _choice_in(answer: str, options: Mapping[str, str], stressed: set[str]) -> str | None:
    text, letters = _DECORATION.sub(" ", answer).strip(), set(options or ascii_uppercase)
    # MMVP letters its options in lower case, and so do the replies to it.
    text = re.sub(r"(?<!\w)\([a-z]\)", lambda letter: letter[0].upper(), text)
    # What follows a final `Answer:` is all that counts, though the reasoning before it is full of letters.
    if ending := re.match(r"(?is).*(answer\s*:\s*(\S.*))", text):
        text = ending[1]
    bare = ending[2] if ending else text
    spelled = [letter for letter, option in options.items() if _plain(option) == _plain(bare) != ""]
    if len(spelled) == 1 and bare.strip(" .()").upper() not in letters:
        return spelled[0]
    if alone := _ALONE.fullmatch(bare) or _ALONE.fullmatch(bare.rpartition("\n")[2]):
        return alone[1].upper() if alone[1].upper() in letters else None
    if stated := list(_STATED.finditer(text)):
        # A stated answer that is no option is not made good by other letters in the text.
        return _single(stated[-1], letters)
    # Lines that open with several letters go through the options.
    listed = {bracketed or plain for bracketed, plain in _OPENING.findall(bare)} & letters
    if len(listed) == 1 and (_OPENING.match(bare) or _OPENING.match(bare.rpartition("\n")[2])):
        return listed.pop()
    if alone := _ALONE.fullmatch(bare.partition("\n")[0]):
        return alone[1] if alone[1] in letters else None
    if _REFUSAL.search(text) and not _CONCLUDED[0].search(text):
        return None
    for pattern in _CONCLUDED:
        found = [match for match in pattern.finditer(text) if match["letter"] in letters]
        if len({match["letter"] for match in found}) == 1 or (found and pattern is _CONCLUDED[0]):
            return _single(found[-1], letters)
    if len(bold := stressed & letters) == 1 and not ending and not _REJECTED.search(text):
        return bold.pop()
    return None if len(listed) > 1 else _named_option(bare, options)


def _single(choice: re.Match[str], letters: set[str]) -> str | None:
    return choice["letter"] if choice["letter"] in letters and not choice["more"] else None


def _named_option(text: str, options: Mapping[str, str]) -> str | None:
    """The only option whose words stand in the text or, failing that, in its last sentence or its first."""
    # An option such as "A" or "I" cannot be told from a letter in prose.
    wanted = {
        letter: _plain(option) for letter, option in options.items() if not re.fullmatch("[a-z]?", _plain(option))
    }
    sentences = _SENTENCE_END.split(text)
    for part in map(_plain, (text, sentences[-1], sentences[0])):
        named = {letter for letter, option in wanted.items() if _affirms(part, option)}
        # An option that is part of a longer one does not count against it.
        named -= {short for short in named for long in named if short != long and wanted[short] in wanted[long]}
        if len(named) == 1:
            return named.pop()
    return None


def _plain(text: str) -> str:
    return " ".join(_DECORATION.sub("", text).casefold().replace("−", "-").split()).strip(" .")


def _affirms(text: str, wanted: str) -> bool:
    """Whether it stands there as whole words and whole numbers, and is not denied."""
    pattern = rf"(?<![\w/])(?<!\d[.,]){re.escape(wanted)}(?![\w/]|[.,]\d)"
    return any(not _is_denied(text, match.start()) for match in re.finditer(pattern, text))


def _is_denied(text: str, start: int) -> bool:
    return bool(_DENIED.search(text[max(0, start - 30) : start]))


def read_open(response: str) -> str | None:
    """The part that gives the answer: what follows `answer`, or else the conclusion, or else all."""
    text = re.sub(r"\\d?frac\{([\d.]+)\}\{(\d+)\}", r"\1/\2", answer_in(response, short=True))
    text = _DECORATION.sub("", text).replace("\\$", "$").strip()
    if stated := re.split(r"(?i)\banswer(?:(?: to [^.\n]{1,60}?)? (?:is|would be)\b|\s*[:=])[\s:]*", text)[1:]:
        return re.split(r"[=≈]", _SENTENCE_END.split(stated[-1])[0])[-1].strip(" .") or None
    sentences = _SENTENCE_END.split(text)
    if _NUMBER.match(text) and len(sentences[0].split()) <= 2 and not re.match(r"1\.\s", text):
        return sentences[0].strip(" .")
    if _REFUSAL.match(text):
        return None
    counting = [sentence for sentence in sentences if _NUMBER.search(sentence)]
    if final := [sentence for sentence in sentences if _FINAL.match(sentence)] or counting:
        return _conclusion(final[-1]) or None
    conclusions = [parts[-1].strip(" .") for sentence in sentences if len(parts := _CUES.split(sentence)) > 1]
    return "; ".join(filter(None, conclusions)) or text.strip(" .") or None


def _conclusion(sentence: str) -> str:
    """What follows its last cue that has a number after it, before any reason. With no cue, its last number decides."""
    claim = re.split(r"(?<=\w)[,;]? (?:because|since|which|given that)\b", sentence)[0]
    parts = _CUES.split(claim if _NUMBER.search(claim) else sentence)
    counting = [part for part in parts[1:] if _NUMBER.search(part)]
    if counting:
        return counting[-1].strip(" .")
    numbers = list(_NUMBER.finditer(parts[0]))
    if len(numbers) > 1 and not any(_UNSETTLED.match(parts[0], number.end()) for number in numbers):
        return parts[0][numbers[-1].start() :].strip(" .")
    return (sentence if numbers else parts[-1]).strip(" .")


def matches(parsed: str, answers: Sequence[str]) -> bool:
    """As words in any case, or as its first number at two decimals. Any later number is only in passing."""
    text = _plain(parsed)
    first = _NUMBER.search(text)
    is_settled = first and not _UNSETTLED.match(text, first.end()) and not _is_denied(text, first.start())
    for answer in map(_plain, answers):
        if number := _NUMBER.fullmatch(answer):
            if first and is_settled and _value(number) == _value(first):
                return True
        elif len(answer) == 1 and answer in "ai" and text != answer:
            if answer.upper() in _LONE_LETTER.findall(parsed) + re.findall(r"\((\w)\)", parsed):
                return True
        elif _affirms(text, answer):
            return True
    return False


def _value(number: re.Match[str]) -> float:
    sign, digits, exponent, divisor = number.groups("")
    return round(float(sign + digits.replace(",", "") + exponent) / (float(divisor or 1) or float("nan")), 2)
