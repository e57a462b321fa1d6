"""Which of the changes between two texts is the one that changes the meaning."""

from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.english.contrasts import listings
from multimon_core.english.differences import known_differences
from multimon_core.english.kinds import KnownKind, kind_of
from multimon_core.english.lexicon import parts_of_speech, shared_parts
from multimon_core.jobs.work import Work
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import save_edits
from multimon_core.pairs.scoring.scores import CachedVerifier, similarities
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit, Texts, candidate_edits
from multimon_core.text.words import words

_LEAST_CONTRADICTION = 0.3
_COST_OF_A_WORD = 0.06
_WORTH_OF_A_KIND = 0.3
# Below this cosine two words were merely lined up by the comparison, as in "woman → baseball".
_LEAST_LIKENESS = 0.33
_STEP = 64


class CandidateEdit(NamedTuple):
    edit: Edit
    # The first text with this change alone.
    edited: str
    # Whether the edit is known to change the meaning, whatever the models say.
    certain: bool


def options_for(texts: Texts) -> list[CandidateEdit]:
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


def _is_mismatched(edit: Edit) -> bool:
    """Whether the comparison has lined up words that cannot take each other's place, as in "left → red"."""
    if listings(edit.before) and listings(edit.after):
        return True
    are_known = parts_of_speech(edit.before) and parts_of_speech(edit.after)
    return bool(are_known) and not shared_parts(edit.before, edit.after)


def _spelling(text: str) -> list[str]:
    return [word.text for word in words(text)]


def key_edits(work: Work, pairs: Sequence[Texts]) -> list[Edit | None]:
    """Where several changes are possible, the verifier tries each on its own.

    Of those that contradict, short ones between like words win.
    """
    chosen: list[Edit | None] = [None] * len(pairs)
    doubtful: list[tuple[int, CandidateEdit]] = []
    for position, texts in enumerate(pairs):
        options = options_for(texts)
        if len(options) == 1 and options[0].certain:
            chosen[position] = options[0].edit
        else:
            doubtful += [(position, option) for option in options]
    if not doubtful:
        return chosen
    phrases = [(option.edit.before, option.edit.after) for _, option in doubtful]
    likeness = similarities(work.models.reference(), phrases, work.background)
    plausible = [
        (position, option, alike)
        for (position, option), alike in zip(doubtful, likeness, strict=True)
        if kind_of(option.edit) or alike >= _LEAST_LIKENESS
    ]
    scores = CachedVerifier(work).contradiction(
        [(pairs[position][0], option.edited) for position, option, _ in plausible]
    )
    best = [-1.0] * len(pairs)
    for (position, option, alike), contradiction in zip(plausible, scores, strict=True):
        merit = _merit(option.edit, contradiction, alike)
        if (option.certain or contradiction > _LEAST_CONTRADICTION) and merit > best[position]:
            best[position], chosen[position] = merit, option.edit
    return chosen


def _merit(edit: Edit, contradiction: float, likeness: float) -> float:
    merit = contradiction + likeness / 2 - _COST_OF_A_WORD * len(f"{edit.before} {edit.after}".split())
    return merit + _WORTH_OF_A_KIND if kind_of(edit) else merit


def fill_key_edits(work: Work, pairs: Sequence[Pair], progress: Progress) -> None:
    """Find and store the edits of pairs that have not been looked at. "" means that no small change explains one."""
    waiting = [pair for pair in pairs if pair.edit is None]
    for start in range(0, len(waiting), _STEP):
        progress.update("finding edits", start, len(waiting))
        step = waiting[start : start + _STEP]
        for pair, edit in zip(step, key_edits(work, [pair.texts for pair in step]), strict=True):
            pair.edit = str(edit or "")
        save_edits(work.session, step)
