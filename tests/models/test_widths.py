"""A vector is read back at the width at which it was written."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from multimon_core.config.paths import cache_folder
from multimon_core.errors import ModelError
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.models.key_index import key_of
from multimon_core.models.vector_file import vector_file
from multimon_core.progress import SILENT
from support.models import open_encoder, open_image_encoder
from support.pictures import save_all, scene
from support.seeded import seeded_two_towers
from support.vectors import CPU, clustered

KEYS = [bytes([n]) for n in range(12)]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("kind", ["metaclip_2", "chinese_clip"])
def test_both_towers_equal_the_library_s(kind, tmp_path):
    model, tokenizer, folder = seeded_two_towers(tmp_path / "model", kind)
    files = sorted(save_all(tmp_path / "images", {f"{n}.png": scene(n) for n in range(10)}).iterdir())
    texts = ["a dog on a bed", "a", "word " * 200]
    pixels = transformers.CLIPImageProcessor()([Image.open(file) for file in files], return_tensors="pt")
    with torch.no_grad():
        expected = model(**tokenizer(texts, padding=True, truncation=True, return_tensors="pt"), **pixels)
    images, encoder = open_image_encoder(str(folder), CPU), open_encoder(str(folder), CPU)
    for _ in ("computed", "cached"):
        found = embed_images(images, list(map(str, files)), lambda at: [Picture(str(files[n])) for n in at], SILENT)
        np.testing.assert_allclose(found.read(), expected.image_embeds, atol=1e-5)
        np.testing.assert_allclose(embed(encoder, texts), expected.text_embeds, atol=1e-5)
    assert encoder.family == f"{kind} 24" and encoder.tokenize(texts)[-1].truncated


@pytest.mark.parametrize("shape", [(12, 8), (12, 40), (11, 32), (12, 32, 1)])
def test_another_shape_is_never_written(shape):
    with vector_file("cache", 32) as stored:
        with pytest.raises(ModelError, match="12 vectors of 32 numbers"):
            stored.add(KEYS, np.ones(shape, dtype=np.float32))
        assert (stored.rows_of(KEYS) == -1).all()


@pytest.mark.parametrize("other_width", [16, 32, 48])
def test_vectors_are_found_only_at_their_own_width(other_width):
    vectors = clustered(12, 24)
    with vector_file("cache", 24) as stored:
        stored.add(KEYS, vectors)
    with vector_file("cache", other_width) as stored:
        assert (stored.rows_of(KEYS) == -1).all()
        stored.add(KEYS, clustered(12, other_width))
    with vector_file("cache", 24) as stored:
        np.testing.assert_array_equal(stored.mapped(stored.rows_of(KEYS)).read(), vectors)


def test_files_that_name_no_width_are_never_read():
    folder = cache_folder("vectors")
    (folder / "cache.f32").write_bytes(clustered(12, 24).tobytes())
    (folder / "cache.ids").write_bytes(b"".join(map(key_of, KEYS)))
    with vector_file("cache", 24) as stored:
        assert (stored.rows_of(KEYS) == -1).all()
