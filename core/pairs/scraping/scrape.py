"""Category pairs in a corpus that embed alike and mean different things."""

from pathlib import Path

import numpy as np

from multimon_core.config.paths import file_sha256
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed_rows
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.domain import on_domain, topic_vectors
from multimon_core.pairs.jobs import ScrapeArgs
from multimon_core.pairs.pair import Pair, Source, Texts
from multimon_core.pairs.queries import get_pairs, labelled_as, rerank, save_pairs
from multimon_core.pairs.results import PairsResult
from multimon_core.pairs.scoring import Checker, describe, priority
from multimon_core.pairs.scraping.confirming import Candidates, by_paper_rule, by_verifier
from multimon_core.pairs.scraping.corpus_vectors import supplied_vectors
from multimon_core.pairs.scraping.memory import Confirmed, ScrapeMemory
from multimon_core.pairs.session_models import adopt_models, check_models
from multimon_core.pairs.steering import Steering, remember_text
from multimon_core.readers.corpus import read_corpus
from multimon_core.search.engines import find_pairs
from multimon_core.search.files import SearchFiles
from multimon_core.settings import Rule
from multimon_core.store.cases import Label
from multimon_core.text.words import family

MAX_CANDIDATES = 200_000


def scrape_corpus(work: Work, args: ScrapeArgs) -> PairsResult:
    """Pairs are stored as they are confirmed.

    Run again, it embeds, searches and verifies only what is new, and adds nothing twice.
    """
    steer, embeddings = Steering(args.steer).text, args.embeddings
    read = read_corpus(args.corpus, args.column, args.encoding, work.progress)
    vectors = supplied_vectors(read, Path(embeddings)) if embeddings else None
    work.progress.update("loading models")
    check_models(work)
    if vectors is None:
        vectors = embed_rows(work.models.encoder(), read.texts, work.progress)
    elif vectors.dimension != work.models.encoder().dimension:
        work.progress.note(
            f"{embeddings} has {vectors.dimension} columns, "
            f"but {work.settings.encoder} gives {work.models.encoder().dimension}. "
            "Name the encoder that made it with --encoder."
        )
    device, device_pool = work.models.device(), work.models.device_pool()
    saved = SearchFiles(str(work.session.store.path), work.session.id)
    matches = find_pairs(
        vectors,
        args.threshold,
        device,
        args.engine,
        MAX_CANDIDATES,
        work.settings.seed,
        work.progress,
        device_pool,
        saved,
        saved,
    )
    del vectors

    adopt_models(work)
    sha256 = read.sha256()
    set_corpus(work.session, sha256, read.texts)
    vectors_hash = file_sha256(Path(embeddings)) if embeddings else None
    work.session.record(
        "corpus", sources=args.corpus, texts=len(read.texts), sha256=sha256, embeddings_sha256=vectors_hash
    )
    remember_text(work.session, steer)

    candidates = _without_rejected(
        work, [(read.texts[i], read.texts[j]) for i, j in matches.pairs.tolist()], matches.cosines.tolist()
    )
    if steer and candidates.texts:
        candidates.on_domain = _on_domain(work, candidates.texts, steer)
    checker = Checker(work)
    ids = _confirm(work, checker, candidates, steer, args.top) if candidates.texts else []
    if not ids:
        work.progress.note(
            f"No pair was confirmed among {matches.count:,} candidates. Lower --threshold, or add texts."
        )
    return {
        "texts": len(read.texts),
        "candidates": matches.count,
        "checked": checker.checked,
        "engine": matches.engine,
        "recall": matches.recall,
        "pairs": [pair.as_json() for pair in get_pairs(work.session, ids)],
    }


def _confirm(work: Work, checker: Checker, candidates: Candidates, steer: str, top: int) -> list[int]:
    """The ids of the best pairs, best first."""
    memory = ScrapeMemory(work, steer, candidates.texts, candidates.cosines)
    outcome, paper = memory.recall(), work.settings.rule == Rule.PAPER
    rounds = (
        by_paper_rule(work, checker, candidates, top) if paper else by_verifier(work, checker, candidates, top, outcome)
    )
    stored: list[tuple[float, int, Confirmed]] = []
    work.progress.update("verifying", 0, top)
    for confirmed in rounds:
        if pairs := [_pair(work, candidates, steer, *found) for found in confirmed]:
            with work.session.change():
                ids = save_pairs(work.session, pairs)
                rerank(work.session, ids, pairs)
            stored += zip((pair.priority for pair in pairs), ids, confirmed, strict=True)
        work.progress.update("verifying", min(top, len(stored)), top)
    stored.sort(key=lambda item: -item[0])
    if not paper:
        outcome.confirmed = [found for _, _, found in stored]
        memory.store(outcome)
    return [case_id for _, case_id, _ in stored[:top]]


def _without_rejected(work: Work, texts: list[Texts], cosines: list[float]) -> Candidates:
    rejected = {pair.family for pair in labelled_as(work.session, Label.REJECT)}
    kept = [position for position, pair in enumerate(texts) if not rejected or family(*pair) not in rejected]
    return Candidates([texts[position] for position in kept], [cosines[position] for position in kept])


def _on_domain(work: Work, pairs: list[Texts], steer: str) -> list[float]:
    work.progress.update("steering")
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    cosine = dict(zip(texts, topic_vectors(work, texts) @ topic_vectors(work, [steer])[0], strict=True))
    return on_domain(np.array([(cosine[a] + cosine[b]) / 2 for a, b in pairs])).tolist()


def _pair(work: Work, candidates: Candidates, steer: str, position: int, different: float, varied: bool) -> Pair:
    pair = describe(work, candidates.texts[position], candidates.cosines[position], different)
    pair.source, pair.steer = Source.SCRAPED, steer or None
    pair.on_domain = candidates.on_domain[position] if candidates.on_domain else None
    pair.priority = priority(pair, varied)
    return pair
