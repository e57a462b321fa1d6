import pytest

from support.photographed import draw_photos
from support.seeded import seeded_clip


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return draw_photos(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    return seeded_clip(tmp_path_factory.mktemp("tiny") / "clip")[2]


@pytest.fixture(scope="session")
def constant_clip(tmp_path_factory):
    """It gives every text one vector."""
    return _with_one_text_vector(tmp_path_factory.mktemp("constant"), 1.0)


@pytest.fixture(scope="session")
def zero_clip(tmp_path_factory):
    return _with_one_text_vector(tmp_path_factory.mktemp("zero"), 0.0)


def _with_one_text_vector(parent, value):
    model, _, folder = seeded_clip(parent / "clip")
    model.text_model.final_layer_norm.weight.data.zero_()
    model.text_model.final_layer_norm.bias.data.fill_(value)
    model.save_pretrained(folder)
    return folder
