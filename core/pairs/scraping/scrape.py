"""Find pairs in a corpus that embed alike and mean different things."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from multimon_core.compute.garbage import collecting_rarely
from multimon_core.compute.process_pool import in_parts
from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.config.paths import file_sha256
from multimon_core.errors import ModelError, first_line
from multimon_core.jobs.language import beyond_the_encoder
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed_rows
from multimon_core.models.negation_words import negation_languages
from multimon_core.pairs.contrasts import corpus_contrasts
from multimon_core.pairs.corpora import CorpusOrigins, set_corpus
from multimon_core.pairs.jobs import ScrapeArgs
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.queries import get_pairs, labelled_as, rerank, save_origins, save_pairs, save_severities
from multimon_core.pairs.results import PairsResult
from multimon_core.pairs.scoring.scores import CachedVerifier, adopt_models, check_models, describe
from multimon_core.pairs.scoring.severity import add_severities
from multimon_core.pairs.scraping.base_rate import BASE_RATE, base_rate_of, base_rate_warning
from multimon_core.pairs.scraping.changes import LearnedKinds
from multimon_core.pairs.scraping.confirming import Candidates, Confirmed, ScrapeMemory, by_paper_rule, by_verifier
from multimon_core.pairs.scraping.corpus_vectors import supplied_vectors
from multimon_core.pairs.scraping.ordering import priority_at, ranked, tier_of
from multimon_core.pairs.scraping.shortlist import Shortlist, Topics
from multimon_core.pairs.scraping.varied_candidates import varied_pairs
from multimon_core.pairs.steering.domain import Subdomain
from multimon_core.pairs.steering.state import Steering, remember_text
from multimon_core.readers.corpus import read_corpus
from multimon_core.readers.downloads import is_named
from multimon_core.readers.image_names import check_image_folder
from multimon_core.readers.spool import texts_at
from multimon_core.search.engines import find_pairs
from multimon_core.search.files import SearchFiles
from multimon_core.search.matches import Matches
from multimon_core.search.nearest import Tiling
from multimon_core.settings import Rule
from multimon_core.store.cases import Label
from multimon_core.store.written_captions import written_captions
from multimon_core.text.languages import ENGLISH
from multimon_core.text.words import families_of
from multimon_core.vision.captioning import captioned

MAX_CANDIDATES = 200_000
_FAMILIES_A_PART = 5000


@collecting_rarely()
def scrape_corpus(work: Work, args: ScrapeArgs) -> PairsResult:
    """Pairs are stored as they are confirmed.

    Run again, it embeds, searches and verifies only what is new, and adds nothing twice.
    """
    steer, embeddings = Steering(args.steer).text, args.embeddings
    check_image_folder(args.images)
    names_its_texts = args.column or args.lines
    sources = [one if names_its_texts or is_named(one) else captioned(work, one, args.reading) for one in args.corpus]
    read = read_corpus(sources, args.column, args.reading, work.progress, args.join, args.lines)
    origins = CorpusOrigins(read, args.images)
    if cause := beyond_the_encoder(work.settings.encoder, work.language.read(read.texts)):
        work.progress.note(f"{cause}.")
    vectors = supplied_vectors(read, Path(embeddings)) if embeddings else None
    work.progress.update("loading models")
    check_models(work)
    if vectors is None:
        vectors = embed_rows(work.models.encoder(), read.texts, work.progress)
    from_the_encoder = vectors.dimension == work.models.encoder().dimension
    if not from_the_encoder:
        work.progress.note(
            f"{embeddings} has {vectors.dimension} columns, "
            f"but {work.settings.encoder} gives {work.models.encoder().dimension}. "
            "Name the encoder that made it with --encoder. Until then, severity cannot be measured."
        )
    elif embeddings:
        from_the_encoder = _has_weights(work)
    matches = _search(work, args, vectors)
    candidates = _candidates(work, read.texts, origins, vectors, matches, args.threshold)
    del vectors

    adopt_models(work)
    sha256 = read.sha256()
    set_corpus(work.session, sha256, read.texts, origins)
    vectors_hash = file_sha256(Path(embeddings)) if embeddings else None
    work.session.record(
        "corpus", sources=args.corpus, texts=len(read.texts), sha256=sha256, embeddings_sha256=vectors_hash
    )
    remember_text(work.session, steer)
    base_rate = base_rate_of(len(read.texts), args.threshold, matches.count, matches.recall)
    work.session.set(BASE_RATE, base_rate)
    if warning := base_rate_warning(base_rate):
        work.progress.note(warning)

    if steer and candidates.texts:
        work.progress.update("steering")
        candidates.on_domain = Subdomain(work, steer).pair_scores(candidates.texts)
    if work.language.code != ENGLISH and candidates.texts:
        work.progress.update("learning the corpus's contrasts")
        negation, *_ = negation_languages(work.language.code, work.settings.negation)
        candidates.learned = LearnedKinds(corpus_contrasts(work), negation)
    checker = CachedVerifier(work)
    ids = _confirm(work, checker, candidates, steer, args.top, from_the_encoder) if candidates.texts else []
    if not ids:
        work.progress.note(
            f"No pair was confirmed among {matches.count:,} candidates. Lower --threshold, or add texts."
        )
    return {
        "texts": len(read.texts),
        "language": work.language.code,
        "written_captions": list(filter(None, (written_captions(work.session, one) for one in sources))),
        "candidates": matches.count,
        "base_rate": base_rate["rate"] if base_rate else None,
        "checked": checker.checked,
        "engine": matches.engine,
        "recall": matches.recall,
        "pairs": [pair.as_json() for pair in get_pairs(work.session, ids)],
    }


def _has_weights(work: Work) -> bool:
    """Vectors may be supplied just because the encoder cannot be loaded here."""
    try:
        work.models.encoder().load()
    except ModelError as error:
        work.progress.note(f"Severity cannot be measured. {first_line(error)}.")
        return False
    return True


def _search(work: Work, args: ScrapeArgs, vectors: UnitRows) -> Matches:
    saved = SearchFiles(str(work.session.store.path), work.session.id)
    return find_pairs(
        vectors,
        args.threshold,
        work.models.device(),
        args.engine,
        MAX_CANDIDATES,
        work.settings.seed,
        work.progress,
        work.models.device_pool(),
        index_in=saved,
        pairs_in=saved,
    )


def _candidates(
    work: Work, texts: Sequence[str], origins: CorpusOrigins, vectors: UnitRows, matches: Matches, threshold: float
) -> Candidates:
    """The search's pairs and, if it had to leave some out, further ones. None is like a rejected pair."""
    shuffled = shuffled_rows(texts)
    rows: Rows = matches.pairs
    cosines: Vectors = matches.cosines
    if matches.count > len(rows) and work.settings.rule != Rule.PAPER:
        tiling = Tiling(work.models.device(), work.progress)
        more_rows, more_cosines = varied_pairs(texts, shuffled, vectors, rows, threshold, tiling)
        work.progress.note(f"{len(more_rows):,} more are added, which differ in one place or are about rarer things.")
        rows, cosines = np.concatenate([rows, more_rows]), np.concatenate([cosines, more_cosines])
    sides = texts_at(texts, rows.ravel())
    pairs = list(zip(sides[0::2], sides[1::2], strict=True))
    if rejected := {pair.family for pair in labelled_as(work.session, Label.REJECT)}:
        families = in_parts(families_of, pairs, _FAMILIES_A_PART, work.progress)
        kept = [position for position, own in enumerate(families) if own not in rejected]
        pairs, cosines, rows = [pairs[position] for position in kept], cosines[kept], rows[kept]
    topics = Topics(texts, shuffled, work.language.code)
    return Candidates(pairs, cosines.tolist(), topics, Shortlist(pairs, topics), rows, origins)


def _confirm(
    work: Work, checker: CachedVerifier, candidates: Candidates, steer: str, top: int, with_severity: bool
) -> list[int]:
    """The ids of the best pairs, best first. They are listed as they come, and ranked once all are there."""
    memory = ScrapeMemory(work, steer, candidates.texts, candidates.cosines)
    outcome, paper = memory.recall(), work.settings.rule == Rule.PAPER
    rounds = (
        by_paper_rule(work, checker, candidates, top) if paper else by_verifier(work, checker, candidates, top, outcome)
    )
    confirmed: list[Confirmed] = []
    pairs: list[Pair] = []
    tiers: list[int] = []
    ids: list[int] = []
    work.progress.update("verifying", 0, top)
    for found in rounds:
        for position, different, varied in found:
            pair = _pair(work, candidates, steer, position, different)
            pair.set_origins(*candidates.origins_at(position))
            tiers.append(tier_of(pair, varied))
            pair.priority = priority_at(len(pairs), tiers[-1])
            pairs.append(pair)
        confirmed += found
        if found:
            ids += _store(work, pairs[len(ids) :], with_severity)
        work.progress.update("verifying", min(top, len(pairs)), top)
    if paper:
        return ids

    order = ranked(pairs, tiers, candidates.topics, candidates.learned) if pairs else []
    for row, position in enumerate(order):
        pairs[position].priority = priority_at(row, tiers[position])
    outcome.confirmed = [confirmed[position] for position in order]
    with work.session.change():
        rerank(work.session, ids, pairs)
        memory.store(outcome)
    return [ids[position] for position in order[:top]]


def _store(work: Work, pairs: list[Pair], with_severity: bool) -> list[int]:
    """Pairs that the session has already take the new priority and severity."""
    if with_severity:
        add_severities(work, pairs)
    with work.session.change():
        ids = save_pairs(work.session, pairs)
        rerank(work.session, ids, pairs)
        for pair, case_id in zip(pairs, ids, strict=True):
            pair.id = case_id
        save_origins(work.session, pairs)
        save_severities(work.session, [pair for pair in pairs if pair.severity is not None])
    return ids


def _pair(work: Work, candidates: Candidates, steer: str, position: int, different: float) -> Pair:
    pair = describe(work, candidates.texts[position], candidates.cosines[position], different)
    pair.source, pair.steer = PairSource.SCRAPED, steer or None
    pair.on_domain = candidates.on_domain[position] if candidates.on_domain else None
    return pair


def shuffled_rows(texts: Sequence[str]) -> Rows:
    """Every row, in an order that looks random. Any opening stretch of it is a sample.

    It goes by content, so that a sample barely changes when a corpus grows or is reordered.
    """
    checksums = np.fromiter((zlib.crc32(text.encode()) for text in texts), dtype=np.int64, count=len(texts))
    return np.argsort(checksums, kind="stable")
