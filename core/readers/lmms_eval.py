"""The samples that lmms-eval logs, as plain records. A sample keeps its question and its id in nested fields."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any

from multimon_core.readers.cells import structure
from multimon_core.readers.records import Cells

# The data set's own row, which newer versions leave out, and what the tasks' metrics keep of it.
_NESTED = ("doc", "pope_accuracy", "mmmu_acc", "aacc")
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
    "image_id",
)
_OPTION = re.compile(r"^\(?([A-Z])[.)] ", re.MULTILINE)


def flattened(cells: Cells, where: str) -> Cells:
    """The reply is the model's own words, never the harness's reading of them."""
    facts = dict[str, Any]()
    for name in reversed(_NESTED):
        if isinstance(nested := structure(cells.get(name), where), Mapping):
            facts |= {fact: nested[fact] for fact in _FACTS if nested.get(fact) is not None}
            # HallusionBench's target is a sentence that explains the key.
            facts |= {"answer": nested["gt_answer"]} if "gt_answer" in nested else {}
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
    column = "resps" if "resps" in cells else "filtered_resps"
    reply = cells[column]
    while isinstance(reply, list):
        reply = reply[0] if reply else ""
    return facts | {column: reply}


def _parts(prompt: str) -> tuple[str, dict[str, str]]:
    """The question and the options of a prompt. An instruction follows the last option, on a line of its own."""
    marks = list(_OPTION.finditer(prompt))
    first = max((place for place, mark in enumerate(marks) if mark[1] == "A"), default=len(marks))
    listed = marks[first:]
    if len(listed) < 2 or not ascii_uppercase.startswith("".join(mark[1] for mark in listed)):
        return prompt.strip(), {}
    options = {mark[1]: prompt[mark.end() :].partition("\n")[0].strip() for mark in listed}
    return prompt[: listed[0].start()].strip(), options
