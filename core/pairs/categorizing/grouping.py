"""Grouping pairs by their key edits: red/blue lies near green/yellow, and far from up/down."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.jobs.work import Work
from multimon_core.pairs.domain import pair_vectors
from multimon_core.pairs.pair import Pair, Source
from multimon_core.store.cases import Label
from multimon_core.text.edits import Edit

MOST_GROUPS = 12
_FEWEST_GROUPS = 5
_MOST_EDITS = 3000
# The mean cosine at which edits are of one kind.
SAME_KIND = 0.58


@dataclass
class Group:
    """A category in the making, or with `id` one that stands already."""

    edits: list[Edit] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    name: str = ""
    description: str = ""
    named_by: str = "edits"
    id: int | None = None

    def summary(self, most: int, slash: str = "/") -> str:
        return ", ".join(f"{edit.before}{slash}{edit.after}" for edit in self.edits[:most])


def edit_of(pair: Pair) -> Edit | None:
    return Edit.parse(pair.edit).undirected() if pair.edit else None


def common_edits(pairs: Sequence[Pair], most: int | None = None) -> list[Edit]:
    return [edit for edit, _ in Counter(filter(None, map(edit_of, pairs))).most_common(most)]


def defining_edits(pairs: Sequence[Pair]) -> list[Edit]:
    """The edits that say what a category is. If generated ones counted, each near miss would let in the next."""
    return common_edits(
        [
            pair
            for pair in pairs
            if pair.source not in (Source.LLM, Source.EDITS) or pair.label == Label.KEEP or pair.pinned
        ]
    ) or common_edits(pairs)


def edit_vectors(work: Work, edits: Sequence[Edit]) -> Vectors:
    # What a swap alters is the order, whichever words it moves.
    return unit_rows(
        pair_vectors(work, [("word order",) * 2 if edit.swap else (edit.before, edit.after) for edit in edits])
    )


def group_by_edits(work: Work, pairs: Sequence[Pair]) -> list[Group]:
    """The largest groups, largest first, each with its commonest edits first. Stragglers are in none."""
    edits = common_edits(pairs, _MOST_EDITS)
    labels = [0] * len(edits)
    if len(edits) > 1:
        clustering = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=1 - SAME_KIND)
        labels = clustering.fit_predict(edit_vectors(work, edits)).tolist()
    groups = {label: Group() for label in labels}
    group_of = {edit: groups[label] for edit, label in zip(edits, labels, strict=True)}
    for edit, group in group_of.items():
        group.edits.append(edit)
    for pair in pairs:
        if (key := edit_of(pair)) in group_of:
            group_of[key].pairs.append(pair)
    ranked = sorted(groups.values(), key=lambda group: -len(group.pairs))[:MOST_GROUPS]
    least = 3 if len(pairs) >= 60 else 2
    return [group for rank, group in enumerate(ranked) if rank < _FEWEST_GROUPS or len(group.pairs) >= least]


def nearest_kinds(work: Work, kinds: Sequence[Sequence[Edit]], edits: Sequence[Edit | None]) -> list[int | None]:
    """For each edit, the position of the kind that holds it or is like it, if any is."""
    holder: dict[Edit | None, int] = {
        edit: position for position, kind in reversed(list(enumerate(kinds))) for edit in kind
    }
    unplaced = [edit for edit in dict.fromkeys(edits) if edit and edit not in holder]
    known = [position for position, kind in enumerate(kinds) if kind]
    if unplaced and known:
        centres = np.stack([edit_vectors(work, kinds[position][:100]).mean(axis=0) for position in known])
        likeness = edit_vectors(work, unplaced) @ centres.T
        for edit, row in zip(unplaced, likeness, strict=True):
            if row.max() >= SAME_KIND:
                holder[edit] = known[row.argmax()]
    return [holder.get(edit) for edit in edits]
