"""Categories from a strong language model, which reads a varied sample and proposes freely."""

import random
from collections import defaultdict
from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.categorizing.grouping import MOST_GROUPS, EditGroup, by_size, common_edits, edit_of
from multimon_core.pairs.categorizing.replies import json_items, one_line
from multimon_core.pairs.labelling.curation import MAX_NAME
from multimon_core.pairs.pair import Pair
from multimon_core.text.chat import Request

_SAMPLE = 100
_PAIRS_A_CALL = 30
_MOST_ASSIGNED = 1500


def shown(pair: Pair) -> str:
    """A pair as a prompt shows it."""
    return " / ".join(" ".join(text.split())[:300] for text in pair.texts)


def propose_groups(work: Work, pairs: Sequence[Pair], settled: Sequence[EditGroup]) -> list[EditGroup] | None:
    """New groups with their pairs; pairs that fit a `settled` group are added to it.

    None if the replies were unusable.
    """
    # Pairs with one key edit differ in one way, so the model is shown one of them.
    by_edit: defaultdict[object, list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_edit[edit_of(pair) or pair.id].append(pair)
    bundles = sorted(by_edit.values(), key=len, reverse=True)[:_MOST_ASSIGNED]
    sample = random.Random(work.settings.seed).sample(bundles, min(_SAMPLE, len(bundles)))
    groups = {group.name.casefold(): group for group in settled}

    template = work.template("propose_categories")
    listing = "\n".join(shown(bundle[0]) for bundle in sample)
    messages = template.fill(
        pairs=listing, most=MOST_GROUPS, settled=", ".join(group.name for group in settled) or None
    )
    (reply,) = work.replies.ask(template, [Request(messages, 2000, seed=work.settings.seed)], "proposing categories")
    for item in list(json_items(reply))[:MOST_GROUPS]:
        name = one_line(item.get("name"))[:MAX_NAME]
        if name.strip(".") and name.casefold() != CategoryKind.OTHER:
            group = EditGroup(
                name=name,
                description=one_line(item.get("description"))[:600],
                named_by=work.models.language_model().name,
            )
            groups.setdefault(name.casefold(), group)
    if len(groups) == len(settled) or not _assign(work, bundles, groups):
        return None
    proposed = [group for group in groups.values() if group.id is None and group.pairs]
    for group in proposed:
        group.edits = common_edits(group.pairs)
    return by_size(proposed)


def _assign(work: Work, bundles: list[list[Pair]], groups: dict[str, EditGroup]) -> bool:
    template = work.template("assign_pairs")
    categories = "\n".join(f"- {group.name}: {group.description}" for group in groups.values())
    chunks = [
        dict(enumerate(bundles[start : start + _PAIRS_A_CALL], 1)) for start in range(0, len(bundles), _PAIRS_A_CALL)
    ]
    listings = ["\n".join(f"{number}. {shown(bundle[0])}" for number, bundle in chunk.items()) for chunk in chunks]
    requests = [
        Request(template.fill(categories=categories, pairs=listing), 2000, seed=work.settings.seed)
        for listing in listings
    ]
    assigned = False
    for chunk, reply in zip(chunks, work.replies.ask(template, requests, "sorting pairs"), strict=True):
        waiting = {str(number): bundle for number, bundle in chunk.items()}
        for item in json_items(reply):
            group = groups.get(one_line(item.get("category")).casefold())
            if group and (bundle := waiting.pop(str(item.get("pair")), None)):
                group.pairs += bundle
                assigned = True
    return assigned
