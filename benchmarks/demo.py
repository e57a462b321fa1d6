"""The demo from a cold start, with models on disk and no vector cached: seconds to its first pair, and to its end.

With --baseline, another checkout's demo is measured in the same way. One that takes long can be stopped with
--baseline-seconds, which gives a bound. --latency also times a worker's scoring of a new pair.
"""

import argparse
import json
import os
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from common import MULTIMON, describe_hardware, parser
from huggingface_hub import constants

from multimon_core.api import Multimon
from multimon_core.jobs import queue
from multimon_core.store import jobs
from multimon_tui.tabs.demo.views import with_n

THIS_CHECKOUT = Path(__file__).resolve().parents[1]
# The unit of `ru_maxrss`, in bytes.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Figures:
    # None if it was stopped before that.
    first_pair_seconds: float | None
    seconds: float
    cpu_seconds: float
    peak_gb: float
    # What it ended with. Empty if it was stopped.
    outcome: str

    def __str__(self) -> str:
        first = "no pair" if self.first_pair_seconds is None else f"first pair after {self.first_pair_seconds:.1f} s"
        end = f"{'done' if self.outcome else 'stopped'} after {self.seconds:.0f} s"
        return f"{first}, {end}, {self.cpu_seconds:.0f} s of CPU, a peak of {self.peak_gb:.2f} GB. {self.outcome}"


def has_a_pair(db: Path) -> bool:
    """Read as the app reads it, while the demo writes. Every release has this table."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)) as store:
        return store.execute("SELECT 1 FROM cases LIMIT 1").fetchone() is not None
    return False


def outcome_of(result: dict) -> str:
    said = f"{sum(pair['is_failure'] for pair in result['pairs'])} failures among {len(result['pairs'])} pairs."
    if example := result.get("example"):
        before, after = (with_n(example[side]["query"]) for side in ("before", "after"))
        said += f" “{example['text']}” is outranked {before}, and after the repair {after}."
    return f"{said} {result['repair']['verdict']}" if result.get("repair") else said


def run_demo(checkout: Path, db: Path, device: str, most_seconds: float = float("inf")) -> Figures:
    """The headless demo is one process, so the kernel's account of that process covers all of it."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(checkout / ".ci" / "packages"), str(checkout)]),
            "XDG_CACHE_HOME": cache,
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        }
        command = [MULTIMON, "demo", "--headless", "--json", "--db", str(db), "--device", device]
        started, first, is_stopped = time.perf_counter(), None, False
        demo = subprocess.Popen(command, env=environment, stdout=output)
        while not (ended := os.wait4(demo.pid, os.WNOHANG))[0]:
            if first is None and has_a_pair(db):
                first = time.perf_counter() - started
            if is_stopped := time.perf_counter() - started > most_seconds:
                os.kill(demo.pid, signal.SIGKILL)
            time.sleep(POLL_SECONDS)
        seconds, (_, status, usage) = time.perf_counter() - started, ended
        demo.returncode = os.waitstatus_to_exitcode(status)
        if demo.returncode and not is_stopped:
            sys.exit(f"The demo of {checkout} ended with status {demo.returncode}.")
        output.seek(0)
        outcome = "" if demo.returncode else outcome_of(json.load(output))
    return Figures(first, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_UNIT / 1e9, outcome)


def baseline_figures(arguments: argparse.Namespace, db: Path) -> Figures:
    if (saved := arguments.saved) and saved.exists():
        print(f"The baseline's figures are those of an earlier run, from {saved}.")
        return Figures(**json.loads(saved.read_text()))
    figures = run_demo(arguments.baseline.resolve(), db, arguments.device, arguments.baseline_seconds)
    if saved:
        saved.write_text(json.dumps(asdict(figures)))
    return figures


def compared(figures: Figures, baseline: Figures) -> str:
    """A baseline that was stopped gives only bounds."""
    first = (figures.first_pair_seconds or figures.seconds) / (baseline.first_pair_seconds or baseline.seconds)
    parts = [f"{'' if baseline.first_pair_seconds else 'under '}{first:.2f} of the time to the first pair"]
    if baseline.outcome:
        parts += [
            f"{figures.seconds / baseline.seconds:.2f} of the time",
            f"{figures.cpu_seconds / baseline.cpu_seconds:.2f} of the CPU time",
            f"{figures.peak_gb / baseline.peak_gb:.2f} of the memory",
        ]
    else:
        parts.append(f"under {figures.seconds / baseline.seconds:.2f} of the time")
    return ", ".join(parts)


def score_latency(multimon: Multimon, text: str) -> float:
    started = time.perf_counter()
    job_id = multimon.score([[f"{text} left.", f"{text} right."]], detach=True)["job"]
    while queue.find_job(multimon.store, job_id).state in jobs.ACTIVE:
        time.sleep(0.01)
    assert queue.find_job(multimon.store, job_id).state == jobs.State.DONE
    return time.perf_counter() - started


def report_latency(db: Path, device: str) -> None:
    with Multimon("demo", db, device=device) as multimon:
        cold = score_latency(multimon, "A van turns")
        idle = [score_latency(multimon, f"Van {number} turns") for number in range(10)]
        job_id = multimon.generate(llm="local", source="llm", count=0, detach=True)["job"]
        while not queue.find_job(multimon.store, job_id).checkpoint:
            time.sleep(0.2)
        busy = []
        for number in range(10):
            time.sleep(1)
            busy.append(score_latency(multimon, f"Bus {number} turns"))
        for pid_file in Path(f"{db}-run").glob("worker-*.pid"):
            psutil.Process(int(pid_file.read_text())).kill()
    print(f"scoring a typed pair: {cold:.1f} s on a cold worker")
    for name, times in (("a warm, idle one", idle), ("one that is running the language model", busy)):
        print(f"  {statistics.median(times):.2f} s (worst of 10: {max(times):.2f} s) on {name}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--baseline", type=Path, help="another checkout, such as the last release")
    options.add_argument("--baseline-seconds", type=float, default=float("inf"), help="when to stop the baseline")
    options.add_argument("--saved", type=Path, help="a file that keeps the baseline's figures for later runs")
    options.add_argument("--baseline-only", action="store_true", help="leave out this checkout's demo")
    after = options.add_mutually_exclusive_group()
    after.add_argument("--db", type=Path, help="a new database, kept as the demo leaves it")
    after.add_argument("--latency", action="store_true", help="also time the scoring of typed pairs")
    arguments = options.parse_args()
    if arguments.db and arguments.db.exists():
        options.error(f"{arguments.db} exists, and its stored replies would shorten the demo")
    describe_hardware(arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        baseline = None
        if arguments.baseline:
            baseline = baseline_figures(arguments, Path(folder, "baseline.db"))
            print(f"baseline:      {baseline}", flush=True)
        if arguments.baseline_only:
            return
        db = arguments.db.resolve() if arguments.db else Path(folder, "demo.db")
        figures = run_demo(THIS_CHECKOUT, db, arguments.device)
        print(f"this checkout: {figures}")
        if baseline:
            print(f"against the baseline: {compared(figures, baseline)}")
        if arguments.latency:
            report_latency(db, arguments.device)


if __name__ == "__main__":
    main()
