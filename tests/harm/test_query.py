"""Searching a table's photos, marking the results, and the index that the Images tool shares."""

import json
import shutil

import numpy as np
import pyarrow.parquet
import pytest

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.harm.search.mark_queries import kept_queries
from multimon_core.images.pool_queries import pool_rows
from multimon_core.media.pictures import content_hash
from multimon_core.models.correction_folder import save_correction
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder
from multimon_core.models.negation_words import negation_languages
from multimon_core.models.query_correction import Correction, Strengths
from multimon_core.store.sessions import copy_session
from multimon_core.triage.actions import redo, undo
from multimon_core.vision import photo_table, supplied_vectors
from support.models import open_encoder
from support.photographed import CLIP, draw_photos, scenes, write_table
from support.pictures import drawn, write_shard
from support.seeded import seeded_clip
from support.vectors import CPU

TEXT = "a red ball"


@pytest.fixture
def table(tmp_path):
    """Its photos are its own, so that no other test has left their vectors in the cache."""
    path = draw_photos(tmp_path, 12)
    rng = np.random.default_rng(list(str(tmp_path).encode()))
    for file in tmp_path.glob("*.png"):
        drawn("circle", tuple(rng.integers(0, 256, 3)), tuple(rng.integers(0, 256, 3))).save(file)
    return path


@pytest.fixture
def searcher(db, tiny_clip):
    with Multimon(db=db, encoder=str(tiny_clip)) as opened:
        yield opened


@pytest.fixture
def encoded(monkeypatch):
    """The names of the photos that reach any image tower."""
    names, prepare = [], TransformersImageEncoder._prepare

    def record(self, pictures):
        names.extend(picture.short_name for picture in pictures if "test-cards" not in picture.path)
        return prepare(self, pictures)

    monkeypatch.setattr(TransformersImageEncoder, "_prepare", record)
    return names


def reference(encoder, table, text=TEXT):
    """Each photo's vector and the text's, by the transformers library alone."""
    import torch
    import transformers
    from PIL import Image

    model = transformers.AutoModel.from_pretrained(encoder)
    photos = [Image.open(table.parent / row["image"]) for row in scenes(12)]
    pixels = transformers.AutoProcessor.from_pretrained(encoder)(images=photos, return_tensors="pt")
    with torch.inference_mode():
        output = model(**pixels, **transformers.AutoTokenizer.from_pretrained(encoder)([text], return_tensors="pt"))
    return output.image_embeds.numpy(), output.text_embeds[0].numpy()


def save_vectors(encoder, table):
    np.save(table.parent / "v.npy", reference(encoder, table)[0])
    return table.parent / "v.npy"


def scores(ranking):
    return {found["image"]: found["score"] for found in ranking["results"]}


def expected_scores(encoder, table, text=TEXT):
    photos, query = reference(encoder, table, text)
    return pytest.approx(dict(zip((row["image"] for row in scenes(12)), photos @ query, strict=True)), abs=1e-4)


def trained(folder, tower):
    model, _, path = seeded_clip(folder)
    weight = getattr(model, tower).weight.data
    weight[0] += 0.1 * weight[1]
    model.save_pretrained(path)
    return path


@pytest.mark.parametrize("supplied", [False, True])
def test_the_best_photos_come_first_with_their_cosines(cli, table, tiny_clip, supplied):
    flags = ["--image-embeddings", save_vectors(tiny_clip, table)] if supplied else []
    found = cli("query", table, TEXT, "--top", 50, "--encoder", tiny_clip, "--beside", "a box", *flags)
    assert scores(found) == expected_scores(tiny_clip, table)
    assert list(scores(found).values()) == sorted(scores(found).values(), reverse=True)
    assert scores(found["beside"]) == expected_scores(tiny_clip, table, "a box")
    assert list(scores(cli("query", table, TEXT, "--top", 3, *flags))) == list(scores(found))[:3]


def test_photos_need_no_caption_and_a_second_spelling_is_no_second_photo(searcher, table):
    names = [row["image"] for row in scenes(3)]
    bare = write_table(table.parent / "bare.csv", [{"image": name} for name in [*names, f"./{names[0]}", "gone.png"]])
    rows = [{"image": name, "caption": "A ball" if name == names[0] else ""} for name in names]
    assert sorted(scores(searcher.query(bare, TEXT))) == sorted(names)
    assert sorted(scores(searcher.query(write_table(table.parent / "some.csv", rows), TEXT))) == sorted(names)
    (table.parent / names[0]).with_suffix(".txt").write_text("A ball")
    assert searcher.query(table.parent, TEXT)["photos"] == 12


@pytest.mark.parametrize("with_captions", [True, False])
def test_rows_in_another_order_are_refused_also_after_good_ones(searcher, table, tiny_clip, with_captions):
    if not with_captions:
        write_table(table, [{"image": row["image"]} for row in scenes(12)])
    vectors = save_vectors(tiny_clip, table)
    searcher.query(table, TEXT, image_embeddings=vectors)
    np.save(vectors, np.load(vectors)[::-1].copy())
    with pytest.raises(InputError, match="does not hold the vectors"):
        searcher.query(table, TEXT, image_embeddings=vectors)
    with pytest.raises(InputError, match="does not hold the vectors"):
        searcher.job("images-index", pool=table, image_embeddings=vectors)
    np.save(vectors, np.load(vectors)[1:].copy())
    with pytest.raises(InputError, match="12 distinct images"):
        searcher.query(table, TEXT, image_embeddings=vectors)


def test_a_changed_table_or_photo_is_never_served_stale(searcher, table, tiny_clip, encoded):
    searcher.query(table, TEXT)
    encoded.clear()
    drawn("square", (1, 2, 3), (len(str(table)), 5, 6)).save(table.parent / "red-ball-0.png")
    assert scores(searcher.query(table, TEXT, top=12)) == expected_scores(tiny_clip, table)
    assert encoded == ["red-ball-0.png"]
    write_table(table, list(scenes(2)))
    assert searcher.query(table, TEXT)["photos"] == 2


def test_one_index_serves_later_queries_and_the_images_tool(cli, db, table, tiny_clip, monkeypatch):
    vectors = save_vectors(tiny_clip, table)
    write_table(table, [row | {"caption": text} for row in scenes(12) for text in (row["caption"], "A thing")])
    moved = shutil.move(table, table.parent.with_name(f"{table.parent.name}.csv"))
    flags = "--image-embeddings", vectors, "--images", table.parent, "--encoder", tiny_clip
    assert cli("images", "index", moved, *flags)["images"] == 12
    with Multimon(db=db) as opened:
        assert [row.position for row in pool_rows(opened.session)] == list(range(12))
    monkeypatch.setattr(supplied_vectors, "register_images", None)
    monkeypatch.setattr(photo_table, "_listing", None)
    assert scores(cli("query", moved, TEXT, "--top", 12, *flags)) == expected_scores(tiny_clip, table)


def test_the_released_flag_takes_a_row_for_each_record_and_is_checked_by_captions(cli, table, tiny_clip):
    vectors = save_vectors(tiny_clip, table)
    write_table(table, [row for row in scenes(12) for _ in range(2)])
    index = "images", "index", table, "--encoder", tiny_clip, "--embeddings", vectors
    assert cli(*index)["images"] == 12
    np.save(vectors, np.load(vectors).repeat(2, axis=0))
    assert cli(*index)["images"] == 12
    np.save(vectors, np.load(vectors)[::-1].copy())
    assert "does not hold the vectors" in cli(*index, status=2)["error"]


def test_photos_that_go_by_number_are_found_in_their_folder(cli, table, tiny_clip):
    shutil.copy(table.parent / "red-ball-0.png", table.parent / "000000000007.png")
    coco = table.parent / "coco.json"
    coco.write_text(json.dumps({"annotations": [{"image_id": 7, "caption": text} for text in ("A ball", "A toy")]}))
    flags = "--images", table.parent, "--encoder", tiny_clip
    assert cli("images", "index", coco, *flags)["images"] == 1
    assert list(scores(cli("query", coco, TEXT, *flags))) == ["7"]


def test_only_the_same_image_tower_gets_the_first_encoder_s_vectors(searcher, table, tiny_clip, tmp_path, encoded):
    searcher.query(table, TEXT)
    repaired, other = trained(tmp_path / "text", "text_projection"), trained(tmp_path / "image", "visual_projection")
    encoded.clear()
    beside = searcher.query(table, TEXT, top=12, beside_encoder=repaired)["beside"]
    assert (
        scores(beside)
        == expected_scores(repaired, table)
        == scores(searcher.query(table, TEXT, top=12, encoder=repaired))
    )
    assert encoded == []
    found = searcher.query(table, TEXT, top=12, beside_encoder=other, image_embeddings=save_vectors(tiny_clip, table))
    assert scores(found["beside"]) == expected_scores(other, table)
    assert len(encoded) == 12


def test_a_correction_moves_the_query_and_encodes_no_photo(searcher, table, tiny_clip, tmp_path, encoded):
    searcher.query(table, TEXT)
    base, languages = open_encoder(str(tiny_clip), CPU), negation_languages()
    zero = np.zeros(base.dimension, dtype=np.float32)
    (folder := tmp_path / "corrected").mkdir()
    save_correction(
        folder, Correction(languages, Strengths(0.5, 0, 0, 1), "a photo", frozenset(), {}, zero, zero), base
    )
    encoded.clear()
    found = searcher.query(table, "a box without a ball", top=12, beside_encoder=folder)
    assert scores(found["beside"]) != pytest.approx(scores(found), abs=1e-3)
    assert encoded == []


def test_bad_input_says_what_to_do(cli, table, tiny_clip):
    def error(*words):
        return cli(*words, status=2)["error"]

    assert "searched no photos" in error("queries", "mark", TEXT, "right", "red-ball-0.png")
    assert "query is empty" in error("query", table, " ")
    assert "does not exist" in error("query", table.parent / "none.csv", TEXT)
    elsewhere = write_table(table.parent / "far.csv", [{"image": "far/a.png"}])
    assert "--images" in error("query", elsewhere, TEXT, "--encoder", tiny_clip)
    cli("query", table, TEXT, "--encoder", tiny_clip)
    assert "has no photo" in error("queries", "mark", TEXT, "right", "red-ball-0.png", "other.png")
    assert "not a kept query" in error("queries", "drop", TEXT)
    assert cli("queries", "keep", TEXT)["right"] == []


def test_a_mark_follows_the_photo_and_belongs_to_its_person(cli, searcher, table):
    def marks(table):
        found = searcher.query(table, TEXT, top=12)["results"]
        return {one["image"]: (one["mark"], one["marked_by"]) for one in found if one["mark"]}

    assert marks(table) == {}
    cli("queries", "mark", TEXT, "right", "red-ball-0.png", "--by", "Ann")
    cli("queries", "mark", f" {TEXT} ", "wrong", "red-ball-0.png", "--by", "Bo")
    shutil.copy(table.parent / "red-ball-0.png", table.parent / "renamed.png")
    renamed = write_table(table.parent / "renamed.csv", [{"image": "renamed.png"}])
    assert marks(renamed) == {"renamed.png": ("wrong", "Bo")}
    assert cli("queries", "mark", TEXT, "clear", "renamed.png", "--by", "Cy") == {"marked": 0}
    assert cli("queries", "mark", TEXT, "clear", "renamed.png", "--by", "bo") == {"marked": 1}
    assert marks(table) == {"red-ball-0.png": ("right", "Ann")}


def test_a_kept_query_needs_both_sides_and_every_step_can_be_undone(searcher, table):
    searcher.query(table, TEXT)
    searcher.mark(TEXT, "right", ["red-ball-0.png", "red-ball-4.png"])
    assert not searcher.keep_query(TEXT)["testable"]
    searcher.mark(TEXT, "wrong", "red-box-1.png")
    kept = {"text": TEXT, "right": ["red-ball-0.png", "red-ball-4.png"], "wrong": ["red-box-1.png"], "testable": True}
    assert searcher.kept_queries() == [kept]
    assert kept_queries(copy_session(searcher.session, "copy")) == kept_queries(searcher.session)
    searcher.drop_query(TEXT)
    assert searcher.kept_queries() == []
    undo(searcher.session)
    undo(searcher.session)
    assert searcher.kept_queries() == [kept | {"wrong": [], "testable": False}]
    redo(searcher.session)
    assert searcher.kept_queries() == [kept]


@pytest.mark.long
def test_real_clip_finds_what_its_vectors_say(cli, shared):
    folder = shared / "flickr8k"
    flags = "--encoder", CLIP, "--image-embeddings", folder / "images.clip.npy"
    found = cli("query", folder / "captions.csv", "a dog in the snow", *flags)
    assert found["photos"] == 4000
    assert sum("snow" in one["caption"] for one in found["results"]) >= 7


@pytest.mark.parametrize("layout", ["shard", "parquet", "list"])
def test_other_layouts_serve_both_tools(cli, table, tiny_clip, layout):
    rows = [row | {"bytes": (table.parent / row["image"]).read_bytes()} for row in scenes(12)]
    path = table.with_name({"shard": "s.tar", "parquet": "s.parquet", "list": "s.txt"}[layout])
    if layout == "shard":
        write_shard(path, {row["image"]: row["bytes"] for row in rows} | {"red-box-1.txt": b"A red box"})
    elif layout == "parquet":
        records = [{"image": {"bytes": row["bytes"], "path": row["image"]}, "caption": row["caption"]} for row in rows]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    else:
        path.write_text("\n".join(["image", *(row["image"] for row in rows)]))
    flags = "--image-embeddings", save_vectors(tiny_clip, table), "--encoder", tiny_clip
    assert cli("images", "index", path, *flags)["images"] == 12
    found = cli("query", path, TEXT, *flags)["results"][0]
    photos, query = reference(tiny_clip, table)
    assert found["content"] == content_hash(rows[(photos @ query).argmax()]["bytes"])
