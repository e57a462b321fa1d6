"""Reading an answer to a question of yes or no."""

import re
from enum import StrEnum

from multimon_core.text.words import stems


class YesNo(StrEnum):
    YES = "yes"
    NO = "no"


_LEAD_IN = re.compile(r"^\W*(?:assistant\W+)?(?:(?:the |my |final )*answer(?: is)?\W+)?")
_STATED_LAST = re.compile(r"\banswer(?: is)?\W+(yes|no)\W*$")
_UNSURE = re.compile(
    r"\b(?:yes (?:or|and) no|yes/no|no (?:idea|way to)|not (?:sure|certain|clear|possible)|unsure|unclear|uncertain"
    r"|maybe|perhaps|possibly|might|may be|hard to|difficult to|impossible to|unable to|whether|sorry"
    r"|(?:can't|cannot|don't|do not) (?:tell|say|know|determine|answer|help|confirm|be sure))\b"
)
_PLAIN = re.compile(r"(?:(yes|yeah|yep|true|correct)|no|nope|false|none)\b")
# It leaves the subject out, or denies it by another name.
_SHORT_FORM = re.compile(r"(?:there|it)(?: is| are|'s)(?: no\b|(?: not|n't| none)?(?: one| any)?\W*$)")
_DENIAL = re.compile(r"\b(?:no|not|cannot|none|without|absent)\b|n't\b")
_AFFIRMATION = re.compile(r"\b(?:is|are|there's|see|shows?|contains?|features?|has|depicts?|includes?)\b")


def read_strictly(answer: str, subject: str = "") -> YesNo | None:
    """As a person would. Without a plain yes or no, the clause that names the subject decides."""
    text = _LEAD_IN.sub("", answer.casefold().replace("’", "'").replace("_", " "))
    sentences = re.split(r"(?<=[.!?])\s+|\n+", text.strip())
    if stated := _STATED_LAST.search(text):
        return YesNo(stated[1])
    if _UNSURE.match(text):
        return None
    for sentence in (sentences[0], _LEAD_IN.sub("", sentences[-1])):
        if plain := _PLAIN.match(sentence):
            return YesNo.YES if plain[1] else YesNo.NO
    if _UNSURE.search(sentences[0]) or sentences[0].endswith("?"):
        return None
    clauses = [clause for sentence in sentences for clause in re.split(r"[,;]|\b(?:but|and|only)\b", sentence)]
    if ending := re.search(r"(?:[,:]|\b(?:so|say|answer is))\W*(yes|no)\W*$", text):
        return YesNo(ending[1])
    wanted = set(stems(subject))
    about = [clause for clause in clauses if wanted <= set(stems(clause))]
    if not about and _SHORT_FORM.match(clauses[0]):
        about = clauses[:1]
    if about and _DENIAL.search(about[0]):
        return YesNo.NO
    return YesNo.YES if about and _AFFIRMATION.search(about[0]) else None


def read_as_published(answer: str, subject: str = "") -> YesNo:
    """POPE's rule: yes, unless the first sentence has one of three words. So `NO` is yes."""
    return YesNo.NO if {"No", "no", "not"} & set(answer.partition(".")[0].replace(",", "").split(" ")) else YesNo.YES


PARSERS = {"strict": read_strictly, "paper": read_as_published}
