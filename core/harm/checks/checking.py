"""Holding an encoder to an exported set: by its cosines and, where the set has photos, by those."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

from multimon_core import gate
from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError, MultimonError
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.checks.queries import record_check
from multimon_core.harm.checks.results import Changed, Checked, Checkpoint
from multimon_core.harm.checks.set_on_photos import JudgedTrial, SetOnPhotos, is_trial, photo_figures
from multimon_core.harm.judges import wrongness
from multimon_core.harm.queries import set_name
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_core.pairs.scoring.calibration import embed_alike, session_paraphrases
from multimon_core.pairs.scoring.pair_files import PairRow, read_pairs
from multimon_core.pairs.scoring.scores import CachedVerifier, named_encoder, similarities
from multimon_core.settings import Settings
from multimon_core.store.cases import Label
from multimon_core.text.edits import Texts
from multimon_core.text.strings import digest

# As `compare` uses by default.
_PERCENTILE = 0.1
_PARAPHRASES_TRIED = 60
# An encoder's cosines run otherwise if this much less of its paraphrases reach the set's threshold.
_MOST_SLIP = 0.15
# The same encoder gives the same cosines to within this, also in another precision.
_SAME_COSINE = 0.002
_ONLY_PHOTOS_JUDGE = (
    "Training can push two texts apart without helping on any photo, so a lower rate of collisions does not show "
    "a repair. A repair is judged on photos alone"
)
# A row, and whether it failed at the export and fails now. None where that is not known.
_Outcomes = Iterable[tuple[PairRow, bool | None, bool | None]]


def check(work: Work, args: CheckArgs) -> Checked:
    every, exported = read_pairs(Path(args.table), args.encoding, args.columns), exported_settings(Path(args.table))
    labels = Counter(row.label.lower() for row in every)
    rows = [row for row in every if row.label.lower() not in (Label.REJECT, Label.UNCLEAR)]
    if not rows:
        raise InputError(f"Every row of {args.table} is labelled reject or unclear, so there is nothing to check.")
    encoder, texts = named_encoder(work, work.settings.encoder), [(row.text_a, row.text_b) for row in rows]
    on_photos = SetOnPhotos(work, encoder, rows, args)
    if args.max_wrong is not None and not on_photos.figures:
        raise InputError(f"--max-wrong needs photos. {on_photos.reasons(None, {})[0]}")

    cosines, percentile, warnings = similarities(encoder, texts, work.progress), args.percentile, []
    threshold = exported.get("min_similarity", Settings.min_similarity)
    is_own_threshold = threshold != work.settings.min_similarity
    if percentile is None and not is_own_threshold and _runs_otherwise(work, encoder, exported, rows, cosines):
        percentile = _PERCENTILE
        warnings.append(
            f"A cosine of {threshold:g} means something else for {encoder.name} than it did for this set, "
            "so it is judged by its own paraphrases."
        )
    alike = embed_alike(work, encoder, texts, percentile)
    failed = _differing(work, rows, alike)
    unjudged, overall = sum(alike) - sum(failed), wilson(sum(failed), len(failed))

    by_photos, by_cosine = _measures(args, rows, on_photos)
    reasons = []
    if by_photos:
        # Where the cosines are judged too, a pair needs no photo. An edit of a caption always does.
        bare = sum(not _names_a_photo(row) and ("edit" in row.exported or not by_cosine) for row in rows)
        reasons += on_photos.reasons(args.max_wrong, {"name no photo": bare, "are unclear": labels[Label.UNCLEAR]})
    if by_cosine:
        doubtful = {
            "still embed alike, though neither the verifier nor a person found them to differ": unjudged,
            "are unclear": labels[Label.UNCLEAR],
        }
        reasons += gate.too_little_judged("pairs", len(rows) - unjudged, doubtful)
        reasons += gate.failed_control(_control(work, encoder), "tell a text's paraphrase from an unrelated text")
        reasons += gate.above_limit("The share that still fails", overall["rate"], args.max_rate)

    failed_then = [_failed_at_export(row, threshold, percentile) for row in rows]
    wrong_then = [_wrong_at_export(one) for one in on_photos.judged]
    cosine_of = dict(zip(texts, cosines, strict=True))
    fixed, broken = _changes(zip(rows, failed_then, failed, strict=True), cosine_of, "cosine")
    on_fixed, on_broken = _changes(_on_photos(on_photos.judged, wrong_then), cosine_of, "photo")
    if percentile is None and is_own_threshold and (fixed or broken):
        warnings.append(f"The set was exported with a threshold of {threshold:g}. That alone can fix or break pairs.")
    photo_lack = gate.too_little_judged("trials", len(on_photos.judged), on_photos.unjudged)
    if on_photos.has_photos and not by_photos:
        warnings += [f"The photos are no part of this verdict. {lack}" for lack in photo_lack]
    if fixed or encoder.name != exported.get("encoder", encoder.name):
        advice = "so read the figures on photos." if on_photos.figures else "and this check had none."
        warnings.append(f"{_ONLY_PHOTOS_JUDGE}, {advice}")

    key = digest(sorted(digest(row.text_a, row.text_b, row.category, on_photos.contents(row)) for row in rows))
    blank = Checkpoint(
        set=set_name(Path(args.table).name, key),
        key=key,
        encoder=encoder.name,
        revision=work.settings.precision.mark(encoder.revision),
        checked_at=time.time(),
        rule=f"cosine {work.settings.min_similarity:g}" if percentile is None else f"percentile {percentile:g}",
        rates={},
        wrong={},
        n={},
        photos={},
    )
    # A figure on a part of the set would stand in one line with figures on all of it.
    now = _with_figures(blank, rows, failed, [] if photo_lack else on_photos.judged)
    first = _at_export(blank, rows, failed_then, [] if photo_lack else on_photos.judged, wrong_then)
    return {
        **overall,
        **gate.verdict(reasons),
        "set": blank["set"],
        "encoder": work.settings.encoder,
        "min_similarity": work.settings.min_similarity if percentile is None else None,
        "percentile": percentile,
        "max_rate": args.max_rate,
        "max_wrong": args.max_wrong,
        "unjudged": unjudged,
        "rejected": labels[Label.REJECT],
        "unclear": labels[Label.UNCLEAR],
        "categories": [{"name": name, **rate} for name, rate in _rates(rows, failed).items()],
        "fixed": fixed + on_fixed,
        "broken": broken + on_broken,
        "photos": on_photos.figures,
        "calibrated": overall if percentile != args.percentile else None,
        "warnings": warnings,
        "history": record_check(work.session, key, [first, now] if first else [now]),
    }


def _measures(args: CheckArgs, rows: Sequence[PairRow], on_photos: SetOnPhotos) -> tuple[bool, bool]:
    """Whether the verdict rests on the photos, and whether on the cosines.

    Trials can only be judged on their photos. Pairs go by the measures that have a limit, or else by all.
    """
    if args.max_wrong is not None or any(map(is_trial, rows)):
        return True, args.max_rate is not None
    by_photos = args.max_rate is None and on_photos.has_photos and not on_photos.is_text_only
    return by_photos, not (by_photos and all(map(_names_a_photo, rows)))


def _names_a_photo(row: PairRow) -> bool:
    return bool(row.image_a or row.image_b or row.unread_photos)


def _paraphrases(work: Work) -> list[Texts]:
    every = session_paraphrases(work)
    return every[:: max(1, len(every) // _PARAPHRASES_TRIED)]


def _control(work: Work, encoder: TextEncoder) -> float:
    """An encoder that gives noise, or one vector for everything, parts any pair and so must not pass by that."""
    true = _paraphrases(work)
    half = len(true) // 2
    unrelated = [(text, other) for (text, _), (_, other) in zip(true, true[half:] + true[:half], strict=True)]
    near, far = (similarities(encoder, pairs, work.background) for pairs in (true, unrelated))
    return fmean(wrongness(one - other) for one, other in zip(near, far, strict=True))


def _runs_otherwise(
    work: Work, encoder: TextEncoder, exported: dict[str, str], rows: Sequence[PairRow], cosines: Sequence[float]
) -> bool:
    """Whether the set's threshold is not for this encoder: it is of another family, or training moved its cosines."""

    def reach(model: TextEncoder) -> float:
        found = similarities(model, _paraphrases(work), work.background)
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


def _wrong_at_export(now: JudgedTrial) -> float | None:
    """None if the row does not say, or says it of a photo that has since been replaced."""
    row = now.row
    if not is_trial(row) or row.exported.get("content") not in (None, "", now.photo.content):
        return None
    if (wrong := row.truth("wrong")) is None:
        return None
    return 0.5 if row.truth("tie") else float(wrong)


def _on_photos(judged: Sequence[JudgedTrial], then: Sequence[float | None]) -> _Outcomes:
    """To come to a tie fixes nothing, and breaks what was right."""
    return [(one.row, old > 0, one.wrong > 0) for one, old in zip(judged, then, strict=True) if old is not None]


def _changes(
    outcomes: _Outcomes, cosines: dict[Texts, float], by: Literal["cosine", "photo"]
) -> tuple[list[Changed], list[Changed]]:
    """What was fixed, and what was broken."""
    fixed: list[Changed] = []
    broken: list[Changed] = []
    for row, failed, fails in outcomes:
        if failed is not None and failed != fails:
            id_ = int(row.exported["id"]) if row.exported.get("id", "").isdecimal() else None
            category, cosine = row.category or CategoryKind.OTHER, cosines[row.text_a, row.text_b]
            change = Changed(id=id_, text_a=row.text_a, text_b=row.text_b, category=category, similarity=cosine, by=by)
            (broken if fails else fixed).append(change)
    return fixed, broken


def _at_export(
    blank: Checkpoint,
    rows: Sequence[PairRow],
    failed: Sequence[bool | None],
    judged: Sequence[JudgedTrial],
    wrong: Sequence[float | None],
) -> Checkpoint | None:
    """Its revision is the model whose outcomes the rows hold, where they name one."""
    model = rows[0].exported.get("model", "")
    then = [one._replace(wrong=old) for one, old in zip(judged, wrong, strict=False) if old is not None]
    point = _with_figures(
        {**blank, "encoder": "as exported", "revision": model, "checked_at": None},
        rows,
        [] if None in failed else list(map(bool, failed)),
        then if len(then) == len(judged) else [],
    )
    return point if point["rates"] or point["wrong"] else None


def _with_figures(
    blank: Checkpoint, rows: Sequence[PairRow], failed: Sequence[bool], judged: Sequence[JudgedTrial]
) -> Checkpoint:
    """`failed` and `judged` are empty for a measure that the point lacks."""
    point = blank.copy()
    if failed:
        rates = {"": wilson(sum(failed), len(failed))} | _rates(rows, failed)
        point["rates"] = {name: rate["rate"] for name, rate in rates.items()}
        point["n"] = {name: rate["n"] for name, rate in rates.items()}
    if judged:
        overall, categories = photo_figures(judged)
        shares = {"": overall} | {one["name"]: one for one in categories}
        point["wrong"] = {name: share["wrong"] for name, share in shares.items()}
        point["photos"] = {name: share["n"] for name, share in shares.items()}
    return point


def _rates(rows: Sequence[PairRow], failed: Sequence[bool]) -> dict[str, Rate]:
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for row, fails in zip(rows, failed, strict=True):
        outcomes[row.category or CategoryKind.OTHER].append(fails)
    return {category: wilson(sum(found), len(found)) for category, found in outcomes.items()}
