"""Models that answer in words about images: local ones, and those on a compatible server."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import torch
import transformers

from multimon_core.compute.devices import writing_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.errors import InputError
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture, encoded
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import load_weights, loading, pinned, revision_of
from multimon_core.models.vision.base import open_all
from multimon_core.models.vision.image_memory import remember_images
from multimon_core.progress import Progress
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest, storable

_LONGEST_SIDE_SENT = 1536
_CAPTION_TOKENS = 60
_REQUESTS_HELD = 8
# A reply, and the geometric mean of its tokens' probabilities where that is known.
Answer = tuple[Reply, float | None]
# A text, and the images that it is about, if any.
Question = tuple[str, Sequence[Picture]]


class VisionLanguageModel(Protocol):
    name: str
    revision: str
    slow: bool

    def answer(
        self, questions: Sequence[Question], max_tokens: int, progress: Progress
    ) -> Iterator[tuple[int, Answer]]:
        """Each as it arrives, with its question's position."""
        ...


class LocalVLM:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self._device, self.slow = name, device, device.type == "cpu"
        self._batcher = Batcher(device, on_cpu=1, on_gpu=8)
        self._model: Any = None
        with loading("vision-language model", name):
            self.revision = revision_of(name)

    def answer(
        self, questions: Sequence[Question], max_tokens: int, progress: Progress
    ) -> Iterator[tuple[int, Answer]]:
        if self._model is None:
            with loading("vision-language model", self.name):
                self._processor = transformers.AutoProcessor.from_pretrained(self.name, **pinned(self.name))
                self._processor.tokenizer.padding_side = "left"
                model_class, dtype = transformers.AutoModelForImageTextToText, writing_dtype(self._device)
                self._model = load_weights(model_class, self.name, self._device, dtype)
                speed_up(self._model)
                remember_images(self._model)
        for place, answers in self._batcher.run(lambda batch: self._write(batch, max_tokens), questions):
            yield from enumerate(answers, place.start)
            progress.tick()

    def _write(self, questions: Sequence[Question], max_tokens: int) -> list[Answer]:
        images = [open_all(group) for _, group in questions]
        if any(images) and not all(images):
            return [answer for question in questions for answer in self._write([question], max_tokens)]
        # Some models cut every image into 17 enlarged tiles. On a CPU that takes a minute an image.
        splits = self.slow and hasattr(self._processor.image_processor, "do_image_splitting")
        options = {"return_tensors": "pt"} | ({"do_image_splitting": False} if splits else {})
        if chat := bool(getattr(self._processor, "chat_template", None)):
            turns = (
                [*[{"type": "image"}] * len(group), {"type": "text", "text": self._plain(text)}]
                for text, group in questions
            )
            prompts = [
                self._processor.apply_chat_template([{"role": "user", "content": turn}], add_generation_prompt=True)
                for turn in turns
            ]
            inputs = self._processor(text=prompts, images=images if any(images) else None, padding=True, **options)
        elif not all(images):
            raise InputError(f"{self.name} only captions images. Choose a model that answers questions.")
        else:
            inputs = self._processor(images=[group[0] for group in images], **options)
        written = self._model.generate(
            **inputs.to(self._device, self._model.dtype),
            max_new_tokens=max_tokens,
            do_sample=False,
            num_beams=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        tokens = written.sequences[:, -len(written.logits) :]
        likelihoods = torch.stack(written.logits, 1).float().log_softmax(-1).gather(2, tokens[..., None])[..., 0]
        special = torch.isin(tokens, torch.tensor(self._processor.tokenizer.all_special_ids, device=tokens.device))
        answers: list[Answer] = []
        for row, scores, skipped in zip(tokens, likelihoods, special, strict=True):
            text = storable(self._processor.decode(row, skip_special_tokens=True)).strip()
            prompt_tokens = inputs["input_ids"].shape[1] if chat else 0
            reply = Reply(text, prompt_tokens, int((~skipped).sum()), not skipped[-1])
            answers.append((reply, float(scores[~skipped].mean().exp()) if text else None))
        return answers

    def _plain(self, text: str) -> str:
        """A question that spelled out a special token, such as <image>, would be taken for it."""
        for token in self._processor.tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[:1]} {token[1:]}")
        return text


class RemoteVLM:
    slow = False

    def __init__(self, model: str, url: str, deadline: float, role: str) -> None:
        from multimon_core.models.language.remote import RemoteModel

        self._server = RemoteModel(model, url, deadline, role)
        self.name, self.revision = self._server.name, self._server.revision

    def answer(
        self, questions: Sequence[Question], max_tokens: int, progress: Progress
    ) -> Iterator[tuple[int, Answer]]:
        for start in range(0, len(questions), _REQUESTS_HELD):
            requests = [_request(*question, max_tokens) for question in questions[start : start + _REQUESTS_HELD]]
            for position, reply in self._server.complete(requests, progress):
                yield start + position, (reply, None)


def _request(question: str, pictures: Sequence[Picture], max_tokens: int) -> Request:
    sent = (base64.b64encode(encoded(image, "JPEG", _LONGEST_SIDE_SENT)).decode() for image in open_all(pictures))
    parts = [{"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}} for data in sent]
    content: Any = [*parts, {"type": "text", "text": question}]
    return Request([{"role": "user", "content": content}], max_tokens)


class Captioner:
    """A vlm as a model under test."""

    def __init__(self, vlm: VisionLanguageModel, question: str) -> None:
        self._vlm, self._question = vlm, question
        self.name, self.revision = vlm.name, digest(vlm.revision, question)
        self.per_round = 10 if vlm.slow else 40

    def predict(self, pictures: Sequence[Picture], progress: Progress) -> Iterator[list[Output]]:
        questions = [(self._question, [picture]) for picture in pictures]
        arrived, given = {}, 0
        for position, (reply, confidence) in self._vlm.answer(questions, _CAPTION_TOKENS, progress):
            arrived[position] = Output(reply.answer, confidence)
            while given in arrived:
                yield [arrived.pop(given)]
                given += 1
