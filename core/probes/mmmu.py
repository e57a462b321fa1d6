"""Asking and scoring sets in the form of MMMU (Yue et al. 2024)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from multimon_core.compute.stats import wilson
from multimon_core.errors import InputError
from multimon_core.export.formats import write_table
from multimon_core.jobs.work import Work
from multimon_core.probes.jobs import MmmuAskArgs, MmmuScoreArgs
from multimon_core.probes.mmmu_answers import matches, read_choice, read_open
from multimon_core.probes.mmmu_files import Item, as_letters, read_items, split_of, under_ids_of
from multimon_core.probes.pope_scores import grouped
from multimon_core.probes.queries import (
    Probe,
    ProbeDetails,
    ProbeSetFacts,
    ProbeSetKind,
    being_asked,
    probes_of,
    save_answer,
    save_scores,
    save_set,
)
from multimon_core.probes.responses import note_unanswered, require_english_questions, require_readable
from multimon_core.probes.results import MmmuCounts, MmmuScores, withheld
from multimon_core.readers.reading import UnclearRole
from multimon_core.store.images import StoredImage
from multimon_core.text.answers import without_thinking
from multimon_core.vision.intake import required
from multimon_core.vision.questions import Query, VisualQA

# MMMU's six disciplines, each with its subjects.
_SUBJECTS = {
    "Art and Design": "Art Art_Theory Design Music",
    "Business": "Accounting Economics Finance Manage Marketing",
    "Science": "Biology Chemistry Geography Math Physics",
    "Health and Medicine": "Basic_Medical_Science Clinical_Medicine Diagnostics_and_Laboratory_Medicine Pharmacy "
    "Public_Health",
    "Humanities and Social Science": "History Literature Sociology Psychology",
    "Tech and Engineering": "Agriculture Architecture_and_Engineering Computer_Science Electronics Energy_and_Power "
    "Materials Mechanical_Engineering",
}
_DISCIPLINES = {subject.casefold(): name for name, subjects in _SUBJECTS.items() for subject in subjects.split()}
_DIFFICULTIES = {"Easy": 0, "Medium": 1, "Hard": 2}
# A letter or a number, alone or after "Answer:", or a letter before its option's text.
_PLAIN = re.compile(r"(?:^|(?i:answer)\s*:)\W*(?:[A-Z]|[\d.]+)\W*$|^\W*[A-Z][.):]")


class _PublishedOutput(TypedDict):
    """A row of the outputs that MMMU's own scorer reads."""

    id: str
    question_type: str
    answer: str | list[str]
    all_choices: list[str]
    index2ans: dict[str, str]
    response: str | None
    question: str
    subject: str
    topic_difficulty: str | None
    img_type: list[str]
    images: list[str]


def _discipline_of(subject: str) -> str:
    """Empty for a subject that is not MMMU's."""
    return _DISCIPLINES.get("_".join(subject.casefold().replace("&", "and").split()), "")


def score(work: Work, args: MmmuScoreArgs) -> MmmuScores:
    """The key and the questions fill in what the outputs leave out. A key that is named wins over the outputs' own."""
    items, expected = read_items(args.outputs, args.images, args.reading), dict[str, Item]()
    if silent := [item for item in items if item.response is None]:
        cause, advice = f"{silent[0].id} has no response.", "Or give a model's outputs, and the key with --answers."
        raise UnclearRole(Path(args.outputs[0]), "reply", cause, silent[0].record.cells, (), advice)
    for source in filter(None, (args.answers, args.questions)):
        listed = read_items([source], args.images, args.reading)
        items, known = under_ids_of(items, source, listed, Path(args.outputs[0])), {item.id: item for item in listed}
        if source == args.answers:
            items = [replace(item, answers=_key_of(known[item.id]) or item.answers) for item in items]
        items = [item.completed_by(known[item.id]) for item in items]
        expected |= known
    # One key often serves dev, validation and test, of which a run takes one.
    given, splits = {item.id for item in items}, {split_of(item.id) for item in items}
    missing = [item for item in expected.values() if item.id not in given and split_of(item.id) in splits]
    if missing:
        work.progress.note(f"{len(missing):,} questions have no output. They are left out of the score.")
    # Outputs are often scored where their images are not.
    shown = [
        item if args.images or all(Path(p.path).is_file() for p in item.pictures) else replace(item, pictures=[])
        for item in items
    ]
    probes = [
        judged(probe, item.response if item.is_answered else None)
        for probe, item in zip(_probes(work, shown), items, strict=True)
    ]
    require_readable(work, probes, _PLAIN)
    facts = ProbeSetFacts(
        kind=ProbeSetKind.MMMU, outputs=list(args.outputs), answers=args.answers, questions=args.questions
    )
    set_id = save_set(work.session, Path(args.outputs[0]).name, facts, probes)
    return _scored(work, set_id, probes, _scores(probes, [_probe(item) for item in missing]))


def _key_of(item: Item) -> list[str]:
    """A key may be a bare mapping from ids to answers."""
    return item.answers or as_letters((item.response or "").splitlines())


def ask(work: Work, args: MmmuAskArgs) -> MmmuScores:
    items, vqa = read_items([args.questions], args.images, args.reading), VisualQA.under_test(work)
    if blank := [item.id for item in items if not item.question and not item.pictures]:
        raise InputError(f"{blank[0]} has neither a question nor an image. Give the file of questions.")
    require_english_questions(work, [item.question for item in items])
    max_tokens = args.max_tokens or usual_tokens(vqa)
    facts = ProbeSetFacts(
        kind=ProbeSetKind.MMMU, questions=args.questions, model=work.settings.model, revision=vqa.model.revision
    )
    facts |= {"model_url": work.settings.model_url, "max_tokens": max_tokens}
    name = f"{Path(args.questions).stem} · {Path(vqa.model.name).name}"
    set_id = save_set(work.session, name, facts, _probes(work, items))
    probes = probes_of(work.session, set_id)
    queries = [query(vqa, probe, probe.images) for probe in probes]
    with being_asked(work.session, set_id):
        for position, reply in vqa.stream("ask_exam", queries, max_tokens, "asking", most_tokens=args.max_tokens):
            probe = probes[position] = judged(probes[position], reply.text if reply else None)
            save_answer(work.session, probe.id, probe)
    if args.out:
        write_table(Path(args.out), list(map(_as_published, probes)))
    return _scored(work, set_id, probes, _scores(probes))


def usual_tokens(vqa: VisualQA) -> int:
    return 32 if vqa.model.slow else 1024


def query(vqa: VisualQA, probe: Probe, images: Sequence[StoredImage], description: str | None = None) -> Query:
    how = "with the letter of the right option" if probe.details["choice"] else "with a number or a few words"
    text = vqa.prompt(
        "ask_exam", question=probe.question, options=listed_options(probe), description=description, how=how
    )
    return Query(text, images)


def listed_options(probe: Probe) -> str | None:
    return "\n".join(f"({letter}) {text}" for letter, text in probe.details["options"].items()) or None


def judged(probe: Probe, reply: str | None) -> Probe:
    if reply is None:
        return replace(probe, response=None, parsed=None, correct=False)
    if probe.details["choice"]:
        parsed = read_choice(reply, probe.details["options"])
        correct = parsed in probe.truth
    else:
        parsed = read_open(reply)
        correct = bool(parsed and matches(parsed, probe.truth))
    return replace(probe, response=without_thinking(reply), parsed=parsed, correct=correct)


def _probes(work: Work, items: Sequence[Item]) -> list[Probe]:
    if keyless := [item.id for item in items if not item.answers]:
        raise InputError(
            f"{len(keyless):,} questions have no right answer, such as {keyless[0]}.\n"
            "Give the key with --answers, or in the column answer."
        )
    truths = [_letters(item) if item.is_choice else item.answers for item in items]
    stored = required(work, [picture for item in items for picture in item.pictures])
    return [
        _probe(item, truth, [stored[picture] for picture in item.pictures])
        for item, truth in zip(items, truths, strict=True)
    ]


def _probe(item: Item, truth: Sequence[str] = (), images: Sequence[StoredImage] = ()) -> Probe:
    details = ProbeDetails(choice=item.is_choice, options=item.options, image_types=item.image_types)
    if item.description:
        details["description"] = item.description
    if item.difficulty:
        details["difficulty"] = item.difficulty
    return Probe(item.id, item.subject or "no subject", item.question, images, truth, details)


def _letters(item: Item) -> list[str]:
    """A key may give the letter, or the option's text."""
    numbers = [answer for answer in item.answers if answer.isdecimal() and int(answer[:9]) <= len(item.options)]
    if numbers and item.options:
        raise InputError(
            f"The right answer of {item.id} is given as {numbers[0]}, which could count its options from 0 or from 1, "
            "or be the text of one.\nGive the key as letters."
        )
    by_text = {text.strip().casefold(): letter for letter, text in item.options.items()}
    letters = [a.upper() if a.upper() in item.options else by_text.get(a.casefold(), a.upper()) for a in item.answers]
    for letter in letters:
        if not letter.isalpha() or (item.options and letter not in item.options):
            raise InputError(
                f"The right answer of {item.id} is given as {letter[:30]!r}, which is none of its options."
            )
    return letters


def _as_published(probe: Probe) -> _PublishedOutput:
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
        "topic_difficulty": probe.details.get("difficulty"),
        "img_type": probe.details["image_types"],
        "images": [image.picture.name for image in probe.images],
    }


def _scored(work: Work, set_id: int, probes: Sequence[Probe], scores: MmmuScores) -> MmmuScores:
    note_unanswered(probes, work.progress)
    if "splits" in scores:
        work.progress.note("The total mixes several splits. Published scores are of one, so compare that split's.")
    save_scores(work.session, set_id, scores)
    return {"set": set_id, **scores}


def _scores(probes: Sequence[Probe], missing: Sequence[Probe] = ()) -> MmmuScores:
    def parts(names: Callable[[Probe], Sequence[str]]) -> list[MmmuCounts]:
        groups, lacking = grouped(probes, names), grouped(missing, names)
        return [{"name": name, **_counts(groups[name], len(lacking.get(name, ())))} for name in sorted(groups)]

    difficulties = parts(lambda probe: [probe.details.get("difficulty", "")])
    scores: MmmuScores = {
        **_counts(probes, len(missing)),
        "subjects": parts(lambda probe: [probe.group]),
        "image_types": parts(lambda probe: probe.details["image_types"]),
        "disciplines": parts(lambda probe: [_discipline_of(probe.group)]),
        "difficulties": sorted(difficulties, key=lambda part: _DIFFICULTIES.get(part["name"], len(_DIFFICULTIES))),
    }
    if len(splits := parts(lambda probe: [split_of(probe.name)])) > 1:
        scores["splits"] = splits
    return withheld(scores)


def _counts(asked: Sequence[Probe], missing: int) -> MmmuCounts:
    probes = [probe for probe in asked if probe.response is not None]
    correct, unparsed = sum(probe.correct for probe in probes), sum(probe.parsed is None for probe in probes)
    rate = wilson(correct, len(probes))
    return MmmuCounts(
        total=len(probes),
        correct=correct,
        unparsed=unparsed,
        unanswered=len(asked) - len(probes),
        missing=missing,
        accuracy=rate["rate"],
        low=rate["low"],
        high=rate["high"],
    )
