"""A family of encoders is added by one file, and one line in a list."""

import importlib
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import support
from multimon_core import doctor
from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import ModelError
from multimon_core.media.pictures import Picture
from multimon_core.models import encoders
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders import families
from multimon_core.models.encoders.trainable import open_trainable
from multimon_core.models.image_cache import embed_images
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from support.models import open_encoder
from support.vectors import CPU

TEXTS = ["a dog on a bed", "a cat"]


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Of the made-up family, and saved in `tmp_path`."""
    monkeypatch.setattr(encoders, "__path__", [*encoders.__path__, str(Path(support.__file__).with_name("family"))])
    monkeypatch.setattr(families, "FAMILIES", ["letters", *families.FAMILIES])
    torch.manual_seed(0)
    model = importlib.import_module(f"{encoders.__name__}.letters").Letters().requires_grad_(False)
    model.save(tmp_path)
    return model


@pytest.fixture
def models(model, tmp_path):
    return Models(Settings(encoder=str(tmp_path), model=str(tmp_path), classes="cat, dog", device="cpu"), ModelCache())


def unit(vectors):
    return torch.nn.functional.normalize(vectors).numpy()


def test_a_new_family_encodes_texts(model, models):
    expected = torch.cat([model(torch.tensor([list(text.encode())])) for text in TEXTS])
    np.testing.assert_allclose(embed(models.encoder(), TEXTS), unit(expected), atol=1e-6)
    assert models.encoder().family == "letters 8"
    assert doctor._model("encoder", parse_model_name(models.settings.encoder))[0] == "ok"


def test_a_new_family_encodes_images(model, models, tmp_path_factory):
    Image.new("RGB", (64, 64), "red").save(file := tmp_path_factory.mktemp("images") / "red.png")
    encoder = models.image_encoder("images", models.settings.encoder)
    found = embed_images(encoder, ["red"], lambda _: [Picture(str(file))], SILENT).read()
    np.testing.assert_allclose(found, unit(model.colours(torch.tensor([[1.0, 0, 0]]))), atol=1e-6)
    assert models.under_test().classes == ["cat", "dog"]


def test_a_new_family_is_trained_and_saved(models, tmp_path_factory):
    before, tower = embed(models.encoder(), TEXTS), open_trainable(models.encoder())
    tower.train_last(1)
    first, second = tower(TEXTS)
    (first @ second).backward()
    torch.optim.Adam(tower.parameters, 0.05).step()
    tower.save(folder := tmp_path_factory.mktemp("repaired"))
    after = embed(open_encoder(str(folder), CPU), TEXTS)
    np.testing.assert_allclose(after, tower(TEXTS).detach(), atol=1e-6)
    assert after[0] @ after[1] < before[0] @ before[1]


def test_every_family_s_file_is_listed():
    files = Path(encoders.__file__).parent.glob("*.py")
    assert {file.stem for file in files if "\nFAMILY = " in file.read_text()} == set(families.FAMILIES)


def test_an_encoder_of_images_alone_is_refused_for_texts(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(ModelError, match="encodes only images"):
        open_encoder(str(tmp_path), CPU)
