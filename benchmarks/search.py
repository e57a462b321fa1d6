"""Both search engines against the published approach, which computes two full similarity matrices."""

import numpy as np
import torch
from common import describe_hardware, fastest, parser

from multimon_core.devices import choose_device
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.factory import open_encoder
from multimon_core.progress import SILENT
from multimon_core.search.engines import find_pairs
from multimon_core.search.exact import search_exact
from multimon_core.settings import Settings
from multimon_core.vectors import unit_rows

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
    precise = vectors.astype(np.float64)
    precise /= np.linalg.norm(precise, axis=1, keepdims=True)
    blocks = (
        (start, np.argwhere(precise[start : start + 1024] @ precise.T >= THRESHOLD))
        for start in range(0, len(precise), 1024)
    )
    return {(start + i, j) for start, found in blocks for i, j in found.tolist() if start + i < j}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--synthetic", action="store_true", help="seeded, clustered vectors instead of real ones")
    arguments = options.parse_args()
    device = choose_device(arguments.device)
    describe_hardware(device)
    if arguments.synthetic:
        rng = np.random.default_rng(0)
        centres = rng.normal(size=(4000, 768))[rng.integers(4000, size=14_000)]
        vectors, reference = (
            unit_rows(centres + 0.33 * rng.normal(size=centres.shape)),
            unit_rows(rng.normal(size=(14_000, 384))),
        )
    else:
        vectors = unit_rows(np.load(arguments.data / "flickr30k/short-14k.siglip.npy"))
        texts = (arguments.data / "flickr30k/short-14k.txt").read_text().splitlines()
        reference = embed(open_encoder(Settings.reference, device), texts)
    true = true_pairs(vectors)
    print(
        f"{len(vectors):,} {'synthetic' if arguments.synthetic else 'SigLIP'} vectors, "
        f"{len(true):,} true pairs; best of 3"
    )

    first, second = torch.from_numpy(vectors).to(device), torch.from_numpy(reference).to(device)
    baseline, _ = fastest(lambda: full_matrices(first, second), 3)
    alone, _ = fastest(lambda: full_matrices(first, None), 3)
    print(
        f"{'published, both matrices':30} {baseline:6.2f} s\n{'the encoder’s matrix alone':30} {alone:6.2f} s "
        f"{baseline / alone:5.1f}×"
    )
    for name, search in {
        "exact": lambda: find_pairs(vectors, THRESHOLD, device, "exact"),
        "exact, float32 tiles": lambda: search_exact(vectors, THRESHOLD, 10**7, device, SILENT, torch.float32),
        "hnsw": lambda: find_pairs(vectors, THRESHOLD, device, "hnsw"),
    }.items():
        seconds, matches = fastest(search, 3)
        found = set(map(tuple, matches.pairs.tolist()))
        print(
            f"{name:30} {seconds:6.2f} s {baseline / seconds:5.1f}×  recall "
            f"{len(found & true) / len(true):.4f}, {len(found - true)} false"
        )


if __name__ == "__main__":
    main()
