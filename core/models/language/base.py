"""What every language model offers."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from multimon_core.progress import Progress
from multimon_core.text.chat import Reply, Request


class LanguageModel(Protocol):
    name: str
    revision: str
    # A strong model is given open tasks; a small one gets examples and one narrow task at a time.
    strong: bool

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        """Each reply as soon as it is whole, with its request's position. Ticks often while it waits."""
        ...
