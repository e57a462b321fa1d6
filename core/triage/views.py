"""A filtered, ordered view of a session's cases, written as a line of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.filters import CaseQuery, filter_terms
from multimon_core.store.sessions import Session
from multimon_core.tool import Tool


@dataclass(frozen=True)
class View:
    tool: Tool[Any]
    query: str = ""
    finding_id: int | None = None
    sort: str = "best"
    # These cases in this order, such as the neighbours of one.
    ids: tuple[int, ...] | None = None

    @property
    def choices(self) -> dict[str, tuple[str, ...]]:
        labels = self.tool.all_labels
        own = {name: tuple(choice.values) for name, choice in self.tool.filters.choices.items()}
        return {
            "label": (*labels, "none", "any", "disputed"),
            "guess": labels,
            **own,
            "show": tuple(self.tool.filters.every_show),
            "sort": tuple(self.tool.filters.every_sort),
        }

    def with_next_sort(self) -> "View":
        names = self.choices["sort"]
        query = re.sub(r"\s*\bsort:\S+", "", self.query).strip()
        return replace(self, query=query, sort=names[(names.index(self.sort) + 1) % len(names)])


def view_ids(session: Session, view: View) -> Iterator[int]:
    if view.ids is not None:
        return iter(view.ids)
    return _query(session, view).ids()


def check_view(session: Session, view: View) -> None:
    """Refuse a filter that cannot be understood, without reading any case."""
    _query(session, view)


def names_in_filter(query: str) -> set[str]:
    return {term.name for term in filter_terms(query) if term.name}


def _query(session: Session, view: View) -> CaseQuery:
    tool, filters, choices = view.tool, view.tool.filters, view.choices
    query = CaseQuery(session, tool.cases, filters, view.sort)
    if view.finding_id is not None:
        query.narrow_to_finding(view.finding_id)
    for term in filter_terms(view.query):
        name = term.name if term.operator == ":" else ""
        if name in choices:
            term = term._replace(value=_choice(name, term.value, choices[name]))
        if name in ("show", "sort") and term.negated:
            raise InputError(f"{name}: cannot be negated. It takes one of {', '.join(choices[name])}.")
        if name == "show":
            query.show = term.value
        elif name == "sort":
            query.sort = term.value
        elif name == filters.finding:
            query.narrow_to_finding(filters.finding_id(session, tool.name, term.value), term.negated)
        elif not query.narrow(term):
            names = ", ".join([*choices, "by", filters.finding, *filters.texts, *filters.measures])
            raise InputError(
                f"There is no filter {term.name}{term.operator}. "
                f'Use {names}, or put "{term.as_typed}" in quotes to search for it.'
            )
    return query


def _choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    matches = [choice for choice in choices if choice.startswith(value.lower())]
    if len(matches) != 1 and value.lower() not in matches:
        raise InputError(f"{name}: takes one of {', '.join(choices)}.")
    return min(matches, key=len)
