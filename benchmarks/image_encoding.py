"""Decoding and encoding photos, against the library with a DataLoader at its best batch size and number of workers.

The model is an open_clip tag, as ARCH/TAG, or else a CLIP or SigLIP in the transformers format.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
import transformers
from common import describe_hardware, fastest, parser
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torch.utils.flop_counter import FlopCounterMode

from multimon_core.compute.devices import choose_device, measuring_dtype
from multimon_core.compute.kernels import dot_products
from multimon_core.config.model_names import parse_model_name
from multimon_core.media.pictures import Picture
from multimon_core.models.providers import ModelKind, open_model

Prepare = Callable[[Image.Image], torch.Tensor]
_HOST_BATCH = 64


class Photos(Dataset):
    def __init__(self, files: list[Path], prepare: Prepare) -> None:
        self._files, self._prepare = files, prepare

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, position: int) -> torch.Tensor:
        return self._prepare(Image.open(self._files[position]))


def rival(name: str, device: torch.device) -> tuple[Prepare, Callable[[torch.Tensor], torch.Tensor]]:
    """The library's way from a photo to its pixels, and from a batch of those to vectors."""
    if name.startswith("open_clip:"):
        model, _, transform = open_clip.create_model_and_transforms(*name.removeprefix("open_clip:").split("/"))
        return transform, model.eval().to(device, measuring_dtype(device)).encode_image
    model = transformers.AutoModel.from_pretrained(name).eval().to(device, measuring_dtype(device))
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    return (
        lambda image: processor(images=image.convert("RGB"), return_tensors="pt").pixel_values[0],
        lambda pixels: model.get_image_features(pixel_values=pixels).pooler_output,
    )


def operations(work: Callable[[], Any]) -> int:
    """Of the matrix products and convolutions. On a CPU, attention goes uncounted."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model", default="open_clip:ViT-B-32-quickgelu/openai")
    options.add_argument("--images", type=Path, help="a folder of JPEG files, in the place of COCO's")
    options.add_argument("--count", type=int, default=256)
    options.add_argument("--batches", type=int, nargs="+", help="the batch sizes that the library tries")
    options.add_argument("--repeats", type=int, default=2)
    arguments = options.parse_args()
    device = choose_device(arguments.device)
    describe_hardware(device)
    every_file = sorted((arguments.images or arguments.data / "coco/images").glob("*.jpg"))
    files = every_file[: arguments.count]
    prepare, encode = rival(arguments.model, device)
    encoder = open_model(parse_model_name(arguments.model), ModelKind.IMAGE_ENCODER, device)

    def library(chosen: list[Path], size: int, workers: int) -> np.ndarray:
        loader = DataLoader(Photos(chosen, prepare), size, num_workers=workers, pin_memory=device.type == "cuda")
        with torch.inference_mode():
            vectors = [encode(pixels.to(device, measuring_dtype(device))).float().cpu() for pixels in loader]
        return torch.nn.functional.normalize(torch.cat(vectors)).numpy()

    def ours(chosen: list[Path]) -> np.ndarray:
        return np.concatenate(list(encoder.predict([Picture(str(file)) for file in chosen])))

    sizes = arguments.batches or ((4, 8, 16, 32) if device.type == "cpu" else (64, 128, 256))
    library(files[: sizes[0]], sizes[0], 0)
    ours(files[: sizes[0]])
    size = min(sizes, key=lambda size: fastest(partial(library, files[: max(sizes)], size, 0))[0])
    counts = [count for count in (0, 1, 2, 4, 8, 16) if count <= (os.cpu_count() or 1)]
    # In turns, so that a change in the machine's load falls on both sides.
    theirs, own = dict.fromkeys(counts, 0.0), 0.0
    for _ in range(arguments.repeats):
        for workers in counts:
            seconds, expected = fastest(partial(library, files, size, workers))
            theirs[workers] = max(theirs[workers], len(files) / seconds)
        seconds, vectors = fastest(partial(ours, files))
        own = max(own, len(files) / seconds)
    best = max(theirs.values())
    print(f"library, batch {size}: " + ", ".join(f"{rate:.1f} with {count}" for count, rate in theirs.items()), end="")
    print(f" workers, in photos/s\nmultimon, {len(files)} photos: {own:.1f} photos/s, {own / best:.2f}×")
    print(f"largest difference in a unit vector's entry: {np.abs(vectors - expected).max():.1e}")

    # What a fast device would wait for.
    def loaded(workers: int) -> None:
        for _ in DataLoader(Photos(every_file, prepare), _HOST_BATCH, num_workers=workers):
            pass

    def prepared() -> None:
        for start in range(0, len(every_file), _HOST_BATCH):
            encoder._prepare([Picture(str(file)) for file in every_file[start : start + _HOST_BATCH]])

    best = len(every_file) / min(fastest(partial(loaded, workers))[0] for workers in counts)
    own = len(every_file) / fastest(prepared)[0]
    print(f"decoding and resizing alone: library {best:.0f}, multimon {own:.0f} photos/s, {own / best:.2f}×")
    if device.type == "cpu":
        needed, rows = operations(lambda: encode(Photos(files, prepare)[0][None])), torch.randn(2048, 2048)
        rate = 2 * 2048**3 / fastest(lambda: dot_products(rows, rows), 5)[0]
        print(f"At {rate / 1e9:.0f} GFLOP/s, the library's products alone allow {rate / needed:.1f} photos/s.")


if __name__ == "__main__":
    main()
