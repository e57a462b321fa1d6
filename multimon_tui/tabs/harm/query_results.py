"""One query's line and its photos, as many to a page as can be judged at that size."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.geometry import Size

from multimon_core.harm.search.mark_queries import GivenMark, Mark, MarkedPhoto
from multimon_core.harm.search.query_jobs import FoundPhoto, Ranking
from multimon_core.media.pictures import Picture
from multimon_core.text.strings import inert
from multimon_tui.figures import score
from multimon_tui.widgets.pane import A_FAILURE, NO_FAILURE, Marks, QuietText, set_title
from multimon_tui.widgets.picture_view import PictureView
from multimon_tui.widgets.text_input import TextInput

SIGNS: Marks = {Mark.WRONG: A_FAILURE, Mark.RIGHT: NO_FAILURE}
_MOST_COLUMNS, _PAGE = 5, 10
# The smallest frame in which a photo can be judged: when a cell is two pixels, and when it is drawn in full.
_COARSE_FRAME, _FINE_FRAME = Size(34, 15), Size(16, 9)
# The query and the row of ranks.
_HEADER_ROWS = 2


class Arrangement(NamedTuple):
    # Whether a second query stands below the first, rank under rank, and not to its right.
    stacked: bool
    columns: int
    rows: int

    @classmethod
    def fitting(cls, room: Size, sides: int, coarse: bool) -> "Arrangement":
        frame = _COARSE_FRAME if coarse else _FINE_FRAME
        stacked = room.height // sides - _HEADER_ROWS >= frame.height
        width, height = (room.width, room.height // sides) if stacked else (room.width // sides, room.height)
        columns = max(1, min(width // frame.width, _MOST_COLUMNS))
        return cls(stacked, columns, max(1, min((height - _HEADER_ROWS) // frame.height, _PAGE // columns)))

    @property
    def page(self) -> int:
        return self.columns * self.rows


def marked_photo(found: FoundPhoto) -> MarkedPhoto:
    return MarkedPhoto(found["image"], Picture(*found["picture"]), found["content"])


class _Frames(Container, can_focus=True):
    pass


class ResultsPane(Vertical):
    def __init__(self, entered: Callable[[], Awaitable[None] | None], placeholder: str) -> None:
        super().__init__()
        self.ranking: Ranking | None = None
        self.input = TextInput(entered, placeholder=placeholder)
        self._encoder, self._ranks = QuietText(classes="encoder"), QuietText(classes="ranks")
        self._views = [PictureView() for _ in range(_PAGE)]
        self.frames = _Frames(*self._views, classes="frames")

    def compose(self) -> ComposeResult:
        yield Horizontal(QuietText(Text("/ ", "bold"), classes="prompt"), self.input, classes="query")
        yield Horizontal(self._ranks, self._encoder, classes="summary")
        yield self.frames

    @property
    def results(self) -> list[FoundPhoto]:
        return self.ranking["results"] if self.ranking else []

    def draw(self, shape: Arrangement, cursor: int, marks: Mapping[str, GivenMark], encoder: str, kept: bool) -> None:
        """It shows the page that holds the cursor's rank."""
        results, first = self.results, cursor - cursor % shape.page
        given = [marks.get(marked_photo(found).identity) for found in results]
        signs = [SIGNS[one.mark] if one else ("·", "dim") for one in given]
        ranks = Text()
        for rank, (sign, style) in enumerate(signs):
            ranks.append(sign, f"{style} underline" if first <= rank < first + shape.page else style)
            ranks.append(" " if rank % 5 == 4 else "")
        self._ranks.show(ranks.append("kept" if kept else "", "bold magenta"), layout=True)
        self._encoder.show(Text(inert(encoder), "dim"))
        self.frames.styles.grid_size_columns, self.frames.styles.grid_size_rows = shape.columns, shape.rows
        for rank, view in enumerate(self._views, first):
            view.display = rank < min(first + shape.page, len(results))
            if not view.display:
                view.show(None)
                continue
            picture, *upcoming = (Picture(*found["picture"]) for found in results[rank :: shape.page])
            view.show(picture, upcoming=next(iter(upcoming), None))
            is_current, mark = rank == cursor and self.frames.has_focus, given[rank]
            view.set_classes([*(["current"] if is_current else []), *([mark.mark] if mark else [])])
            title = f"{'▸' if is_current else ''}{rank + 1} {signs[rank][0]} {score(results[rank]['score'], 3)}"
            set_title(view, title, picture.short_name)
