"""Asking POPE's questions, and scoring the answers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from multimon_core.english import PARSERS
from multimon_core.jobs.work import Work
from multimon_core.probes.jobs import AskStoredArgs, PopeAskArgs, PopeScoreArgs, Sampling
from multimon_core.probes.pope_files import PopeQuestion, read_askable, write_answers
from multimon_core.probes.pope_matching import read_answered
from multimon_core.probes.pope_scores import pope_scores
from multimon_core.probes.queries import (
    Probe,
    ProbeSetFacts,
    ProbeSetKind,
    being_asked,
    find_set,
    probes_of,
    save_answer,
    save_scores,
    save_set,
)
from multimon_core.probes.responses import note_unanswered, require_english_questions, require_readable
from multimon_core.probes.results import PopeScores
from multimon_core.readers.image_names import ImageFinder
from multimon_core.text.answers import answer_in, without_thinking
from multimon_core.vision.intake import required
from multimon_core.vision.questions import Query, VisualQA

_PLAIN = re.compile(r"^\W*(?:yes|no)\b", re.IGNORECASE)


def score(work: Work, args: PopeScoreArgs) -> PopeScores:
    """The images serve only to be shown in the app."""
    first, path = Path(args.questions), Path(args.answers or args.questions)
    asked, replies, others = read_answered(args)
    if others:
        work.progress.note(f"{others:,} answers in {path} belong to other questions. They are left out.")
    has_images = args.images and all(question.image for question in asked)
    probes = _probes(work, asked, ImageFinder(first, args.images) if has_images else None)
    probes = [
        _judged(one, reply, args.parser)
        for probe, reply in zip(probes, replies, strict=True)
        for one in _for_each_sampling(probe)
    ]
    require_readable(work, probes, _PLAIN)
    facts = ProbeSetFacts(kind=ProbeSetKind.POPE, questions=args.questions, answers=args.answers, parser=args.parser)
    stem = path.stem
    set_id = save_set(work.session, stem if args.parser == "strict" else f"{stem} ({args.parser})", facts, probes)
    return _scored(work, set_id, probes)


def ask(work: Work, args: PopeAskArgs) -> PopeScores:
    path = Path(args.questions)
    asked = read_askable(path, args.reading, Path(args.key) if args.key else None)
    require_english_questions(work, [question.text for question in asked])
    vlm = VisualQA.under_test(work).model
    probes = _probes(work, asked, ImageFinder(path, args.images))
    facts = ProbeSetFacts(
        kind=ProbeSetKind.POPE, questions=str(path), model=vlm.name, revision=vlm.revision, parser=args.parser
    )
    set_id = save_set(work.session, f"{path.stem} · {Path(vlm.name).name}", facts, probes)
    result = ask_stored(work, AskStoredArgs(set_id=set_id))
    if args.out:
        write_answers(Path(args.out), asked, [probe.response for probe in probes_of(work.session, set_id)])
    return result


def ask_stored(work: Work, args: AskStoredArgs) -> PopeScores:
    """One image's questions are asked together, so that a local model looks at it once."""
    with being_asked(work.session, args.set_id):
        parser, vqa = (
            find_set(work.session, args.set_id, ProbeSetKind.POPE).evidence["parser"],
            VisualQA.under_test(work),
        )
        probes = sorted(probes_of(work.session, args.set_id), key=lambda probe: probe.images[0].id)
        queries = [Query(vqa.prompt("ask_yes_no", question=probe.question), probe.images) for probe in probes]
        for position, reply in vqa.stream("ask_yes_no", queries, vqa.short_limit(few=16), "asking"):
            judged = _judged(probes[position], reply.text if reply else None, parser)
            save_answer(work.session, probes[position].id, judged)
    return _scored(work, args.set_id, probes_of(work.session, args.set_id))


def _scored(work: Work, set_id: int, probes: Sequence[Probe]) -> PopeScores:
    scores = pope_scores(probes)
    note_unanswered(probes, work.progress)
    save_scores(work.session, set_id, scores)
    return {"set": set_id, **scores}


def _probes(work: Work, asked: Sequence[PopeQuestion], find: ImageFinder | None) -> list[Probe]:
    pictures = {name: find(name) for name in dict.fromkeys(question.image for question in asked)} if find else {}
    stored = required(work, list(pictures.values()))
    return [
        Probe(
            name=question.id,
            group=question.object,
            question=question.text,
            images=[stored[pictures[question.image]]] if find else [],
            truth=[question.label],
            details={"image": question.image, "object": question.object, "sampling": question.sampling},
        )
        for question in asked
    ]


def _for_each_sampling(probe: Probe) -> list[Probe]:
    """VLMEvalKit asks a question once, however many samplings have it, and counts it for each."""
    names = [name.strip() for name in probe.details["sampling"].split(",")]
    if not set(names) <= set(Sampling):
        return [probe]
    return [replace(probe, details=probe.details | {"sampling": name}) for name in names]


def _judged(probe: Probe, reply: str | None, parser: str) -> Probe:
    if reply is None:
        return replace(probe, response=None, parsed=None, correct=False)
    subject = probe.details["object"]
    parsed = PARSERS[parser](answer_in(reply, short=True), subject if subject in probe.question.casefold() else "")
    return replace(probe, response=without_thinking(reply), parsed=parsed, correct=parsed in probe.truth)
