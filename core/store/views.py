"""A filtered, ordered view of a session's pairs, written as a line of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.findings import CONTROL, find_finding, list_findings
from multimon_core.store.labels import LABELS
from multimon_core.store.pairs import SOURCES, TOOL
from multimon_core.store.sessions import Session

SORTS = {
    "best": "priority DESC",
    "cosine": "score DESC, c.id",
    "different": "different DESC, c.id",
    "on-domain": "on_domain DESC, c.id",
    "newest": "c.id DESC",
}
_SHOWS = {
    "usual": "(hidden = 0 OR label IS NOT NULL)",
    "all": "1",
    "failures": "is_failure",
    "misses": "NOT is_failure",
}
_FLAGS = ("same-tokens", "truncated")
_MEASURES = {"cosine": "score", "cos": "score", "different": "different", "on-domain": "on_domain"}
_TERM = re.compile(r'(?:([\w-]+)(:|[<>]=?))?(?:"([^"]*)"|(\S+))')
_CHOICES = {
    "label": (*LABELS, "none", "any"),
    "guess": LABELS,
    "source": SOURCES,
    "flag": _FLAGS,
    "show": tuple(_SHOWS),
    "sort": tuple(SORTS),
}
SYNTAX = (
    'words  label:none  source:llm  category:colour  steer:"night"  cos>0.95  guess:keep  flag:truncated  '
    "show:all  sort:newest"
)


@dataclass(frozen=True)
class View:
    query: str = ""
    finding_id: int | None = None
    sort: str = "best"
    # These cases in this order, such as the neighbours of one.
    ids: tuple[int, ...] | None = None

    def with_next_sort(self) -> "View":
        names = list(SORTS)
        query = re.sub(r"\s*\bsort:\S+", "", self.query).strip()
        return replace(self, query=query, sort=names[(names.index(self.sort) + 1) % len(names)])


def compile_view(session: Session, view: View) -> tuple[str, list[Any]]:
    """The SQL that lists the view's ids. Every value from the user is a parameter."""
    conditions: list[str] = ["c.session_id = ?", "c.tool = ?"]
    values: list[Any] = [session.id, TOOL]
    options = {"show": "usual", "sort": view.sort}
    findings = [] if view.finding_id is None else [view.finding_id]
    for term in _TERM.finditer(view.query):
        name, operator, value = (term[1] or "").lower(), term[2], term[4] if term[3] is None else term[3]
        if operator == ":" and name in _CHOICES:
            value = _choice(name, value)
        if operator == ":" and name in options:
            options[name] = value
        elif operator == ":" and name == "category":
            findings.append(find_finding(session, TOOL, value).id)
        else:
            condition, parameters = _condition(name, operator, value, term[0])
            conditions.append(condition)
            values += parameters
    controls = [finding.id for finding in list_findings(session, TOOL) if finding.kind == CONTROL]
    # Sorted by priority, the covering index is the fast way in, so the planner is kept off the others.
    conditions += ["+finding_id = ?"] * len(findings) or ["(finding_id IS NOT ? OR label IS NOT NULL)"] * len(controls)
    values += findings or controls
    if not (options["show"] == "usual" and set(controls) & set(findings)):
        conditions.append(_SHOWS[options["show"]])
    clauses = f"WHERE {' AND '.join(conditions)} ORDER BY {SORTS[options['sort']]}"
    join = "CROSS JOIN pairs ON case_id = c.id" if re.search("text_a|different|on_domain|flags", clauses) else ""
    return f"SELECT c.id FROM cases c {join} {clauses}", values


def view_ids(session: Session, view: View) -> Iterator[int]:
    if view.ids is not None:
        return iter(view.ids)
    return (row[0] for row in session.store.execute(*compile_view(session, view)))


def _choice(name: str, value: str) -> str:
    matches = [choice for choice in _CHOICES[name] if choice.startswith(value.lower())]
    if len(matches) != 1:
        raise InputError(f"{name}: takes one of {', '.join(_CHOICES[name])}.")
    return matches[0]


def _condition(name: str, operator: str | None, value: str, term: str) -> tuple[str, list[Any]]:
    if name in _MEASURES:
        try:
            return f"{_MEASURES[name]} {'>=' if operator == ':' else operator} ?", [float(value)]
        except ValueError:
            raise InputError(f"{term} needs a number, as in {name}>0.9.") from None
    if operator == ":":
        if name == "label" and value in ("none", "any"):
            return "label IS NULL" if value == "none" else "label IS NOT NULL", []
        if name in ("label", "source"):
            return f"{name} = ?", [value]
        if name == "guess":
            return "guess = ? AND label IS NULL", [value]
        if name == "flag":
            return "instr(flags, ?)", [value]
        if name == "steer":
            return _contains("steer", value) if value else ("steer IS NULL", [])
    if operator:
        names = ", ".join([*_CHOICES, "category", "steer", *_MEASURES])
        raise InputError(
            f'There is no filter {name}{operator}. Use {names}, or put "{term}" in quotes to search for it.'
        )
    return _contains("text_a || char(10) || text_b || char(10) || coalesce(note, '')", value)


def _contains(expression: str, value: str) -> tuple[str, list[Any]]:
    # SQLite's own lower() is much faster, but knows only ASCII.
    return f"instr({'lower' if value.isascii() else 'casefold'}({expression}), ?)", [value.casefold()]
