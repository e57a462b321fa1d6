"""New pairs from a language model."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multimon_core.jobs.work import Work
from multimon_core.pairs.categorizing.grouping import defining_edits, edit_of, nearest_kinds
from multimon_core.pairs.categorizing.proposing import shown
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.effort import Category, Draft
from multimon_core.pairs.generation.nonsense import make_sense
from multimon_core.pairs.key_edits import key_edits
from multimon_core.pairs.queries import TOOL, Pair
from multimon_core.pairs.replies import text_pairs
from multimon_core.pairs.steering import Steering
from multimon_core.store.findings import OTHER, standing_finding
from multimon_core.text.chat import Request
from multimon_core.text.templates import Template
from multimon_core.text.words import stems

# A request, with the category that it is for.
Order = tuple[int, Request]


def writing_template(work: Work) -> Template:
    return work.template("write_pairs" if work.models.language_model().strong else "write_pair")


def plan_orders(
    work: Work, slots: Sequence[Category], steering: Steering, pool: CaptionPool, rng: random.Random
) -> list[Order]:
    """A small model gets one request a pair, and a strong one a request a category."""
    template = writing_template(work)
    scenes = pool.scenes(4 * len(slots), steering.stray, np.random.default_rng(rng.getrandbits(32)))
    rng.shuffle(scenes)
    steered = {"topic": steering.text or None, "avoid": ", ".join(steering.avoided) or None}
    temperature = 0.6 + 0.4 * steering.stray
    orders = []
    if work.models.language_model().strong:
        by_id = {category.finding.id: category for category in slots}
        for category_id, count in Counter(category.finding.id for category in slots).items():
            category = by_id[category_id]
            messages = template.fill(
                name=category.finding.name,
                description=category.finding.description,
                examples="\n".join(map(shown, _examples(category, 6, steering, rng))) or "(none yet)",
                counter_examples="".join(f"\n{shown(pair)}" for pair in category.turned_down[:4]) or None,
                scenes="".join(f"\n{scene}" for scene in rng.sample(scenes, min(3, len(scenes)))) or None,
                count=count,
                **steered,
            )
            orders.append((category_id, Request(messages, 600 + 80 * count, temperature, rng.getrandbits(31))))
        return orders
    for category in slots:
        example = next(iter(_examples(category, 1, steering, rng)), None)
        edit = edit_of(example) if example else None
        hint = f"{edit.before} / {edit.after}" if edit else category.finding.description
        messages = template.fill(
            change=f"{category.finding.name.partition(' (')[0]} ({hint})",
            example=shown(example) if example else None,
            counter_example=shown(rng.choice(category.turned_down[:8])) if category.turned_down else None,
            scene=scenes.pop() if scenes else None,
            **steered,
        )
        orders.append((category.finding.id, Request(messages, 48, temperature, rng.getrandbits(31))))
    return orders


def _examples(category: Category, count: int, steering: Steering, rng: random.Random) -> list[Pair]:
    """Kept pairs first. The further generation may stray, the more often an unlabelled failure stands in."""
    pairs = [*category.kept, *category.failures]
    luck = [
        rng.random() * (0.1 + steering.stray) + (1 - steering.stray) * bool(pair.label) + bool(pair.edit)
        for pair in pairs
    ]
    return [pairs[position] for position in np.argsort(luck)[::-1][:count]]


def write_pairs(work: Work, orders: Sequence[Order], everything: Sequence[Category]) -> list[Draft]:
    replies = work.replies.ask(writing_template(work), [request for _, request in orders])
    drafts = [
        Draft(texts, category_id)
        for (category_id, _), reply in zip(orders, replies, strict=True)
        for texts in text_pairs(reply)
    ]
    if work.models.language_model().strong:
        return drafts
    drafts = [draft for draft in drafts if _worded_alike(*draft.texts)]
    drafts = [
        draft
        for draft, sensible in zip(drafts, make_sense(work, [draft.texts for draft in drafts]), strict=True)
        if sensible
    ]
    return _refiled(work, drafts, everything)


def _worded_alike(first: str, second: str) -> bool:
    """A small model sometimes writes two unrelated captions, which is no attempt at a pair."""
    words, others = set(stems(first)), set(stems(second))
    return 2 * len(words & others) >= max(len(words), len(others))


def _refiled(work: Work, drafts: list[Draft], categories: Sequence[Category]) -> list[Draft]:
    """A small model often changes something else than it was asked to. Such a pair counts where its edit belongs."""
    named = [category for category in categories if category.finding.kind != OTHER]
    kinds = [defining_edits([*category.kept, *category.failures]) for category in named]
    unknown = {category.finding.id for category, kind in zip(named, kinds, strict=True) if not kind}
    edits = key_edits(work, [draft.texts for draft in drafts])
    places = nearest_kinds(work, kinds, [edit and edit.undirected() for edit in edits])
    other = standing_finding(work.session, TOOL, OTHER)
    return [
        replace(
            draft,
            edit=edit,
            category_id=draft.category_id
            if draft.category_id in unknown
            else other
            if place is None
            else named[place].finding.id,
        )
        for draft, edit, place in zip(drafts, edits, places, strict=True)
    ]
