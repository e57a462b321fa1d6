"""A picture: in half-cells, or as a blank that the painter fills."""

import textwrap
from collections.abc import Sequence
from functools import partial

from PIL import Image
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from multimon_core.media.outputs import Box, with_boxes
from multimon_core.media.pictures import BrokenImage, Picture
from multimon_core.text.strings import inert
from multimon_tui.terminal.graphics import CELLS

_LONGEST_SIDE = 1280
_PICTURES_HELD = 6
_HALF_CELLS = (1, 2)


class PictureApp(App[None]):
    # How pictures are drawn: one of the protocols in `terminal.graphics`.
    graphics = CELLS


class PictureView(Widget):
    """Until a picture has been decoded the pane is empty, so no label is given to the one before it."""

    app: PictureApp

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.showing: tuple[Picture, Sequence[Box]] | None = None
        # An image, or the reason why there is none.
        self._decoded: dict[Picture, Image.Image | str] = {}
        self._wanted: list[Picture] = []
        self._decoding = False
        self._lines: tuple[object, list[Strip]] = (None, [])

    @property
    def _content(self) -> Image.Image | str | None:
        return self._decoded.get(self.showing[0]) if self.showing else None

    @property
    def image(self) -> Image.Image | None:
        return self._content if isinstance(self._content, Image.Image) else None

    @property
    def is_drawn(self) -> bool:
        """Whether Textual has drawn the pane since its picture or its size last changed."""
        return self._lines[0] == self._state()

    def _state(self) -> object:
        return self.showing, self._content is None, self.content_size, self.app.graphics

    def show(self, picture: Picture | None, boxes: Sequence[Box] = (), upcoming: Picture | None = None) -> None:
        if (showing := (picture, boxes) if picture else None) != self.showing:
            self.showing, self._wanted = showing, [wanted for wanted in (picture, upcoming) if wanted]
            self.refresh()
            self._decode_next()

    def _decode_next(self) -> None:
        """One at a time, so that scrolling past a hundred pictures reads few of them."""
        missing = [picture for picture in self._wanted if picture not in self._decoded]
        if missing and not self._decoding:
            self._decoding = True
            self.run_worker(partial(self._decode, missing[0]), thread=True)

    def _decode(self, picture: Picture) -> None:
        result: Image.Image | str
        try:
            result = picture.open(_LONGEST_SIDE // 2)
            result.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        except BrokenImage as error:
            result = f"Cannot show {picture.short_name}: {error.reason}."
        self.call_later(self._arrived, picture, result)

    def _arrived(self, picture: Picture, result: Image.Image | str) -> None:
        spare = [held for held in self._decoded if held not in self._wanted]
        for held in spare[:-_PICTURES_HELD]:
            del self._decoded[held]
        self._decoded[picture], self._decoding = result, False
        if self.showing and picture == self.showing[0]:
            self.refresh()
        self._decode_next()

    def fitted(self, cell: tuple[int, int]) -> tuple[Image.Image, Region] | None:
        """The picture with its boxes, for cells of this many pixels, and the cells that it covers in the pane."""
        (columns, rows), (wide, high) = self.content_size, cell
        if not (self.showing and self.image and columns and rows):
            return None
        scale = min(columns * wide / self.image.width, rows * high / self.image.height)
        width, height = (max(1, int(side * scale)) for side in self.image.size)
        used = -(-width // wide), -(-height // high)
        place = Region((columns - used[0]) // 2, (rows - used[1]) // 2, *used)
        size = (width, 2 * used[1]) if cell == _HALF_CELLS else (width, height)
        return with_boxes(self.image.resize(size, Image.Resampling.LANCZOS), self.showing[1]), place

    def render_line(self, y: int) -> Strip:
        if not self.is_drawn:
            content = self._content
            self._lines = self._state(), self._message(content) if isinstance(content, str) else self._half_cells()
        lines, width = self._lines[1], self.content_size.width
        return (lines[y] if y < len(lines) else Strip([])).adjust_cell_length(width).apply_style(self.rich_style)

    def _message(self, text: str) -> list[Strip]:
        return [Strip([Segment(line)]) for line in textwrap.wrap(inert(text), max(1, self.content_size.width))]

    def _half_cells(self) -> list[Strip]:
        if self.app.graphics != CELLS or not (found := self.fitted(_HALF_CELLS)):
            return []
        image, place = found
        data = image.tobytes()
        colours = [Color.from_rgb(*data[start : start + 3]) for start in range(0, len(data), 3)]
        rows = [colours[start : start + image.width] for start in range(0, len(colours), image.width)]
        lines = [Strip([])] * place.y
        for upper, lower in zip(rows[0::2], rows[1::2], strict=True):
            cells = (Segment("▀", Style.from_color(*both)) for both in zip(upper, lower, strict=True))
            lines.append(Strip([Segment(" " * place.x), *cells]))
        return lines
