"""Candidates for the default encoder: retrieval in English and German, speed, size, and where their cosines lie."""

import csv
import random
import time
from pathlib import Path

import numpy as np
from common import describe_hardware, parser

from multimon_core.compute.devices import choose_device
from multimon_core.compute.stats import wilson
from multimon_core.compute.vectors import row_cosines, unit_rows
from multimon_core.data import PARAPHRASES
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.pairs.scoring.pair_files import read_paraphrases
from multimon_core.settings import Settings

ENCODERS = (Settings.clip, Settings.encoder, "google/siglip2-base-patch16-224")


def first_captions(table: Path) -> dict[str, str]:
    with table.open(encoding="utf-8", newline="") as file:
        return {row["image"]: row["caption"] for row in reversed(list(csv.DictReader(file)))}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--count", type=int, default=200, help="photos")
    arguments = options.parse_args()
    describe_hardware(choose_device(arguments.device))
    folder = arguments.data / "flickr8k"
    captions = {
        "English": first_captions(folder / "captions.csv"),
        "German": first_captions(folder / "captions-de.csv"),
    }
    photos = random.Random(0).sample(sorted(captions["German"]), arguments.count)
    paraphrases = [text for pair in read_paraphrases(PARAPHRASES)[::3] for text in pair]
    for name in ENCODERS:
        models = Models(Settings(encoder=name, device=arguments.device), ModelCache())
        text_tower, image_tower = models.encoder(), models.image_encoder("images", name)
        image_tower.load()
        # On a CPU, the process's own time, which other work on the machine does not lengthen.
        clock = time.process_time if models.device().type == "cpu" else time.perf_counter
        started = clock()
        images = unit_rows(np.concatenate(list(image_tower.predict([Picture(str(folder / one)) for one in photos]))))
        print(f"{name}\n  {len(photos) / (clock() - started):.1f} photos/s")
        true = embed(text_tower, paraphrases, cache=False)
        reach = np.mean(row_cosines(true[0::2], true[1::2]) >= Settings.min_similarity)
        print(f"  {reach:.0%} of {len(true) // 2} paraphrases reach {Settings.min_similarity}")
        for language, own in captions.items():
            started = clock()
            texts = embed(text_tower, [own[photo] for photo in photos], cache=False)
            speed = len(photos) / (clock() - started)
            first = wilson(int(((texts @ images.T).argmax(axis=1) == np.arange(len(photos))).sum()), len(photos))
            unrelated = (texts @ texts.T)[np.triu_indices(len(photos), 1)]
            print(
                f"  {language}: its own photo first for {first['rate']:.1%} ({first['low']:.0%}–{first['high']:.0%}), "
                f"{speed:.0f} texts/s, {np.mean(unrelated >= 0.9):.2%} of random pairs reach 0.9"
            )


if __name__ == "__main__":
    main()
