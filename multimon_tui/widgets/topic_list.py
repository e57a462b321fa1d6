"""The tree of topics, each with its rate of failure."""

from rich.text import Text

from multimon_core.store.labels import FAIL
from multimon_core.store.sessions import Session
from multimon_core.store.topics import Topic, list_topics
from multimon_core.text import inert
from multimon_tui.figures import compact, rate_with_evidence
from multimon_tui.widgets.row_list import RowList

_ROOM_FOR_INTERVALS = 36


class TopicList(RowList):
    """The first row stands for all of them."""

    def __init__(self, session: Session, id: str) -> None:
        super().__init__(id)
        self._session = session
        self.topics: list[Topic] = []

    @property
    def current(self) -> Topic | None:
        return self.topics[self.cursor - 1] if self.cursor else None

    @property
    def failures(self) -> int:
        return sum(topic.labels[FAIL] for topic in self.topics if not topic.depth)

    def reload(self) -> None:
        if (topics := list_topics(self._session)) != self.topics or not self.count:
            current, self.topics = self.current, topics
            self.cursor = self._row_of(current.id if current else None)
            self.set_count(len(topics) + 1)

    def choose(self, finding_id: int | None) -> None:
        self.move_to(self._row_of(finding_id))

    def _row_of(self, finding_id: int | None) -> int:
        return next((row for row, topic in enumerate(self.topics, 1) if topic.id == finding_id), 0)

    def row(self, index: int, width: int) -> Text:
        if not index:
            return Text("All")
        topic = self.topics[index - 1]
        rate, figures = topic.rate, Text(f" {compact(topic.labels.total()):>4}", "dim")
        figures = Text.assemble(figures, f" {rate['rate']:>4.0%}" if rate["n"] else " " * 5)
        if width >= _ROOM_FOR_INTERVALS:
            figures.append(f" {rate['low'] * 100:>3.0f}–{rate['high']:<4.0%}" if rate["n"] else " " * 9, "dim")
        name = Text(" " * topic.depth + inert(topic.leaf))
        name.truncate(width - figures.cell_len, overflow="ellipsis", pad=True)
        return name + figures


def topic_detail(topic: Topic) -> Text:
    sample = rate_with_evidence(topic.sample) if topic.sample["n"] else "r draws one"
    return Text.assemble(
        (inert(topic.name), "bold"),
        (inert(f" · should be {topic.expected}") if topic.expected else "", "dim"),
        f"\nsought out: {rate_with_evidence(topic.rate)}\nrandom sample: {sample}",
    )
