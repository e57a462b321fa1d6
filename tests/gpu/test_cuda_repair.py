import pytest

from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from support.photographed import add_categories, trust_rows, vectors_only


@pytest.fixture(autouse=True)
def made_up_vectors(monkeypatch):
    trust_rows(monkeypatch)


def with_categories(path, encoder):
    with Store(path) as store:
        add_categories(open_session(store, "test"), encoder)


def test_harm_agrees_with_the_cpu(on, seeded, gap, tmp_path):
    photos, figures = vectors_only(tmp_path, 200, 512), {}
    for device in ("cuda", "cpu"):
        with_categories(tmp_path / f"{device}.db", seeded("clip"))
        figures[device] = [
            one["wrong"] for one in sorted(on(device, "harm", *photos)["categories"], key=lambda one: one["id"])
        ]
    assert gap("harm", figures["cuda"], figures["cpu"]) < 0.03


@pytest.mark.parametrize(("key", "dimension"), [("clip", 512), ("siglip", 768)])
def test_a_repair_trains_every_layer_and_learns_what_the_photos_show(on, seeded, tmp_path, key, dimension):
    with_categories(tmp_path / "cuda.db", seeded(key))
    flags = "--out", tmp_path / "out", "--steps", 100
    result = on("cuda", "repair", *vectors_only(tmp_path, 2000, dimension), *flags, statuses=(0, 1))
    before, after = (
        {one["name"]: one["wrong"] for one in result[tower]["categories"]} for tower in ("before", "after")
    )
    assert (result["training"]["layers"], result["training"]["batch"]) == (12, 128)
    assert after["colour"] < 0.1 < before["colour"]
