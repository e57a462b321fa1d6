"""Putting words into a text so that it still reads well: articles, plurals and capitals."""

import re

from multimon_core.text.edits import Edit, put_in
from multimon_core.text.words import Span, Word, spelling, words

_NEGATORS = frozenset({"no", "not", "never", "without", "none", "neither", "nor", "nothing", "nobody", "cannot"})
_UNCOUNTED = frozenset(
    "snow rain fog smoke steam water grass sand food fruit bread broccoli graffiti traffic night white blur".split()  # noqa: SIM905
)
_ARTICLE_AT_END = re.compile(r"\b(an?)(\s+)$", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"(?!uni|use|one\b|eu)[aeiou]|hour|honest", re.IGNORECASE)


def is_negator(word: str) -> bool:
    return word in _NEGATORS or word.endswith(("n't", "n’t"))


def is_plural(phrase: str) -> bool:
    last = phrase.rpartition(" ")[2]
    return last in ("people", "men", "women", "children") or (
        last.endswith("s") and not last.endswith(("ss", "us", "is"))
    )


def with_article(phrase: str) -> str:
    """`a bus`, `an oven`, but `skis` and `snow`."""
    if is_plural(phrase) or phrase.rpartition(" ")[2] in _UNCOUNTED or phrase.startswith(("the ", "a ", "an ")):
        return phrase
    return f"{'an' if phrase[:1] in 'aeiou' else 'a'} {phrase}"


def existence_question(phrase: str) -> str:
    return f"{'Are' if is_plural(phrase) else 'Is'} there {with_article(phrase)} in the image?"


def denying_a_thing(thing: str, other: str) -> str:
    return f"{with_article(thing)} without {with_article(other)}"


def naming_both(thing: str, other: str) -> str:
    return f"{with_article(thing)} with {with_article(other)}"


def denying_a_property(thing: str, value: str) -> str:
    return f"{thing} that {'are' if is_plural(thing) else 'is'} not {value}"


def photo_prompt(name: str) -> str:
    """What an encoder is given to find a thing in photos."""
    return f"a photo of {with_article(name)}"


def replace_span(text: str, start: int, end: int, new: str) -> str:
    """Put `new` in place, keeping a capital letter and mending "a" or "an" before it."""
    ending = "n" if _VOWEL_SOUND.match(new) else ""
    opening = _ARTICLE_AT_END.sub(lambda match: match[1][0] + ending + match[2], text[:start])
    return opening + put_in(text, start, end, new)[start:]


def substitute(edit: Edit, text: str) -> str | None:
    """The edited text, or None where the edit does not fit."""
    found = words(text)
    source, target = _find(found, edit.before), _find(found, edit.after)
    if source is None:
        return None
    if edit.swap:
        if target is None:
            return None
        (early, early_words), (late, late_words) = sorted([(source, edit.after), (target, edit.before)])
        return replace_span(replace_span(text, *late, late_words), *early, early_words)
    # "a man and a woman" would become "a woman and a woman", but "not wearing" rightly holds "wearing".
    if target and f" {edit.after} " not in f" {edit.before} ":
        return None
    return replace_span(text, *source, edit.after)


def _find(found: list[Word], phrase: str) -> Span | None:
    wanted = spelling(phrase)
    for start in range(len(found) - len(wanted) + 1 if wanted else 0):
        if [word.text for word in found[start : start + len(wanted)]] == wanted:
            return found[start].start, found[start + len(wanted) - 1].end
    return None
