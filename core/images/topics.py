"""The findings of the Images tool: a tree of topics, each named by its path, such as `stop signs/in snow`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError
from multimon_core.images.classes import check_class
from multimon_core.images.topic_queries import TOOL_NAME, counts_of_tests, own_model
from multimon_core.store.analysts import ANALYST
from multimon_core.store.cases import Label
from multimon_core.store.findings import FOUND, Finding, Tally, add_finding, extended, list_findings, matching
from multimon_core.store.history import Action, Aspect, action
from multimon_core.store.sessions import Session
from multimon_core.text.words import stems

MAX_PATH = 300


class SampleRate(Rate):
    unlabelled: int


class TopicJson(Rate):
    """Its rate is among the images that were sought out."""

    id: int
    name: str
    expected: str | None
    size: int
    failures: int
    sample: SampleRate


@dataclass(frozen=True, kw_only=True)
class Topic(Finding[Any]):
    """The tally and the figures are of one model. They take in its subtopics, but the sample is its own."""

    # Among the images that were sought out.
    rate: Rate
    sample: SampleRate

    @property
    def labels(self) -> Counter[str]:
        return self.tally.labels

    @property
    def depth(self) -> int:
        return self.name.count("/")

    @property
    def leaf(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def text(self) -> str:
        return topic_text(self.name)

    def holds(self, name: str) -> bool:
        return f"{name}/".casefold().startswith(f"{self.name}/".casefold())

    def as_json(self) -> TopicJson:
        return {
            "id": self.id,
            "name": self.name,
            "expected": self.expected,
            "size": self.tally.size,
            "failures": self.tally.failures,
            **self.rate,
            "sample": self.sample,
        }


def topic_text(path: str) -> str:
    """What to search for. `stop signs/in snow` and `stop signs/stop signs in snow` mean the same."""
    text = ""
    for part in path.split("/"):
        text = part if set(stems(text)) & set(stems(part)) else f"{text} {part}".strip()
    return text


def failure_rate(labels: Counter[str]) -> Rate:
    return wilson(labels[Label.FAIL], labels[Label.FAIL] + labels[Label.PASS])


def unfinished_rate(labels: Counter[str]) -> Rate:
    """Those that get a label first are no fair share, so the interval allows for the rest all passing or failing."""
    rate, failed, waiting = failure_rate(labels), labels[Label.FAIL], labels[""]
    low, high = wilson(failed, rate["n"] + waiting)["low"], wilson(failed + waiting, rate["n"] + waiting)["high"]
    return Rate(rate=rate["rate"], low=low, high=high, n=rate["n"])


def _sample_rate(labels: Counter[str]) -> SampleRate:
    return {**unfinished_rate(labels), "unlabelled": labels[""]}


def list_topics(session: Session, model: str | None = None) -> list[Topic]:
    """Each is followed by its subtopics. The figures are of the session's own model, unless another is named."""
    findings = [finding for finding in list_findings(session, TOOL_NAME) if finding.kind == FOUND]
    paths = {finding.id: finding.name.casefold() for finding in findings}
    tallies = defaultdict[str, Tally](Tally)
    sought_out, sampled = (defaultdict[str, Counter[str]](Counter) for _ in range(2))
    for count in counts_of_tests(session, model or own_model(session)):
        if (own := paths.get(count.topic_id)) is None:
            continue
        if count.sampled:
            sampled[own][count.label] += count.n
        for path in ancestry(own):
            tallies[path].shown += count.n
            tallies[path].cases_by_source[count.source] += count.n
            tallies[path].labels[count.label] += count.n
            if count.label == Label.FAIL:
                tallies[path].failures_by_source[count.source] += count.n
            if count.sought_out:
                sought_out[path][count.label] += count.n
    topics = []
    for finding in findings:
        path = paths[finding.id]
        rate, sample = failure_rate(sought_out[path]), _sample_rate(sampled[path])
        topics.append(extended(finding, Topic, tally=tallies[path], rate=rate, sample=sample))
    return sorted(topics, key=lambda topic: topic.name.casefold().split("/"))


def find_topic(session: Session, wanted: str | int) -> Topic:
    """By path or by id. Typed digits are first tried as a path, since a topic can be named 747."""
    if found := matching(list_topics(session), _clean(wanted) if isinstance(wanted, str) else wanted, names_first=True):
        return found[0]
    raise InputError(f"The session has no topic {wanted}. `multimon images topics` lists them.")


def topics_under(session: Session, paths: Sequence[str], model: str | None = None) -> list[Topic]:
    """These topics and their subtopics. With no path, all."""
    roots = [find_topic(session, path) for path in paths]
    topics = list_topics(session, model)
    return [topic for topic in topics if not roots or any(root.holds(topic.name) for root in roots)]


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
                change.set(Aspect.EXPECTED, [finding_id], expected.strip() or None)
        return next(topic for topic in list_topics(session) if topic.id == finding_id)


def add_topic(session: Session, path: str, expected: str | None = None) -> Topic:
    """With a class that a person has typed."""
    check_class(session, expected)
    return ensure_topic(session, path, expected)


def change_topic(session: Session, topic: Topic, path: str, expected: str | None) -> None:
    """Rename or move it, with its subtopics, and set its class."""
    path, topics = _checked(path), list_topics(session)
    if expected != topic.expected:
        check_class(session, expected)
    if path.casefold() != topic.name.casefold():
        if topic.holds(path):
            raise InputError("A topic cannot move into itself. Choose another path.")
        if any(other.name.casefold() == path.casefold() for other in topics):
            raise InputError(f"There is already a topic {path}. Choose another path.")
    with action(session, f"change {topic.name}") as change:
        if "/" in path:
            _make(session, change, path.rpartition("/")[0])
        for moved in (other for other in topics if topic.holds(other.name)):
            new_path = "/".join([path, *moved.name.split("/")[topic.depth + 1 :]])
            change.set(Aspect.WORDING, [moved.id], new_path, "", ANALYST)
        change.set(Aspect.EXPECTED, [topic.id], (expected or "").strip() or None)


def remove_topic(session: Session, topic: Topic) -> None:
    """With its subtopics. Their images and labels are only put out of sight, so that undo brings them back."""
    with action(session, f"remove {topic.name}") as change:
        change.set(Aspect.RETIRED, [other.id for other in list_topics(session) if topic.holds(other.name)], True)


def _make(session: Session, change: Action, path: str) -> int:
    known = {topic.name.casefold(): topic for topic in list_topics(session)}
    finding_id, expected = 0, None
    for name in ancestry(path):
        if topic := known.get(name.casefold()):
            finding_id, expected = topic.id, topic.expected
        else:
            # Born retired, so that undoing the next line takes it away.
            finding_id = add_finding(session, TOOL_NAME, name, "", ANALYST, retired=True)
            change.set(Aspect.RETIRED, [finding_id], False)
            change.set(Aspect.EXPECTED, [finding_id], expected)
    return finding_id


def ancestry(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def _clean(path: str) -> str:
    return "/".join(filter(None, (" ".join(part.split()) for part in unicodedata.normalize("NFC", path).split("/"))))


def _checked(path: str) -> str:
    if not 0 < len(_clean(path)) <= MAX_PATH:
        raise InputError(f"A topic has 1 to {MAX_PATH} characters, such as `stop signs/in snow`.")
    return _clean(path)
