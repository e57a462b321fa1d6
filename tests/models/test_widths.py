"""A vector is read back at the width at which it was written."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from multimon_core.config.paths import cache_folder
from multimon_core.errors import ModelError
from multimon_core.images.pool import Pool
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.models.model_cache import ModelCache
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


def write_as_released(name, keys, vectors, believed_width):
    """Release 0.1 stored no width, and placed each batch by the width that it believed in."""
    path = cache_folder("vectors") / f"{name}.f32"
    path.with_suffix(".keys").unlink(missing_ok=True)
    with closing(sqlite3.connect(path.with_suffix(".keys"))) as rows, rows, path.open("wb", buffering=0) as stream:
        rows.execute("CREATE TABLE rows (row INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE)")
        for start in range(0, len(keys), 4):
            first = path.stat().st_size // (4 * believed_width)
            rows.execute("DELETE FROM rows WHERE row >= ?", [first])
            stream.seek(4 * believed_width * first)
            stream.write(vectors[start : start + 4].tobytes())
            rows.executemany("INSERT INTO rows VALUES (?, ?)", enumerate(keys[start : start + 4], first))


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


@pytest.mark.parametrize("believed_width", [16, 24, 32, 48])
def test_a_released_cache_is_kept_only_if_its_width_was_right(believed_width):
    vectors = clustered(12, 24)
    write_as_released("cache", KEYS, vectors, believed_width)
    with vector_file("cache", 24) as stored:
        assert (stored.rows_of(KEYS) >= 0).tolist() == [believed_width == 24] * 12
        stored.add(KEYS, vectors)
        np.testing.assert_array_equal(stored.mapped(stored.rows_of(KEYS)).read(), vectors)
    with vector_file("cache", 48) as stored:
        assert (stored.rows_of(KEYS) == -1).all()


def test_a_pool_whose_cache_was_scrambled_is_embedded_again(multimon, tmp_path):
    def opened_pool():
        work = Work(multimon.session, multimon.settings, ModelCache(), SILENT, 0)
        return work, Pool.open(work)

    folder = seeded_two_towers(tmp_path / "model", "metaclip_2")[2]
    images = save_all(tmp_path / "images", {f"{n}.png": scene(n) for n in range(12)})
    multimon.job("images-index", pool=[images], encoder=folder)
    _, pool = opened_pool()
    right, (file,) = pool.vectors.read(), cache_folder("vectors").glob("*.f32")
    write_as_released(file.stem, [content.encode() for content in pool.contents], right, believed_width=32)
    work, pool = opened_pool()
    np.testing.assert_allclose(pool.vectors.read(), right, atol=1e-6)
    assert [pool.nearest(work, vector, 1)[0] for vector in right] == list(range(12))
