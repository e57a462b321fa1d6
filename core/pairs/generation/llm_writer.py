"""New pairs from a language model. How it is asked, and how far its answers are trusted, depends on its strength."""

import itertools
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np

from multimon_core.english import SenseCheck
from multimon_core.errors import ModelError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, standing_category
from multimon_core.pairs.categorizing.grouping import defining_edits, edit_of, nearest_kinds
from multimon_core.pairs.categorizing.naming import shown
from multimon_core.pairs.categorizing.replies import text_pairs
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.drafts import is_new, load_filter, make_sense
from multimon_core.pairs.generation.writer import Batch, BatchPlan, Draft, Examples, GenerationState, allot
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.results import Stop
from multimon_core.pairs.scoring.key_edits import key_edits
from multimon_core.pairs.steering.state import Steering
from multimon_core.text.chat import Request
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH
from multimon_core.text.words import stems

# A request, with the category that it is for.
Order = tuple[int, Request]


class StrongPrompting:
    """One request for each category. The pairs are taken as they come."""

    template = "write_pairs"
    weight = 1.0
    cpu_batch_size = 24

    def __init__(self, work: Work) -> None:
        self._work = work

    def load(self) -> None:
        pass

    def orders(self, slots: Sequence[Examples], scenes: list[str], batch: Batch) -> list[Order]:
        by_id, rng, orders = {examples.category.id: examples for examples in slots}, batch.rng, []
        for category_id, count in Counter(examples.category.id for examples in slots).items():
            examples = by_id[category_id]
            fields = {
                "name": examples.category.name,
                "description": examples.category.description,
                "examples": "\n".join(map(shown, _best(examples, 6, batch.steering, rng))) or "(none yet)",
                "counter_examples": "".join(f"\n{shown(pair)}" for pair in examples.turned_down[:4]) or None,
                "scenes": "".join(f"\n{scene}" for scene in rng.sample(scenes, min(3, len(scenes)))) or None,
            }
            orders.append((category_id, self._request(batch, 600 + 80 * count, count=count, **fields)))
        return orders

    def screened(self, drafts: list[Draft], everything: Sequence[Examples]) -> list[Draft]:
        return drafts

    def _request(self, batch: Batch, most_tokens: int, **fields: object) -> Request:
        steering = batch.steering
        steered = {"topic": steering.text or None, "avoid": ", ".join(steering.avoided) or None}
        messages = self._work.template(self.template).fill(**fields, **steered)
        return Request(messages, most_tokens, 0.6 + 0.4 * steering.stray, batch.rng.getrandbits(31))


class SmallPrompting(StrongPrompting):
    """One narrow request for each pair, whose answer is checked. It is slow, so it gets the smaller share."""

    template = "write_pair"
    weight = 0.25
    cpu_batch_size = 16

    def __init__(self, work: Work, sense: SenseCheck) -> None:
        super().__init__(work)
        self._sense = sense

    def load(self) -> None:
        load_filter(self._work)

    def orders(self, slots: Sequence[Examples], scenes: list[str], batch: Batch) -> list[Order]:
        orders = []
        for examples in slots:
            category, example = examples.category, next(iter(_best(examples, 1, batch.steering, batch.rng)), None)
            edit = edit_of(example) if example else None
            hint = f"{edit.before} / {edit.after}" if edit else category.description
            fields = {
                "change": f"{category.name.partition(' (')[0]} ({hint})",
                "example": shown(example) if example else None,
                "counter_example": shown(batch.rng.choice(examples.turned_down[:8])) if examples.turned_down else None,
                "scene": scenes.pop() if scenes else None,
            }
            orders.append((category.id, self._request(batch, 48, **fields)))
        return orders

    def screened(self, drafts: list[Draft], everything: Sequence[Examples]) -> list[Draft]:
        drafts = [draft for draft in drafts if _worded_alike(*draft.texts)]
        if self._work.language.code == ENGLISH:
            # The model writes scenes of its own, whose words the corpus need not have put together.
            drafts = [draft for draft in drafts if not self._sense.objection(draft.texts, in_corpus_words=False)]
        sensible = make_sense(self._work, [draft.texts for draft in drafts])
        return _refiled(self._work, list(itertools.compress(drafts, sensible)), everything)


def _best(examples: Examples, count: int, steering: Steering, rng: random.Random) -> list[Pair]:
    """Kept pairs first. The further generation may stray, the more often an unlabelled failure stands in."""
    pairs = [*examples.kept, *examples.failures]
    luck = [
        rng.random() * (0.1 + steering.stray) + (1 - steering.stray if pair.label else 0) + (1 if pair.edit else 0)
        for pair in pairs
    ]
    return [pairs[position] for position in np.argsort(luck)[::-1][:count]]


def _worded_alike(first: str, second: str) -> bool:
    """A small model sometimes writes two unrelated captions, which is no attempt at a pair."""
    words, others = set(stems(first)), set(stems(second))
    return 2 * len(words & others) >= max(len(words), len(others))


def _refiled(work: Work, drafts: list[Draft], categories: Sequence[Examples]) -> list[Draft]:
    """A small model often changes something else than it was asked to. Such a pair counts where its edit belongs."""
    named = [one for one in categories if one.category.kind != CategoryKind.OTHER]
    kinds = [defining_edits([*one.kept, *one.failures]) for one in named]
    unknown = {one.category.id for one, kind in zip(named, kinds, strict=True) if not kind}
    edits = key_edits(work, [draft.texts for draft in drafts])
    places = nearest_kinds(work, kinds, [edit and edit.undirected() for edit in edits])
    other = standing_category(work.session, CategoryKind.OTHER)
    refiled = []
    for draft, edit, place in zip(drafts, edits, places, strict=True):
        category_id = other if place is None else named[place].category.id
        refiled.append(Draft(draft.texts, draft.category_id if draft.category_id in unknown else category_id, edit))
    return refiled


class ModelWriter:
    source = PairSource.LLM

    def __init__(self, work: Work, pool: CaptionPool, sense: SenseCheck, state: GenerationState) -> None:
        self._work, self._pool, self._sense, self._state = work, pool, sense, state

    @cached_property
    def _prompting(self) -> StrongPrompting:
        if self._work.models.language_model().strong:
            return StrongPrompting(self._work)
        return SmallPrompting(self._work, self._sense)

    @property
    def weight(self) -> float:
        """The model is not loaded before its first turn, so that other writers' pairs appear at once."""
        has_had_a_turn = self._state.tried.get(self.source) or self._state.empty_batches.get(self.source)
        return self._prompting.weight if has_had_a_turn else 1.0

    @property
    def cpu_batch_size(self) -> int:
        return self._prompting.cpu_batch_size

    @property
    def keeps_to_the_subject(self) -> bool:
        return self._work.models.language_model().strong

    def load(self) -> None:
        self._prompting.load()

    def write(self, batch: Batch) -> list[Draft]:
        work, state = self._work, self._state
        plan = state.plan or self._plan(batch)
        if not plan["orders"]:
            state.stopped = Stop.TOKENS
            return []
        state.plan = plan
        state.save(work)
        requests = [Request(**request) for _, request in plan["orders"]]
        # After a crash, the tries that came to nothing may have used up what the plan was to cost.
        requests = requests[: work.replies.affordable(requests)]
        replies = work.replies.ask(work.template(self._prompting.template), requests)
        written = [
            Draft(texts, category_id)
            for (category_id, _), reply in zip(plan["orders"], replies, strict=False)
            for texts in text_pairs(reply)
        ]
        allowed = {examples.category.id for examples in batch.wanted}
        if batch.takes_others:
            allowed.add(standing_category(work.session, CategoryKind.OTHER))
        drafts = self._prompting.screened(written, batch.everything)
        drafts = [draft for draft in drafts if draft.category_id in allowed and is_new(work, draft.texts)]
        for category_id, slots in (Counter(plan["slots"]) - Counter(draft.category_id for draft in drafts)).items():
            state.wasted[str(category_id)] = state.wasted.get(str(category_id), 0) + slots
        return drafts

    def settle(self, stored: Sequence[Texts]) -> None:
        self._state.plan = None

    def run_dry(self, alone: bool) -> None:
        if not alone:
            self._work.progress.note(
                "The language model has stopped writing usable new pairs, so edits carry on alone."
            )
        elif not self._state.tried[self.source]:
            # Resumed, the model gets its tries again.
            replace(self._state, steering=None, empty_batches={}).save(self._work)
            raise ModelError(
                "The language model wrote no usable pair. Read its replies with `multimon calls`, or try another."
            )

    def _plan(self, batch: Batch) -> BatchPlan:
        """It has only as many orders as the budget of tokens allows."""
        named = [examples for examples in batch.wanted if examples.category.kind != CategoryKind.OTHER]
        by_id = {examples.category.id: examples for examples in named or batch.wanted}
        wasted = {int(category_id): slots for category_id, slots in self._state.wasted.items()}
        slots = allot([examples.category for examples in by_id.values()], batch.size, wasted, batch.rng)
        luck = np.random.default_rng(batch.rng.getrandbits(32))
        scenes = self._pool.scenes(4 * len(slots), batch.steering.stray, luck)
        batch.rng.shuffle(scenes)
        orders = self._prompting.orders([by_id[category_id] for category_id in slots], scenes, batch)
        affordable = self._work.replies.affordable([request for _, request in orders])
        stored = [(category_id, asdict(request)) for category_id, request in orders[:affordable]]
        return {"steering": asdict(batch.steering), "slots": slots, "orders": stored}
