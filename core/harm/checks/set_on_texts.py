"""A set's pairs under an encoder: which of them still embed alike."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from multimon_core import gate
from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import MultimonError
from multimon_core.harm.checks.set_on_photos import category_of, is_trial
from multimon_core.harm.judges import wrongness
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.scoring.calibration import embed_alike, lack_of_paraphrases, session_paraphrases
from multimon_core.pairs.scoring.pair_files import PairRow
from multimon_core.pairs.scoring.scores import CachedVerifier, similarities
from multimon_core.settings import Settings
from multimon_core.store.cases import Label
from multimon_core.text.edits import Texts
from multimon_core.text.words import words

# As `compare` uses by default.
_PERCENTILE = 0.1
_PARAPHRASES_TRIED = 60
# An encoder's cosines run otherwise if this much less of its paraphrases reach the set's threshold.
_MOST_SLIP = 0.15
# The same encoder gives the same cosines to within this, also in another precision.
_SAME_COSINE = 0.002


class SetOnTexts:
    """`exported` are the settings that the set was made with."""

    def __init__(
        self,
        work: Work,
        encoder: TextEncoder,
        rows: Sequence[PairRow],
        exported: dict[str, Any],
        percentile: float | None,
    ) -> None:
        self._work, self._encoder, self._rows = work, encoder, rows
        texts = [(row.text_a, row.text_b) for row in rows]
        cosines = similarities(encoder, texts, work.progress) if rows else []
        self.cosines = dict(zip(texts, cosines, strict=True))
        self.threshold = exported.get("min_similarity", Settings.min_similarity)
        self.is_own_threshold = self.threshold != work.settings.min_similarity
        runs_otherwise = (
            percentile is None and not self.is_own_threshold and _runs_otherwise(work, encoder, exported, rows, cosines)
        )
        self.is_recalibrated = runs_otherwise and bool(session_paraphrases(work))
        self._has_no_threshold = runs_otherwise and not self.is_recalibrated
        self.percentile = _PERCENTILE if self.is_recalibrated else percentile
        self._alike = embed_alike(work, encoder, texts, self.percentile) if rows else []
        self.failed = _differing(work, rows, self._alike)
        self.failed_at_export = [_failed_at_export(row, self.threshold, self.percentile) for row in rows]
        self.overall, self.categories = wilson(sum(self.failed), len(rows)), rates_by_category(rows, self.failed)

    def unjudged(self, category: str | None = None) -> int:
        """How many pairs embed alike, though their meanings are not known to differ."""
        outcomes = zip(self._rows, self._alike, self.failed, strict=True)
        return sum(alike and not failed for row, alike, failed in outcomes if category in (None, category_of(row)))

    def lack(self, unclear: int, category: str | None = None) -> list[str]:
        """The reasons, if too little was judged."""
        unjudged, size = self.unjudged(category), (self.categories[category] if category else self.overall)["n"]
        doubtful = {
            "still embed alike, though neither the verifier nor a person found them to differ": unjudged,
            "are unclear": unclear,
        }
        reasons = gate.too_little_judged(f"pairs in {category}" if category else "pairs", size - unjudged, doubtful)
        if self._has_no_threshold:
            lack = lack_of_paraphrases(self._work).replace("\n", " ")
            reasons.append(f"The set's threshold is not for this encoder. {lack} Or give its own --min-similarity.")
        return reasons

    def reasons(self, limit: float | None, unclear: int) -> list[str]:
        return [
            *self.lack(unclear),
            *gate.failed_control(
                _control(self._work, self._encoder, self._rows), "tell a text's paraphrase from an unrelated text"
            ),
            *gate.above_limit("The share that still fails", self.overall["rate"], limit),
        ]


def _paraphrases(work: Work, rows: Sequence[PairRow]) -> list[Texts]:
    """In a language that has none, each text stands beside itself without its last word."""
    texts = dict.fromkeys(row.text_a for row in rows)
    every = session_paraphrases(work) or [(text, _without_last_word(text)) for text in texts]
    return every[:: max(1, len(every) // _PARAPHRASES_TRIED)]


def _without_last_word(text: str) -> str:
    found = words(text)
    return text[: found[-2].end] if len(found) > 1 else text


def _control(work: Work, encoder: TextEncoder, rows: Sequence[PairRow]) -> float:
    """An encoder that gives noise, or one vector for everything, parts any pair and so must not pass by that."""
    true = _paraphrases(work, rows)
    half = len(true) // 2
    unrelated = [(text, other) for (text, _), (_, other) in zip(true, true[half:] + true[:half], strict=True)]
    near, far = (similarities(encoder, pairs, work.background) for pairs in (true, unrelated))
    return fmean(wrongness(one - other) for one, other in zip(near, far, strict=True))


def _runs_otherwise(
    work: Work, encoder: TextEncoder, exported: dict[str, str], rows: Sequence[PairRow], cosines: Sequence[float]
) -> bool:
    """Whether the set's threshold is not for this encoder: it is of another family, or training moved its cosines."""

    def reach(model: TextEncoder) -> float:
        found = similarities(model, _paraphrases(work, rows), work.background)
        return fmean(cosine >= work.settings.min_similarity for cosine in found)

    then = [row.number("similarity") for row in rows]
    if all(old is not None and abs(old - new) < _SAME_COSINE for old, new in zip(then, cosines, strict=True)):
        return False
    usual = 1 - _PERCENTILE
    if (found_with := exported.get("encoder", encoder.name)) != encoder.name:
        try:
            original = work.models.text_encoder("exported", found_with)
            if original.family != encoder.family:
                return True
            usual = reach(original)
        except MultimonError:
            return True
    return reach(encoder) < usual - _MOST_SLIP


def _differing(work: Work, rows: Sequence[PairRow], alike: Sequence[bool]) -> list[bool]:
    """Which of the pairs that embed alike mean different things. A person who kept a pair has settled that."""
    work.progress.update("verifying")
    known: dict[int, bool] = {}
    for place, row in enumerate(rows):
        if row.label.lower() == Label.KEEP or is_trial(row):
            known[place] = True
        elif row.image_a and row.image_a == row.image_b:
            known[place] = False
    if doubtful := [place for place, near in enumerate(alike) if near and place not in known]:
        scores = CachedVerifier(work).different([(rows[place].text_a, rows[place].text_b) for place in doubtful])
        known |= {place: score > work.settings.min_different for place, score in zip(doubtful, scores, strict=True)}
    return [near and known[place] for place, near in enumerate(alike)]


def _failed_at_export(row: PairRow, threshold: float, percentile: float | None) -> bool | None:
    """By the same rule as now, as far as the row tells. None if it is no export's."""
    failed, cosine, placed = row.truth("is_failure"), row.number("similarity"), row.number("percentile")
    if failed is None or cosine is None:
        return failed
    is_kept = row.label.lower() == Label.KEEP
    if percentile is None or placed is None:
        return failed or (is_kept and cosine >= threshold)
    # Below the threshold, `is_failure` does not tell whether the meanings differ.
    if placed >= percentile and cosine < threshold and not is_kept:
        return None
    return placed >= percentile and (failed or is_kept)


def rates_by_category(rows: Sequence[PairRow], failed: Sequence[bool]) -> dict[str, Rate]:
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for row, fails in zip(rows, failed, strict=True):
        outcomes[category_of(row)].append(fails)
    return {category: wilson(sum(found), len(found)) for category, found in outcomes.items()}
