import shutil

import numpy as np
import pytest

from multimon_core.api import Multimon
from multimon_core.errors import Cancelled
from multimon_core.images.pool_queries import POOL
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder
from multimon_core.progress import Progress
from support.pictures import as_bytes, drawn, write_shard


@pytest.fixture
def embedded(monkeypatch):
    """The size of each batch that reaches the encoder."""
    sizes, prepare = [], TransformersImageEncoder._prepare
    monkeypatch.setattr(
        TransformersImageEncoder, "_prepare", lambda self, images: sizes.append(len(images)) or prepare(self, images)
    )
    return sizes


def test_broken_files_are_listed_and_nothing_is_embedded_twice(indexed, cli, drawn_pool, tmp_path, embedded):
    folder = shutil.copytree(drawn_pool.parent, tmp_path / "moved")
    (folder / "torn.jpg").write_bytes(b"no image")
    write_shard(folder / "more.tar", {"new.png": as_bytes(drawn(colour="purple")), "bad.png": b""})
    result = cli("images", "index", folder)
    assert (result["images"], result["skipped"], embedded) == (25, 2, [1])
    assert [item["image"].removeprefix(f"{folder}/") for item in result["broken"]] == ["more.tar::bad.png", "torn.jpg"]


def test_a_cancelled_index_resumes_and_the_old_pool_stands_meanwhile(indexed, db, tmp_path, embedded):
    class Impatient(Progress):
        def update(self, stage, done=0, total=0):
            if stage == "embedding images":
                raise Cancelled("stopped")

    for shade in range(10):
        drawn(colour=(shade, 7, 7)).save(tmp_path / f"{shade}.png")
    with Multimon(db=db, progress=Impatient()) as impatient, pytest.raises(Cancelled):
        impatient.job("images-index", pool=[tmp_path])
    assert indexed.session.get(POOL)["images"] == 24
    assert indexed.job("images-index", pool=[tmp_path])["images"] == 10
    assert embedded == [8, 2]


def test_supplied_vectors_keep_their_rows_past_a_broken_image(indexed, cli, drawn_pool, own_model, tmp_path, embedded):
    names = ["gone.png", "circle-red-white.png", "square-blue-pink.png"]
    (tmp_path / "t.csv").write_text("\n".join(["image", *(str(drawn_pool.parent / name) for name in names)]))
    cli("embed", _text(tmp_path, "a photo of a cat"), "--out", tmp_path / "cat.npy")
    cat = np.load(tmp_path / "cat.npy")[0]
    np.save(tmp_path / "v.npy", [-cat, -cat, cat])
    assert cli("images", "index", tmp_path / "t.csv", "--embeddings", tmp_path / "v.npy")["skipped"] == 1
    first = cli("images", "round", "cat", "--model", own_model)["tests"][0]
    assert (first["image"].endswith(names[2]), first["similarity"], embedded) == (True, pytest.approx(1), [])
    np.save(tmp_path / "v.npy", [cat, cat])
    assert (
        "one row per image"
        in cli("images", "index", tmp_path / "t.csv", "--embeddings", tmp_path / "v.npy", status=2)["error"]
    )
    assert "has changed" in cli("images", "round", "cat", status=2)["error"]


def _text(folder, text):
    (folder / "text.txt").write_text(text)
    return folder / "text.txt"


def test_a_missing_pool_or_model_says_what_to_do(cli, tmp_path):
    assert "images index" in cli("images", "round", "cats", status=2)["error"]
    assert "does not exist" in cli("images", "index", tmp_path / "none", status=2)["error"]
    assert "holds no images" in cli("images", "index", tmp_path, status=2)["error"]


def test_blind_pairs_are_triaged_and_sorted_with_the_other_pairs(indexed, cli, chat_server, tmp_path):
    chat_server.answer = lambda _: "Color: one is red."
    flags = "--threshold", 0.85, "--below", 0.97, "--top", 4, "--vlm", "openai:eyes", "--llm-url", chat_server.url
    found = cli("images", "blind-pairs", *flags)["pairs"]
    assert len(found) == len(chat_server.requests) == 4
    assert all(pair["similarity"] >= 0.85 and pair["different"] > 0.03 for pair in found)
    assert {pair["category"] for pair in indexed.pairs("source:images")} == {"Colour (images)"}
    assert [part["type"] for part in chat_server.requests[0]["messages"][0]["content"]] == [*["image_url"] * 2, "text"]
    assert [pair["id"] for pair in cli("images", "blind-pairs", *flags)["pairs"]] == [pair["id"] for pair in found]
    assert len(chat_server.requests) == 4
    cli("label", "keep", found[0]["id"])
    assert cli("export", tmp_path / "blind.jsonl")["written"] == 1
    assert cli("images", "blind-pairs", "--threshold", 0.85, "--below", -0.5)["pairs"] == []


def test_indexing_leaves_a_session_the_encoder_that_scored_its_texts(indexed, drawn_pool):
    encoder = indexed.session.settings["encoder"]
    indexed.session.remember({"encoder": "another/encoder"})
    indexed.job("images-index", pool=drawn_pool, encoder=encoder)
    assert indexed.session.settings["encoder"] == encoder
    indexed.session.remember({"encoder": "another/encoder", "verifier": "some/verifier"})
    indexed.job("images-index", pool=drawn_pool, encoder=encoder)
    assert indexed.session.settings["encoder"] == "another/encoder"
