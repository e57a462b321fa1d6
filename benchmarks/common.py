"""What the benchmarks share: their data, a clock, and a line that names the hardware."""

import argparse
import gzip
import os
import platform
import random
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from multimon_core.data import SAMPLE_CAPTIONS

Result = TypeVar("Result")
MULTIMON = str(Path(sys.executable).with_name("multimon"))


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    result.add_argument("--data", type=Path, default=default, help="the folder of public data sets")
    result.add_argument("--device", default="auto")
    return result


def with_synthetic(description: str | None) -> argparse.ArgumentParser:
    result = parser(description)
    result.add_argument("--synthetic", action="store_true", help="seeded input, for a machine without the data")
    return result


def captions(arguments: argparse.Namespace) -> list[str]:
    """Flickr30k's distinct captions or, with --synthetic, halves of the bundled ones joined at random."""
    if not arguments.synthetic:
        lines = gzip.decompress((arguments.data / "flickr30k/train-145k.txt.gz").read_bytes()).decode().splitlines()
        return list(dict.fromkeys(lines))
    rng, bundled = random.Random(0), [text.split() for text in SAMPLE_CAPTIONS.read_text().splitlines()]
    return list(dict.fromkeys(" ".join(rng.choice(bundled)[:6] + rng.choice(bundled)[3:]) for _ in range(145_000)))


def describe_hardware(device: object = "cpu") -> None:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    if str(device).startswith("cuda"):
        import torch

        device = f"{device} ({torch.cuda.get_device_name(device)}, PyTorch {torch.__version__})"
    print(f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores; device {device}")


def fastest(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The best time of several, with the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result
