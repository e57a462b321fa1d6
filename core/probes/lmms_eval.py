"""The samples that lmms-eval logs, as plain records. A sample keeps its question and its id in nested fields."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any

from multimon_core.readers.cells import structure
from multimon_core.readers.columns import Record

REPLY_CELLS = ("filtered_resps", "resps")
# The data set's own row, which newer versions leave out, and what the tasks' metrics keep of it.
_NESTED = ("doc", "pope_accuracy", "mmmu_acc")
CELLS = (*REPLY_CELLS, *_NESTED, "doc_id", "target", "input", "submission")
_FACTS = (
    "id",
    "question_id",
    "question",
    "question_type",
    "options",
    "img_type",
    "topic_difficulty",
    "category",
    "answer",
)
_OPTION = re.compile(r"^\(?([A-Z])[.)] ", re.MULTILINE)


def is_sample(record: Record) -> bool:
    return "doc_id" in record.fields and any(cell in record.fields for cell in REPLY_CELLS)


def logged_samples(values: list[Any]) -> list[Any]:
    """Older versions write one JSON object, with the samples under `logs`."""
    if len(values) == 1 and isinstance(values[0], dict) and isinstance(values[0].get("logs"), list):
        return values[0]["logs"]
    return values


def flattened(record: Record) -> Record:
    """A sample's `response` is the model's own words, never the harness's reading of them."""
    if not is_sample(record):
        return record
    cells, facts = record.fields, dict[str, Any]()
    for name in reversed(_NESTED):
        if isinstance(nested := structure(cells.get(name), record.where), Mapping):
            facts |= {fact: nested[fact] for fact in _FACTS if nested.get(fact) is not None}
    if isinstance(submission := cells.get("submission"), Mapping) and len(submission) == 1:
        facts.setdefault("id", next(iter(submission)))
    if "target" in cells:
        facts.setdefault("answer", cells["target"])
    if isinstance(prompt := cells.get("input"), str):
        question, options = _parts(prompt)
        facts.setdefault("question", question)
        if "choice" in facts.get("question_type", "choice"):
            facts.setdefault("options", options)
    # The unfiltered reply still shows whether its thinking came to an end.
    reply = cells["resps"] if "resps" in cells else cells["filtered_resps"]
    while isinstance(reply, list):
        reply = reply[0] if reply else ""
    return record._replace(fields={**cells, **facts, "response": reply})


def _parts(prompt: str) -> tuple[str, dict[str, str]]:
    """The question and the options of a prompt. An instruction follows the last option, on a line of its own."""
    marks = list(_OPTION.finditer(prompt))
    first = max((place for place, mark in enumerate(marks) if mark[1] == "A"), default=len(marks))
    listed = marks[first:]
    if len(listed) < 2 or not ascii_uppercase.startswith("".join(mark[1] for mark in listed)):
        return prompt.strip(), {}
    options = {mark[1]: prompt[mark.end() :].partition("\n")[0].strip() for mark in listed}
    return prompt[: listed[0].start()].strip(), options
