"""Drawing with the real pipelines of diffusers, on tiny seeded denoisers."""

import inspect
import io
import sys
from types import SimpleNamespace

import diffusers
import numpy as np
import pytest
import torch
from diffusers.pipelines.auto_pipeline import AUTO_TEXT2IMAGE_PIPELINES_MAPPING
from PIL import Image

from multimon_core.config.model_names import parse_model_name
from multimon_core.errors import InputError
from multimon_core.models.generators import DiffusersGenerator, Style, call_options
from multimon_core.progress import Progress
from support.seeded import seeded_text_encoder
from support.vectors import CPU

ORDERS = [("a red circle", 7)]
SMALL = {"num_layers": 1, "attention_head_dim": 16, "num_attention_heads": 2, "joint_attention_dim": 16}


class Watched(Progress):
    def __init__(self):
        self.ticks, self.notes = 0, []

    def tick(self):
        self.ticks += 1

    def note(self, message):
        self.notes.append(message)


def seeded_states(prompt, **_):
    """In place of a language model of billions of parameters."""
    return torch.stack([torch.randn(4, 16, generator=torch.Generator().manual_seed(len(text))) for text in prompt])


def sana():
    torch.manual_seed(0)
    heads = {"num_attention_heads": 2, "attention_head_dim": 4, "num_cross_attention_heads": 2}
    denoiser = diffusers.SanaTransformer2DModel(
        4, 4, num_layers=1, cross_attention_head_dim=4, cross_attention_dim=8, caption_channels=32, **heads
    )
    blocks = {"block_types": "ResBlock", "block_out_channels": (8,) * 6, "layers_per_block": (1,) * 6}
    blocks |= {"qkv_multiscales": ((),) * 6}
    both = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in blocks.items()}
    encoder, tokenizer = seeded_text_encoder("Gemma2Model")
    vae = diffusers.AutoencoderDC(latent_channels=4, **both)
    return diffusers.SanaPipeline(tokenizer, encoder, vae, denoiser, diffusers.FlowMatchEulerDiscreteScheduler())


def flux2(guidance_embeds=True):
    torch.manual_seed(0)
    denoiser = diffusers.Flux2Transformer2DModel(
        in_channels=4, num_single_layers=1, axes_dims_rope=(4,) * 4, guidance_embeds=guidance_embeds, **SMALL
    )
    blocks = {"down_block_types": ("DownEncoderBlock2D",), "up_block_types": ("UpDecoderBlock2D",)}
    vae = diffusers.AutoencoderKLFlux2(block_out_channels=(4,), latent_channels=1, norm_num_groups=1, **blocks)
    pipeline = diffusers.Flux2Pipeline(diffusers.FlowMatchEulerDiscreteScheduler(), vae, None, None, denoiser)
    pipeline._get_mistral_3_small_prompt_embeds = seeded_states
    pipeline.default_sample_size = 8
    return pipeline


def qwen_image():
    torch.manual_seed(0)
    denoiser = diffusers.QwenImageTransformer2DModel(in_channels=16, out_channels=4, axes_dims_rope=(8, 4, 4), **SMALL)
    statistics = {"latents_mean": [0.0] * 4, "latents_std": [1.0] * 4}
    vae = diffusers.AutoencoderKLQwenImage(8, 4, [1, 2, 4], 1, temperal_downsample=[False, True], **statistics)
    pipeline = diffusers.QwenImagePipeline(diffusers.FlowMatchEulerDiscreteScheduler(), vae, None, None, denoiser)
    pipeline._get_qwen_prompt_embeds = lambda prompt, *_: (seeded_states(prompt), torch.ones(len(prompt), 4))
    return pipeline


def drawing(pipeline, folder, style):
    pipeline.save_config(folder)
    generator, progress = DiffusersGenerator(parse_model_name(str(folder)), CPU), Watched()
    generator._model = pipeline
    ((_, file),) = generator.draw(ORDERS, style, progress)
    assert progress.ticks == style.steps
    return np.asarray(Image.open(io.BytesIO(file))), progress.notes


def own_drawing(pipeline, **options):
    noise = torch.Generator().manual_seed(ORDERS[0][1])
    return np.asarray(pipeline(prompt=ORDERS[0][0], num_inference_steps=2, generator=noise, **options).images[0])


def test_flux_2(tmp_path):
    picture, notes = drawing(pipeline := flux2(), tmp_path, Style(2, 9.0))
    np.testing.assert_array_equal(picture, own_drawing(pipeline, guidance_scale=9.0))
    assert notes == [] and (picture != own_drawing(pipeline)).any()
    assert "--guidance changes nothing" in drawing(flux2(guidance_embeds=False), tmp_path, Style(2, 9.0))[1][0]


def test_sana_from_its_folder_at_its_own_size(tmp_path):
    sana().save_pretrained(tmp_path)
    generator = DiffusersGenerator(parse_model_name(str(tmp_path)), CPU)
    ((_, file),) = generator.draw(ORDERS, Style(steps=1), Watched())
    assert Image.open(io.BytesIO(file)).size == (1024, 1024)


@pytest.mark.parametrize("package", ["accelerate", "diffusers"])
def test_a_missing_package_is_named(tmp_path, monkeypatch, package):
    sana().save_pretrained(tmp_path)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"Drawing needs {package}"):
        DiffusersGenerator(parse_model_name(str(tmp_path)), CPU).load()


def test_qwen_image_is_guided(tmp_path):
    pipeline, size = qwen_image(), {"width": 16, "height": 16}
    unguided = own_drawing(pipeline, **size)
    np.testing.assert_array_equal(drawing(pipeline, tmp_path, Style(2, 1.0, 16))[0], unguided)
    for given, scale in ((9.0, 9.0), (None, 4.0)):
        picture, _ = drawing(pipeline, tmp_path, Style(2, given, 16))
        np.testing.assert_array_equal(picture, own_drawing(pipeline, true_cfg_scale=scale, negative_prompt=" ", **size))
        assert (picture != unguided).any()


@pytest.mark.parametrize("style", [Style(), Style(4, 3.0, 512)], ids=["defaults", "chosen"])
def test_every_pipeline_is_given_only_options_that_it_declares(style):
    # Helios makes videos.
    listed = {name: one for name, one in AUTO_TEXT2IMAGE_PIPELINES_MAPPING.items() if not name.startswith("helios")}
    for name, pipeline_class in (listed | {"sana-sprint": diffusers.SanaSprintPipeline}).items():
        options = call_options(SimpleNamespace(__call__=pipeline_class.__call__), ORDERS, style, lambda: None)
        assert options.keys() <= inspect.signature(pipeline_class.__call__).parameters.keys(), name
        assert options["prompt"] == ["a red circle"] and (style.guidance is None or 3.0 in options.values()), name
        assert ("true_cfg_scale" in options) == (name.startswith("qwenimage") and style.guidance is not None), name
