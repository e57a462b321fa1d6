import pytest

from support.photographed import draw_photos
from support.seeded import seeded_clip


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return draw_photos(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    return seeded_clip(tmp_path_factory.mktemp("tiny") / "clip")[2]
