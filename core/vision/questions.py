"""Putting questions about images to a vision-language model. Nothing is asked twice in a session."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from multimon_core.jobs.work import Work
from multimon_core.models.interfaces import Question, VisionLanguageModel
from multimon_core.store.images import StoredImage
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template


class Query(NamedTuple):
    text: str
    images: Sequence[StoredImage]


class VisualQA:
    def __init__(self, work: Work, model: VisionLanguageModel, role: str) -> None:
        """`role` is what the manifest calls the model."""
        self._work, self.model, self._role = work, model, role
        self._templates: dict[str, Template] = {}

    @classmethod
    def under_test(cls, work: Work) -> "VisualQA":
        return cls(work, work.models.vlm(under_test=True), "model under test")

    @classmethod
    def helper(cls, work: Work) -> "VisualQA":
        return cls(work, work.models.vlm(under_test=False), "vision-language model")

    def prompt(self, name: str, **values: object) -> str:
        if name not in self._templates:
            self._templates[name] = self._work.template(name)
            self._work.session.record("prompt", name=name, sha256=self._templates[name].sha256)
        return "\n".join(message["content"] for message in self._templates[name].fill(**values))

    def ask(self, purpose: str, queries: Sequence[Query], max_tokens: int, stage: str = "") -> list[Reply]:
        replies = dict(self.stream(purpose, queries, max_tokens, stage))
        return [replies[position] for position in range(len(queries))]

    def stream(
        self, purpose: str, queries: Sequence[Query], max_tokens: int, stage: str = ""
    ) -> Iterator[tuple[int, Reply]]:
        """Each query's position with its reply, which is stored by then."""
        work, model = self._work, self.model
        work.record_model(self._role, model)
        keys, questions, logged = [], [], []
        for text, images in queries:
            keys.append(digest(model.name, model.revision, text, [image.content for image in images], max_tokens))
            questions.append(Question(text, [image.picture for image in images]))
            # The list of calls shows an image by its name.
            lines = [*(image.picture.name for image in images), text]
            logged.append(Request([{"role": "user", "content": "\n".join(lines)}], max_tokens))

        def send(positions: list[int]) -> Iterator[tuple[int, Reply]]:
            return model.answer([questions[position] for position in positions], max_tokens, work.progress)

        return work.replies.stream(model, purpose, keys, logged, send, stage)
