"""The loop against plain retrieval, with the pool's true labels standing in for the analyst."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np

from multimon_core.errors import InputError
from multimon_core.images.classes import true_classes
from multimon_core.images.examining import PoolExaminer
from multimon_core.images.jobs import ROUND_SIZE, ClassFailures, SimulateArgs, Simulated, WayTotals
from multimon_core.images.loop import LabelledImage, Loop, Signals
from multimon_core.images.pool import Pool
from multimon_core.images.rounds import make_loop
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.models.vision.classifiers import Classifier, ZeroShotClassifier
from multimon_core.store.cases import Label

CONFIDENT = 0.8
_NONE = Signals(interpolation=False, deduplication=True, classifiers=False, confidence=False)
_VARIANTS = {
    **{f"only {name}": _NONE._replace(**{name: True}) for name in ("interpolation", "classifiers", "confidence")},
    **{f"without {name}": Signals()._replace(**{name: False}) for name in Signals._fields},
}


class SimulatedAnalyst:
    """The only holder of the true labels. It gives one out for each label spent."""

    def __init__(self, truth: list[int | None], wanted: int) -> None:
        self._truth, self._wanted = truth, wanted
        self.judged: list[LabelledImage] = []

    def judge(self, row: int, output: Output) -> None:
        verdict = Label.PASS if output.class_index == self._wanted else Label.FAIL
        self.judged.append(LabelledImage(row, output, verdict if self._truth[row] == self._wanted else Label.OFF_TOPIC))

    def found(self) -> Counter[str]:
        failures = [item.output for item in self.judged if item.label == Label.FAIL]
        confident = sum((output.confidence or 0) >= CONFIDENT for output in failures)
        return Counter(failures=len(failures), confident=confident, labels=len(self.judged))


def simulate(work: Work, args: SimulateArgs) -> Simulated:
    """The loop is told each class's name, to search by, but not which output is right for it."""
    pool = Pool.open(work)
    if not work.settings.classes:
        labels = ", ".join(sorted(set(filter(None, pool.labels))))
        work = replace(work, settings=replace(work.settings, classes=labels))
    examiner = PoolExaminer(work, pool)
    if not isinstance(model := examiner.model, Classifier | ZeroShotClassifier):
        raise InputError(f"{model.name} is no classifier, so labels cannot judge it. Choose one as --model.")
    truth = true_classes(pool.labels, pool.class_indices, model.classes, by_index=isinstance(model, Classifier))
    names = {
        index: label or model.classes[index].partition(",")[0]
        for index, label in zip(truth, pool.labels, strict=True)
        if index is not None
    }
    if not names:
        raise InputError("The pool has no true labels. Index a table with the column label or class_index.")
    texts = dict(zip(names, pool.text_vectors(work, list(names.values())), strict=True))
    variants = {"adaptive": Signals()} | (_VARIANTS if args.signals else {})
    totals: dict[str, Counter[str]] = {name: Counter() for name in ("text_only", *variants)}
    classes, round_seconds = [], []
    for done, (index, name) in enumerate(names.items()):
        analysts = {way: SimulatedAnalyst(truth, index) for way in totals}
        cosines = pool.ensure_index(work).cosines(texts[index])
        for row, output in examiner.outputs(np.argsort(-cosines)[: args.budget].tolist()).items():
            analysts["text_only"].judge(row, output)
        for way, signals in variants.items():
            work.progress.update("simulating", done, len(names))
            loop = replace(make_loop(work, pool, examiner, texts[index]), signals=signals)
            round_seconds += _play(loop, analysts[way], args.budget, np.random.default_rng([work.settings.seed, index]))
        for way, analyst in analysts.items():
            totals[way] += analyst.found()
        adaptive, text_only = analysts["adaptive"].found(), analysts["text_only"].found()
        classes.append(ClassFailures(label=name, adaptive=adaptive["failures"], text_only=text_only["failures"]))
    return {
        "adaptive": totals["adaptive"]["failures"],
        "text_only": totals["text_only"]["failures"],
        "budget": args.budget,
        "classes": classes,
        "ways": [
            WayTotals(name=way, failures=total["failures"], confident=total["confident"], labels=total["labels"])
            for way, total in totals.items()
        ],
        "round_seconds": float(np.median(round_seconds)),
    }


def _play(loop: Loop, analyst: SimulatedAnalyst, budget: int, rng: np.random.Generator) -> list[float]:
    """Spend the budget in rounds, and give the time of each."""
    seconds = []
    while left := budget - len(analyst.judged):
        started = time.perf_counter()
        suggestions = loop.suggest(analyst.judged, [item.row for item in analyst.judged], min(ROUND_SIZE, left), rng)
        seconds.append(time.perf_counter() - started)
        if not suggestions:
            break
        for suggestion in suggestions:
            analyst.judge(suggestion.row, suggestion.output)
    return seconds
