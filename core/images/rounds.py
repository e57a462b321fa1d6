"""Bringing a topic more images: those likely to fail, or a fair sample."""

import time
from functools import partial
from typing import Any

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.errors import InputError
from multimon_core.images.examining import Examiner
from multimon_core.images.loop import Judged, Loop, Signals, Suggestion
from multimon_core.images.pool import Pool
from multimon_core.images.queries import ADAPTIVE, SAMPLE, add_test, get_tests, select_tests
from multimon_core.images.topics import Topic, ensure_topic, find_topic
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.store.cases import save_guesses

ROUND = 20


def make_loop(
    work: Work,
    pool: Pool,
    examiner: Examiner,
    text: Vectors,
    most_new: int | None,
    expected: str | None,
    signals: Signals,
) -> Loop:
    return Loop(
        pool.vectors,
        partial(pool.nearest, work),
        partial(examiner.outputs, most_new=most_new),
        lambda texts: embed(work.models.reference(), texts, work.background),
        text,
        expected,
        signals,
    )


def next_round(work: Work, topic: str | int, expected: str | None = None, count: int = ROUND) -> dict[str, Any]:
    """`topic` is a path, which is made if need be, or an id, which outlasts a renaming."""
    pool, examiner, chosen = _open(work, topic, expected, count)
    started, text = time.perf_counter(), pool.text_vectors(work, [chosen.text])[0]
    tests = [test for test in select_tests(work.session, "finding_id = ?", [chosen.id]) if test.content in pool.row_of]
    judged = [Judged(pool.row_of[test.content], test.output, test.label) for test in tests if test.label]
    loop = make_loop(work, pool, examiner, text, max(count, examiner.subject.per_round), chosen.expected, Signals())
    rng = np.random.default_rng([work.settings.seed, len(tests), len(judged)])
    suggestions = loop.suggest(judged, [pool.row_of[test.content] for test in tests], count, rng)
    # A guess beside a sampled image would lean on the label, and so on the honest rate.
    waiting = {pool.row_of[test.content]: test for test in tests if not test.label and not test.sampled}
    again = loop.rank(judged, {row: test.output for row, test in waiting.items()})
    with work.session.change():
        ids = _store(work, pool, chosen, text, suggestions, ADAPTIVE)
        save_guesses(work.session, [(case_id, item.guess) for case_id, item in zip(ids, suggestions, strict=True)])
        save_guesses(work.session, [(waiting[item.row].id, item.guess) for item in again])
    if not ids:
        work.progress.note("The pool has no more images near this topic. Try a subtopic, or a larger pool.")
    return _result(work, chosen, ids) | {"seconds": time.perf_counter() - started}


def draw_sample(work: Work, topic: str | int, expected: str | None = None, count: int = 40) -> dict[str, Any]:
    """Uniformly from the images that match the topic, whatever the model says of them.

    Images that a round has shown are drawn like any other. Leaving them out would leave out the failures.
    """
    pool, examiner, chosen = _open(work, topic, expected, count)
    text = pool.text_vectors(work, [chosen.text])[0]
    matching = np.sort(pool.matching(work, [chosen.name])[0])
    drawn = {test.content for test in select_tests(work.session, "finding_id = ? AND sampled", [chosen.id])}
    order = np.random.default_rng([work.settings.seed, len(drawn)]).permutation(matching).tolist()
    outputs = examiner.outputs([row for row in order if pool.contents[row] not in drawn][:count])
    ids = _store(work, pool, chosen, text, [Suggestion(row, output, None) for row, output in outputs.items()], SAMPLE)
    if not ids:
        work.progress.note(f"{len(matching):,} images match {chosen.text}, and none is left to draw.")
    return _result(work, chosen, ids) | {"matching": len(matching)}


def _open(work: Work, topic: str | int, expected: str | None, count: int) -> tuple[Pool, Examiner, Topic]:
    if count < 1:
        raise InputError("--count is at least 1.")
    pool = Pool.open(work)
    examiner = Examiner(work, pool)
    examiner.adopt()
    if isinstance(topic, int):
        return pool, examiner, find_topic(work.session, topic)
    return pool, examiner, ensure_topic(work.session, topic, expected)


def _store(work: Work, pool: Pool, topic: Topic, text: Vectors, items: list[Suggestion], source: str) -> list[int]:
    rows = np.array([item.row for item in items], dtype=np.int64)
    images, cosines = pool.images(work, rows.tolist()), (pool.vectors[rows].read() @ text).tolist()
    with work.session.change():
        return [
            add_test(work.session, topic, image, item.output, source, cosine)
            for item, image, cosine in zip(items, images, cosines, strict=True)
        ]


def _result(work: Work, topic: Topic, ids: list[int]) -> dict[str, Any]:
    tests = [test.as_json() for test in get_tests(work.session, ids)]
    return {"topic": find_topic(work.session, topic.id).as_json(), "tests": tests}
