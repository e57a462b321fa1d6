"""Writing, scoring and storing new pairs, a batch at a time, under steering that may change as it runs."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from multimon_core.compute.garbage import collecting_rarely
from multimon_core.compute.stats import wilson
from multimon_core.compute.turn import own_time
from multimon_core.english import SenseCheck
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import (
    Category,
    CategoryKind,
    Counts,
    categories_json,
    control_json,
    find_category,
    list_categories,
    rehome_orphans,
)
from multimon_core.pairs.categorizing.categorize import sort_into_categories
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.drafts import controls_for, score_drafts, wanted_drafts
from multimon_core.pairs.generation.edit_writer import EditWriter
from multimon_core.pairs.generation.llm_writer import ModelWriter
from multimon_core.pairs.generation.writer import Batch, Draft, Examples, GenerationState, Writer
from multimon_core.pairs.jobs import GenerateArgs
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import examples_of, require_pairs, save_batch, save_pairs, written_by_job
from multimon_core.pairs.results import Coverage, PairsResult, Stop
from multimon_core.pairs.scoring.controls import start_on_things
from multimon_core.pairs.scoring.key_edits import fill_key_edits
from multimon_core.pairs.scoring.scores import ON_DOMAIN, adopt_models, warm_up
from multimon_core.pairs.scoring.severity import fill_severities
from multimon_core.pairs.steering.coverage import coverage_of, measure_coverage, save_coverage, shortage
from multimon_core.pairs.steering.state import BatchOutcome, Steering, remember_text
from multimon_core.progress import Progress
from multimon_core.text.languages import ENGLISH

# By `--source`. Edits go first, since they answer at once.
_WRITERS: dict[str, tuple[Callable[[Work, CaptionPool, SenseCheck, GenerationState], Writer], ...]] = {
    "both": (EditWriter, ModelWriter),
    "edits": (EditWriter,),
    "llm": (ModelWriter,),
}
_EMPTY_BATCHES_TO_GIVE_UP = 3
_FEWEST_CONTROLS, _MOST_CONTROLS = 10, 60
_GPU_BATCH_SIZE = 96
_MOST_EXAMPLES = 300
_PAIRS_WANTED_WITHOUT_A_COUNT = 100
# Some drafts do not read well, or repeat a pair that the session has.
_DRAFTS_FOR_A_PAIR = 1.5


class TimeUp(BaseException):
    """Like a cancel, it must pass through the libraries' handlers."""


class Deadline(Progress):
    """Ends the batch in hand when the time is up."""

    def __init__(self, outer: Progress) -> None:
        self._outer, self._end = outer, math.inf

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        self._end = own_time() + seconds
        try:
            yield
        finally:
            self._end = math.inf

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._outer.update(stage, done, total)
        self.tick()

    def tick(self) -> None:
        self._outer.tick()
        if own_time() > self._end:
            raise TimeUp

    def note(self, message: str) -> None:
        self._outer.note(message)


def check_options(work: Work, args: GenerateArgs) -> None:
    """Also puts the job under its budget of tokens."""
    if args.source == "llm" and work.settings.llm == "none":
        raise InputError("--source llm needs a language model. Name one with --llm, or use --source edits.")
    Steering(args.steer, args.avoid, args.stray)
    work.replies.max_tokens = args.max_tokens


@collecting_rarely()
def generate_pairs(work: Work, args: GenerateArgs) -> PairsResult:
    """With a count of 0 and no other budget, it runs until it is cancelled or nothing new is left."""
    check_options(work, args)
    require_pairs(work.session)
    only = {find_category(work.session, wanted).id for wanted in args.category}
    work.progress.update("loading models")
    adopt_models(work)
    fill_severities(work)
    if work.settings.llm == "none":
        args = replace(args, source="edits", judged=False)
    with_model = ModelWriter in _WRITERS[args.source]
    if not _categories_of_texts(work):
        sort_into_categories(work, with_model)
    generation = _Generation(work, replace(args, judged=with_model if args.judged is None else args.judged), only)
    stopped = generation.run()

    pairs = written_by_job(work.session, work.job_id)
    controls = [pair for pair in pairs if pair.is_control]
    control: Any = control_json(work.session) or {**Counts().figure, "size": 0}
    work.remember_language_model()
    return {
        "pairs": [pair.as_json() for pair in pairs if not pair.is_control],
        "categories": categories_json(work.session),
        "control": control | wilson(sum(pair.is_failure for pair in controls), len(controls)),
        "stopped": stopped,
        "coverage": generation.coverage,
    }


def _categories_of_texts(work: Work) -> list[Category]:
    return [
        category
        for category in list_categories(work.session)
        if category.kind not in (CategoryKind.CONTROL, CategoryKind.VISUAL)
    ]


class _Generation:
    def __init__(self, work: Work, args: GenerateArgs, only: set[int]) -> None:
        self._deadline = Deadline(work.progress)
        self._work, self._args, self._only = replace(work, progress=self._deadline), args, only
        self._work.replies.max_tokens = args.max_tokens
        self._state = GenerationState(**work.checkpoint("generate") or {})
        if ModelWriter not in _WRITERS[args.source]:
            # The job may have been resumed without the language model that it had planned a batch for.
            self._state.plan = None
        self._pool = CaptionPool(self._work)
        self._told: tuple[str, str] | None = None
        sense = SenseCheck(self._pool.corpus, self._work.progress)
        self._writers = [writer(self._work, self._pool, sense, self._state) for writer in _WRITERS[args.source]]
        if work.language.code == ENGLISH:
            start_on_things(work)

    @property
    def _tried(self) -> int:
        return sum(self._state.tried.values())

    @property
    def coverage(self) -> Coverage | None:
        """Of the latest steering text. A resumed job that had nothing left to write finds it stored."""
        return coverage_of(self._work.session, (self._state.steering or {}).get("text", ""))

    def run(self) -> Stop:
        state, args = self._state, self._args
        if not (args.count or args.max_seconds or args.max_tokens):
            self._work.declare_endless()
        while not state.stopped:
            self._work.progress.update("generating", self._tried, args.count)
            able = [one for one in self._writers if state.empty_batches.get(one.source, 0) < _EMPTY_BATCHES_TO_GIVE_UP]
            if args.count and self._tried >= args.count:
                state.stopped = Stop.PAIRS
            elif args.max_seconds and state.seconds >= args.max_seconds:
                state.stopped = Stop.TIME
            elif not able:
                self._work.progress.note(self._why_exhausted())
                state.stopped = Stop.EXHAUSTED
            else:
                try:
                    self._run_batch(*self._next_turn(able))
                except TimeUp:
                    state.stopped = Stop.TIME
        state.save(self._work)
        return Stop(state.stopped)

    def _why_exhausted(self) -> str:
        message = f"Nothing new is left to write after {self._tried:,} pairs"
        if not (coverage := self.coverage):
            return f"{message}. Scrape more."
        captions = f"{coverage['captions'] + coverage['composed']:,} captions about “{coverage['steer']}”"
        return f"{message} from {captions}, and none is written off the subject. Steer wider, or scrape more."

    def _tell_coverage(self, batch: Batch) -> None:
        """Once for each steering, before any pair is written under it."""
        steered, told = (batch.steering.text, batch.steering.avoid), self._told
        self._told = steered
        if steered == told or not (holdings := self._pool.holdings()):
            return
        editor = next((writer for writer in self._writers if isinstance(writer, EditWriter)), None)
        wanted = self._args.count - self._tried if self._args.count else _PAIRS_WANTED_WITHOUT_A_COUNT
        plenty = math.ceil(_DRAFTS_FOR_A_PAIR * wanted)
        stock = editor.stock(batch, plenty) if editor else plenty
        coverage = measure_coverage(holdings, stock if stock < plenty else None)
        save_coverage(self._work.session, coverage)
        if editor and coverage["too_few"]:
            self._work.progress.note(shortage(coverage))

    def _next_turn(self, able: Sequence[Writer]) -> tuple[Writer, int]:
        """The writer that is furthest behind its share, and how many pairs it may write."""
        count, tried = self._args.count, self._state.tried
        left = count - self._tried if count else math.inf
        if self._state.plan:
            # Only the last writer plans ahead, and a batch that it was stopped in is finished first.
            return self._writers[-1], int(min(left, 1000))
        share = {writer.source: writer.weight / sum(other.weight for other in able) for writer in able}
        writer = min(able, key=lambda writer: tried.get(writer.source, 0) / share[writer.source])
        if count and len(able) > 1:
            left = min(left, max(1, math.ceil(count * share[writer.source]) - tried.get(writer.source, 0)))
        on_cpu = self._work.models.device().type == "cpu"
        return writer, int(min(left, writer.cpu_batch_size if on_cpu else _GPU_BATCH_SIZE))

    def _run_batch(self, writer: Writer, size: int) -> None:
        work, state, args = self._work, self._state, self._args
        batch = self._prepare(size)
        self._tell_coverage(batch)
        steer = batch.steering.text
        work.progress.update("generating", self._tried, args.count)
        if args.max_seconds:
            warm_up(work)
            writer.load()
            if args.judged and steer:
                work.models.language_model()
        started = own_time()
        with self._deadline.within(args.max_seconds - state.seconds if args.max_seconds else math.inf):
            drafts = wanted_drafts(work, writer.write(batch), batch.steering)
            drafts = (drafts if writer.keeps_to_the_subject else self._on_the_subject(drafts))[:size]
            pairs = score_drafts(work, drafts, writer.source, self._pool, bool(args.judged))
            due = min(_MOST_CONTROLS, _FEWEST_CONTROLS + self._tried // 10) - state.controls
            controls = controls_for(work, pairs[: max(due, 0)], self._pool, batch.rng)

        for one in self._writers:
            one.settle([pair.texts for pair in pairs])
        state.batch += 1
        state.tried[writer.source] = state.tried.get(writer.source, 0) + len(pairs)
        state.controls += len(controls)
        state.empty_batches[writer.source] = 0 if pairs else state.empty_batches.get(writer.source, 0) + 1
        state.seconds += own_time() - started
        self._store(pairs, controls, batch.steering)
        if state.empty_batches[writer.source] == _EMPTY_BATCHES_TO_GIVE_UP and not state.stopped:
            writer.run_dry(alone=len(self._writers) == 1)

    def _on_the_subject(self, drafts: list[Draft]) -> list[Draft]:
        if not drafts or not self._pool.subdomain:
            return drafts
        scores = self._pool.subdomain.pair_scores([draft.texts for draft in drafts])
        return [draft for draft, score in zip(drafts, scores, strict=True) if score >= ON_DOMAIN]

    def _prepare(self, size: int) -> Batch:
        """Read afresh for each batch, as the analyst steers, labels and mutes."""
        work, state, args = self._work, self._state, self._args
        steered = asdict(Steering(args.steer, args.avoid, args.stray)) | work.controls()
        steering = Steering(**(state.plan["steering"] if state.plan else steered))
        if asdict(steering) != state.steering:
            # A writer that had run dry may have plenty for the new steering.
            state.steering, state.empty_batches = asdict(steering), {}
        categories = _categories_of_texts(work)
        everything = [Examples(one, *examples_of(work.session, one.id, _MOST_EXAMPLES)) for one in categories]
        chosen = self._only or {category.id for category in categories if not category.muted}
        wanted = [examples for examples in everything if examples.category.id in chosen]
        if not wanted:
            raise InputError("There is no category to write for. Unmute one, or name one with --category.")
        shown = [pair for examples in wanted for pair in (*examples.kept, *examples.failures)]
        fill_key_edits(work, shown, work.background if state.batch else work.progress)
        kept = [pair for examples in everything for pair in examples.kept]
        self._pool.steer(steering, sorted(kept, key=lambda pair: -pair.id))
        takes_others = not self._only and not any(one.kind == CategoryKind.OTHER and one.muted for one in categories)
        rng = random.Random(f"{work.settings.seed} {state.batch} {sum(one.tally.size for one in categories)}")
        return Batch(size, steering, everything, wanted, takes_others, rng)

    def _store(self, pairs: list[Pair], controls: list[Pair], steering: Steering) -> None:
        session = self._work.session
        with session.change():
            save_pairs(session, pairs + controls)
            rehome_orphans(session)
            if pairs:
                on_domain = sum((pair.on_domain or 0) >= ON_DOMAIN for pair in pairs) if steering.text else None
                failures = sum(pair.is_failure for pair in pairs)
                save_batch(session, BatchOutcome(steering.text or None, len(pairs), failures, on_domain))
                remember_text(session, steering.text)
                session.record("steering", **asdict(steering))
            self._state.save(self._work)
