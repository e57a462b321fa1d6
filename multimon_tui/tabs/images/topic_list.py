"""The tree of topics, each with its rate of failure."""

from rich.text import Text

from multimon_core.images.topics import Topic, list_topics
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import rate_with_evidence
from multimon_tui.tabs.images.views import sample_rate
from multimon_tui.widgets.finding_list import FindingList, with_figures


class TopicList(FindingList[Topic]):
    def __init__(self, session: Session) -> None:
        super().__init__(lambda: list_topics(session))

    @property
    def failures(self) -> int:
        return sum(topic.labels[Label.FAIL] for topic in self.items if not topic.depth)

    def draw(self, item: Topic, width: int) -> Text:
        return with_figures(Text(" " * item.depth + inert(item.leaf)), item.labels.total(), item.rate, width)


def topic_detail(topic: Topic) -> Text:
    sample = sample_rate(topic.sample) if topic.sample["n"] or topic.sample["unlabelled"] else "r draws one"
    return Text.assemble(
        (inert(topic.name), "bold"),
        (inert(f" · should be {topic.expected}") if topic.expected else "", "dim"),
        f"\nsought out: {rate_with_evidence(topic.rate)}\nrandom sample: {sample}",
    )
