"""Cached models load at once where the hub cannot be reached, with no setting to say so."""

import numpy as np
import open_clip
import pytest
import torch
from huggingface_hub import constants, get_session
from PIL import Image
from safetensors.torch import save_file

from multimon_core.config.model_names import parse_model_name
from multimon_core.models import downloads
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.families import family_of
from multimon_core.settings import ENGLISH_MODELS, Settings
from support.models import open_encoder, open_verifier
from support.seeded import registered_open_clip

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def forget_the_outage():
    yield
    downloads._hub_answers.cache_clear()


def cut_off(monkeypatch):
    """Lists what the hub is asked from now on. Nothing is sent."""
    asked = []
    downloads._hub_answers.cache_clear()

    def refuse(_, request, **__):
        asked.append(str(request.url))
        raise RuntimeError("no network")

    monkeypatch.setattr(type(get_session()), "send", refuse)
    return asked


def register(folder, architecture, **text):
    text = {"context_length": 16, "width": 32, "heads": 2, "layers": 1} | text
    return registered_open_clip(folder, architecture, embed_dim=8, text_cfg=text).state_dict()


@pytest.mark.parametrize(
    ("entry", "file"), [("lab/tiny/", "open_clip_model.safetensors"), ("lab/tiny/own.bin", "own.safetensors")]
)
def test_a_cached_open_clip_tag(tmp_path, monkeypatch, entry, file):
    weights, commit = register(tmp_path, "tiny-tagged"), "a" * 40
    tag = {"hf_hub": entry, "quick_gelu": True, "mean": (0.1, 0.2, 0.3), "std": (0.4, 0.5, 0.6)}
    tag |= {"interpolation": "bilinear", "resize_mode": "squash"}
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "tiny-tagged", {"lab": tag})
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    (snapshot := tmp_path / "models--lab--tiny" / "snapshots" / commit).mkdir(parents=True)
    (refs := snapshot.parents[1] / "refs").mkdir()
    (refs / "main").write_text(commit)
    save_file(weights, snapshot / file)

    asked = cut_off(monkeypatch)
    model, transform = open_encoder("open_clip:tiny-tagged/lab", CPU).source.create()
    assert asked == []
    name = parse_model_name("open_clip:tiny-tagged/lab")
    assert family_of(name).weights(name).source == "lab/tiny"

    monkeypatch.setitem(tag, "file", str(snapshot / file))
    theirs, _, their_transform = open_clip.create_model_and_transforms("tiny-tagged", "lab", force_quick_gelu=True)
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 90, 3), dtype=np.uint8))
    assert torch.equal(model.encode_image(transform(image)[None]), theirs.encode_image(their_transform(image)[None]))


@pytest.mark.long
def test_cached_text_models(tmp_path, monkeypatch):
    torch.save(register(tmp_path, "tiny-hub-tokens", hf_tokenizer_name=Settings.encoder), path := tmp_path / "w.pt")

    def use():
        open_verifier(ENGLISH_MODELS["verifier"], CPU).load()
        names = Settings.encoder, ENGLISH_MODELS["reference"], f"open_clip:tiny-hub-tokens/{path}"
        return np.hstack([embed(open_encoder(name, CPU), ["A dog"], cache=False) for name in names])

    online = use()
    asked = cut_off(monkeypatch)
    np.testing.assert_array_equal(use(), online)
    assert set(asked) == {constants.ENDPOINT} and len(asked) <= 2
