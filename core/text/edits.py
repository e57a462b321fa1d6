"""Edits: the small change that turns one text of a pair into the other, and can be tried on further texts."""

import re
from dataclasses import dataclass

from multimon_core.text.words import Word, content_words, differing_runs, stem, words

Texts = tuple[str, str]
_MAX_WORDS = 3
_MAX_CANDIDATES = 8
_REPLACE, _SWAP = " → ", " ⇄ "
_ARTICLE_AT_END = re.compile(r"\b(an?)(\s+)$", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"(?!uni|use|one\b|eu)[aeiou]|hour|honest", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Edit:
    """`before` becomes `after` or, in a swap, the two trade places."""

    before: str
    after: str
    swap: bool = False

    def __str__(self) -> str:
        return f"{self.before}{_SWAP if self.swap else _REPLACE}{self.after}"

    @classmethod
    def parse(cls, text: str) -> "Edit":
        before, _, after = text.partition(_SWAP if _SWAP in text else _REPLACE)
        return cls(before, after, _SWAP in text)

    def reversed(self) -> "Edit":
        return Edit(self.after, self.before, self.swap)

    def undirected(self) -> "Edit":
        return min(self, self.reversed())

    def apply(self, text: str) -> str | None:
        """The edited text, or None where the edit does not fit."""
        found = words(text)
        source, target = _find(found, self.before), _find(found, self.after)
        if source is None:
            return None
        if self.swap:
            if target is None:
                return None
            (early, early_words), (late, late_words) = sorted([(source, self.after), (target, self.before)])
            return replace_span(replace_span(text, *late, late_words), *early, early_words)
        # "a man and a woman" would become "a woman and a woman", but "not wearing" rightly holds "wearing".
        if target and f" {self.after} " not in f" {self.before} ":
            return None
        return replace_span(text, *source, self.after)


def _find(found: list[Word], phrase: str) -> tuple[int, int] | None:
    wanted = [word.text for word in words(phrase)]
    for start in range(len(found) - len(wanted) + 1 if wanted else 0):
        if [word.text for word in found[start : start + len(wanted)]] == wanted:
            return found[start].start, found[start + len(wanted) - 1].end
    return None


def replace_span(text: str, start: int, end: int, new: str) -> str:
    """Put `new` in place, keeping a capital letter and mending "a" or "an" before it."""
    if text[start].isupper():
        new = new.upper() if text.isupper() else new[:1].upper() + new[1:]
    ending = "n" if _VOWEL_SOUND.match(new) else ""
    opening = _ARTICLE_AT_END.sub(lambda match: match[1][0] + ending + match[2], text[:start])
    return opening + new + text[end:]


def candidate_edits(text_a: str, text_b: str) -> list[tuple[Edit, str]]:
    """Each small change between the texts, with what `text_a` becomes when only that change is made."""
    first, second = content_words(text_a), content_words(text_b)
    first_stems, second_stems = [stem(word.text) for word in first], [stem(word.text) for word in second]
    if first_stems == second_stems:
        first, second = words(text_a), words(text_b)
        first_stems, second_stems = [word.text for word in first], [word.text for word in second]
    elif sorted(first_stems) == sorted(second_stems):
        return [(_swap(first, second), text_b)]

    candidates: dict[Edit, str] = {}
    for old_run, new_run in differing_runs(first_stems, second_stems):
        old, new = first[old_run], second[new_run]
        if old and new:
            readings = [(old, new), *(([a], [b]) for a in old[:_MAX_WORDS] for b in new[:_MAX_WORDS])]
        else:
            # Words that are only added or dropped need a neighbour to hold on to.
            at_end = old_run.stop == len(first)
            readings = [(first[_widened(old_run, at_end)], second[_widened(new_run, at_end)])]
        for old, new in readings:
            if 0 < len(old) <= _MAX_WORDS and 0 < len(new) <= _MAX_WORDS:
                edit = Edit(_phrase(text_a, old), _phrase(text_b, new))
                candidates.setdefault(edit, replace_span(text_a, old[0].start, old[-1].end, edit.after))
    return list(candidates.items())[:_MAX_CANDIDATES]


def _swap(first: list[Word], second: list[Word]) -> Edit:
    """Of two phrases that trade places, such as `red truck` and `blue car`, the last words stand for them."""
    moved = [
        (own.text, other.text) for own, other in zip(first, second, strict=True) if stem(own.text) != stem(other.text)
    ]
    mirrored = [(own, other) for own, other in moved if (other, own) in moved]
    if mirrored:
        return Edit(*mirrored[len(mirrored) // 2 - 1], swap=True)
    return Edit(*moved[0], swap=True)


def _phrase(text: str, run: list[Word]) -> str:
    return " ".join(text[run[0].start : run[-1].end].lower().split())


def _widened(run: slice, backwards: bool) -> slice:
    return slice(max(run.start - 1, 0), run.stop) if backwards else slice(run.start, run.stop + 1)
