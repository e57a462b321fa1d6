"""Comparing encoders on a session's pairs, which stores no score.

A raw threshold belongs to one encoder, so a cosine is placed among the same encoder's cosines for true paraphrases.
"""

import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from multimon_core.compute.stats import paraphrase_percentile, wilson
from multimon_core.data import PARAPHRASES
from multimon_core.errors import InputError
from multimon_core.jobs.language import session_language
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.categories import CategoryKind, list_categories, mean_severity
from multimon_core.pairs.jobs import CalibrateArgs, CompareArgs
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import require_pairs, text_pairs
from multimon_core.pairs.results import (
    CALIBRATION,
    COMPARISON,
    Calibrated,
    Calibration,
    CategoryRate,
    Compared,
    EncoderComparison,
    EncoderRate,
)
from multimon_core.pairs.scoring.pair_files import read_paraphrases
from multimon_core.pairs.scoring.scores import adopt_models, named_encoder, similarities
from multimon_core.pairs.scoring.severity import fill_severities, severities, swaps_for
from multimon_core.progress import Progress, Renamed
from multimon_core.readers.reading import reports
from multimon_core.store.sessions import Key
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH, language_name
from multimon_core.text.strings import digest
from multimon_core.text.words import pair_length

FEWEST_PARAPHRASES = 20
MOST_PARAPHRASES = 5000
_OWN_PARAPHRASES = Key[list[Texts]]("paraphrases")


def session_paraphrases(work: Work) -> list[Texts]:
    """The user's own if the session has been given some, and otherwise the bundled ones. Those serve only English."""
    language = work.language.code
    if (own := work.session.get(_OWN_PARAPHRASES)) and language == session_language(work.session):
        return [(first, second) for first, second in own]
    # They are no file of the user's, so nothing is told of them.
    with reports():
        return read_paraphrases(PARAPHRASES) if language == ENGLISH else []


def lack_of_paraphrases(work: Work) -> str:
    return (
        f"The bundled paraphrases are English, so cosines in {language_name(work.language.code)} have no percentile.\n"
        f"Give {FEWEST_PARAPHRASES} or more pairs of true paraphrases to `multimon calibrate TABLE`."
    )


def _required_paraphrases(work: Work) -> list[Texts]:
    if not (paraphrases := session_paraphrases(work)):
        raise InputError(lack_of_paraphrases(work))
    return paraphrases


def paraphrase_cosines(encoder: TextEncoder, paraphrases: list[Texts], progress: Progress) -> list[tuple[float, float]]:
    """(length, cosine), shortest first."""
    cosines = similarities(encoder, paraphrases, Renamed(progress, "calibrating"))
    return sorted(zip(map(pair_length, paraphrases), cosines, strict=True), key=lambda item: item[0])


def calibrate(work: Work, args: CalibrateArgs) -> Calibrated:
    paraphrases = args.paraphrases
    if paraphrases:
        pairs = read_paraphrases(Path(paraphrases), args.reading, args.columns)
        work.language.read([text for pair in pairs for text in pair])
    else:
        pairs = _required_paraphrases(work)
    if not FEWEST_PARAPHRASES <= len(pairs) <= MOST_PARAPHRASES:
        raise InputError(
            f"{paraphrases} has {len(pairs):,} pairs. Calibration takes {FEWEST_PARAPHRASES} to {MOST_PARAPHRASES:,}."
        )
    adopt_models(work)
    fill_severities(work)
    cosines = paraphrase_cosines(work.models.encoder(), pairs, work.progress)
    with work.session.change():
        if paraphrases:
            work.session.set(_OWN_PARAPHRASES, pairs)
        source = "user" if work.session.get(_OWN_PARAPHRASES) else "bundled, model-written"
        work.session.set(CALIBRATION, Calibration(cosines=cosines, source=source, digest=digest(pairs)))
    return {"paraphrases": len(pairs), "source": source, "median": statistics.median(cosine for _, cosine in cosines)}


def ensure_calibrated(work: Work) -> None:
    if not work.session.get(CALIBRATION) and session_paraphrases(work):
        calibrate(work, CalibrateArgs())
    else:
        fill_severities(work)


def compare(work: Work, args: CompareArgs) -> EncoderComparison:
    """Severity under each encoder. A pair also fails under one that puts it closer than `percentile` of paraphrases."""
    require_pairs(work.session)
    names = list(dict.fromkeys(args.encoders))
    if len(names) < 2:
        # With --encoder-url, openai:MODEL may be the session's encoder under a shorter name.
        own = work.settings.encoder
        names = [own, *(name for name in names if work.models.with_server(name) != own)]
    if len(names) < 2:
        raise InputError("Name at least one other encoder with --encoder.")
    everyone = text_pairs(work.session)
    pairs = [pair for pair in everyone if pair.differs]
    if not pairs:
        raise InputError("No pair in the session has been verified or kept, so there is nothing to compare on.")
    # Every category keeps its row, also one with nothing to compare on.
    rows = {
        one.id: one.name
        for one in list_categories(work.session)
        if one.kind not in (CategoryKind.VISUAL, CategoryKind.CONTROL)
    }
    if any(pair.finding_id is None for pair in everyone):
        rows[0] = "not sorted yet" if rows else CategoryKind.OTHER
    sizes = Counter(pair.finding_id or 0 for pair in everyone)
    controls = {pair.finding_id or 0 for pair in everyone if pair.is_control}
    results: list[EncoderRate] = []
    if not (can_place := bool(session_paraphrases(work))):
        work.progress.note(lack_of_paraphrases(work).replace("\n", " "))
    for name in names:
        encoder, texts = named_encoder(work, name), [pair.texts for pair in pairs]
        failed: Sequence[bool | None] = (
            embed_alike(work, encoder, texts, args.percentile) if can_place else [None] * len(texts)
        )
        measured = severities(encoder, texts, work.progress, swaps_for(work, texts))
        outcomes = list(zip(pairs, failed, measured, strict=True))
        categories: list[CategoryRate] = [
            {"id": id_ or None, "name": title, **_compared(outcomes, [id_], sizes)} for id_, title in rows.items()
        ]
        control = _compared(outcomes, controls, sizes) if controls else None
        results.append(
            {"encoder": name, **_compared(outcomes, rows, sizes), "categories": categories, "control": control}
        )
    result = EncoderComparison(encoders=results, percentile=args.percentile, found_with=work.settings.encoder)
    work.session.set(COMPARISON, result)
    return result


def _compared(
    outcomes: Sequence[tuple[Pair, bool | None, float | None]], ids: Collection[int], sizes: Counter[int]
) -> Compared:
    """Over these categories. An outcome is a pair, whether it fails if that is known, and its severity."""
    own = [(fails, severity) for pair, fails, severity in outcomes if (pair.finding_id or 0) in ids]
    judged = [fails for fails, _ in own if fails is not None]
    rate = wilson(sum(judged), len(judged))
    return {**mean_severity(severity for _, severity in own), **rate, "size": sum(sizes[id_] for id_ in ids)}


def embed_alike(work: Work, encoder: TextEncoder, pairs: Sequence[Texts], percentile: float | None) -> list[bool]:
    """Whether each pair embeds alike: by calibrated percentile or, with none, by the raw threshold."""
    cosines = similarities(encoder, pairs, work.progress)
    if percentile is None:
        return [cosine >= work.settings.min_similarity for cosine in cosines]
    paraphrases = paraphrase_cosines(encoder, _required_paraphrases(work), work.progress)
    return [
        paraphrase_percentile(paraphrases, pair_length(pair), cosine) >= percentile
        for pair, cosine in zip(pairs, cosines, strict=True)
    ]
