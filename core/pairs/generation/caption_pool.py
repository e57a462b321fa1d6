"""The captions that generation starts from, ranked by the steering."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import islice

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.english import (
    SenseCheck,
    SteeringPart,
    acts_like_its_kind,
    can_stand_in,
    compose,
    main_things,
    marks_a_person,
)
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import given_pairs
from multimon_core.pairs.scoring.scores import ON_DOMAIN
from multimon_core.pairs.steering.coverage import Holdings
from multimon_core.pairs.steering.domain import Subdomain
from multimon_core.pairs.steering.english_parts import EnglishParts
from multimon_core.pairs.steering.state import Steering
from multimon_core.pairs.steering.topics import avoided, pair_vectors, topic_vectors
from multimon_core.progress import Renamed
from multimon_core.store.corpora import whole_corpus
from multimon_core.text.word_index import WordIndex
from multimon_core.text.words import spelling

_MOST_CAPTIONS = {"cpu": 40_000}
_MOST_CAPTIONS_ON_GPU = 600_000
_MOST_WORDS = 60
_MOST_KEPT = 200
_MOST_GIVEN = 5000
# With fewer on-domain captions than this, a few hundred pairs would repeat them.
_ENOUGH_CAPTIONS = 100
_MOST_COMPOSED, _MOST_TRIED = 400, 4000
_CLEARLY_HELD = 0.9
# In cosine: what holding all parts adds to a caption's appeal, and what being composed takes from it.
_PARTS_WEIGHT = 0.1
_COMPOSED_COST = 0.05
_FIRST_SORTED = 64
# A thing that the corpus seldom names takes the place of the nouns most like it, among those that it often has.
_CAPTIONS_READ, _NOUNS_TRIED, _LEAST_MENTIONS = 4000, 3, 10


class CaptionPool:
    """`texts` is the `corpus`, followed by the captions that were composed for the present steering."""

    def __init__(self, work: Work) -> None:
        self._work = work
        most = _MOST_CAPTIONS.get(work.models.device().type, _MOST_CAPTIONS_ON_GPU)
        stored = whole_corpus(work.session)
        self._stored_at = dict(zip(stored, range(len(stored)), strict=True))
        sample = self._stored_at.keys()
        if len(stored) > most:
            sample = dict.fromkeys(corpus_sample(work.session, most, work.settings.seed), 0).keys()
        given = dict.fromkeys(text for pair in given_pairs(work.session, _MOST_GIVEN) for text in pair.texts)
        texts = [*sample, *(text for text in given if text not in sample)]
        self.corpus = [text for text in texts if len(text) <= 2 * _MOST_WORDS or len(text.split()) <= _MOST_WORDS]
        self._corpus_vectors: Vectors | None = None
        self._steered: tuple[str, str] | None = None
        self._reset()

    def _reset(self) -> None:
        self.subdomain: Subdomain | None = None
        self.texts = self.corpus
        self.composed: frozenset[str] = frozenset()
        self._composed_index = WordIndex([])
        self._vectors: Vectors | None = None
        # Whether each caption of the corpus holds each part.
        self._held = np.zeros((0, 0), dtype=bool)
        self.allowed = np.ones(len(self.texts), dtype=bool)
        self.on_domain = np.ones(len(self.texts), dtype=bool)
        self._nearness = np.zeros(len(self.texts))
        # Cosines: how much each caption is wanted.
        self.appeal = self._nearness

    def steer(self, steering: Steering, kept: Sequence[Pair]) -> None:
        if self._steered != (steering.text, steering.avoid):
            self._reset()
            if steering.text:
                self.subdomain = Subdomain(self._work, steering.text)
            if self.corpus and steering.avoided:
                self.allowed = ~avoided(self._work, self.corpus, self._topics(), steering.avoided)
            if self.subdomain:
                self._rank(self.subdomain, steering)
            self._steered = steering.text, steering.avoid
        self.appeal = self._nearness
        if self.corpus and kept and steering.stray < 1:
            likeness = self._topics() @ pair_vectors(self._work, [pair.texts for pair in kept[:_MOST_KEPT]]).T
            self.appeal = self._nearness + (1 - steering.stray) ** 2 * likeness.max(axis=1)

    def holdings(self) -> Holdings | None:
        """Of the present steering text, if there is one."""
        if not self.subdomain:
            return None
        steer, labels, allowed = self.subdomain.text, self.subdomain.parts.labels, self.allowed[: len(self.corpus)]
        return Holdings(steer, labels, self._held, allowed, len(self.composed))

    def holding(self, phrase: str) -> np.ndarray:
        """The allowed captions that have every word of the phrase."""
        postings = list(map(self._postings, spelling(phrase))) or [np.empty(0, dtype=np.int64)]
        positions = reduce(partial(np.intersect1d, assume_unique=True), postings)
        return positions[self.allowed[positions]]

    def stored_positions(self, texts: Sequence[str]) -> list[int]:
        """In the session's corpus, of those of the texts that it has."""
        return [self._stored_at[text] for text in texts if text in self._stored_at]

    def keeps_steering(self, caption: str, edited: str) -> bool:
        """Whether an edit leaves the steered parts of a caption alone."""
        return not self.subdomain or self.subdomain.parts.are_kept(caption, edited)

    def shuffled(self, positions: np.ndarray, stray: float, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
        """The captions at these positions, most wanted first with some luck mixed in, and their lucky appeal."""
        # This is Gumbel noise, drawn several times as fast as by its own name.
        luck = -np.log(rng.standard_exponential(len(positions)))
        lucky = self.appeal[positions] + (0.01 + 0.03 * stray) * luck
        # Few are ever asked for, so the best are sorted first.
        given, above = 0, np.inf
        while given < len(lucky):
            given = min(len(lucky), max(_FIRST_SORTED, _FIRST_SORTED * given))
            least = np.partition(lucky, -given)[-given]
            best = np.flatnonzero((lucky >= least) & (lucky < above))
            yield from ((self.texts[positions[at]], float(lucky[at])) for at in best[np.argsort(-lucky[best])])
            above = least

    def scenes(self, count: int, stray: float, rng: np.random.Generator) -> list[str]:
        """On-domain captions to give a language model ideas."""
        captions = self.shuffled(np.flatnonzero(self.allowed & self.on_domain), 1 + stray, rng)
        return [caption for caption, _ in islice(captions, count)]

    @cached_property
    def _corpus_index(self) -> WordIndex:
        return WordIndex(self.corpus)

    def _postings(self, word: str) -> np.ndarray:
        return np.concatenate([self._corpus_index.having(word), len(self.corpus) + self._composed_index.having(word)])

    def _rank(self, subdomain: Subdomain, steering: Steering) -> None:
        if not self.corpus:
            self._held = np.zeros((0, len(subdomain.parts.labels)), dtype=bool)
            return
        target = topic_vectors(self._work, [steering.text])[0]
        nearness = self._topics() @ target
        scores = subdomain.parts.scores(self.corpus)
        self._held = scores >= ON_DOMAIN
        self.on_domain = np.asarray(self._held.all(axis=1))
        self._nearness = nearness + _PARTS_WEIGHT * scores.mean(axis=1)
        # Composing takes grammar.
        if np.sum(self.on_domain & self.allowed) < _ENOUGH_CAPTIONS and isinstance(subdomain.parts, EnglishParts):
            self._add_composed(self._compose(subdomain.parts.parts, scores), steering.avoided, target)

    def _compose(self, parts: Sequence[SteeringPart], scores: np.ndarray) -> list[str]:
        """From the nearest captions that lack only settings, or those and one thing that the corpus seldom has."""
        can_be_added = np.array([bool(part.settings) for part in parts])
        clear = (scores >= _CLEARLY_HELD) | can_be_added
        drafts = {position: self.corpus[position] for position in self._nearest(clear.all(axis=1) & ~self.on_domain)}
        rarest = int(clear.sum(axis=0).argmin())
        if clear[:, rarest].sum() < _ENOUGH_CAPTIONS and (noun := parts[rarest].noun):
            swapped = with_thing(self._work, noun, self.corpus)
            for position in self._nearest(np.delete(clear, rarest, axis=1).all(axis=1) & ~clear[:, rarest]):
                if text := swapped.get(self.corpus[position]):
                    drafts[position] = text
        composed: dict[str, None] = {}
        known = set(self.corpus)
        for position, draft in drafts.items():
            if _is_a_title(draft):
                continue
            missing = [part for part, score in zip(parts, scores[position], strict=True) if score < ON_DOMAIN]
            settings = [part for part in missing if part.settings]
            text = compose(draft, settings, len(composed)) if settings else draft
            if text and text not in known and not marks_a_person(self.corpus[position], text):
                composed[text] = None
            if len(composed) == _MOST_COMPOSED:
                break
        return list(composed)

    def _nearest(self, chosen: np.ndarray) -> list[int]:
        """The positions of the chosen captions that are allowed, the nearest to the steering text first."""
        positions = np.flatnonzero(chosen & self.allowed)
        return positions[np.argsort(-self._nearness[positions], kind="stable")][:_MOST_TRIED].tolist()

    def _add_composed(self, texts: list[str], unwanted: Sequence[str], target: Vectors) -> None:
        if not texts:
            return
        vectors = topic_vectors(self._work, texts)
        wanted = np.flatnonzero(~avoided(self._work, texts, vectors, unwanted))
        texts, vectors = [texts[position] for position in wanted], vectors[wanted]
        self._vectors = np.concatenate([self._topics(), vectors])
        self.texts, self.composed = self.corpus + texts, frozenset(texts)
        self._composed_index = WordIndex(texts)
        self.allowed = np.concatenate([self.allowed, np.ones(len(texts), dtype=bool)])
        self.on_domain = np.concatenate([self.on_domain, np.ones(len(texts), dtype=bool)])
        self._nearness = np.concatenate([self._nearness, vectors @ target + _PARTS_WEIGHT - _COMPOSED_COST])

    def _topics(self) -> Vectors:
        """A vector for each of `texts`."""
        if self._corpus_vectors is None:
            progress = Renamed(self._work.progress, "reading topics")
            self._corpus_vectors = embed(self._work.models.reference(), self.corpus, progress)
        return self._corpus_vectors if self._vectors is None else self._vectors


def with_thing(work: Work, noun: str, captions: Sequence[str]) -> dict[str, str]:
    """For some of the captions, the same with this noun in the place of a like one, as "a bus" for "a truck"."""
    things = {caption: main_things(caption) for caption in captions[:_CAPTIONS_READ]}
    counts = Counter(thing.noun for own in things.values() for thing in own)
    alike = [other for other, count in counts.items() if count >= _LEAST_MENTIONS and can_stand_in(other, noun)]
    if not alike:
        return {}
    nearest = np.argsort(-topic_vectors(work, alike) @ topic_vectors(work, [noun])[0], kind="stable")
    rank = {alike[position]: place for place, position in enumerate(nearest[:_NOUNS_TRIED])}
    swaps = []
    for caption, own in things.items():
        if thing := min((one for one in own if one.noun in rank), key=lambda one: rank[one.noun], default=None):
            swaps.append((rank[thing.noun], caption, thing.replaced(caption, noun)))
    swaps.sort(key=lambda swap: swap[0])
    sense = SenseCheck(captions)
    sensible = [(old, new) for _, old, new in swaps if not sense.objection((old, new), in_corpus_words=False)]
    usual = [texts for texts in sensible if not sense.objection(texts)]
    # Wordings that the corpus lacks for the thing give such scenes as a horse with a Frisbee.
    may_borrow = acts_like_its_kind(noun) and len(usual) < _ENOUGH_CAPTIONS
    return dict([*usual, *sensible[:_ENOUGH_CAPTIONS]] if may_borrow else usual)


def _is_a_title(text: str) -> bool:
    """As a shop's "Men Black Leather Belt" is. It tells of no scene to which something could be added."""
    later = [word for word in text.split()[1:] if word[0].isalpha()]
    return 2 * sum(word[0].isupper() for word in later) > len(later)
