"""The job that repairs an encoder: it trains twice, with and without the edited captions, and judges both."""

import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core import gate
from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.config.model_names import parse_model_name
from multimon_core.config.paths import cache_folder, file_sha256, filling
from multimon_core.errors import InputError, ModelError, is_out_of_memory
from multimon_core.export.documents import render
from multimon_core.export.formats import write_json_lines
from multimon_core.export.manifest import manifest_path, provenance, write_manifest
from multimon_core.harm.judges import CONTROL_TASK
from multimon_core.harm.photo_vectors import image_tower
from multimon_core.harm.photos import read_photos
from multimon_core.harm.tested_categories import category_id, named, tested_categories
from multimon_core.harm.training_photos import REPAIR_MANIFEST, save_training
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.trainable import TrainableTower, open_trainable
from multimon_core.models.providers import ModelKind, open_model
from multimon_core.pairs.scoring.scores import named_encoder
from multimon_core.repair.evaluation import Evaluation, EvaluationResults
from multimon_core.repair.jobs import RepairArgs
from multimon_core.repair.queries import mark_repaired
from multimon_core.repair.results import GUARD_NAMES, LAST_REPAIR, Repaired
from multimon_core.repair.schedule import Schedule, schedule_for
from multimon_core.repair.splitting import RepairData, prepare
from multimon_core.repair.training import TrainingSetup, encode, set_weights, train
from multimon_core.repair.training_data import anchors
from multimon_core.repair.verdict import guard, harm_done, no_help, praise, unmeasured
from multimon_core.text.strings import digest

_REPORT = Path(__file__).with_name("repair.html.jinja")
_HELD_OUT = "held-out.jsonl"
_SPOT_CHECKS = 16
# On a GPU the saved model is run in float16.
_SAME_VECTOR = 0.999


def repair(work: Work, args: RepairArgs) -> Repaired:
    categories = tested_categories(work)
    wanted = named(work.session, args.category, [one.name for one in categories])
    categories = [one for one in categories if one.name in wanted or not (wanted or one.muted)]
    table, encoder = read_photos(work, args), named_encoder(work, work.settings.encoder)
    if Path(args.out).resolve().is_relative_to(Path(parse_model_name(encoder.name).model).resolve()):
        raise InputError(f"{args.out} lies in the original encoder's folder. Name another with --out.")
    image_tower(work, encoder.name)
    recipes = {category.name: category.recipes for category in categories}
    tower = open_trainable(encoder)
    schedule = schedule_for(tower, args)
    data = prepare(work, args, encoder, table, recipes, schedule)
    tower.train_last(schedule.layers)
    saved = cache_folder("repairs") / _state_key(work, args, encoder, data, schedule)
    saved.mkdir(exist_ok=True)
    try:
        before, plain, after = _train_and_evaluate(work, tower, data, schedule, saved)
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise ModelError("Out of memory while training. Train fewer --layers, or use another --device.") from None
        raise
    training = _training_facts(work, args, encoder, data, schedule)
    result = _judged(args.out, encoder.name, before, plain, after, data.evaluation, training)
    _save(work, tower, data, after, result)
    with work.session.change():
        work.session.set(LAST_REPAIR, result)
        mark_repaired(work.session, {category_id(work.session, one.name): one.name for one in categories})
    shutil.rmtree(saved, ignore_errors=True)
    return result


def _state_key(work: Work, args: RepairArgs, encoder: TextEncoder, data: RepairData, schedule: Schedule) -> str:
    """All that decides the weights, so that the same command resumes too. With `out`, no two repairs share a state."""
    examples = [
        (one.trial.photo.identity, one.trial.caption, one.trial.edited, one.paraphrase) for one in data.examples
    ]
    vectors = hashlib.sha256(data.training.trained.vectors.tobytes()).hexdigest()
    model = encoder.name, work.settings.precision.mark(encoder.revision)
    return digest(model, examples, vectors, schedule.layers, schedule.rate, work.settings.seed, args.out)


def _train_and_evaluate(
    work: Work, tower: TrainableTower, data: RepairData, schedule: Schedule, saved: Path
) -> tuple[EvaluationResults, EvaluationResults, EvaluationResults]:
    """Before, after plain training, and after the repair, whose weights the tower is left with."""

    def evaluate(stage: str) -> EvaluationResults:
        return data.evaluation.taken_by(lambda texts: encode(tower, texts, work.progress, stage).cpu().numpy())

    before = evaluate("judging the encoder as it is")
    setup = TrainingSetup.of(tower, data, anchors(), schedule, work.settings.seed, work.progress)
    original = [parameter.detach().clone() for parameter in tower.parameters]
    train(tower, setup, False, saved / "plain.pt", work.progress, "plain training, to compare with")
    plain = evaluate("judging plain training")
    set_weights(tower, original)
    train(tower, setup, True, saved / "repair.pt", work.progress, "repairing")
    return before, plain, evaluate("judging the repair")


def _training_facts(
    work: Work, args: RepairArgs, encoder: TextEncoder, data: RepairData, schedule: Schedule
) -> dict[str, Any]:
    examples, evaluation = data.examples, data.evaluation
    return {
        "base_revision": encoder.revision,
        "table": args.table,
        "table_sha256": file_sha256(Path(args.table)) if Path(args.table).is_file() else None,
        "image_embeddings_sha256": file_sha256(Path(args.image_embeddings)) if args.image_embeddings else None,
        "zero_shot": args.zero_shot or "the held-out photos, by the main thing in their captions",
        "photos": len(data.vectors),
        "held_out_photos": len({trial.photo for own in evaluation.categories.values() for trial in own}),
        "searched_photos": len(evaluation.searched),
        "hard_negatives": len({example.trial for example in examples}),
        "hard_positives": len({example.paraphrase for example in examples} - {None}),
        "edits": sorted({str(example.trial.edit.undirected()) for example in examples}),
        "layers": schedule.layers,
        "steps": len(examples) // schedule.batch,
        "batch": schedule.batch,
        "rate": schedule.rate,
        "seed": work.settings.seed,
        "device": str(encoder.device),
    }


def _judged(
    out: str,
    base: str,
    before: EvaluationResults,
    plain: EvaluationResults,
    after: EvaluationResults,
    evaluation: Evaluation,
    training: dict[str, Any],
) -> Repaired:
    gain, over_plain = after.overall.gain_over(before.overall), after.overall.gain_over(plain.overall)
    by_sight = after.gain_by_sight_over(before)
    assert gain and over_plain and by_sight, "an evaluation has trials"
    guards = [guard(name, errors.gain_over(before.guards[name])) for name, errors in after.guards.items()]
    cut_off = {"differ only past the encoder's last token": evaluation.cut_off}
    outcome = gate.verdict(
        harm_done(gain, guards) or no_help(gain, by_sight, over_plain),
        gate.too_little_judged("held-out trials", len(after.overall.values), cut_off),
        gate.failed_control(after.control.wrong["wrong"], CONTROL_TASK),
        unmeasured(guards),
    )
    return {
        "encoder": out,
        "base": base,
        "before": before.as_json(),
        "after": after.as_json(),
        "plain": plain.as_json(),
        "gain": gain,
        "gain_by_sight": by_sight,
        "gain_over_plain": over_plain,
        "guards": guards,
        **outcome,
        "verdict": " ".join(outcome["reasons"]) or praise(before.overall.wrong["wrong"] or 0, by_sight, over_plain),
        "training": training,
    }


def _save(work: Work, tower: TrainableTower, data: RepairData, after: EvaluationResults, result: Repaired) -> None:
    work.progress.update("saving the encoder")
    evaluation = data.evaluation
    texts = [trial.caption for own in evaluation.categories.values() for trial in own][:_SPOT_CHECKS]
    judged: Vectors = encode(tower, texts, work.background, "").cpu().numpy()
    with filling(Path(result["encoder"])) as scratch:
        tower.save(scratch)
        # What was judged has to be what was saved.
        loaded = open_model(
            parse_model_name(str(scratch)), ModelKind.TEXT_ENCODER, tower.device, work.settings.precision
        )
        if row_cosines(judged, np.concatenate(list(loaded.predict(texts)))).min() < _SAME_VECTOR:
            raise ModelError("The saved encoder does not give the vectors that were judged, so it was not kept.")
        save_training(scratch, data.training)
        manifest = provenance(work.session) | {"repair": result}
        write_manifest(scratch / REPAIR_MANIFEST, manifest)
        page = render(_REPORT, manifest=manifest, guard_names=GUARD_NAMES, fewest_trials=FEWEST_TRIALS)
        (scratch / "report.html").write_text(page, encoding="utf-8")
        write_json_lines(scratch / _HELD_OUT, _held_out_rows(evaluation, after, result["encoder"]))
        settings = {"settings": {"encoder": result["encoder"]}, "file": _HELD_OUT}
        write_manifest(manifest_path(scratch / _HELD_OUT), provenance(work.session) | settings)


def _held_out_rows(evaluation: Evaluation, after: EvaluationResults, model: str) -> Iterator[dict[str, Any]]:
    """A set that `check` can hold the next checkpoint to."""
    for name, trials in evaluation.categories.items():
        for trial, wrong in zip(trials, after.categories[name].values, strict=True):
            texts = {"text_a": trial.caption, "text_b": trial.edited, "image_a": trial.photo.picture.name}
            outcome = {"model": model, "wrong": wrong == 1, "tie": wrong == 0.5}
            yield {**texts, "content": trial.photo.content, "edit": str(trial.edit), "category": name, **outcome}
