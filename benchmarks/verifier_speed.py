"""Pairs a second through the verifier, against sentence-transformers' CrossEncoder at its best batch size."""

import random
from functools import partial

import numpy as np
from common import captions, describe_hardware, fastest, with_synthetic
from sentence_transformers import CrossEncoder

from multimon_core.compute.devices import choose_device, measuring_dtype
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.settings import ENGLISH_MODELS, Settings


def main() -> None:
    options = with_synthetic(__doc__)
    options.add_argument("--weights", default=ENGLISH_MODELS["verifier"], help="the verifier's name or folder")
    options.add_argument("--count", type=int, default=10_000)
    arguments = options.parse_args()
    device = choose_device(arguments.device)
    describe_hardware(device)
    texts = random.Random(0).sample(captions(arguments), 2 * arguments.count)
    pairs = list(zip(texts[::2], texts[1::2], strict=True))
    verifier = Models(Settings(verifier=arguments.weights, device=arguments.device), ModelCache()).verifier()
    verifier.load()
    first_pass, _ = fastest(lambda: verifier.contradiction(pairs))
    seconds, scores = fastest(lambda: verifier.contradiction(pairs), 2)

    rival = CrossEncoder(arguments.weights, device=str(device), model_kwargs={"dtype": measuring_dtype(device)})
    column = rival.model.config.label2id["contradiction"]

    def library(size: int) -> np.ndarray:
        return rival.predict(pairs, batch_size=size, apply_softmax=True)[:, column]

    sizes = (16, 32, 64) if device.type == "cpu" else (256, 512, 1024)
    size = min(sizes, key=lambda size: fastest(partial(library, size))[0])
    baseline, expected = fastest(partial(library, size), 2)
    print(f"CrossEncoder, batch {size}, {len(pairs):,} pairs: {len(pairs) / baseline:.0f} pairs/s")
    print(
        f"multimon: {len(pairs) / seconds:.0f} pairs/s ({len(pairs) / first_pass:.0f} on its first pass), "
        f"{baseline / seconds:.1f}×, scores at most {np.abs(expected - scores).max():.0e} apart"
    )


if __name__ == "__main__":
    main()
