"""What searches leave on disk. Rows are known by their content, so a stale or damaged file costs only time."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_digest

from multimon_core.compute.vectors import Rows, UnitRows
from multimon_core.config.paths import cache_folder, replacing
from multimon_core.errors import first_line
from multimon_core.progress import Progress
from multimon_core.text.strings import digest

CORPORA_KEPT = 8


def fingerprints(vectors: UnitRows, progress: Progress) -> Rows:
    """Equal for equal rows."""
    hashes = bytearray()
    for own in vectors.map_blocks(lambda _, block: b"".join(map(xxh3_64_digest, block))):
        progress.update("reading vectors", len(hashes) // 8, len(vectors))
        hashes += own
    return np.frombuffer(hashes, dtype=np.int64)


def positions(wanted: Rows, among: Rows) -> Rows:
    """Where each fingerprint stands among others, or -1. The second of two equal ones finds only a second."""
    order, own_order = np.argsort(among, kind="stable"), np.argsort(wanted, kind="stable")
    known, own = among[order], wanted[own_order]
    places = np.searchsorted(known, own) + np.arange(len(own)) - np.searchsorted(own, own)
    present = places < np.searchsorted(known, own, side="right")
    result = np.full(len(wanted), -1)
    result[own_order[present]] = order[places[present]]
    return result


class SearchFiles:
    """The files of one corpus."""

    def __init__(self, *owner: object) -> None:
        self._name, self._folder = digest(*owner), cache_folder("search")

    def path(self, part: str) -> Path:
        return self._folder / f"{self._name}.{part}"

    def read(self, part: str) -> dict[str, Any] | None:
        try:
            with self.path(part).open("rb") as stream, np.load(stream) as arrays:
                values = {name: array if (array := arrays[name]).ndim else array.item() for name in arrays}
            os.utime(self.path(part))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None
        return values

    def write(self, part: str, **values: Any) -> None:
        with replacing(self.path(part)) as scratch, scratch.open("wb") as stream:
            np.savez(stream, **values)

    @contextmanager
    def saving(self, progress: Progress) -> Iterator[None]:
        """A search that cannot be saved still has its result."""
        try:
            self._evict_oldest()
            yield
        except OSError as error:
            progress.note(
                f"The search could not be saved in {self._folder} ({first_line(error)}), so it cannot resume."
            )

    def _evict_oldest(self) -> None:
        with suppress(FileNotFoundError):
            files = sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime)
            owners = [file.name.lstrip(".").partition(".")[0] for file in files]
            kept = list(dict.fromkeys([self._name, *owners]))[:CORPORA_KEPT]
            for file, owner in zip(files, owners, strict=True):
                if owner not in kept:
                    file.unlink()
