"""Grouping pairs by their key edits: by an edit's sure kind, or else by the likeness of its words and of its slot."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from multimon_core.english import can_mean_the_same, words_by_kind
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.kinds import Kind, Kinds
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.store.cases import Label
from multimon_core.text.contrasts import clusters
from multimon_core.text.edits import Edit
from multimon_core.text.terms import Splitter

# A phrase's likeness to a kind is its mean cosine with this many of the kind's nearest words.
_NEAREST = 3
# A wrong category misleads more than `other` does, so the best kind must also be well ahead of the next.
_LEAST_LIKENESS, _LEAST_LEAD = 0.44, 0.06
MOST_GROUPS = 12
_MOST_CLUSTERS = 20
_FEWEST_GROUPS = 5
# From this many pairs on, a group needs one more to stand.
_MANY_PAIRS = 60
_MOST_EDITS = 3000
# The mean likeness at which edits are of one kind. It is the cosine of their words, and something for their slots.
_SAME_KIND, _WORTH_OF_A_SLOT, _SPREADS = 0.14, 0.7, 1.5
# The cosine from which an edit joins a category that stands, where its words alone must tell.
_JOINS = 0.3
# What likeness loses where the corpus or WordNet has the two edits apart.
_COST_OF_TWO_SETS = 0.15
_NEIGHBOURS, _PAIRS_READ = 2, 5


def _guess_kinds(work: Work, kinds: Kinds, edits: Sequence[Edit]) -> dict[Edit, Kind]:
    """For the English edits whose two sides are both clearly like one listed kind."""
    edits = [
        edit for edit in edits if kinds.in_the_lexicon_s_sense(edit) and not can_mean_the_same(edit.before, edit.after)
    ]
    if not edits:
        return {}
    reference, listed = work.models.reference(), list(words_by_kind())
    phrases = embed(reference, [phrase for edit in edits for phrase in (edit.before, edit.after)], work.background)
    columns = []
    for kind in listed:
        cosines = phrases @ embed(reference, words_by_kind()[kind], work.background).T
        likeness = np.sort(cosines, axis=1)[:, -_NEAREST:].mean(axis=1)
        columns.append(np.minimum(likeness[0::2], likeness[1::2]))
    guesses = {}
    for edit, row in zip(edits, np.stack(columns, axis=1), strict=True):
        second, best = np.sort(row)[-2:]
        if best >= _LEAST_LIKENESS and best - second >= _LEAST_LEAD:
            guesses[edit] = Kind(listed[row.argmax()].name, listed[row.argmax()].description)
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


def group_by_edits(work: Work, kinds: Kinds, pairs: Sequence[Pair]) -> list[EditGroup]:
    """Largest first, each with its commonest edits first. Those of a sure kind are named. Stragglers are in none."""
    # A sure kind is no coincidence, so it needs one pair fewer than a cluster does.
    least = 3 if len(pairs) >= _MANY_PAIRS else 2
    pairs_of: defaultdict[Edit | None, list[Pair]] = defaultdict(list)
    for pair in pairs:
        pairs_of[edit_of(pair)].append(pair)

    def group_of(edits: list[Edit]) -> EditGroup:
        return EditGroup(edits, [pair for edit in edits for pair in pairs_of[edit]])

    edits = common_edits(pairs)
    sure = {edit: kind for edit in edits if (kind := kinds.of(edit)) and kind.is_sure}
    unsure = {edit: pairs_of[edit] for edit in edits if edit not in sure}
    found = list(map(group_of, _clusters(kinds, unsure, {edit: pairs_of[edit] for edit in sure})))
    sure |= _guess_kinds(work, kinds, [edit for one in found if len(one.pairs) < least for edit in one.edits])
    groups = []
    for name, kind in {kind.name: kind for kind in sure.values()}.items():
        group = group_of([edit for edit in sure if sure[edit].name == name])
        group.name = name
        group.describe(kind.description)
        # Left in `other`, a lone one/two would draw all that generation writes from it there too.
        if len(group.pairs) >= least - 1 or any(map(kinds.is_known, group.edits)):
            groups.append(group)
    discovered = [group_of([edit for edit in cluster.edits if edit not in sure]) for cluster in found]
    for group in by_size(discovered)[:_MOST_CLUSTERS]:
        needed = 2 if all(map(kinds.usage.set_of, group.edits)) else least
        if len(group.pairs) >= needed or (group.pairs and len(groups) < _FEWEST_GROUPS):
            groups.append(group)
    return by_size(groups)


def by_size(groups: Sequence[EditGroup]) -> list[EditGroup]:
    return sorted(groups, key=lambda group: -len(group.pairs))


def _clusters(kinds: Kinds, pairs_of: dict[Edit, list[Pair]], others: dict[Edit, list[Pair]]) -> list[list[Edit]]:
    """Edits of one learned set, or of one name in WordNet, count as equal, however the reference encoder sees them."""
    edits = list(pairs_of)[:_MOST_EDITS]
    if len(edits) < 2:
        return [edits] if edits else []
    vectors = kinds.vectors(edits)
    splitter = kinds.usage.splitter
    neighbours = [_neighbours(splitter, edit, pairs) for edit, pairs in (pairs_of | others).items()]
    slots = TfidfVectorizer(analyzer=list).fit_transform(neighbours)[: len(edits)]
    same_slot = (slots @ slots.T).toarray()
    # A slot counts by how far it stands out, so one that all the edits share tells nothing.
    usual = same_slot[np.triu_indices(len(edits), 1)]
    likeness = vectors @ vectors.T + _WORTH_OF_A_SLOT * (same_slot - usual.mean() - _SPREADS * usual.std())
    names = np.array([kind.name if (kind := kinds.of(edit)) else "" for edit in edits])
    likeness[np.outer(names != "", names != "")] -= _COST_OF_TWO_SETS
    likeness[(names[:, None] == names) & (names != "")] = 1
    return _without_offshoots(kinds, [[edits[row] for row in rows] for rows in clusters(likeness, _SAME_KIND)])


def _without_offshoots(kinds: Kinds, found: list[list[Edit]]) -> list[list[Edit]]:
    """A cluster joins a larger one if most of its edits change a word that the larger one changes too."""

    def words_of(edit: Edit) -> set[str]:
        return {kinds.usage.plain(edit.before), kinds.usage.plain(edit.after)}

    remaining: list[tuple[list[Edit], set[str]]] = []
    for cluster in sorted(found, key=len, reverse=True):
        for larger, words in remaining[:_MOST_CLUSTERS]:
            if len(cluster) > 1 and 2 * sum(not words.isdisjoint(words_of(edit)) for edit in cluster) > len(cluster):
                larger += cluster
                break
        else:
            remaining.append((cluster, set().union(*map(words_of, cluster))))
    return [cluster for cluster, _ in remaining]


def _neighbours(splitter: Splitter, edit: Edit, pairs: Sequence[Pair]) -> list[str]:
    """The words around the edit's own, each with its distance."""
    found = []
    for text in (text for pair in pairs[:_PAIRS_READ] for text in pair.texts):
        terms = ["", *splitter.terms(text), ""]
        for own in filter(None, map(splitter.terms, (edit.before, edit.after))):
            for at in (at for at in range(len(terms)) if terms[at : at + len(own)] == own):
                sides = {"before": terms[:at][::-1], "after": terms[at + len(own) :]}
                found += [f"{side} {words[:end]}" for side, words in sides.items() for end in range(1, _NEIGHBOURS + 1)]
    return found or [str(edit)]


def nearest_kinds(work: Work, groups: Sequence[Sequence[Edit]], edits: Sequence[Edit | None]) -> list[int | None]:
    """For each edit, the position of the list that holds it, is mostly of its kind, or is like it, if any is."""
    holder: dict[Edit | None, int] = {
        edit: position for position, group in reversed(list(enumerate(groups))) for edit in group
    }
    unplaced = [edit for edit in dict.fromkeys(edits) if edit and edit not in holder]
    if unplaced and any(groups):
        kinds = Kinds(work)
        main_kinds = {position: kinds.main(group) for position, group in enumerate(groups) if group}
        centres = np.stack([kinds.vectors(groups[position][:100]).mean(axis=0) for position in main_kinds])
        for edit, row in zip(unplaced, kinds.vectors(unplaced) @ centres.T, strict=True):
            likeness = dict(zip(main_kinds, row.tolist(), strict=True))
            if fitting := _fitting(kinds.of(edit), main_kinds, likeness):
                holder[edit] = max(fitting, key=likeness.__getitem__)
    return [holder.get(edit) for edit in edits]


def _fitting(kind: Kind | None, main_kinds: dict[int, Kind | None], likeness: dict[int, float]) -> list[int]:
    """Likeness never files an edit of one sure kind under another: left/right is no number."""
    if kind and (same := [position for position, main in main_kinds.items() if main and main.name == kind.name]):
        return same
    return [
        position
        for position, main in main_kinds.items()
        if likeness[position] >= _JOINS and not (kind and main and kind.is_sure and main.is_sure)
    ]
