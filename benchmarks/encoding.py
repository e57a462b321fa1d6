"""Text encoding against each library at its best batch size. Both sides include tokenizing.

CLIP's weights are seeded unless --weights names a tag or checkpoint: time does not depend on their values.
For SigLIP, --weights names another model or folder.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import open_clip
import torch
import transformers
from common import captions, describe_hardware, fastest, with_synthetic

from multimon_core.bench.made_up import clip_tokenizer
from multimon_core.compute.devices import choose_device, measuring_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import parse_model_name
from multimon_core.models.embedding_cache import embed
from multimon_core.models.providers import ModelKind, open_model
from multimon_core.settings import Settings

# An encoder's name for Multimon, the library's text tower, and the library's way from a batch to vectors.
Rival = tuple[str, torch.nn.Module, Callable[[list[str]], torch.Tensor]]


def open_clip_rival(arguments: argparse.Namespace, folder: Path, device: torch.device) -> Rival:
    model = open_clip.create_model(arguments.architecture, arguments.weights).eval()
    torch.save(model.state_dict(), folder / "weights.pt")
    model, tokenizer = model.to(device, measuring_dtype(device)), open_clip.get_tokenizer(arguments.architecture)
    name = f"open_clip:{arguments.architecture}/{arguments.weights or folder / 'weights.pt'}"
    return name, model.transformer, lambda texts: model.encode_text(tokenizer(texts).to(device))


def hugging_face_clip_rival(_: argparse.Namespace, folder: Path, device: torch.device) -> Rival:
    """ViT-B/32's text tower. transformers pads only to a batch's longest text."""
    tokenizer = clip_tokenizer()
    config = transformers.CLIPTextConfig(bos_token_id=tokenizer.bos_token_id, eos_token_id=tokenizer.eos_token_id)
    model = transformers.CLIPTextModelWithProjection(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    model.to(device, measuring_dtype(device))
    tokenize = partial(tokenizer, padding=True, truncation=True, max_length=77, return_tensors="pt")
    return str(folder), model, lambda texts: model(**tokenize(texts).to(device)).text_embeds


def siglip_rival(arguments: argparse.Namespace, folder: Path, device: torch.device) -> Rival:
    name = arguments.weights or Settings.encoder
    if arguments.synthetic and not arguments.weights:
        name, tokenizer = str(folder), clip_tokenizer()
        transformers.SiglipTextModel(transformers.SiglipTextConfig(vocab_size=len(tokenizer))).save_pretrained(name)
        tokenizer.save_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.SiglipTextModel.from_pretrained(name).eval().to(device, measuring_dtype(device))
    tokenize = partial(tokenizer, padding="max_length", truncation=True, max_length=64, return_tensors="pt")
    return name, model, lambda texts: model(input_ids=tokenize(texts).input_ids.to(device)).pooler_output


RIVALS = {"open_clip": open_clip_rival, "hf-clip": hugging_face_clip_rival, "siglip": siglip_rival}


def main() -> None:
    options = with_synthetic(__doc__)
    options.add_argument("tower", choices=RIVALS)
    options.add_argument("--architecture", default="ViT-B-32")
    options.add_argument("--weights")
    options.add_argument("--count", type=int, default=20_000)
    options.add_argument("--sample", type=int, help="time the library on only so many of the texts")
    arguments = options.parse_args()
    device = choose_device(arguments.device)
    describe_hardware(device)
    texts = random.Random(0).sample(captions(arguments), arguments.count)
    sample = texts[: arguments.sample]
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        name, tower, encode = RIVALS[arguments.tower](arguments, Path(folder), device)
        encoder = open_model(parse_model_name(name), ModelKind.TEXT_ENCODER, device)
        encoder.load()

    @torch.inference_mode()
    def library(chosen: list[str], size: int) -> torch.Tensor:
        """Sorted by length, which helps a library that pads to the longest."""
        order = sorted(range(len(chosen)), key=lambda position: len(chosen[position]))
        batches = (
            [chosen[position] for position in order[start : start + size]] for start in range(0, len(order), size)
        )
        return torch.cat([encode(batch).float().cpu() for batch in batches])[torch.tensor(order).argsort()]

    sizes = (8, 16, 32, 64, 128) if device.type == "cpu" else (256, 512, 1024, 2048)
    library(texts[: sizes[0]], sizes[0])
    size = min(sizes, key=lambda size: fastest(partial(library, texts[: sizes[-1]], size))[0])
    baseline, expected = fastest(lambda: library(sample, size))
    seconds, vectors = fastest(lambda: embed(encoder, texts, cache=False))
    if device.type != "cpu":
        # A GPU's libraries prepare their kernels when they first meet a shape, which a long job does not notice.
        print(
            f"first pass: {arguments.tower} {len(sample) / baseline:.1f}, multimon {len(texts) / seconds:.1f} texts/s"
        )
        baseline, _ = fastest(lambda: library(sample, size), 2)
        seconds, _ = fastest(lambda: embed(encoder, texts, cache=False), 2)
    least = torch.cosine_similarity(expected.double(), torch.from_numpy(vectors[: len(sample)]).double()).min()
    ours, theirs = len(texts) / seconds, len(sample) / baseline
    print(f"{arguments.tower}, batch {size}, {len(sample):,} captions: {theirs:.1f} texts/s")
    print(f"multimon, {len(texts):,} captions: {ours:.1f} texts/s, {ours / theirs:.1f}×, least cosine {least:.7f}")
    if device.type != "cpu":
        return

    # How much of that is the faster matrix product, which the library could use too.
    speed_up(tower)
    sample = sample[: 4 * sizes[-1]]
    rate = len(sample) / fastest(lambda: library(sample, size))[0]
    print(f"{arguments.tower} with our linear layers: {rate:.1f} texts/s; multimon is {ours / rate:.1f}× that")


if __name__ == "__main__":
    main()
