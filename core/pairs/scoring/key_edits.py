"""Which of the changes between two texts is the one that changes the meaning."""

from collections.abc import Sequence

from multimon_core.english import CandidateEdit, possible_edits
from multimon_core.jobs.work import Work
from multimon_core.pairs.kinds import Kinds
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import save_edits
from multimon_core.pairs.scoring.scores import CachedVerifier, similarities
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit, Texts, small_changes

_LEAST_CONTRADICTION = 0.3
_COST_OF_A_WORD = 0.06
_WORTH_OF_A_KIND = 0.3
# Below this cosine two words were merely lined up by the comparison, as in "woman → baseball".
_LEAST_LIKENESS = 0.33
_MOST_RIVALS = 4
_STEP = 64


def key_edits(work: Work, pairs: Sequence[Texts]) -> list[Edit | None]:
    """Where several changes are possible, the verifier tries each on its own.

    Of those that contradict, short ones between like words win.
    """
    chosen: list[Edit | None] = [None] * len(pairs)
    doubtful: list[tuple[int, CandidateEdit]] = []
    kinds = Kinds(work)
    for position, texts in enumerate(pairs):
        options = _options(kinds, texts)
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
        if kinds.of(option.edit) or alike >= _LEAST_LIKENESS
    ]
    scores = CachedVerifier(work).contradiction(
        [(pairs[position][0], option.edited) for position, option, _ in plausible]
    )
    best = [-1.0] * len(pairs)
    for (position, option, alike), contradiction in zip(plausible, scores, strict=True):
        merit = _merit(kinds, option.edit, contradiction, alike)
        if (option.certain or contradiction > _LEAST_CONTRADICTION) and merit > best[position]:
            best[position], chosen[position] = merit, option.edit
    return chosen


def _options(kinds: Kinds, texts: Texts) -> list[CandidateEdit]:
    """What is certain shuts out all else. So do the corpus's own rivals, where no lexicon can offer more."""
    usage = kinds.usage
    rivals = [CandidateEdit(edit, edited, False) for edit, edited in usage.rivals_between(*texts)[:_MOST_RIVALS]]
    if kinds.is_english:
        options = possible_edits(texts)
        if any(option.certain for option in options):
            return options
        return list({option.edit: option for option in (*options, *rivals)}.values())
    changes = small_changes(*texts, usage.terms, usage.plain)
    if len(changes) == 1 and (changes[0][0].swap or usage.says_the_same(changes[0][1], texts[1])):
        return [CandidateEdit(*changes[0], True)]
    if rivals:
        return rivals
    # A longer change mostly holds two. Of the short ones, those that fit worst were lined up by accident.
    slots = {slot.term.text: slot for slot in usage.slots(texts[0])}
    fits = {
        (edit, edited): usage.fit(slots[edit.before], edit.after)
        for edit, edited in changes
        if edit.before in slots and len(usage.terms(edit.after)) == 1
    }
    best = max(fits.values(), default=None)
    return [CandidateEdit(*change, False) for change in changes if fits.get(change) == best]


def _merit(kinds: Kinds, edit: Edit, contradiction: float, likeness: float) -> float:
    merit = contradiction + likeness / 2 - _COST_OF_A_WORD * len(f"{edit.before} {edit.after}".split())
    return merit + _WORTH_OF_A_KIND if kinds.of(edit) else merit


def fill_key_edits(work: Work, pairs: Sequence[Pair], progress: Progress) -> None:
    """Find and store the edits of pairs that have not been looked at. "" means that no small change explains one."""
    waiting = [pair for pair in pairs if pair.edit is None]
    for start in range(0, len(waiting), _STEP):
        progress.update("finding edits", start, len(waiting))
        step = waiting[start : start + _STEP]
        for pair, edit in zip(step, key_edits(work, [pair.texts for pair in step]), strict=True):
            pair.edit = str(edit or "")
        save_edits(work.session, step)
