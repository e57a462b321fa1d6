"""What one encoder's search test shows for each category: its figures, the tower at fault, and its worst queries."""

from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import SearchFindings, WorstQuery
from multimon_core.harm.search.scores import QueryScore, SearchScores
from multimon_core.harm.search.side import probe_scores, side_of

_WORST = 5


def findings_by_category(
    scores: SearchScores, photos: Sequence[Photo], photo_vectors: Vectors
) -> dict[str, SearchFindings]:
    probes, found = probe_scores(scores, photos, photo_vectors), {}
    for name in dict.fromkeys(one.query.category for one in scores.of()):
        asked, probe = scores.figure(name), probes.outranked(name)
        assert asked, "a category has queries"
        worst = sorted((one for one in scores.of(name) if one.outranked), key=_surely_outranked, reverse=True)
        found[name] = SearchFindings(
            search=asked, side=side_of(asked, probe), probe=probe, worst=list(map(_described, worst[:_WORST]))
        )
    return found


def _surely_outranked(score: QueryScore) -> float:
    """A query with three photos a side comes out worst by chance, so a standard error is taken off."""
    return score.outranked - (12 * min(len(score.query.fitting), len(score.query.rivals))) ** -0.5


def _described(score: QueryScore) -> WorstQuery:
    query = score.query
    fitting, rivals = np.split(score.errors, [len(query.fitting)])
    return WorstQuery(
        text=query.text,
        rival=query.rival,
        outranked=score.outranked,
        fitting_photo=list(query.fitting[int(fitting.argmax())].picture),
        rival_photo=list(query.rivals[int(rivals.argmax())].picture),
    )
