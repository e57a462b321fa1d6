"""New pairs from a language model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np

from multimon_core.errors import ModelError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, standing_category
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.drafts import is_new
from multimon_core.pairs.generation.effort import allot
from multimon_core.pairs.generation.prompting import SmallPrompting, StrongPrompting
from multimon_core.pairs.generation.sense import SenseCheck
from multimon_core.pairs.generation.writer import Batch, BatchPlan, Draft, GenerationState
from multimon_core.pairs.pair import PairSource, Texts
from multimon_core.pairs.replies import text_pairs
from multimon_core.pairs.results import Stop
from multimon_core.text.chat import Request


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
