"""Makes the README's screenshot: it opens the app on a finished demo, and saves the screen as it is.

multimon demo --headless --db demo.db
python scripts/screenshot.py demo.db docs/demo-screen.svg
"""

import argparse
import asyncio
import re
from pathlib import Path

from multimon_core.demos.main_job import demo_steps
from multimon_core.store.connection import Store
from multimon_core.store.sessions import DEMO_SESSION, find_session
from multimon_tui.app import MultimonApp
from multimon_tui.tabs.demo.screen import IN_VIEW, DemoScreen, opens_on_the_demo
from multimon_tui.widgets.picture_view import PictureView

SIZE = (128, 32)
# The picture should fetch nothing when it is shown.
WEB_FONT = re.compile(r"@font-face \{.*?\}", re.DOTALL)
HALF_CELLS = re.compile(r'<text (class="[^"]+" x="[\d.]+") y="([\d.]+)" textLength="([\d.]+)"[^>]*>▀+</text>')
# In Rich's SVG: from a row's top to its text's baseline, and half of its height.
BASELINE, HALF_ROW = 18.5, 12.2


def as_rectangle(cells: re.Match[str]) -> str:
    """A browser's font does not fill the cell as a terminal's does, which would put stripes across the pictures."""
    place, top = cells[1], float(cells[2]) - BASELINE
    return f'<rect {place} y="{top:.1f}" width="{cells[3]}" height="{HALF_ROW}" shape-rendering="crispEdges"/>'


async def screen_of(store: Store) -> str:
    app = MultimonApp(store, {"graphics": "cells"}, DEMO_SESSION, "pairs")

    def is_drawn() -> bool:
        views = [view for view in app.screen.query(PictureView) if view.showing]
        return isinstance(app.screen, DemoScreen) and bool(views) and all(view.image for view in views)

    async with app.run_test(size=SIZE) as pilot:
        while not is_drawn():
            await pilot.pause(0.1)
        # The pictures take their size from the room that the texts have left.
        await pilot.pause(2)
        return HALF_CELLS.sub(as_rectangle, WEB_FONT.sub("", app.export_screenshot(title="multimon demo")))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("db", type=Path, help="the database of a finished demo")
    options.add_argument("out", type=Path)
    arguments = options.parse_args()
    if not arguments.db.is_file():
        options.error(f"{arguments.db} does not exist")
    with Store(arguments.db) as store:
        session = find_session(store, DEMO_SESSION)
        if not (session and (steps := demo_steps(session)) and steps[-1].result):
            options.error(f"{arguments.db} holds no finished demo")
        session.set(IN_VIEW, True)
        if not opens_on_the_demo(session):
            options.error("other jobs have run in the demo's session since")
        arguments.out.write_text(asyncio.run(screen_of(store)), encoding="utf-8")


if __name__ == "__main__":
    main()
