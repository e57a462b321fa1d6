"""Real CLIP behind a real server, through the main job's commands."""

import json

import numpy as np
import pytest

from multimon_tui.tabs.harm.compare_views import comparison_sheet
from support.embeddings_server import Clip, EmbeddingsServer, Hashes
from support.photographed import CLIP, add_categories, draw_photos, trust_rows, vectors_only

KEY = "a-secret-of-the-encoder"


@pytest.fixture(scope="module")
def clip():
    return Clip()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return draw_photos(tmp_path_factory.mktemp("served"), 32)


@pytest.fixture
def server(clip, monkeypatch):
    monkeypatch.setenv("MULTIMON_ENCODER_KEY", KEY)
    with EmbeddingsServer(clip, KEY) as serving:
        yield serving


@pytest.mark.long
def test_it_gives_the_local_model_s_vectors_and_results(cli, server, table, tmp_path):
    (texts := tmp_path / "texts.txt").write_text("A red square.\nA dog without a ball\n" + "word " * 100)
    results = []
    for flags in (server.flags, ("--encoder", CLIP)):
        cli("embed", texts, "--out", tmp_path / "out.npy", *flags)
        found = cli("query", table, "a red square", *flags)["results"]
        results.append((np.load(tmp_path / "out.npy"), [one["score"] for one in found]))
    for served, local in zip(*results, strict=True):
        np.testing.assert_allclose(served, local, atol=1e-4)


def test_compare_tells_which_tower_a_second_server_gets_wrong(cli, server, clip, table):
    class WrongTexts:
        image = clip.image

        def texts(self, texts):
            return np.tile(Hashes().texts(texts), 8)

    with EmbeddingsServer(WrongTexts()) as second:
        result = cli("compare", "--photos", table, "--encoder", CLIP, *server.flags, "--encoder", second.name)
    _, same, wrong = (one["agreement"] for one in result["encoders"])
    assert same == pytest.approx({"cosine": 1, "image_cosine": 1, "top": 1}, abs=1e-4)
    assert abs(wrong["cosine"]) < 0.2 and wrong["image_cosine"] > 0.9999 and wrong["top"] < 0.6
    assert comparison_sheet(result).tables[0][1][1][2:] == ["100%", "1.000", "1.000"]
    assert second.keys == {"none"}


@pytest.mark.long
def test_harm_and_check(cli, multimon, server, table, tmp_path):
    harm = cli("harm", table, *server.flags)
    (colour,) = (one for one in harm["categories"] if one["name"] == "colour")
    assert colour["search"]["outranked"] < 0.1
    multimon.export(exported := tmp_path / "set.jsonl", everything=True, tool="photos")
    checked = multimon.check(exported, baseline=CLIP)
    assert (checked["encoder"], checked["search"]["outranked"]) == (server.name, harm["overall"]["search"]["outranked"])


def test_a_repair_corrects_the_queries_and_holds_its_base_to_its_fingerprint(cli, multimon, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIMON_ENCODER_KEY", KEY)
    trust_rows(monkeypatch)
    table, _, vectors = photos = vectors_only(tmp_path, 400, 64)
    out, texts = tmp_path / "repaired", tmp_path / "texts.txt"
    texts.write_text("a ball\na ball that is not red")

    def embedded(encoder, status=0):
        result = cli("embed", texts, "--out", tmp_path / "out.npy", "--encoder", encoder, status=status)
        return result.get("error") or np.load(tmp_path / "out.npy")

    with EmbeddingsServer(key=KEY) as server:
        server.noise = 0.005
        add_categories(multimon.session, server.name)
        multimon.session.remember({"encoder_url": server.url})
        assert "cannot be trained" in cli("repair", *photos, "--out", out, "--method", "tower", status=2)["error"]
        assert multimon.repair(table, out, image_embeddings=vectors)["method"] == "queries"
        assert json.loads((out / "multimon-correction.json").read_text())["base"] == server.name
        # As on another machine.
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        plain, denying = (embedded(server.name) * embedded(out)).sum(axis=1)
        assert plain > 0.999 > denying
        server.model = Hashes(1)
        assert "have changed" in embedded(out, status=3)
    assert "cannot be reached" in embedded(out, status=3)
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
