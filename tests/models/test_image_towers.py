"""The shortened image towers give their libraries' vectors, with either kernel."""

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image

from multimon_core.config.model_names import parse_model_name
from multimon_core.media.pictures import Picture
from multimon_core.models.providers import ModelKind, open_model
from support.pictures import scene
from support.seeded import registered_open_clip
from support.vectors import CPU


@pytest.fixture(params=["AVX2", "AVX512"], autouse=True)
def processor(request, monkeypatch):
    """It chooses the kernel, and both run anywhere."""
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: request.param)


@pytest.fixture
def files(tmp_path):
    for seed, size in enumerate([(90, 50), (41, 77), (20, 20)]):
        scene(seed).resize(size).save(tmp_path / f"{seed}.jpg")
    return sorted(tmp_path.glob("*.jpg"))


@torch.no_grad()
def shaken(model):
    """New biases are all zero, and would hide a misplaced one."""
    for parameter in model.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return model.eval().requires_grad_(False)


def assert_vectors(name, files, expected):
    encoder = open_model(parse_model_name(name), ModelKind.IMAGE_ENCODER, CPU)
    found = encoder.predict_batch([Picture(str(file)) for file in files])
    np.testing.assert_allclose(found, torch.nn.functional.normalize(expected), atol=2e-6)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"layers": 1, "ls_init_value": 0.5, "no_ln_pre": True, "final_ln_after_pool": True},
        {"image_size": [36, 50]},
        {"pool_type": "avg"},
        {"qk_norm": True},
        {"attentional_pool": True, "attn_pooler_heads": 2, "attn_pooler_queries": 3},
    ],
)
def test_open_clip(tmp_path, files, design):
    vision = {"image_size": 32, "layers": 3, "width": 32, "head_width": 8, "patch_size": 8} | design
    text = {"width": 8, "heads": 1, "layers": 1, "vocab_size": 8}
    config = {"embed_dim": 8, "quick_gelu": True, "vision_cfg": vision, "text_cfg": text}
    model = shaken(registered_open_clip(tmp_path, "tiny-towers", **config))
    torch.save(model.state_dict(), tmp_path / "weights.pt")
    transform = open_clip.image_transform(model.visual.image_size, is_train=False)
    expected = model.encode_image(torch.stack([transform(Image.open(file)) for file in files]))
    assert_vectors(f"open_clip:tiny-towers@openai/{tmp_path / 'weights.pt'}", files, expected)


@pytest.mark.parametrize("family", ["CLIP", "Siglip"])
def test_transformers(tmp_path, files, family):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4}
    vision = shape | {"image_size": 224, "patch_size": 56}
    config = getattr(transformers, f"{family}Config")(text_config=shape, vision_config=vision)
    model, processor = (
        shaken(transformers.AutoModel.from_config(config)),
        getattr(transformers, f"{family}ImageProcessor")(),
    )
    for part in (model, processor):
        part.save_pretrained(tmp_path / "model")
    inputs = processor(images=list(map(Image.open, files)), return_tensors="pt")
    assert_vectors(str(tmp_path / "model"), files, model.get_image_features(**inputs).pooler_output)
