"""Whether hnswlib runs on this processor.

Unless it is told otherwise, it is compiled for the machine that installs it. On an older one that shares the
environment it dies of an illegal instruction, which no handler can catch. So it is tried in a process of its own.
"""

import signal
import subprocess
import sys
from functools import cache

# It has a kernel for each remainder of a vector's length.
_TRIAL = """
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import hnswlib, numpy
for width in (3, 7, 12, 19, 64):
    rows = numpy.random.default_rng(0).random((64, width), dtype=numpy.float32)
    index = hnswlib.Index(space="ip", dim=width)
    index.init_index(1)
    index.resize_index(len(rows))
    index.add_items(rows)
    index.knn_query(rows, k=1)
"""
UNFIT = (
    "hnswlib was compiled for a newer processor, and would crash on this one.\nBuild it for any: "
    "HNSWLIB_NO_NATIVE=1 pip install --force-reinstall --no-deps --no-cache-dir hnswlib"
)


@cache
def hnswlib_runs() -> bool:
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], stdin=subprocess.DEVNULL, capture_output=True)
    return trial.returncode != -signal.SIGILL
