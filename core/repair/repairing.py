"""The job that repairs an encoder: it mends the text side on some photos, judges it on the others, and saves it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core import gate
from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.compute.vectors import row_cosines
from multimon_core.config.model_names import parse_model_name
from multimon_core.config.paths import file_sha256, filling
from multimon_core.errors import InputError, ModelError, is_out_of_memory
from multimon_core.export.documents import render
from multimon_core.export.formats import write_json_lines
from multimon_core.export.manifest import manifest_path, provenance, write_manifest
from multimon_core.harm.checks.baseline import in_search, mark_sure_losses
from multimon_core.harm.photos import read_photos, with_captions
from multimon_core.harm.search.set_file import SavedSearch, search_path, write_search
from multimon_core.harm.tested_categories import category_id
from multimon_core.harm.training_photos import REPAIR_MANIFEST, Training, save_training
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.scoring.scores import named_encoder
from multimon_core.repair.correction import save_correction
from multimon_core.repair.evaluation import Evaluation, EvaluationResults, on_held_out
from multimon_core.repair.jobs import RepairArgs
from multimon_core.repair.methods import Mended, Mender
from multimon_core.repair.queries import mark_repaired
from multimon_core.repair.results import GUARD_NAMES, LAST_REPAIR, METHOD_WORDS, Judged, Repaired
from multimon_core.repair.splitting import PhotoSplit, split_photos
from multimon_core.repair.verdict import guard, harm_done, no_help, praise, unmeasured
from multimon_core.store.written_captions import written_captions

_REPORT = Path(__file__).with_name("repair.html.jinja")
HELD_OUT = "held-out.jsonl"
_SPOT_CHECKS = 16
# On a GPU the saved model is run in float16.
_SAME_VECTOR = 0.999


def repair(work: Work, args: RepairArgs) -> Repaired:
    args = with_captions(work, args)
    table, given = read_photos(work, args), named_encoder(work, work.settings.encoder)
    # A correction is fitted afresh, and not laid on another.
    encoder = given.base
    for name in (given.name, encoder.name):
        if Path(args.out).resolve().is_relative_to(Path(parse_model_name(name).model).resolve()):
            raise InputError(f"{args.out} lies in the original encoder's folder. Name another with --out.")
    split = split_photos(work, args, given, table)
    mender = Mender(work, args, encoder, split)
    try:
        mended = mender.mend(args.method)
        evaluation = on_held_out(work, args, split, mended.training.schedule if mended.training else None)
        before = evaluation.taken_by(lambda texts: embed(given, texts, work.progress))
        after = evaluation.taken_by(mended.embed)
        plain = mended.training.plainly_trained(evaluation) if mended.training else None
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise ModelError("Out of memory while training. Train fewer --layers, or use another --device.") from None
        raise
    result: Repaired = {
        "encoder": args.out,
        "base": given.name,
        "method": mended.method,
        "tried": mended.tried,
        "untrainable": mender.untrainable,
        **_judged(before, after, plain, mender.untrainable),
        "training": _training_facts(work, args, encoder, split, mended),
        "written_captions": written_captions(work.session, args.table),
    }
    _save(work, encoder, mended, split, SavedSearch(evaluation.search, len(table)), evaluation, after, result)
    with work.session.change():
        work.session.set(LAST_REPAIR, result)
        if "encoder" not in work.session.settings:
            work.remember("encoder")
        mark_repaired(work.session, {category_id(work.session, name): name for name in evaluation.categories})
    if mender.training:
        mender.training.forget_state()
    return result


def _judged(
    before: EvaluationResults, after: EvaluationResults, plain: EvaluationResults | None, untrainable: list[str]
) -> Judged:
    search_gain, gain = after.search_gain_over(before), after.overall.gain_over(before.overall)
    changes = list(in_search(list(after.categories), after.search, before.search)) if search_gain else []
    mark_sure_losses(changes)
    guards = [guard(name, errors.gain_over(before.guards[name])) for name, errors in after.guards.items()]
    outcome = gate.verdict(
        harm_done([one for one in changes if one["sure_loss"]], gain, guards) or no_help(search_gain, untrainable),
        after.search.failed_control() if search_gain else [],
        unmeasured(guards),
    )
    was = before.search.figure()
    return {
        "before": before.as_json(),
        "after": after.as_json(),
        "plain": plain.as_json() if plain else None,
        "search_gain": search_gain,
        "gain": gain,
        "gain_by_sight": after.gain_by_sight_over(before),
        "gain_over_plain": after.overall.gain_over(plain.overall) if plain else None,
        "guards": guards,
        **outcome,
        "verdict": praise(was["outranked"], search_gain)
        if outcome["passed"] and was and search_gain
        else " ".join(outcome["reasons"]),
    }


def _training_facts(
    work: Work, args: RepairArgs, encoder: TextEncoder, split: PhotoSplit, mended: Mended
) -> dict[str, Any]:
    files = {name: getattr(args, name) for name in ("table", "image_embeddings", "objects", "queries")}
    return {
        "base_revision": encoder.revision,
        "table": args.table,
        **{
            f"{name}_sha256": file_sha256(Path(one)) if one and Path(one).is_file() else None
            for name, one in files.items()
        },
        "attribute": list(args.attribute),
        "zero_shot": args.zero_shot or "the held-out photos, by the main thing in their captions",
        "photos": len(split.training),
        "held_out_photos": len(split.held_out),
        "searched_photos": len(split.held_out),
        "words": len(mended.correction.directions) if mended.correction else 0,
        **(mended.training.facts() if mended.training else {}),
        "seed": work.settings.seed,
        "device": str(encoder.device),
    }


def _save(
    work: Work,
    encoder: TextEncoder,
    mended: Mended,
    split: PhotoSplit,
    search: SavedSearch,
    evaluation: Evaluation,
    after: EvaluationResults,
    result: Repaired,
) -> None:
    texts = [*search.tests.texts[:_SPOT_CHECKS], "a dog without a ball"]
    vectors = mended.embed(texts)
    work.progress.update("saving the encoder")
    with filling(Path(result["encoder"])) as scratch:
        if mended.training:
            mended.training.tower.save(scratch)
        if mended.correction:
            save_correction(scratch, mended.correction, None if mended.training else encoder)
        # What was judged has to be what was saved.
        loaded = work.models.fresh_encoder(str(scratch))
        if row_cosines(vectors, np.concatenate(list(loaded.predict(texts)))).min() < _SAME_VECTOR:
            raise ModelError("The saved encoder does not give the vectors that were judged, so it was not kept.")
        save_training(scratch, Training(split.trained, {photo.content for photo in split.held_out if photo.content}))
        manifest = provenance(work.session) | {"repair": result}
        write_manifest(scratch / REPAIR_MANIFEST, manifest)
        page = render(
            _REPORT, manifest=manifest, guard_names=GUARD_NAMES, method_words=METHOD_WORDS, fewest_trials=FEWEST_TRIALS
        )
        (scratch / "report.html").write_text(page, encoding="utf-8")
        rows = list(_held_out_rows(evaluation, after, result["encoder"]))
        write_json_lines(scratch / HELD_OUT, rows)
        entry = write_search(search_path(scratch / HELD_OUT), search) if search.tests.categories else None
        facts = {"settings": {"encoder": result["encoder"]}, "file": HELD_OUT, "written": len(rows), "search": entry}
        write_manifest(manifest_path(scratch / HELD_OUT), provenance(work.session) | facts)


def _held_out_rows(evaluation: Evaluation, after: EvaluationResults, model: str) -> Iterator[dict[str, Any]]:
    """A set that `check` can hold the next checkpoint to."""
    for name, trials in evaluation.categories.items():
        for trial, wrong in zip(trials, after.categories[name].values, strict=True):
            texts = {"text_a": trial.caption, "text_b": trial.edited, "image_a": trial.photo.picture.name}
            outcome = {"model": model, "wrong": wrong == 1, "tie": wrong == 0.5}
            yield {**texts, "content": trial.photo.content, "edit": str(trial.edit), "category": name, **outcome}
