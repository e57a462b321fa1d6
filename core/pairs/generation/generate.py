"""Writing, scoring and storing new pairs, a batch at a time, under steering that may change as it runs."""

import math
import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from multimon_core.compute.stats import wilson
from multimon_core.errors import InputError, ModelError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categorizing.categorize import categories_json, require_pairs, sort_into_categories
from multimon_core.pairs.generation.budget import Budget, Deadline, TimeUp
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.drafts import controls_for, is_new, score_drafts, wanted_drafts
from multimon_core.pairs.generation.edit_writer import EditWriter
from multimon_core.pairs.generation.effort import Category, Draft, allot
from multimon_core.pairs.generation.llm_writer import plan_orders, write_pairs
from multimon_core.pairs.key_edits import fill_key_edits
from multimon_core.pairs.queries import TOOL, save_pairs, select_pairs
from multimon_core.pairs.scoring import ON_DOMAIN, warm_up
from multimon_core.pairs.session_models import adopt_models
from multimon_core.pairs.steering import Steering, remember_text, save_batch
from multimon_core.store.findings import (
    CONTROL,
    OTHER,
    VISUAL,
    find_finding,
    list_findings,
    rehome_orphans,
    standing_finding,
)
from multimon_core.text.chat import Request

DEFAULT_COUNT = 300
_EMPTY_BATCHES_TO_GIVE_UP = 3
_FEWEST_CONTROLS, _MOST_CONTROLS = 10, 60


def _none() -> dict[str, int]:
    return {"edits": 0, "llm": 0}


@dataclass
class _State:
    """All that a resumed job needs. It is saved in the same transaction as each batch."""

    batch: int = 0
    seconds: float = 0.0
    controls: int = 0
    tried: dict[str, int] = field(default_factory=_none)
    empty_batches: dict[str, int] = field(default_factory=_none)
    wasted: dict[str, int] = field(default_factory=dict)
    # The requests of the batch in hand: asked again after a crash, they find their stored replies.
    plan: dict[str, Any] | None = None
    stopped: str = ""
    steering: dict[str, Any] | None = None
    editor: dict[str, Any] = field(default_factory=dict)


def check_options(work: Work, source: str, count: int, max_tokens: int, max_seconds: float) -> Budget:
    if source not in ("llm", "edits", "both"):
        raise InputError(f"There is no source {source}. Use llm, edits or both.")
    if source == "llm" and work.settings.llm == "none":
        raise InputError("--source llm needs a language model. Name one with --llm, or use --source edits.")
    return Budget(count, max_tokens, max_seconds)


def generate(
    work: Work,
    steer: str = "",
    avoid: str = "",
    stray: float = 0.5,
    count: int = DEFAULT_COUNT,
    category: Sequence[str] = (),
    source: str = "both",
    max_tokens: int = 0,
    max_seconds: float = 0,
    judged: bool | None = None,
) -> dict[str, Any]:
    """With a count of 0 and no other budget, it runs until it is cancelled or nothing new is left."""
    budget = check_options(work, source, count, max_tokens, max_seconds)
    steering, work.replies.max_tokens = Steering(steer, avoid, stray), budget.tokens
    require_pairs(work)
    only = {find_finding(work.session, TOOL, wanted).id for wanted in category}
    work.progress.update("loading models")
    adopt_models(work)
    if work.settings.llm == "none":
        source, judged = "edits", False
    if not any(finding.kind not in (CONTROL, VISUAL) for finding in list_findings(work.session, TOOL)):
        sort_into_categories(work, with_model=source != "edits")
    generation = _Generation(work, steering, budget, source, only, source != "edits" if judged is None else judged)
    stopped = generation.run()

    pairs = list(select_pairs(work.session, "job_id = ? AND source IN ('llm', 'edits')", [work.job_id]))
    controls = [pair for pair in pairs if pair.is_control]
    work.remember_language_model()
    return {
        "pairs": [pair.as_json() for pair in pairs if not pair.is_control],
        "categories": categories_json(work),
        "control": wilson(sum(pair.is_failure for pair in controls), len(controls)),
        "stopped": stopped,
    }


class _Generation:
    def __init__(
        self, work: Work, steering: Steering, budget: Budget, source: str, only: set[int], judged: bool
    ) -> None:
        self._deadline = Deadline(work.progress)
        work = replace(work, progress=self._deadline)
        self._work, self._first_steering, self._budget, self._only, self._judged = work, steering, budget, only, judged
        self._sources = ("edits", "llm") if source == "both" else (source,)
        self._state = _State(**work.checkpoint("generate") or {})
        self._pool = CaptionPool(work)
        self._editor = EditWriter(work, self._pool, self._state.editor)
        self._on_cpu = work.models.device().type == "cpu"

    def run(self) -> str:
        """Returns why it stopped."""
        state, budget = self._state, self._budget
        while not state.stopped:
            tried = sum(state.tried.values())
            self._work.progress.update("generating", tried, budget.pairs)
            sources = [source for source in self._sources if state.empty_batches[source] < _EMPTY_BATCHES_TO_GIVE_UP]
            if budget.pairs and tried >= budget.pairs:
                state.stopped = "pairs"
            elif budget.seconds and state.seconds >= budget.seconds:
                state.stopped = "time"
            elif not sources:
                self._give_up(tried)
            else:
                try:
                    self._run_batch(*self._next_batch(sources, tried))
                except TimeUp:
                    state.stopped = "time"
        self._work.save_checkpoint("generate", asdict(state))
        return state.stopped

    def _give_up(self, tried: int) -> None:
        if self._sources == ("llm",) and not tried:
            # Resumed, the model gets its tries again.
            self._work.save_checkpoint("generate", asdict(replace(self._state, steering=None, empty_batches=_none())))
            raise ModelError(
                "The language model wrote no usable pair. Read its replies with `multimon calls`, or try another."
            )
        self._work.progress.note(
            f"Nothing new is left to write after {tried:,} pairs. Change the steering, or scrape more."
        )
        self._state.stopped = "exhausted"

    def _next_batch(self, sources: Sequence[str], tried: int) -> tuple[str, int]:
        """Edits go first, since they answer at once. A small model is slow, so it gets the smaller share."""
        state = self._state
        left = self._budget.pairs - tried if self._budget.pairs else math.inf
        if state.plan:
            return "llm", int(min(left, 1000))
        share = {source: 1 / len(sources) for source in sources}
        if (
            len(sources) > 1
            and (state.tried["llm"] or state.empty_batches["llm"])
            and not self._work.models.language_model().strong
        ):
            share = {"edits": 0.8, "llm": 0.2}
        source = min(sources, key=lambda source: state.tried[source] / share[source])
        if self._budget.pairs and len(sources) > 1:
            left = min(left, max(1, math.ceil(self._budget.pairs * share[source]) - state.tried[source]))
        usual = 96 if not self._on_cpu else 24 if source == "edits" or self._work.models.language_model().strong else 16
        return source, int(min(left, usual))

    def _run_batch(self, source: str, size: int) -> None:
        work, state = self._work, self._state
        steering = Steering(
            **(state.plan["steering"] if state.plan else asdict(self._first_steering) | work.controls())
        )
        if asdict(steering) != state.steering:
            # A source that had run dry may have plenty for the new steering.
            state.steering, state.empty_batches = asdict(steering), _none()
        everything, wanted = self._categories()
        self._pool.steer(
            steering, sorted((pair for category in everything for pair in category.kept), key=lambda pair: -pair.id)
        )
        rng = random.Random(
            f"{work.settings.seed} {state.batch} {sum(category.finding.tally.size for category in everything)}"
        )
        work.progress.update("generating", sum(state.tried.values()), self._budget.pairs)
        if self._budget.seconds:
            self._load(source, steering)
        started = time.monotonic()
        with self._deadline.within(self._budget.seconds - state.seconds if self._budget.seconds else math.inf):
            if source == "edits":
                drafts = self._editor.write(wanted, size, steering, rng)
            else:
                drafts = self._from_model(size, steering, everything, wanted, rng)
            drafts = wanted_drafts(work, drafts, steering)[:size]
            pairs = score_drafts(work, drafts, source, steering.text, self._judged)
            due = min(_MOST_CONTROLS, _FEWEST_CONTROLS + sum(state.tried.values()) // 10) - state.controls
            controls = controls_for(work, pairs[: max(due, 0)], steering.text, rng)

        state.editor = self._editor.settle([pair.texts for pair in pairs])
        state.batch, state.plan = state.batch + 1, None
        state.tried[source] += len(pairs)
        state.controls += len(controls)
        state.empty_batches[source] = 0 if pairs else state.empty_batches[source] + 1
        state.seconds += time.monotonic() - started
        with work.session.change():
            save_pairs(work.session, pairs + controls)
            rehome_orphans(work.session)
            if pairs:
                on_domain = sum((pair.on_domain or 0) >= ON_DOMAIN for pair in pairs)
                save_batch(work.session, steering.text, len(pairs), sum(pair.is_failure for pair in pairs), on_domain)
                remember_text(work.session, steering.text)
                work.session.record("steering", **asdict(steering))
            work.save_checkpoint("generate", asdict(state))
        if source == "llm" and state.empty_batches[source] == _EMPTY_BATCHES_TO_GIVE_UP and len(self._sources) > 1:
            work.progress.note("The language model has stopped writing usable new pairs, so edits carry on alone.")

    def _load(self, source: str, steering: Steering) -> None:
        """Loading cannot be cut short, so it is no part of a budget of time."""
        warm_up(self._work)
        if self._work.settings.fluency != "none" and (
            source == "edits" or not self._work.models.language_model().strong
        ):
            self._work.models.fluency()
        if source == "llm" or (self._judged and steering.text):
            self._work.models.language_model()

    def _categories(self) -> tuple[list[Category], list[Category]]:
        """All of them, and those to write for. Read afresh for each batch, as the analyst labels and mutes."""
        session = self._work.session
        everything = [
            Category.read(session, finding)
            for finding in list_findings(session, TOOL)
            if finding.kind not in (CONTROL, VISUAL)
        ]
        wanted = [c for c in everything if (c.finding.id in self._only if self._only else not c.finding.muted)]
        if not wanted:
            raise InputError("There is no category to write for. Unmute one, or name one with --category.")
        examples = [pair for category in wanted for pair in (*category.kept, *category.failures)]
        fill_key_edits(self._work, examples, self._work.background if self._state.batch else self._work.progress)
        return everything, wanted

    def _from_model(
        self,
        size: int,
        steering: Steering,
        everything: list[Category],
        wanted: list[Category],
        rng: random.Random,
    ) -> list[Draft]:
        work, state = self._work, self._state
        if state.plan is None:
            by_id = {c.finding.id: c for c in wanted if c.finding.kind != OTHER} or {c.finding.id: c for c in wanted}
            wasted = {int(category_id): slots for category_id, slots in state.wasted.items()}
            slots = allot([category.finding for category in by_id.values()], size, wasted, rng)
            orders = plan_orders(work, [by_id[category_id] for category_id in slots], steering, self._pool, rng)
            orders = orders[: work.replies.affordable([request for _, request in orders])]
            if not orders:
                state.stopped = "tokens"
                return []
            state.plan = {
                "steering": asdict(steering),
                "slots": slots,
                "orders": [(id_, asdict(request)) for id_, request in orders],
            }
            work.save_checkpoint("generate", asdict(state))
        written = write_pairs(work, [(id_, Request(**request)) for id_, request in state.plan["orders"]], everything)
        allowed = {category.finding.id for category in wanted}
        if not self._only and not any(c.finding.kind == OTHER and c.finding.muted for c in everything):
            allowed.add(standing_finding(work.session, TOOL, OTHER))
        drafts = [draft for draft in written if draft.category_id in allowed and is_new(work, draft.texts)]
        for category_id, slots_left in (
            Counter(state.plan["slots"]) - Counter(draft.category_id for draft in drafts)
        ).items():
            state.wasted[str(category_id)] = state.wasted.get(str(category_id), 0) + slots_left
        return drafts
