"""Where the categories' names come from.

A group of no known kind gets a plain noun, from the lexicon and the reference encoder or chosen by a language model.
A strong language model instead reads a varied sample, and proposes the groups and their names freely.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from multimon_core.english import nouns_above, property_names
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.categorizing.grouping import (
    MOST_GROUPS,
    EditGroup,
    by_size,
    common_edits,
    edit_of,
    edit_vectors,
)
from multimon_core.pairs.categorizing.replies import json_items, name_and_description, one_line
from multimon_core.pairs.labelling.curation import MAX_NAME
from multimon_core.pairs.pair import Pair
from multimon_core.text.chat import Request

_CANDIDATES = 4
_EDITS_SHOWN = 5
_EDITS_READ = 50
# In cosine: what a name gains if WordNet puts every edit of the group under it.
_WORTH_OF_WORDNET = 0.3
_SAMPLE = 100
_PAIRS_A_CALL = 30
_MOST_ASSIGNED = 1500


def name_groups(work: Work, groups: Sequence[EditGroup], with_model: bool) -> None:
    """The language model is loaded only if there is a group to name."""
    candidates = [_candidate_names(work, group) for group in groups]
    for group, names in zip(groups, candidates, strict=True):
        group.name = names[0]
        group.describe(f"The texts differ in the {group.name}.")
    if with_model and groups:
        _name_by_model(work, groups, candidates)


def _candidate_names(work: Work, group: EditGroup) -> list[str]:
    """The best first. The nouns above the group's words in WordNet compete with a bundled list of properties."""
    edits = group.edits[:_EDITS_READ]
    support = Counter(noun for edit in edits for noun in nouns_above(edit))
    names = list(dict.fromkeys([*support, *property_names()]))
    likeness = embed(work.models.reference(), names, work.background) @ edit_vectors(work, edits).mean(axis=0)
    merit = {
        name: alike + _WORTH_OF_WORDNET * support[name] / len(edits)
        for name, alike in zip(names, likeness.tolist(), strict=True)
    }
    return sorted(names, key=lambda name: -merit[name])[:_CANDIDATES]


def _name_by_model(work: Work, groups: Sequence[EditGroup], candidates: Sequence[list[str]]) -> None:
    """One short question a group. A small model must choose a candidate, since left to itself it guesses."""
    work.progress.update("loading the language model")
    template, model = work.template("name_group"), work.models.language_model()
    requests = [
        Request(
            template.fill(edits=group.summary(_EDITS_SHOWN, " / "), names=", ".join(names)),
            600 if model.strong else 24,
            seed=work.settings.seed,
        )
        for group, names in zip(groups, candidates, strict=True)
    ]
    unnamed = 0
    replies = work.replies.answers(template, requests, "naming categories")
    for group, names, reply in zip(groups, candidates, replies, strict=True):
        name, description = name_and_description(reply) or ("", "")
        if name.casefold() in names or (name and model.strong):
            group.name, group.named_by = name[:MAX_NAME].lower(), model.name
            group.describe(description or f"The texts differ in the {group.name}.")
        else:
            unnamed += 1
    if unnamed:
        work.progress.note(f"The language model gave no usable name for {unnamed} of {len(groups)} groups.")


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
