"""Each metric against its reference implementation, on the same features."""

import numpy as np
import pytest
import torch
from prdc import compute_prdc
from scipy.spatial.distance import cdist
from torch.nn.functional import normalize
from torch_fidelity.metric_fid import fid_features_to_statistics, fid_statistics_to_metric
from torchmetrics.image.kid import poly_mmd

from multimon_core.compute.vectors import UnitRows, unit_rows
from multimon_core.search import nearest
from multimon_core.sets.manifold import Balls
from multimon_core.sets.metrics import comparison_warnings
from support.vectors import CPU, clustered


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(nearest, "_CPU_TILE", (64, 100))


@pytest.fixture
def score(cli, tmp_path):
    def run(generated, real, **options):
        np.save(tmp_path / "generated.npy", generated)
        np.save(tmp_path / "real.npy", real)
        return cli("imageset", tmp_path / "generated.npy", "--reference", tmp_path / "real.npy", **options)

    return run


def published(generated, real):
    first, second = (torch.from_numpy(side).double() for side in (generated, real))
    frechet = fid_statistics_to_metric(*map(fid_features_to_statistics, (first, second)), verbose=False)

    def radial(left, right):
        return np.exp(-cdist(normalize(left), normalize(right), "sqeuclidean") / 200).mean()

    # KID is published for features of about size 1, so unit vectors are stretched to that.
    stretch = real.shape[1] ** 0.5 if np.allclose(second.norm(dim=1), 1, atol=0.01) else 1

    return compute_prdc(second.numpy(), first.numpy(), 5) | {
        "frechet": frechet["frechet_inception_distance"],
        "kid": float(poly_mmd(stretch * second, stretch * first)),
        "cmmd": 1000 * (radial(first, first) + radial(second, second) - 2 * radial(first, second)),
    }


@pytest.mark.parametrize(("count", "scale", "offset"), [(300, 1, 0), (300, 8, 3), (40, 1, 0)])
def test_they_agree_with_the_references(score, count, scale, offset):
    rows = clustered(2 * count, 48) * scale + offset
    generated, real = rows[:count] * 1.05 + 0.01, rows[count:]
    card, expected = score(generated, real), published(generated, real)
    assert {name: card[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert (card["fid"], card["clipscore"], card["alignment"], card["copies"]) == (None, None, None, [])
    assert {"fid", "alignment", "copied"} <= {item["metric"] for item in card["not_measured"]}
    assert card["intervals"]["kid"]["low"] < card["kid"] < card["intervals"]["kid"]["high"]
    assert any("Too few images" in warning for warning in card["warnings"])


def test_they_agree_on_real_vectors(score, shared):
    rows = np.load(shared / "imagenette/images.siglip.npy")
    generated, real = rows[0:1800:2], rows[1::4][:900]
    card, expected = score(generated, real), published(generated, real)
    assert {name: card[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_neighbours_are_exact_among_duplicates_and_far_from_the_origin():
    rows = np.concatenate([clustered(250), clustered(250)[:20]]) + 100
    found, squares = nearest.Tiling(CPU).nearest(UnitRows(rows, unit=True), None, 5, "")
    true = cdist(rows, rows, "sqeuclidean")
    np.fill_diagonal(true, np.inf)
    assert np.array_equal(found, true.argsort(kind="stable")[:, :5])
    np.testing.assert_allclose(squares, np.sort(true)[:, :5], rtol=1e-3)
    radii = Balls.of(nearest.Tiling(CPU), UnitRows(rows, unit=True)).squared_radii
    np.testing.assert_allclose(radii, np.sort(true)[:, 4], atol=1e-9)


@pytest.mark.parametrize("tile", [(64, 100), (50, 200), (128, 48), (1024, 4096)])
@pytest.mark.parametrize(("rows", "count"), [(333, 1), (333, 5), (333, 50), (4, 5), (1, 5)])
def test_neighbours_are_the_nearest_whatever_the_tiles(monkeypatch, tile, rows, count):
    monkeypatch.setattr(nearest, "_CPU_TILE", tile)
    own, pool = np.split(np.random.default_rng(0).normal(size=(rows + 211, 8)).astype(np.float32), [rows])
    tiling, queries = nearest.Tiling(CPU), UnitRows(own, unit=True)
    found, _ = tiling.nearest(queries, None, count, "")
    assert np.array_equal(found, cdist(own, own).argsort()[:, 1 : count + 1])
    found, _ = tiling.nearest(queries, UnitRows(pool, unit=True), count, "")
    assert np.array_equal(found, cdist(own, pool).argsort()[:, :count])


def test_each_failure_gets_its_own_name(score):
    rng = np.random.default_rng(0)
    centres = 4 * rng.normal(size=(10, 16))

    def sample(kinds=10, noise=1.0):
        return centres[rng.integers(kinds, size=400)] + noise * rng.normal(size=(400, 16))

    real = sample()
    sets = sample(), sample(noise=2), sample(kinds=2), sample(kinds=2, noise=2), sample(kinds=1)[:20]
    failures = [score(generated, real)["failures"] for generated in sets]
    assert failures == [[], ["quality"], ["variety"], ["quality", "variety"], []]


@pytest.fixture
def cone():
    """Unit vectors around one direction, as an encoder's lie: real ones, and a second sample."""
    rng = np.random.default_rng(0)
    rows = unit_rows(rng.normal(size=256) + rng.normal(size=(400, 8)) @ rng.normal(size=(8, 256)) / 8**0.5)
    return rows[:200], rows[200:]


@pytest.mark.parametrize("length", [1, 0.1])
def test_kid_catches_a_set_collapsed_to_two_points_with_the_right_mean(score, cone, length):
    real, fair = cone
    mean = real.mean(0)
    aside = real[0] - mean * (real[0] @ mean) / (mean @ mean)
    aside *= np.sqrt(1 - mean @ mean) / np.linalg.norm(aside)
    collapsed = np.tile([mean + aside, mean - aside], (100, 1))
    good, bad = (score(length * generated, length * real) for generated in (fair, collapsed))
    assert good["intervals"]["kid"]["low"] < 0 < good["intervals"]["kid"]["high"] < bad["intervals"]["kid"]["low"]
    assert bad["frechet"] > 10 * good["frechet"] and "variety" in bad["failures"]


def test_cmmd_catches_a_shift_whatever_the_features_length(score, cone):
    real, fair = cone
    shifted = unit_rows(fair + unit_rows(np.ones((1, 256))))
    good, bad, long = score(fair, real), score(shifted, real), score(300 * shifted, 300 * real)
    assert long["cmmd"] == pytest.approx(bad["cmmd"], rel=1e-3) and bad["cmmd"] > 20 * good["cmmd"]
    assert (bad["kid_divisor"], long["kid_divisor"]) == (1, 256)
    assert "KID and CMMD do not compare" in comparison_warnings([bad, long])[0]


def test_each_neighbourhood_metric_catches_its_own_failure_only(score):
    rng = np.random.default_rng(0)
    centres = 6 * rng.normal(size=(8, 6))
    real, fair = (centres[rng.integers(8, size=300)] + rng.normal(size=(300, 6)) for _ in range(2))
    half_junk = np.concatenate([fair, 50 + rng.normal(size=(300, 6))])
    two_kinds = centres[rng.integers(2, size=300)] + rng.normal(size=(300, 6))

    def short(generated):
        card = score(generated, real)
        return {name for name in card["controls"].keys() - {"kid"} if card[name] < 0.7 * card["controls"][name]}

    assert [short(one) for one in (fair, half_junk, two_kinds)] == [
        set(),
        {"precision", "density"},
        {"recall", "coverage"},
    ]


@pytest.mark.parametrize(
    ("generated", "cause"),
    [(np.ones((9, 5)), "one model for both"), (np.full((9, 32), np.nan), "Row 0"), (np.ones((0, 32)), "shape")],
)
def test_unusable_features_are_refused(score, generated, cause):
    assert cause in score(generated, clustered(20), status=2)["error"]
