"""The scorecard: its speed and memory, sets spoiled in one way each, and planted copies.

`speed` needs no data. The other parts spoil Imagenette's photos, and embed the changed ones with the real encoder.
"""

import argparse
import contextlib
import io
import json
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from common import MULTIMON, describe_hardware, fastest, parser
from PIL import Image
from spoiling import DISGUISES, blurred, disguised, imagenette

from multimon_core.api import Multimon
from multimon_core.compute.devices import choose_device
from multimon_core.compute.vectors import UnitRows
from multimon_core.media.pictures import Picture
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.search.nearest import Tiling
from multimon_core.sets.manifold import Balls, manifold_scores, overlaps
from multimon_core.settings import Settings

DIMENSION = 768
RIGHT = {
    "unspoiled": [],
    "blurred": ["quality"],
    "collapsed": ["variety"],
    "shuffled": ["prompt"],
    "copies": ["originality"],
}


def features(count: int, seed: int) -> np.ndarray:
    """Clusters whose length lies in a few directions, as real features' does."""
    centres, rng = np.random.default_rng(0).normal(size=(50, DIMENSION)), np.random.default_rng(seed)
    rows = centres[rng.integers(50, size=count)] + rng.normal(size=(count, DIMENSION))
    return (rows / np.arange(1, DIMENSION + 1)).astype(np.float32)


def speed(arguments: argparse.Namespace, folder: Path) -> None:
    from prdc import compute_prdc

    real, drawn, tiling = features(10_000, 1), features(10_000, 2), Tiling(choose_device(arguments.device))

    def ours() -> dict:
        return manifold_scores(*overlaps(tiling, *(Balls.of(tiling, UnitRows(m, unit=True)) for m in (real, drawn))))

    with contextlib.redirect_stdout(io.StringIO()):
        theirs, expected = fastest(lambda: compute_prdc(real, drawn, 5), 2)
    own, found = fastest(ours, 2)
    apart = max(abs(found[name]["value"] / value - 1) for name, value in expected.items())
    print(f"10,000 × 10,000: {own:.2f} s, prdc {theirs:.1f} s: {theirs / own:.1f}× as fast; figures {apart:.0e} apart")
    for name, seed in (("real", 1), ("drawn", 2)):
        np.save(folder / f"{name}.npy", features(50_000, seed))
    command = [
        MULTIMON,
        "imageset",
        "drawn.npy",
        "--reference",
        "real.npy",
        "--db",
        "b.db",
        "--device",
        arguments.device,
    ]
    peak = 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        started = time.perf_counter()
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit("multimon imageset failed")
    seconds = time.perf_counter() - started
    share = peak * 1e3 / (4 * 50_000**2)
    print(f"50,000 × 50,000, the whole command: {seconds:.0f} s, {peak / 1e6:.2f} GB, {share:.2f} of one full matrix")


class Sets:
    """Writes tables of photos with their vectors. Only changed photos go to the encoder."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._folder, self._known = folder, np.load(arguments.data / "imagenette/images.siglip.npy")
        models = Models(Settings(device=arguments.device), ModelCache())
        self._encoder = models.image_encoder("encoder", Settings.encoder)
        self.photos = imagenette(arguments.data)
        self.tool = Multimon("sets", folder / "b.db", device=arguments.device, clip="none", inception="none")

    def changed(self, photo: dict, name: str, change) -> dict:
        change(Image.open(photo["image"]).convert("RGB")).save(path := self._folder / f"{name}.png")
        return photo | {"image": str(path), "row": None, "original": photo["image"]}

    def write(self, name: str, photos: list[dict]) -> tuple[Path, Path]:
        fresh = [Picture(photo["image"]) for photo in photos if photo["row"] is None]
        encoded = (vector for batch in self._encoder.predict(fresh, SILENT) for vector in batch)
        table, vectors = self._folder / f"{name}.jsonl", self._folder / f"{name}.npy"
        np.save(vectors, [next(encoded) if photo["row"] is None else self._known[photo["row"]] for photo in photos])
        table.write_text("\n".join(map(json.dumps, photos)))
        return table, vectors

    def score(self, generated: dict[str, list[dict]], **others: list[dict]) -> list[dict]:
        tables, vectors = zip(*(self.write(*item) for item in generated.items()), strict=True)
        options = {}
        for name, photos in others.items():
            options[name], options[f"{name}_embeddings"] = self.write(name, photos)
        return self.tool.imageset(*tables, set_embeddings=vectors, **options)["sets"]


def spoiled(arguments: argparse.Namespace, folder: Path) -> None:
    sets, right = Sets(arguments, folder), Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        rng = random.Random(seed)
        photos = rng.sample(sets.photos, len(sets.photos))
        reference, train, rest = photos[:1000], photos[1000:2000], photos[2000:]
        clean, two = rest[:200], rng.sample(sorted({photo["prompt"] for photo in photos}), 2)
        copies = [
            sets.changed(photo, f"copy-{seed}-{n}", lambda image, n=n, rng=rng: disguised(image, DISGUISES[n % 5], rng))
            for n, photo in enumerate(train[:20])
        ]
        generated = {
            "unspoiled": clean,
            "blurred": [
                sets.changed(p, f"blur-{seed}-{n}", lambda i, rng=rng: blurred(i, rng)) for n, p in enumerate(clean)
            ],
            "collapsed": [photo for photo in rest if photo["prompt"] in two][:200],
            "shuffled": [
                p | {"prompt": other["prompt"]} for p, other in zip(clean, rng.sample(clean, 200), strict=True)
            ],
            "copies": copies + clean[20:],
        }
        for card in sets.score(generated, reference=reference, train=train):
            right[card["name"]] += card["failures"] == RIGHT[card["name"]]
            figures = ", ".join(
                f"{n} {card[n]:.2f}" for n in ("precision", "recall", "coverage", "off_prompt", "copied")
            )
            print(f"  {seed} {card['name']}: fails in {card['failures']}; {figures}", flush=True)
    print(f"Exactly the right failure, of {arguments.seeds}:", ", ".join(f"{name} {right[name]}" for name in RIGHT))


def copies(arguments: argparse.Namespace, folder: Path) -> None:
    sets, rng = Sets(arguments, folder), random.Random(arguments.first_seed)
    photos = rng.sample(sets.photos, len(sets.photos))
    train, others = photos[:2900], photos[2900:3900]
    planted = [
        sets.changed(photo, f"{n}", lambda image, n=n: disguised(image, DISGUISES[n % 5], rng))
        for n, photo in enumerate(train[:400])
    ]
    (card,) = sets.score({"planted": planted + others}, train=train)
    found = {copy["image"]: copy["source"] for copy in card["copies"]}
    hits = [found.get(photo["image"]) == photo["original"] for photo in planted]
    ways = ", ".join(f"{way} {sum(hits[n::5])}" for n, way in enumerate(DISGUISES))
    print(f"{sum(hits)} of {len(hits)} copies found with their source, among {len(train):,}; of 80 each: {ways}")
    flagged = [(photo["image"], found[photo["image"]]) for photo in others if photo["image"] in found]
    print(f"{len(flagged)} of {len(others):,} other photos flagged", *flagged, sep="\n  ")


def main() -> None:
    parts = {"speed": speed, "spoiled": spoiled, "copies": copies}
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}")
    options.add_argument("--first-seed", type=int, default=0)
    options.add_argument("--seeds", type=int, default=5)
    options.add_argument("--keep", type=Path, help="a folder in which to leave the sets and their database")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    for part in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](arguments, arguments.keep or Path(folder))


if __name__ == "__main__":
    main()
