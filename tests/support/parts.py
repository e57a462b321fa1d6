"""Tasks for helper processes, which import them by their names."""

import os
import sys
import time
from pathlib import Path


def meet(folder, count, items):
    """Waits until so many processes have come here, and says which this one is."""
    Path(folder, str(os.getpid())).touch()
    deadline = time.monotonic() + 120
    while len(os.listdir(folder)) < count and time.monotonic() < deadline:
        time.sleep(0.01)
    return [(item, os.getpid()) for item in items]


def fail_in_a_helper(folder, caller, how, items):
    meet(folder, 2, [])
    if os.getpid() != caller:
        if how == "dies":
            os._exit(1)
        if how == "stalls":
            sys.stdin.read()
        raise MemoryError
    return list(items)


def chatter(folder, items):
    print("not an answer", flush=True)
    return meet(folder, 2, items)
