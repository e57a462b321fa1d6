"""Which of the changes between two texts is the one that changes the meaning."""

from collections.abc import Sequence

from multimon_core.english import CandidateEdit, kind_of, possible_edits
from multimon_core.jobs.work import Work
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import save_edits
from multimon_core.pairs.scoring.scores import CachedVerifier, similarities
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit, Texts

_LEAST_CONTRADICTION = 0.3
_COST_OF_A_WORD = 0.06
_WORTH_OF_A_KIND = 0.3
# Below this cosine two words were merely lined up by the comparison, as in "woman → baseball".
_LEAST_LIKENESS = 0.33
_STEP = 64


def key_edits(work: Work, pairs: Sequence[Texts]) -> list[Edit | None]:
    """Where several changes are possible, the verifier tries each on its own.

    Of those that contradict, short ones between like words win.
    """
    chosen: list[Edit | None] = [None] * len(pairs)
    doubtful: list[tuple[int, CandidateEdit]] = []
    for position, texts in enumerate(pairs):
        options = possible_edits(texts)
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
