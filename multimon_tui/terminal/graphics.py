"""Pictures in a terminal's own protocols. The terminal is never asked what it can do, so no reply can come late."""

import base64
import fcntl
import re
import struct
import sys
import termios
from collections.abc import Mapping
from contextlib import suppress

from PIL import Image

from multimon_core.media.pictures import encoded

KITTY, SIXEL, CELLS = "kitty", "sixel", "cells"
# Small, since a Sixel picture that is too large would cover its neighbours.
_USUAL_CELL = (6, 13)
_KITTY_CHUNK = 4096
_RUN = re.compile(rb"(.)\1{3,}")


def choose_protocol(wanted: str, environment: Mapping[str, str]) -> str:
    """SSH passes on only TERM and LC_ variables. A multiplexer takes Kitty's sequences for a title."""
    term = environment.get("TERM", "")
    if "TMUX" in environment or term.startswith(("tmux", "screen")):
        return SIXEL if wanted == SIXEL else CELLS
    if wanted != "auto":
        return wanted
    if term in ("xterm-kitty", "xterm-ghostty"):
        return KITTY
    program = environment.get("TERM_PROGRAM") or environment.get("LC_TERMINAL")
    known = term.startswith(("foot", "mlterm", "contour", "wezterm", "yaft")) or "KONSOLE_VERSION" in environment
    return SIXEL if known or program in ("WezTerm", "iTerm.app", "iTerm2", "mintty") else CELLS


def cell_pixels() -> tuple[int, int]:
    with suppress(OSError, ValueError, AttributeError):
        rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(sys.stdin, termios.TIOCGWINSZ, bytes(8)))
        if 0 < columns <= width and 0 < rows <= height:
            return width // columns, height // rows
    return _USUAL_CELL


def kitty(image: Image.Image, number: int, columns: int, rows: int) -> str:
    """Stretched over so many cells. q=2 silences the terminal's answer, and C=1 keeps its cursor still."""
    data = base64.b64encode(encoded(image, "PNG", max(image.size))).decode()
    chunks = [data[start : start + _KITTY_CHUNK] for start in range(0, len(data), _KITTY_CHUNK)]
    opening = f"a=T,f=100,i={number},c={columns},r={rows},C=1,"
    return "".join(
        f"\x1b_G{opening * (place == 0)}q=2,m={int(place < len(chunks) - 1)};{chunk}\x1b\\"
        for place, chunk in enumerate(chunks)
    )


def kitty_removal(number: int) -> str:
    return f"\x1b_Ga=d,d=I,i={number},q=2\x1b\\"


def sixel(image: Image.Image) -> str:
    """Bands of six rows. In each, every colour lists the pixels that it sets, a column to a character."""
    import numpy as np

    indexed = image.quantize(255, Image.Quantize.FASTOCTREE)
    pixels, palette = np.asarray(indexed), np.reshape(indexed.getpalette() or (), (-1, 3))
    parts = [b'\x1bP0;1q"1;1;%d;%d' % image.size]
    parts += [b"#%d;2;%d;%d;%d" % (n, *np.rint(palette[n] / 2.55)) for n in np.unique(pixels)]
    for top in range(0, image.height, 6):
        band = pixels[top : top + 6]
        colours = np.unique(band)
        bits = (band == colours[:, None, None]) << np.arange(len(band), dtype=np.uint8)[:, None]
        for colour, columns in zip(colours, bits.sum(1, dtype=np.uint8) + 63, strict=True):
            line = _RUN.sub(lambda run: b"!%d%s" % (len(run[0]), run[1]), columns.tobytes().rstrip(b"?"))
            parts.append(b"#%d%s$" % (colour, line))
        parts.append(b"-" * (top + 6 < image.height))
    return b"".join([*parts, b"\x1b\\"]).decode()
