"""Bringing a topic more images: those likely to fail, or a fair sample."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.errors import InputError
from multimon_core.images.classes import check_class
from multimon_core.images.examining import PoolExaminer
from multimon_core.images.jobs import Round, RoundArgs, SampleArgs
from multimon_core.images.loop import LabelledImage, Loop, Suggestion
from multimon_core.images.pool import Pool
from multimon_core.images.queries import CASES, ImageSource, add_test, topic_tests
from multimon_core.images.topics import Topic, add_topic, find_topic
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.store.cases import Label, save_guesses


def make_loop(work: Work, pool: Pool, examiner: PoolExaminer, text: Vectors, most_new: int | None = None) -> Loop:
    return Loop(
        pool.vectors,
        partial(pool.nearest, work),
        partial(examiner.outputs, most_new=most_new),
        lambda texts: embed(work.models.reference(), texts, work.background),
        text,
    )


def next_round(work: Work, args: RoundArgs) -> Round:
    pool, examiner, topic = _open(work, args)
    started, text = time.perf_counter(), pool.text_vectors(work, [topic.text])[0]
    # What another model said tells nothing of this one, but an image that is off-topic stays so.
    tests = [
        test
        for test in topic_tests(work.session, topic)
        if test.image.content in pool.row_of and (test.model == work.settings.model or test.label == Label.OFF_TOPIC)
    ]
    judged = [
        LabelledImage(pool.row_of[test.image.content], test.output, test.label)
        for test in tests
        if test.label and test.label != Label.UNCLEAR
    ]
    loop = make_loop(work, pool, examiner, text, most_new=max(args.count, examiner.model.per_round))
    loop = replace(loop, expected=_usable_class(work, topic))
    rng = np.random.default_rng([work.settings.seed, len(tests), len(judged)])
    suggestions = loop.suggest(judged, [pool.row_of[test.image.content] for test in tests], args.count, rng)
    # A guess beside a sampled image would lean on the label, and so on the honest rate.
    waiting = {pool.row_of[test.image.content]: test for test in tests if not test.label and not test.sampled}
    again = loop.rank(judged, {row: test.output for row, test in waiting.items()})
    with work.session.change():
        ids = _store(work, pool, topic, text, suggestions, ImageSource.ADAPTIVE)
        save_guesses(work.session, [(case_id, item.guess) for case_id, item in zip(ids, suggestions, strict=True)])
        save_guesses(work.session, [(waiting[item.row].id, item.guess) for item in again])
    if not ids:
        work.progress.note("The pool has no more images near this topic. Try a subtopic, or a larger pool.")
    return {**_result(work, topic, ids), "seconds": time.perf_counter() - started}


def draw_sample(work: Work, args: SampleArgs) -> Round:
    """Uniformly from the images that match the topic, whatever the model says of them.

    Images that a round has shown are drawn like any other. Leaving them out would leave out the failures.
    """
    pool, examiner, topic = _open(work, args)
    text = pool.text_vectors(work, [topic.text])[0]
    matching = np.sort(pool.matching(work, [topic.name])[0])
    drawn = {test.image.content for test in topic_tests(work.session, topic) if test.sampled}
    order = np.random.default_rng([work.settings.seed, len(drawn)]).permutation(matching).tolist()
    outputs = examiner.outputs([row for row in order if pool.contents[row] not in drawn][: args.count])
    sample = [Suggestion(row, output, None) for row, output in outputs.items()]
    ids = _store(work, pool, topic, text, sample, ImageSource.SAMPLE)
    if not ids:
        work.progress.note(f"{len(matching):,} images match {topic.text}, and none is left to draw.")
    return {**_result(work, topic, ids), "matching": len(matching)}


def _open(work: Work, args: RoundArgs) -> tuple[Pool, PoolExaminer, Topic]:
    """A topic that is named by its path is made if need be."""
    pool = Pool.open(work)
    examiner = PoolExaminer(work, pool)
    examiner.adopt()
    if isinstance(args.topic, int):
        return pool, examiner, find_topic(work.session, args.topic)
    return pool, examiner, add_topic(work.session, args.topic, args.expected)


def _usable_class(work: Work, topic: Topic) -> str | None:
    """A class that was typed before the model was known may be none of its own. Every output would then look wrong."""
    try:
        check_class(work.session, topic.expected)
    except InputError as error:
        work.progress.note(f"The class of {topic.name} is not used. {error}")
        return None
    return topic.expected


def _store(
    work: Work, pool: Pool, topic: Topic, text: Vectors, items: list[Suggestion], source: ImageSource
) -> list[int]:
    rows = np.array([item.row for item in items], dtype=np.int64)
    images, cosines = pool.images(work, rows.tolist()), (pool.vectors[rows].read() @ text).tolist()
    with work.session.change():
        return [
            add_test(work.session, topic, image, item.output, source, cosine)
            for item, image, cosine in zip(items, images, cosines, strict=True)
        ]


def _result(work: Work, topic: Topic, ids: list[int]) -> Round:
    tests = [test.as_json() for test in CASES.get(work.session, ids)]
    return {"topic": find_topic(work.session, topic.id).as_json(), "tests": tests}
