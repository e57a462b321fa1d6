"""New pairs without a language model: edits and rewrites, applied to captions near the steering text."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from multimon_core.english import (
    REWRITES,
    Recipe,
    Rewrite,
    SenseCheck,
    alternatives,
    is_contrast,
    kind_name_of,
    kind_of,
    statements,
)
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category, CategoryKind
from multimon_core.pairs.categorizing.grouping import common_edits
from multimon_core.pairs.contrasts import FEWEST_TEXTS, usage_at_hand
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.drafts import is_new, load_filter, make_sense
from multimon_core.pairs.generation.writer import Batch, Draft, Examples, GenerationState, allot
from multimon_core.pairs.kinds import Kinds
from multimon_core.pairs.pair import PairSource
from multimon_core.pairs.queries import edit_outcomes, written_by_job
from multimon_core.pairs.steering.state import Steering
from multimon_core.text.edits import Edit, Texts
from multimon_core.text.languages import ENGLISH
from multimon_core.text.strings import digest
from multimon_core.text.usage import Usage

_EDITS_A_CATEGORY = 60
# A category calls for a kind of change if this share of its pairs show it.
_LEAST_SHARE = 0.25
_LEAST_LIKENESS = 0.15
# After so many unsuitable captions in a row, a recipe is given up for the batch. An edit that hardly any caption takes
# is slow and often a slip, so it gets full patience only when nothing else is left.
_FIRST_PATIENCE, _FULL_PATIENCE = 100, 2000
_VERDICTS_REMEMBERED = 200_000
_ROUNDS = 6
_USES_OF_A_CAPTION = 6
_DISCARDS_REMEMBERED = 20_000
# In cosine: what a caption's appeal must make up for, for each use of its edit in the batch and for a poor record.
_REPEAT_COST = 0.05
_RECORD_WEIGHT = 0.15


def recipes_for(examples: Examples) -> list[Recipe]:
    """What is worth trying on captions for a category: its edits, others of their kind, and rewrites.

    Edits come undirected. One that the analyst kept is trusted to call for different pictures.
    """
    found = [edit for edit in common_edits(examples.failures) if is_contrast(edit)]
    edits = [edit for edit in (*common_edits(examples.kept), *found) if not edit.swap]
    if examples.category.kind != CategoryKind.OTHER:
        edits += _others_of_their_kind(edits)
    return [*list(dict.fromkeys(edits))[:_EDITS_A_CATEGORY], *_rewrites(examples)]


def learned_edits(kinds: Kinds, examples: Examples) -> list[Edit]:
    """The category's edits that only the corpus can speak for, with the other rivals of their words. Undirected."""
    usage, kept = kinds.usage, common_edits(examples.kept)
    found = [edit for edit in common_edits(examples.failures) if not edit.swap]
    if kinds.is_english:
        edits = [edit for edit in (*kept, *found) if _is_jargon(kinds, edit)]
    else:
        differ = [edit for edit in found if usage.plain(edit.before) != usage.plain(edit.after)]
        edits = [edit for edit in (*kept, *differ) if not edit.swap]
    if examples.category.kind != CategoryKind.OTHER:
        sets = Counter(filter(None, map(usage.set_of, edits)))
        usual = [edit for edit in edits if (within := usage.set_of(edit)) and sets[within] >= _LEAST_SHARE * len(edits)]
        sides = [side for edit in usual for side in (edit.before, edit.after)]
        others = [Edit(side, rival).undirected() for side in sides for rival in usage.rivals_of(side)]
        # No verifier has spoken for these, so the reference encoder must find their words alike.
        edits += [edit for edit, alike in zip(others, kinds.likeness(others), strict=True) if alike >= _LEAST_LIKENESS]
    return list(dict.fromkeys(edits))[:_EDITS_A_CATEGORY]


def _is_jargon(kinds: Kinds, edit: Edit) -> bool:
    """Whether its words are values of a column, or rivals that the lexicon does not know in this corpus's sense."""
    within = kinds.usage.set_of(edit)
    return within is not None and (bool(within.column) or not kinds.in_the_lexicon_s_sense(edit))


def _others_of_their_kind(edits: list[Edit]) -> list[Edit]:
    """red/blue brings red/green along, whether or not the scrape met it."""
    kinds = Counter(filter(None, map(kind_of, edits)))
    usual = {kind for kind, count in kinds.items() if count >= _LEAST_SHARE * len(edits)}
    others = [
        Edit(phrase, rival).undirected()
        for edit in edits
        for phrase in (edit.before, edit.after)
        for kind, rival in alternatives(phrase)
        if kind in usual
    ]
    return [edit for edit in others if kind_of(edit) in usual]


def _rewrites(examples: Examples) -> list[Rewrite]:
    pairs, name = [*examples.kept, *examples.failures], kind_name_of(examples.category.name)
    kinds = Counter(kind.name for pair in pairs if pair.edit and (kind := kind_of(Edit.parse(pair.edit))))
    return [
        rewrite
        for rewrite in REWRITES
        if name == kind_name_of(rewrite.kind) or kinds[rewrite.kind] >= max(1, _LEAST_SHARE * len(pairs))
    ]


class _Application(NamedTuple):
    appeal: float
    # Both are None until its caption has been looked at.
    texts: Texts | None = None
    edit: Edit | None = None


@dataclass(eq=False)
class _Offer:
    """A recipe, in one direction, with its best unused caption."""

    recipe: Recipe
    best: _Application
    record: float
    more: Iterator[_Application]


def _best_offer(offers: list[_Offer], worth: Callable[[_Offer], float]) -> _Offer | None:
    """Most captions do not suit a recipe, and telling is slow. So only those that could win are looked at.

    An offer's worth must not rise as it goes on. One that runs out is removed.
    """
    waiting = [(-worth(offer), place, offer) for place, offer in enumerate(offers)]
    heapq.heapify(waiting)
    while waiting:
        _, place, offer = heapq.heappop(waiting)
        if offer.best.texts:
            return offer
        if _go_on(offers, offer):
            heapq.heappush(waiting, (-worth(offer), place, offer))
    return None


def _go_on(offers: list[_Offer], offer: _Offer) -> bool:
    if following := next(offer.more, None):
        offer.best = following
    else:
        offers.remove(offer)
    return following is not None


class EditWriter:
    source = PairSource.EDITS
    weight = 1.0
    cpu_batch_size = 24
    keeps_to_the_subject = False

    def __init__(self, work: Work, pool: CaptionPool, sense: SenseCheck, state: GenerationState) -> None:
        """With what `settle` left in the checkpoint, it carries on as if it had never stopped."""
        self._work, self._pool, self._state, remembered = work, pool, state, state.editor
        if work.language.code == ENGLISH:
            sense.start_reading()
        self._sense, self._kinds = sense, Kinds(work)
        self._is_jargon = cache(partial(_is_jargon, self._kinds))
        self._sensible_pair = lru_cache(_VERDICTS_REMEMBERED)(self._find_sensible_pair)
        earlier = written_by_job(work.session, work.job_id)
        self._stored = {pair.texts for pair in earlier if pair.source == self.source and not pair.is_control}
        self._caption_uses = Counter(caption for caption, _ in self._stored)
        self._in_hand: set[Texts] = set()
        self._counted: list[str] = []
        self._discarded: dict[str, None] = dict.fromkeys(remembered.get("discarded", ()))
        self._nonsense: Counter[str] = Counter(remembered.get("nonsense", {}))

    def load(self) -> None:
        load_filter(self._work)

    def run_dry(self, alone: bool) -> None:
        pass

    def settle(self, stored: Sequence[Texts]) -> None:
        kept = self._in_hand.intersection(stored)
        self._stored |= kept
        self._caption_uses.subtract(self._counted)
        self._caption_uses.update(caption for caption, _ in kept)
        discarded = [*self._discarded, *sorted(map(_mark, self._in_hand - kept))][-_DISCARDS_REMEMBERED:]
        self._discarded, self._in_hand, self._counted = dict.fromkeys(discarded), set(), []
        self._state.editor = {"discarded": discarded, "nonsense": dict(self._nonsense)}

    def stock(self, batch: Batch, most: int) -> int:
        """How many pairs it could still draft, counting no further than `most`. Some of them will not read well."""
        found: set[Texts] = set()
        for examples in batch.wanted:
            # With luck of its own, so that counting changes no batch.
            for offer in self._offers(examples, {}, batch._replace(rng=random.Random(0)), _FULL_PATIENCE):
                found.update(islice(filter(None, (one.texts for one in offer.more)), most))
                if len(found) >= most:
                    return most
        return len(found)

    def write(self, batch: Batch) -> list[Draft]:
        categories, rng, stray = batch.wanted, batch.rng, batch.steering.stray
        outcomes = edit_outcomes(self._work.session)
        patiences = [_FIRST_PATIENCE, _FULL_PATIENCE]
        offers: dict[int, list[_Offer]] = {}
        uses: Counter[Recipe] = Counter()
        drafts: list[Draft] = []
        for _ in range(_ROUNDS):
            written: list[Draft] = []
            while len(drafts) + len(written) < batch.size:
                if able := _near_enough(categories, offers, stray):
                    (category_id,) = allot(able, 1, {}, rng)
                    if draft := self._take(category_id, offers[category_id], uses):
                        written.append(draft)
                elif patiences:
                    patience = patiences.pop(0)
                    offers = {one.category.id: self._offers(one, outcomes, batch, patience) for one in categories}
                else:
                    break
            for draft, sensible in zip(
                written, make_sense(self._work, [draft.texts for draft in written]), strict=True
            ):
                if sensible:
                    drafts.append(draft)
                elif draft.edit:
                    self._nonsense[str(draft.edit)] += 1
                    self._counted.remove(draft.texts[0])
                    self._caption_uses[draft.texts[0]] -= 1
        return drafts

    def _offers(
        self, examples: Examples, outcomes: dict[str, tuple[int, int]], batch: Batch, patience: int
    ) -> list[_Offer]:
        offers, steering, rng = [], batch.steering, batch.rng
        kept = set(common_edits(examples.kept))
        for recipe in self._recipes(examples):
            directions = [recipe] if isinstance(recipe, Rewrite) else [recipe, recipe.reversed()]
            known = [outcomes.get(str(direction), (0, 0)) for direction in directions]
            hits, misses = sum(hits for hits, _ in known), sum(misses for _, misses in known)
            bonus = 0.2 * (1 - steering.stray) if recipe in kept else 0
            for direction in directions:
                bad = misses + self._nonsense[str(direction)]
                record = _RECORD_WEIGHT * math.log(rng.betavariate(2 + hits, 1 + bad) + 1e-9)
                record += bonus - _REPEAT_COST * math.log1p(hits) / 2
                more = self._applications(direction, steering, patience, np.random.default_rng(rng.getrandbits(32)))
                if first := next(more, None):
                    offers.append(_Offer(recipe, first, record, more))
        return offers

    def _recipes(self, examples: Examples) -> list[Recipe]:
        """Unless the analyst kept it, an edit uses only words that the corpus has, if there is enough of one."""
        kinds, kept = self._kinds, common_edits(examples.kept)
        recipes = [*learned_edits(kinds, examples), *(recipes_for(examples) if kinds.is_english else ())]
        return [
            recipe
            for recipe in dict.fromkeys(recipes)
            if isinstance(recipe, Rewrite)
            or recipe in kept
            or kinds.usage.size < FEWEST_TEXTS
            or kinds.usage.has(f"{recipe.before} {recipe.after}")
        ]

    @cached_property
    def _usage(self) -> Usage:
        return usage_at_hand(self._work)

    def _applications(
        self, recipe: Recipe, steering: Steering, patience: int, rng: np.random.Generator
    ) -> Iterator[_Application]:
        """Each caption comes before it is looked at, and once more if it suits the recipe."""
        positions = (
            self._pool.holding(recipe.before) if isinstance(recipe, Edit) else np.flatnonzero(self._pool.allowed)
        )
        positions = positions[self._pool.on_domain[positions]]
        refusals = 0
        for caption, appeal in self._pool.shuffled(positions, steering.stray, rng):
            yield _Application(appeal)
            # A part of a caption might lack what the steering asks for.
            found = self._sensible_pair(recipe, caption, may_shorten=not steering.text)
            refusals = 0 if found else refusals + 1
            if refusals == (patience if isinstance(recipe, Edit) else _FULL_PATIENCE):
                return
            if found and self._pool.keeps_steering(*found[0]):
                texts, edit = found
                if self._caption_uses[texts[0]] < _USES_OF_A_CAPTION and not self._is_spent(texts):
                    yield _Application(appeal, texts, edit)

    def _find_sensible_pair(self, recipe: Recipe, caption: str, may_shorten: bool) -> tuple[Texts, Edit] | None:
        """Where a change would contradict the caption's reason, it may still fit the statement that it is in."""
        if isinstance(recipe, Edit) and (not self._kinds.is_english or self._is_jargon(recipe)):
            found = self._usage.variant(recipe, caption)
            return ((caption, found[0]), found[1]) if found else None
        for text in [caption, *statements(caption)] if may_shorten else [caption]:
            if variant := self._sense.variant(recipe, text):
                return (text, variant.text), variant.edit
        return None

    def _is_spent(self, texts: Texts) -> bool:
        return texts in self._stored or texts in self._in_hand or _mark(texts) in self._discarded

    def _take(self, category_id: int, offers: list[_Offer], uses: Counter[Recipe]) -> Draft | None:
        def worth(offer: _Offer) -> float:
            repeats = uses[offer.recipe] + (self._caption_uses[offer.best.texts[0]] if offer.best.texts else 0)
            return offer.best.appeal + offer.record - _REPEAT_COST * repeats

        offer = _best_offer(offers, worth)
        assert offer and offer.best.texts
        draft = Draft(offer.best.texts, category_id, offer.best.edit)
        self._in_hand.add(draft.texts)
        _go_on(offers, offer)
        if not is_new(self._work, draft.texts):
            return None
        uses[offer.recipe] += 1
        self._caption_uses[draft.texts[0]] += 1
        self._counted.append(draft.texts[0])
        return draft


def _mark(texts: Texts) -> str:
    return digest(*texts)[:10]


def _near_enough(categories: Sequence[Examples], offers: dict[int, list[_Offer]], stray: float) -> list[Category]:
    """The categories with a caption nearly as wanted as the best. The more it may stray, the more there are."""
    nearest = {id_: _best_offer(own, lambda offer: offer.best.appeal) for id_, own in offers.items()}
    best = {id_: offer.best.appeal for id_, offer in nearest.items() if offer}
    least = max(best.values(), default=0) - 0.05 - 0.5 * stray
    return [one.category for one in categories if best.get(one.category.id, -math.inf) >= least]
