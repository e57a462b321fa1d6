import numpy as np
import open_clip
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer

from multimon_core.compute.device_pool import DevicePool
from multimon_core.compute.devices import choose_device
from multimon_core.errors import InputError, ModelError
from multimon_core.models.batching import Batcher
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.towers import Tower
from multimon_core.settings import ENGLISH_MODELS, PRESETS, Settings
from support.captions import CAPTIONS, COLLIDING
from support.models import open_encoder, open_verifier
from support.seeded import registered_open_clip, seeded_clip

CPU = torch.device("cpu")
TEXTS = [*CAPTIONS[:12], "A", "", "Wow! A dog!", "A bus", "A bus", "word " * 200, "a dog <end_of_text> on a bed"]
TEXTS += ["Tom &amp; Jerry's caf\u00e9", "DON'T  stop: 3.5% (yes)", "A bus stops", "A"]
TOWERS = {
    "tiny-causal": {},
    "tiny-custom": {"custom_text": True, "quick_gelu": True, "text_cfg": {"ls_init_value": 0.5, "proj_bias": True}},
    "tiny-bidirectional": {"text_cfg": {"no_causal_mask": True, "pool_type": "last"}},
}


def unit(tensor):
    return torch.nn.functional.normalize(tensor.detach(), dim=-1).numpy()


def seeded_open_clip(folder, architecture):
    extra = dict(TOWERS[architecture])
    text = {"context_length": 77, "vocab_size": 49408, "width": 64, "heads": 4, "layers": 3} | extra.pop("text_cfg", {})
    model = registered_open_clip(folder, architecture, embed_dim=48, text_cfg=text, **extra)
    torch.save(model.state_dict(), folder / "weights.pt")
    return model, f"open_clip:{architecture}/{folder / 'weights.pt'}"


@pytest.fixture
def hf_clip(tmp_path):
    return seeded_clip(tmp_path / "clip")


@pytest.mark.parametrize("architecture", TOWERS)
def test_open_clip_vectors_equal_the_library_s(tmp_path, architecture):
    model, name = seeded_open_clip(tmp_path, architecture)
    encoder, texts = open_encoder(name, CPU), TEXTS
    expected = unit(model.encode_text(open_clip.get_tokenizer(architecture)(texts)))
    np.testing.assert_allclose(embed(encoder, texts, cache=False), expected, atol=1e-5)
    assert isinstance(encoder._model, Tower) == (architecture != "tiny-bidirectional")
    assert [tokens.truncated for tokens in encoder.tokenize(["a dog", "word " * 75, "word " * 76])] == [
        False,
        False,
        True,
    ]


def test_hugging_face_clip_vectors_equal_the_library_s(hf_clip):
    model, tokenizer, folder = hf_clip
    texts = [*TEXTS, "a dog <|endoftext|> on a bed"]
    inputs = tokenizer(texts, padding="max_length", max_length=77, truncation=True, return_tensors="pt")
    encoder = open_encoder(str(folder), CPU)
    expected = unit(model.get_text_features(**inputs).pooler_output)
    np.testing.assert_allclose(embed(encoder, texts, cache=False), expected, atol=1e-5)
    assert encoder.tokenize(texts[-1:])[0].truncated


def test_half_precision_still_gives_float32_vectors(hf_clip):
    full, half = (open_encoder(str(hf_clip[2]), CPU) for _ in range(2))
    half.dtype = torch.float16
    vectors = embed(half, TEXTS)
    assert vectors.dtype == np.float32
    assert 0 < np.abs(vectors - embed(full, TEXTS)).max() < 5e-3


def test_real_clip_weights():
    try:
        encoder = open_encoder("openai/clip-vit-base-patch32", CPU)
    except ModelError as error:
        pytest.skip(f"CLIP's weights cannot be had here: {str(error).splitlines()[0]}")
    inputs = transformers.AutoTokenizer.from_pretrained(encoder.name)(CAPTIONS, padding=True, return_tensors="pt")
    expected = unit(transformers.CLIPModel.from_pretrained(encoder.name).get_text_features(**inputs).pooler_output)
    assert (embed(encoder, CAPTIONS, cache=False) * expected).sum(1).min() > 0.99999


@pytest.mark.long
@pytest.mark.parametrize("name", [Settings.clip, PRESETS["paper"]["encoder"]])
def test_real_open_clip_weights(name):
    architecture, tag = name.removeprefix("open_clip:").split("/")
    model = open_clip.create_model(architecture, tag).eval()
    expected = unit(model.encode_text(open_clip.get_tokenizer(architecture)(TEXTS)))
    np.testing.assert_allclose(embed(open_encoder(name, CPU), TEXTS, cache=False), expected, atol=1e-5)


def test_real_siglip_is_padded_to_its_full_context(multimon, tmp_path):
    name, texts = Settings.encoder, ["A dog", "A BUS is going up the hill.", "word " * 200]
    (tmp_path / "texts.txt").write_text("\n".join([*texts, texts[0]]))
    assert multimon.job("embed", corpus=[tmp_path / "texts.txt"], out=tmp_path / "out.npy", cache=False)["texts"] == 4
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ids = tokenizer(
        [*texts, texts[0]], padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    ).input_ids
    expected = unit(transformers.SiglipTextModel.from_pretrained(name)(input_ids=ids).pooler_output)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5)


def test_real_sentence_encoder():
    expected = SentenceTransformer(ENGLISH_MODELS["reference"], device="cpu").encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(
        embed(open_encoder(ENGLISH_MODELS["reference"], CPU), TEXTS, cache=False), expected, atol=1e-5
    )


def test_random_weights_are_an_error(hf_clip, tmp_path):
    weights = hf_clip[2] / "model.safetensors"
    save_file({name: value for name, value in load_file(weights).items() if "text_model.encoder" not in name}, weights)
    with pytest.raises(ModelError, match="random"):
        open_encoder(str(hf_clip[2]), CPU).load()
    with pytest.raises(InputError, match="names no weights"):
        open_encoder("open_clip:ViT-B-32", CPU)
    _, name = seeded_open_clip(tmp_path, "tiny-causal")
    torch.save({"logit_scale": torch.ones([])}, tmp_path / "weights.pt")
    with pytest.raises(ModelError, match="Cannot load"):
        open_encoder(name, CPU).load()


@pytest.mark.parametrize("name", ["open_clip:ViT-Q-9/openai", "open_clip:ViT-B-32/no-such-tag", "/no/such/folder"])
def test_unknown_models_are_named(name):
    with pytest.raises(ModelError, match=r"ViT-Q-9|no-such-tag|/no/such/folder"):
        open_encoder(name, CPU)


def test_a_tag_gets_the_activation_that_it_was_trained_with(monkeypatch):
    monkeypatch.setattr(open_clip, "create_model_and_transforms", lambda *_, **asked: (asked, None, None))
    assert open_encoder("open_clip:ViT-B-32/openai", CPU).source.create()[0]["force_quick_gelu"]
    assert not open_encoder("open_clip:ViT-B-32/laion2b_s34b_b79k", CPU).source.create()[0]["force_quick_gelu"]
    assert open_encoder(PRESETS["paper"]["encoder"], CPU).dimension == 768


def test_the_cache_spares_the_model_until_its_weights_change(hf_clip, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model, _, folder = hf_clip
    first = embed(open_encoder(str(folder), CPU), TEXTS)
    again = open_encoder(str(folder), CPU)
    np.testing.assert_array_equal(embed(again, TEXTS[::-1]), first[::-1])
    assert again._model is None

    (vectors,) = tmp_path.rglob("vectors/*.f32")
    for size in (500, 0):
        vectors.write_bytes(vectors.read_bytes()[:size])
        embed(again, ["a new text takes the place of a lost one"])
        np.testing.assert_allclose(embed(again, TEXTS), first, atol=1e-6)

    (cache,) = tmp_path.rglob("vectors/*.ids")
    for size in (40, 10):
        cache.write_bytes(cache.read_bytes()[:size])
        np.testing.assert_allclose(embed(again, TEXTS), first, atol=1e-6)

    model.text_projection.weight.data.neg_()
    model.save_pretrained(folder)
    np.testing.assert_allclose(embed(open_encoder(str(folder), CPU), TEXTS), -first, atol=1e-6)


def test_out_of_memory_halves_the_batch():
    def fits_five(items):
        if len(items) > 5:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return list(items)

    batcher = Batcher(CPU, on_cpu=32, on_gpu=32)
    assert list(batcher.run(fits_five, range(50))) == list(range(50))
    assert batcher.size == 4
    with pytest.raises(ModelError, match="one item"):
        list(batcher.run(lambda _: torch.empty(2**48), range(3)))


def test_devices():
    assert choose_device("cpu") == CPU
    with pytest.raises(InputError):
        choose_device("abacus")
    with pytest.raises(ModelError, match="not available"):
        choose_device("cuda:99")


def test_several_devices_give_the_same_vectors_in_order(hf_clip):
    alone, spread = (open_encoder(str(hf_clip[2]), CPU) for _ in range(2))
    spread.device_pool = DevicePool([torch.device("cpu", 0), torch.device("cpu", 1)])
    texts = [f"{first} {second}" for first in CAPTIONS for second in CAPTIONS[:12]]
    np.testing.assert_allclose(embed(spread, texts, cache=False), embed(alone, texts, cache=False), atol=1e-6)
    assert len(spread.device_pool._replicas[spread]) == 2


def test_the_verifier_s_scores_equal_the_library_s():
    pairs = [*COLLIDING[:8], (" ".join(CAPTIONS[:15]), " ".join(CAPTIONS[20:35]))]
    expected = CrossEncoder(ENGLISH_MODELS["verifier"], device="cpu").predict(pairs, apply_softmax=True)[:, 0]
    verifier = open_verifier(ENGLISH_MODELS["verifier"], CPU)
    np.testing.assert_allclose(
        verifier.contradiction(pairs[:8]) + verifier.contradiction(pairs[8:]), expected, atol=1e-4
    )
