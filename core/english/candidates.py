"""The edits that could be what sets two texts apart, told from their words and with no model."""

from typing import NamedTuple

from multimon_core.english.contrasts import KnownKind, listings
from multimon_core.english.differences import known_differences
from multimon_core.english.kinds import kind_of
from multimon_core.english.lexicon import parts_of_speech, shared_parts
from multimon_core.english.wording import replace_span
from multimon_core.text.edits import Edit, Texts
from multimon_core.text.words import Word, content_words, differing_runs, stem, words

_MAX_WORDS = 3
_MAX_CANDIDATES = 8


class CandidateEdit(NamedTuple):
    edit: Edit
    # The first text with this change alone.
    edited: str
    # Whether the edit is known to change the meaning, whatever the models say.
    certain: bool


def possible_edits(texts: Texts) -> list[CandidateEdit]:
    """What may be the key edit, with no model asked. Known contrasts shut out all else, and count once a kind."""
    candidates = candidate_edits(*texts)
    if candidates and candidates[0][0].swap:
        return [CandidateEdit(*candidates[0], True)]
    known = known_differences(*texts)
    by_kind: dict[KnownKind, CandidateEdit] = {}
    surest = min((difference.fit for difference in known), default=None)
    for edit, edited, fit in known:
        if fit == surest and (kind := kind_of(edit)):
            by_kind.setdefault(kind, CandidateEdit(edit, edited, True))
    if by_kind:
        return list(by_kind.values())
    whole = [
        CandidateEdit(edit, edited, True) for edit, edited in candidates if _spelling(edited) == _spelling(texts[1])
    ]
    if whole and (len(candidates) == 1 or kind_of(whole[0].edit)):
        return whole[:1]
    return [
        CandidateEdit(edit, edited, False) for edit, edited in candidates if kind_of(edit) or not _is_mismatched(edit)
    ]


def kind_of_pair(pair: Texts, one_word: bool) -> str:
    """The name of its known kind of difference, or nothing.

    Where several words change, some are lined up by accident, and only a listed contrast is believed.
    """
    if one_word:
        edits = [option.edit for option in possible_edits(pair)]
    else:
        edits = [difference.edit for difference in sorted(known_differences(*pair), key=lambda found: found.fit)]
    return next((kind.name for kind in map(kind_of, edits) if kind), "")


def whole_edit(text_a: str, text_b: str) -> Edit | None:
    """The edit that alone turns the first text into the second."""
    return next((edit for edit, edited in candidate_edits(text_a, text_b) if edited.lower() == text_b.lower()), None)


def _is_mismatched(edit: Edit) -> bool:
    """Whether the comparison has lined up words that cannot take each other's place, as in "left → red"."""
    if listings(edit.before) and listings(edit.after):
        return True
    are_known = parts_of_speech(edit.before) and parts_of_speech(edit.after)
    return bool(are_known) and not shared_parts(edit.before, edit.after)


def _spelling(text: str) -> list[str]:
    return [word.text for word in words(text)]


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
