"""Where the categories' names come from.

A group of no sure kind gets a plain noun if the lexicon has one for most of its edits, or if a language model chooses
one. Otherwise its words are its name.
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
)
from multimon_core.pairs.categorizing.replies import json_items, name_and_description, one_line
from multimon_core.pairs.contrasts import corpus_contrasts
from multimon_core.pairs.kinds import Kinds
from multimon_core.pairs.labelling.curation import MAX_NAME
from multimon_core.pairs.pair import Pair
from multimon_core.text.chat import Request
from multimon_core.text.contrasts import name_from
from multimon_core.text.strings import shortened

_CANDIDATES = 4
_EDITS_SHOWN = 5
_EDITS_READ = 50
# In cosine: what a name gains if WordNet puts every edit of the group under it.
_WORTH_OF_WORDNET = 0.3
# The merit from which a noun is believed.
_SURE = 0.5
_SAMPLE = 100
_EDITS_COUNTED, _SETS_COUNTED, _MEANINGS_COUNTED = 40, 20, 6
_PAIRS_A_CALL = 30
_MOST_ASSIGNED = 1500


def name_groups(work: Work, kinds: Kinds, groups: Sequence[EditGroup], with_model: bool) -> None:
    """The language model is loaded only if there is a group to name. A small one is asked only in English."""
    merits = [_merits_of_nouns(work, kinds, group) if kinds.is_english else {} for group in groups]
    for group, merit in zip(groups, merits, strict=True):
        best = max(merit, key=merit.__getitem__, default="")
        if best and merit[best] >= _SURE:
            group.name = best
            group.describe(f"The texts differ in the {best}.")
        else:
            group.name = _name_from_words(kinds, group)
            group.describe("One text has one of these words where the other has another.")
    if with_model and groups and (kinds.is_english or work.models.language_model_is_strong()):
        _name_by_model(work, groups, [sorted(merit, key=merit.__getitem__)[::-1][:_CANDIDATES] for merit in merits])


def _name_from_words(kinds: Kinds, group: EditGroup) -> str:
    """The meanings that most of its pairs change, and of those the commonest in the corpus."""
    usage, changed = kinds.usage, Counter[str]()
    forms: dict[str, str] = {}
    for edit in filter(None, map(edit_of, group.pairs)):
        for phrase in (edit.before, edit.after):
            changed[forms.setdefault(usage.plain(phrase), phrase)] += 1
    words = sorted(changed, key=lambda word: (-changed[word], -usage.uses[word]))
    short = [word for word in words if len(usage.terms(word)) == 1]
    words = short if len(short) > 1 else words
    return shortened(name_from(words), MAX_NAME)


def _merits_of_nouns(work: Work, kinds: Kinds, group: EditGroup) -> dict[str, float]:
    """The nouns above the group's words in WordNet compete with a bundled list of properties."""
    edits = group.edits[:_EDITS_READ]
    support = Counter(noun for edit in edits if kinds.in_the_lexicon_s_sense(edit) for noun in nouns_above(edit))
    names = list(dict.fromkeys([*support, *property_names()]))
    phrases = [phrase for edit in edits for phrase in (edit.before, edit.after)]
    names_and_phrases = embed(work.models.reference(), [*names, *phrases], work.background)
    likeness = names_and_phrases[: len(names)] @ names_and_phrases[len(names) :].mean(axis=0)
    return {
        name: alike + _WORTH_OF_WORDNET * support[name] / len(edits)
        for name, alike in zip(names, likeness.tolist(), strict=True)
    }


def _name_by_model(work: Work, groups: Sequence[EditGroup], candidates: Sequence[list[str]]) -> None:
    """One short question a group. A small model must choose a candidate, since left to itself it guesses."""
    work.progress.update("loading the language model")
    template, model = work.template("name_group"), work.models.language_model()
    requests = [
        Request(
            template.fill(edits=group.summary(_EDITS_SHOWN, " / "), names=", ".join(names) or None),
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
        pairs=listing,
        edits=_counts_of_edits(bundles),
        contrasts=_counts_of_contrasts(work),
        most=MOST_GROUPS,
        settled=", ".join(group.name for group in settled) or None,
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


def _counts_of_edits(bundles: list[list[Pair]]) -> str | None:
    counted = [(edit, len(bundle)) for bundle in bundles[:_EDITS_COUNTED] if (edit := edit_of(bundle[0]))]
    return "; ".join(f"{edit.before} / {edit.after} ({count})" for edit, count in counted) or None


def _counts_of_contrasts(work: Work) -> str | None:
    sets = [
        (f"{found.column}: " if found.column else "")
        + " / ".join(f"{meaning.word} ({meaning.count})" for meaning in found.meanings[:_MEANINGS_COUNTED])
        for found in corpus_contrasts(work)[:_SETS_COUNTED]
    ]
    return "; ".join(sets) or None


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
