"""Makes the README's screenshot: it runs the demo with real models, opens the app on it, and saves the screen as it is.

python scripts/screenshot.py docs/pairs-screen.svg
"""

import argparse
import asyncio
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

from multimon_core.api import Multimon
from multimon_core.pairs.launching import DEMO, DEMO_SESSION
from multimon_core.store.connection import Store
from multimon_tui.app import MultimonApp

SIZE = (120, 32)
# The picture should fetch nothing when it is shown.
WEB_FONT = re.compile(r"@font-face \{.*?\}", re.DOTALL)


async def screen_of(store: Store) -> str:
    app = MultimonApp(store, {}, DEMO_SESSION)
    async with app.run_test(size=SIZE) as pilot:
        while app.tab is None or not app.tab.cases.count or app.tab.cases.reading:
            await pilot.pause(0.1)
        await pilot.pause(0.5)
        return WEB_FONT.sub("", app.export_screenshot(title="multimon demo"))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("out", type=Path)
    options.add_argument("--llm", default="none", help="the demo's language model")
    arguments = options.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Multimon(DEMO_SESSION, Path(scratch, "demo.db"), llm=arguments.llm) as demo,
    ):
        demo.job("run", **asdict(DEMO))
        arguments.out.write_text(asyncio.run(screen_of(demo.store)), encoding="utf-8")


if __name__ == "__main__":
    main()
