"""What the benchmarks share: their data, a clock, and a line that names the hardware."""

import argparse
import os
import platform
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")
MULTIMON = str(Path(sys.executable).with_name("multimon"))


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    result.add_argument("--data", type=Path, default=default, help="the folder of public data sets")
    result.add_argument("--device", default="auto")
    return result


def describe_hardware(device: object = "cpu") -> None:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    print(f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores; device {device}")


def fastest(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The best time of several, with the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result
