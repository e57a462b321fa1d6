"""The known kind of an edit whose words are in no list, from their likeness to the listed ones."""

from collections.abc import Sequence

import numpy as np

from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.text.contrasts import KnownKind, kind_called, words_by_kind
from multimon_core.text.edits import Edit
from multimon_core.text.relations import can_mean_the_same

# A phrase's likeness to a kind is its mean cosine with this many of the kind's nearest words.
_NEAREST = 3
# A wrong category misleads more than `other` does, so the best kind must also be well ahead of the next.
_LEAST_LIKENESS, _LEAST_LEAD = 0.44, 0.06


def guess_kinds(work: Work, edits: Sequence[Edit]) -> dict[Edit, KnownKind]:
    """For the edits whose two sides are both clearly like one kind."""
    edits = [edit for edit in edits if not can_mean_the_same(edit.before, edit.after)]
    if not edits:
        return {}
    reference, names = work.models.reference(), list(words_by_kind())
    phrases = embed(reference, [phrase for edit in edits for phrase in (edit.before, edit.after)], work.background)
    columns = []
    for name in names:
        cosines = phrases @ embed(reference, words_by_kind()[name], work.background).T
        likeness = np.sort(cosines, axis=1)[:, -_NEAREST:].mean(axis=1)
        columns.append(np.minimum(likeness[0::2], likeness[1::2]))
    guesses = {}
    for edit, row in zip(edits, np.stack(columns, axis=1), strict=True):
        second, best = np.sort(row)[-2:]
        if best >= _LEAST_LIKENESS and best - second >= _LEAST_LEAD:
            guesses[edit] = kind_called(names[row.argmax()])
    return guesses
