"""The edits that could be what sets two texts apart, told from their words and with no model."""

from typing import NamedTuple

from multimon_core.english.contrasts import KnownKind, listings
from multimon_core.english.differences import known_differences
from multimon_core.english.kinds import kind_of
from multimon_core.english.lexicon import parts_of_speech, shared_parts
from multimon_core.english.wording import replace_span
from multimon_core.text.edits import Edit, Texts, small_changes
from multimon_core.text.words import content_words, spelling, stem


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
    whole = [CandidateEdit(edit, edited, True) for edit, edited in candidates if spelling(edited) == spelling(texts[1])]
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


def candidate_edits(text_a: str, text_b: str) -> list[tuple[Edit, str]]:
    return small_changes(text_a, text_b, content_words, stem, replace_span)
