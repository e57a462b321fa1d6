"""What a tool's filters can say, as SQL over the cases `c` and the tool's own table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from multimon_core.store.findings import find_finding, list_findings
from multimon_core.store.sessions import Session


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
