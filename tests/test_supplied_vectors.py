"""Image vectors that the user brings to an audit or to Sets, with real CLIP."""

import numpy as np
import pytest

from multimon_core.demos.main_job import CLIP
from multimon_core.media.pictures import Picture
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.settings import Settings
from support.captioned import write_lines
from support.pictures import drawn, save_all

THINGS = [(shape, colour) for shape in ("circle", "square") for colour in ("red", "blue", "green", "black")]


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Their table, and their true vectors."""
    images = {f"{shape}-{colour}.png": drawn(shape, colour) for shape, colour in THINGS}
    folder = save_all(tmp_path_factory.mktemp("supplied") / "pictures", images)
    files = sorted(folder.glob("*.png"))
    encoder = Models(Settings(device="cpu"), ModelCache()).image_encoder("image encoder", CLIP)
    vectors = np.concatenate(list(encoder.predict([Picture(str(file)) for file in files])))
    rows = [{"image": str(file), "caption": "There is a dog here.", "objects": ["dog"]} for file in files]
    return write_lines(folder / "table.jsonl", rows), vectors


@pytest.mark.parametrize("command", ["audit", "contamination"])
def test_only_the_encoder_s_vectors_in_their_order_are_taken(cli, pictures, tmp_path, command):
    table, vectors = pictures
    words = {
        "audit": ["captions", "audit", table, "--objects", table, "--detector", "none", "--vlm", "none"],
        "contamination": ["contamination", table, "--train", table],
    }[command]

    def given(name, rows, status):
        np.save(path := tmp_path / f"{name}.npy", rows)
        return cli(*words, "--encoder", CLIP, "--embeddings", path, status=status)

    assert "does not hold the vectors" in given("swapped", vectors[[7, 1, 2, 3, 4, 5, 6, 0]], 2)["error"]
    assert "does not hold the vectors" in given("foreign", vectors[:, ::-1], 2)["error"]
    assert given("true", vectors, 0)["images" if command == "audit" else "contaminated"] == len(THINGS)
