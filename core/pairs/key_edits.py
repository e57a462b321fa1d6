"""Which of the changes between two texts is the one that changes the meaning."""

from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.pair import Pair, Texts
from multimon_core.pairs.queries import save_edits
from multimon_core.pairs.scoring import Checker, similarities
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit, candidate_edits

_LEAST_CONTRADICTION = 0.3
_COST_OF_A_WORD = 0.06
# Below this cosine two words were merely lined up by the comparison, as in "woman → baseball".
_LEAST_LIKENESS = 0.33
_STEP = 64


def key_edits(work: Work, pairs: Sequence[Texts]) -> list[Edit | None]:
    """The verifier tries each change on its own. Of those that contradict, short ones between like words win."""
    chosen: list[Edit | None] = [None] * len(pairs)
    options = []
    for position, texts in enumerate(pairs):
        candidates = candidate_edits(*texts)
        if len(candidates) == 1 and candidates[0][1].lower() == texts[1].lower():
            chosen[position] = candidates[0][0]
        else:
            options += [(position, edit, edited) for edit, edited in candidates]
    if not options:
        return chosen
    likeness = similarities(
        work.models.reference(), [(edit.before, edit.after) for _, edit, _ in options], work.background
    )
    plausible = [(*option, alike) for option, alike in zip(options, likeness, strict=True) if alike >= _LEAST_LIKENESS]
    scores = Checker(work).contradiction([(pairs[position][0], edited) for position, _, edited, _ in plausible])
    best = [-1.0] * len(pairs)
    for (position, edit, _, alike), contradiction in zip(plausible, scores, strict=True):
        merit = contradiction + alike / 2 - _COST_OF_A_WORD * len(f"{edit.before} {edit.after}".split())
        if contradiction > _LEAST_CONTRADICTION and merit > best[position]:
            best[position], chosen[position] = merit, edit
    return chosen


def fill_key_edits(work: Work, pairs: Sequence[Pair], progress: Progress) -> None:
    """Find and store the edits of pairs that have not been looked at. "" means that no small change explains one."""
    waiting = [pair for pair in pairs if pair.edit is None]
    for start in range(0, len(waiting), _STEP):
        progress.update("finding edits", start, len(waiting))
        step = waiting[start : start + _STEP]
        for pair, edit in zip(step, key_edits(work, [pair.texts for pair in step]), strict=True):
            pair.edit = str(edit or "")
        save_edits(work.session, step)
