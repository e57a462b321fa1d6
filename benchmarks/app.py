"""The real app in a pseudo-terminal, over a session of synthetic pairs, beside the least that a Textual app can be."""

import fcntl
import os
import pty
import random
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import psutil
import pyte
from common import MULTIMON, describe_hardware, parser

from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.pairs.pair import NAME
from multimon_core.store.connection import Store
from multimon_core.store.findings import add_finding
from multimon_core.store.sessions import open_session

BARE_APP = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    row = 1
    def compose(self): yield Static("─ 1 of 1")
    def on_key(self): self.row += 1; self.query_one(Static).update(f"─ {self.row:,} of 1")
Bare().run()
"""


class Terminal:
    def __init__(self, command: list[str], columns: int, lines: int) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))
        self._screen = pyte.Screen(columns, lines)
        self._stream = pyte.ByteStream(self._screen)
        # Learning runs in the worker, which is not what is measured here.
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "", "MULTIMON_LEARN": "false"}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
        os.close(theirs)

    def press(self, key: str, expected: str) -> tuple[float, int]:
        """Seconds until the last byte of the paint that shows `expected`, and the bytes sent."""
        started, received = time.perf_counter(), 0
        os.write(self._ours, key.encode())
        while True:
            data, arrived = self.read(0.06, patience=60)
            assert data, f"{expected!r} never appeared on:\n" + "\n".join(self._screen.display)
            received += len(data)
            self._stream.feed(data)
            if any(expected in line for line in self._screen.display):
                return arrived - started, received

    def read(self, quiet: float, patience: float) -> tuple[bytes, float]:
        """Output until there has been none for `quiet` seconds, and when its last byte came."""
        data, arrived = b"", 0.0
        while select.select([self._ours], [], [], quiet if data else patience)[0]:
            data, arrived = data + os.read(self._ours, 1 << 16), time.perf_counter()
        return data, arrived

    def settle(self) -> None:
        self._stream.feed(self.read(3, patience=3)[0])


def fill(db: Path, count: int) -> None:
    rng, captions = random.Random(0), SAMPLE_CAPTIONS.read_text().splitlines()
    with Store(db) as store, store.write():
        session = open_session(store, "large")
        categories = [add_finding(session, NAME, f"Kind {number}", "Synthetic.", "benchmark") for number in range(12)]
        store.execute_many(
            """INSERT INTO cases (id, session_id, tool, key, family, source, score, is_failure, hidden,
                                  priority, finding_id)
               VALUES (?1, 1, 'pairs', ?1, ?1, 'edits', ?2, 1, 0, ?2, ?3)""",
            ((number, rng.uniform(0.88, 1), rng.choice(categories)) for number in range(1, count + 1)),
        )
        store.execute_many(
            "INSERT INTO pairs (case_id, text_a, text_b, different, flags, severity) VALUES (?1, ?2 || ' Up.', "
            "?2 || ' Down.', 0.9, '', 0.8)",
            ((number, rng.choice(captions)) for number in range(1, count + 1)),
        )


def measure(name: str, command: list[str], size: tuple[int, int], large: int = 0) -> tuple[float, float, float]:
    terminal = Terminal(command, *size)
    opened = terminal.press("", "─ 1 of")[0]
    terminal.settle()
    presses = [terminal.press(key, f"─ {row:,} of") for row, key in enumerate("j" * 100 + "y" * 100, 2)]
    slow = [
        statistics.quantiles([seconds for seconds, _ in part], n=20)[-1]
        for part in (presses, presses[:100], presses[100:])
    ]
    terminal.settle()
    idle = len(terminal.read(0.1, patience=5)[0])
    extra = ""
    if large:
        steps = {
            "to the end": ("G", f"─ {large:,} of"),
            "to a category": ("]", "Pairs · Kind 0"),
            "a search's first page": ('[/"penguins waddling"\r', "A: Penguins waddling"),
        }
        extra = "; " + ", ".join(f"{step} {terminal.press(*keys)[0]:.2f} s" for step, keys in steps.items())
    status = Path(f"/proc/{terminal.process.pid}/status")
    peak = psutil.Process(terminal.process.pid).memory_info().rss / 1e6
    if status.exists():
        peak = int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    terminal.process.kill()
    sent = [received for _, received in presses[:100]]
    print(
        f"{name}, {size[0]}×{size[1]}: opens in {opened:.2f} s; peak {peak:.0f} MB; "
        f"{idle} bytes in 5 idle seconds{extra}"
    )
    print(
        f"  key to paint, 95th percentile: {slow[0] * 1e3:.0f} ms (moves {slow[1] * 1e3:.0f}, "
        f"labels {slow[2] * 1e3:.0f})"
    )
    print(f"  bytes per move: median {statistics.median(sent):,.0f}, mean {statistics.mean(sent):,.0f}")
    return opened, slow[0], peak


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--pairs", type=int, default=1_000_000)
    count = options.parse_args().pairs
    describe_hardware()
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "b.db")
        fill(db, count)
        baseline = measure("a bare Textual app", [sys.executable, "-c", BARE_APP], (80, 24))
        for size in ((80, 24), (200, 50)):
            figures = measure(f"{count:,} pairs", [MULTIMON, "--db", str(db), "--session", "large"], size, count)
            print(
                "  against the bare app: opening {:.1f}×, keys {:.1f}×, memory {:.1f}×".format(
                    *(a / b for a, b in zip(figures, baseline, strict=True))
                )
            )
            with Store(db) as store:
                store.execute("UPDATE opinions SET label = NULL WHERE label IS NOT NULL")


if __name__ == "__main__":
    main()
