"""Sorting a session's pairs into named categories."""

from collections.abc import Sequence
from typing import Any

from multimon_core.errors import InputError
from multimon_core.jobs.replies import OverBudget
from multimon_core.jobs.work import Work
from multimon_core.pairs.categorizing.grouping import Group, defining_edits, edit_of, group_by_edits, nearest_kinds
from multimon_core.pairs.categorizing.naming import name_by_edits, name_by_model
from multimon_core.pairs.categorizing.proposing import propose_groups
from multimon_core.pairs.key_edits import fill_key_edits
from multimon_core.pairs.queries import TOOL, Pair, has_pairs, select_pairs
from multimon_core.store.findings import CONTROL, FOUND, OTHER, PROBE, Finding, list_findings, regroup
from multimon_core.store.labels import REJECT

_LATE_GROUP_SIZE = 5


def categories_json(work: Work) -> list[dict[str, Any]]:
    return [finding.as_json() for finding in list_findings(work.session, TOOL) if finding.kind != CONTROL]


def require_pairs(work: Work) -> None:
    if not has_pairs(work.session):
        raise InputError(
            f"The session {work.session.name} has no pairs yet. Run `multimon scrape` or `multimon score` first."
        )


def categorize(work: Work) -> dict[str, Any]:
    require_pairs(work)
    sort_into_categories(work, with_model=work.settings.llm != "none")
    work.remember_language_model()
    return {"categories": categories_json(work)}


def sort_into_categories(work: Work, with_model: bool, only_other: bool = False) -> None:
    """What the analyst named, muted or moved stays as it is. Nothing changes until every reply is in.

    With `only_other` every category stays, and new ones are sought among the pairs that are in none.
    """
    if with_model:
        work.progress.update("loading the language model")
        work.models.language_model()
    findings = [finding for finding in list_findings(work.session, TOOL) if finding.kind == FOUND]
    pairs = list(select_pairs(work.session, "coalesce(f.kind, '') NOT IN (?, ?)", [CONTROL, PROBE]))
    fill_key_edits(work, pairs, work.progress)

    settled = {
        finding.id: _settled(finding, pairs) for finding in findings if finding.pinned or finding.muted or only_other
    }
    free = [pair for pair in pairs if not pair.pinned and pair.category_id not in settled]
    tokenizer = Group(
        name="same tokens", description="The tokenizer turns both texts into the same tokens.", named_by="multimon"
    )
    tokenizer.pairs = [pair for pair in free if "same-tokens" in pair.flags]
    free = _place(work, [pair for pair in free if "same-tokens" not in pair.flags], list(settled.values()))
    # Misses and rejects are sorted too, but they do not shape the categories.
    telling = [pair for pair in free if (pair.is_failure or pair.source == "scraped") and pair.label != REJECT]
    least = _LATE_GROUP_SIZE if only_other else 1
    try:
        groups = _new_groups(work, telling, list(settled.values()), with_model, least)
    except OverBudget:
        work.progress.note("--max-tokens is too small to categorize with the language model, so edits name the groups.")
        groups = _new_groups(work, telling, list(settled.values()), False, least)
    taken = {pair.id for group in (*groups, *settled.values()) for pair in group.pairs}
    rest = _place(work, [pair for pair in free if pair.id not in taken], groups)

    groups += [tokenizer] * bool(tokenizer.pairs)
    standing = [
        finding for finding in list_findings(work.session, TOOL) if finding.kind != FOUND or finding.id in settled
    ]
    _make_names_distinct(groups, [finding.name for finding in standing])
    regroup(
        work.session,
        TOOL,
        new=[(group.name, group.description, group.named_by, [pair.id for pair in group.pairs]) for group in groups],
        additions={finding_id: [pair.id for pair in group.pairs] for finding_id, group in settled.items()},
        other=[pair.id for pair in rest],
    )


def _settled(finding: Finding, pairs: Sequence[Pair]) -> Group:
    edits = defining_edits([pair for pair in pairs if pair.category_id == finding.id])
    return Group(edits, name=finding.name, description=finding.description, id=finding.id)


def _place(work: Work, pairs: list[Pair], groups: Sequence[Group]) -> list[Pair]:
    """Add each pair to the group that its edit belongs with. Returns those that fit none."""
    places = nearest_kinds(work, [group.edits for group in groups], [edit_of(pair) for pair in pairs])
    for pair, place in zip(pairs, places, strict=True):
        if place is not None:
            groups[place].pairs.append(pair)
    return [pair for pair, place in zip(pairs, places, strict=True) if place is None]


def _new_groups(work: Work, pairs: list[Pair], settled: list[Group], with_model: bool, least: int) -> list[Group]:
    if len(pairs) < least:
        return []
    if with_model and work.models.language_model().strong:
        if (proposed := propose_groups(work, pairs, settled)) is not None:
            return [group for group in proposed if len(group.pairs) >= least]
        work.progress.note("The language model proposed no usable categories, so pairs are grouped by their edits.")
    groups = [group for group in group_by_edits(work, pairs) if len(group.pairs) >= least]
    name_by_edits(groups)
    if with_model:
        name_by_model(work, groups)
    return groups


def _make_names_distinct(groups: Sequence[Group], reserved: Sequence[str]) -> None:
    """A small model may call two groups "Location". Their edits then tell them apart."""
    taken = {name.casefold() for name in (*reserved, OTHER, CONTROL)}
    for number, group in enumerate(groups, 1):
        if group.name.casefold() in taken:
            group.name = f"{group.name} ({group.summary(1)[:30] or number})"
        while group.name.casefold() in taken:
            group.name += f" {number}"
        taken.add(group.name.casefold())
