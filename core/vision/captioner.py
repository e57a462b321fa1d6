"""A vision-language model that is asked one question about every image."""

from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.store.images import StoredImage, known_outputs, save_outputs
from multimon_core.text.answers import answer_in
from multimon_core.text.strings import digest
from multimon_core.text.words import word_count
from multimon_core.vision.questions import Query, VisualQA

# Fewer words than this cannot fill the 60 tokens after which an unchecked caption was stopped.
_SURELY_WHOLE_WORDS = 25


class Captioner:
    def __init__(self, work: Work, vqa: VisualQA, question: str, tokens: int) -> None:
        """`tokens` are those that a caption gets at first."""
        self._work, self._vqa, self._question, self._tokens = work, vqa, question, tokens
        vlm = vqa.model
        self.name, self.revision = vlm.name, digest(vlm.revision, question)
        self.per_round = 10 if vlm.slow else 40
        # A database may hold outputs that were stored whether they were answers or not.
        self._key, self._unchecked_key = digest(self.name, self.revision, "answers"), digest(self.name, self.revision)

    @classmethod
    def under_test(cls, work: Work) -> "Captioner":
        return cls(work, VisualQA.under_test(work), work.settings.question, work.settings.caption_tokens)

    def known(self, contents: Sequence[str]) -> dict[str, Output]:
        """The stored captions of these images, by content."""
        store = self._work.session.store
        unchecked = known_outputs(store, self._unchecked_key, contents)
        cleaned = {content: output._replace(text=answer_in(output.text)) for content, output in unchecked.items()}
        whole = {content: output for content, output in cleaned.items() if _looks_whole(output.text)}
        return whole | known_outputs(store, self._key, contents)

    def caption(self, images: Sequence[StoredImage], stage: str) -> dict[str, Output]:
        """By content. An image that got no answer is left out."""
        work, found = self._work, dict[str, Output]()
        queries = [Query(self._question, [image]) for image in images]
        for position, reply in self._vqa.stream("caption", queries, self._tokens, stage):
            if reply:
                fresh = {images[position].content: Output(reply.answer, reply.confidence)}
                save_outputs(work.session.store, self._key, fresh)
                found |= fresh
        return found


def _looks_whole(caption: str) -> bool:
    return bool(caption) and (caption.endswith((".", "!", "。", "।")) or word_count(caption) < _SURELY_WHOLE_WORDS)
