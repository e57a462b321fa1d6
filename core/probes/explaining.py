"""Whether a wrong answer came from failing to see, to know or to think. Every verdict here is a model's guess."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from multimon_core.compute.stats import wilson
from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.probes import mmmu
from multimon_core.probes.queries import MMMU, Probe, error_kinds, find_set, probes_of, save_explanation
from multimon_core.store.groups import Group
from multimon_core.store.labels import ERROR_KINDS
from multimon_core.text.chat import Request
from multimon_core.vision.questions import Query, VisualQA

_STEP = 8
_MOST_CHARACTERS = 3000
_KIND = re.compile(r"\b(?:(percept)|(knowledge)|(reasoning)|(other)\b)", re.IGNORECASE)


def explain(
    work: Work,
    outputs: Sequence[str] = (),
    set_id: str | int | None = None,
    limit: int = 0,
    retest: bool = True,
    **reading: Any,
) -> dict[str, Any]:
    """Of the outputs given, or else of a set in the session. A limit takes a random sample of the errors.

    A set that was asked here is tested on the model that answered it.
    """
    found = find_set(work.session, mmmu.score(work, outputs, **reading)["set"] if outputs else set_id, MMMU)
    errors = _wrong(work, found)
    chosen = random.Random(work.settings.seed).sample(errors, len(errors))[: limit or None]
    if "model" in found.evidence:
        asked = {name: found.evidence[name] for name in ("model", "model_url")}
        work = replace(work, settings=replace(work.settings, **asked))
    tester = _Tester(work, found) if retest and work.settings.model and any(probe.images for probe in chosen) else None
    if chosen and not tester and work.settings.llm == "none":
        raise InputError("Explaining needs a language model (--llm), or the images and the model under test (--model).")
    if retest and not tester and any(probe.images for probe in chosen):
        work.progress.note("Name the model under test with --model to test these guesses on the images.")
    for start in range(0, len(chosen), _STEP):
        work.progress.update("explaining", start, len(chosen))
        batch = chosen[start : start + _STEP]
        for probe, kind, reason in _sort(work, tester.test(batch) if tester else batch):
            save_explanation(work.session, probe, kind, {"explanation": reason})
    return _summary(work, found)


def _wrong(work: Work, found: Group) -> list[Probe]:
    return [probe for probe in probes_of(work.session, found.id) if probe.response is not None and not probe.correct]


class _Tester:
    """Asks again without the image: once with a description in its place, and once with nothing."""

    def __init__(self, work: Work, found: Group) -> None:
        self._model = VisualQA.under_test(work)
        self._describer = self._model if work.settings.vlm in ("auto", "none") else VisualQA.helper(work)
        self._tokens = found.evidence.get("max_tokens") or mmmu.usual_tokens(self._model)

    def test(self, probes: Sequence[Probe]) -> list[Probe]:
        seen = [probe for probe in probes if probe.images]
        descriptions = self._describe(seen)
        queries = [
            mmmu.query(self._model, probe, [], description)
            for probe in seen
            for description in (descriptions[probe.id], None)
        ]
        replies = iter(self._model.ask("ask_exam", queries, self._tokens))
        results = {
            probe.id: {"described_as": descriptions[probe.id]}
            | {name: mmmu.judged(probe, next(replies).answer).correct for name in ("right_described", "right_blind")}
            for probe in seen
        }
        return [replace(probe, details=probe.details | results.get(probe.id, {})) for probe in probes]

    def _describe(self, probes: Sequence[Probe]) -> dict[int, str]:
        """The describer never sees the question, so it cannot pass on an answer. The user's own description wins."""
        describer = self._describer
        own = {probe.id: probe.details["description"] for probe in probes if "description" in probe.details}
        rest = [probe for probe in probes if probe.id not in own]
        queries = [Query(describer.prompt("describe_image"), [image]) for probe in rest for image in probe.images]
        replies = iter(describer.ask("describe_image", queries, 120 if describer.model.slow else 800))
        return own | {probe.id: "\n".join(next(replies).answer for _ in probe.images) for probe in rest}


def _sort(work: Work, probes: Sequence[Probe]) -> list[tuple[Probe, str | None, str]]:
    """A test decides where it can. The language model reads the rest, if there is anything to read."""
    verdicts: dict[int, tuple[str | None, str]] = {}
    for probe in probes:
        if probe.parsed is None:
            verdicts[probe.id] = "other", "The response gives no answer."
        elif probe.details.get("right_described"):
            misled = " It is also right with no image, so the image misled it." * probe.details["right_blind"]
            verdicts[probe.id] = "perception", f"It is right when the image is replaced by a description.{misled}"
        elif work.settings.llm == "none":
            verdicts[probe.id] = None, "A description does not mend it, and no language model is set to read it."
        elif not probe.question and len((probe.response or "").split()) < 10:
            verdicts[probe.id] = None, "There is no question or reasoning to read. Give --questions."
    unread, template = [probe for probe in probes if probe.id not in verdicts], work.template("explain_error")
    max_tokens = 400 if parse_model_name(work.settings.llm).is_served else 60
    requests = [Request(template.fill(**_facts(probe)), max_tokens) for probe in unread]
    for probe, reply in zip(unread, work.replies.ask(template, requests), strict=True):
        kind = _KIND.search(reply.answer)
        verdicts[probe.id] = ERROR_KINDS[(kind.lastindex or 1) - 1] if kind else None, reply.answer[:_MOST_CHARACTERS]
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


def _summary(work: Work, found: Group) -> dict[str, Any]:
    given, guessed = error_kinds(work.session, found.id)
    errors = _wrong(work, found)
    tested, explained = [probe.details for probe in errors if "right_blind" in probe.details], (given + guessed).total()
    return {
        "set": found.id,
        "errors": {kind: given[kind] + guessed[kind] for kind in ERROR_KINDS},
        "confirmed": {kind: given[kind] for kind in ERROR_KINDS},
        "shares": {kind: wilson(given[kind] + guessed[kind], explained) for kind in ERROR_KINDS},
        "wrong": len(errors),
        "unexplained": len(errors) - explained,
        **{name: wilson(sum(t[name] for t in tested), len(tested)) for name in ("right_described", "right_blind")},
    }
