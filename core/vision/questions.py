"""Putting questions about images to a vision-language model. Nothing is answered twice in a session."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from multimon_core.jobs.replies import Asking
from multimon_core.jobs.work import Work
from multimon_core.models.interfaces import Question, VisionLanguageModel
from multimon_core.store.images import StoredImage
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template
from multimon_core.vision.intake import check_unchanged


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

    def short_limit(self, few: int) -> int:
        """The token limit for a word or a letter: only a `few` tokens at first, if the model is slow."""
        return self._work.replies.short_limit(self.model.slow, few)

    def ask(self, purpose: str, queries: Sequence[Query], limit: int, stage: str = "") -> list[Reply | None]:
        replies = dict(self.stream(purpose, queries, limit, stage))
        return [replies[position] for position in range(len(queries))]

    def stream(
        self, purpose: str, queries: Sequence[Query], limit: int, stage: str = "", most_tokens: int | None = None
    ) -> Iterator[tuple[int, Reply | None]]:
        """Each query's position with its reply, which is stored by then, or with None if it got no answer.

        `limit` is the most tokens that a reply gets at first.
        """
        work, model = self._work, self.model
        if queries:
            work.record_model(self._role, model)
        check_unchanged(work, {image for query in queries for image in query.images})
        keys, questions, logged = [], [], []
        for text, images in queries:
            keys.append(digest(model.name, model.revision, text, [image.content for image in images], limit))
            questions.append(Question(text, [image.picture for image in images]))
            # The list of calls shows an image by its name.
            lines = [*(image.picture.name for image in images), text]
            logged.append(Request([{"role": "user", "content": "\n".join(lines)}], limit))

        def send(limits: dict[int, int]) -> Iterator[tuple[int, Reply]]:
            for tokens in sorted(set(limits.values())):
                positions = [position for position in limits if limits[position] == tokens]
                for index, reply in model.answer([questions[at] for at in positions], tokens, work.progress):
                    yield positions[index], reply

        asking = Asking(model, purpose, keys, logged, send, most_tokens or work.settings.most_reply_tokens, model.slow)
        for position, reply in work.replies.stream(asking, stage):
            yield position, reply if reply.is_answer else None
