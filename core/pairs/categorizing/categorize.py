"""Sorting a session's pairs into named categories."""

from collections.abc import Sequence

from multimon_core.english import kind_name_of
from multimon_core.jobs.replies import OverBudget
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category, CategoryKind, NewCategory, list_categories, regroup
from multimon_core.pairs.categorizing.grouping import (
    EditGroup,
    defining_edits,
    edit_of,
    group_by_edits,
    nearest_kinds,
)
from multimon_core.pairs.categorizing.naming import name_groups, propose_groups
from multimon_core.pairs.kinds import Kinds
from multimon_core.pairs.pair import Flag, Pair, PairSource
from multimon_core.pairs.queries import pairs_to_sort
from multimon_core.pairs.scoring.key_edits import fill_key_edits
from multimon_core.store.cases import Label

_LATE_GROUP_SIZE = 5


def sort_into_categories(work: Work, with_model: bool, only_other: bool = False) -> None:
    """What the analyst named, muted or moved stays as it is. Nothing changes until every reply is in.

    With `only_other` every category stays, and new ones are sought among the pairs that are in none.
    """
    # Asked first, so that a wrong name for the model fails before any work is done.
    proposes = with_model and work.models.language_model_is_strong()
    findings = [finding for finding in list_categories(work.session) if finding.kind == CategoryKind.FOUND]
    # In a fixed order, so that a prompt that lists them stays the same as their figures change.
    findings.sort(key=lambda finding: finding.id)
    pairs = pairs_to_sort(work.session)
    fill_key_edits(work, pairs, work.progress)

    settled = {
        finding.id: _settled(finding, pairs) for finding in findings if finding.pinned or finding.muted or only_other
    }
    free = [pair for pair in pairs if not pair.pinned and pair.finding_id not in settled]
    tokenizer = EditGroup(
        name="same tokens", description="The tokenizer turns both texts into the same tokens.", named_by="multimon"
    )
    tokenizer.pairs = [pair for pair in free if Flag.SAME_TOKENS in pair.flags]
    free = _place(work, [pair for pair in free if Flag.SAME_TOKENS not in pair.flags], list(settled.values()))
    # Misses and rejects are sorted too, but they do not shape the categories.
    telling = [
        pair for pair in free if (pair.is_failure or pair.source == PairSource.SCRAPED) and pair.label != Label.REJECT
    ]
    least = _LATE_GROUP_SIZE if only_other else 1
    standing_groups = list(settled.values())
    try:
        groups = _proposed_groups(work, telling, standing_groups, least) if proposes else None
        if groups is None:
            groups = _groups_by_edits(work, telling, with_model, least)
    except OverBudget:
        work.progress.note("--max-tokens is too small to categorize with the language model, so edits name the groups.")
        groups = _groups_by_edits(work, telling, False, least)
    groups = _merge_twins(Kinds(work), groups, standing_groups)
    taken = {pair.id for group in (*groups, *settled.values()) for pair in group.pairs}
    rest = _place(work, [pair for pair in free if pair.id not in taken], groups)

    if tokenizer.pairs:
        groups.append(tokenizer)
    standing = [
        finding
        for finding in list_categories(work.session)
        if finding.kind != CategoryKind.FOUND or finding.id in settled
    ]
    _make_names_distinct(groups, [finding.name for finding in standing])
    regroup(
        work.session,
        new=[
            NewCategory(group.name, group.description, group.named_by, [pair.id for pair in group.pairs])
            for group in groups
        ],
        additions={finding_id: [pair.id for pair in group.pairs] for finding_id, group in settled.items()},
        other=[pair.id for pair in rest],
    )


def _settled(finding: Category, pairs: Sequence[Pair]) -> EditGroup:
    edits = defining_edits([pair for pair in pairs if pair.finding_id == finding.id])
    return EditGroup(edits, name=finding.name, description=finding.description, id=finding.id)


def _place(work: Work, pairs: list[Pair], groups: Sequence[EditGroup]) -> list[Pair]:
    """Add each pair to the group that its edit belongs with. Returns those that fit none."""
    places = nearest_kinds(work, [group.edits for group in groups], [edit_of(pair) for pair in pairs])
    for pair, place in zip(pairs, places, strict=True):
        if place is not None:
            groups[place].pairs.append(pair)
    return [pair for pair, place in zip(pairs, places, strict=True) if place is None]


def _proposed_groups(work: Work, pairs: list[Pair], settled: list[EditGroup], least: int) -> list[EditGroup] | None:
    if len(pairs) < least:
        return []
    work.progress.update("loading the language model")
    if (proposed := propose_groups(work, pairs, settled)) is not None:
        return [group for group in proposed if len(group.pairs) >= least]
    work.progress.note("The language model proposed no usable categories, so pairs are grouped by their edits.")
    return None


def _groups_by_edits(work: Work, pairs: list[Pair], with_model: bool, least: int) -> list[EditGroup]:
    kinds = Kinds(work)
    groups = [group for group in group_by_edits(work, kinds, pairs) if len(group.pairs) >= least]
    name_groups(work, kinds, [group for group in groups if not group.name], with_model)
    return groups


def _merge_twins(kinds: Kinds, groups: Sequence[EditGroup], settled: Sequence[EditGroup]) -> list[EditGroup]:
    """The groups that remain once each has joined a settled or larger one that is named for the same kind."""
    remaining: list[EditGroup] = []
    for group in groups:
        if twin := next((other for other in (*settled, *remaining) if _are_twins(kinds, group, other)), None):
            twin.pairs += group.pairs
            twin.edits += group.edits
        else:
            remaining.append(group)
    return remaining


def _are_twins(kinds: Kinds, group: EditGroup, other: EditGroup) -> bool:
    """An analyst may call left/right "Direction". Its edits then show that it is no twin of up/down."""
    if kind_name_of(group.name) != kind_name_of(other.name):
        return False
    kind, other_kind = kinds.main(group.edits), kinds.main(other.edits)
    if not (kind and other_kind and kind.is_sure and other_kind.is_sure):
        return True
    return kind_name_of(kind.name) == kind_name_of(other_kind.name)


def _make_names_distinct(groups: Sequence[EditGroup], reserved: Sequence[str]) -> None:
    """Where a name is taken by a category of another kind, an edit tells the two apart."""
    taken = {name.casefold() for name in (*reserved, CategoryKind.OTHER, CategoryKind.CONTROL)}
    for number, group in enumerate(groups, 1):
        if group.name.casefold() in taken:
            group.name = f"{group.name} ({group.summary(1)[:30] or number})"
        while group.name.casefold() in taken:
            group.name += f" {number}"
        taken.add(group.name.casefold())
