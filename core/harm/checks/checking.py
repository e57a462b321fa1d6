"""Holding an encoder to an exported set: by its search test, by its trials on photos, and by its cosines."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from multimon_core import gate
from multimon_core.compute.stats import wilson
from multimon_core.errors import InputError
from multimon_core.harm.checks.baseline import against_baseline
from multimon_core.harm.checks.exported_set import ExportedSet, read_set
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.checks.limits import Limit, limits_of
from multimon_core.harm.checks.queries import record_check
from multimon_core.harm.checks.results import Changed, Checked, Checkpoint, LimitChecked
from multimon_core.harm.checks.set_on_photos import (
    JudgedTrial,
    SetOnPhotos,
    category_of,
    is_trial,
    names_a_photo,
    photo_figures,
)
from multimon_core.harm.checks.set_on_search import SetOnSearch
from multimon_core.harm.checks.set_on_texts import SetOnTexts, rates_by_category
from multimon_core.harm.checks.set_photos import SetPhotos
from multimon_core.harm.queries import set_name
from multimon_core.jobs.work import Work
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_core.pairs.scoring.pair_files import PairRow
from multimon_core.pairs.scoring.scores import named_encoder
from multimon_core.store.cases import Label
from multimon_core.text.edits import Texts
from multimon_core.text.strings import digest

_ONLY_PHOTOS_JUDGE = (
    "Training can push two texts apart without helping on any photo, so a lower rate of collisions does not show "
    "a repair. A repair is judged on photos alone"
)
# A row, and whether it failed at the export and fails now. None where that is not known.
_Outcomes = Iterable[tuple[PairRow, bool | None, bool | None]]


def check(work: Work, args: CheckArgs) -> Checked:
    exported, settings = read_set(args), exported_settings(Path(args.table))
    rows = [row for row in exported.rows if row.label.lower() not in (Label.REJECT, Label.UNCLEAR)]
    unclear = Counter(category_of(row) for row in exported.rows if row.label.lower() == Label.UNCLEAR)
    _refuse_unmeasurable(args, exported, rows)
    work.language.read([row.text_a for row in rows] or (exported.search.tests.texts if exported.search else []))
    limits = limits_of(args, exported.search.tests.categories if exported.search else [], rows)
    # Taken before the photos are looked for, so that it is the same wherever they now are.
    search_key = [exported.search.tests.key] if exported.search else []

    encoder = named_encoder(work, work.settings.encoder)
    baselines = [work.models.text_encoder("baseline", args.baseline)] if args.baseline else []
    photos = SetPhotos(work, args, exported, [encoder, *baselines])
    trials = SetOnPhotos(work, photos, rows)
    if args.max_wrong is not None and not trials.figures:
        raise InputError(f"--max-wrong needs photos. {trials.lack({})[0]}")
    search = SetOnSearch(work, photos, exported.search.tests) if exported.search else None
    texts = SetOnTexts(work, encoder, rows, settings, args.percentile)

    by_photos, by_cosine = _measures(args, rows, limits, trials.has_photos and not photos.no_tower)
    reasons, warnings, baseline = search.reasons(args.max_outranked) if search else [], [], None
    if by_photos:
        # Where the cosines are judged too, a pair needs no photo. An edit of a caption always does.
        bare = sum(not names_a_photo(row) and ("edit" in row.exported or not by_cosine) for row in rows)
        reasons += trials.reasons(args.max_wrong, {"name no photo": bare, "are unclear": unclear.total()})
    if by_cosine:
        reasons += texts.reasons(args.max_rate, unclear.total())
    checked_limits = []
    for limit in limits:
        value, against = _held_to(limit, search, trials, texts, rows, unclear[limit.category])
        checked_limits.append(
            LimitChecked(
                category=limit.category, measure=limit.measure, limit=limit.most, value=value, passed=not against
            )
        )
        reasons += against
    wrong_then = [_wrong_at_export(one) for one in trials.judged]
    if args.baseline and photos.encoders:
        picker = rows[0].exported.get("model") if set(wrong_then) == {1} else None
        # On trials that were picked for its errors, an encoder loses to any other, however good it is.
        with_trials = not (search and picker == encoder.name)
        baseline, against = against_baseline(work, photos, trials, search, with_trials)
        reasons += against
        if picker:
            use = "favour any other encoder over it" if with_trials else "are not compared with the baseline"
            warnings.append(f"The trials are only those that {picker} got wrong, so they {use}. `--all` exports all.")

    fixed, broken = _changes(zip(rows, texts.failed_at_export, texts.failed, strict=True), texts.cosines, "cosine")
    on_fixed, on_broken = _changes(_on_photos(trials.judged, wrong_then), texts.cosines, "photo")
    warnings += _on_threshold(texts, encoder.name, has_changed=bool(fixed or broken))
    if trials.has_photos and not by_photos:
        warnings += [f"The photos are no part of this verdict. {lack}" for lack in trials.lack({})]
    if not search and (fixed or encoder.name != settings.get("encoder", encoder.name)):
        advice = "so read the figures on photos." if trials.figures else "and this check had none."
        warnings.append(f"{_ONLY_PHOTOS_JUDGE}, {advice}")

    contents = sorted(digest(row.text_a, row.text_b, row.category, trials.contents(row)) for row in rows)
    key, percentile = digest(contents, *search_key), texts.percentile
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
    judged = [] if trials.lack({}) else trials.judged
    now = _with_search(_with_figures(blank, rows, texts.failed, judged), search)
    first = _at_export(blank, rows, texts.failed_at_export, judged, wrong_then) if rows else None
    return {
        **texts.overall,
        **gate.verdict(reasons),
        "set": blank["set"],
        "encoder": work.settings.encoder,
        "min_similarity": work.settings.min_similarity if percentile is None else None,
        "percentile": percentile,
        "max_rate": args.max_rate,
        "max_wrong": args.max_wrong,
        "max_outranked": args.max_outranked,
        "limits": checked_limits,
        "baseline": baseline,
        "search": search.figures if search else None,
        "unjudged": texts.unjudged(),
        "rejected": len(exported.rows) - len(rows) - unclear.total(),
        "unclear": unclear.total(),
        "categories": [{"name": name, **rate} for name, rate in texts.categories.items()],
        "fixed": fixed + on_fixed,
        "broken": broken + on_broken,
        "photos": trials.figures,
        "calibrated": texts.overall if texts.is_recalibrated else None,
        "warnings": warnings,
        "history": record_check(work.session, key, [first, now] if first else [now]),
    }


def _refuse_unmeasurable(args: CheckArgs, exported: ExportedSet, rows: Sequence[PairRow]) -> None:
    """A limit on something that the set does not have must not seem to hold."""
    if not rows and not exported.search:
        raise InputError(f"Every row of {args.table} is labelled reject or unclear, so there is nothing to check.")
    if args.max_outranked is not None and not exported.search:
        raise InputError(
            f"--max-outranked needs a search test, and none lies beside {args.table}.\n"
            "`multimon harm TABLE` makes one, and `multimon photos export` writes it."
        )
    for flag, given in (("--max-wrong", args.max_wrong), ("--max-rate", args.max_rate)):
        if given is not None and not rows:
            raise InputError(f"{flag} needs trials or pairs, and this set is only a search test. Use --max-outranked.")
    has_photos = exported.search or any(row.image_a != row.image_b for row in rows)
    for flag, named in (("--baseline", args.baseline), ("--image-embeddings", args.image_embeddings)):
        if named and not has_photos:
            raise InputError(
                f"{flag} needs photos, and {args.table} has none. Export a set with `multimon photos export`."
            )


def _measures(args: CheckArgs, rows: Sequence[PairRow], limits: Sequence[Limit], can_see: bool) -> tuple[bool, bool]:
    """Whether the verdict rests on the rows' photos, and whether on their cosines. A search test always counts.

    Trials can only be judged on their photos. Pairs go by the measures that have a limit, or else by all.
    """
    if not rows:
        return False, False
    limited = {limit.measure for limit in limits}
    limits_cosines = args.max_rate is not None or "collisions" in limited
    if args.max_wrong is not None or args.baseline or "wrong" in limited or any(map(is_trial, rows)):
        return True, limits_cosines
    by_photos = not limits_cosines and can_see
    return by_photos, not (by_photos and all(map(names_a_photo, rows)))


def _held_to(
    limit: Limit,
    search: SetOnSearch | None,
    trials: SetOnPhotos,
    texts: SetOnTexts,
    rows: Sequence[PairRow],
    unclear: int,
) -> tuple[float | None, list[str]]:
    """The category's figure, and the reasons against passing. The gate's rule holds for it as for a whole set."""
    name = limit.category
    if search and limit.measure == "outranked":
        figure = search.scores[0].figure(name) if search.scores else None
        value = figure["outranked"] if figure else None
        return value, search.lack(name) + gate.above_limit(f"The share that is outranked in {name}", value, limit.most)
    if limit.measure == "wrong":
        bare = sum(category_of(row) == name and not names_a_photo(row) for row in rows)
        lack, own = trials.lack({"name no photo": bare, "are unclear": unclear}, name), trials.of(name)
        return photo_figures(own)[0]["wrong"] if own else None, lack + trials.too_wrong(limit.most, name)
    value = texts.categories[name]["rate"]
    return value, texts.lack(unclear, name) + gate.above_limit(
        f"The share that still fails in {name}", value, limit.most
    )


def _on_threshold(texts: SetOnTexts, encoder: str, has_changed: bool) -> list[str]:
    if texts.is_recalibrated:
        return [
            f"A cosine of {texts.threshold:g} means something else for {encoder} than it did for this set, "
            "so it is judged by its own paraphrases."
        ]
    if texts.percentile is None and texts.is_own_threshold and has_changed:
        return [f"The set was exported with a threshold of {texts.threshold:g}. That alone can fix or break pairs."]
    return []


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
            category, cosine = category_of(row), cosines[row.text_a, row.text_b]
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
        rates = {"": wilson(sum(failed), len(failed))} | rates_by_category(rows, failed)
        point["rates"] = {name: rate["rate"] for name, rate in rates.items()}
        point["n"] = {name: rate["n"] for name, rate in rates.items()}
    if judged:
        overall, categories = photo_figures(judged)
        shares = {"": overall} | {one["name"]: one for one in categories}
        point["wrong"] = {name: share["wrong"] for name, share in shares.items()}
        point["photos"] = {name: share["n"] for name, share in shares.items()}
    return point


def _with_search(point: Checkpoint, search: SetOnSearch | None) -> Checkpoint:
    if not search or not search.figures or search.lack():
        return point
    shares = {"": search.figures} | {
        one["name"]: one for one in search.figures["categories"] if not search.lack(one["name"])
    }
    outranked: dict[str, float | None] = {name: share["outranked"] for name, share in shares.items()}
    return {**point, "outranked": outranked, "searched": {name: share["n"] for name, share in shares.items()}}
