"""A correction's folder, as an encoder in Multimon and without it."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from multimon_core import doctor
from multimon_core.compute.device_pool import replicate
from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import ModelError
from multimon_core.models.correction_folder import save_correction
from multimon_core.models.embedding_cache import embed
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.models.negation_words import negation_languages
from multimon_core.models.query_correction import Correction, Strengths
from multimon_core.settings import Settings
from support.models import open_encoder, open_image_encoder
from support.photographed import draw_photos
from support.seeded import seeded_clip
from support.vectors import CPU

PLAIN = ["a dog on a bed", "a no parking sign"]
CHANGED = ["a dog without a ball", "red shirt", "no people", "ein Hund ohne Ball"]
QUERIES = [*PLAIN, *CHANGED]
DEPLOYED = """
import json, sys
sys.modules.update(dict.fromkeys(["multimon_core", "torch", "scipy"]))
folder, known, queries = json.load(sys.stdin)
sys.path.insert(0, folder)
from query_correction import Correction
print(json.dumps(Correction.load(folder).apply(queries, lambda texts: [known[text] for text in texts]).tolist()))
"""


def save_made_up(folder, base, named=True):
    red, shirt, mean = np.random.default_rng(0).normal(size=(3, base.dimension)).astype(np.float32) / 8
    languages, directions = [*negation_languages("en"), *negation_languages("de")], {"red": red, "shirt": shirt}
    strengths = Strengths(0.5, 0.01, -0.01, 1)
    correction = Correction(languages, strengths, "a photo", frozenset({"red"}), directions, mean, mean / (mean @ mean))
    folder.mkdir(exist_ok=True)
    save_correction(folder, correction, base if named else None)
    return folder


@pytest.fixture
def base(tmp_path):
    return open_encoder(str(seeded_clip(tmp_path / "clip")[2]), CPU)


@pytest.fixture
def folder(base, tmp_path):
    return save_made_up(tmp_path / "corrected", base)


def retrain(folder):
    model = seeded_clip(folder)[0]
    model.text_projection.weight.data.add_(0.1)
    model.save_pretrained(folder)


def test_only_denials_and_contrast_words_change_a_vector(base, folder):
    encoder = open_encoder(str(folder), CPU)
    untouched = [*PLAIN, "a shirt"]
    np.testing.assert_array_equal(embed(encoder, untouched), embed(base, untouched))
    assert ((embed(encoder, CHANGED) * embed(base, CHANGED)).sum(axis=1) < 0.999).all()
    np.testing.assert_allclose(np.linalg.norm(embed(encoder, CHANGED), axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(np.concatenate(list(encoder.predict(QUERIES))), embed(encoder, QUERIES), atol=1e-5)
    assert embed(encoder, []).shape == (0, base.dimension)


def test_the_folders_own_file_gives_the_same_vectors_without_multimon(base, folder):
    parts = [*PLAIN, "a dog", "a ball", "red shirt", "a photo", "people", "ein Hund", "Ball"]
    given = json.dumps([str(folder), dict(zip(parts, embed(base, parts).tolist(), strict=True)), QUERIES])
    done = subprocess.run([sys.executable, "-I", "-c", DEPLOYED], input=given, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(json.loads(done.stdout), embed(open_encoder(str(folder), CPU), QUERIES), atol=1e-6)


def test_the_bases_cached_vectors_serve_and_its_image_tower_is_the_same(base, folder):
    embed(base, ["a dog", "a ball"])
    encoder = open_encoder(str(folder), CPU)
    embed(encoder, ["a dog without a ball"])
    assert encoder.base._model is None
    assert (encoder.base.name, encoder.base.revision, base.base) == (base.name, base.revision, base)
    own, others = open_image_encoder(str(folder), CPU), open_image_encoder(base.name, CPU)
    assert (own.name, own.revision) == (others.name, others.revision)
    assert doctor._model("encoder", parse_model_name(str(folder)))[0] == "ok"


@pytest.mark.parametrize("in_one_folder", [False, True])
def test_a_word_that_the_user_adds_counts_at_once(base, tmp_path, in_one_folder):
    folder = save_made_up(tmp_path / ("clip" if in_one_folder else "corrected"), base, named=not in_one_folder)
    cache, settings = ModelCache(), Settings(encoder=str(folder), model=str(folder), classes="a, b", device="cpu")
    first, classifier = Models(settings, cache).encoder(), Models(settings, cache).under_test()
    words = json.loads((folder / "negation.json").read_bytes())
    words["languages"]["fr"] = {"denies_next": ["dépourvu de"]}
    (folder / "negation.json").write_text(json.dumps(words))
    second = Models(settings, cache).encoder()
    assert (second.revision != first.revision, second.base.revision) == (True, first.base.revision)
    assert Models(settings, cache).under_test().revision != classifier.revision
    np.testing.assert_array_equal(embed(second, ["chien dépourvu de balle"]), embed(first, ["chien without balle"]))


def test_a_tower_in_the_same_folder_is_the_base_wherever_the_folder_goes(base, tmp_path):
    expected = embed(base, QUERIES)
    moved = shutil.move(save_made_up(tmp_path / "clip", base, named=False), tmp_path / "moved")
    encoder = open_encoder(str(moved), CPU)
    np.testing.assert_allclose(embed(encoder.base, QUERIES), expected, atol=1e-5)
    np.testing.assert_allclose(replicate(encoder.base.recipe, CPU).predict_batch(QUERIES), expected, atol=1e-5)
    later = open_encoder(str(save_made_up(tmp_path / "later", encoder.base)), CPU)
    np.testing.assert_allclose(embed(later, QUERIES), embed(encoder, QUERIES), atol=1e-5)
    retrain(moved)
    with pytest.raises(ModelError, match="weights have changed"):
        open_encoder(str(moved), CPU)


def test_a_base_that_has_changed_or_gone_is_refused_even_if_it_is_loaded(folder, tmp_path):
    cache, settings = ModelCache(), Settings(encoder=str(folder), device="cpu")
    Models(settings, cache).encoder()
    retrain(tmp_path / "clip")
    with pytest.raises(ModelError, match="weights have changed"):
        Models(settings, cache).encoder()
    with pytest.raises(ModelError, match="weights have changed"):
        open_image_encoder(str(folder), CPU)
    shutil.rmtree(tmp_path / "clip")
    with pytest.raises(ModelError, match="give its new place as `base`"):
        Models(settings, cache).encoder()


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("negation.json", "{"),
        ("negation.json", '{"languages": {"en": {"denies": ["no"]}}}'),
        ("negation.json", '{"languages": {"en": {"denies_next": "no"}}}'),
        ("multimon-correction.json", "[]"),
        ("correction.npz", ""),
    ],
)
def test_a_damaged_folder_is_refused(folder, file, text):
    (folder / file).write_text(text)
    with pytest.raises(ModelError, match="Cannot read the query correction"):
        open_encoder(str(folder), CPU)


def test_commands_take_the_folder(base, folder, cli, tmp_path):
    (tmp_path / "queries.txt").write_text("\n".join(QUERIES))
    cli("embed", tmp_path / "queries.txt", "--out", tmp_path / "queries.npy", "--encoder", folder)
    expected = embed(open_encoder(str(folder), CPU), QUERIES)
    np.testing.assert_allclose(np.load(tmp_path / "queries.npy"), expected, atol=1e-3)
    (tmp_path / "photos").mkdir()
    table = draw_photos(tmp_path / "photos", 4)
    found = cli("query", table, "a dog without a ball", "--encoder", folder)["results"]
    assert found != cli("query", table, "a dog without a ball", "--encoder", base.name)["results"]
