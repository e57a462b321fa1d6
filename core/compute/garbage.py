"""Keeping Python's collector of cycles out of work that makes millions of small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Between two collections: new objects, and then collections of the next younger generation.
_THRESHOLDS = 200_000, 10, 50


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """At its usual pace it goes through all of PyTorch's and transformers' objects again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(*_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
