"""Laying real pictures over the blanks that Textual has drawn for them."""

from typing import Any

from textual.geometry import Region
from textual.screen import Screen

from multimon_tui.terminal.graphics import CELLS, KITTY, cell_pixels, kitty, kitty_removal, sixel
from multimon_tui.widgets.picture_view import PictureView

# Kitty enlarges a picture itself, so a slow link need not carry more than this.
_MOST_PIXELS_SENT = 900


class Painter:
    def __init__(self, protocol: str) -> None:
        self.protocol = protocol
        # For each picture on the screen: what it was made from, and its sequence.
        self._painted: dict[int, tuple[object, str]] = {}

    def after(self, screen: Screen[Any], update: object) -> str:
        """What to send once `update` has been written. A picture goes again only if text was drawn over it."""
        if self.protocol == CELLS:
            return ""
        # A picture sent ahead of its blank would be drawn over, and would have to go again.
        views = [view for view in screen.query(PictureView) if view.image and view.content_region and view.is_drawn]
        before, self._painted = self._painted, {}
        output = []
        for number, view in enumerate(views, 1):
            key = view.showing, view.content_region, cell_pixels()
            known = before.get(number, (None, ""))
            self._painted[number] = known if known[0] == key else (key, self._sequence(view, number))
            if known[0] != key or _covers(update, view.content_region):
                output.append(self._painted[number][1])
        return self._removal(before.keys() - self._painted.keys()) + "".join(output)

    def clear(self) -> str:
        removal, self._painted = self._removal(set(self._painted)), {}
        return removal

    def _removal(self, numbers: set[int]) -> str:
        """Text erases a Sixel picture, but not Kitty's."""
        return "".join(map(kitty_removal, numbers)) if self.protocol == KITTY else ""

    def _sequence(self, view: PictureView, number: int) -> str:
        if not (found := view.fitted(cell_pixels())):
            return ""
        image, place = found
        x, y = view.content_region.offset + place.offset
        if self.protocol == KITTY:
            image.thumbnail((_MOST_PIXELS_SENT, _MOST_PIXELS_SENT))
        picture = kitty_removal(number) + kitty(image, number, *place.size) if self.protocol == KITTY else sixel(image)
        return f"\x1b7\x1b[{y + 1};{x + 1}H{picture}\x1b8"


def _covers(update: object, region: Region) -> bool:
    """An update without spans is the whole screen."""
    spans = getattr(update, "spans", None)
    return spans is None or any(region.overlaps(Region(start, y, end - start, 1)) for y, start, end in spans)
