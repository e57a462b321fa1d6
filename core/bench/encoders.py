"""The trials of text and image encoders, and of training a text tower."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import open_clip
import torch
import transformers
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer

from multimon_core.bench import made_up
from multimon_core.bench.made_up import clip_tokenizer, siglip_tokenizer, word_tokenizer
from multimon_core.bench.records import Measured
from multimon_core.bench.trials import Bench, RoleTrial, directions, each_result, on_device_of
from multimon_core.config.model_names import LOCAL_DIR, OPEN_CLIP_CONFIG
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.trainable import open_trainable

# For the tower that a trial does not use.
_STUB = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
_TRAINED_BATCH = 32


def siglip_texts(bench: Bench) -> Measured:
    """SigLIP base."""
    tokenizer = siglip_tokenizer(bench.folder)
    config = transformers.SiglipTextConfig(vocab_size=len(tokenizer), **bench.size.transformer(768, 12, 12))
    model = transformers.SiglipTextModel(config).eval()

    def library(texts: Sequence[str]) -> np.ndarray:
        ids = tokenizer(list(texts), padding="max_length", truncation=True, return_tensors="pt")["input_ids"]
        return directions(model(input_ids=ids.to(model.device)).pooler_output)

    return _text_trial(bench, bench.save(model, tokenizer), bench.captions(64, 16_384), model, library)


def clip_texts(bench: Bench) -> Measured:
    """CLIP ViT-B/32, in transformers' format."""
    tokenizer = clip_tokenizer()
    model = transformers.CLIPTextModelWithProjection(transformers.CLIPTextConfig(**bench.size.transformer(512, 12, 8)))

    def library(texts: Sequence[str]) -> np.ndarray:
        inputs = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        return directions(model(**on_device_of(model, inputs)).text_embeds)

    return _text_trial(bench, bench.save(model, tokenizer), bench.captions(512, 32_768), model.eval(), library)


def open_clip_texts(bench: Bench) -> Measured:
    name, model = _open_clip(bench, text=bench.size.transformer(512, 12, 8), vision=_STUB)
    tokenizer = open_clip.get_tokenizer("ViT-B-32")

    def library(texts: Sequence[str]) -> np.ndarray:
        return directions(model.encode_text(tokenizer(list(texts)).to(model.logit_scale.device)))

    return _text_trial(bench, name, bench.captions(128, 16_384), model, library)


def reference(bench: Bench) -> Measured:
    """all-MiniLM-L6-v2."""
    tokenizer = word_tokenizer(0, with_ends=True)
    config = transformers.BertConfig(vocab_size=len(tokenizer), pooling="mean", **bench.size.transformer(384, 6, 12))
    name = bench.save(transformers.BertModel(config), tokenizer)
    model = SentenceTransformer(name, device="cpu", local_files_only=True)

    def library(texts: Sequence[str]) -> np.ndarray:
        return directions(model.encode(list(texts), batch_size=len(texts), convert_to_tensor=True))

    return _text_trial(bench, name, bench.captions(1024, 32_768), model, library)


def _text_trial(
    bench: Bench, name: str, texts: list[str], model: Any, library: Callable[[Sequence[str]], np.ndarray]
) -> Measured:
    encoder, batch = bench.models(encoder=name).encoder(), bench.count(32, 1024)
    trial = RoleTrial(texts, lambda some: embed(encoder, some, cache=False), encoder.dtype, model, library, batch)
    return trial.measure(bench)


def siglip_images(bench: Bench) -> Measured:
    config = transformers.SiglipConfig(text_config=_STUB, vision_config=bench.size.transformer(768, 12, 12))
    model, processor = transformers.SiglipModel(config).eval(), transformers.SiglipImageProcessor()
    return _transformers_image_trial(bench, model, model.get_image_features, processor)


def image_reference(bench: Bench) -> Measured:
    """DINOv2 small."""
    model = transformers.Dinov2Model(transformers.Dinov2Config(**bench.size.transformer(384, 12, 6))).eval()
    return _transformers_image_trial(bench, model, model, transformers.BitImageProcessor())


def _transformers_image_trial(bench: Bench, model: Any, tower: Callable[..., Any], processor: Any) -> Measured:
    def library(pictures: Sequence[Picture]) -> np.ndarray:
        inputs = processor(images=[picture.open() for picture in pictures], return_tensors="pt")
        return directions(tower(**on_device_of(model, inputs)).pooler_output)

    return _image_trial(bench, bench.save(model, processor), model, library)


def open_clip_images(bench: Bench) -> Measured:
    name, model = _open_clip(bench, text=_STUB, vision=bench.size.transformer(768, 12, 12))
    transform = open_clip.image_transform(224, is_train=False)

    def library(pictures: Sequence[Picture]) -> np.ndarray:
        pixels = torch.stack([transform(picture.open()) for picture in pictures])
        return directions(model.encode_image(pixels.to(model.logit_scale)))

    return _image_trial(bench, name, model, library)


def _image_trial(bench: Bench, name: str, model: Any, library: Callable[[Sequence[Picture]], np.ndarray]) -> Measured:
    encoder, pictures = bench.models().image_encoder("encoder", name), bench.pictures(20, 680)
    return RoleTrial(pictures, each_result(encoder), encoder.dtype, model, library, bench.count(8, 256)).measure(bench)


def _open_clip(bench: Bench, text: dict[str, int], vision: dict[str, int]) -> tuple[str, Any]:
    """The name and the model of a ViT-B/32 with towers of these shapes."""

    def tower(shape: dict[str, int]) -> dict[str, int]:
        return {"width": shape["hidden_size"], "layers": shape["num_hidden_layers"]}

    config = {
        "embed_dim": 512,
        "text_cfg": tower(text) | {"heads": text["num_attention_heads"]},
        "vision_cfg": tower(vision) | {"head_width": min(64, vision["hidden_size"]), "patch_size": 32},
    }
    model = open_clip.CLIP(**config).eval()
    save_file(model.state_dict(), bench.folder / "open_clip_model.safetensors")
    document = {"model_cfg": config, "preprocess_cfg": {"interpolation": "bicubic"}}
    (bench.folder / OPEN_CLIP_CONFIG).write_text(json.dumps(document), encoding="utf-8")
    return f"{LOCAL_DIR}:{bench.folder}", model


def clip_repair(bench: Bench) -> Measured:
    config = transformers.CLIPConfig(text_config=bench.size.transformer(512, 12, 8), vision_config=_STUB)
    parts = clip_tokenizer(), transformers.CLIPImageProcessor()
    return _repair_trial(bench, transformers.CLIPModel(config), *parts, padding="longest", steps=bench.count(6, 40))


def siglip_repair(bench: Bench) -> Measured:
    tokenizer = siglip_tokenizer(bench.folder)
    text = bench.size.transformer(768, 12, 12) | {"vocab_size": len(tokenizer)}
    model = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=_STUB))
    parts = tokenizer, transformers.SiglipImageProcessor()
    return _repair_trial(bench, model, *parts, padding="max_length", steps=bench.count(4, 40))


def _repair_trial(bench: Bench, model: Any, tokenizer: Any, processor: Any, padding: str, steps: int) -> Measured:
    """An item is a step's batch of captions. Its result is the gradient at the lowest layer that is trained."""
    encoder = bench.models(encoder=bench.save(model.eval(), tokenizer, processor)).encoder()
    tower = open_trainable(encoder)
    tower.train_last(tower.depth)
    model.text_model.embeddings.requires_grad_(False)
    photo = torch.randn(encoder.dimension)

    def loss_of(vectors: torch.Tensor) -> torch.Tensor:
        return (vectors @ photo.to(vectors)).square().mean()

    def gradient_at(parameter: Any) -> np.ndarray:
        return parameter.grad.float().cpu().numpy()

    def our_step(texts: list[str]) -> np.ndarray:
        tower.backward(texts, loss_of)
        return gradient_at(tower.parameters[0])

    @torch.enable_grad()
    def library_step(texts: list[str]) -> np.ndarray:
        ids = tokenizer(texts, padding=padding, return_tensors="pt")["input_ids"].to(model.device)
        model.zero_grad()
        loss_of(torch.nn.functional.normalize(model.get_text_features(input_ids=ids).pooler_output)).backward()
        return gradient_at(model.text_model.encoder.layers[0].layer_norm1.weight)

    texts = made_up.captions(_TRAINED_BATCH * steps)
    batches = [texts[start : start + _TRAINED_BATCH] for start in range(0, len(texts), _TRAINED_BATCH)]
    ours, library = partial(map, our_step), lambda some: list(map(library_step, some))
    return RoleTrial(batches, ours, tower.dtype, model, library, 1).measure(bench)
