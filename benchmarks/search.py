"""Pair search at 0.9 on MiniLM's vectors of the last 87,000 distinct Flickr captions, against other ways to do it."""

from collections.abc import Callable, Iterable
from typing import Any

import hnswlib
import numpy as np
import torch
from common import captions, describe_hardware, fastest, with_synthetic
from sentence_transformers.util import paraphrase_mining_embeddings
from synthetic import synthetic_blocks

from multimon_core.compute.devices import choose_device, fastest_dtype
from multimon_core.compute.kernels import dot_products
from multimon_core.compute.vectors import UnitRows
from multimon_core.config.model_names import parse_model_name
from multimon_core.models.embedding_cache import embed
from multimon_core.models.providers import ModelKind, open_model
from multimon_core.search.engines import find_pairs
from multimon_core.settings import ENGLISH_MODELS

THRESHOLD = 0.9


def full_matrices(vectors: torch.Tensor, reference: torch.Tensor | None) -> int:
    """Every row against every row, in blocks of 1,024, under the encoder and under the reference."""
    kept = 0
    for start in range(0, len(vectors), 1024):
        cosines = vectors[start : start + 1024] @ vectors.T
        mask = cosines >= THRESHOLD
        if reference is not None:
            mask &= (cosines - reference[start : start + 1024] @ reference.T).abs() > 0.2
        kept += len(mask.nonzero())
    return kept


def true_pairs(vectors: np.ndarray) -> set[tuple[int, int]]:
    """In float64, with none of the product's code."""
    precise = vectors.astype(np.float64)
    precise /= np.linalg.norm(precise, axis=1, keepdims=True)
    starts = range(0, len(precise), 1024)
    blocks = ((start, np.argwhere(precise[start : start + 1024] @ precise[start:].T >= THRESHOLD)) for start in starts)
    return {(start + i, start + j) for start, found in blocks for i, j in found.tolist() if i < j}


def plain_hnswlib(vectors: np.ndarray) -> np.ndarray:
    index = hnswlib.Index("ip", vectors.shape[1])
    index.init_index(len(vectors), M=16, ef_construction=100)
    index.add_items(vectors)
    index.set_ef(64)
    labels, distances = index.knn_query(vectors, k=32)
    rows, columns = np.nonzero(1 - distances >= THRESHOLD)
    return np.stack([rows, labels[rows, columns].astype(np.int64)], axis=1)


def faiss_range(vectors: np.ndarray) -> np.ndarray:
    import faiss

    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    limits, _, labels = index.range_search(vectors, THRESHOLD)
    return np.stack([np.repeat(np.arange(len(vectors)), np.diff(limits.astype(np.int64))), labels], axis=1)


def paraphrase_mining(vectors: torch.Tensor) -> Iterable[Any]:
    """With its defaults, and without the encoding."""
    return [(i, j) for score, i, j in paraphrase_mining_embeddings(vectors) if score >= THRESHOLD]


def product_rate(device: torch.device, dimension: int) -> float:
    """Operations a second in a large matrix product, in the tiles' precision."""
    rows = torch.randn(4096 if device.type == "cpu" else 16384, dimension).to(device, fastest_dtype(device))
    return 2 * len(rows) ** 2 * dimension / fastest(lambda: dot_products(rows, rows)[0, 0].item(), 5)[0]


def main() -> None:
    options = with_synthetic(__doc__)
    options.add_argument("--count", type=int, default=87_000)
    options.add_argument("--ours-only", action="store_true", help="leave out the other libraries")
    options.add_argument("--repeats", type=int, default=1, help="report the best of so many runs of each way")
    arguments = options.parse_args()
    device = choose_device(arguments.device)
    describe_hardware(device)
    if arguments.synthetic:
        vectors = np.concatenate(list(synthetic_blocks(arguments.count, 384)))
    else:
        vectors = embed(
            open_model(parse_model_name(ENGLISH_MODELS["reference"]), ModelKind.TEXT_ENCODER, device),
            captions(arguments)[-arguments.count :],
        )
    true, tensor = true_pairs(vectors), torch.from_numpy(vectors).to(device)
    print(f"{len(vectors):,} {'synthetic' if arguments.synthetic else 'MiniLM'} vectors, {len(true):,} true pairs")

    # The time of the second matrix does not depend on its values.
    baseline, _ = fastest(lambda: full_matrices(tensor, tensor.flip(0)), arguments.repeats)
    alone, _ = fastest(lambda: full_matrices(tensor, None), arguments.repeats)
    print(f"{'published, both matrices':28} {baseline:7.3f} s")
    print(f"{'one full matrix':28} {alone:7.3f} s {baseline / alone:5.1f}×")

    def ours(engine: str, dtype: torch.dtype | None = None) -> Callable[[], np.ndarray]:
        return lambda: find_pairs(UnitRows(vectors), THRESHOLD, device, engine, dtype=dtype).pairs

    ways: dict[str, Callable[[], Any]] = {
        "multimon exact": ours("exact"),
        "multimon exact, float32": ours("exact", torch.float32),
        "multimon hnsw": ours("hnsw"),
    }
    if not arguments.ours_only:
        # Neither of these two uses a GPU.
        if device.type == "cpu":
            ways["plain hnswlib"] = lambda: plain_hnswlib(vectors)
            ways["FAISS range search"] = lambda: faiss_range(vectors)
        ways["paraphrase_mining"] = lambda: paraphrase_mining(tensor)
    for name, search in ways.items():
        seconds, pairs = fastest(search, arguments.repeats)
        found = {(min(i, j), max(i, j)) for i, j in np.array(pairs).tolist() if i != j}
        print(
            f"{name:28} {seconds:7.3f} s {baseline / seconds:5.1f}×  "
            f"{len(true - found):,} missed, {len(found - true):,} false"
        )
    rate = product_rate(device, vectors.shape[1])
    print(
        f"The device multiplies at {rate / 1e12:.2f} TFLOP/s. At that rate the plain upper triangle "
        f"takes {len(vectors) ** 2 * vectors.shape[1] / rate:.3f} s."
    )


if __name__ == "__main__":
    main()
