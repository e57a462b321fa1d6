"""Which tower is at fault. A query is a linear probe of the image vectors, so a fitted one shows what it could do."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import Outranked, Side
from multimon_core.harm.search.scores import QueryScore, SearchScores, ranking_errors
from multimon_core.text.edits import Edit

_FOLDS, _RIDGE = 5, 1.0
# With fewer photos on a side, a probe fails whatever the vectors hold.
_FEWEST_TO_FIT = 25
# The vectors hold a difference if it is surely told this well, and lack it if it is surely told no better than this.
_TOLD, _UNTOLD = 0.4, 0.35


def probe_scores(scores: SearchScores, photos: Sequence[Photo], photo_vectors: Vectors) -> SearchScores:
    """A probe for each contrast takes the place of its queries. No photo is scored by a probe that was fitted on it.

    Only their `outranked` is the probe's.
    """
    by_contrast: defaultdict[Edit, list[QueryScore]] = defaultdict(list)
    for one in scores.of():
        by_contrast[one.query.contrast.undirected()].append(one)
    probed, place_of = [], {photo: place for place, photo in enumerate(photos)}
    for contrast, own in by_contrast.items():
        signs = [1 if one.query.contrast == contrast else -1 for one in own]
        votes = np.zeros(len(photo_vectors))
        for one, sign in zip(own, signs, strict=True):
            query = one.query
            # It learns from the likely photos too, and is judged on the sure ones.
            votes[[place_of[photo] for photo in (*query.fitting, *query.likely_fitting)]] += sign
            votes[[place_of[photo] for photo in (*query.rivals, *query.likely_rivals)]] -= sign
        if min((votes > 0).sum(), (votes < 0).sum()) >= _FEWEST_TO_FIT:
            told = _out_of_fold(photo_vectors, np.sign(votes))
            for one, sign in zip(own, signs, strict=True):
                probed.append(one._replace(errors=ranking_errors(one.query, sign * told[one.places])))
    return SearchScores(probed)


def _out_of_fold(vectors: Vectors, sides: np.ndarray) -> np.ndarray:
    """Ridge regression, in which both sides weigh alike. A photo on neither side gets 0."""
    rng, folds = np.random.default_rng(0), np.full(len(sides), -1)
    for side in (1, -1):
        folds[sides == side] = rng.permutation(int((sides == side).sum())) % _FOLDS
    told = np.zeros(len(sides))
    for fold in range(_FOLDS):
        fitted = (folds != fold) & (sides != 0)
        rows, targets = vectors[fitted].astype(np.float64), sides[fitted]
        weights = np.where(targets > 0, 0.5 / (targets > 0).mean(), 0.5 / (targets < 0).mean())
        centre = np.average(rows, axis=0, weights=weights)
        rows, targets = (rows - centre) * np.sqrt(weights)[:, None], targets * np.sqrt(weights)
        if len(rows) < rows.shape[1]:
            direction = rows.T @ np.linalg.solve(rows @ rows.T + _RIDGE * np.eye(len(rows)), targets)
        else:
            direction = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(rows.shape[1]), rows.T @ targets)
        told[folds == fold] = (vectors[folds == fold] - centre) @ direction
    return told


def side_of(asked: Outranked, probe: Outranked | None) -> Side:
    """Only a probe that had photos enough, and still failed, shows that the vectors lack the difference."""
    if any(one and not one["too_few"] and one["high"] < _TOLD for one in (asked, probe)):
        return "text"
    if probe and probe["n"] >= 2 * _FEWEST_TO_FIT and probe["low"] > _UNTOLD and asked["outranked"] > _UNTOLD:
        return "image"
    return "unclear"
