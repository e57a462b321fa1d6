"""Topics × models: how each model does on the same images, and what it fixed and broke."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from multimon_core.compute.stats import Rate
from multimon_core.images.queries import CASES, ImageTest
from multimon_core.images.topics import Topic, failure_rate, list_topics, unfinished_rate
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session

# A topic's id, and an image's content.
Spot = tuple[int | None, str]


class Change(NamedTuple):
    """One image of one topic, under the earlier model and the later."""

    before: ImageTest | None
    after: ImageTest

    @property
    def is_fixed(self) -> bool:
        return self.before is not None and (self.before.label, self.after.label) == (Label.FAIL, Label.PASS)

    @property
    def is_broken(self) -> bool:
        return self.before is not None and (self.before.label, self.after.label) == (Label.PASS, Label.FAIL)


class Standing(Rate):
    """The later model's rate of failure, among its outputs that have been decided."""

    # The earlier model's, on the same images.
    before: Rate
    undecided: int
    fixed: int
    broken: int


class TopicStanding(Standing):
    name: str


class ModelStanding(Standing):
    model: str
    topics: list[TopicStanding]


def spot_of(test: ImageTest) -> Spot:
    return test.finding_id, test.image.content


def standing(changes: Iterable[Change]) -> Standing:
    changes = list(changes)
    after = Counter(change.after.label or "" for change in changes)
    decided = (change.before for change in changes if change.after.label in (Label.FAIL, Label.PASS))
    return {
        **unfinished_rate(after),
        "before": failure_rate(Counter(test.label or "" for test in decided if test)),
        "undecided": after[""],
        "fixed": sum(change.is_fixed for change in changes),
        "broken": sum(change.is_broken for change in changes),
    }


def by_topic(topics: Iterable[Topic], changes: Iterable[Change]) -> list[TopicStanding]:
    """Each takes in its subtopics. One with no image is left out."""
    changes = list(changes)
    within = ((topic, [change for change in changes if topic.holds(change.after.topic)]) for topic in topics)
    return [{"name": topic.name, **standing(own)} for topic, own in within if own]


def compare_models(session: Session) -> list[ModelStanding]:
    """Every model that the session has outputs of, each held against the first."""
    tests: defaultdict[str, dict[Spot, ImageTest]] = defaultdict(dict)
    for test in CASES.select(session):
        tests[test.model][spot_of(test)] = test
    first: Mapping[Spot, ImageTest] = next(iter(tests.values()), {})
    topics, standings = list_topics(session), list[ModelStanding]()
    for model, own in tests.items():
        changes = [Change(first.get(spot), test) for spot, test in own.items()]
        standings.append({"model": model, **standing(changes), "topics": by_topic(topics, changes)})
    return standings
