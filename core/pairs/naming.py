"""Names for groups of edits: from a language model, one narrow question a group, or from the edits themselves."""

from collections.abc import Sequence

from multimon_core.chat import Request
from multimon_core.pairs.grouping import Group
from multimon_core.pairs.replies import name_and_description
from multimon_core.work import Work


def name_by_edits(groups: Sequence[Group]) -> None:
    for group in groups:
        if group.edits[0].swap:
            group.name, group.description = "word order", f"Two words trade places, as in {group.summary(4)}."
        else:
            group.name = group.summary(2) if len(group.summary(2)) <= 32 else group.summary(1)
            group.description = f"The texts differ by an edit such as {group.summary(6)}."


def name_by_model(work: Work, groups: Sequence[Group]) -> None:
    """A group whose reply is unusable keeps the name that it has."""
    groups = [group for group in groups if not group.edits[0].swap]
    template = work.template("name_group")
    limit = 600 if work.language_model().strong else 28
    requests = [
        Request(template.fill(edits=group.summary(6, " / ")), limit, seed=work.settings.seed) for group in groups
    ]
    unnamed = 0
    for group, reply in zip(groups, work.ask(template, requests, "naming categories"), strict=True):
        if answer := name_and_description(reply):
            group.name, group.named_by = answer[0], work.language_model().name
            group.description = f"{answer[1]} For example: {group.summary(4)}.".strip()
        else:
            unnamed += 1
    if unnamed:
        work.progress.note(
            f"The language model gave no usable name for {unnamed} of {len(groups)} groups; their edits name them."
        )
