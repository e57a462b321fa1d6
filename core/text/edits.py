"""Edits: the small change that turns one text of a pair into the other, and can be tried on further texts."""

from collections.abc import Callable
from dataclasses import dataclass

from multimon_core.text.words import Word, differing_runs, words

Texts = tuple[str, str]
_REPLACE, _SWAP = " → ", " ⇄ "
_MAX_WORDS = 3
_MAX_CANDIDATES = 8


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


def put_in(text: str, start: int, end: int, new: str) -> str:
    """With `new` in that place, in the capitals of what stood there."""
    if text[start].isupper():
        new = new.upper() if text.isupper() else new[:1].upper() + new[1:]
    return text[:start] + new + text[end:]


def small_changes(
    text_a: str,
    text_b: str,
    split: Callable[[str], list[Word]],
    stem: Callable[[str], str],
    replace: Callable[[str, int, int, str], str] = put_in,
) -> list[tuple[Edit, str]]:
    """Each small change between the texts, with what `text_a` becomes when only that change is made.

    Words with the same `stem` count as equal, unless nothing else differs.
    """
    first, second = split(text_a), split(text_b)
    first_stems, second_stems = [stem(word.text) for word in first], [stem(word.text) for word in second]
    if first_stems == second_stems:
        first, second = words(text_a), words(text_b)
        first_stems, second_stems = [word.text for word in first], [word.text for word in second]
    elif sorted(first_stems) == sorted(second_stems):
        return [(_swap(first, second, stem), text_b)]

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
                candidates.setdefault(edit, replace(text_a, old[0].start, old[-1].end, edit.after))
    return list(candidates.items())[:_MAX_CANDIDATES]


def _swap(first: list[Word], second: list[Word], stem: Callable[[str], str]) -> Edit:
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
