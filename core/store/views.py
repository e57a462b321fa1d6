"""A filtered, ordered view of a session's cases, written as a line of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from multimon_core.captions import queries as caption_errors
from multimon_core.errors import InputError
from multimon_core.images import queries as image_tests
from multimon_core.images import topics
from multimon_core.pairs import queries as pairs
from multimon_core.probes import queries as probes
from multimon_core.sets import queries as set_cases
from multimon_core.store.findings import CONTROL, find_finding, list_findings
from multimon_core.store.groups import find_group, list_groups
from multimon_core.store.labels import LABELS_OF
from multimon_core.store.sessions import Session

_TERM = re.compile(r'(?:([\w-]+)(:|[<>]=?))?(?:"([^"]*)"|(\S+))')


@dataclass(frozen=True)
class Vocabulary:
    """What a tool's filters can say. `table` is joined only where one of its `columns` is used."""

    table: str
    columns: str
    searched: str
    group: str
    sorts: dict[str, str]
    shows: dict[str, str]
    measures: dict[str, str]
    choices: dict[str, tuple[str, ...]]
    syntax: str


VOCABULARIES = {
    pairs.TOOL: Vocabulary(
        table="pairs",
        columns="text_a|different|on_domain|flags",
        searched="text_a || char(10) || text_b",
        group="category",
        sorts={
            "best": "priority DESC",
            "cosine": "score DESC, c.id",
            "different": "different DESC, c.id",
            "on-domain": "on_domain DESC, c.id",
            "newest": "c.id DESC",
        },
        shows={
            "usual": "(hidden = 0 OR label IS NOT NULL)",
            "all": "1",
            "failures": "is_failure",
            "misses": "NOT is_failure",
        },
        measures={"cosine": "score", "cos": "score", "different": "different", "on-domain": "on_domain"},
        choices={"source": pairs.SOURCES, "flag": ("same-tokens", "truncated")},
        syntax='words  label:none  source:llm  category:colour  steer:"night"  cos>0.95  guess:keep  flag:truncated  '
        "show:all  sort:newest",
    ),
    topics.TOOL: Vocabulary(
        table="image_tests",
        columns="output|confidence|sampled",
        searched="output || char(10) || (SELECT path || member FROM images WHERE images.id = image_id)",
        group="topic",
        sorts={
            "best": "priority DESC",
            "confidence": "confidence DESC, c.id",
            "cosine": "score DESC, c.id",
            "newest": "c.id DESC",
        },
        shows={"usual": "1", "all": "1", "sample": "sampled"},
        measures={"cosine": "score", "cos": "score", "confidence": "confidence"},
        choices={"source": image_tests.SOURCES},
        syntax='words  label:fail  guess:fail  topic:"stop signs"  confidence>0.9  show:sample  sort:confidence',
    ),
    caption_errors.TOOL: Vocabulary(
        table="caption_errors",
        columns="caption",
        searched="caption || char(10) || image_name",
        group="finding",
        sorts={"best": "priority DESC", "alignment": "score DESC, c.id", "newest": "c.id DESC"},
        shows={"usual": "(hidden = 0 OR label IS NOT NULL)", "all": "1"},
        measures={"alignment": "score"},
        choices={"source": caption_errors.SOURCES},
        syntax="words  label:none  finding:3  source:without  alignment>1  sort:alignment",
    ),
    probes.TOOL: Vocabulary(
        table="probes",
        columns="question|parsed",
        searched="question || char(10) || coalesce(response, '') || char(10) || name || char(10) "
        "|| coalesce(json_extract(details, '$.sampling'), json_extract(details, '$.image_types'), '')",
        group="finding",
        sorts={"best": "priority DESC", "kind": "coalesce(label, guess) NULLS LAST, priority DESC"},
        shows={
            "usual": "(hidden = 0 OR label IS NOT NULL)",
            "all": "1",
            "unparsed": "(parsed IS NULL AND response IS NOT NULL)",
        },
        measures={},
        choices={},
        syntax="words, also a sampling or image type  label:none  guess:perception  show:all  show:unparsed  sort:kind",
    ),
    set_cases.TOOL: Vocabulary(
        table="set_cases",
        columns="texts|details",
        # A picture's file name could say which text drew it.
        searched="texts || char(10) || coalesce((SELECT path || member FROM images "
        f"WHERE images.id = image_id AND source != '{set_cases.DRAWN}'), '')",
        group="finding",
        sorts={"best": "priority DESC", "newest": "c.id DESC"},
        shows={
            "usual": "(hidden = 0 OR label IS NOT NULL)",
            "all": "1",
            "flagged": "is_failure",
            "untrusted": "json_extract(details, '$.blind_to') IS NOT NULL",
        },
        measures={"score": "score"},
        choices={"source": set_cases.SOURCES},
        syntax="words  label:none  guess:a  source:copy  score<0.05  show:flagged  show:untrusted",
    ),
}


@dataclass(frozen=True)
class View:
    query: str = ""
    finding_id: int | None = None
    sort: str = "best"
    # These cases in this order, such as the neighbours of one.
    ids: tuple[int, ...] | None = None
    tool: str = pairs.TOOL

    @property
    def vocabulary(self) -> Vocabulary:
        return VOCABULARIES[self.tool]

    @property
    def choices(self) -> dict[str, tuple[str, ...]]:
        labels, words = LABELS_OF[self.tool], self.vocabulary
        listed = {"show": tuple(words.shows), "sort": tuple(words.sorts)}
        return {"label": (*labels, "none", "any"), "guess": labels, **words.choices, **listed}

    def with_next_sort(self) -> "View":
        names = list(self.vocabulary.sorts)
        query = re.sub(r"\s*\bsort:\S+", "", self.query).strip()
        return replace(self, query=query, sort=names[(names.index(self.sort) + 1) % len(names)])


def compile_view(session: Session, view: View) -> tuple[str, list[Any]]:
    """The SQL that lists the view's ids. Every value from the user is a parameter."""
    words = view.vocabulary
    conditions: list[str] = ["c.session_id = ?", "c.tool = ?"]
    values: list[Any] = [session.id, view.tool]
    options = {"show": "usual", "sort": view.sort}
    findings = [] if view.finding_id is None else [view.finding_id]
    for term in _TERM.finditer(view.query):
        name, operator, value = (term[1] or "").lower(), term[2], term[4] if term[3] is None else term[3]
        if operator == ":" and name in view.choices:
            value = _choice(name, value, view.choices[name])
        if operator == ":" and name in options:
            options[name] = value
        elif operator == ":" and name == words.group:
            findings.append(_named_finding(session, view.tool, value))
        else:
            condition, parameters = _condition(view, name, operator, value, term[0])
            conditions.append(condition)
            values += parameters
    controls = []
    if view.tool == topics.TOOL:
        conditions.append(_within_topics(session, findings))
    elif view.tool != pairs.TOOL:
        within = (g.id for g in list_groups(session, view.tool) if set(findings) <= {g.id, g.parent})
        conditions.append(f"+finding_id IN ({', '.join(map(str, within))})")
    else:
        controls = [finding.id for finding in list_findings(session, view.tool) if finding.kind == CONTROL]
        # Sorted by priority, the covering index is the fast way in, so the planner is kept off the others.
        conditions += ["+finding_id = ?"] * len(findings) or ["(finding_id IS NOT ? OR label IS NOT NULL)"] * len(
            controls
        )
        values += findings or controls
    if not (options["show"] == "usual" and set(controls) & set(findings)):
        conditions.append(words.shows[options["show"]])
    clauses = f"WHERE {' AND '.join(conditions)} ORDER BY {words.sorts[options['sort']]}"
    join = f"CROSS JOIN {words.table} ON case_id = c.id" if re.search(words.columns, clauses) else ""
    return f"SELECT c.id FROM cases c {join} {clauses}", values


def _named_finding(session: Session, tool: str, name: str) -> int:
    if tool == topics.TOOL:
        return topics.find_topic(session, name).id
    return (find_finding if tool == pairs.TOOL else find_group)(session, tool, name).id


def _within_topics(session: Session, wanted: list[int]) -> str:
    """A topic's list takes in its subtopics."""
    known = topics.list_topics(session)
    roots = [topic for topic in known if topic.id in wanted]
    return f"+finding_id IN ({', '.join(str(t.id) for t in known if all(root.holds(t.name) for root in roots))})"


def view_ids(session: Session, view: View) -> Iterator[int]:
    if view.ids is not None:
        return iter(view.ids)
    return (row[0] for row in session.store.execute(*compile_view(session, view)))


def _choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    matches = [choice for choice in choices if choice.startswith(value.lower())]
    if len(matches) != 1 and value.lower() not in matches:
        raise InputError(f"{name}: takes one of {', '.join(choices)}.")
    return min(matches, key=len)


def _condition(view: View, name: str, operator: str | None, value: str, term: str) -> tuple[str, list[Any]]:
    words, steered = view.vocabulary, view.tool == pairs.TOOL
    if name in words.measures:
        try:
            return f"{words.measures[name]} {'>=' if operator == ':' else operator} ?", [float(value)]
        except ValueError:
            raise InputError(f"{term} needs a number, as in {name}>0.9.") from None
    if operator == ":":
        if name == "label" and value in ("none", "any"):
            return "label IS NULL" if value == "none" else "label IS NOT NULL", []
        if name in ("label", "source") and name in view.choices:
            return f"{name} = ?", [value]
        if name == "guess":
            return "guess = ? AND label IS NULL", [value]
        if name == "flag" and name in words.choices:
            return "instr(flags, ?)", [value]
        if name == "steer" and steered:
            return _contains("steer", value) if value else ("steer IS NULL", [])
    if operator:
        names = ", ".join([*view.choices, words.group, *["steer"] * steered, *words.measures])
        raise InputError(
            f'There is no filter {name}{operator}. Use {names}, or put "{term}" in quotes to search for it.'
        )
    return _contains(f"{words.searched} || char(10) || coalesce(note, '')", value)


def _contains(expression: str, value: str) -> tuple[str, list[Any]]:
    # SQLite's own lower() is much faster, but knows only ASCII.
    return f"instr({'lower' if value.isascii() else 'casefold'}({expression}), ?)", [value.casefold()]
