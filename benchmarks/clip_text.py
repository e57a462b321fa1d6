"""CLIP text encoding against open_clip's encode_text at its best batch size. Both include tokenizing.

The weights are seeded unless --weights names a tag or checkpoint. Time does not depend on their values.
"""

import gzip
import random
import tempfile
from functools import partial
from pathlib import Path

import open_clip
import torch
from common import describe_hardware, fastest, parser

from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.devices import choose_device, measuring_dtype
from multimon_core.kernels import speed_up
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.factory import open_encoder


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--architecture", default="ViT-B-32")
    options.add_argument("--weights")
    options.add_argument("--count", type=int, default=2000)
    options.add_argument("--synthetic", action="store_true", help="join bundled captions instead of reading Flickr's")
    arguments = options.parse_args()
    device, rng = choose_device(arguments.device), random.Random(0)
    describe_hardware(device)
    if arguments.synthetic:
        bundled = SAMPLE_CAPTIONS.read_text().splitlines()
        texts = [" ".join(rng.sample(bundled, 2)) for _ in range(arguments.count)]
    else:
        captions = gzip.decompress((arguments.data / "flickr30k/train-145k.txt.gz").read_bytes()).decode().splitlines()
        texts = rng.sample(list(dict.fromkeys(captions)), arguments.count)

    torch.manual_seed(0)
    model = open_clip.create_model(arguments.architecture, arguments.weights).eval()
    with tempfile.TemporaryDirectory() as folder:
        torch.save(model.state_dict(), Path(folder, "weights.pt"))
        encoder = open_encoder(
            f"open_clip:{arguments.architecture}/{arguments.weights or Path(folder, 'weights.pt')}", device
        )
        encoder.load()
    model, tokenizer = model.to(device, measuring_dtype(device)), open_clip.get_tokenizer(arguments.architecture)

    @torch.inference_mode()
    def library(chosen: list[str], size: int) -> torch.Tensor:
        batches = (tokenizer(chosen[start : start + size]).to(device) for start in range(0, len(chosen), size))
        return torch.cat([model.encode_text(batch, normalize=True).float().cpu() for batch in batches])

    sizes = (8, 16, 32, 64, 128) if device.type == "cpu" else (256, 512, 1024, 2048)
    library(texts[: sizes[0]], sizes[0])
    size = min(sizes, key=lambda size: fastest(partial(library, texts[: sizes[-1]], size))[0])
    baseline, expected = fastest(lambda: library(texts, size))
    seconds, vectors = fastest(lambda: embed(encoder, texts, cache=False))
    least = float((expected.double() * torch.from_numpy(vectors).double()).sum(1).min())
    print(f"{arguments.architecture}, {arguments.weights or 'seeded'} weights, {len(texts):,} captions")
    print(f"open_clip, batch {size}: {len(texts) / baseline:.1f} texts/s")
    print(f"multimon: {len(texts) / seconds:.1f} texts/s, {baseline / seconds:.1f}×, least cosine {least:.7f}")

    # How much of that is the faster matrix product, which open_clip could use too.
    speed_up(model.transformer)
    sample = texts[: max(256, 2 * size)]
    rate = len(sample) / fastest(lambda: library(sample, size))[0]
    print(f"open_clip with our linear layers: {rate:.1f} texts/s; multimon is {len(texts) / seconds / rate:.1f}× that")


if __name__ == "__main__":
    main()
