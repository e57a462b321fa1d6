"""Names for groups of edits: from a language model, one narrow question at a time, or from the edits themselves."""

import random
from collections import Counter
from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.categorizing.grouping import Group, edit_of
from multimon_core.pairs.curation import MAX_NAME
from multimon_core.pairs.replies import name_and_description
from multimon_core.text.chat import Request

# A small model's answer swings with the edits that it is shown, so it is asked several times.
_OPINIONS = 5
_EDITS_SHOWN = 5


def name_by_edits(groups: Sequence[Group]) -> None:
    for group in groups:
        if group.edits[0].swap:
            group.name, group.description = "word order", f"Two words trade places, as in {group.summary(4)}."
        else:
            group.name = group.summary(2) if len(group.summary(2)) <= 32 else group.summary(1)[:40]
            group.description = f"The texts differ by an edit such as {group.summary(6)}."


def name_by_model(work: Work, groups: Sequence[Group]) -> None:
    """The commonest answer that no larger group has taken wins.

    A group with no usable answer keeps the name that it has.
    """
    groups = [group for group in groups if not group.edits[0].swap]
    template, model, seed = work.template("name_group"), work.models.language_model(), work.settings.seed
    questions = [
        (group, listing) for group in groups for listing in _listings(group, 1 if model.strong else _OPINIONS, seed)
    ]
    requests = [
        Request(template.fill(edits=listing), 600 if model.strong else 24, seed=seed) for _, listing in questions
    ]
    answers = list(map(name_and_description, work.replies.ask(template, requests, "naming categories")))
    unnamed = 0
    taken: set[str] = set()
    for group in groups:
        own = [answer for (asked, _), answer in zip(questions, answers, strict=True) if answer and asked is group]
        if not own:
            unnamed += 1
            continue
        names = _winners(Counter(name for name, _ in own), taken)
        taken.update(name.casefold() for name in names)
        descriptions = [next(description for name, description in own if name == winner) for winner in names]
        group.name, group.named_by = " / ".join(names)[:MAX_NAME], model.name
        group.description = f"{' '.join(dict.fromkeys(descriptions))} For example: {group.summary(4)}.".strip()
    if unnamed:
        work.progress.note(f"The language model gave no usable name for {unnamed} of {len(groups)} groups.")


def _winners(votes: Counter[str], taken: set[str]) -> list[str]:
    """The commonest name that no larger group has taken. A close vote means a mixed group, so the next joins it."""
    free = [name for name, _ in votes.most_common() if name.casefold() not in taken] or [votes.most_common(1)[0][0]]
    return free[: 2 if votes.total() > 2 and 3 * votes[free[0]] < 2 * votes.total() else 1]


def _listings(group: Group, count: int, seed: int) -> list[str]:
    """The commonest edits, and then those of pairs drawn at random."""
    rng, edits = random.Random(seed), [edit for pair in group.pairs if (edit := edit_of(pair))]
    samples = [group.edits, *(list(dict.fromkeys(rng.sample(edits, len(edits)))) for _ in range(count - 1))]
    return list(dict.fromkeys(Group(sample).summary(_EDITS_SHOWN, " / ") for sample in samples))
