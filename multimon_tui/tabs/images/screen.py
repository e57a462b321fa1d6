"""The Images tab."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from multimon_core.images.queries import ImageTest, get_tests
from multimon_core.images.topics import TOOL
from multimon_core.store import jobs
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import Session
from multimon_core.store.views import View
from multimon_core.text.strings import inert
from multimon_tui.figures import short_name
from multimon_tui.tabs.images.rows import image_detail, image_row
from multimon_tui.tabs.images.topic_list import TopicList, topic_detail
from multimon_tui.tabs.images.topics import continue_when_labelled, round_under_way
from multimon_tui.triage.keys import IMAGES
from multimon_tui.triage.pictured import PicturedScreen
from multimon_tui.triage.screen import Place, bindings_of
from multimon_tui.widgets.case_list import CaseList
from multimon_tui.widgets.pane import set_title


class ImagesScreen(PicturedScreen[ImageTest]):
    SECTIONS = IMAGES
    BINDINGS = bindings_of(IMAGES)
    CSS = """
    ImagesScreen #detail { height: 5; }
    ImagesScreen.high #detail { height: 7; }
    """
    NOUN = "image"
    LEGEND = "In the list: ✗ fails, ✓ passes, ○ off-topic, and with ? a guess. ~ drawn at random, * has a note."
    HINTS = {
        "cases": (
            ("f", "fail"),
            ("p", "pass"),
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

    def __init__(self, session: Session, place: Place | None = None) -> None:
        self.topics = TopicList(session)
        super().__init__(self.topics, CaseList(session, View(tool=TOOL), get_tests, image_row), place)

    def labelled(self, count: int) -> None:
        continue_when_labelled(self)

    def _job_in_view(self) -> Job | None:
        job = super()._job_in_view()
        if waited_for := round_under_way(self.session):
            return waited_for
        return None if job and job.state == jobs.DONE and self.topics.items else job

    def whole(self, case: ImageTest) -> RenderableType:
        return Text.assemble(image_detail(case), (f"\n{inert(case.picture.name)}", "dim"))

    def to_copy(self, case: ImageTest) -> Sequence[str]:
        return [case.picture.name]

    def _empty_hint(self, working: bool) -> str:
        if working:
            return "Working. You can quit meanwhile: the work goes on in the background."
        if not self.session.get("pool") and not self.topics.items:
            return "Bring images: Ctrl+N indexes a folder, a table or WebDataset shards. i imports an AdaVision tree."
        if not self.topics.items:
            return "N names a topic to test, such as stop signs in snow."
        return "No image here. Space brings a topic some, and Esc clears the filter."

    def _summary(self) -> tuple[str, str]:
        model = self.session.settings.get("model") or self.app.flags.get("model") or ""
        return f"{self.topics.failures:,} failing", short_name(model)

    def _draw_detail(self, position: str) -> None:
        set_title(self.topics, "Topics", "fail, of those labelled" * any(t.rate["n"] for t in self.topics.items))
        test, upcoming, topic = self.cases.current, self.cases.upcoming, self.topics.current
        if topic and (self.focused is self.topics or not test):
            self.describe("Topic", topic_detail(topic))
        elif test:
            self.describe(f"{position} · id {test.id}", image_detail(test))
        else:
            self.describe()
        following = upcoming.picture if upcoming else None
        self.picture.show(test.picture if test else None, test.output.boxes if test else (), following)
        set_title(self.picture, test.picture.short_name if test else "Picture")
