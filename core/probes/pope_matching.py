"""Which answer belongs to which question: by their ids, or else by the question that an answer repeats."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.probes.jobs import PopeScoreArgs, Sampling
from multimon_core.probes.pope_files import (
    Answer,
    PopeQuestion,
    in_their_order,
    own_questions,
    read_answers,
    read_questions,
)
from multimon_core.readers.image_names import is_only_an_id, photo_key
from multimon_core.readers.joining import ids_in, joining_columns, report_id
from multimon_core.readers.reading import UnclearRole
from multimon_core.text.strings import sameness_key

_REMEDY = "Score the answers against the file of questions that they were given for."
# LLaVA asks all of POPE's samplings in one run, in this order, and adds a step more to the ids of each.
_LLAVA_STEP = 10_000_000
_LLAVA_SAMPLINGS = (Sampling.ADVERSARIAL, Sampling.RANDOM, Sampling.POPULAR)


class Answered(NamedTuple):
    questions: list[PopeQuestion]
    # One for each. None where it is no answer.
    replies: list[str | None]
    # How many of the file's answers belong to other questions.
    others: int


def read_answered(args: PopeScoreArgs) -> Answered:
    """One file may hold both."""
    first, path = Path(args.questions), Path(args.answers or args.questions)
    if path == first and not args.key:
        given = answers = in_their_order(read_answers(path, args.reading))
        questions = own_questions(path, answers)
    else:
        questions = read_questions(first, args.reading, Path(args.key) if args.key else None)
        given = read_answers(path, args.reading)
        questions, answers = _belonging_together(questions, given)
        answers = _matched(first, path, questions, answers, args.in_order)
        _refuse_the_key(path, questions, answers)
    replies = [answer.reply_to(question) for question, answer in zip(questions, answers, strict=True)]
    return Answered(questions, replies, len(given) - len(answers))


def _belonging_together(questions: list[PopeQuestion], given: list[Answer]) -> tuple[list[PopeQuestion], list[Answer]]:
    """Some layouts keep more in one file than one run or one set of questions."""
    if str(questions[0].record.roles.layout).startswith("AMBER") and all(answer.id for answer in given):
        answered = {answer.id for answer in given}
        # A run takes all of its types of question, or only some.
        types = {question.sampling for question in questions if question.id in answered}
        asked = {question.id: question for question in questions if question.sampling in types}
        if asked:
            return list(asked.values()), [answer for answer in given if answer.id in asked]
    runs = _runs_of_llava(questions, given) or _runs_of_a_harness(given)
    fitting = [run for run in runs if all(one.id in run and not _mismatch(run[one.id], one) for one in questions)]
    chosen = [[run[question.id] for question in questions] for run in fitting]
    if len(chosen) > 1 or (chosen and not chosen[0][0].question):
        same = [run for run in chosen if run[0].sampling == questions[0].sampling]
        # Where several runs asked these very questions, the ids as they stand decide.
        chosen = same or [run for run in chosen if run[0].question and run[0].sampling == _LLAVA_SAMPLINGS[0]]
    return questions, chosen[0] if len(chosen) == 1 else given


def _runs_of_llava(questions: Sequence[PopeQuestion], given: Sequence[Answer]) -> list[dict[str, Answer]]:
    if not all(name.isdecimal() for name in [one.id for one in questions] + [one.id for one in given]):
        return []
    if not max(int(one.id) for one in questions) < _LLAVA_STEP < max(int(one.id) for one in given) < 3 * _LLAVA_STEP:
        return []
    runs: defaultdict[int, dict[str, Answer]] = defaultdict(dict)
    for answer in given:
        step, number = divmod(int(answer.id), _LLAVA_STEP)
        runs[step][str(number)] = answer._replace(id=str(number), sampling=_LLAVA_SAMPLINGS[step])
    # Without its question's words, only the count shows that an answer is to this version of the file.
    is_whole = sum(map(len, runs.values())) == len(given)
    return [run for run in runs.values() if is_whole and (given[0].question or len(run) == len(questions))]


def _runs_of_a_harness(given: Sequence[Answer]) -> list[dict[str, Answer]]:
    """lmms-eval logs all three samplings in one file, and each counts its questions from 1."""
    if given[0].record.roles.layout != "lmms-eval's samples":
        return []
    runs: list[dict[str, Answer]] = [{}]
    for sample in in_their_order(list(given)):
        if sample.id in runs[-1]:
            runs.append({})
        runs[-1][sample.id] = sample
    return runs


def _matched(
    first: Path, path: Path, questions: list[PopeQuestion], given: list[Answer], in_order: bool
) -> list[Answer]:
    """One for each question, in the questions' order. Whatever an answer says of its question must agree."""
    remedy = _REMEDY
    if all(answer.label for answer in given):
        remedy = f"It holds its own questions, so give it alone: multimon pope score {shlex.quote(str(path))}"
    if len(given) != len(questions):
        raise InputError(f"{path} has {len(given):,} answers for {len(questions):,} questions.\n{remedy}")
    answers = _by_ids(first, path, questions, given, remedy) or _by_words(questions, given)
    if not (answers or in_order or len(given) == 1):
        cause = f"No column of {path} holds the questions' ids or their words, so only the order could join the two."
        advice = "If the answers are in the questions' order, add --in-order."
        own = given[0].record
        if others := {name: own.cells[name] for name in own.roles.others(own.cells)}:
            raise UnclearRole(path, "id", cause, others, (), advice)
        raise InputError(f"{cause}\n{advice}")
    answers = answers or _by_number(given)
    for question, answer in zip(questions, answers, strict=True):
        if mismatch := _mismatch(answer, question):
            raise InputError(f"{answer.record.where}, {mismatch}.\n{remedy}")
    return answers


def _by_ids(first: Path, path: Path, questions: list[PopeQuestion], given: list[Answer], remedy: str) -> list[Answer]:
    asked, records = [question.record for question in questions], [answer.record for answer in given]
    ids, wanted = [answer.id for answer in given], [question.id for question in questions]
    if columns := joining_columns(path, records, asked):
        report_id(path, records[0], columns[0])
        report_id(first, asked[0], columns[1])
        ids, wanted = ids_in(records, columns[0]), ids_in(asked, columns[1])
    elif not (records[0].column("id") and asked[0].column("id")):
        return []
    if ids == wanted:
        return given
    by_id = dict(zip(ids, given, strict=True))
    if len(by_id) < len(ids):
        raise InputError(f"{path} answers question {Counter(ids).most_common(1)[0][0]!r} twice.\n{remedy}")
    if unmatched := set(wanted) ^ by_id.keys():
        raise InputError(f"Question {min(unmatched)!r} is in only one of {path} and the questions.\n{remedy}")
    return [by_id[name] for name in wanted]


def _by_words(questions: Sequence[PopeQuestion], given: list[Answer]) -> list[Answer]:
    """POPE asks the same of many images, so the words mostly can only bear out an order."""
    if not all(answer.question for answer in given) or not all(question.text for question in questions):
        return []
    with_images = all(one.image for one in questions) and all(one.image for one in given)

    def words(text: str, image: str) -> tuple[str, str]:
        return sameness_key(text.partition("\n")[0]), Path(image).stem if with_images else ""

    by_words = {words(answer.question, answer.image): answer for answer in given}
    wanted = [words(question.text, question.image) for question in questions]
    if len(by_words) == len(given) and by_words.keys() == set(wanted):
        return [by_words[one] for one in wanted]
    return _by_number(given)


def _by_number(given: list[Answer]) -> list[Answer]:
    """In the order in which they were asked. `pope ask` numbers the questions of a file that gives them no ids."""
    numbers = [str(number) for number in range(1, len(given) + 1)]
    by_id = {answer.id: answer for answer in given}
    return [by_id[number] for number in numbers] if by_id.keys() == set(numbers) else in_their_order(given)


def _mismatch(answer: Answer, question: PopeQuestion) -> str:
    if answer.question and sameness_key(question.text) not in sameness_key(answer.question):
        return f"answers {answer.question[:60]!r}, but {question.text!r} was asked"
    if _are_other_images(answer.image, question.image):
        return f"is about {answer.image}, but its question is about {question.image}"
    if answer.label and answer.label != question.label:
        return f"has {answer.label} as the right answer, but its question has {question.label}"
    return ""


def _are_other_images(first: str, second: str) -> bool:
    """An id and a file's name cannot be compared."""
    return (
        bool(first and second)
        and is_only_an_id(first) == is_only_an_id(second)
        and photo_key(first) != photo_key(second)
    )


def _refuse_the_key(path: Path, questions: Sequence[PopeQuestion], answers: Sequence[Answer]) -> None:
    """A copy of the questions would score as a model that is always right."""
    own, column = answers[0].record, str(answers[0].record.column("reply"))
    if "reply" in own.roles.by_user or column != questions[0].record.column("key"):
        return
    if all(one.record.get("key") == answer.record.get("reply") for one, answer in zip(questions, answers, strict=True)):
        cause = f"The column {column} of {path} is a copy of the key, which has that name too."
        raise UnclearRole(path, "reply", cause, own.cells, (), "Name that column if a model did write it.")
