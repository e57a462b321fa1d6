"""What the tools may expect of a model, whichever provider opened it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.progress import Progress
from multimon_core.text.chat import Reply, Request


class Model(Protocol):
    name: str

    @property
    def revision(self) -> str:
        """Changes when the weights do, or how much the model thinks. Of a server's weights only its address tells."""


class LanguageModel(Model, Protocol):
    # A strong model is given open tasks; a small one gets examples and one narrow task at a time.
    strong: bool

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        """Each reply as soon as it is whole, with its request's position."""


class Question(NamedTuple):
    text: str
    pictures: Sequence[Picture]


@runtime_checkable
class VisionLanguageModel(Model, Protocol):
    # Whether it writes so slowly that it should be asked for short answers.
    slow: bool

    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> Iterator[tuple[int, Reply]]:
        """Each reply as soon as it is whole, with its question's position."""


class ModelUnderTest(Model, Protocol):
    # How many new images a round can ask about while the analyst waits.
    per_round: int

    def predict(self, pictures: Sequence[Picture], progress: Progress, /) -> Iterator[Sequence[Output]]:
        """The outputs in the order of the pictures, a batch at a time."""
