"""Which pairs to label next: an order learned from a person's labels, and more pairs like a given one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.errors import InputError
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.work import Work
from multimon_core.pairs.jobs import SimilarArgs
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.queries import best_shown, get_pairs, latest_labelled, save_learned_order
from multimon_core.pairs.results import Learned, PairsResult
from multimon_core.pairs.steering.topics import pair_vectors
from multimon_core.search.graph import Graph
from multimon_core.store.cases import Label, check_cases
from multimon_core.text.words import changed_spans, stems

_MOST_RANKED = 5000
_MOST_LEARNED_FROM = 5000
_LABELS_BEFORE_GUESSING = 10
_SURE = 0.8
# Ordinary priorities lie from 0 to 4, so likely keeps rise above pairs not yet ranked, and likely off-topic ones sink.
_MIDDLE, _SPREAD = 2, 10
_MOST_INDEXED = 20_000


def learn_order(work: Work, _: Arguments) -> Learned:
    """Only a person's labels are learned from, never a guess."""
    session = work.session
    labelled = [pair for pair in latest_labelled(session, _MOST_LEARNED_FROM) if pair.label != Label.UNCLEAR]
    waiting = best_shown(session, _MOST_RANKED, only_unlabelled=True)
    if not labelled or not waiting:
        save_learned_order(session, [(pair.id, pair.priority, None) for pair in waiting if pair.guess])
        return {"learned_from": len(labelled), "ranked": 0}
    features = _features(work, labelled + waiting)
    labels = [pair.label for pair in labelled]
    rows, weights = list(range(len(labelled))), [1.0] * len(labelled)
    counts = Counter(labels)
    if Label.KEEP not in counts or len(counts) == 1:
        # With one side missing, the unlabelled pairs faintly stand in for it.
        stand_ins = range(len(labelled), features.shape[0], max(1, len(waiting) // 200))
        rows += stand_ins
        labels += [Label.REJECT if Label.KEEP in counts else Label.KEEP] * len(stand_ins)
        weights += [1 / len(stand_ins)] * len(stand_ins)
    model = LogisticRegression(C=4, max_iter=200).fit(features[rows], labels, sample_weight=weights)
    chances = model.predict_proba(features[len(labelled) :])
    chance = dict(zip(model.classes_, chances.T, strict=True))
    priorities = _MIDDLE + _SPREAD * (chance[Label.KEEP] - chance.get(Label.OFF_TOPIC, 0))
    guessing = len(labelled) >= _LABELS_BEFORE_GUESSING and len(rows) == len(labelled)
    guesses = [str(model.classes_[row.argmax()]) if guessing and row.max() >= _SURE else None for row in chances]
    save_learned_order(session, list(zip((pair.id for pair in waiting), priorities.tolist(), guesses, strict=True)))
    return {"learned_from": len(labelled), "ranked": len(waiting)}


def _features(work: Work, pairs: Sequence[Pair]) -> Any:
    """What a pair is about, what changes in it, where it is filed, and its scores."""
    hasher = FeatureHasher(1 << 12, input_type="string", alternate_sign=False)
    sides = [(set(stems(pair.text_a)), set(stems(pair.text_b))) for pair in pairs]
    scores = np.array([[pair.similarity, pair.different] for pair in pairs])
    blocks = [
        pair_vectors(work, [pair.texts for pair in pairs]),
        normalize(hasher.transform(first & second for first, second in sides)) / 2,
        normalize(hasher.transform(first ^ second for first, second in sides)),
        hasher.transform([f"{pair.finding_id}", pair.source, *pair.flags] for pair in pairs) / 2,
        (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 0.01) / 5,
    ]
    return scipy.sparse.hstack([scipy.sparse.csr_matrix(block) for block in blocks]).tocsr()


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
    best = best_shown(session, _MOST_INDEXED)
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
