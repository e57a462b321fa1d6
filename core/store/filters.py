"""What a tool's filters can say, as SQL over the cases `c` and the tool's own table."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.store.agreement import DISPUTED, LABELLED_BY
from multimon_core.store.cases import VISIBLE, CaseTable
from multimon_core.store.findings import find_finding, list_findings
from multimon_core.store.sessions import Session

# A minus sign negates a term, unless it belongs to a number.
_TERM = re.compile(r'(-(?=[^\s\d.]))?(?:(\w[\w-]*)(:|[<>]=?))?(?:"([^"]*)"|(\S+))')
# SQL, and its values.
_Condition = tuple[str, list[Any]]


class FilterTerm(NamedTuple):
    """Such as `label:keep`, `cos>0.9`, or a bare word, which has no name and no operator."""

    name: str
    operator: str | None
    value: str
    negated: bool
    as_typed: str


def filter_terms(query: str) -> Iterator[FilterTerm]:
    for match in _TERM.finditer(query):
        minus, name, operator, quoted, bare = match.groups()
        yield FilterTerm((name or "").lower(), operator, bare or quoted, negated=bool(minus), as_typed=match[0])


class Scope(NamedTuple):
    """The cases of some findings."""

    condition: str
    # Whether those that are usually hidden are listed too.
    whole: bool = False


class FilterChoice(NamedTuple):
    condition: str
    values: Iterable[str]


def among(finding_ids: Iterable[int]) -> Scope:
    # Sorted by priority, the covering index is the fast way in. The plus keeps the planner off the others.
    return Scope(f"+finding_id IN ({', '.join(map(str, finding_ids))})")


def _group_id(session: Session, tool: str, name: str) -> int:
    return find_finding(session, tool, name).id


def _within_groups(session: Session, tool: str, wanted: list[int]) -> Scope:
    return among(group.id for group in list_findings(session, tool) if set(wanted) <= {group.id, group.parent})


@dataclass(frozen=True)
class Filters:
    # The text in which bare words are looked for.
    searched: str
    # The tool's own table is joined only where a filter uses one of these columns.
    own_columns: tuple[str, ...]
    # A line of examples, shown while a filter is typed.
    syntax: str
    # For `sort:` and `show:`, beside `sort:best`, `show:usual` and `show:all`.
    sorts: Mapping[str, str] = field(default_factory=dict)
    shows: Mapping[str, str] = field(default_factory=dict)
    # Numbers to compare, as in `cos>0.9`.
    measures: Mapping[str, str] = field(default_factory=dict)
    # Closed sets, as in `source:llm`.
    choices: Mapping[str, FilterChoice] = field(default_factory=dict)
    # Texts to search on their own, as in `steer:night`.
    texts: Mapping[str, str] = field(default_factory=dict)
    # What the tool calls a finding, how one is found by its name, and which cases lie in all of some findings.
    finding: str = "finding"
    finding_id: Callable[[Session, str, str], int] = _group_id
    scope: Callable[[Session, str, list[int]], Scope] = _within_groups

    @property
    def every_sort(self) -> dict[str, str]:
        return {"best": "priority DESC", **self.sorts}

    @property
    def every_show(self) -> dict[str, str]:
        return {"usual": VISIBLE, "all": "1", **self.shows}


class CaseQuery:
    """The query for the ids of a list, built up term by term. Every value from the user is a parameter."""

    def __init__(self, session: Session, table: CaseTable[Any], filters: Filters, sort: str) -> None:
        self._session, self._table, self._filters = session, table, filters
        self._conditions = ["c.session_id = ?", "c.tool = ?"]
        self._values: list[Any] = [session.id, table.tool]
        self._finding_ids: list[int] = []
        self.show, self.sort = "usual", sort

    def narrow_to_finding(self, finding_id: int, negated: bool = False) -> None:
        if negated:
            self._conditions.append(_negation(self._scope([finding_id]).condition))
        else:
            self._finding_ids.append(finding_id)

    def narrow(self, term: FilterTerm) -> bool:
        """Returns whether the tool has such a filter."""
        if not (found := _condition(self._filters, term)):
            return False
        condition, values = found
        self._conditions.append(_negation(condition) if term.negated else condition)
        self._values += values
        return True

    def ids(self) -> Iterator[int]:
        scope = self._scope(self._finding_ids)
        conditions = [*self._conditions, scope.condition]
        if not (scope.whole and self.show == "usual"):
            conditions.append(self._filters.every_show[self.show])
        clauses = f"WHERE {' AND '.join(conditions)} ORDER BY {self._filters.every_sort[self.sort]}"
        needs_own_table = any(column in clauses for column in self._filters.own_columns)
        join = f"CROSS JOIN {self._table.name} ON case_id = c.id" if needs_own_table else ""
        rows = self._session.store.execute(f"SELECT c.id FROM cases c {join} {clauses}", self._values)
        return (row[0] for row in rows)

    def _scope(self, finding_ids: list[int]) -> Scope:
        return self._filters.scope(self._session, self._table.tool, finding_ids)


def _negation(condition: str) -> str:
    """A case without a label is not kept, although SQL would call that unknown."""
    return f"NOT coalesce({condition}, 0)"


def _condition(filters: Filters, term: FilterTerm) -> _Condition | None:
    name, operator, value = term.name, term.operator, term.value
    if not operator:
        return _contains(f"{filters.searched} || char(10) || coalesce(note, '')", value)
    if name in filters.measures:
        try:
            return f"{filters.measures[name]} {'>=' if operator == ':' else operator} ?", [float(value)]
        except ValueError:
            raise InputError(f"{term.as_typed} needs a number, as in {name}>0.9.") from None
    if operator != ":":
        return None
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
    return None


def _contains(expression: str, value: str) -> _Condition:
    # SQLite's own lower() is much faster, but knows only ASCII.
    return f"instr({'lower' if value.isascii() else 'casefold'}({expression}), ?)", [value.casefold()]
