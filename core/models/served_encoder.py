"""An encoder behind an embeddings endpoint, as the text and image encoders that every tool takes."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, TypeVar

import torch

from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.embeddings_api import EmbeddingsApi, TakesNoImages, word_ends
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
from multimon_core.models.encoders.tokenizing import Tokens
from multimon_core.models.fingerprint import Fingerprint
from multimon_core.models.server import Server
from multimon_core.progress import SILENT, Progress

Item = TypeVar("Item")
# A round is what is lost if the job stops. It grows for as long as it takes less than this.
_ROUND_SECONDS = 4.0
_FIRST_TEXTS, _FIRST_IMAGES, _LARGEST_ROUND = 256, 32, 8192
# A text of so many bytes is taken to fit any encoder's context. SigLIP's is the shortest, with 64 tokens.
_SHORT_TEXT = 120
_CPU = torch.device("cpu")


class ServedModel:
    """Opened once for each job, since the model behind the name may have changed since the last."""

    def __init__(self, name: ModelName, server: Server, progress: Progress) -> None:
        self.name = name
        self.api = EmbeddingsApi(name.model, server)
        self.fingerprint = Fingerprint(name.model, self.api, progress)

    def in_rounds(
        self,
        ask: Callable[[Sequence[Item], Progress], Vectors],
        is_unchanged: Callable[[Progress], bool],
        items: Sequence[Item],
        size: int,
        progress: Progress,
    ) -> Iterator[Sequence[Vectors]]:
        """No vector is given out, and so none is cached, until the model is seen to be the same after it."""
        start = 0
        while some := items[start : start + size]:
            began, vectors = time.monotonic(), ask(some, progress)
            if not is_unchanged(progress):
                raise ModelError(
                    f"The model behind {self.name} has changed during this job, or gives one input varying vectors.\n"
                    "Old and new results must not mix. Run the command again once the server has settled."
                )
            start += len(some)
            if time.monotonic() - began < _ROUND_SECONDS:
                size = min(2 * size, _LARGEST_ROUND)
            yield list(vectors)


class _WithoutWeights:
    _served: ServedModel

    def is_revision(self, revision: str, fingerprint: Vectors | None) -> bool:
        """On another machine, or with an emptied cache, a noisy server's model gets another revision."""
        own = self._served.fingerprint
        return revision == own.revision or (fingerprint is not None and own.are_same(fingerprint, own.vectors))

    def load(self) -> None:
        """The server holds the weights."""

    def _load(self) -> NoReturn:
        raise AssertionError("only the server has weights")

    def _prepare(self, items: Sequence[Any], /) -> NoReturn:
        raise AssertionError("only the server takes batches")

    def _forward(self, inputs: Any) -> NoReturn:
        raise AssertionError("only the server takes batches")


class ServedTextEncoder(_WithoutWeights, TextEncoder):
    def __init__(self, served: ServedModel) -> None:
        super().__init__(served.name.text, served.fingerprint.revision, _CPU, cpu_batch=1)
        self._served, self.fingerprint = served, served.fingerprint.vectors
        self.dimension, self.design = self.fingerprint.shape[1], f"served {served.name.model}"

    def predict(self, items: Sequence[str], progress: Progress = SILENT) -> Iterator[Sequence[Vectors]]:
        served = self._served
        return served.in_rounds(served.api.texts, served.fingerprint.holds_for_texts, items, _FIRST_TEXTS, progress)

    def predict_batch(self, items: Sequence[str]) -> Sequence[Vectors]:
        return [vector for vectors in self.predict(items) for vector in vectors]

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """The server's tokens are unknown. The bytes of as much of a text as reaches its vector stand for them."""
        return [Tokens(tuple((read := self._part_read(text)).encode()), read != text) for text in texts]

    def _part_read(self, text: str) -> str:
        """A server may cut a text without saying so. Its shortest opening with the same vector tells."""

        def is_enough(end: int) -> bool:
            whole, opening = embed(self, [text, text[:end]])
            return self._served.fingerprint.are_same(whole[None], opening[None])

        ends = word_ends(text)[:-1] if len(text.encode()) > _SHORT_TEXT else []
        if not ends or not is_enough(ends[-1]):
            return text
        return text[: ends[bisect_left(ends, True, key=is_enough)]]


class ServedImageEncoder(_WithoutWeights, ImageEncoder):
    def __init__(self, served: ServedModel) -> None:
        if isinstance(failure := served.fingerprint.image_failure, TakesNoImages):
            raise TakesNoImages(
                f"{served.name} takes no images: {failure}.\n"
                "Photos need a server that takes them in `messages`, as vLLM does, or a local encoder."
            )
        if failure:
            raise failure
        super().__init__(served.name.text, served.fingerprint.revision, _CPU)
        self._served, self.dimension = served, served.fingerprint.vectors.shape[1]

    def predict(self, items: Sequence[Picture], progress: Progress = SILENT) -> Iterator[Sequence[Vectors]]:
        served = self._served
        return served.in_rounds(served.api.images, served.fingerprint.holds_for_images, items, _FIRST_IMAGES, progress)
