"""Grouping pairs by their key edits: by the known kind of an edit, or else by the likeness of its words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.english import KnownKind, can_mean_the_same, is_listed, kind_of, words_by_kind
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.steering.domain import pair_vectors
from multimon_core.store.cases import Label
from multimon_core.text.edits import Edit

# A phrase's likeness to a kind is its mean cosine with this many of the kind's nearest words.
_NEAREST = 3
# A wrong category misleads more than `other` does, so the best kind must also be well ahead of the next.
_LEAST_LIKENESS, _LEAST_LEAD = 0.44, 0.06
MOST_GROUPS = 12
_FEWEST_GROUPS = 5
# From this many pairs on, a group needs one more to stand.
_MANY_PAIRS = 60
_MOST_EDITS = 3000
# The mean cosine at which edits are of one kind.
SAME_KIND = 0.58


def guess_kinds(work: Work, edits: Sequence[Edit]) -> dict[Edit, KnownKind]:
    """For the edits whose two sides are both clearly like one kind."""
    edits = [edit for edit in edits if not can_mean_the_same(edit.before, edit.after)]
    if not edits:
        return {}
    reference, kinds = work.models.reference(), list(words_by_kind())
    phrases = embed(reference, [phrase for edit in edits for phrase in (edit.before, edit.after)], work.background)
    columns = []
    for kind in kinds:
        cosines = phrases @ embed(reference, words_by_kind()[kind], work.background).T
        likeness = np.sort(cosines, axis=1)[:, -_NEAREST:].mean(axis=1)
        columns.append(np.minimum(likeness[0::2], likeness[1::2]))
    guesses = {}
    for edit, row in zip(edits, np.stack(columns, axis=1), strict=True):
        second, best = np.sort(row)[-2:]
        if best >= _LEAST_LIKENESS and best - second >= _LEAST_LEAD:
            guesses[edit] = kinds[row.argmax()]
    return guesses


@dataclass
class EditGroup:
    """A category in the making, or with `id` one that stands already."""

    edits: list[Edit] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    name: str = ""
    description: str = ""
    named_by: str = "edits"
    id: int | None = None

    def summary(self, most: int, slash: str = "/") -> str:
        return ", ".join(f"{edit.before}{slash}{edit.after}" for edit in self.edits[:most])

    def describe(self, sentence: str) -> None:
        self.description = f"{sentence} For example: {self.summary(4)}."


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
            if pair.source not in (PairSource.LLM, PairSource.EDITS) or pair.label == Label.KEEP or pair.pinned
        ]
    ) or common_edits(pairs)


def edit_vectors(work: Work, edits: Sequence[Edit]) -> Vectors:
    # What a swap alters is the order, whichever words it moves.
    return unit_rows(
        pair_vectors(work, [("word order",) * 2 if edit.swap else (edit.before, edit.after) for edit in edits])
    )


def main_kind(edits: Sequence[Edit]) -> KnownKind | None:
    """The kind of more than half of the edits."""
    for kind, count in Counter(map(kind_of, edits)).most_common(1):
        if 2 * count > len(edits):
            return kind
    return None


def group_by_edits(work: Work, pairs: Sequence[Pair]) -> list[EditGroup]:
    """Largest first, each with its commonest edits first. Those of a known kind are named. Stragglers are in none."""
    # A known kind is no coincidence, so it needs one pair fewer than a cluster does.
    least = 3 if len(pairs) >= _MANY_PAIRS else 2
    pairs_of: defaultdict[Edit | None, list[Pair]] = defaultdict(list)
    for pair in pairs:
        pairs_of[edit_of(pair)].append(pair)

    def group_of(edits: list[Edit]) -> EditGroup:
        return EditGroup(edits, [pair for edit in edits for pair in pairs_of[edit]])

    edits = common_edits(pairs)
    kinds = {edit: kind for edit in edits if (kind := kind_of(edit)) and kind.is_listed}
    clusters = list(map(group_of, _clusters(work, [edit for edit in edits if edit not in kinds][:_MOST_EDITS])))
    kinds |= guess_kinds(work, [edit for cluster in clusters if len(cluster.pairs) < least for edit in cluster.edits])
    groups = []
    for kind in dict.fromkeys(kinds.values()):
        group = group_of([edit for edit in kinds if kinds[edit] == kind])
        group.name = kind.name
        group.describe(kind.description)
        # Left in `other`, a lone one/two would draw all that generation writes from it there too.
        if len(group.pairs) >= least - 1 or any(map(is_listed, group.edits)):
            groups.append(group)
    discovered = [group_of([edit for edit in cluster.edits if edit not in kinds]) for cluster in clusters]
    for group in by_size(discovered)[:MOST_GROUPS]:
        if len(group.pairs) >= least or (group.pairs and len(groups) < _FEWEST_GROUPS):
            groups.append(group)
    return by_size(groups)


def by_size(groups: Sequence[EditGroup]) -> list[EditGroup]:
    return sorted(groups, key=lambda group: -len(group.pairs))


def _clusters(work: Work, edits: Sequence[Edit]) -> list[list[Edit]]:
    """Edits that WordNet gives one name count as equal, however the reference encoder sees them."""
    labels = [0] * len(edits)
    if len(edits) > 1:
        vectors = edit_vectors(work, edits)
        distances = 1 - vectors @ vectors.T
        names = np.array([kind.name if (kind := kind_of(edit)) else "" for edit in edits])
        distances[(names[:, None] == names) & (names != "")] = 0
        clustering = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=1 - SAME_KIND
        )
        labels = clustering.fit_predict(distances.clip(min=0)).tolist()
    clusters: defaultdict[int, list[Edit]] = defaultdict(list)
    for edit, label in zip(edits, labels, strict=True):
        clusters[label].append(edit)
    return list(clusters.values())


def nearest_kinds(work: Work, kinds: Sequence[Sequence[Edit]], edits: Sequence[Edit | None]) -> list[int | None]:
    """For each edit, the position of the list that holds it, is mostly of its kind, or is like it, if any is."""
    holder: dict[Edit | None, int] = {
        edit: position for position, kind in reversed(list(enumerate(kinds))) for edit in kind
    }
    main_kinds = {position: main_kind(kind) for position, kind in enumerate(kinds) if kind}
    unplaced = [edit for edit in dict.fromkeys(edits) if edit and edit not in holder]
    if unplaced and main_kinds:
        centres = np.stack([edit_vectors(work, kinds[position][:100]).mean(axis=0) for position in main_kinds])
        for edit, row in zip(unplaced, edit_vectors(work, unplaced) @ centres.T, strict=True):
            likeness = dict(zip(main_kinds, row.tolist(), strict=True))
            if fitting := _fitting(kind_of(edit), main_kinds, likeness):
                holder[edit] = max(fitting, key=likeness.__getitem__)
    return [holder.get(edit) for edit in edits]


def _fitting(kind: KnownKind | None, main_kinds: dict[int, KnownKind | None], likeness: dict[int, float]) -> list[int]:
    """Likeness never files an edit of one known kind under another: left/right is no number."""
    if kind and (same := [position for position, main in main_kinds.items() if main == kind]):
        return same
    return [
        position
        for position, main in main_kinds.items()
        if likeness[position] >= SAME_KIND and not (kind and main and kind.is_listed and main.is_listed)
    ]
