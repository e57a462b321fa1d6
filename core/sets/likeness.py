"""Quality and variety: a generated set against real images."""

from functools import cached_property

import numpy as np
from scipy.stats import hypergeom

from multimon_core.compute.vectors import UnitRows
from multimon_core.search.nearest import Tiling
from multimon_core.sets.card import Axis, Card
from multimon_core.sets.distances import frechet_distance, kernel_distances, kernel_sums, kid_divisor
from multimon_core.sets.loading import ImageSet
from multimon_core.sets.manifold import Balls, Overlap, manifold_controls, manifold_scores, overlaps
from multimon_core.sets.metrics import QUALITY, VARIETY, written
from multimon_core.sets.queries import SetCase
from multimon_core.sets.records import SetCaseDetails, SetCaseSource

# A score falls short when its whole interval lies under this share of its control.
_SHORT = 0.8
_FEWEST_JUDGED = 30
_MOST_REGIONS, _REGION_SIZE, _MOST_CLUSTERED = 10, 10, 5000
# A region is starved when it gets under a quarter of its due. It takes over half of the reference in such regions to
# show that a set of poor quality lacks variety as well.
_STARVED, _MOST_STARVED = 0.25, 0.5
_OR_OTHER_SUBJECTS = (
    "Good images of other subjects than the reference's fail in quality just as poor ones do. "
    "Look at the listed images, and use a reference of the same subjects."
)


class Yardstick:
    """The reference, with what every set needs of it computed once."""

    def __init__(self, tiling: Tiling, reference: ImageSet, vectors: UnitRows, seed: int) -> None:
        self._tiling, self._reference, self._vectors, self._seed = tiling, reference, vectors, seed
        self._balls, self._divisor = Balls.of(tiling, vectors), kid_divisor(vectors)
        self._within = kernel_sums(tiling, self._divisor, vectors)[0]

    def measure(self, card: Card, generated: ImageSet, vectors: UnitRows) -> None:
        balls = Balls.of(self._tiling, vectors)
        real, drawn = overlaps(self._tiling, self._balls, balls)
        kernels = kernel_distances(self._tiling, self._divisor, vectors, self._vectors, self._within)
        card.facts["kid_divisor"] = self._divisor
        for name, estimate in (manifold_scores(real, drawn) | kernels._asdict()).items():
            card.put(name, estimate)
        card.values["frechet"] = frechet_distance(vectors, self._vectors)
        card.controls |= manifold_controls(self._balls, balls) | {"kid": 0.0}
        card.axes[QUALITY] = _listed(SetCaseSource.UNREAL, generated, self._reference, drawn, drawn.held_by == 0)
        card.axes[VARIETY] = _listed(SetCaseSource.UNCOVERED, self._reference, generated, real, ~real.holds)
        self._judge(card, vectors)
        # Even a second sample of real images has some outside the balls, so only a failing axis flags them.
        for axis in (card.axes[QUALITY], card.axes[VARIETY]):
            for case in axis.cases:
                case.is_failure = bool(axis.fails)

    def _judge(self, card: Card, vectors: UnitRows) -> None:
        quality, variety = card.axes[QUALITY], card.axes[VARIETY]
        quality.reason, variety.reason = _against(card, "precision", "density"), _against(card, "recall", "coverage")
        if min(len(vectors), len(self._vectors)) < _FEWEST_JUDGED:
            for axis in (quality, variety):
                axis.reason = f"under {_FEWEST_JUDGED} images are too few to judge: {axis.reason}"
            return
        quality.fails = _falls_short(card, "precision") or _falls_short(card, "density")
        if quality.fails:
            quality.reason = f"poor images or other subjects, which cannot be told apart: {quality.reason}"
            card.warnings.append(_OR_OTHER_SUBJECTS)
        variety.fails = _falls_short(card, "coverage") or _falls_short(card, "recall")
        if quality.fails and variety.fails and (starved := self._starved_share(vectors)) <= _MOST_STARVED:
            variety.fails = None
            reach = f"the set reaches {1 - starved:.0%} of the reference's kinds"
            variety.reason += f"; poor quality can explain that, as {reach}"

    @cached_property
    def _regions(self) -> tuple[UnitRows, np.ndarray]:
        from sklearn.cluster import KMeans

        rows = np.random.default_rng(self._seed).permutation(len(self._vectors))[:_MOST_CLUSTERED]
        sample = self._vectors[np.sort(rows)].read()
        count = min(_MOST_REGIONS, max(1, len(np.unique(sample, axis=0)) // _REGION_SIZE))
        clusters = KMeans(count, n_init=3, random_state=self._seed).fit(sample)
        return UnitRows(clusters.cluster_centers_, unit=True), np.bincount(clusters.labels_, minlength=count)

    def _starved_share(self, vectors: UnitRows) -> float:
        """Poor images cover nothing, however varied they are. But each still has a nearest kind of real image."""
        centres, sizes = self._regions
        nearest, _ = self._tiling.nearest(vectors, centres, 1, "placing the images")
        hits = np.bincount(nearest[:, 0], minlength=len(sizes))
        unlikely = hypergeom.cdf(hits, sizes.sum() + len(vectors), sizes + hits, len(vectors)) < 0.05
        return float(sizes[unlikely & (hits < _STARVED * len(vectors) * sizes / sizes.sum())].sum() / sizes.sum())


def _falls_short(card: Card, name: str) -> bool:
    return card.intervals[name]["high"] < _SHORT * card.controls[name]


def _against(card: Card, *names: str) -> str:
    own = " and ".join(f"{name} {written(name, card.values[name])}" for name in names)
    return f"{own}, where real images would get {' and '.join(written(name, card.controls[name]) for name in names)}"


def _listed(source: SetCaseSource, own: ImageSet, other: ImageSet, overlap: Overlap, flagged: np.ndarray) -> Axis:
    """The farthest from the other side first."""
    rows = np.flatnonzero(flagged)
    cases = []
    for row in rows[np.argsort(-overlap.squared_distances[rows], kind="stable")].tolist() if own.images else ():
        distance = float(np.sqrt(max(0, overlap.squared_distances[row])))
        neighbour = other.images[overlap.nearest[row]] if other.images else None
        details = SetCaseDetails(distance=distance)
        cases.append(
            SetCase(source=source, score=distance, image=own.images[row], neighbour=neighbour, details=details)
        )
    return Axis(cases=cases, n=len(flagged), flagged=len(rows))
