"""The Pairs tab."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from multimon_core.jobs.language import session_language
from multimon_core.media.pictures import Picture
from multimon_core.pairs.jobs import LEARN
from multimon_core.pairs.launching import current_steering, generation
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.queries import folded_twins, images_of_pair
from multimon_core.pairs.tool import TOOL
from multimon_core.store.sessions import Session
from multimon_core.store.written_captions import every_written
from multimon_core.text.languages import ENGLISH
from multimon_tui.figures import joined, short_name
from multimon_tui.tabs.pairs.category_list import CategoryList, Column, category_detail, overview
from multimon_tui.tabs.pairs.rows import pair_detail, pair_row, photos_on_disk
from multimon_tui.tabs.pairs.steering import SteeringPane, steer_with
from multimon_tui.triage.screen import TriageScreen
from multimon_tui.widgets.pane import set_title
from multimon_tui.widgets.picture_view import PictureView

_LABELS_BETWEEN_FITS = 5


class PairsScreen(TriageScreen[Pair]):
    TOOL = TOOL
    NOUN = "pair"
    LEGEND = (
        "In the list: ✗ a real failure (kept), ✓ not one (rejected), ○ off-topic, ≈ unclear, and with ? a guess. "
        "· not a failure, ! flagged, * has a note, "
        "+2 near-duplicates folded in. The number is the severity: 0 is parted as well as an unrelated thing swapped "
        "in, and 1 is not parted at all. A category's harm is how often a search ranks the wrong photo first or, "
        "after ~, the share of photos that prefer a false caption."
    )
    HINTS = {
        "cases": (
            ("y", "keep"),
            ("n", "reject"),
            ("o", "off-topic"),
            ("u", "undo"),
            ("/", "filter"),
            ("s", "steer"),
            ("^e", "export"),
            ("h", "harm"),
        ),
        "categories": (
            ("Enter", "pairs"),
            ("R", "rename"),
            ("M", "merge"),
            ("N", "new"),
            ("z", "mute"),
            ("C", "sort again"),
        ),
        "steer": (("Enter", "generate for this"), ("↑↓", "earlier texts"), ("Esc", "back")),
    }

    def __init__(self, session: Session, column: Column | None = None) -> None:
        self.groups = self.categories = CategoryList(session, column or Column())
        super().__init__(session)
        self.steering = SteeringPane(session, self._steering_entered, "steering")
        self._pictures = PictureView(), PictureView()
        self._labels_since_learning = 0

    def compose(self) -> ComposeResult:
        yield self._top
        with Horizontal(id="panes"):
            with Vertical(id="left"):
                yield self.categories
                yield self.steering
            with Vertical(id="right"):
                yield self.filter
                yield self.cases
                yield Horizontal(*self._pictures, id="pictures")
                yield self._detail
        yield self.status
        yield self._hints

    def focus_steering(self) -> None:
        self.set_focus(self.steering.input)
        self.steering.input.select_all()

    def labelled(self, count: int) -> None:
        self._labels_since_learning += count
        if self._labels_since_learning >= _LABELS_BETWEEN_FITS and self.settings.learn:
            self._labels_since_learning = 0
            self.enqueue(LEARN)

    def _draw_jobs(self) -> None:
        super()._draw_jobs()
        self.steering.show(current_steering(self.session), generation(self.session))

    def row(self, case: Pair, width: int) -> Text:
        return pair_row(case, width)

    def whole(self, case: Pair) -> RenderableType:
        return pair_detail(case, folded_twins(self.session, case))

    def to_copy(self, case: Pair) -> Sequence[str]:
        return case.texts

    def _empty_hint(self, working: bool) -> str:
        if self.categories.total:
            return "No pair here. Esc clears the filter, and [ and ] change the category."
        if working:
            return (
                "Pairs appear here as they are confirmed. You can quit meanwhile: the work goes on in the background."
            )
        return "No pairs yet. Ctrl+N scrapes a corpus, a adds a pair of your own, and P probes known kinds of failure."

    def _summary(self) -> tuple[str, str]:
        # The session's pairs were scored by its own encoder, whatever the next job would use.
        encoder = self.session.settings.get("encoder") or self.settings.encoder
        language = session_language(self.session)
        corpus = ["model-written" if every_written(self.session) else "", "" if language == ENGLISH else language]
        return f"{self.categories.kept:,} kept", joined(*corpus, short_name(encoder))

    def _draw_detail(self, position: str) -> None:
        column = self.categories.column
        columns = joined("pairs", "severity", column.title and column.name, by=", ")
        set_title(self.categories, column.title or "Categories", columns if self.categories.items else "")
        pair, finding = self.cases.current, self.categories.current
        if self.focused is self.categories and finding:
            self.describe("Category", category_detail(finding, column.sentence(finding)))
        elif self.focused is self.categories:
            self.describe("All", overview(self.session, column.sentence(None)))
        elif pair:
            self.describe(f"{position} · id {pair.id}", pair_detail(pair, folded_twins(self.session, pair)))
        else:
            self.describe()
        self._draw_pictures(pair)

    def _draw_pictures(self, pair: Pair | None) -> None:
        """A low screen has room for a pair's photos only when they are asked for."""
        of_images = pair is not None and pair.source == PairSource.IMAGES
        pictures: Sequence[Picture | None] = (None, None)
        if pair and of_images:
            pictures = [image.picture for image in images_of_pair(self.session, pair.id)]
        elif pair and (self.zoomed or self.has_class("high")):
            pictures = photos_on_disk(pair)
        self.set_class(any(pictures), "pictured")
        self.set_class(not of_images, "captioned")
        self.set_class(self.zoomed and any(pictures), "zoomed")
        for side, view, picture in zip("AB", self._pictures, pictures, strict=True):
            view.show(picture)
            view.display = picture is not None
            set_title(view, f"{side}: {picture.short_name}" if picture else "")

    def _steering_entered(self) -> None:
        with self.app.reporting():
            steer_with(self, replace(current_steering(self.session), text=self.steering.input.value))
            self._leave_input()
