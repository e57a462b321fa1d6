"""Fits a query correction on training photos: its vectors in closed form, and its strengths by cross-validation."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from typing import NamedTuple, TypeVar

import numpy as np

from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.scores import TOP, Embed
from multimon_core.harm.search.search_set import CONTROL, KEPT, SearchQuery, SearchSet
from multimon_core.models.correction_folder import save_correction
from multimon_core.models.negation_words import negation_languages
from multimon_core.models.query_correction import Correction, Language, Parts, Strengths, words_of
from multimon_core.progress import SILENT, Progress
from multimon_core.repair.word_directions import Directions, FormsOf, SaidOfPhotos, english_forms
from multimon_core.text.edits import Edit

__all__ = ["Correction", "corrected", "fit_correction", "save_correction"]

Item = TypeVar("Item")
_STAGE = "fitting the correction"
_NEUTRAL = "a photo"
_FOLDS = 4
# These bound the time.
_MOST_PHOTOS_RANKED, _MOST_QUERIES, _MOST_DENIALS, _MOST_CAPTIONS, _MOST_THINGS = 5000, 400, 200, 300, 40
_FEWEST_ON_A_SIDE, _FEWEST_DENIALS = 5, 10
# As a share of the photos' whole variance.
_RIDGE_OF_THE_CONSTANT = 0.001

# What is tried, the most cautious first. Directions and lifts are measured in spreads, so that they suit any encoder.
# A spread is the deviation of a usual query's cosines with the photos.
_CONTRAST_WEIGHTS, _PRESENCE_WEIGHTS, _FADINGS = (0.25, 0.5, 0.75, 1, 1.5), (0.125, 0.25, 0.5, 1), (1.5, 2, 3)
_DENIALS, _LIFTS, _BARE_LIFTS = (0.5, 0.65, 0.35, 0.8), (0, 0.25, 0.5), (-2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1)
# Where the photos give too few denials to fit them on.
_USUAL_DENIAL, _USUAL_LIFT, _USUAL_BARE_LIFT = 0.5, 0.25, -0.5
# A bolder correction has to do better than a more cautious one by this much.
_WORTH_IT = 0.01
_MOST_OF_THE_GAIN = 0.8
# Of the mean reciprocal rank of captions' own photos.
_MOST_LOSS = 0.003


class _Question(NamedTuple):
    parts: Parts
    # Places among the photos that are ranked.
    fitting: Rows
    rivals: Rows
    weight: float = 1.0


class _Weights(NamedTuple):
    contrast: float
    presence: float


class _Searched(NamedTuple):
    right_in_top: float
    outranked: float

    @property
    def quality(self) -> float:
        return self.right_in_top - self.outranked


def corrected(embed: Embed, correction: Correction) -> Embed:
    return partial(correction.apply, embed=embed)


def fit_correction(
    embed: Embed,
    tests: SearchSet,
    photo_vectors: Vectors,
    progress: Progress = SILENT,
    forms_of: FormsOf = english_forms,
    languages: Sequence[Language] = (),
    untested: Sequence[Edit] = (),
) -> Correction:
    """`tests` holds training photos only, and `photo_vectors` has a row for each. Denials are mended in any case.

    `untested` are further contrasts, which the captions have but settle for too few photos to give a query.
    """
    progress.update(_STAGE, 0, 3)
    embed, languages = _remembering(embed), languages or negation_languages()
    strengths = Strengths(_USUAL_DENIAL, 0, 0, _FADINGS[0])
    plain = Correction(languages, strengths, _NEUTRAL, frozenset(), {}, *_mean_and_constant(photo_vectors))
    rows = np.array(sorted(_sample(range(len(tests.photos)), _MOST_PHOTOS_RANKED)))
    ranked = tests.on([tests.photos[row] for row in rows])
    contrasts = _questions(plain, _sample(_contrasting(plain, ranked), _MOST_QUERIES), ranked.photos)
    denials = _sample(_denials(plain, ranked), _MOST_DENIALS)
    usual = embed([_NEUTRAL, *(one.parts.affirmed for one in (*contrasts, *denials))])
    spread = float(np.median((usual @ photo_vectors[rows].T).std(axis=1)))
    plain = _with(plain, lift=_USUAL_LIFT * spread, lift_of_bare_denial=_USUAL_BARE_LIFT * spread)

    said = SaidOfPhotos(tests.photos, _contrasting(plain, tests), untested, forms_of)
    folds = _Folds(embed, said, photo_vectors, rows, progress)
    progress.update(_STAGE, 1, 3)
    weights = _Weights(0, 0)
    if contrasts:
        plain, weights = _fit_weights(folds, plain, contrasts, ranked.photos, spread)
    progress.update(_STAGE, 2, 3)
    if len(denials) >= _FEWEST_DENIALS:
        plain = _fit_denial(folds, plain, weights, denials, spread)
    return _steered(plain, said.directions(photo_vectors, np.arange(len(photo_vectors))), weights)


class _Folds:
    """Each photo is scored by directions that were fitted without it."""

    def __init__(self, embed: Embed, said: SaidOfPhotos, vectors: Vectors, ranked: Rows, progress: Progress) -> None:
        fold_of = np.random.default_rng(0).permutation(len(vectors)) % _FOLDS
        self._embed, self._progress, self._ranked, self._fold_of = embed, progress, vectors[ranked], fold_of[ranked]
        self._directions = [said.directions(vectors, np.flatnonzero(fold_of != fold)) for fold in range(_FOLDS)]

    def cosines(self, correction: Correction, weights: _Weights, queries: Sequence[Parts]) -> np.ndarray:
        cosines = np.empty((len(queries), len(self._ranked)), dtype=np.float32)
        for fold, directions in enumerate(self._directions):
            self._progress.tick()
            vectors = _steered(correction, directions, weights).combine(queries, self._embed)
            cosines[:, self._fold_of == fold] = vectors @ self._ranked[self._fold_of == fold].T
        return cosines

    def search(self, correction: Correction, weights: _Weights, questions: Sequence[_Question]) -> _Searched:
        figures, cosines = [], self.cosines(correction, weights, [one.parts for one in questions])
        for one, own in zip(questions, cosines, strict=True):
            top = np.argpartition(-own, min(TOP, len(own)) - 1)[:TOP]
            below = np.searchsorted(np.sort(own[one.rivals]), own[one.fitting]).mean() / len(one.rivals)
            figures.append((np.isin(top, one.fitting).mean(), 1 - below))
        return _Searched(*np.average(figures, axis=0, weights=[one.weight for one in questions]).tolist())


def _fit_weights(
    folds: _Folds, plain: Correction, questions: Sequence[_Question], photos: Sequence[Photo], spread: float
) -> tuple[Correction, _Weights]:
    """The most cautious that does nearly the best for short queries.

    It fades so fast with a query's length that whole captions find their photos.
    """
    tried = [(0, 0), *sorted(product(_CONTRAST_WEIGHTS, _PRESENCE_WEIGHTS), key=sum)]
    options = [_Weights(contrast * spread, presence * spread) for contrast, presence in tried]
    found = {weights: folds.search(plain, weights, questions) for weights in options}
    # A strong direction ranks red above blue best, but fills other queries' top with red things of every kind.
    unsteered = found[options[0]]
    sound = [one for one in options if found[one].right_in_top >= unsteered.right_in_top - _WORTH_IT]
    gains = {weights: unsteered.outranked - found[weights].outranked for weights in sound}
    best = next(weights for weights, gain in gains.items() if gain >= _MOST_OF_THE_GAIN * max(gains.values()))
    if not (places := _sample([place for place, photo in enumerate(photos) if photo.captions], _MOST_CAPTIONS)):
        return plain, best
    captions = [plain.split(photos[place].captions[0]) for place in places]

    def retrieval(correction: Correction, weights: _Weights) -> float:
        cosines = folds.cosines(correction, weights, captions)
        return float((1 / (cosines >= cosines[np.arange(len(places)), places, None]).sum(axis=1)).mean())

    least = retrieval(plain, _Weights(0, 0)) - _MOST_LOSS
    for share, fading in product((1, 0.5, 0.25), _FADINGS):
        correction, weights = _with(plain, fading=fading), _Weights(share * best.contrast, share * best.presence)
        if retrieval(correction, weights) >= least:
            return correction, weights
    return plain, _Weights(0, 0)


def _fit_denial(
    folds: _Folds, plain: Correction, weights: _Weights, questions: Sequence[_Question], spread: float
) -> Correction:
    """On search, and on the choice among sentences that NegBench asks for (Alhamoud et al. 2025)."""
    pairs = [(one.parts.affirmed, one.parts.denied[0]) for one in questions]
    sides = pairs, [pair[::-1] for pair in pairs]
    fitting = np.concatenate([np.full(len(one.fitting), row) for row, one in enumerate(questions)])
    photos = np.concatenate([one.fitting for one in questions])
    shares = np.concatenate([np.full(len(one.fitting), one.weight / len(one.fitting)) for one in questions])

    def scored(correction: Correction, sentences: Sequence[Parts]) -> np.ndarray:
        return folds.cosines(correction, weights, sentences)[fitting, photos]

    affirming = [scored(plain, [Parts(thing) for thing, _ in side]) for side in sides]

    def choice(denial: float, lifts: Sequence[float], bare_lifts: Sequence[float]) -> dict[Correction, float]:
        """A true sentence of each form stands against the false ones of all three. No form may be given up."""
        both, bare = {}, {}
        for lift in lifts:
            correction = _with(plain, denial=denial, lift=lift * spread)
            both[lift] = [scored(correction, [Parts(thing, (other,)) for thing, other in side]) for side in sides]
        for lift in bare_lifts:
            correction = _with(plain, denial=denial, lift_of_bare_denial=lift * spread)
            bare[lift] = [scored(correction, [Parts("", (other,)) for _, other in side]) for side in sides]
        found = {}
        for lift, bare_lift in product(lifts, bare_lifts):
            true, false = zip(affirming, both[lift], bare[bare_lift], strict=True)
            right = np.average(np.array(true) > np.max(false, axis=0), axis=1, weights=shares)
            correction = _with(plain, denial=denial, lift=lift * spread, lift_of_bare_denial=bare_lift * spread)
            found[correction] = float(np.prod(right) ** (1 / len(right)))
        return found

    usual = {denial: choice(denial, [_USUAL_LIFT], [_USUAL_BARE_LIFT]).popitem() for denial in _DENIALS}
    on_both = {denial: right + folds.search(one, weights, questions).quality for denial, (one, right) in usual.items()}
    by_lifts = choice(_first_good(on_both), _LIFTS, _BARE_LIFTS)
    return max(by_lifts, key=by_lifts.__getitem__)


def _first_good(qualities: dict[Item, float]) -> Item:
    best = max(qualities.values())
    return next(option for option, quality in qualities.items() if quality >= best - _WORTH_IT)


def _steered(correction: Correction, directions: Directions, weights: _Weights) -> Correction:
    if not any(weights):
        return correction
    summed = {word: weights.presence * direction for word, direction in directions.presence.items()}
    for word, direction in directions.contrast.items():
        summed[word] += weights.contrast * direction
    return replace(correction, contrast_words=frozenset(directions.contrast), directions=summed)


def _with(correction: Correction, **strengths: float) -> Correction:
    return replace(correction, strengths=correction.strengths._replace(**strengths))


def _mean_and_constant(photo_vectors: Vectors) -> tuple[Vectors, Vectors]:
    """Of all vectors whose mean product with the photos is 1, the second is that whose products vary least."""
    mean = photo_vectors.mean(axis=0)
    centred = photo_vectors - mean
    covariance = (centred.T @ centred).astype(np.float64) / len(centred)
    # The fewer the photos, the less they say of where other photos do not vary.
    ridge = (_RIDGE_OF_THE_CONSTANT + 1 / len(centred)) * np.trace(covariance) + 1e-9
    constant = np.linalg.solve(covariance + ridge * np.eye(len(mean)), mean)
    return mean, (constant / max(constant @ mean, 1e-12)).astype(np.float32)


def _contrasting(correction: Correction, tests: SearchSet) -> list[SearchQuery]:
    """The queries that differ from their rivals in a word. A category's name would not tell, as analysts rename it."""
    own = (query for query in tests.queries if query.category not in (CONTROL, KEPT) and not query.contrast.swap)
    return [query for query in own if not any(correction.split(text).denied for text in (query.text, query.rival))]


def _questions(correction: Correction, queries: Sequence[SearchQuery], photos: Sequence[Photo]) -> list[_Question]:
    place_of = {photo: place for place, photo in enumerate(photos)}

    def places(side: Sequence[Photo]) -> Rows:
        return np.array([place_of[photo] for photo in side])

    return [
        _Question(
            correction.split(one.text),
            places((*one.fitting, *one.likely_fitting)),
            places((*one.rivals, *one.likely_rivals)),
            one.weight,
        )
        for one in queries
    ]


def _denials(correction: Correction, tests: SearchSet) -> list[_Question]:
    """The test's own or, where it has too few, some in which a thing counts as absent if no caption names it."""
    own = _questions(correction, [query for query in tests.queries if query.category != CONTROL], tests.photos)
    if len(listed := [one for one in own if one.parts.affirmed and one.parts.denied]) >= _FEWEST_DENIALS:
        return listed
    naming: defaultdict[str, set[int]] = defaultdict(set)
    # In any language, the word that ends a caption mostly names a thing.
    last_words: Counter[str] = Counter()
    for place, photo in enumerate(tests.photos):
        for words in map(words_of, photo.captions):
            last_words.update(words[-1:])
            for word in words:
                naming[word].add(place)
    made = []
    for thing, other in permutations([word for word, _ in last_words.most_common(_MOST_THINGS)], 2):
        fitting, rivals = naming[thing] - naming[other], naming[thing] & naming[other]
        if min(len(fitting), len(rivals)) >= _FEWEST_ON_A_SIDE:
            made.append(_Question(Parts(thing, (other,)), np.array(sorted(fitting)), np.array(sorted(rivals))))
    return made


def _sample(items: Sequence[Item], most: int) -> list[Item]:
    return random.Random(0).sample(items, min(most, len(items)))


def _remembering(embed: Embed) -> Embed:
    known: dict[str, Vectors] = {}

    def remembered(texts: Sequence[str]) -> Vectors:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.stack([known[text] for text in texts])

    return remembered
