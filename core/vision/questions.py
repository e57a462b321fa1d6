"""Putting questions about images to a vision-language model. Nothing is asked twice in a session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from multimon_core.jobs.work import Work
from multimon_core.store import calls
from multimon_core.store.images import StoredImage
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template


class Query(NamedTuple):
    text: str
    images: Sequence[StoredImage]


class VisualQA:
    def __init__(self, work: Work, role: str) -> None:
        """`role` is the setting that names the model: `model` for the one under test, or `vlm` for a helper."""
        self._work, self._role = work, "model under test" if role == "model" else "vision-language model"
        self.model = work.models.vlm(role)
        self._templates: dict[str, Template] = {}

    @classmethod
    def under_test(cls, work: Work) -> "VisualQA":
        return cls(work, "model")

    @classmethod
    def helper(cls, work: Work) -> "VisualQA":
        return cls(work, "vlm")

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
        work, vlm = self._work, self.model
        missing: defaultdict[str, list[int]] = defaultdict(list)
        done = 0
        for position, (text, images) in enumerate(queries):
            key = digest(vlm.name, vlm.revision, text, [image.content for image in images], max_tokens)
            if reply := calls.stored_reply(work.session, key):
                done += 1
                yield position, reply
            else:
                missing[key].append(position)
        work.record_model(self._role, vlm)
        if not missing:
            return
        progress = work.progress if stage else work.background
        progress.update(stage, done, len(queries))
        asked = [(queries[at].text, [image.picture for image in queries[at].images]) for at, *_ in missing.values()]
        waiting = list(missing.items())
        for number, (reply, _) in vlm.answer(asked, max_tokens, work.progress):
            (key, positions), (text, pictures) = waiting[number], asked[number]
            shown = Request([{"role": "user", "content": "\n".join([*(p.name for p in pictures), text])}], max_tokens)
            calls.save_call(work.session, work.job_id, key, vlm.name, purpose, shown, reply)
            yield from ((position, reply) for position in positions)
            done += len(positions)
            progress.update(stage, done, len(queries))
