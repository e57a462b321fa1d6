"""More like this: pairs on a like topic with a like change, through an hnswlib index that grows with the session."""

from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.domain import pair_vectors
from multimon_core.pairs.jobs import SimilarArgs
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.queries import best_shown, get_pairs
from multimon_core.pairs.results import PairsResult
from multimon_core.search.graph import Graph
from multimon_core.store.cases import Label, check_cases
from multimon_core.text.words import changed_spans

MOST_INDEXED = 20_000


def similar_pairs(work: Work, args: SimilarArgs) -> PairsResult:
    """Nearest first. Rejected pairs, misses and folded near-duplicates are left out."""
    session, case_id, count = work.session, args.case_id, args.count
    check_cases(session, [case_id])
    if not (chosen := [pair for pair in get_pairs(session, [case_id]) if pair.source != PairSource.IMAGES]):
        raise InputError(f"Case {case_id} is not a pair of texts, so it has no neighbours. Choose one that is.")
    query = _vectors(work, chosen)
    owner = (session.store.path, session.id, work.settings.reference, work.models.reference().revision)
    graph, indexed = work.model_cache.kept(
        "pair index", owner, lambda: (Graph(query.shape[1], work.settings.seed), set[int]())
    )
    best = best_shown(session, MOST_INDEXED)
    if fresh := [pair for pair in best if pair.id not in indexed]:
        graph.add(_vectors(work, fresh), np.array([pair.id for pair in fresh]))
        indexed.update(pair.id for pair in fresh)
    ids = graph.nearest(query, 2 * count + 1)[0][0].tolist() if indexed else []
    pairs = [pair for pair in get_pairs(session, ids) if pair.id != case_id and pair.label != Label.REJECT]
    return {"pairs": [pair.as_json() for pair in pairs[:count]]}


def _vectors(work: Work, pairs: Sequence[Pair]) -> Vectors:
    def changed_words(pair: Pair) -> tuple[str, str]:
        first, second = (
            " ".join(text[a:b] for a, b in spans).lower()
            for text, spans in zip(pair.texts, changed_spans(*pair.texts), strict=True)
        )
        return first, second

    halves = pair_vectors(work, [pair.texts for pair in pairs]), pair_vectors(work, list(map(changed_words, pairs)))
    return unit_rows(np.hstack([unit_rows(half) for half in halves]))
