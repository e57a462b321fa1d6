"""How long a query takes with the model loaded, beside open_clip and NumPy alone on the same vectors.

The photos are Flickr8k's, each listed under many names, with a little noise in each copy's vector.
"""

import csv
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import open_clip
import torch
from common import describe_hardware, fastest, parser

from multimon_core.api import Multimon

ARCHITECTURE, TAG = "ViT-B-32-quickgelu", "openai"
# Without vectors every distinct file is encoded first, so there are few.
ENCODED_PHOTOS = 200


def write_copies(folder: Path, source: Path, captions: dict[str, str], count: int) -> Path:
    rows = list(captions.items())
    folder.mkdir()
    for copy in range(-(-count // len(rows))):
        (folder / str(copy)).symlink_to(source.resolve())
    with (folder / "photos.csv").open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["image", "caption"])
        for number in range(count):
            name, caption = rows[number % len(rows)]
            writer.writerow([f"{number // len(rows)}/{name}", caption])
    return folder / "photos.csv"


def timed(search: Callable[[str], object], texts: list[str]) -> list[float]:
    return [fastest(lambda text=text: search(text))[0] for text in texts]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--photos", type=int, default=100_000)
    options.add_argument("--queries", type=int, default=30)
    options.add_argument("--without-vectors", action="store_true", help="also a table whose photos Multimon encodes")
    arguments = options.parse_args()
    describe_hardware()
    source, rng = arguments.data / "flickr8k", np.random.default_rng()
    captions: dict[str, str] = {}
    with (source / "captions.csv").open(newline="") as stream:
        for row in csv.DictReader(stream):
            captions.setdefault(row["image"], row["caption"])
    vectors = np.resize(np.load(source / "images.clip.npy").astype(np.float32), (arguments.photos, 512))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors += 0.002 * rng.standard_normal(vectors.shape, dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    def fresh_queries() -> list[str]:
        """No cache has seen them."""
        chosen = rng.choice(list(captions.values()), arguments.queries)
        return [f"{' '.join(caption.split()[:5])} {rng.integers(10**6)}" for caption in chosen]

    model, tokenizer = open_clip.create_model(ARCHITECTURE, TAG).eval(), open_clip.get_tokenizer(ARCHITECTURE)

    def plainly(text: str) -> np.ndarray:
        with torch.inference_mode():
            return np.argsort(-(vectors @ model.encode_text(tokenizer([text]), normalize=True)[0].numpy()))[:10]

    baseline = statistics.median(timed(plainly, fresh_queries()))
    print(f"{arguments.photos:,} photos, on {torch.get_num_threads()} threads")
    print(f"open_clip and NumPy alone: median {baseline * 1000:.0f} ms")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "vectors.npy", vectors)
        table = write_copies(folder / "supplied", source, captions, arguments.photos)
        ways = {"with vectors": (table, folder / "vectors.npy")}
        if arguments.without_vectors:
            few = dict(list(captions.items())[:ENCODED_PHOTOS])
            ways["without vectors"] = write_copies(folder / "encoded", source, few, arguments.photos), None
        with Multimon(db=folder / "bench.db", encoder=f"open_clip:{ARCHITECTURE}/{TAG}", device="cpu") as multimon:
            for way, (table, supplied) in ways.items():

                def search(text: str, table: Path = table, supplied: Path | None = supplied) -> list[str]:
                    return [one["image"] for one in multimon.query(table, text, image_embeddings=supplied)["results"]]

                first, _ = fastest(lambda: search("a dog"))
                times = timed(search, texts := fresh_queries())
                median = statistics.median(times)
                print(
                    f"Multimon.query {way}, the whole call: median {median * 1000:.0f} ms, slowest "
                    f"{max(times) * 1000:.0f} ms, {median / baseline:.2f} of the baseline's time; "
                    f"the first took {first:.1f} s"
                )
                if supplied:
                    with table.open(newline="") as stream:
                        names = [row["image"] for row in csv.DictReader(stream)]
                    same = sum(set(search(text)) == {names[row] for row in plainly(text)} for text in texts)
                    print(f"  the same top 10 as the baseline for {same} of {len(texts)} queries")


if __name__ == "__main__":
    main()
