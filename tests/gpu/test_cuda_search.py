import numpy as np
import pytest

from support.vectors import brute_force, clustered, tapering


@pytest.fixture
def search(on, tmp_path):
    def pairs(device, vectors, *flags):
        np.save(tmp_path / "vectors.npy", vectors)
        result = on(device, "search", tmp_path / "vectors.npy", "--out", tmp_path / "pairs.npy", *flags)
        return result["count"], set(map(tuple, np.load(tmp_path / "pairs.npy").tolist()))

    return pairs


@pytest.mark.parametrize("engine", ["exact", "hnsw"])
@pytest.mark.parametrize("shape", ["sparse", "crowded"])
def test_the_pairs_are_those_of_float64(search, engine, shape):
    """Crowded rows fill a tile, which is then scanned in float32, and are too many for the graph."""
    vectors = tapering(9000) if shape == "sparse" else clustered(9000, clusters=8, spread=0.3)
    true = brute_force(vectors, 0.9)
    count, found = search("cuda", vectors, "--engine", engine)
    assert count == len(found) > 1000 and found <= true
    assert len(found) >= len(true) * (1 if engine == "exact" else 0.999)


def test_pairs_closer_to_the_threshold_than_float16_can_tell(search):
    rng = np.random.default_rng(0)
    frames = np.linalg.qr(rng.normal(size=(2000, 768, 2)))[0]
    cosines = 0.9 + rng.uniform(-1e-4, 1e-4, (2000, 1))
    partners = cosines * frames[..., 0] + np.sqrt(1 - cosines**2) * frames[..., 1]
    vectors = np.concatenate([frames[..., 0], partners]).astype(np.float32)
    true = brute_force(vectors, 0.9)
    assert 900 < len(true) < 1100
    assert search("cuda", vectors, "--engine", "exact") == (len(true), true)


def test_several_blocks_give_the_pairs_of_the_cpu(search):
    vectors = tapering(140_000)
    gpu, cpu = (search(device, vectors, "--engine", "exact") for device in ("cuda", "cpu"))
    assert gpu == cpu and gpu[0] > 10_000


def test_pairs_past_the_limit_are_counted_as_on_the_cpu(search):
    vectors = tapering(20_000)
    gpu, cpu = (search(device, vectors, "--threshold", 0, "--limit", 1000) for device in ("cuda", "cpu"))
    assert gpu == cpu and gpu[0] > 10**7
