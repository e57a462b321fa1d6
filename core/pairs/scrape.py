"""Finding pairs in a corpus that embed alike and mean different things."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core.errors import InputError
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.check_order import Changes, CheckOrder, Variety
from multimon_core.pairs.corpus_vectors import supplied_vectors
from multimon_core.pairs.domain import on_domain, topic_vectors
from multimon_core.pairs.scoring import Checker, Texts, describe, priority, similarities
from multimon_core.paths import file_sha256
from multimon_core.readers.corpus import read_corpus
from multimon_core.search.engines import find_pairs
from multimon_core.store.corpora import set_corpus
from multimon_core.store.labels import REJECT
from multimon_core.store.pairs import Pair, get_pairs, rerank, save_pairs, select_pairs
from multimon_core.store.steering import Steering, remember_text
from multimon_core.words import family
from multimon_core.work import Work

MAX_CANDIDATES = 200_000
_PAPER_GAP = 0.2
# How fast a candidate's appeal falls with its cosine: by half for every 0.07.
_COSINE_PREFERENCE = 10


@dataclass
class _Candidates:
    """Highest cosine first."""

    texts: list[Texts]
    cosines: list[float]
    on_domain: list[float] | None = None


# A candidate's position, its `different`, and whether it had room under the caps.
Confirmed = tuple[int, float, bool]


def scrape(
    work: Work,
    corpus: list[str],
    column: str | None = None,
    encoding: str = "utf-8",
    embeddings: str | None = None,
    threshold: float = 0.9,
    top: int = 150,
    steer: str = "",
    engine: str = "auto",
) -> dict[str, Any]:
    """Pairs are stored as they are confirmed.

    Run again, it retraces its steps from the caches and adds nothing twice.
    """
    if top < 1:
        raise InputError("--top is at least 1.")
    steer = Steering(steer).text
    read = read_corpus(corpus, column, encoding, work.progress)
    vectors = supplied_vectors(read, Path(embeddings), read.rows) if embeddings else None
    work.progress.update("loading models")
    work.check_models()
    if vectors is None:
        vectors = embed(work.encoder(), read.texts, work.progress)
    elif vectors.shape[1] != work.encoder().dimension:
        work.progress.note(
            f"{embeddings} has {vectors.shape[1]} columns, "
            f"but {work.settings.encoder} gives {work.encoder().dimension}. "
            "Name the encoder that made it with --encoder."
        )
    device = work.shelf.device(work.settings)
    matches = find_pairs(vectors, threshold, device, engine, MAX_CANDIDATES, work.settings.seed, work.progress)
    del vectors

    work.adopt_models()
    set_corpus(work.session, read.sha256(), read.texts)
    vectors_hash = file_sha256(Path(embeddings)) if embeddings else None
    work.session.record(
        "corpus", sources=corpus, texts=len(read.texts), sha256=read.sha256(), embeddings_sha256=vectors_hash
    )
    remember_text(work.session, steer)

    candidates = _without_rejected(
        work, [(read.texts[i], read.texts[j]) for i, j in matches.pairs.tolist()], matches.cosines.tolist()
    )
    if steer and candidates.texts:
        candidates.on_domain = _on_domain(work, candidates.texts, steer)
    checker = Checker(work)
    rule = _by_paper_rule if work.settings.rule == "paper" else _by_verifier
    ids: list[int] = []
    work.progress.update("verifying", 0, top)
    for confirmed in rule(work, checker, candidates, top) if candidates.texts else ():
        pairs = [_pair(work, candidates, steer, *found) for found in confirmed]
        if pairs:
            with work.session.change():
                ids += save_pairs(work.session, pairs)
                rerank(work.session, ids[-len(pairs) :], pairs)
        work.progress.update("verifying", len(ids), top)
    if not ids:
        work.progress.note(
            f"No pair was confirmed among {matches.count:,} candidates. Lower --threshold, or add texts."
        )
    found = sorted(get_pairs(work.session, ids), key=lambda pair: -pair.priority)
    return {
        "texts": len(read.texts),
        "candidates": matches.count,
        "checked": checker.checked,
        "engine": matches.engine,
        "recall": matches.recall,
        "pairs": [pair.as_json() for pair in found],
    }


def _without_rejected(work: Work, texts: list[Texts], cosines: list[float]) -> _Candidates:
    rejected = {pair.family for pair in select_pairs(work.session, "label = ?", [REJECT])}
    kept = [position for position, pair in enumerate(texts) if not rejected or family(*pair) not in rejected]
    return _Candidates([texts[position] for position in kept], [cosines[position] for position in kept])


def _on_domain(work: Work, pairs: list[Texts], steer: str) -> list[float]:
    work.progress.update("steering")
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    cosine = dict(zip(texts, topic_vectors(work, texts) @ topic_vectors(work, [steer])[0], strict=True))
    return on_domain(np.array([(cosine[a] + cosine[b]) / 2 for a, b in pairs])).tolist()


def _pair(work: Work, candidates: _Candidates, steer: str, position: int, different: float, varied: bool) -> Pair:
    pair = describe(work, candidates.texts[position], candidates.cosines[position], different)
    pair.source, pair.steer = "scraped", steer or None
    pair.on_domain = candidates.on_domain[position] if candidates.on_domain else None
    pair.priority = priority(pair, varied)
    return pair


def _by_verifier(work: Work, checker: Checker, candidates: _Candidates, top: int) -> Iterator[list[Confirmed]]:
    """First those with room under the caps. Only if they run out do the repetitive ones follow."""
    worth = np.exp(_COSINE_PREFERENCE * (np.array(candidates.cosines) - 1))
    if candidates.on_domain:
        worth *= np.array(candidates.on_domain) + 0.02
    changes = Changes(candidates.texts)
    order, variety = CheckOrder(changes, worth), Variety(candidates.texts, changes)
    size = 64 if work.shelf.device(work.settings).type == "cpu" else 512
    needed = work.settings.min_different

    def check_round(capped: bool) -> list[tuple[int, float]]:
        chosen = order.next_round(size, variety.has_room if capped else lambda _: True)
        scores = checker.different([candidates.texts[position] for position in chosen], only_above=needed)
        order.learn(chosen, [score > needed for score in scores])
        return sorted(
            ((p, score) for p, score in zip(chosen, scores, strict=True) if score > needed),
            key=lambda item: -worth[item[0]],
        )

    repetitive: list[Confirmed] = []
    while top and not order.exhausted:
        varied: list[Confirmed] = []
        for position, score in check_round(capped=True):
            if not variety.has_room(position):
                repetitive.append((position, score, False))
            elif len(varied) < top:
                variety.count(position)
                varied.append((position, score, True))
        top -= len(varied)
        yield varied
    order.resume_put_off()
    while top and (repetitive or not order.exhausted):
        repetitive = (repetitive or [(position, score, False) for position, score in check_round(capped=False)])[:top]
        top -= len(repetitive)
        yield repetitive
        repetitive = []


def _by_paper_rule(work: Work, checker: Checker, candidates: _Candidates, top: int) -> Iterator[list[Confirmed]]:
    """The closest pairs on which the reference encoder disagrees. The verifier only adds its score."""
    order = list(range(len(candidates.texts)))
    if domain := candidates.on_domain:
        order.sort(key=lambda position: -domain[position])
    for start in range(0, len(order), 256):
        chunk = order[start : start + 256]
        reference = similarities(work.reference(), [candidates.texts[position] for position in chunk], work.background)
        kept = [
            p for p, cosine in zip(chunk, reference, strict=True) if abs(candidates.cosines[p] - cosine) > _PAPER_GAP
        ][:top]
        scores = checker.different([candidates.texts[position] for position in kept])
        yield [(position, score, True) for position, score in zip(kept, scores, strict=True)]
        top -= len(kept)
        if not top:
            return
