"""Stand-ins for all that a GPU would do in the main job, so that only the host's part is left to time.

- Each model's forward pass. Tokenizing is real. A corpus text gets a vector that was made up beforehand, near those
  of the texts that were made from the same caption. The verifier passes a fifth of all changes, by a hash of the words.
- The exact search's tiles, and its scoring of their survivors. Both answer from a table that was made beforehand.
  The blocks are still read for the device, and the survivors still go through the host.
- The search for the neighbours of rare texts. It reads all its vectors, and compares only their first few numbers.
"""

import json
import sys
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from large_corpus import Families

from multimon_core.compute.device_pool import DevicePool
from multimon_core.compute.vectors import UnitRows
from multimon_core.models import batching
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.fluency import FluencyModel
from multimon_core.models.model_cache import Models
from multimon_core.pairs.generation import caption_pool, edit_writer, generate
from multimon_core.search import nearest, tiles

# The assumed GPU, for the search's choice of a plan: operations a second, and seconds to write and read one score.
_GPU_OPERATIONS, _GPU_SCORE_SECONDS = 400e12, 2e-12
_GPU_MEMORY = 20e9
_TILE = tiles._GPU_TILE
_NUMBERS_COMPARED = 32
# The CPU seconds of each call of a stand-in.
STAND_IN_SECONDS: list[float] = []


def stand_in(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def timed(*arguments: Any) -> Any:
        started = time.thread_time()
        result = function(*arguments)
        STAND_IN_SECONDS.append(time.thread_time() - started)
        return result

    return timed


def make_up_vectors(folder: Path, corpus: Families, distinct: Sequence[str], dimension: int) -> None:
    """Each family's texts lie around one direction, some closely and some loosely."""
    family_of = dict(zip(corpus.texts, corpus.families, strict=True))
    families = np.array([family_of[text] for text in distinct])
    matrix = np.empty((len(distinct), dimension), dtype=np.float32)
    rng, by_family, cosines = np.random.default_rng(0), [], []
    order = np.argsort(families, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(families[order])) + 1):
        noise = rng.standard_normal((len(members), dimension), np.float32)
        rows = rng.standard_normal(dimension, np.float32) + rng.uniform(0.15, 0.4, (len(members), 1)) * noise
        matrix[members] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        first, second = np.triu_indices(len(members), 1)
        by_family.append(np.stack([members[first], members[second]], axis=1))
        cosines.append((matrix[members] @ matrix[members].T)[first, second])
    pairs = np.concatenate(by_family)
    tile = pairs // _TILE @ [len(distinct), 1]
    order = np.argsort(tile * _TILE**2 + pairs % _TILE @ [_TILE, 1])
    table = {"tile": tile[order], "places": pairs[order] % _TILE, "cosines": np.concatenate(cosines)[order]}
    np.savez(folder / "vectors.npz", matrix=matrix, **table)
    (folder / "distinct.json").write_text(json.dumps(list(distinct)))


def replace_the_device(folder: Path) -> None:
    """With what `make_up_vectors` left in the folder. The job then takes a GPU's paths and sizes."""
    made_up = dict(np.load(folder / "vectors.npz"))
    _replace_models(json.loads((folder / "distinct.json").read_text()), made_up["matrix"])
    _replace_search(len(made_up["matrix"]), made_up["tile"], made_up["places"], made_up["cosines"])
    pool = DevicePool([torch.device("cpu")])
    pool.kind, pool._inline = "cuda", False
    Models.device_pool = lambda _: pool
    caption_pool._MOST_CAPTIONS.clear()
    edit_writer.EditWriter.cpu_batch_size = generate._GPU_BATCH_SIZE


def _replace_models(distinct: list[str], matrix: np.ndarray) -> None:
    row_of = {text: row for row, text in enumerate(distinct)}

    @stand_in
    def encode(texts: Sequence[str], dimension: int) -> np.ndarray:
        """Any other text, and any other encoder, gets some corpus text's vector."""
        rows = list(map(row_of.get, texts))
        if None in rows:
            rows = [row_of.get(text, zlib.crc32(text.encode()) % len(row_of)) for text in texts]
        if dimension == matrix.shape[1]:
            return matrix.take(rows, axis=0)
        return torch.nn.functional.normalize(torch.from_numpy(matrix[rows, :dimension])).numpy()

    @stand_in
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

    batching.Batcher.__init__, batching.BatchedModel._compute = as_on_a_gpu, compute
    FluencyModel._forward = lambda _, texts: [float(len(text.split())) for text in texts]


def _replace_search(count: int, tile: np.ndarray, places: np.ndarray, cosines: np.ndarray) -> None:
    # The cosines of what this thread has proposed since it was last asked for them.
    proposed = threading.local()

    @stand_in
    def propose(_scanner: Any, _left: Any, _right: Any, rows: np.ndarray, columns: np.ndarray, cut: float) -> Any:
        number = rows[0] // _TILE * count + columns[0] // _TILE
        own = slice(*np.searchsorted(tile, [number, number + 1]))
        reached = cosines[own] >= cut
        vars(proposed).setdefault("cosines", []).append(cosines[own][reached])
        return places[own].compress(reached, axis=0)

    def score_again(scanner: tiles.Scanner, earlier: tiles.Block, later: tiles.Block, pairs: np.ndarray) -> np.ndarray:
        for block in (earlier, later):
            scanner._held.get(block.vectors)
        found = np.concatenate(vars(proposed).pop("cosines"))
        assert len(found) == len(pairs)
        return found

    @stand_in
    def compare(queries: np.ndarray, pool: np.ndarray, wanted: int) -> np.ndarray:
        """The best row from each of `wanted` parts of the pool."""
        left, right = (torch.from_numpy(side[:, :_NUMBERS_COMPARED].copy()) for side in (queries, pool))
        parts = np.array_split(np.arange(len(pool)), wanted)
        return np.stack([part[(left @ right[part].T).numpy().argmax(1)] for part in parts], axis=1)

    def neighbours(_tiling: Any, queries: UnitRows, pool: UnitRows, wanted: int, _stage: str) -> Any:
        return compare(queries.read(), pool.read(), wanted), None

    # A baseline may have the vectors that stay on the device under other names.
    held = sys.modules.get("multimon_core.search.held", tiles)
    held.memory_budget_on = held.room_on = lambda _: _GPU_MEMORY
    held_rows = type(tiles.Scanner(torch.float16, torch.device("cpu"))._held)
    held_rows._sent = lambda _, rows: torch.from_numpy(rows.read()).to("meta")
    tiles._CPU_TILE, tiles.fastest_dtype = _TILE, lambda *_: torch.float16
    tiles.Scanner.time_tile = lambda _, width: _GPU_SCORE_SECONDS + 2 * width / _GPU_OPERATIONS
    tiles.Scanner._rough = lambda scanner, block: scanner._held.part(block.bounds or block.vectors)
    tiles.Scanner._propose, tiles.Scanner._cosines = propose, score_again
    nearest.Tiling.nearest = neighbours
