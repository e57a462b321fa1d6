"""The demo from a cold start: models on disk, no vector cached.

Also how long a warm worker takes to score a new pair.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from common import MULTIMON, describe_hardware, parser
from huggingface_hub import constants

from multimon_core.api import Multimon
from multimon_core.jobs import queue
from multimon_core.store import jobs


def score_latency(multimon: Multimon, text: str) -> float:
    started = time.perf_counter()
    job_id = multimon.score([[f"{text} left.", f"{text} right."]], detach=True)["job"]
    while queue.find_job(multimon.store, job_id).state in jobs.ACTIVE:
        time.sleep(0.01)
    assert queue.find_job(multimon.store, job_id).state == jobs.State.DONE
    return time.perf_counter() - started


def main() -> None:
    arguments = parser(__doc__).parse_args()
    describe_hardware(arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CACHE_HOME=folder, HF_HUB_CACHE=constants.HF_HUB_CACHE)
        db, started, first = Path(folder, "b.db"), time.perf_counter(), 0.0
        with Multimon("demo", db, device=arguments.device) as multimon:
            with subprocess.Popen([MULTIMON, "demo", "--headless", "--db", db, "--device", arguments.device]) as demo:
                while demo.poll() is None:
                    first = first or (time.perf_counter() - started) * bool(multimon.pairs(limit=1))
                    time.sleep(0.5)
            failures = len(multimon.pairs("show:failures"))
            print(
                f"first pairs after {first:.0f} s; "
                f"done after {time.perf_counter() - started:.0f} s with {failures} failures"
            )

            cold = score_latency(multimon, "A van turns")
            idle = [score_latency(multimon, f"Van {number} turns") for number in range(10)]
            job_id = multimon.generate(source="llm", count=0, detach=True)["job"]
            while not queue.find_job(multimon.store, job_id).checkpoint:
                time.sleep(0.2)
            busy = [time.sleep(1) or score_latency(multimon, f"Bus {number} turns") for number in range(10)]
            psutil.Process(int(multimon.store.lock_path("worker").with_suffix(".pid").read_text())).kill()
        print(f"scoring a typed pair: {cold:.1f} s on a cold worker")
        for name, times in (("a warm, idle one", idle), ("one that is running the language model", busy)):
            print(f"  {statistics.median(times):.2f} s (worst of 10: {max(times):.2f} s) on {name}")


if __name__ == "__main__":
    main()
