import pytest

from multimon_core.config.model_names import ModelName, Provider, anchored, parse_model_name
from multimon_core.errors import ModelError
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.models.providers import PROVIDERS, find_opener
from multimon_core.settings import Settings
from support.seeded import seeded_clip


@pytest.mark.parametrize(
    "name",
    [
        ModelName("lab/model", Provider.HUGGING_FACE, "lab/model"),
        ModelName("/runs/12:30/model", Provider.HUGGING_FACE, "/runs/12:30/model"),
        ModelName("local", Provider.LOCAL),
        ModelName("local:lab/model", Provider.LOCAL, "lab/model"),
        ModelName("openai:llama3:8b", Provider.OPENAI, "llama3:8b"),
        ModelName("open_clip:ViT-B-32//runs/last.pt", Provider.OPEN_CLIP, "/runs/last.pt", architecture="ViT-B-32"),
        ModelName("python:own.py:look", Provider.PYTHON, "own.py", function="look"),
        ModelName("none", Provider.NONE),
    ],
    ids=lambda name: name.text,
)
def test_a_name_is_taken_apart(name):
    assert parse_model_name(name.text) == name


def test_only_paths_are_made_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in ("w.pt", "own.py", "own", "auto", "none", "local", "download"):
        (tmp_path / file).touch()
    for form in ("{}w.pt", "local:{}w.pt", "open_clip:ViT-B-32/{}w.pt", "python:{}own.py:look"):
        assert anchored(form.format("")) == form.format(f"{tmp_path}/")
    for name in ("auto", "none", "local", "download", "", "openai:own", "python:own:look", "lab/model"):
        assert anchored(name) == name


def test_every_registered_opener_exists():
    for provider, kinds in PROVIDERS.items():
        assert all(callable(find_opener(ModelName("", provider), kind)) for kind in kinds)


def test_a_provider_is_refused_for_a_kind_that_it_lacks():
    with pytest.raises(ModelError, match="Cannot load the encoder big"):
        Models(Settings(encoder="local:big"), ModelCache()).encoder()


def test_two_slots_share_a_model_until_its_checkpoint_is_overwritten(tmp_path):
    weights, _, folder = seeded_clip(tmp_path / "clip")
    models = Models(Settings(encoder=str(folder), device="cpu"), ModelCache())
    first = models.encoder()
    assert models.text_encoder("rival", str(folder)) is first
    weights.text_projection.weight.data.neg_()
    weights.save_pretrained(folder)
    assert models.encoder().revision != first.revision
