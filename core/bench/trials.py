"""How one role is timed, and held to its library's result on the CPU in float32."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch

from multimon_core.bench import made_up
from multimon_core.bench.records import Measured
from multimon_core.errors import ModelError
from multimon_core.media.pictures import Picture
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")
# The most error for each precision. Results that belong to other items have an error of 1 or more.
_LIMITS = {torch.float32: 0.01, torch.float16: 0.1, torch.bfloat16: 0.2}
_COMPARED = 6


class Size(NamedTuple):
    """Caps on the models' published shapes, and on the work."""

    layers: int = 100
    width: int = 10_000
    pixels: int = 10_000
    items: int = 1_000_000

    def transformer(self, width: int, layers: int, heads: int, inner: int = 0) -> dict[str, int]:
        """In transformers' words. The inner width is four times the width, unless it is given."""
        if width > self.width:
            width, heads, inner = self.width, 1, 0
        return {
            "hidden_size": width,
            "intermediate_size": inner or 4 * width,
            "num_hidden_layers": min(layers, self.layers),
            "num_attention_heads": heads,
        }


# At their full depth, the models would take a small machine's CPU over five minutes.
FULL_SIZE, CPU_SIZE = Size(), Size(layers=2)


@dataclass(frozen=True)
class Bench:
    settings: Settings
    device: torch.device
    size: Size
    # For one role's checkpoint, and for the pictures that all roles share.
    folder: Path
    picture_folder: Path

    def save(self, *parts: Any) -> str:
        """Returns the checkpoint's name."""
        for part in parts:
            part.save_pretrained(self.folder)
        return str(self.folder)

    def models(self, **names: str) -> Models:
        """They are opened as a job opens them, so the settings for the device apply."""
        changes: dict[str, Any] = {"ray": "", **names}
        return Models(replace(self.settings, **changes), ModelCache())

    def count(self, on_cpu: int, on_gpu: int) -> int:
        """How many items to use. Only CUDA's devices are all fast enough for the larger number."""
        return min(on_gpu if self.device.type == "cuda" else on_cpu, self.size.items)

    def captions(self, on_cpu: int, on_gpu: int) -> list[str]:
        return made_up.captions(self.count(on_cpu, on_gpu))

    def pictures(self, on_cpu: int, on_gpu: int) -> list[Picture]:
        return made_up.pictures(self.picture_folder, self.count(on_cpu, on_gpu))

    def timed(self, work: Callable[[], Result]) -> tuple[float, Result]:
        """The work must bring its result to the host, or the clock would stop before the device does."""
        before, started = _bytes_ever_allocated(self.device), time.perf_counter()
        result = work()
        seconds = time.perf_counter() - started
        # Work that fell back on the CPU would agree with the CPU perfectly.
        if self.device.type == "cuda" and _bytes_ever_allocated(self.device) == before:
            raise ModelError(f"It did not run on {self.device}.")
        return seconds, result


def _bytes_ever_allocated(device: torch.device) -> int:
    return torch.cuda.memory_stats(device).get("allocated_bytes.all.allocated", 0) if device.type == "cuda" else 0


@dataclass(frozen=True)
class RoleTrial(Generic[Item]):
    items: Sequence[Item]
    # Multimon's result for each item, and the precision that it computes in.
    ours: Callable[[Sequence[Item]], Iterable[Any]]
    dtype: torch.dtype
    # The library's model, on the CPU in float32, and its results for one batch on whichever device it is.
    model: Any
    library: Callable[[Sequence[Item]], Any]
    library_batch: int
    # The error of Multimon's results for some items, where they cannot simply be compared with the library's.
    error: Callable[[Sequence[Item], Sequence[Any]], float] | None = None

    def measure(self, bench: Bench) -> Measured:
        """The first quarter of the items warms each side up. Those that are compared come from the timed batches."""
        first = max(1, len(self.items) // 4)
        warming, timed = self.items[:first], self.items[first:]
        list(self.ours(warming))
        seconds, results = bench.timed(lambda: list(self.ours(timed)))
        if len(results) != len(timed):
            raise ModelError(f"It gave {len(results):,} results for {len(timed):,} items.")
        chosen = np.linspace(0, len(timed) - 1, min(_COMPARED, len(timed)), dtype=int).tolist()
        items, results = [timed[position] for position in chosen], [results[position] for position in chosen]
        with torch.no_grad():
            error = self.error(items, results) if self.error else relative_error(results, self.library(items))
            self.model.to(bench.device, self.dtype)
            self._by_library(warming)
            library_seconds, _ = bench.timed(lambda: self._by_library(timed))
        return Measured(len(timed) / seconds, len(timed) / library_seconds, error, _LIMITS[self.dtype])

    def _by_library(self, items: Sequence[Item]) -> None:
        for start in range(0, len(items), self.library_batch):
            self.library(items[start : start + self.library_batch])


def relative_error(results: Any, expected: Any) -> float:
    """The largest distance from an expected result, as a share of the usual distance between two items' results.

    A seeded model gives all items much the same result, so a fixed tolerance would pass results that were mixed up.
    """
    ours, theirs = (np.asarray(rows, dtype=np.float64).reshape(len(rows), -1) for rows in (results, expected))
    if ours.shape != theirs.shape:
        raise ModelError(f"Its results have the shape {ours.shape}, and the CPU's {theirs.shape}.")
    usual = np.sqrt(2 * theirs.var(axis=0, ddof=1).sum())
    return float(np.linalg.norm(ours - theirs, axis=1).max() / usual)


def each_result(model: Any) -> Callable[[Sequence[Any]], Iterable[Any]]:
    """For a model that predicts a batch at a time."""
    return lambda items: chain.from_iterable(model.predict(items))


def on_device_of(model: Any, inputs: Any) -> dict[str, torch.Tensor]:
    """Pixels also take the model's precision."""
    weight = next(model.parameters())
    return {
        name: value.to(weight) if value.is_floating_point() else value.to(weight.device)
        for name, value in inputs.items()
    }


def directions(outputs: torch.Tensor) -> np.ndarray:
    return torch.nn.functional.normalize(outputs.detach().float(), dim=-1).cpu().numpy()
