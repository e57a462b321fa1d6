"""A filtered, ordered view of a session's cases, written as a line of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.agreement import DISPUTED, LABELLED_BY
from multimon_core.store.cases import VISIBLE
from multimon_core.store.sessions import Session
from multimon_core.tool import Tool

# A minus sign negates a term, unless it belongs to a number.
_TERM = re.compile(r'(-(?=[^\s\d.]))?(?:(\w[\w-]*)(:|[<>]=?))?(?:"([^"]*)"|(\S+))')
# SQL, and its values.
Query = tuple[str, list[Any]]


@dataclass(frozen=True)
class View:
    tool: Tool[Any]
    query: str = ""
    finding_id: int | None = None
    sort: str = "best"
    # These cases in this order, such as the neighbours of one.
    ids: tuple[int, ...] | None = None

    @property
    def sorts(self) -> dict[str, str]:
        return {"best": "priority DESC", **self.tool.filters.sorts}

    @property
    def shows(self) -> dict[str, str]:
        return {"usual": VISIBLE, "all": "1", **self.tool.filters.shows}

    @property
    def choices(self) -> dict[str, tuple[str, ...]]:
        labels = self.tool.all_labels
        own = {name: tuple(choice.values) for name, choice in self.tool.filters.choices.items()}
        return {
            "label": (*labels, "none", "any", "disputed"),
            "guess": labels,
            **own,
            "show": (*self.shows,),
            "sort": (*self.sorts,),
        }

    def with_next_sort(self) -> "View":
        names = list(self.sorts)
        query = re.sub(r"\s*\bsort:\S+", "", self.query).strip()
        return replace(self, query=query, sort=names[(names.index(self.sort) + 1) % len(names)])


def view_ids(session: Session, view: View) -> Iterator[int]:
    if view.ids is not None:
        return iter(view.ids)
    return (row[0] for row in session.store.execute(*compile_view(session, view)))


def names_in_filter(query: str) -> set[str]:
    return {term[2].lower() for term in _TERM.finditer(query) if term[2]}


def compile_view(session: Session, view: View) -> Query:
    """The SQL that lists the view's ids. Every value from the user is a parameter."""
    tool, filters = view.tool, view.tool.filters
    conditions = ["c.session_id = ?", "c.tool = ?"]
    values: list[Any] = [session.id, tool.name]
    options = {"show": "usual", "sort": view.sort}
    findings = [] if view.finding_id is None else [view.finding_id]
    for term in _TERM.finditer(view.query):
        negated, name, operator, quoted, bare = term.groups()
        name, value = (name or "").lower(), bare or quoted
        if operator == ":" and name in view.choices:
            value = _choice(name, value, view.choices[name])
        if operator == ":" and name in options:
            if negated:
                raise InputError(f"{name}: cannot be negated. It takes one of {', '.join(view.choices[name])}.")
            options[name] = value
        elif operator == ":" and name == filters.finding:
            finding_id = filters.finding_id(session, tool.name, value)
            if negated:
                conditions.append(_negation(filters.scope(session, tool.name, [finding_id]).condition))
            else:
                findings.append(finding_id)
        else:
            condition, parameters = _condition(view, name, operator, value, term[0])
            conditions.append(_negation(condition) if negated else condition)
            values += parameters
    scope = filters.scope(session, tool.name, findings)
    conditions.append(scope.condition)
    if not (scope.whole and options["show"] == "usual"):
        conditions.append(view.shows[options["show"]])
    clauses = f"WHERE {' AND '.join(conditions)} ORDER BY {view.sorts[options['sort']]}"
    needs_own_table = any(column in clauses for column in filters.own_columns)
    join = f"CROSS JOIN {tool.cases.name} ON case_id = c.id" if needs_own_table else ""
    return f"SELECT c.id FROM cases c {join} {clauses}", values


def _negation(condition: str) -> str:
    """A case without a label is not kept, although SQL would call that unknown."""
    return f"NOT coalesce({condition}, 0)"


def _choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    matches = [choice for choice in choices if choice.startswith(value.lower())]
    if len(matches) != 1 and value.lower() not in matches:
        raise InputError(f"{name}: takes one of {', '.join(choices)}.")
    return min(matches, key=len)


def _condition(view: View, name: str, operator: str | None, value: str, term: str) -> Query:
    filters = view.tool.filters
    if not operator:
        return _contains(f"{filters.searched} || char(10) || coalesce(note, '')", value)
    if name in filters.measures:
        try:
            return f"{filters.measures[name]} {'>=' if operator == ':' else operator} ?", [float(value)]
        except ValueError:
            raise InputError(f"{term} needs a number, as in {name}>0.9.") from None
    if operator == ":":
        if name == "label" and value in ("none", "any"):
            return "label IS NULL" if value == "none" else "label IS NOT NULL", []
        if name == "label" and value == "disputed":
            return DISPUTED, []
        if name == "by":
            return LABELLED_BY, [value]
        if name == "label":
            return "label = ?", [value]
        if name == "guess":
            return "guess = ? AND label IS NULL", [value]
        if name in filters.choices:
            return filters.choices[name].condition, [value]
        if name in filters.texts:
            return _contains(filters.texts[name], value) if value else (f"{filters.texts[name]} IS NULL", [])
    names = ", ".join([*view.choices, "by", filters.finding, *filters.texts, *filters.measures])
    raise InputError(f'There is no filter {name}{operator}. Use {names}, or put "{term}" in quotes to search for it.')


def _contains(expression: str, value: str) -> Query:
    # SQLite's own lower() is much faster, but knows only ASCII.
    return f"instr({'lower' if value.isascii() else 'casefold'}({expression}), ?)", [value.casefold()]
