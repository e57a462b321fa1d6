"""The demo's time and peak memory from a cold start: models on disk, no vector cached.

With --baseline, another checkout's demo is measured in the same way. With --latency, so is the time that a worker
takes to score a new pair.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from common import MULTIMON, describe_hardware, parser
from huggingface_hub import constants

from multimon_core.api import Multimon
from multimon_core.jobs import queue
from multimon_core.store import jobs

THIS_CHECKOUT = Path(__file__).resolve().parents[1]
# The unit of `ru_maxrss`, in bytes.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Figures:
    seconds: float
    cpu_seconds: float
    peak_gb: float
    pairs: int
    failures: int

    def __str__(self) -> str:
        return (
            f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU, a peak of {self.peak_gb:.2f} GB; "
            f"{self.failures} failures among {self.pairs} pairs"
        )


def run_demo(checkout: Path, db: Path, device: str) -> Figures:
    """The headless demo is one process, so the kernel's account of that process covers all of it."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(checkout / ".ci" / "packages"), str(checkout)]),
            "XDG_CACHE_HOME": cache,
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        }
        command = [MULTIMON, "demo", "--headless", "--json", "--db", str(db), "--device", device]
        started = time.perf_counter()
        demo = subprocess.Popen(command, env=environment, stdout=output)
        _, status, usage = os.wait4(demo.pid, 0)
        seconds = time.perf_counter() - started
        demo.returncode = os.waitstatus_to_exitcode(status)
        if demo.returncode:
            sys.exit(f"The demo of {checkout} ended with status {demo.returncode}.")
        output.seek(0)
        pairs = json.load(output)["pairs"]
    return Figures(
        seconds=seconds,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        peak_gb=usage.ru_maxrss * RSS_UNIT / 1e9,
        pairs=len(pairs),
        failures=sum(pair["is_failure"] for pair in pairs),
    )


def baseline_figures(checkout: Path, saved: Path | None, db: Path, device: str) -> Figures:
    if saved and saved.exists():
        print(f"The baseline's figures are those of an earlier run, from {saved}.")
        return Figures(**json.loads(saved.read_text()))
    figures = run_demo(checkout, db, device)
    if saved:
        saved.write_text(json.dumps(asdict(figures)))
    return figures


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
        job_id = multimon.generate(source="llm", count=0, detach=True)["job"]
        while not queue.find_job(multimon.store, job_id).checkpoint:
            time.sleep(0.2)
        busy = []
        for number in range(10):
            time.sleep(1)
            busy.append(score_latency(multimon, f"Bus {number} turns"))
        psutil.Process(int(multimon.store.lock_path("worker").with_suffix(".pid").read_text())).kill()
    print(f"scoring a typed pair: {cold:.1f} s on a cold worker")
    for name, times in (("a warm, idle one", idle), ("one that is running the language model", busy)):
        print(f"  {statistics.median(times):.2f} s (worst of 10: {max(times):.2f} s) on {name}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--baseline", type=Path, help="another checkout, such as the last release")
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
            checkout = arguments.baseline.resolve()
            baseline = baseline_figures(checkout, arguments.saved, Path(folder, "baseline.db"), arguments.device)
            print(f"baseline:      {baseline}", flush=True)
        if arguments.baseline_only:
            return
        db = arguments.db or Path(folder, "demo.db")
        figures = run_demo(THIS_CHECKOUT, db, arguments.device)
        print(f"this checkout: {figures}")
        if baseline:
            print(
                f"against the baseline: {figures.seconds / baseline.seconds:.2f} of the time, "
                f"{figures.cpu_seconds / baseline.cpu_seconds:.2f} of the CPU time, "
                f"{figures.peak_gb / baseline.peak_gb:.2f} of the memory"
            )
        if arguments.latency:
            report_latency(db, arguments.device)


if __name__ == "__main__":
    main()
