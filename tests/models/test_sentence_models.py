"""Models that sentence-transformers saved, against that library, and checkpoints that cannot be run as they are."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from multimon_core.errors import InputError, ModelError
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.clip import ClipEncoder
from multimon_core.models.loading import load_weights
from support.hub import COMMIT, serving_hub
from support.models import open_encoder, open_image_encoder
from support.pictures import save_all, scene
from support.seeded import seeded_bert, seeded_clip, seeded_vision_language_model
from support.vectors import CPU

TEXTS = ["a dog on a bed", "a", "word " * 200]
PROMPTS = {"query": "find. ", "document": "show. "}


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    save_all(folder := tmp_path_factory.mktemp("scenes") / "all", {f"{n}.png": scene(n) for n in range(3)})
    return [Picture(str(path)) for path in sorted(folder.iterdir())]


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def assert_as_the_library(name, pictures=(), folder=None):
    library = SentenceTransformer(str(folder or name), device="cpu")
    expected = library.encode_query(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(embed(open_encoder(str(name), CPU), TEXTS), expected, atol=1e-5)
    if pictures:
        tower = open_image_encoder(str(name), CPU)
        expected = library.encode_document([picture.open() for picture in pictures], normalize_embeddings=True)
        np.testing.assert_allclose(np.vstack([*tower.predict(pictures)]), expected, atol=1e-5)
        assert tower.has_text_tower and tower.dimension == expected.shape[1]
        assert tower.revision == open_encoder(str(name), CPU).revision


def test_the_clip_layout_on_disk_and_on_the_hub(tmp_path, pictures, monkeypatch):
    seeded_clip((folder := tmp_path / "clip") / "0_CLIPModel")
    module = {"idx": 0, "name": "0", "path": "0_CLIPModel", "type": "sentence_transformers.models.CLIPModel"}
    (folder / "modules.json").write_text(json.dumps([module]))
    assert_as_the_library(folder, pictures)
    assert [one.truncated for one in open_encoder(str(folder), CPU).tokenize(TEXTS)] == [False, False, True]
    with serving_hub(monkeypatch, tmp_path / "cache", {"lab/clip": folder}):
        assert_as_the_library("lab/clip", pictures, folder)
    assert open_encoder("lab/clip", CPU).revision == COMMIT


def test_a_clip_keeps_its_own_family_unless_its_files_add_something(tmp_path, pictures):
    library = SentenceTransformer(str(seeded_clip(tmp_path / "clip")[2]), device="cpu")
    library.save(str(plain := tmp_path / "plain"), create_model_card=False)
    assert isinstance(open_encoder(str(plain), CPU), ClipEncoder)
    assert_as_the_library(plain, pictures)
    shutil.copytree(plain, prompted := tmp_path / "prompted")
    edit(prompted / "config_sentence_transformers.json", prompts=PROMPTS, truncate_dim=16)
    assert_as_the_library(prompted, pictures)
    encoder = open_encoder(str(prompted), CPU)
    assert encoder.dimension == 16 and "'find. '" in encoder.remark and "'find. '" in encoder.manifest["vector"]


def test_a_vision_language_embedder_with_its_prompts(tmp_path, pictures):
    inner = modules.Transformer(str(seeded_vision_language_model(tmp_path / "inner")))
    parts = [inner, modules.Pooling(inner.get_embedding_dimension(), "lasttoken")]
    SentenceTransformer(modules=parts, prompts=PROMPTS, device="cpu").save(str(tmp_path / "m"), create_model_card=False)
    assert_as_the_library(tmp_path / "m", pictures)


def test_a_router_sends_texts_the_way_of_queries(tmp_path):
    def route(seed):
        return [modules.Transformer(str(seeded_bert(tmp_path / str(seed), seed))), modules.Pooling(32, "cls")]

    router = modules.Router.for_query_document(route(0), route(1))
    SentenceTransformer(modules=[router], device="cpu").save(str(tmp_path / "routed"), create_model_card=False)
    assert_as_the_library(tmp_path / "routed")


def test_a_text_model_s_query_prompt_and_other_kinds_of_model(tmp_path):
    parts = [modules.Transformer(str(seeded_bert(tmp_path / "bert"))), modules.Pooling(32, "mean")]
    library = SentenceTransformer(modules=parts, prompts=PROMPTS, device="cpu")
    library.save(str(folder := tmp_path / "prompted"), create_model_card=False)
    assert_as_the_library(folder)
    # With its prompt, a text no longer fits that would alone.
    assert open_encoder(str(folder), CPU).tokenize(["a " * 73])[0].truncated
    with pytest.raises(InputError, match="cannot encode images"):
        open_image_encoder(str(folder), CPU)
    edit(folder / "config_sentence_transformers.json", model_type="SparseEncoder")
    with pytest.raises(ModelError, match="is a SparseEncoder"):
        open_encoder(str(folder), CPU)


def test_an_unknown_design_pools_as_its_files_say_or_is_refused(tmp_path):
    folder = seeded_bert(tmp_path)
    with pytest.raises(ModelError, match="do not say how its tokens become one vector"):
        open_encoder(str(folder), CPU)
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS[:1], return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(folder)(**tokens).last_hidden_state[0].detach()

    def assert_pooled(expected):
        vector = embed(open_encoder(str(folder), CPU), TEXTS)[0]
        np.testing.assert_allclose(vector, torch.nn.functional.normalize(expected, dim=0), atol=1e-5)

    for way, expected in {"CLS": states[0], "mean": states.mean(0), "last": states[-1]}.items():
        edit(folder / "config.json", pooling=way)
        assert_pooled(expected)
    (folder / "1_Pooling").mkdir()
    stated = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (folder / "1_Pooling/config.json").write_text(json.dumps(stated))
    with pytest.raises(ModelError, match="do not say"):
        open_encoder(str(folder), CPU)
    edit(folder / "config.json", pooling=None)
    assert_pooled(states[0])


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"quantization_config": {"quant_method": "bitsandbytes", "load_in_8bit": True}}, r"quantized \(bitsandbytes"),
        ({"quantization": {"bits": 4, "group_size": 64}}, "is quantized"),
        ({"auto_map": {"AutoModel": "own.Model"}}, "needs custom code"),
    ],
)
def test_what_cannot_be_run_as_it_was_trained_says_so(tmp_path, stated, message):
    edit((folder := seeded_clip(tmp_path)[2]) / "config.json", **stated)
    for opener in (open_encoder, open_image_encoder):
        with pytest.raises(ModelError, match=f"(?s){message}.*openai:MODEL"):
            opener(str(folder), CPU)


def test_quantized_weights_in_another_role_or_format(tmp_path):
    folder = seeded_bert(tmp_path)
    edit(folder / "config.json", quantization_config={"quant_method": "gptq", "bits": 4})
    with pytest.raises(ModelError, match=r"quantized \(gptq\), and the library for that is missing"):
        load_weights(transformers.AutoModel, str(folder), CPU, None)
    (folder / "model.safetensors").rename(folder / "model-q4.gguf")
    for name in (folder, folder / "model-q4.gguf"):
        with pytest.raises(ModelError, match=r"only as \.gguf"):
            open_encoder(str(name), CPU)
