"""The host's time in the main job, from a corpus of COCO's size to 150 verified pairs, with the device as a no-op.

The job takes a GPU's paths and batch sizes. These parts are the device's, and are replaced:

- Each model's forward pass. Tokenizing is real. A corpus text gets a vector that was made up beforehand, near those
  of the texts that were made from the same caption. The verifier passes a fifth of all changes, by a hash of the words.
- The exact search's tiles, and its scoring of their survivors. Both answer from a table that was made beforehand.
  The blocks are still read for the device, and the survivors still go through the host.

The search for the neighbours of rare texts runs for real on the CPU. Its products and the stand-ins' own work are
timed, and left out of the host's CPU time but not out of the time on the clock.
"""

import argparse
import cProfile
import os
import pstats
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import describe_hardware, with_synthetic
from huggingface_hub import constants
from large_corpus import Families, captions_in_families, write_corpus

from multimon_core.api import Multimon
from multimon_core.compute.device_pool import DevicePool
from multimon_core.models import batching
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.fluency import FluencyModel
from multimon_core.models.model_cache import Models
from multimon_core.pairs.scraping import scrape
from multimon_core.search import nearest, tiles
from multimon_core.settings import Settings

_THRESHOLD = 0.9
# The assumed GPU, for the search's choice of a plan: operations a second, and seconds to write and read one score.
_GPU_OPERATIONS, _GPU_SCORE_SECONDS = 400e12, 2e-12
_GPU_MEMORY = 20e9


class Clock:
    """CPU seconds of the whole process, without those that were spent in the device's place."""

    def __init__(self) -> None:
        self._device_seconds: list[float] = []
        self.stages: Counter[str] = Counter()

    def host_seconds(self) -> float:
        return time.process_time() - sum(self._device_seconds)

    def on_device(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def timed(*arguments: Any, **options: Any) -> Any:
            started = time.thread_time()
            result = function(*arguments, **options)
            self._device_seconds.append(time.thread_time() - started)
            return result

        return timed

    def time_stage(self, name: str, function: str) -> None:
        """Of the scrape's steps."""
        step = getattr(scrape, function)

        def timed(*arguments: Any, **options: Any) -> Any:
            before = self.host_seconds()
            result = step(*arguments, **options)
            self.stages[name] += self.host_seconds() - before
            return result

        setattr(scrape, function, timed)


class MadeUpVectors:
    """Each family's texts lie around one direction, some closely and some loosely."""

    def __init__(self, corpus: Families, distinct: Sequence[str], dimension: int) -> None:
        family_of = dict(zip(corpus.texts, corpus.families, strict=True))
        families = np.array([family_of[text] for text in distinct])
        self.rows = {text: row for row, text in enumerate(distinct)}
        self.matrix = np.empty((len(distinct), dimension), dtype=np.float32)
        rng, pairs, cosines = np.random.default_rng(0), [], []
        order = np.argsort(families, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(families[order])) + 1):
            noise = rng.standard_normal((len(members), dimension), np.float32)
            rows = rng.standard_normal(dimension, np.float32) + rng.uniform(0.15, 0.4, (len(members), 1)) * noise
            self.matrix[members] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
            first, second = np.triu_indices(len(members), 1)
            pairs.append(np.stack([members[first], members[second]], axis=1))
            cosines.append((self.matrix[members] @ self.matrix[members].T)[first, second])
        # In the order of their first rows, and then their second.
        codes = np.concatenate(pairs) @ np.array([len(distinct), 1])
        order = np.argsort(codes)
        self._codes, self._cosines = codes[order], np.concatenate(cosines)[order]

    def places(self, rows: np.ndarray, columns: np.ndarray, cut: float) -> np.ndarray:
        """Where a tile of these consecutive rows and columns reaches the cut."""
        count = len(self.matrix)
        starts, ends = (np.searchsorted(self._codes, rows * count + edge) for edge in (columns[0], columns[-1] + 1))
        sizes = ends - starts
        found = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
        first, second = np.divmod(self._codes[found[self._cosines[found] >= cut]], count)
        return np.stack([first - rows[0], second - columns[0]], axis=1)

    def cosines(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._cosines[np.searchsorted(self._codes, first * len(self.matrix) + second)]


def replace_models(clock: Clock, vectors: MadeUpVectors) -> None:
    @clock.on_device
    def encode(texts: Sequence[str], dimension: int) -> np.ndarray:
        """Any other text, and any other encoder, gets some corpus text's vector."""
        rows = [vectors.rows.get(text, zlib.crc32(text.encode()) % len(vectors.rows)) for text in texts]
        if dimension == vectors.matrix.shape[1]:
            return vectors.matrix[rows]
        return torch.nn.functional.normalize(torch.from_numpy(vectors.matrix[rows, :dimension])).numpy()

    @clock.on_device
    def verify(pairs: Sequence[tuple[str, str]]) -> list[float]:
        changes = (" ".join(sorted(set(first.split()) ^ set(second.split()))) for first, second in pairs)
        return [0.9 if zlib.crc32(change.encode()) % 5 == 0 else 0.1 for change in changes]

    def compute(model: Any, items: Sequence[Any]) -> Any:
        model._prepare(items)
        if not isinstance(model, TextEncoder):
            return verify(items)
        rows = encode(items, model.dimension)
        assert np.isfinite(rows).all()
        return rows

    def as_on_a_gpu(batcher: batching.Batcher, _device: torch.device, on_cpu: int, on_gpu: int) -> None:
        batcher.size = on_gpu

    pool = DevicePool([torch.device("cpu")])
    pool.kind, pool._inline = "cuda", False
    Models.device_pool = lambda _: pool
    batching.Batcher.__init__, batching.BatchedModel._compute = as_on_a_gpu, compute
    FluencyModel._forward = lambda _, texts: [float(len(text.split())) for text in texts]


def replace_search(clock: Clock, vectors: MadeUpVectors) -> None:
    def cosines(scanner: tiles.Scanner, earlier: tiles.Block, later: tiles.Block, pairs: np.ndarray) -> np.ndarray:
        for block in (earlier, later):
            scanner._held.get(block.vectors)
        return clock.on_device(vectors.cosines)(earlier.ids[pairs[:, 0]], later.ids[pairs[:, 1]])

    tiles.memory_budget_on, tiles._CPU_TILE, nearest._CPU_TILE = (
        lambda _: _GPU_MEMORY,
        tiles._GPU_TILE,
        nearest._GPU_TILE,
    )
    tiles.fastest_dtype = lambda *_: torch.float16
    tiles.Scanner.time_tile = lambda _, width: _GPU_SCORE_SECONDS + 2 * width / _GPU_OPERATIONS
    tiles.Scanner._rough = lambda scanner, block: scanner._held.part(block.bounds or block.vectors)
    tiles.Scanner._propose = clock.on_device(lambda _, left, right, *tile: vectors.places(*tile))
    tiles.Scanner._cosines = cosines
    nearest.dot_products, torch.Tensor.topk = clock.on_device(nearest.dot_products), clock.on_device(torch.Tensor.topk)
    nearest.Tile.squared_distances = clock.on_device(nearest.Tile.squared_distances)


def measure(arguments: argparse.Namespace, folder: Path) -> None:
    corpus, path = captions_in_families(arguments, arguments.count), folder / f"captions.{arguments.format}"
    write_corpus(path, corpus.texts)
    multimon = Multimon(db=folder / "main.db", device="cpu", encoder=arguments.encoder, llm="none")
    models = Models(Settings(device="cpu", encoder=arguments.encoder), multimon._runner.model_cache)
    clock, vectors = (
        Clock(),
        MadeUpVectors(corpus, list(scrape.read_corpus([str(path)]).texts), models.encoder().dimension),
    )
    del corpus
    replace_models(clock, vectors)
    replace_search(clock, vectors)
    # As in a worker that has done a job before, the libraries and the models are loaded.
    models.cache._held.clear()
    for model in (models.encoder(), models.verifier(), models.reference()):
        model.load()
    models.fluency()
    for name, function in (
        ("reading and de-duplicating", "read_corpus"),
        ("tokenizing and caching", "embed_rows"),
        ("searching", "_search"),
        ("gathering candidates", "_candidates"),
        ("storing the corpus", "set_corpus"),
        ("ordering and verifying", "_confirm"),
    ):
        clock.time_stage(name, function)

    def report(name: str, job: Callable[[], Any]) -> Any:
        started, before, profile = time.perf_counter(), clock.host_seconds(), cProfile.Profile()
        result = profile.runcall(job) if arguments.profile else job()
        seconds = clock.host_seconds() - before
        print(f"{name}: {seconds:.1f} s of the host's CPU, {time.perf_counter() - started:.1f} s on the clock")
        if clock.stages:
            clock.stages["the rest"] = seconds - clock.stages.total()
        for stage, own in clock.stages.items():
            print(f"  {stage:28}{own:6.1f} s")
        clock.stages.clear()
        if arguments.profile:
            pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(arguments.profile)
        return result

    found = report("scrape", lambda: multimon.scrape(path, threshold=_THRESHOLD))
    counts = f"{found['texts']:,} texts, {found['candidates']:,} candidates, {found['checked']:,} checks"
    print(f"  {counts}, {len(found['pairs'])} pairs")
    if not arguments.scrape_only:
        report("categorize", multimon.categorize)
        print(f"  {len(report('generate', multimon.generate)['pairs'])} pairs")


def main() -> None:
    options = with_synthetic(__doc__)
    options.add_argument("--count", type=int, default=600_000)
    options.add_argument("--format", choices=("txt", "json"), default="json", help="lines, or COCO's annotations")
    options.add_argument("--encoder", default=Settings.encoder)
    options.add_argument("--scrape-only", action="store_true", help="leave out categorizing and generating")
    options.add_argument("--profile", type=int, default=0, metavar="ROWS", help="also profile the main thread")
    arguments = options.parse_args()
    describe_hardware()
    # With more, PyTorch's helper threads would do some of the device's work and be counted as the host's.
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "XDG_CACHE_HOME": folder}
        measure(arguments, Path(folder))


if __name__ == "__main__":
    main()
