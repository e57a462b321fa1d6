"""Asking and scoring sets in the form of MMMU (Yue et al. 2024)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from multimon_core.compute.stats import wilson
from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target, write_table
from multimon_core.jobs.work import Work
from multimon_core.probes.mmmu_answers import matches, read_choice, read_open
from multimon_core.probes.mmmu_files import Item, read_items
from multimon_core.probes.pope_scores import grouped
from multimon_core.probes.queries import MMMU, Probe, probes_of, save_answer, save_scores, save_set
from multimon_core.store.images import StoredImage
from multimon_core.vision.intake import required
from multimon_core.vision.questions import Query, VisualQA


def score(
    work: Work,
    outputs: Sequence[str],
    answers: str | None = None,
    questions: str | None = None,
    images: str | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """The key and the questions fill in what the outputs leave out. A key that is named wins over the outputs' own."""
    items, missing = read_items(outputs, images, encoding), 0
    if silent := [item.id for item in items if item.response is None]:
        raise InputError(f"{silent[0]} has no response. Give a model's outputs, and the key with --answers.")
    for source in filter(None, (answers, questions)):
        known = {item.id: item for item in read_items([source], images, encoding)}
        if unknown := [item.id for item in items if item.id not in known]:
            raise InputError(
                f"{source} lacks {len(unknown):,} of the outputs' ids, such as {unknown[0]}. Check the split."
            )
        if source == answers:
            items = [replace(item, answers=_key_of(known[item.id]) or item.answers) for item in items]
        items, missing = [item.completed_by(known[item.id]) for item in items], len(known) - len(items)
    if missing:
        work.progress.note(f"{missing:,} questions have no output. They are left out of the score.")
    # Outputs are often scored where their images are not.
    shown = [
        item if images or all(Path(p.path).is_file() for p in item.pictures) else replace(item, pictures=[])
        for item in items
    ]
    probes = [judged(probe, item.response or "") for probe, item in zip(_probes(work, shown), items, strict=True)]
    facts = {"kind": MMMU, "outputs": list(outputs), "answers": answers, "questions": questions}
    set_id = save_set(work.session, Path(outputs[0]).name, facts, probes)
    return save_scores(work.session, set_id, mmmu_scores(probes) | {"missing": missing})


def _key_of(item: Item) -> list[str]:
    """A key may be a bare mapping from ids to answers."""
    return item.answers or (item.response or "").splitlines()


def ask(
    work: Work,
    questions: str,
    out: str | None = None,
    images: str | None = None,
    max_tokens: int | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    if out:
        check_table_target(Path(out), [questions])
    items, vqa = read_items([questions], images, encoding), VisualQA.under_test(work)
    if blank := [item.id for item in items if not item.question and not item.pictures]:
        raise InputError(f"{blank[0]} has neither a question nor an image. Give the file of questions.")
    max_tokens = max_tokens or usual_tokens(vqa)
    facts = {"kind": MMMU, "questions": questions, "model": work.settings.model, "revision": vqa.model.revision}
    name = f"{Path(questions).stem} · {Path(vqa.model.name).name}"
    set_id = save_set(
        work.session,
        name,
        facts | {"model_url": work.settings.model_url, "max_tokens": max_tokens},
        _probes(work, items),
    )
    probes = probes_of(work.session, set_id)
    queries = [query(vqa, probe, probe.images) for probe in probes]
    for position, reply in vqa.stream("ask_exam", queries, max_tokens, "asking"):
        probe = probes[position] = judged(probes[position], reply.answer)
        save_answer(work.session, probe.id, reply.answer, probe.parsed, probe.correct)
    if out:
        write_table(Path(out), list(map(_as_published, probes)))
    return save_scores(work.session, set_id, mmmu_scores(probes))


def usual_tokens(vqa: VisualQA) -> int:
    return 32 if vqa.model.slow else 1024


def query(vqa: VisualQA, probe: Probe, images: Sequence[StoredImage], description: str | None = None) -> Query:
    options = listed_options(probe)
    how = "with the letter of the right option" if probe.details["choice"] else "with a number or a few words"
    return Query(
        vqa.prompt("ask_exam", question=probe.question, options=options, description=description, how=how), images
    )


def listed_options(probe: Probe) -> str | None:
    return "\n".join(f"({letter}) {text}" for letter, text in probe.details["options"].items()) or None


def judged(probe: Probe, response: str) -> Probe:
    if probe.details["choice"]:
        parsed = read_choice(response, probe.details["options"])
        return replace(probe, response=response, parsed=parsed, correct=parsed in probe.truth)
    parsed = read_open(response)
    return replace(probe, response=response, parsed=parsed, correct=bool(parsed and matches(parsed, probe.truth)))


def _probes(work: Work, items: Sequence[Item]) -> list[Probe]:
    if keyless := [item.id for item in items if not item.answers]:
        raise InputError(
            f"{len(keyless):,} questions have no right answer, such as {keyless[0]}.\n"
            "Give the key with --answers, or in the column answer."
        )
    truths = [_letters(item) if item.is_choice else item.answers for item in items]
    stored = required(work, [picture for item in items for picture in item.pictures])
    return [
        Probe(
            item.id, item.subject or "no subject", item.question, [stored[picture] for picture in item.pictures], truth,
            {"choice": item.is_choice, "options": item.options, "image_types": item.image_types}
            | ({"description": item.description} if item.description else {}),
        )
        for item, truth in zip(items, truths, strict=True)
    ]  # fmt: skip


def _letters(item: Item) -> list[str]:
    """A key may give the letter, or the option's text."""
    by_text = {text.strip().casefold(): letter for letter, text in item.options.items()}
    letters = [a.upper() if a.upper() in item.options else by_text.get(a.casefold(), a.upper()) for a in item.answers]
    if wrong := [letter for letter in letters if letter not in (item.options or letter) or not letter.isalpha()]:
        raise InputError(f"The right answer of {item.id} is given as {wrong[0][:30]!r}, which is none of its options.")
    return letters


def _as_published(probe: Probe) -> dict[str, Any]:
    options = probe.details["options"]
    return {
        "id": probe.name,
        "question_type": "multiple-choice" if probe.details["choice"] else "open",
        "answer": probe.truth[0] if len(probe.truth) == 1 else list(probe.truth),
        "all_choices": list(options),
        "index2ans": options,
        "response": probe.response,
        "question": probe.question,
        "subject": probe.group,
        "img_type": probe.details["image_types"],
        "images": [image.picture.path for image in probe.images],
    }


def mmmu_scores(probes: Sequence[Probe]) -> dict[str, Any]:
    def counts(some: Sequence[Probe]) -> dict[str, Any]:
        correct = sum(probe.correct for probe in some)
        rate = wilson(correct, len(some))
        unparsed = sum(probe.parsed is None for probe in some)
        return {"total": len(some), "correct": correct, "unparsed": unparsed, "accuracy": rate["rate"]} | {
            "low": rate["low"], "high": rate["high"],
        }  # fmt: skip

    parts = {
        "subjects": grouped(probes, lambda probe: [probe.group]),
        "image_types": grouped(probes, lambda probe: probe.details["image_types"]),
    }
    return counts(probes) | {
        part: [{"name": name, **counts(groups[name])} for name in sorted(groups)] for part, groups in parts.items()
    }
