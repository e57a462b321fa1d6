"""Pictures and replies, on a real pseudo-terminal."""

import base64
import fcntl
import io
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from textual.widgets import Static

from multimon_core.images.queries import CASES
from multimon_core.media.pictures import Picture
from multimon_core.pairs.queries import get_pairs
from multimon_tui.terminal.graphics import choose_protocol, sixel
from multimon_tui.terminal.replies import ReplyFilter
from multimon_tui.widgets.painter import Painter
from multimon_tui.widgets.picture_view import PictureApp, PictureView
from support.made_up import fill
from support.pictures import drawn, fill_topic
from support.processes import MULTIMON

REPLIES = [
    "\x1b[?62;4;22c",
    "\x1b[6;20;10t",
    "\x1b[0n",
    "\x1b_Gi=1;ENOENT:no png for you\x1b\\",
    "\x1bP>|foot(1.16)\x1b\\",
    "\x1b]11;rgb:ffff/ffff/ffff\x07",
]


class Link:
    def __init__(self, descriptor):
        self._descriptor = descriptor

    def send(self, text):
        os.write(self._descriptor, text.encode())

    def until(self, pattern):
        data, deadline = b"", time.monotonic() + 20
        while not re.search(pattern, text := data.decode(errors="ignore")):
            assert time.monotonic() < deadline, text[-2000:]
            if select.select([self._descriptor], [], [], 0.1)[0]:
                data += os.read(self._descriptor, 1 << 16)
        return text

    def until_quiet(self):
        deadline = time.monotonic() + 20
        while select.select([self._descriptor], [], [], 2)[0]:
            assert time.monotonic() < deadline
            os.read(self._descriptor, 1 << 16)


@contextmanager
def linked(db, term):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 800, 480))
    environment = {name: value for name, value in os.environ.items() if name != "TMUX"} | {"TERM": term}
    command = [MULTIMON, "--db", db, "--session", "test"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            yield Link(ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def from_sixel(sequence):
    width, height, body = re.search(r'q"1;1;(\d+);(\d+)(.*?)\x1b', sequence).groups()
    pixels, palette, x, top = np.full((int(height), int(width), 3), -1), {}, 0, 0
    for number, colour, count, character in re.findall(r"#(\d+)(?:;2;(\d+;\d+;\d+))?|(?:!(\d+))?(.)", body):
        if colour:
            palette[number] = [round(int(share) * 2.55) for share in colour.split(";")]
        elif number:
            ink = palette[number]
        elif character in "$-":
            x, top = 0, top + 6 * (character == "-")
        else:
            rows = [top + bit for bit in range(6) if (ord(character) - 63) >> bit & 1]
            pixels[rows, x : (x := x + int(count or 1))] = ink
    return pixels


def test_sixel_holds_the_picture():
    image = drawn(colour="blue", background="yellow", size=(50, 29))
    np.testing.assert_allclose(from_sixel(sixel(image)), np.asarray(image), atol=3)


@pytest.mark.parametrize(
    ("wanted", "environment", "protocol"),
    [
        ("auto", {"TERM": "xterm-kitty"}, "kitty"),
        ("auto", {"TERM": "xterm-256color", "LC_TERMINAL": "iTerm2"}, "sixel"),
        ("auto", {"TERM": "xterm-256color"}, "cells"),
        ("kitty", {"TERM": "tmux-256color"}, "cells"),
        ("sixel", {"TERM": "tmux-256color"}, "sixel"),
    ],
)
def test_the_protocol_comes_from_the_environment(wanted, environment, protocol):
    assert choose_protocol(wanted, environment) == protocol


def test_kitty_gets_each_picture_once_and_loses_it_under_a_dialog(session, db, tmp_path):
    fill_topic(session, tmp_path)
    session.set("tab", "images")
    with linked(db, "xterm-kitty") as link:
        first = link.until(r"m=0;.*\x1b8")
        link.send("f")
        # While the layout settles, the first picture may be painted once more.
        second = link.until(r"(?s)green\.png.*m=0;.*\x1b8").partition("green.png")[2]
        link.until_quiet()
        link.send("c")
        assert "a=T" not in link.until("Copied")
        link.send("?")
        link.until("a=d,d=I,i=1")
    assert all("q=2" in command for command in re.findall(r"\x1b_G([^;\x1b]*)", first + second))
    assert not re.search(r"\x1b\[(?:0?c|1[46]t)", first)
    data = "".join(re.findall(r"m=\d;([^\x1b]*)", second))
    assert Image.open(io.BytesIO(base64.b64decode(data))).getpixel((5, 5)) == (0, 128, 0)


class PictureUnderText(PictureApp):
    graphics = "kitty"
    CSS = "PictureView { height: 10; }"

    def compose(self):
        yield Static("A line of text")
        yield PictureView()


async def test_a_picture_is_not_sent_ahead_of_its_blank(tmp_path):
    first, second = (Picture(str(tmp_path / f"{colour}.png")) for colour in ("red", "green"))
    for picture in (first, second):
        drawn().save(picture.path)
    app, painter, text_alone = PictureUnderText(), Painter("kitty"), SimpleNamespace(spans=[(0, 0, 80)])
    async with app.run_test() as pilot:
        view = app.query_one(PictureView)
        for picture in (second, first):
            view.show(picture)
            while not view.image:
                await pilot.pause()
        view.show(second)
        assert view.image and "a=T" not in painter.after(app.screen, text_alone)
        view.render_lines(view.size.region)
        assert "a=T" in painter.after(app.screen, SimpleNamespace(spans=[(1, 0, 80)]))
        assert painter.after(app.screen, text_alone) == ""


def test_sixel_fits_its_pane_and_is_drawn_again_after_a_dialog(session, db, tmp_path):
    ids = fill_topic(session, tmp_path)
    session.set("tab", "images")
    with linked(db, "foot") as link:
        link.until(r"\x1bP.*\x1b8")
        link.send("f?")
        link.until("Keys")
        link.send("\x1b")
        sequence = link.until(r"\x1bP.*\x1b8")
    pixels, (row, column) = from_sixel(sequence), map(int, re.search(r"\x1b7\x1b\[(\d+);(\d+)H", sequence).groups())
    assert np.allclose(pixels, (0, 128, 0), atol=2) and CASES.get(session, ids)[0].label == "fail"
    assert column - 1 + pixels.shape[1] / 10 <= 79 and row - 1 + pixels.shape[0] / 20 <= 16


@pytest.mark.parametrize("reply", REPLIES)
def test_a_reply_is_dropped_wherever_it_is_cut(reply):
    for cut in range(len(reply) + 1):
        replies = ReplyFilter()
        keys = replies.keys_in("j" + reply[:cut]) + replies.keys_in(reply[cut:] + "k\x1b[A")
        assert keys == ("j\x1bk\x1b[A" if cut == 1 else "jk\x1b[A")


def test_late_replies_label_nothing(session, db):
    ids = fill(session, 6)
    with linked(db, "xterm-256color") as link:
        link.until("1 of 6")
        for part in ("\x1b[?2026;2", "$y", *REPLIES, "\x1b", "[?2048;0$y"):
            link.send(part)
            time.sleep(0.25)
        link.send("jn")
        link.until("3 of 6")
    assert [pair.label for pair in get_pairs(session, ids)] == [None, "reject", None, None, None, None]
