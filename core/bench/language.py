"""The trials of the models that read and write sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from multimon_core.bench.made_up import IMAGE_TOKENS, SPECIAL_TOKENS, word_tokenizer
from multimon_core.bench.records import Measured
from multimon_core.bench.trials import Bench, RoleTrial, on_device_of
from multimon_core.compute.devices import fastest_dtype, writing_dtype
from multimon_core.media.pictures import Picture
from multimon_core.models.interfaces import Question
from multimon_core.models.language.generating import LIKELIEST
from multimon_core.progress import SILENT
from multimon_core.text.chat import Reply, Request

_REPLY_TOKENS = 24
_TEMPERATURE = 0.8
_QUESTION = "What is in the image?"
_CHAT = "{% for message in messages %}{{ message['role'] }} {{ message['content'] }} {% endfor %}"
_CHAT_WITH_IMAGES = "{% for part in messages[0]['content'] %}{{ part['text'] or '<image>' }} {% endfor %}"


def verifier(bench: Bench) -> Measured:
    """DeBERTa v3 xsmall."""
    tokenizer = word_tokenizer(0, with_ends=True)
    config = transformers.DebertaV2Config(
        vocab_size=len(tokenizer),
        pooler_hidden_size=min(384, bench.size.width),
        id2label=dict(enumerate(("contradiction", "entailment", "neutral"))),
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        # With smaller weights, the scores of any two pairs would differ by little more than float16's rounding.
        initializer_range=0.05,
        **bench.size.transformer(384, 12, 6),
    )
    model = transformers.DebertaV2ForSequenceClassification(config).eval()
    ours = bench.models(verifier=bench.save(model, tokenizer)).verifier()

    def library(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        inputs = tokenizer([a for a, _ in pairs], [b for _, b in pairs], padding=True, return_tensors="pt")
        return model(**on_device_of(model, inputs)).logits.float().softmax(-1)[:, 0].cpu().numpy()

    texts = bench.captions(128, 8192)
    pairs = list(zip(texts, reversed(texts), strict=True))
    return RoleTrial(pairs, ours.contradiction, ours.dtype, model, library, bench.count(32, 512)).measure(bench)


def fluency(bench: Bench) -> Measured:
    model, tokenizer = _small_language_model(bench)
    ours = bench.models(fluency=bench.save(model, tokenizer)).fluency()

    def library(texts: Sequence[str]) -> np.ndarray:
        lines = [f"{text.rstrip('. ')}." for text in texts]
        inputs = on_device_of(model, tokenizer(lines, padding=True, return_tensors="pt"))
        likelihoods = model(**inputs).logits[:, :-1].float().log_softmax(-1)
        chosen = likelihoods.gather(2, inputs["input_ids"][:, 1:, None])[..., 0]
        return -(chosen * inputs["attention_mask"][:, 1:]).sum(1).cpu().numpy()

    def error(texts: Sequence[str], surprises: Sequence[float]) -> float:
        """In nats, since a text's surprise follows its length even where the model does nothing."""
        return float(np.abs(library(texts) - surprises).max())

    texts, dtype = bench.captions(64, 2048), fastest_dtype(bench.device)
    return RoleTrial(texts, ours.surprise, dtype, model, library, bench.count(32, 128), error).measure(bench)


def language_model(bench: Bench) -> Measured:
    """Every third reply is greedy, and the others are sampled."""
    model, tokenizer = _small_language_model(bench)
    ours = bench.models(llm=f"local:{bench.save(model, tokenizer)}").language_model()

    def prompts(requests: Sequence[Request]) -> dict[str, torch.Tensor]:
        chats = [tokenizer.apply_chat_template(request.messages, tokenize=False) for request in requests]
        return on_device_of(model, tokenizer(chats, padding=True, padding_side="left", return_tensors="pt"))

    def library(requests: Sequence[Request]) -> torch.Tensor:
        sampling = {"do_sample": True, "temperature": _TEMPERATURE, "top_k": LIKELIEST}
        return model.generate(**prompts(requests), max_new_tokens=_REPLY_TOKENS, **sampling).cpu()

    def error(requests: Sequence[Request], replies: Sequence[Reply]) -> float:
        return max(
            _worst_choice(model, tokenizer, prompts([request]), reply, LIKELIEST if request.temperature else 1)
            for request, reply in zip(requests, replies, strict=True)
        )

    def complete(requests: Sequence[Request]) -> list[Reply]:
        return [reply for _, reply in ours.complete(requests, SILENT)]

    requests = [
        Request([{"role": "user", "content": text}], _REPLY_TOKENS, _TEMPERATURE if seed % 3 else 0, seed)
        for seed, text in enumerate(bench.captions(21, 128))
    ]
    dtype = writing_dtype(bench.device)
    return RoleTrial(requests, complete, dtype, model, library, bench.count(16, 32), error).measure(bench)


def vision_language_model(bench: Bench) -> Measured:
    """SmolVLM 256M, with an image as one tile."""
    text, tokenizer = _small_language_config(bench)
    tokenizer.add_special_tokens({"additional_special_tokens": list(IMAGE_TOKENS)})
    side = min(512, bench.size.pixels)
    config = transformers.Idefics3Config(
        text_config=text,
        vision_config=bench.size.transformer(768, 12, 12) | {"image_size": side, "patch_size": 16},
        scale_factor=4,
        image_token_id=tokenizer.convert_tokens_to_ids(IMAGE_TOKENS[0]),
        pad_token_id=tokenizer.pad_token_id,
    )
    model = _without_special_tokens(transformers.Idefics3ForConditionalGeneration(config))
    edge = {"longest_edge": side}
    images = transformers.Idefics3ImageProcessor(size=edge, max_image_size=edge, do_image_splitting=False)
    processor = transformers.Idefics3Processor(images, tokenizer, (side // 64) ** 2, chat_template=_CHAT_WITH_IMAGES)
    ours = bench.models(vlm=bench.save(model, processor)).vlm(under_test=False)

    def prompts(pictures: Sequence[Picture]) -> dict[str, torch.Tensor]:
        texts, opened = [f"<image> {_QUESTION}"] * len(pictures), [[picture.open()] for picture in pictures]
        return on_device_of(model, processor(text=texts, images=opened, return_tensors="pt"))

    def library(pictures: Sequence[Picture]) -> torch.Tensor:
        return model.generate(**prompts(pictures), max_new_tokens=_REPLY_TOKENS, do_sample=False).cpu()

    def error(pictures: Sequence[Picture], replies: Sequence[Reply]) -> float:
        return max(
            _worst_choice(model, tokenizer, prompts([picture]), reply, 1)
            for picture, reply in zip(pictures, replies, strict=True)
        )

    def answer(pictures: Sequence[Picture]) -> list[Reply]:
        questions = [Question(_QUESTION, [picture]) for picture in pictures]
        return [reply for _, reply in ours.answer(questions, _REPLY_TOKENS, SILENT)]

    dtype = writing_dtype(bench.device)
    return RoleTrial(bench.pictures(4, 32), answer, dtype, model, library, bench.count(1, 8), error).measure(bench)


def _worst_choice(model: Any, tokenizer: Any, prompt: dict[str, torch.Tensor], reply: Reply, allowed: int) -> float:
    """How far, by the CPU's logits, a token of the reply falls below the `allowed` likeliest. An average token has 1.

    Whole replies cannot be compared: rounding may settle a near tie the other way, and all that follows then differs.
    """
    written = torch.tensor(tokenizer(reply.text)["input_ids"])
    if len(written) != _REPLY_TOKENS:
        return 1.0
    ids = torch.cat([prompt["input_ids"][0], written[:-1]])[None]
    logits = model(**prompt | {"input_ids": ids, "attention_mask": torch.ones_like(ids)}).logits[0, -len(written) :]
    least = logits.topk(allowed).values[:, -1]
    shortfalls = (least - logits.gather(1, written[:, None])[:, 0]) / (least - logits.mean(1))
    return float(shortfalls.clamp(min=0).max())


def _small_language_config(bench: Bench) -> tuple[Any, Any]:
    """SmolLM2 135M's configuration, and a tokenizer for it."""
    shape = bench.size.transformer(576, 30, 9, inner=1536)
    is_whole = shape["hidden_size"] == 576
    tokenizer = word_tokenizer(49_152 if is_whole else 0, with_ends=False)
    tokenizer.chat_template = _CHAT
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        num_key_value_heads=3 if is_whole else 1,
        pad_token_id=tokenizer.pad_token_id,
        **shape,
    )
    return config, tokenizer


def _small_language_model(bench: Bench) -> tuple[Any, Any]:
    config, tokenizer = _small_language_config(bench)
    return _without_special_tokens(transformers.LlamaForCausalLM(config)), tokenizer


def _without_special_tokens(model: Any) -> Any:
    """It never writes one, so every reply runs to its limit and its text gives all its tokens."""
    model.lm_head.weight.data[: len(SPECIAL_TOKENS)] = 0
    return model.eval()
