"""Keeping Python's collector of cycles out of work that makes millions of small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 200_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """At its usual pace it goes through all of PyTorch's and transformers' objects again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _NEW_OBJECTS), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
