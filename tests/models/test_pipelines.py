"""The text encoders of diffusers pipelines, against what each real pipeline hands its denoiser."""

import inspect
import json
import shutil
import sys

import diffusers
import numpy as np
import pytest
import torch

from multimon_core import doctor
from multimon_core.config.model_names import anchored, parse_model_name
from multimon_core.errors import InputError, ModelError
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.trainable import open_trainable
from multimon_tui.figures import short_name
from support.captioned import write_lines
from support.hub import COMMIT, serving_hub
from support.models import open_encoder, open_image_encoder
from support.pictures import save_all, scene
from support.seeded import seeded_text_encoder
from support.vectors import CPU

TEXTS = ["a dog on a bed", "a dog under a bed", "a", "word " * 200]
CLIP, PROJECTED, T5 = "CLIPTextModel", "CLIPTextModelWithProjection", "T5EncoderModel"
ENCODERS = {
    "StableDiffusionPipeline": [CLIP],
    "StableDiffusionXLPipeline": [CLIP, PROJECTED],
    "StableDiffusion3Pipeline": [PROJECTED, PROJECTED, T5],
    "FluxPipeline": [CLIP, T5],
    "SanaPipeline": ["Gemma2Model"],
}
ONLY_T5 = ["CogVideoX", "CogView3Plus", "LTX", "LTXImageToVideo", "LTXCondition", "Mochi", "AuraFlow"]
ONLY_T5 += ["PixArtSigma", "PixArtAlpha", "Latte", "IF", "Kandinsky3"]
ENCODERS |= {f"{kind}Pipeline": [T5] for kind in ONLY_T5}


def saved(folder, kind):
    """The real pipeline with only its text encoders, and a denoiser that nothing could load."""
    torch.manual_seed(0)
    pipeline_class, parts = getattr(diffusers, kind), {}
    for ending, encoder in zip(("", "_2", "_3"), ENCODERS[kind], strict=False):
        parts[f"text_encoder{ending}"], parts[f"tokenizer{ending}"] = seeded_text_encoder(encoder)
    required, _ = pipeline_class._get_signature_keys(pipeline_class)
    pipeline = pipeline_class(**dict.fromkeys(required) | parts)
    pipeline.save_pretrained(folder)
    (folder / "unet").mkdir()
    (folder / "unet/diffusion_pytorch_model.safetensors").write_text("not weights")
    return pipeline


def assert_vectors(name, expected, texts=TEXTS):
    expected = torch.nn.functional.normalize(expected.detach(), dim=-1)
    np.testing.assert_allclose(embed(open_encoder(str(name), CPU), texts, cache=False), expected, atol=1e-5)


def at_the_end(states, tokenizer):
    ends = [len(ids) - 1 for ids in tokenizer(TEXTS, truncation=True)["input_ids"]]
    return states[range(len(TEXTS)), ends]


def mean_over_the_text(states, tokenizer, texts=TEXTS):
    lengths = map(len, tokenizer(texts)["input_ids"])
    return torch.stack([own[:length].mean(0) for own, length in zip(states, lengths, strict=True)])


def test_stable_diffusion_needs_neither_diffusers_nor_its_denoiser(tmp_path, monkeypatch):
    pipeline = saved(tmp_path, "StableDiffusionPipeline")
    expected = at_the_end(pipeline.encode_prompt(TEXTS, CPU, 1, False)[0], pipeline.tokenizer)
    monkeypatch.setitem(sys.modules, "diffusers", None)
    revision = open_encoder(str(tmp_path), CPU).revision
    monkeypatch.chdir(tmp_path)
    for name in (tmp_path, f"{tmp_path}/", tmp_path / "text_encoder", f"{tmp_path}/text_encoder/", "text_encoder"):
        assert_vectors(name, expected)
    shutil.rmtree(tmp_path / "unet")
    (tmp_path / "model_index.json").unlink()
    assert_vectors(anchored("text_encoder"), expected)
    assert open_encoder(anchored("text_encoder"), CPU).revision == revision

    shutil.move(tmp_path / "tokenizer", tmp_path / "moved")
    with pytest.raises(ModelError, match="no folder tokenizer"):
        open_encoder(str(tmp_path / "text_encoder"), CPU)
    shutil.copytree(tmp_path / "moved", tmp_path / "text_encoder", dirs_exist_ok=True)
    assert_vectors(tmp_path / "text_encoder", expected)


def test_each_of_sdxl_s_encoders(tmp_path):
    pipeline = saved(tmp_path, "StableDiffusionXLPipeline")
    states, _, pooled, _ = pipeline.encode_prompt(TEXTS, device=CPU, do_classifier_free_guidance=False)
    assert_vectors(tmp_path, at_the_end(states[..., :32], pipeline.tokenizer))
    assert_vectors(tmp_path / "text_encoder_2", pooled)
    first, second = (open_encoder(str(name), CPU) for name in (tmp_path, tmp_path / "text_encoder_2"))
    assert (first.family, second.family) == ("clip without its last layer 32", "clip 24")
    assert "/text_encoder_2" in first.remark and "last layer but one" in first.manifest["vector"]
    with pytest.raises(ModelError, match="It has text_encoder, text_encoder_2"):
        open_encoder(str(tmp_path / "text_encoder_3"), CPU)


def test_flux_s_encoders_and_weights_that_come_only_in_half_precision(tmp_path):
    pipeline = saved(tmp_path, "FluxPipeline")
    for file in tmp_path.glob("text_encoder*/model.safetensors"):
        file.rename(file.with_name("model.fp16.safetensors"))
    states, pooled, _ = pipeline.encode_prompt(TEXTS, device=CPU)
    assert_vectors(tmp_path, pooled)
    assert_vectors(tmp_path / "text_encoder_2", mean_over_the_text(states, pipeline.tokenizer_2))


def test_sd3_s_encoders_and_one_that_was_left_out(tmp_path):
    pipeline = saved(tmp_path, "StableDiffusion3Pipeline")
    pooled = pipeline.encode_prompt(TEXTS, None, None, CPU, do_classifier_free_guidance=False)[2]
    assert_vectors(tmp_path, pooled[:, :24])
    assert_vectors(tmp_path / "text_encoder_2", pooled[:, 24:])
    t5_states = pipeline._get_t5_prompt_embeds(TEXTS, device=CPU)
    assert_vectors(tmp_path / "text_encoder_3", mean_over_the_text(t5_states, pipeline.tokenizer_3))
    assert [one.truncated for one in open_encoder(f"{tmp_path}/text_encoder_3", CPU).tokenize(TEXTS[2:])] == [0, 1]
    index = tmp_path / "model_index.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"text_encoder": [None, None]}))
    assert_vectors(tmp_path, pooled[:, 24:])


@pytest.mark.parametrize("kind", ONLY_T5)
def test_t5_is_masked_cut_and_lowered_as_each_pipeline_does(tmp_path, kind):
    pipeline, texts = saved(tmp_path, f"{kind}Pipeline"), [*TEXTS, "A Dog"]
    # A call of the pipeline has a default of its own for the length.
    length = inspect.signature(pipeline.__call__).parameters.get("max_sequence_length")
    options = {length.name: length.default} if length else {}
    states = pipeline.encode_prompt(texts, do_classifier_free_guidance=False, device=CPU, **options)[0]
    read = pipeline._text_preprocessing(texts) if hasattr(pipeline, "_text_preprocessing") else texts
    assert_vectors(tmp_path, mean_over_the_text(states, pipeline.tokenizer, read), texts)


def test_a_language_model_as_encoder_is_refused(tmp_path):
    saved(tmp_path, "SanaPipeline")
    with pytest.raises(ModelError, match="is a gemma2 model"):
        open_encoder(str(tmp_path), CPU)


def test_from_the_hub_only_the_chosen_encoder_is_fetched(tmp_path, monkeypatch):
    pipeline, name = saved(tmp_path / "xl", "StableDiffusionXLPipeline"), "lab/xl/text_encoder_2"
    pooled = pipeline.encode_prompt(TEXTS, device=CPU, do_classifier_free_guidance=False)[2]
    with serving_hub(monkeypatch, tmp_path / "cache", {"lab/xl": tmp_path / "xl"}) as asked:
        assert doctor._model("encoder", parse_model_name(name))[0] == "warning"
        assert_vectors(name, pooled)
        assert [file for file in asked if file.startswith(("unet/", "text_encoder/"))] == []
        assert [doctor._model("encoder", parse_model_name(one))[0] for one in (name, "lab/xl")] == ["ok", "warning"]
        first = embed(open_encoder("lab/xl", CPU), TEXTS, cache=False)
    assert_vectors(name, pooled)
    assert_vectors("lab/xl", torch.from_numpy(first))
    assert (open_encoder(name, CPU).revision, short_name(name)) == (COMMIT, "xl/text_encoder_2")


def test_the_vector_is_named_and_photos_are_refused(cli, multimon, tmp_path):
    saved(folder := tmp_path / "sd", "StableDiffusionPipeline")
    assert doctor._model("encoder", parse_model_name(str(folder)))[0] == "ok"
    save_all(tmp_path / "images", {"1.png": scene(1)})
    pair = {"text_a": "a dog on a bed", "text_b": "a dog under a bed", "image_a": "1.png", "category": "place"}
    pairs = write_lines(tmp_path / "pairs.jsonl", [pair])
    cli("score", pairs, "--encoder", folder)
    cli("export", tmp_path / "out.jsonl", "--all")
    models = json.loads((tmp_path / "out.jsonl.manifest.json").read_text())["models"]
    assert {model["role"]: model.get("vector") for model in models}["encoder"].startswith("text_encoder: the last")
    notes = [row[0] for row in multimon.session.store.rows("SELECT message FROM job_log")]
    assert sum("compared by one vector" in note for note in notes) == 1

    checked = cli("check", pairs, "--encoder", folder)
    assert checked["photos"] is None and "cannot encode both" in " ".join(checked["warnings"])
    photos = write_lines(tmp_path / "photos.jsonl", [{"image": "images/1.png", "caption": "a dog on a bed"}])
    for job, options in {"harm": {}, "repair": {"out": tmp_path / "repaired"}}.items():
        with pytest.raises(InputError, match="cannot encode both photos and texts"):
            multimon.job(job, table=photos, **options)
    with pytest.raises(InputError, match="needs photos"):
        multimon.job("check", table=pairs, max_wrong=0.5)
    with pytest.raises(InputError, match="no image tower"):
        open_image_encoder(str(folder), CPU)
    with pytest.raises(InputError, match="cannot be repaired"):
        open_trainable(open_encoder(str(folder), CPU))
