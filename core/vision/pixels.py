"""Whether one image is a copy of another, judged by pixels (after Carlini et al. 2023).

The published distance is blind to crops and flips, so the two images are first laid over each other.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from multimon_core.media.pictures import Picture

_HELD_SIDE, _SIDE, _OUTLINE_SIDE, _GRID = 64, 32, 8, 4
# Coarse to fine, so that a crop of a fifth is still within a step's reach.
_FITTING = ((8, 4), (16, 4), (_SIDE, 4))
_LEAST_WINDOW, _MOST_WINDOW, _MOST_SHIFT = 0.7, 1.4, 0.3
# How many of an image's nearest neighbours calibrate its distances, and how many of them may be its source.
NEIGHBOURS, _CANDIDATES = 50, 5
# Carlini et al.'s rule: under half the mean distance to the neighbours.
_MOST_RATIO = 0.5
_LEAST_DETAIL = 0.6
_ALIKE = 0.02
_THUMBNAILS_HELD = 10_000
# Stands in for the mean distance where there is nothing else to calibrate by.
_USUAL_DISTANCE = 0.35


class Thumbnail(NamedTuple):
    pixels: np.ndarray
    aspect: float


class Overlay(NamedTuple):
    distance: float
    # The correlation of fine detail. Two plain skies are close in pixels, but share none.
    detail: float
    mirrored: bool
    cropped: bool


class Copy(NamedTuple):
    # Which of the neighbours it repeats.
    source: int
    overlay: Overlay
    ratio: float


class CopyFinder:
    def __init__(self) -> None:
        self._thumbnail = lru_cache(_THUMBNAILS_HELD)(_read_thumbnail)

    def outline(self, picture: Picture) -> np.ndarray:
        """Its colours on a coarse grid, which compressing and resizing leave as they are."""
        return _shrunk(_stacked([self._thumbnail(picture)]), _OUTLINE_SIDE).flatten().numpy()

    def source_of(self, picture: Picture, neighbours: Sequence[Picture]) -> Copy | None:
        """The neighbours are those whose vectors lie nearest, the nearest first."""
        own = self._thumbnail(picture)
        laid = _overlays(own, [self._thumbnail(other) for other in neighbours[:_CANDIDATES]])
        matching = [place for place, overlay in enumerate(laid) if overlay.detail >= _LEAST_DETAIL]
        if not matching:
            return None
        source = min(matching, key=lambda place: laid[place].distance)
        others = [self._thumbnail(other) for other in neighbours]
        ratio = laid[source].distance / _usual_distance(own, others[source], others)
        return Copy(source, laid[source], ratio) if ratio < _MOST_RATIO else None


def _usual_distance(image: Thumbnail, source: Thumbnail, neighbours: list[Thumbnail]) -> float:
    """The source's duplicates are left out: the most repeated training images are the ones that get copied."""
    distances = _tiled_distances(image, neighbours)[_tiled_distances(source, neighbours) > 3 * _ALIKE]
    return max(_ALIKE, float(np.mean(distances))) if len(distances) >= _CANDIDATES else _USUAL_DISTANCE


def _read_thumbnail(picture: Picture) -> Thumbnail:
    image = picture.open(2 * _HELD_SIDE)
    return Thumbnail(np.array(image.resize((_HELD_SIDE,) * 2, Image.Resampling.BICUBIC)), image.width / image.height)


def _stacked(thumbnails: list[Thumbnail]) -> torch.Tensor:
    return torch.from_numpy(np.stack([thumbnail.pixels for thumbnail in thumbnails])).permute(0, 3, 1, 2) / 255


def _shrunk(images: torch.Tensor, side: int) -> torch.Tensor:
    return functional.avg_pool2d(images, images.shape[-1] // side)


def _tiled(differences: torch.Tensor) -> torch.Tensor:
    """The largest root mean square over a grid of tiles, so that a shared background does not make a copy."""
    return _shrunk(differences.square().mean(1, keepdim=True), _GRID).amax((1, 2, 3)).sqrt()


def _tiled_distances(image: Thumbnail, others: list[Thumbnail]) -> np.ndarray:
    return _tiled(_shrunk(_stacked(others), _SIDE) - _shrunk(_stacked([image]), _SIDE)).numpy()


def _overlays(image: Thumbnail, sources: list[Thumbnail]) -> list[Overlay]:
    """For each source, the best way to lay the image over it: stretched or cut to shape, mirrored or not, cropped."""
    starts = [
        (number, mirrored, window)
        for number, source in enumerate(sources)
        for window in _windows(image.aspect / source.aspect)
        for mirrored in (False, True)
    ]
    own = _stacked([image])[0]
    targets = torch.stack([own.flip(-1) if mirrored else own for _, mirrored, _ in starts])
    originals = _stacked(sources)[[number for number, _, _ in starts]]
    windows = _fit(originals, targets, torch.tensor([[*window, 0.0, 0.0] for _, _, window in starts]))
    seen, covered = _through(originals, windows)
    covered = _shrunk(covered, _SIDE) == 1
    seen, targets = _shrunk(seen, _SIDE), _shrunk(targets, _SIDE)
    distances = _tiled((seen - targets) * covered)
    fine = [(_detail(side) * covered).flatten(1) for side in (seen, targets)]
    details = functional.cosine_similarity(fine[0], fine[1], eps=1e-4)
    cropped = (windows - torch.tensor([1, 1, 0, 0])).abs().amax(1) > 0.015
    best: dict[int, Overlay] = {}
    for at in distances.argsort(stable=True).tolist():
        number, mirrored, _ = starts[at]
        best.setdefault(number, Overlay(float(distances[at]), float(details[at]), mirrored, bool(cropped[at])))
    return [best[number] for number in range(len(sources))]


def _windows(ratio: float) -> list[tuple[float, float]]:
    """The share of the source's width and height that the image may show, before any further crop."""
    cut_to_shape = (ratio, 1.0) if ratio < 1 else (1.0, 1 / ratio)
    return [(1.0, 1.0), cut_to_shape] if abs(ratio - 1) > 0.05 else [(1.0, 1.0)]


def _through(images: torch.Tensor, windows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """What each window (width, height, x, y) shows, and which of its pixels lie on the image."""
    matrices = torch.cat([torch.diag_embed(windows[:, :2]), windows[:, 2:, None]], 2)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    seen = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    return seen, (grid.abs().amax(-1) <= 1)[:, None].float()


def _fit(sources: torch.Tensor, targets: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    """Gauss–Newton steps on each window's size and place."""
    windows, shift = starts, torch.full_like(starts[:, 2:], _MOST_SHIFT)
    least = torch.cat([starts[:, :2] * _LEAST_WINDOW, -shift], 1)
    most = torch.cat([starts[:, :2] * _MOST_WINDOW, shift], 1)
    sources = _shrunk(sources.mean(1, keepdim=True), _SIDE)
    for side, steps in _FITTING:
        target = _shrunk(targets.mean(1, keepdim=True), side)
        places = (2 * torch.arange(side) + 1) / side - 1
        for _ in range(steps):
            seen, covered = (_shrunk(part, side) for part in _through(sources, windows))
            down, across = (slope * covered for slope in torch.gradient(seen, spacing=2 / side, dim=(2, 3)))
            slopes = torch.stack([across * places, down * places[:, None], across, down], -1).flatten(1, 3)
            normal = slopes.mT @ slopes + 1e-4 * side**2 * torch.eye(4)
            step = torch.linalg.solve(normal, slopes.mT @ (target - seen).flatten(1)[..., None])[..., 0]
            windows = (windows + step * windows[:, :2].repeat(1, 2)).clamp(least, most)
    return windows


def _detail(images: torch.Tensor) -> torch.Tensor:
    grey = images.mean(1, keepdim=True)
    return grey - functional.avg_pool2d(grey, 3, 1, 1, count_include_pad=False)
