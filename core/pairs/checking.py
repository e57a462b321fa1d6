"""Holding an encoder to an exported set: by its cosines and, where the set has photos, by those."""

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError, MultimonError
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.categories import Kind
from multimon_core.pairs.check_history import record_check
from multimon_core.pairs.harm.on_a_set import SetOnPhotos, is_trial, photo_figures
from multimon_core.pairs.jobs import CheckArgs
from multimon_core.pairs.manifest import exported_settings
from multimon_core.pairs.pair_files import PairRow, read_pairs
from multimon_core.pairs.rescoring import embed_alike
from multimon_core.pairs.results import Changed, Checked, Checkpoint
from multimon_core.pairs.scoring import Checker, similarities
from multimon_core.pairs.session_models import named_encoder
from multimon_core.store.cases import Label
from multimon_core.text.strings import digest

# As `compare` uses by default.
_PERCENTILE = 0.1
_ONLY_PHOTOS_JUDGE = (
    "Training can push two texts apart without helping on any photo, so a lower rate of collisions does not show "
    "a repair. A repair is judged on photos alone"
)


def check(work: Work, args: CheckArgs) -> Checked:
    rows, exported = read_pairs(Path(args.table), args.encoding, args.columns), exported_settings(Path(args.table))
    encoder, texts = named_encoder(work, work.settings.encoder), [(row.text_a, row.text_b) for row in rows]
    warnings, calibrated = [], None
    if args.percentile is None and (warning := _family_warning(work, encoder, exported.get("encoder"))):
        work.progress.note(warning)
        warnings.append(warning)
        by_paraphrases = _differing(work, rows, embed_alike(work, encoder, texts, _PERCENTILE))
        calibrated = wilson(sum(by_paraphrases), len(rows))
    on_photos = SetOnPhotos(work, encoder, rows, args)
    photos = on_photos.figures()
    if args.max_wrong is not None and (photos is None or photos["wrong"] is None):
        raise InputError(f"--max-wrong needs photos. {on_photos.lack or 'The set has none to judge by.'}")
    alike = embed_alike(work, encoder, texts, args.percentile)
    failed = _differing(work, rows, alike)

    threshold = exported.get("min_similarity", work.settings.min_similarity)
    failed_then = [_failed_at_export(row, threshold, args.percentile) for row in rows]
    wrong_then = [row.truth("wrong") if is_trial(row) else None for row in rows]
    cosines = similarities(encoder, texts, work.background)
    fixed, broken = _changes(rows, cosines, failed_then, failed, "cosine")
    on_fixed, on_broken = _changes(rows, cosines, wrong_then, on_photos.wrong_for_first, "photo")
    if args.percentile is None and threshold != work.settings.min_similarity and (fixed or broken):
        warnings.append(f"The set was exported with a threshold of {threshold:g}. That alone can fix or break pairs.")
    if on_photos.lack:
        warnings.append(on_photos.lack)
    if fixed or encoder.name != exported.get("encoder", encoder.name):
        advice = "so read the figures on photos." if photos else "and this check had none. Run `multimon harm`."
        warnings.append(f"{_ONLY_PHOTOS_JUDGE}, {advice}")

    rates, overall = _rates(rows, failed), wilson(sum(failed), len(failed))
    now = Checkpoint(
        set=Path(args.table).name,
        encoder=encoder.name,
        revision=encoder.revision,
        checked_at=time.time(),
        rates={"": overall["rate"]} | {name: rate["rate"] for name, rate in rates.items()},
        wrong={"": photos["wrong"]} | {one["name"]: one["wrong"] for one in photos["categories"]} if photos else {},
    )
    first = _at_export(now, rows, failed_then, wrong_then)
    # Figures under two rules do not belong on one line.
    key = digest(texts, args.percentile, work.settings.min_similarity if args.percentile is None else None)
    within_rate = args.max_rate is None or sum(failed) / len(failed) <= args.max_rate
    within_wrong = args.max_wrong is None or (photos is not None and (photos["wrong"] or 0) <= args.max_wrong)
    return {
        **overall,
        "encoder": work.settings.encoder,
        "min_similarity": work.settings.min_similarity if args.percentile is None else None,
        "percentile": args.percentile,
        "max_rate": args.max_rate,
        "max_wrong": args.max_wrong,
        "passed": within_rate and within_wrong,
        "unjudged": sum(alike) - sum(failed),
        "categories": [{"name": name, **rate} for name, rate in rates.items()],
        "fixed": fixed + on_fixed,
        "broken": broken + on_broken,
        "photos": photos,
        "calibrated": calibrated,
        "warnings": warnings,
        "history": record_check(work.session, key, [first, now] if first else [now]),
    }


def _family_warning(work: Work, encoder: TextEncoder, found_with: str | None) -> str | None:
    if found_with in (None, encoder.name):
        return None
    try:
        if work.models.text_encoder("exported", str(found_with)).family == encoder.family:
            return None
        relation = "is of another family than"
    except MultimonError:
        relation = "may be of another family than"
    return (
        f"WARNING: {encoder.name} {relation} {found_with}, which this set was made with. A cosine of "
        f"{work.settings.min_similarity:g} means something else for it, so this rate cannot be compared with the "
        f"set's. Use --percentile {_PERCENTILE}."
    )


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
        scores = Checker(work).different([(rows[place].text_a, rows[place].text_b) for place in doubtful])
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


def _changes(
    rows: Sequence[PairRow],
    cosines: Sequence[float],
    then: Sequence[bool | None],
    now: Sequence[bool | None],
    by: Literal["cosine", "photo"],
) -> tuple[list[Changed], list[Changed]]:
    """What was fixed, and what was broken."""
    fixed: list[Changed] = []
    broken: list[Changed] = []
    for row, cosine, failed, fails in zip(rows, cosines, then, now, strict=True):
        if failed is not None and fails is not None and failed != fails:
            id_ = int(row.exported["id"]) if row.exported.get("id", "").isdecimal() else None
            category = row.category or Kind.OTHER
            change = Changed(id=id_, text_a=row.text_a, text_b=row.text_b, category=category, similarity=cosine, by=by)
            (broken if fails else fixed).append(change)
    return fixed, broken


def _at_export(
    now: Checkpoint, rows: Sequence[PairRow], failed: Sequence[bool | None], wrong: Sequence[bool | None]
) -> Checkpoint | None:
    point: Checkpoint = {**now, "encoder": "as exported", "revision": "", "checked_at": None, "rates": {}, "wrong": {}}
    if None not in failed:
        rates = _rates(rows, list(map(bool, failed)))
        point["rates"] = {"": failed.count(True) / len(rows)} | {name: rate["rate"] for name, rate in rates.items()}
    if None not in wrong:
        overall, categories = photo_figures(
            [(row, row.image_a, float(bool(one))) for row, one in zip(rows, wrong, strict=True)]
        )
        point["wrong"] = {"": overall["wrong"]} | {one["name"]: one["wrong"] for one in categories}
    return point if point["rates"] or point["wrong"] else None


def _rates(rows: Sequence[PairRow], failed: Sequence[bool]) -> dict[str, Rate]:
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for row, fails in zip(rows, failed, strict=True):
        outcomes[row.category or Kind.OTHER].append(fails)
    return {category: wilson(sum(found), len(found)) for category, found in outcomes.items()}
