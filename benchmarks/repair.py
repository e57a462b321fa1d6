"""Repairs CLIP ViT-B/32 from a real scrape of Flickr8k, and tests the result on data that the repair never sees.

It reads flickr8k/, coco/images.jsonl, imagenette/images.csv and sugarcrepe-pp/, with their photos.
"""

import csv
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from common import describe_hardware, parser
from corpora import CLIP

from multimon_core.api import Multimon
from multimon_core.compute.vectors import row_cosines
from multimon_core.english import with_article
from multimon_core.harm.photo_vectors import embed_pictures
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.model_cache import ModelCache
from multimon_core.progress import SILENT


class Elsewhere:
    """Three tests on other photos. A repair leaves the image tower alone, so their vectors are the original's."""

    def __init__(self, work: Work, data: Path, every: int) -> None:
        self._work = work
        lines = (data / "coco/images.jsonl").read_text().splitlines()
        coco = [json.loads(line) for line in lines]
        with (data / "imagenette/images.csv").open() as stream:
            self._labelled = list(csv.DictReader(stream))[::every]
        on_disk = {Path(row["image"]).name for row in coco}
        triples = [row for path in sorted(data.glob("sugarcrepe-pp/*.json")) for row in json.loads(path.read_text())]
        self._triples = [row for row in triples if row["filename"] in on_disk]
        self._captioned = [row for row in coco if row["captions"]]
        self._coco = self._photos([data / "coco" / row["image"] for row in self._captioned])
        self._imagenette = self._photos([data / "imagenette" / row["image"] for row in self._labelled])
        self._sugarcrepe = self._photos([data / "coco/images" / row["filename"] for row in self._triples])

    def _photos(self, paths: list[Path]) -> np.ndarray:
        return embed_pictures(self._work, CLIP, [Picture(str(path)) for path in paths])

    def scores(self, name: str) -> dict[str, np.ndarray]:
        """For each test, which of its questions the encoder gets right."""
        encoder = self._work.models.text_encoder("rival", name)
        owners = [place for place, row in enumerate(self._captioned) for _ in row["captions"]]
        captions = embed(encoder, [caption for row in self._captioned for caption in row["captions"]])
        classes = sorted({row["label"] for row in self._labelled})
        prompts = embed(encoder, [f"a photo of {with_article(label)}." for label in classes])
        truths = [classes.index(row["label"]) for row in self._labelled]
        first, second, false = (
            row_cosines(embed(encoder, [row[field] for row in self._triples]), self._sugarcrepe)
            for field in ("caption", "caption2", "negative_caption")
        )
        return {
            "COCO retrieval at 1": (captions @ self._coco.T).argmax(axis=1) == owners,
            "Imagenette zero-shot": (self._imagenette @ prompts.T).argmax(axis=1) == truths,
            "SugarCrepe++": (first > false) & (second > false),
        }


def report(result: dict) -> None:
    before, after, plain = (result[tower] for tower in ("before", "after", "plain"))
    print(f"  {before['n']} trials; before, after and plain:")
    for name in ("wrong", "shuffled", "retrieval", "zero_shot", "paraphrases", "untrained"):
        print(f"  {name}: {before[name]:.1%}, {after[name]:.1%}, {plain[name]:.1%}")
    print(f"  gain by sight: {result['gain_by_sight']}")
    print(f"  {result['verdict']}", flush=True)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options.add_argument("--every", type=int, default=1, help="use only every so-manieth photo of Imagenette")
    options.add_argument("--keep", type=Path, help="a folder that keeps the scrape and the repairs for a later run")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    table, vectors = arguments.data / "flickr8k/captions.csv", arguments.data / "flickr8k/images.clip.npy"
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        with Multimon("flickr", folder / "repair.db", encoder=CLIP, llm="none", device=arguments.device) as opened:
            if not opened.categories():
                opened.scrape(table)
                opened.categorize()
            elsewhere = Elsewhere(
                Work(opened.session, opened.settings, ModelCache(), SILENT, 0), arguments.data, arguments.every
            )
            before = elsewhere.scores(CLIP)
            for seed in arguments.seeds:
                out, started, used = folder / f"seed-{seed}", time.perf_counter(), time.process_time()
                if out.exists():
                    print(f"Seed {seed}, from an earlier run:")
                else:
                    opened.repair(table, out, image_embeddings=vectors, seed=seed)
                    print(
                        f"Seed {seed}: {time.perf_counter() - started:.0f} s, {time.process_time() - used:.0f} s of CPU"
                    )
                report(json.loads((out / "multimon-repair.json").read_text())["repair"])
                for name, right in elsewhere.scores(str(out)).items():
                    print(f"  {name}, n={len(right)}: {before[name].mean():.1%} → {right.mean():.1%}", flush=True)


if __name__ == "__main__":
    main()
