"""The app under Textual's pilot. No worker is started; test_terminal.py has the real one."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from multimon_core.jobs import queue
from multimon_tui.app import MultimonApp


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """A key's name, or in a list a text to type."""
        for key in keys:
            await self.pilot.press(*(key[0] if isinstance(key, list) else [key]))
            while self.app.tab and self.app.tab.cases.reading:
                await self.pilot.pause()

    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def see(self, text):
        deadline = time.monotonic() + 10
        while text not in self.screen():
            assert time.monotonic() < deadline, f"{text!r} never appeared on:\n{self.screen()}"
            await asyncio.sleep(0.02)


@pytest.fixture
def opened(session, monkeypatch, tmp_path):
    monkeypatch.setattr(queue.Launcher, "ensure", lambda _: None)
    monkeypatch.chdir(tmp_path)

    @asynccontextmanager
    async def open_app(name="test", size=(80, 24)):
        app = MultimonApp(session.store, {}, name)
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot)
            await driver.press("f12")
            yield driver
        assert app.failure is None

    return open_app
