"""Real workers and apps that are cheap to start, and so can be killed a hundred times."""

import multiprocessing
import os
import pkgutil
import pty
import re
import select
from contextlib import suppress
from pathlib import Path

import pyte
import pytest

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["support.warm"])


def _call(name, *arguments):
    pkgutil.resolve_name(f"support.warm:{name}")(*arguments)


def start(name, *arguments):
    process = _CONTEXT.Process(target=_call, args=(name, *map(str, arguments)), daemon=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        patch.setenv("TOKENIZERS_PARALLELISM", "false")
        patch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")
        process.start()
    return process


def kill(process):
    process.kill()
    process.join()


class Labeller:
    """The app on a pseudo-terminal, with someone keeping pair after pair."""

    def __init__(self, db):
        self._terminal, self._other_end = pty.openpty()
        self._screen = pyte.Screen(120, 24)
        self._stream = pyte.ByteStream(self._screen)
        self._process = start("open_app", db, os.ttyname(self._other_end))
        self.acknowledged = None

    def keep(self):
        os.write(self._terminal, b"y")

    def watch(self, seconds=0.01):
        """Gives how many pairs the screen says are kept."""
        with suppress(OSError):
            while select.select([self._terminal], [], [], seconds)[0]:
                self._stream.feed(os.read(self._terminal, 1 << 16))
        if shown := re.search(r"(\d+) kept", self._screen.display[0]):
            self.acknowledged = int(shown[1])
        return self.acknowledged

    def kill(self):
        kill(self._process)
        self.watch()
        os.close(self._terminal)
        os.close(self._other_end)
        return self.acknowledged
