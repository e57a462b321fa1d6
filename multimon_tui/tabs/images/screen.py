"""The Images tab."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from multimon_core.images.pool_queries import POOL
from multimon_core.images.queries import ImageTest
from multimon_core.images.tool import TOOL
from multimon_core.images.topic_queries import own_model
from multimon_core.images.topics import Topic, list_topics
from multimon_core.media.outputs import box_colours
from multimon_core.store.cases import Label
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import rate_with_evidence, score, short_name
from multimon_tui.tabs.images.topics import continue_when_labelled, round_under_way
from multimon_tui.tabs.images.views import sample_rate
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import WORKING
from multimon_tui.widgets.finding_list import FindingList, with_figures
from multimon_tui.widgets.pane import MARKS, label_mark, remarks, set_title, tags


def _image_row(test: ImageTest, width: int, own_model: str) -> Text:
    confidence = test.output.confidence
    return Text.assemble(
        label_mark(MARKS, test.label, test.guess),
        ("" if confidence is None else f"{score(confidence)} ", "dim"),
        tags({"»": test.model != own_model, "~": test.sampled, "*": test.note}),
        inert(test.output.text[:width]),
    )


def _image_detail(test: ImageTest, own_model: str) -> Text:
    """A detector's names take the colours of their boxes."""
    output = test.output
    said = Text(inert(output.text), "bold")
    for name, colour in box_colours(output.boxes).items():
        said.highlight_words([inert(name)], colour)
    whose = "" if test.model == own_model else f"said by {short_name(test.model)}"
    others = ", ".join(f"{name.partition(',')[0]} {chance:.0%}" for name, chance in output.likeliest[1:])
    truth = f"true class: {test.true_class}" if test.true_class else ""
    lines = [
        Text.assemble(said, "" if output.confidence is None else f" ({output.confidence:.0%})"),
        remarks(test, MARKS, None, whose, truth, "drawn at random" if test.sampled else ""),
        Text(inert(test.topic + (f" · should be {test.expected}" if test.expected else "")), "dim"),
        Text(inert(others and f"then {others}"), "dim"),
    ]
    return Text("\n").join(line for line in lines if line)


class TopicList(FindingList[Topic]):
    def __init__(self, session: Session) -> None:
        super().__init__(lambda: list_topics(session))

    @property
    def failures(self) -> int:
        return sum(topic.labels[Label.FAIL] for topic in self.items if not topic.depth)

    def draw(self, item: Topic, width: int) -> Text:
        return with_figures(Text(" " * item.depth + inert(item.leaf)), item.labels.total(), item.rate, width)


def _topic_detail(topic: Topic) -> Text:
    sample = sample_rate(topic.sample) if topic.sample["n"] or topic.sample["unlabelled"] else "r draws one"
    return Text.assemble(
        (inert(topic.name), "bold"),
        (inert(f" · should be {topic.expected}") if topic.expected else "", "dim"),
        f"\nsought out: {rate_with_evidence(topic.rate)}\nrandom sample: {sample}",
    )


class ImagesScreen(PicturedScreen[ImageTest]):
    TOOL = TOOL
    CSS = """
    ImagesScreen #detail { height: 7; }
    ImagesScreen.high #detail { height: 8; }
    """
    NOUN = "image"
    LEGEND = (
        "In the list: ✗ a real failure, ✓ not one, ○ off-topic, ≈ unclear, and with ? a guess. "
        "~ drawn at random, * has a note, "
        "» another model's output, which is not in the topics' figures."
    )
    HINTS = {
        "cases": (
            ("y", "fails"),
            ("n", "passes"),
            ("o", "off-topic"),
            ("u", "undo"),
            ("Enter", "zoom"),
            ("Space", "more"),
            ("N", "topic"),
        ),
        "categories": (
            ("Enter", "images"),
            ("N", "new"),
            ("s", "suggest"),
            ("r", "random sample"),
            ("R", "change"),
            ("D", "remove"),
        ),
    }
    groups: TopicList

    def __init__(self, session: Session) -> None:
        self.groups = TopicList(session)
        super().__init__(session)
        self._model = own_model(session)

    def redraw(self) -> None:
        self._model = own_model(self.session)
        super().redraw()

    def row(self, case: ImageTest, width: int) -> Text:
        return _image_row(case, width, self._model)

    def labelled(self, count: int) -> None:
        continue_when_labelled(self)

    def _job_in_view(self) -> Job | None:
        job = super()._job_in_view()
        if waited_for := round_under_way(self.session):
            return waited_for
        return None if job and job.state == State.DONE and self.groups.items else job

    def whole(self, case: ImageTest) -> RenderableType:
        return Text.assemble(_image_detail(case, self._model), (f"\n{inert(case.image.picture.name)}", "dim"))

    def to_copy(self, case: ImageTest) -> Sequence[str]:
        return [case.image.picture.name]

    def _empty_hint(self, working: bool) -> str:
        if working:
            return WORKING
        if not self.session.get(POOL) and not self.groups.items:
            return "Bring images: Ctrl+N indexes a folder, a table or WebDataset shards. i imports an AdaVision tree."
        if not self.groups.items:
            return "N names a topic to test, such as stop signs in snow."
        return "No image here. Space brings a topic some, and Esc clears the filter."

    def _summary(self) -> tuple[str, str]:
        model = self._model or self.app.flags.get("model") or ""
        return f"{self.groups.failures:,} failing", short_name(model)

    def _draw_detail(self, position: str) -> None:
        has_rates = any(topic.rate["n"] for topic in self.groups.items)
        set_title(self.groups, "Topics", "fail, as sought out" if has_rates else "")
        test, upcoming, topic = self.cases.current, self.cases.upcoming, self.groups.current
        if topic and (self.focused is self.groups or not test):
            self.describe("Topic", _topic_detail(topic))
        elif test:
            self.describe(f"{position} · id {test.id}", _image_detail(test, self._model))
        else:
            self.describe()
        following = upcoming.image.picture if upcoming else None
        self.picture.show(test.image.picture if test else None, test.output.boxes if test else (), following)
        set_title(self.picture, test.image.picture.short_name if test else "Picture")
