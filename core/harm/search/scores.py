"""One encoder's results on a search test, and their figures, with intervals that allow for shared photos and words."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from multimon_core import gate
from multimon_core.compute.stats import Estimate, around, is_too_few, share_with_variance, student_t
from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.harm.queries import TIE
from multimon_core.harm.results import SEARCH_CONTROL_TASK, Outranked, Search
from multimon_core.harm.search.search_set import CONTROL, SearchQuery, SearchSet
from multimon_core.text.edits import Edit

TOP = 5
Embed = Callable[[Sequence[str]], Vectors]
# With fewer groups of queries than this, the spread among them is itself too unsure to go by.
_FEWEST_GROUPS = 5
_QUERIES_AT_A_TIME = 256


class QueryScore(NamedTuple):
    query: SearchQuery
    # The places, among the set's photos, of the fitting ones and then of the rival's.
    places: Rows
    # For each of them, the share of the other side that it is ranked wrongly against. A tie is half wrong.
    errors: np.ndarray
    # The places of the best photos, the best first, and the shares of them that are said to fit each side.
    top: Rows
    right_in_top: float
    rival_in_top: float

    @property
    def outranked(self) -> float:
        return float(self.errors[: len(self.query.fitting)].mean())


@dataclass(frozen=True)
class SearchScores:
    """A category of None stands for all but the control."""

    # In the order of the set's queries.
    every: list[QueryScore]

    def of(self, category: str | None = None) -> list[QueryScore]:
        if category is None:
            return [one for one in self.every if one.query.category != CONTROL]
        return [one for one in self.every if one.query.category == category]

    def figure(self, category: str | None = None) -> Search | None:
        if not (outranked := self.outranked(category)):
            return None
        own = self.of(category)
        weights = [one.query.weight for one in own]
        return {
            **outranked,
            "rival_in_top": float(np.average([one.rival_in_top for one in own], weights=weights)),
            "right_in_top": float(np.average([one.right_in_top for one in own], weights=weights)),
        }

    def outranked(self, category: str | None = None) -> Outranked | None:
        if not (own := self.of(category)):
            return None
        photos, (share, variance) = _photo_count(own), _mean_and_variance(own)
        # Near 0 a share shows little spread. At most, each photo on the smaller side of a contrast is a trial.
        sides: defaultdict[Edit, int] = defaultdict(int)
        for one in own:
            sides[one.query.contrast] += min(len(one.query.fitting), len(one.query.rivals))
        trials = sum({contrast.undirected(): min(count, photos) for contrast, count in sides.items()}.values())
        ends = share_with_variance(share, variance, trials)
        return {"outranked": share, **ends, "queries": len(own), "n": photos, "too_few": is_too_few(photos)}

    def change_from(self, earlier: "SearchScores", category: str | None = None) -> Estimate | None:
        """By how much `outranked` rose, on the same set. Its `n` counts the photos."""
        both = zip(self.of(category), earlier.of(category), strict=True)
        if not (changes := [now._replace(errors=now.errors - then.errors) for now, then in both]):
            return None
        change, variance = _mean_and_variance(changes)
        photos = _photo_count(changes)
        # A handful of photos that all change alike have no spread, and yet prove little.
        unseen = 1 / photos**2 if any(one.errors.any() for one in changes) else 0
        return around(change, (variance + unseen) ** 0.5, photos)

    def failed_control(self) -> list[str]:
        control = self.figure(CONTROL)
        return gate.failed_control(control and control["outranked"], SEARCH_CONTROL_TASK)


def score_search(tests: SearchSet, embed: Embed, photo_vectors: Vectors) -> SearchScores:
    """`photo_vectors` has a row for each of the set's photos."""
    texts = tests.texts
    vectors = dict(zip(texts, embed(texts), strict=True)) if texts else {}
    place_of = {photo: place for place, photo in enumerate(tests.photos)}
    scores = []
    for start in range(0, len(tests.queries), _QUERIES_AT_A_TIME):
        queries = tests.queries[start : start + _QUERIES_AT_A_TIME]
        cosines = np.stack([vectors[query.text] for query in queries]) @ photo_vectors.T
        for query, own in zip(queries, cosines, strict=True):
            places = np.array([place_of[photo] for photo in (*query.fitting, *query.rivals)])
            best = np.argpartition(-own, min(TOP, len(own)) - 1)[:TOP]
            top = best[np.argsort(-own[best], kind="stable")]
            found = [tests.photos[place] for place in top]
            right = fmean(photo in query.fitting or photo in query.likely_fitting for photo in found)
            rival = fmean(photo in query.rivals or photo in query.likely_rivals for photo in found)
            scores.append(QueryScore(query, places, ranking_errors(query, own[places]), top, right, rival))
    return SearchScores(scores)


def ranking_errors(query: SearchQuery, cosines: np.ndarray) -> np.ndarray:
    """`cosines` are those of the fitting photos and then of the rival's."""
    fitting, rivals = np.split(cosines.astype(np.float64), [len(query.fitting)])
    return np.concatenate([_share_above(fitting, rivals), 1 - _share_above(rivals, fitting)])


def _share_above(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    ordered = np.sort(others)
    below = (np.searchsorted(ordered, own - TIE) + np.searchsorted(ordered, own + TIE)) / 2
    return 1 - below / len(others)


def _photo_count(scores: Sequence[QueryScore]) -> int:
    return len(np.unique(np.concatenate([one.places for one in scores])))


def _mean_and_variance(scores: Sequence[QueryScore]) -> tuple[float, float]:
    """Over other photos, and over other words.

    Each photo's pull on the mean is DeLong's (1988), summed over the queries that it serves. Queries that share a
    contrast or a context err together, so the spread among such groups is added (Cameron, Gelbach and Miller 2011).
    """
    weights = np.array([one.query.weight for one in scores])
    weights = weights / weights.sum()
    shares = np.array([one.outranked for one in scores])
    mean = float(weights @ shares)
    pulls = [weight * _pulls(one) for weight, one in zip(weights, scores, strict=True)]

    def by_photos(members: Sequence[int]) -> float:
        places = np.concatenate([scores[at].places for at in members])
        return float(np.square(np.bincount(places, np.concatenate([pulls[at] for at in members]))).sum())

    def by_words(keys: Sequence[Hashable]) -> float:
        groups: defaultdict[Hashable, list[int]] = defaultdict(list)
        for at, key in enumerate(keys):
            groups[key].append(at)
        if (count := len(groups)) < _FEWEST_GROUPS:
            return 0.0
        spread = sum(float(weights[own] @ (shares[own] - mean)) ** 2 for own in groups.values()) * count / (count - 1)
        # A group's own photos are part of that spread, and are counted already.
        beyond = max(0.0, spread - sum(map(by_photos, groups.values())))
        return beyond * (student_t(count - 1) / student_t(np.inf)) ** 2

    contrasts, contexts = [one.query.contrast.undirected() for one in scores], [one.query.context for one in scores]
    return min(1.0, mean), by_photos(range(len(scores))) + max(by_words(contrasts), by_words(contexts))


def _pulls(score: QueryScore) -> np.ndarray:
    sides = np.split(score.errors - score.outranked, [len(score.query.fitting)])
    return np.concatenate([side / (len(side) * max(1, len(side) - 1)) ** 0.5 for side in sides])
