"""Every way to name an open_clip model gives the library's own vectors, for texts and for images."""

import functools
import json
import shutil

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from multimon_core import doctor
from multimon_core.config.model_names import anchored, parse_model_name
from multimon_core.errors import InputError, ModelError
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.models.loading import revision_of
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_tui.figures import short_name
from support.hub import serving_hub
from support.models import open_encoder
from support.pictures import save_all, scene
from support.seeded import registered_open_clip, seeded_text_encoder
from support.vectors import CPU

TEXTS, ARCHITECTURE = ["a dog", "A bus is going up the hill."], "tiny-shipped"
TEXT = {"context_length": 16, "width": 16, "heads": 2, "layers": 1}
SIGLIP = {"mean": [0.5] * 3, "std": [0.5] * 3, "interpolation": "bicubic", "resize_mode": "squash"}
OWN = {"mean": [0.1, 0.2, 0.3], "std": [0.4, 0.5, 0.6], "interpolation": "bilinear", "resize_mode": "squash"}


@pytest.fixture(scope="module", autouse=True)
def one_tokenizer():
    """Making CLIP's tokenizer takes longer than all else here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(open_clip.factory, "SimpleTokenizer", functools.cache(open_clip.SimpleTokenizer))
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open_clip")
    model = registered_open_clip(folder, ARCHITECTURE, embed_dim=8, text_cfg=TEXT)
    scene(0).save(folder / "photo.png")
    return model, folder / "photo.png"


@pytest.fixture
def folder(original, tmp_path):
    (folder := tmp_path / "model").mkdir()
    save_file(original[0].state_dict(), folder / "open_clip_model.safetensors")
    describe(folder, preprocess_cfg=OWN)
    return folder


def describe(folder, model=None, **more):
    config = open_clip.get_model_config(ARCHITECTURE) | (model or {})
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config, **more}))


@pytest.fixture
def vectors(original):
    """Ours, through the caches and as a worker holds models, and what the user was told."""
    cache = ModelCache()

    def ours(name):
        notes = []
        models = Models(Settings(device="cpu"), cache, note=notes.append)
        encoder = models.image_encoder("images", str(name))
        image = embed_images(encoder, ["photo"], lambda at: [Picture(str(original[1]))] * len(at), SILENT).read()
        return np.concatenate([embed(models.text_encoder("texts", str(name)), TEXTS), image]), notes

    return ours


@pytest.fixture
def library(original):
    def theirs(preprocessing, model=original[0]):
        pixels = open_clip.image_transform(32, False, **preprocessing)(Image.open(original[1]))[None]
        tokens = open_clip.get_tokenizer(ARCHITECTURE)(TEXTS)
        with torch.no_grad():
            return torch.cat([model.encode_text(tokens, True), model.encode_image(pixels, True)]).numpy()

    return theirs


def assert_silently_equal(found, expected):
    np.testing.assert_allclose(found[0], expected, atol=1e-5)
    assert found[1] == []


def diagnosis(name):
    return doctor.attempt("encoder", lambda: doctor._model("encoder", parse_model_name(str(name))))


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "local-dir:{}",
        "open_clip:local-dir:{}",
        "{}/open_clip_model.safetensors",
        f"open_clip:{ARCHITECTURE}/{{}}/open_clip_model.safetensors",
    ],
)
def test_every_form_on_disk(folder, vectors, library, form, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert anchored(form.format("model")) == form.format(folder)
    assert_silently_equal(vectors(form.format(folder)), library(OWN))
    assert diagnosis(form.format(folder)).status == "ok"
    assert short_name(form.format(folder)) in ("model", "open_clip_model.safetensors")


@pytest.mark.parametrize(("name", "is_pickled"), [("hf-hub:lab/tiny", False), ("lab/tiny", True)])
def test_from_the_hub_and_then_without_it(folder, original, vectors, library, name, is_pickled, tmp_path, monkeypatch):
    torch.save(original[0].state_dict(), folder / "open_clip_pytorch_model.bin")
    if is_pickled:
        (folder / "open_clip_model.safetensors").unlink()
        (folder / "config.json").write_text('{"architecture": "as timm writes it"}')
    with serving_hub(monkeypatch, tmp_path / "cache", {"lab/tiny": folder}, is_mirror=is_pickled) as asked:
        assert diagnosis(name).status == "warning"
        assert_silently_equal(vectors(name), library(OWN))
        assert ("open_clip_pytorch_model.bin" in asked) == is_pickled
        asked.clear()
        np.testing.assert_allclose(embed(open_encoder(name, CPU), TEXTS, cache=False), library(OWN)[:2], atol=1e-5)
        assert (asked, diagnosis(name).status, short_name(name)) == ([], "ok", "tiny")


def trained_with(folder, image_size, context_length, architecture=ARCHITECTURE):
    """Saves a checkpoint as training does, and gives its own vectors."""
    torch.manual_seed(1)
    forced = {"force_image_size": image_size, "force_context_length": context_length}
    model, _, transform = open_clip.create_model_and_transforms(architecture, **forced)
    weights = {f"module.{name}": value for name, value in model.eval().state_dict().items()}
    torch.save({"epoch": 1, "state_dict": weights}, folder / "epoch_1.pt")
    tokens = open_clip.get_tokenizer(architecture, context_length=context_length)(TEXTS)
    with torch.no_grad():
        return torch.cat([model.encode_text(tokens, True), model.encode_image(transform(scene(0))[None], True)]).numpy()


@pytest.mark.parametrize(("image_size", "context_length"), [(32, 6), (32, 40), (64, 16), (48, 24)])
def test_a_checkpoint_with_other_sizes_than_its_architecture(tmp_path, vectors, image_size, context_length):
    expected, file = trained_with(tmp_path, image_size, context_length), tmp_path / "epoch_1.pt"
    assert_silently_equal(vectors(name := f"open_clip:{ARCHITECTURE}@openai/{file}"), expected)
    # Vectors of the interpolated model were cached under the file's plain revision.
    assert open_encoder(name, CPU).revision != revision_of(str(file))
    describe(tmp_path, preprocess_cfg={"interpolation": "bicubic"})
    assert_silently_equal(vectors(tmp_path), expected)
    (saved := tmp_path / "repaired").mkdir()
    open_encoder(name, CPU).trainable().save(saved)
    assert_silently_equal(vectors(saved), expected)
    assert open_clip.create_model(f"local-dir:{saved}").context_length == context_length


@pytest.mark.parametrize("image_size", [80, [64, 96]])
def test_an_image_size_that_the_weights_leave_open_must_be_stated(tmp_path, vectors, image_size):
    vision = {"image_size": 32, "layers": 1, "width": 64, "patch_size": 32}
    registered_open_clip(tmp_path, "tiny-coarse", embed_dim=8, text_cfg=TEXT, vision_cfg=vision, quick_gelu=True)
    expected = trained_with(tmp_path, image_size, 16, "tiny-coarse")
    with pytest.raises(ModelError, match="State the size"):
        vectors(name := f"open_clip:tiny-coarse@openai/{tmp_path / 'epoch_1.pt'}")
    if image_size == 80:
        np.testing.assert_allclose(embed(open_encoder(name, CPU), TEXTS), expected[:2], atol=1e-5)
    stated = {"model_cfg": {"vision_cfg": {"image_size": image_size}}}
    (tmp_path / "open_clip_config.json").write_text(json.dumps(stated))
    assert_silently_equal(vectors(name), expected)


def test_weights_are_never_random_nor_chosen_at_random(folder, original, vectors, library, tmp_path, monkeypatch):
    (folder / "open_clip_model.safetensors").unlink()
    with serving_hub(monkeypatch, tmp_path / "cache", {"lab/tiny": folder}):
        for name in (folder, f"local-dir:{folder}", "hf-hub:lab/tiny", "lab/tiny"):
            with pytest.raises(ModelError, match="holds no weights"):
                open_encoder(str(name), CPU)
    assert diagnosis(folder).status == "failed"
    torch.save({"logit_scale": torch.ones([])}, folder / "epoch_1.pt")
    with pytest.raises(ModelError, match="Cannot load"):
        open_encoder(str(folder), CPU).load()
    torch.save({"epoch": 2, "state_dict": original[0].state_dict()}, folder / "epoch_2.pt")
    assert diagnosis(folder).remedy == f"Name one of them, such as {folder / 'epoch_2.pt'}."
    assert_silently_equal(vectors(folder / "epoch_2.pt"), library(OWN))
    (folder / "open_clip_config.json").unlink()
    with pytest.raises(ModelError, match="open_clip:ARCH/CHECKPOINT"):
        open_encoder(str(folder / "epoch_2.pt"), CPU)


def test_a_lone_checkpoint_s_normalisation_is_said_and_can_be_stated(folder, vectors, library, monkeypatch):
    (folder / "open_clip_config.json").unlink()
    name = f"open_clip:{ARCHITECTURE}/{folder}/open_clip_model.safetensors"
    found, (warning,) = vectors(name)
    np.testing.assert_allclose(found, library({}), atol=1e-5)
    assert "OpenAI's normalisation is assumed" in warning and diagnosis(name).status == "warning"
    remedy = next(word for word in warning.split() if "@WAY" in word).rstrip(",")
    assert_silently_equal(vectors(remedy.replace("WAY", "siglip")), library(SIGLIP))
    with pytest.raises(InputError, match="Use openai, siglip"):
        vectors(remedy)

    # The name and the weights stay the same from here on, and only the preprocessing tells the caches apart.
    describe(folder, preprocess_cfg=OWN)
    assert_silently_equal(vectors(name), library(OWN))
    describe(folder, {"embed_dim": 512}, preprocess_cfg=OWN)
    assert vectors(name)[1] == [warning]
    (folder / "open_clip_config.json").write_text(json.dumps({"preprocess_cfg": SIGLIP}))
    assert_silently_equal(vectors(name), library(SIGLIP))

    (folder / "open_clip_config.json").unlink()
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, ARCHITECTURE, {"lab": {"url": "", **OWN}})
    found, (warning,) = vectors(name)
    np.testing.assert_allclose(found, library(OWN), atol=1e-5)
    assert f"the published {ARCHITECTURE}'s normalisation" in warning
    assert_silently_equal(vectors(remedy.replace("WAY", "lab")), library(OWN))


def test_a_configuration_beside_a_checkpoint_gives_its_activation(folder, vectors, library):
    name = f"open_clip:{ARCHITECTURE}/{folder}/open_clip_model.safetensors"
    before, _ = vectors(name)
    describe(folder, {"quick_gelu": True}, preprocess_cfg=OWN)
    expected = library(OWN, open_clip.create_model(f"local-dir:{folder}").eval())
    assert_silently_equal(vectors(name), expected)
    assert np.abs(before - expected).max() > 1e-4


def test_an_assumption_reaches_the_scorecard_and_the_manifest(cli, folder, tmp_path):
    describe(folder)
    images = save_all(tmp_path / "set", {f"{n}.png": scene(n) for n in range(6)})
    card = cli("imageset", images, "--reference", images, "--encoder", folder, "--inception", "none")
    assert sum("no preprocess_cfg" in warning for warning in card["warnings"]) == 1
    cli("sets", "export", tmp_path / "out.jsonl", "--all")
    (model,) = json.loads((tmp_path / "out.jsonl.manifest.json").read_text())["models"]
    assert model["preprocessing"]["assumed"] and model["preprocessing"]["resize_mode"] == "shortest"


def test_a_tokenizer_is_taken_from_the_folder_or_else_from_where_it_is_named(folder, tmp_path):
    (tokenizer := seeded_text_encoder("CLIPTextModel")[1]).save_pretrained(tmp_path / "tokenizer")
    describe(folder, {"text_cfg": TEXT | {"hf_tokenizer_name": str(tmp_path / "tokenizer")}})
    expected = tuple(tokenizer("a dog", padding="max_length", max_length=16)["input_ids"])
    assert open_encoder(str(folder), CPU).tokenize(["a dog"])[0].ids == expected
    for file in (tmp_path / "tokenizer").iterdir():
        shutil.move(file, folder)
    assert open_encoder(str(folder), CPU).tokenize(["a dog"])[0].ids == expected


def test_a_folder_is_a_zero_shot_classifier_too(folder):
    assert Models(Settings(model=str(folder), classes="cat, dog"), ModelCache()).under_test().classes == ["cat", "dog"]
