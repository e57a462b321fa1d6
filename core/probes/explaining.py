"""Whether a wrong answer came from failing to see, to know or to think. Every verdict here is a model's guess."""

import itertools
import random
import re
from collections.abc import Sequence
from dataclasses import replace

from multimon_core.compute.stats import wilson
from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.probes import mmmu
from multimon_core.probes.jobs import ExplainArgs
from multimon_core.probes.queries import Probe, ProbeSetKind, error_kinds, find_set, save_explanation, wrong_answers
from multimon_core.probes.results import ErrorKind, Explained
from multimon_core.text.chat import Request
from multimon_core.text.words import word_count
from multimon_core.vision.questions import Query, VisualQA

_STEP = 8
_MOST_CHARACTERS = 3000
_KIND = re.compile(
    r"\b(?:(?P<perception>percept)|(?P<knowledge>knowledge)|(?P<reasoning>reasoning)|(?P<other>other)\b)", re.I
)


def explain(work: Work, args: ExplainArgs) -> Explained:
    """Of the outputs given, or else of a set in the session. A set asked here is retested on the same model."""
    found = find_set(work.session, mmmu.score(work, args)["set"] if args.outputs else args.set_id, ProbeSetKind.MMMU)
    facts, errors = found.evidence, wrong_answers(work.session, found.id)
    chosen = random.Random(work.settings.seed).sample(errors, len(errors))[: args.limit or None]
    if "model" in facts:
        work = replace(work, settings=replace(work.settings, model=facts["model"], model_url=facts["model_url"]))
    wants_test = args.retest and any(probe.images for probe in chosen)
    tester = _Tester(work, facts.get("max_tokens")) if wants_test and work.settings.model else None
    if chosen and not tester and work.settings.llm == "none":
        raise InputError("Explaining needs a language model (--llm), or the images and the model under test (--model).")
    if wants_test and not tester:
        work.progress.note("Name the model under test with --model to test these guesses on the images.")
    is_served = all(parse_model_name(name).is_served for name in (work.settings.model, work.settings.llm) if name)
    step = max(_STEP, work.settings.in_flight) if is_served else _STEP
    for start in range(0, len(chosen), step):
        work.progress.update("explaining", start, len(chosen))
        batch = chosen[start : start + step]
        if tester:
            tester.test([probe for probe in batch if probe.images])
        for probe, kind, reason in _sort(work, batch):
            save_explanation(work.session, probe, kind, {"explanation": reason})
    return _summary(work, found.id)


class _Tester:
    """Asks again without the image: once with a description in its place, and once with nothing."""

    def __init__(self, work: Work, max_tokens: int | None) -> None:
        self._model = VisualQA.under_test(work)
        self._describer = self._model if work.settings.vlm in ("auto", "none") else VisualQA.helper(work)
        self._tokens = max_tokens or mmmu.usual_tokens(self._model)

    def test(self, probes: Sequence[Probe]) -> None:
        """The outcome goes into each probe's details. A probe stays untested if any reply is no answer."""
        descriptions = self._describe(probes)
        probes = [probe for probe in probes if probe.id in descriptions]
        queries = [
            mmmu.query(self._model, probe, [], text) for probe in probes for text in (descriptions[probe.id], None)
        ]
        replies = iter(self._model.ask("ask_exam", queries, self._tokens))
        for probe in probes:
            described, blind = next(replies), next(replies)
            if described and blind:
                probe.details["described_as"] = descriptions[probe.id]
                probe.details["right_described"] = mmmu.judged(probe, described.text).correct
                probe.details["right_blind"] = mmmu.judged(probe, blind.text).correct

    def _describe(self, probes: Sequence[Probe]) -> dict[int, str]:
        """The describer never sees the question, so it cannot pass on an answer. The user's own description wins."""
        describer = self._describer
        own = {probe.id: probe.details["description"] for probe in probes if "description" in probe.details}
        rest = [probe for probe in probes if probe.id not in own]
        queries = [Query(describer.prompt("describe_image"), [image]) for probe in rest for image in probe.images]
        replies = iter(describer.ask("describe_image", queries, 120 if describer.model.slow else 800))
        for probe in rest:
            answers = [reply.answer for reply in itertools.islice(replies, len(probe.images)) if reply]
            if len(answers) == len(probe.images):
                own[probe.id] = "\n".join(answers)
        return own


def _sort(work: Work, probes: Sequence[Probe]) -> list[tuple[Probe, ErrorKind | None, str]]:
    """A test decides where it can. The language model reads the rest, if there is anything to read."""
    verdicts: dict[int, tuple[ErrorKind | None, str]] = {}
    for probe in probes:
        if probe.parsed is None:
            verdicts[probe.id] = ErrorKind.OTHER, "The response gives no answer."
        elif probe.details.get("right_described"):
            misled = " It is also right with no image, so the image misled it." if probe.details["right_blind"] else ""
            verdicts[probe.id] = (
                ErrorKind.PERCEPTION,
                f"It is right when the image is replaced by a description.{misled}",
            )
        elif work.settings.llm == "none":
            tested = "A description does not mend it" if "right_described" in probe.details else "It is untested"
            verdicts[probe.id] = None, f"{tested}, and no language model is set to read it."
        elif not probe.question and word_count(probe.response or "") < 10:
            verdicts[probe.id] = None, "There is no question or reasoning to read. Give --questions."
    unread, template = [probe for probe in probes if probe.id not in verdicts], work.template("explain_error")
    max_tokens = work.settings.reply_tokens or (400 if parse_model_name(work.settings.llm).is_served else 60)
    requests = [Request(template.fill(**_facts(probe)), max_tokens) for probe in unread]
    for probe, reply in zip(unread, work.replies.answers(template, requests), strict=True):
        kind = _KIND.search(reply.answer)
        verdicts[probe.id] = ErrorKind(str(kind.lastgroup)) if kind else None, reply.answer[:_MOST_CHARACTERS]
    return [(probe, *verdicts[probe.id]) for probe in probes]


def _facts(probe: Probe) -> dict[str, object]:
    tested = "right_described" in probe.details
    return {
        "question": probe.question[:_MOST_CHARACTERS] or None,
        "options": mmmu.listed_options(probe),
        "description": probe.details.get("described_as") or probe.details.get("description"),
        "right": " or ".join(probe.truth),
        "response": (probe.response or "")[-_MOST_CHARACTERS:],
        "test": "Given that description in place of the image, it was still wrong." if tested else None,
    }


def _summary(work: Work, set_id: int) -> Explained:
    given, guessed = error_kinds(work.session, set_id)
    explained, errors = given + guessed, wrong_answers(work.session, set_id)
    tested = [probe.details for probe in errors if "right_blind" in probe.details]
    return {
        "set": set_id,
        "errors": {kind: explained[kind] for kind in ErrorKind},
        "confirmed": {kind: given[kind] for kind in ErrorKind},
        "shares": {kind: wilson(explained[kind], explained.total()) for kind in ErrorKind},
        "wrong": len(errors),
        "unexplained": len(errors) - explained.total(),
        "right_described": wilson(sum(details["right_described"] for details in tested), len(tested)),
        "right_blind": wilson(sum(details["right_blind"] for details in tested), len(tested)),
    }
