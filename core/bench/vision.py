"""The trials of the models that classify, detect, measure and draw images."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3

from multimon_core.bench.made_up import clip_tokenizer
from multimon_core.bench.records import Measured
from multimon_core.bench.trials import Bench, RoleTrial, each_result, on_device_of, relative_error
from multimon_core.compute.devices import writing_dtype
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.models.generators import Order, Style
from multimon_core.models.vision.inception import Inception
from multimon_core.progress import SILENT

_DRAWING_STEPS = 4


def classifier(bench: Bench) -> Measured:
    """ResNet-18."""
    config = _resnet(bench, (64, 128, 256, 512), (2, 2, 2, 2), layer_type="basic", num_labels=1000)
    model = transformers.ResNetForImageClassification(config).eval()
    processor = transformers.ConvNextImageProcessor(size={"shortest_edge": min(224, bench.size.pixels)})
    ours: Any = bench.models(model=bench.save(model, processor)).under_test()

    def library(pictures: Sequence[Picture]) -> np.ndarray:
        inputs = processor(images=[picture.open() for picture in pictures], return_tensors="pt")
        return model(**on_device_of(model, inputs)).logits.float().log_softmax(-1).cpu().numpy()

    def error(pictures: Sequence[Picture], outputs: Sequence[Output]) -> float:
        """Both its confidence, and the CPU's in the class that it gave, should be the CPU's highest."""
        expected = library(pictures)
        own = np.log([output.confidence or np.nan for output in outputs])
        chosen = [row[output.class_index] for row, output in zip(expected, outputs, strict=True)]
        return float(np.max([relative_error(found, expected.max(1)) for found in (own, chosen)]))

    pictures = bench.pictures(20, 680)
    return RoleTrial(pictures, each_result(ours), ours.dtype, model, library, bench.count(16, 256), error).measure(
        bench
    )


def detector(bench: Bench) -> Measured:
    """DETR with ResNet-50. An image's result is the score and the corners of its best box."""
    backbone = _resnet(bench, (256, 512, 1024, 2048), (3, 4, 6, 3), out_features=["stage4"])
    layers = min(6, bench.size.layers)
    config = transformers.DetrConfig(
        backbone_config=backbone,
        encoder_layers=layers,
        decoder_layers=layers,
        num_queries=1,
        num_labels=1,
        init_std=0.06,
    )
    model = transformers.DetrForObjectDetection(config).eval()
    side = min(480, bench.size.pixels)
    processor = transformers.DetrImageProcessor(size={"shortest_edge": side, "longest_edge": 2 * side})
    pictures = bench.pictures(4, 80)
    with torch.no_grad():
        # Otherwise no box might be likely enough to be shown.
        found, nothing = model(**processor(images=pictures[0].open(), return_tensors="pt")).logits[0, 0]
        model.class_labels_classifier.bias[0] += 2 + nothing - found
    ours = bench.models(detector=bench.save(model, processor)).detector()

    def library(pictures: Sequence[Picture]) -> list[list[float]]:
        inputs = processor(images=[picture.open() for picture in pictures], return_tensors="pt")
        found = processor.post_process_object_detection(model(**on_device_of(model, inputs)), threshold=0)
        return [[*own["scores"].tolist(), *own["boxes"][0].clamp(0, 1).tolist()] for own in found]

    def best_boxes(pictures: Sequence[Picture]) -> list[list[float]]:
        boxes = [box for output in each_result(ours)(pictures) for box in output.boxes]
        return [[box.score, box.left, box.top, box.right, box.bottom] for box in boxes]

    return RoleTrial(pictures, best_boxes, ours.dtype, model, library, 1).measure(bench)


def _resnet(bench: Bench, widths: Sequence[int], depths: Sequence[int], **options: Any) -> Any:
    widths, depths = [min(one, bench.size.width) for one in widths], [min(one, bench.size.layers) for one in depths]
    return transformers.ResNetConfig(hidden_sizes=widths, depths=depths, **options)


class _SeededLibraryInception(FeatureExtractorInceptionV3):
    def __init__(self, placeholder: str) -> None:
        """The library has no way to make the network without loading a file into it."""
        super().__init__("seeded", ["2048"], placeholder)

    def load_state_dict(self, *_: Any, **__: Any) -> None:
        # By default the signal would die away through the layers, and all images would have the same features.
        for module in self.modules():
            if isinstance(module, torch.nn.Conv2d):
                torch.nn.init.kaiming_normal_(module.weight)


class _SeededInception(Inception):
    def _refuse_other_weights(self, path: str) -> None:
        """The trial has just written the file."""


def inception(bench: Bench) -> Measured:
    """FID's network, which always runs in float32."""
    path = str(bench.folder / "weights.pth")
    torch.save({}, path)
    model = _SeededLibraryInception(path)
    torch.save(model.state_dict(), path)

    def library(pictures: Sequence[Picture]) -> np.ndarray:
        images = [np.asarray(picture.open().resize((299, 299), Image.Resampling.BICUBIC)) for picture in pictures]
        pixels = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)
        return model(pixels.to(next(model.parameters()).device))[0].cpu().numpy()

    ours, pictures = _SeededInception(path, bench.device), bench.pictures(8, 340)
    return RoleTrial(pictures, each_result(ours), torch.float32, model, library, bench.count(8, 128)).measure(bench)


def generator(bench: Bench) -> Measured:
    """Stable Diffusion's parts, at a small share of their size: the whole would take a CPU minutes for one image."""
    import diffusers

    diffusers.utils.logging.set_verbosity_error()
    width = min(64, bench.size.width)
    small = {"block_out_channels": (width, width), "layers_per_block": 1}
    unet = diffusers.UNet2DConditionModel(
        sample_size=min(32, bench.size.pixels // 8),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=width,
        **small,
    )
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **small
    )
    text = transformers.CLIPTextModel(transformers.CLIPTextConfig(**bench.size.transformer(width, 2, 1))).eval()
    scheduler = diffusers.DDIMScheduler(steps_offset=1, clip_sample=False)
    pipeline = diffusers.StableDiffusionPipeline(
        vae, text, clip_tokenizer(), unet, scheduler, None, None, requires_safety_checker=False
    )
    pipeline.set_progress_bar_config(disable=True)
    ours = bench.models(generator=bench.save(pipeline)).generator()

    def library(orders: Sequence[Order]) -> list[np.ndarray]:
        prompts, noise = [text for text, _ in orders], [torch.Generator().manual_seed(seed) for _, seed in orders]
        return list(map(np.asarray, pipeline(prompts, num_inference_steps=_DRAWING_STEPS, generator=noise).images))

    def draw(orders: Sequence[Order]) -> list[np.ndarray]:
        files = (file for _, file in ours.draw(orders, Style(steps=_DRAWING_STEPS), SILENT))
        return [np.asarray(Image.open(io.BytesIO(file))) for file in files if isinstance(file, bytes)]

    orders = [(text, seed) for seed, text in enumerate(bench.captions(4, 32))]
    dtype = torch.float32 if bench.device.type == "cpu" else writing_dtype(bench.device)
    return RoleTrial(orders, draw, dtype, pipeline, library, bench.count(1, 4)).measure(bench)
