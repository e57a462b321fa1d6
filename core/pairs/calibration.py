"""Placing a cosine among the same encoder's cosines for true paraphrases. A raw threshold belongs to one encoder."""

import statistics
from pathlib import Path

from multimon_core.compute.stats import pair_length
from multimon_core.data import PARAPHRASES
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.jobs import CalibrateArgs
from multimon_core.pairs.pair import Texts
from multimon_core.pairs.pair_files import read_paraphrases
from multimon_core.pairs.results import CALIBRATION, Calibrated, Calibration
from multimon_core.pairs.scoring import similarities
from multimon_core.pairs.session_models import adopt_models
from multimon_core.pairs.severity import fill_severities
from multimon_core.progress import Progress, Renamed
from multimon_core.store.sessions import Key
from multimon_core.text.strings import digest

FEWEST_PARAPHRASES = 20
MOST_PARAPHRASES = 5000
_OWN_PARAPHRASES = Key[list[Texts]]("paraphrases")


def session_paraphrases(work: Work) -> list[Texts]:
    """The user's own if the session has been given some, and otherwise the bundled ones."""
    return [(first, second) for first, second in work.session.get(_OWN_PARAPHRASES) or []] or read_paraphrases(
        PARAPHRASES
    )


def paraphrase_cosines(encoder: TextEncoder, paraphrases: list[Texts], progress: Progress) -> list[tuple[float, float]]:
    """(length, cosine), shortest first."""
    cosines = similarities(encoder, paraphrases, Renamed(progress, "calibrating"))
    return sorted(zip(map(pair_length, paraphrases), cosines, strict=True), key=lambda item: item[0])


def calibrate(work: Work, args: CalibrateArgs) -> Calibrated:
    paraphrases = args.paraphrases
    pairs = (
        read_paraphrases(Path(paraphrases), args.encoding, args.columns) if paraphrases else session_paraphrases(work)
    )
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
    if not work.session.get(CALIBRATION):
        calibrate(work, CalibrateArgs())
    else:
        fill_severities(work)
