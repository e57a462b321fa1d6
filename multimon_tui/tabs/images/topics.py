"""Shaping the tree of topics, and bringing them images."""

from dataclasses import replace
from functools import partial
from typing import Any

from rich.text import Text

from multimon_core.errors import InputError
from multimon_core.images import topics
from multimon_core.images.jobs import LAST_SUGGESTIONS, ROUND, SAMPLE, SUGGEST, Round, SuggestedTopic, WithTopic
from multimon_core.images.pool_queries import POOL, pool_facts
from multimon_core.images.queries import ImageTest
from multimon_core.jobs.kinds import JobKind
from multimon_core.jobs.queue import under_way
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert, shortened
from multimon_tui.tabs.images.forms import choose_model
from multimon_tui.triage.dialogs import Choice, Field, Form, Outcome, Picker
from multimon_tui.triage.screen import Place, TriageScreen

_CLASS_HINT = "optional: what a classifier should answer"


def _current(screen: TriageScreen[ImageTest]) -> topics.Topic:
    if topic := screen.groups.chosen_or_of(screen.cases.current):
        return topic
    raise InputError("Choose a topic first with [ and ], or add one with N.")


def round_under_way(session: Session) -> Job | None:
    return next((job for job in under_way(session) if job.kind in (ROUND.name, SAMPLE.name)), None)


def next_round(screen: TriageScreen[ImageTest], kind: JobKind[Any, Round] = ROUND) -> Outcome:
    topic, waiting = _current(screen), round_under_way(screen.session)
    pool_facts(screen.session)
    if not screen.settings.model:
        return choose_model(screen, then=lambda: next_round(screen, kind))
    if waiting and waiting.kind == kind.name and waiting.arguments["topic"] == topic.id:
        return None

    def arrived(result: Round) -> None:
        """The cursor is moved only off an image that is done with, since a key may be on its way."""
        fresh, test = [test["id"] for test in result["tests"] if not test["label"]], screen.cases.current
        if "matching" in result and fresh:
            screen.status.say(f"Drew {len(result['tests'])} of {result['matching']:,} matching images, marked ~.", 15)
        elif any(test["true_class"] for test in result["tests"]):
            screen.status.say("The pool has their true classes: A labels from those.", 10)
        if fresh and screen.cases.view.finding_id in (None, topic.id) and (not test or test.label):
            screen.cases.show(screen.cases.view, at=fresh[0])

    screen.enqueue(kind, kind.arguments(topic=topic.id), arrived)
    return None


def continue_when_labelled(screen: TriageScreen[ImageTest]) -> None:
    """The last label of a round asks for the next."""
    test, chosen = screen.cases.current, screen.groups.current
    if test and test.label and not test.sampled and screen.session.get(POOL) and test.model == screen.settings.model:
        topic = _current(screen)
        if not topic.labels[""] and (not chosen or chosen.id == test.finding_id):
            next_round(screen)


def _open(screen: TriageScreen[ImageTest], path: str, expected: str | None = None) -> Outcome:
    topic = topics.add_topic(screen.session, path, expected)
    screen.go_to(Place(replace(screen.cases.view, finding_id=topic.id, query=""), case_id=None))

    async def start() -> None:
        await screen.perform(lambda: next_round(screen))

    return start() if screen.session.get(POOL) else None


def add(screen: TriageScreen[ImageTest]) -> Outcome:
    parent = screen.groups.current
    fields = [
        Field("Topic", f"{parent.name}/" if parent else "", "stop signs/in snow"),
        Field("Class", "", _CLASS_HINT),
    ]
    note = "A slash makes a subtopic, which takes its parent's class. Ctrl+U clears a field."
    return screen.app.ask(Form("A new topic", fields, lambda path, name: _open(screen, path, name or None), note))


def change(screen: TriageScreen[ImageTest]) -> Outcome:
    topic = _current(screen)
    fields = [Field("Topic", topic.name), Field("Class", topic.expected or "", _CLASS_HINT)]
    return screen.app.ask(Form("Change the topic", fields, partial(topics.change_topic, screen.session, topic)))


def remove(screen: TriageScreen[ImageTest]) -> None:
    topic = _current(screen)
    topics.remove_topic(screen.session, topic)
    screen.status.say(f"Removed {topic.name}. u brings it back, with its labels.", 10)
    screen.go_to(Place(replace(screen.cases.view, finding_id=None, query=""), case_id=None))


def suggest(screen: TriageScreen[ImageTest]) -> Outcome:
    """The list stays until others are asked for. It never opens by itself, since it would catch a label's key."""
    session, topic = screen.session, _current(screen)
    pool_facts(session)

    def ask(_: object = None) -> None:
        message = f"Suggestions for {topic.name} are ready: s shows them."
        screen.enqueue(SUGGEST, WithTopic(topic=topic.id), lambda _: screen.status.say(message, 60))

    stored = session.get(LAST_SUGGESTIONS) or {"topic": "", "suggestions": []}
    known = {other.name.casefold() for other in screen.groups.items}
    unused = [item for item in stored["suggestions"] if item["name"].casefold() not in known]
    if not unused or stored["topic"] not in (topic.name, topic.name.rpartition("/")[0]):
        ask()
        return None

    def draw(item: SuggestedTopic) -> Text:
        line = f"{item['matching']:>6,} images  {inert(item['name'].rpartition('/')[2])}"
        return Text.assemble((line, "" if item["matching"] else "dim"))

    choices = [
        Choice("enter", "test it", lambda item: _open(screen, item["name"])),
        Choice("s", f"ask again, for {shortened(inert(topic.leaf), 30)}", ask),
    ]
    return screen.app.ask(Picker(f"Under {stored['topic']}", lambda: unused, draw, choices))
