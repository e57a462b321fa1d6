"""The findings of the Images tool: a tree of topics, each named by its path, such as `stop signs/in snow`."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError
from multimon_core.store.findings import FOUND, add_finding, tallies
from multimon_core.store.history import Action, action
from multimon_core.store.labels import ANALYST, FAIL, PASS
from multimon_core.store.sessions import Session
from multimon_core.text.words import stems

TOOL = "images"
MAX_PATH = 300


@dataclass(frozen=True)
class Topic:
    """The counts take in its subtopics, but the sample is its own."""

    id: int
    name: str
    expected: str | None
    labels: Counter[str]
    sample: Rate

    @property
    def depth(self) -> int:
        return self.name.count("/")

    @property
    def leaf(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def text(self) -> str:
        return topic_text(self.name)

    @property
    def rate(self) -> Rate:
        return wilson(self.labels[FAIL], self.labels[FAIL] + self.labels[PASS])

    def holds(self, name: str) -> bool:
        return f"{name}/".casefold().startswith(f"{self.name}/".casefold())

    def as_json(self) -> dict[str, Any]:
        counts = {"size": self.labels.total(), "failures": self.labels[FAIL]}
        return {
            "id": self.id,
            "name": self.name,
            "expected": self.expected,
            **counts,
            **self.rate,
            "sample": self.sample,
        }


def topic_text(path: str) -> str:
    """What to search for. `stop signs/in snow` and `stop signs/stop signs in snow` mean the same."""
    text = ""
    for part in path.split("/"):
        text = part if set(stems(text)) & set(stems(part)) else f"{text} {part}".strip()
    return text


def list_topics(session: Session) -> list[Topic]:
    """Each is followed by its subtopics."""
    store, counts = session.store, tallies(session, TOOL)
    sql = "SELECT id, name, expected FROM findings WHERE session_id = ? AND tool = ? AND NOT retired AND kind = ?"
    rows = store.rows(sql, [session.id, TOOL, FOUND])
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for path in _ancestry(row["name"]):
            totals[path.casefold()] += counts[row["id"]].labels
    samples = {
        finding_id: wilson(failed, judged)
        for finding_id, failed, judged in store.rows(
            """SELECT finding_id, sum(label = ?1), count(*) FROM cases JOIN image_tests ON case_id = id
               WHERE session_id = ?3 AND tool = ?4 AND label IN (?1, ?2) AND sampled GROUP BY finding_id""",
            [FAIL, PASS, session.id, TOOL],
        )
    }
    topics = [
        Topic(id_, name, expected, totals[name.casefold()], samples.get(id_, wilson(0, 0)))
        for id_, name, expected in rows
    ]
    return sorted(topics, key=lambda topic: topic.name.casefold().split("/"))


def find_topic(session: Session, wanted: str | int) -> Topic:
    """By path or by id. Typed digits are first tried as a path, since a topic can be named 747."""
    topics = list_topics(session)
    by_path = [t for t in topics if isinstance(wanted, str) and t.name.casefold() == _clean(wanted).casefold()]
    if found := by_path or [topic for topic in topics if str(topic.id) == str(wanted)]:
        return found[0]
    raise InputError(f"The session has no topic {wanted}. `multimon images topics` lists them.")


def ensure_topic(session: Session, path: str, expected: str | None = None) -> Topic:
    """The topic at this path, made with its ancestors if need be. A new one inherits its parent's class."""
    path = _checked(path)
    with session.store.write():
        known = {topic.name.casefold(): topic for topic in list_topics(session)}
        if path.casefold() in known and expected in (None, known[path.casefold()].expected):
            return known[path.casefold()]
        with action(session, f"topic {path}") as change:
            finding_id = _make(session, change, path)
            if expected is not None:
                change.set("expected", [finding_id], expected.strip() or None)
        return next(topic for topic in list_topics(session) if topic.id == finding_id)


def change_topic(session: Session, topic: Topic, path: str, expected: str | None) -> None:
    """Rename or move it, with its subtopics, and set its class."""
    path, topics = _checked(path), list_topics(session)
    if path.casefold() != topic.name.casefold():
        if topic.holds(path):
            raise InputError("A topic cannot move into itself. Choose another path.")
        if any(other.name.casefold() == path.casefold() for other in topics):
            raise InputError(f"There is already a topic {path}. Choose another path.")
    with action(session, f"change {topic.name}") as change:
        if "/" in path:
            _make(session, change, path.rpartition("/")[0])
        for moved in (other for other in topics if topic.holds(other.name)):
            change.set("wording", [moved.id], "/".join([path, *moved.name.split("/")[topic.depth + 1 :]]), "", ANALYST)
        change.set("expected", [topic.id], (expected or "").strip() or None)


def remove_topic(session: Session, topic: Topic) -> None:
    """With its subtopics. Their images and labels are only put out of sight, so that undo brings them back."""
    with action(session, f"remove {topic.name}") as change:
        change.set("retired", [other.id for other in list_topics(session) if topic.holds(other.name)], True)


def _make(session: Session, change: Action, path: str) -> int:
    known = {topic.name.casefold(): topic for topic in list_topics(session)}
    finding_id, expected = 0, None
    for name in _ancestry(path):
        if topic := known.get(name.casefold()):
            finding_id, expected = topic.id, topic.expected
        else:
            # Born retired, so that undoing the next line takes it away.
            finding_id = add_finding(session, TOOL, name, "", ANALYST, retired=True)
            change.set("retired", [finding_id], False)
            change.set("expected", [finding_id], expected)
    return finding_id


def _ancestry(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def _clean(path: str) -> str:
    return "/".join(filter(None, (" ".join(part.split()) for part in unicodedata.normalize("NFC", path).split("/"))))


def _checked(path: str) -> str:
    if not 0 < len(_clean(path)) <= MAX_PATH:
        raise InputError(f"A topic has 1 to {MAX_PATH} characters, such as `stop signs/in snow`.")
    return _clean(path)
