"""Vision-language models, which answer in words about images, run in this process by transformers."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import wraps
from typing import Any

import torch
import transformers

from multimon_core.compute.devices import fits_7b_model, writing_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import ModelName
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError
from multimon_core.media.pictures import open_all
from multimon_core.models.batching import Batcher
from multimon_core.models.interfaces import Question
from multimon_core.models.language.transcripts import Transcriber, revision_with
from multimon_core.models.loading import load_config, load_weights, pinned, revision_of
from multimon_core.models.local_weights import LocalWeights, finite
from multimon_core.progress import Progress
from multimon_core.text.chat import Reply
from multimon_core.text.strings import storable

_MOST_FEATURE_BYTES = 1 << 28
# These pass their language model nothing of an image but its projected features.
_FAMILIES = ("idefics3", "smolvlm")
SMALL_VLM, _LARGE_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct", "Qwen/Qwen2.5-VL-7B-Instruct"


def _remember_images(model: Any) -> None:
    """Encode each image once, since that costs far more than a short question about it."""
    if model.config.model_type not in _FAMILIES:
        return
    compute = model.model.get_image_features
    held: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()

    @wraps(compute)
    def features(*arguments: Any, **options: Any) -> Any:
        key = hashlib.blake2b()
        for value in (*arguments, *options.values()):
            if isinstance(value, torch.Tensor):
                key.update(value.cpu().contiguous().view(torch.uint8).numpy().data)
            key.update(repr(getattr(value, "shape", value)).encode())
        if key.digest() not in held:
            result = compute(*arguments, **options)
            small = type(result)(pooler_output=result.pooler_output)
            held[key.digest()] = small, sum(part.nbytes for part in result.pooler_output)
            while len(held) > 1 and sum(size for _, size in held.values()) > _MOST_FEATURE_BYTES:
                held.popitem(last=False)
        held.move_to_end(key.digest())
        return held[key.digest()][0]

    model.model.get_image_features = features


def default_vlm(device: torch.device) -> str:
    return _LARGE_VLM if fits_7b_model(device) else SMALL_VLM


class LocalVLM(LocalWeights):
    """Its weights wait until a question is put to it."""

    role = "vision-language model"

    def __init__(self, name: ModelName, device: torch.device, precision: Precision = Precision.AUTO) -> None:
        super().__init__(name.model, device, writing_dtype(device), precision)
        self._weights, self.thinking = precision.mark(revision_of(name.model)), False
        self.slow = device.type == "cpu"
        self._batcher = Batcher(device, on_cpu=1, on_gpu=8)
        if type(load_config(self.name)) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise InputError(
                f"{self.name} does not answer in words. Choose a vision-language model, such as {SMALL_VLM}."
            )

    @property
    def revision(self) -> str:
        return revision_with(self._weights, self.thinking)

    def _load(self) -> Any:
        self._processor = transformers.AutoProcessor.from_pretrained(self.name, **pinned(self.name))
        self._processor.tokenizer.padding_side = "left"
        self._transcriber = Transcriber(self._processor.tokenizer)
        model = speed_up(load_weights(transformers.AutoModelForImageTextToText, self.name, self.device, self.dtype))
        _remember_images(model)
        return model

    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> Iterator[tuple[int, Reply]]:
        def write(batch: Sequence[Question]) -> list[Reply]:
            with self.in_use():
                return self._without_overflow(self._write, batch, max_tokens)

        for position, reply in enumerate(self._noting_overflow(self._batcher.run(write, questions), progress)):
            yield position, reply
            progress.tick()

    def _write(self, questions: Sequence[Question], max_tokens: int) -> list[Reply]:
        images = [open_all(group) for _, group in questions]
        if any(images) and not all(images):
            return [reply for question in questions for reply in self._write([question], max_tokens)]
        # Some models cut every image into 17 enlarged tiles. On a CPU that takes a minute an image.
        splits = self.slow and hasattr(self._processor.image_processor, "do_image_splitting")
        options: dict[str, Any] = {"return_tensors": "pt"} | ({"do_image_splitting": False} if splits else {})
        if chat := bool(getattr(self._processor, "chat_template", None)):
            turns = (
                [*[{"type": "image"}] * len(group), {"type": "text", "text": self._plain(text)}]
                for text, group in questions
            )
            has_switch = "enable_thinking" in str(self._processor.chat_template)
            switch = {"enable_thinking": self.thinking} if has_switch else {}
            prompts = [
                self._processor.apply_chat_template(
                    [{"role": "user", "content": turn}], add_generation_prompt=True, **switch
                )
                for turn in turns
            ]
            if (start := self._processor.tokenizer.bos_token) and prompts[0].startswith(start):
                # The tokenizer would add a second.
                options["add_special_tokens"] = False
            inputs = self._processor(text=prompts, images=images if any(images) else None, padding=True, **options)
        elif not all(images):
            raise InputError(f"{self.name} only captions images. Choose a model that answers questions.")
        else:
            inputs = self._processor(images=[group[0] for group in images], **options)
        tokens, likelihoods = self._generate(inputs.to(self.device, self._model.dtype), max_tokens)
        ends = self._model.generation_config.eos_token_id
        special_ids = {*self._processor.tokenizer.all_special_ids, *(ends if isinstance(ends, list) else [ends])}
        special = torch.isin(tokens, torch.tensor(sorted(special_ids - {None}), device=tokens.device))
        prompt_ids = inputs["input_ids"].tolist() if chat else [[]] * len(tokens)
        replies = []
        for prompt, row, scores, skipped in zip(prompt_ids, tokens, likelihoods, special, strict=True):
            text = storable(self._transcriber.reply(prompt, row.tolist())).strip()
            confidence = float(scores[~skipped].mean().exp()) if text and not skipped.all() else None
            cut_off = len(row) == max_tokens and not skipped[-1]
            replies.append(Reply(text, len(prompt), int((~skipped).sum()), cut_off, confidence))
        return replies

    def _generate(self, inputs: Any, max_tokens: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The replies' tokens and their log-likelihoods. The library would keep all logits, gigabytes of them."""
        latest: dict[str, torch.Tensor] = {}
        tokens, likelihoods = [], []

        def keep_logits(_module: Any, _inputs: Any, outputs: Any) -> None:
            # They are as the model gave them, before any penalty of its generation config.
            if (logits := getattr(outputs, "logits", None)) is not None:
                latest["scores"] = logits[:, -1].float().log_softmax(-1)

        def keep_token(so_far: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            finite(latest["scores"].amax(-1), self.name)
            tokens.append(so_far[:, -1].clone())
            likelihoods.append(latest["scores"].gather(1, so_far[:, -1:])[:, 0])
            return torch.zeros(len(so_far), dtype=torch.bool, device=so_far.device)

        # A captioner such as BLIP leaves the writing to one of its parts.
        writers = (module for module in self._model.modules() if isinstance(module, transformers.GenerationMixin))
        with ExitStack() as hooks:
            for writer in writers:
                hooks.enter_context(writer.register_forward_hook(keep_logits))
            never_stopping = transformers.StoppingCriteriaList([keep_token])
            self._model.generate(
                **inputs, max_new_tokens=max_tokens, do_sample=False, num_beams=1, stopping_criteria=never_stopping
            )
        return torch.stack(tokens, 1), torch.stack(likelihoods, 1)

    def _plain(self, text: str) -> str:
        """A question that spelled out a special token, such as <image>, would be taken for it."""
        for token in self._processor.tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[:1]} {token[1:]}")
        return text
