"""A real scrape of short-14k: the order of checking, and what changing the threshold or adding 1% more texts costs.

Models are loaded before any clock starts, as they are in the worker. The caches start empty.
"""

import json
import os
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import describe_hardware, fastest, parser

from multimon_core.api import Multimon
from multimon_core.compute.vectors import UnitRows
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.model_cache import Models
from multimon_core.models.verifier import Verifier
from multimon_core.pairs.scraping.changes import Changes
from multimon_core.search.engines import find_pairs

TOP = 150


class Watch:
    """Everything that reaches a model's batch method."""

    def __init__(self, owner: type, method: str) -> None:
        self.seen: list[Any] = []
        original = getattr(owner, method)

        def watched(model: Any, items: list[Any]) -> Any:
            self.seen += items
            return original(model, items)

        setattr(owner, method, watched)

    def since(self, mark: int) -> str:
        return f"{len(self.seen) - mark:,} ({len(set(self.seen[mark:]) & set(self.seen[:mark]))} again)"


def distinct_edits(pairs: list[tuple[str, str]]) -> int:
    """An edit is the words that go and the words that come, in either direction, without fillers and endings."""
    return len({json.dumps(sorted(sides)) for sides in Changes(pairs).sides})


def cosine_order(verifier: Verifier, candidates: list[tuple[str, str]]) -> tuple[int, list[tuple[str, str]]]:
    verified = []
    for start in range(0, len(candidates), 256):
        chunk = candidates[start : start + 256]
        hopeful = np.flatnonzero(np.array(verifier.contradiction(chunk)) > 0.5)
        backwards = verifier.contradiction([chunk[position][::-1] for position in hopeful])
        verified += [start + position for position, score in zip(hopeful, backwards, strict=True) if score > 0.5]
        if len(verified) >= TOP:
            return verified[TOP - 1] + 1, [candidates[position] for position in verified[:TOP]]
    raise SystemExit("The candidates ran out.")


def main() -> None:
    arguments = parser(__doc__).parse_args()
    describe_hardware(arguments.device)
    stem = arguments.data / "flickr30k/short-14k"
    texts = Path(f"{stem}.txt").read_text().splitlines()
    encoded, verified = Watch(TextEncoder, "predict_batch"), Watch(Verifier, "predict_batch")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        added = set(random.Random(0).sample(texts, len(texts) // 101))
        smaller = Path(folder, "smaller.txt")
        smaller.write_text("\n".join(text for text in texts if text not in added))

        def opened(database: str) -> Multimon:
            multimon = Multimon(db=Path(folder, database), device=arguments.device, llm="none")
            multimon.job("warm")
            return multimon

        def step(name: str, corpus: Path, **options: Any) -> tuple[float, dict[str, Any]]:
            marks = len(encoded.seen), len(verified.seen)
            seconds, result = fastest(lambda: multimon.scrape(corpus, **options))
            print(
                f"{name:24} {seconds:6.1f} s, {result['checked']:,} pairs checked, {len(result['pairs'])} verified; "
                f"texts embedded {encoded.since(marks[0])}, directions verified {verified.since(marks[1])}",
                flush=True,
            )
            return seconds, result

        with opened("order.db") as multimon:
            _, result = step("supplied vectors", Path(f"{stem}.txt"), embeddings=f"{stem}.siglip.npy")
            print(f"  {distinct_edits([(pair['text_a'], pair['text_b']) for pair in result['pairs']])} distinct edits")
            device = Models(multimon.settings, multimon._runner.model_cache).device()
            matches = find_pairs(UnitRows(np.load(f"{stem}.siglip.npy")), 0.9, device)
            candidates = [(texts[i], texts[j]) for i, j in matches.pairs.tolist()]
            checks, pairs = cosine_order(Models(multimon.settings, multimon._runner.model_cache).verifier(), candidates)
            print(f"cosine order: {checks:,} pairs checked, {distinct_edits(pairs)} distinct edits")
        verified.seen.clear()

        with opened("growth.db") as multimon:
            full, _ = step("first scrape", smaller)
        with opened("growth.db") as multimon:
            step("reopened", smaller)
            grown, _ = step("1% more texts", Path(f"{stem}.txt"))
            print(f"  {grown / full:.1%} of the first scrape's time")
            for threshold in (0.93, 0.88):
                step(f"threshold {threshold}", Path(f"{stem}.txt"), threshold=threshold)


if __name__ == "__main__":
    main()
