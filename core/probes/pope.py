"""Asking POPE's questions, and scoring the answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from multimon_core.jobs.work import Work
from multimon_core.probes.jobs import AskStoredArgs, PopeAskArgs, PopeScoreArgs
from multimon_core.probes.pope_files import Question, read_answers, read_questions, write_answers
from multimon_core.probes.pope_scores import pope_scores
from multimon_core.probes.queries import (
    Probe,
    SetFacts,
    SetKind,
    find_set,
    probes_of,
    save_answer,
    save_scores,
    save_set,
)
from multimon_core.probes.results import PopeScores
from multimon_core.readers.image_names import ImageFinder
from multimon_core.text.yes_no import PARSERS
from multimon_core.vision.intake import required
from multimon_core.vision.questions import Query, VisualQA


def score(work: Work, args: PopeScoreArgs) -> PopeScores:
    """The images serve only to be shown in the app."""
    asked = read_questions(Path(args.questions), args.encoding)
    responses = read_answers(Path(args.answers), asked, args.encoding)
    probes = _probes(work, asked, ImageFinder(Path(args.questions), args.images) if args.images else None)
    probes = [_judged(probe, response, args.parser) for probe, response in zip(probes, responses, strict=True)]
    facts = SetFacts(kind=SetKind.POPE, questions=args.questions, answers=args.answers, parser=args.parser)
    stem = Path(args.answers).stem
    set_id = save_set(work.session, stem if args.parser == "strict" else f"{stem} ({args.parser})", facts, probes)
    return _scored(work, set_id, probes)


def ask(work: Work, args: PopeAskArgs) -> PopeScores:
    path = Path(args.questions)
    asked, vlm = read_questions(path, args.encoding), VisualQA.under_test(work).model
    probes = _probes(work, asked, ImageFinder(path, args.images))
    facts = SetFacts(kind=SetKind.POPE, questions=str(path), model=vlm.name, revision=vlm.revision, parser=args.parser)
    set_id = save_set(work.session, f"{path.stem} · {Path(vlm.name).name}", facts, probes)
    result = ask_stored(work, AskStoredArgs(set_id=set_id))
    if args.out:
        write_answers(Path(args.out), asked, [probe.response for probe in probes_of(work.session, set_id)])
    return result


def ask_stored(work: Work, args: AskStoredArgs) -> PopeScores:
    """One image's questions are asked together, so that a local model looks at it once."""
    parser, vqa = find_set(work.session, args.set_id, SetKind.POPE).evidence["parser"], VisualQA.under_test(work)
    probes = sorted(probes_of(work.session, args.set_id), key=lambda probe: probe.images[0].id)
    queries = [Query(vqa.prompt("ask_yes_no", question=probe.question), probe.images) for probe in probes]
    # A local model on a CPU writes slowly, and a server's model may think aloud first.
    max_tokens = 16 if vqa.model.slow else 300
    for position, reply in vqa.stream("ask_yes_no", queries, max_tokens, "asking"):
        save_answer(work.session, probes[position].id, _judged(probes[position], reply.answer, parser))
    return _scored(work, args.set_id, probes_of(work.session, args.set_id))


def _scored(work: Work, set_id: int, probes: Sequence[Probe]) -> PopeScores:
    scores = pope_scores(probes)
    save_scores(work.session, set_id, scores)
    return {"set": set_id, **scores}


def _probes(work: Work, asked: Sequence[Question], find: ImageFinder | None) -> list[Probe]:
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


def _judged(probe: Probe, response: str, parser: str) -> Probe:
    subject = probe.details["object"]
    parsed = PARSERS[parser](response, subject if subject in probe.question.casefold() else "")
    return replace(probe, response=response, parsed=parsed, correct=parsed in probe.truth)
