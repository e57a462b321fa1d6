"""Asking POPE's questions, and scoring the answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target
from multimon_core.jobs.work import Work
from multimon_core.probes.pope_files import Question, read_answers, read_questions
from multimon_core.probes.pope_questions import write_as_published
from multimon_core.probes.pope_scores import pope_scores
from multimon_core.probes.queries import POPE, Probe, find_set, probes_of, save_answer, save_scores, save_set
from multimon_core.readers.image_names import ImageFinder
from multimon_core.text.yes_no import PARSERS
from multimon_core.vision.intake import required
from multimon_core.vision.questions import Query, VisualQA

# A local model on a CPU writes slowly, and a server's model may think aloud first.
_ANSWER_TOKENS = 16, 300


def score(
    work: Work, questions: str, answers: str, parser: str = "strict", images: str | None = None, encoding: str = "utf-8"
) -> dict[str, Any]:
    """The images serve only to be shown in the app."""
    _check_parser(parser)
    asked = read_questions(Path(questions), encoding)
    responses = read_answers(Path(answers), asked, encoding)
    probes = _probes(work, asked, ImageFinder(Path(questions), images) if images else None)
    probes = [_judged(probe, response, parser) for probe, response in zip(probes, responses, strict=True)]
    facts = {"kind": POPE, "questions": questions, "answers": answers, "parser": parser}
    name = Path(answers).stem + f" ({parser})" * (parser != "strict")
    return save_scores(work.session, save_set(work.session, name, facts, probes), pope_scores(probes))


def ask(
    work: Work,
    questions: str,
    out: str | None = None,
    images: str | None = None,
    parser: str = "strict",
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """The file of answers fits both published forms at once."""
    _check_parser(parser)
    if out:
        check_table_target(Path(out), [questions])
    asked, vlm = read_questions(Path(questions), encoding), VisualQA.under_test(work).model
    probes = _probes(work, asked, ImageFinder(Path(questions), images))
    facts = {"kind": POPE, "questions": questions, "model": vlm.name, "revision": vlm.revision, "parser": parser}
    set_id = save_set(work.session, f"{Path(questions).stem} · {Path(vlm.name).name}", facts, probes)
    result = ask_stored(work, set_id)
    if out:
        rows = [
            {"question_id": int(q.id) if q.id.isdecimal() else q.id, "image": q.image, "question": q.text}
            | dict.fromkeys(("answer", "text"), probe.response)
            for q, probe in zip(asked, probes_of(work.session, set_id), strict=True)
        ]
        write_as_published(Path(out), rows)
    return result


def ask_stored(work: Work, set_id: int) -> dict[str, Any]:
    """One image's questions are asked together, so that a local model looks at it once."""
    parser, vqa = find_set(work.session, set_id, POPE).evidence["parser"], VisualQA.under_test(work)
    probes = sorted(probes_of(work.session, set_id), key=lambda probe: probe.images[0].id)
    queries = [Query(vqa.prompt("ask_yes_no", question=probe.question), probe.images) for probe in probes]
    for position, reply in vqa.stream("ask_yes_no", queries, _ANSWER_TOKENS[not vqa.model.slow], "asking"):
        judged = _judged(probes[position], reply.answer, parser)
        save_answer(work.session, judged.id, reply.answer, judged.parsed, judged.correct)
    return save_scores(work.session, set_id, pope_scores(probes_of(work.session, set_id)))


def _check_parser(parser: str) -> None:
    if parser not in PARSERS:
        raise InputError(f"There is no parser {parser}. Use {' or '.join(PARSERS)}.")


def _probes(work: Work, asked: Sequence[Question], find: ImageFinder | None) -> list[Probe]:
    pictures = {name: find(name) for name in dict.fromkeys(question.image for question in asked)} if find else {}
    stored = required(work, list(pictures.values()))
    return [
        Probe(
            q.id, q.object, q.text, [stored[pictures[q.image]]] if find else [], [q.label],
            {"image": q.image, "object": q.object, "sampling": q.sampling},
        )
        for q in asked
    ]  # fmt: skip


def _judged(probe: Probe, response: str, parser: str) -> Probe:
    subject = probe.details["object"]
    parsed = PARSERS[parser](response, subject if subject in probe.question.casefold() else "")
    return replace(probe, response=response, parsed=parsed, correct=parsed in probe.truth)
