"""Which errors go with which features: each third of the images proposes links, and the other two test them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from multimon_core.captions.checking import Checker
from multimon_core.captions.claims import OBJECT
from multimon_core.captions.features import ALIGNMENT, Features
from multimon_core.captions.themes import Theme
from multimon_core.progress import Progress
from multimon_core.words import stems

PARTS = 3
_WORTH_TESTING = math.log(0.02)
_FEATURES_TESTED = 3
_CLAIMS_SCREENED = 30
_SCREENED_IMAGES = 4
# A checker misses some true things wherever they are common, so at least half of the mentions must be false.
_MOSTLY = 0.5
# A feature that was only judged by alignment must explain an error this much better to be preferred.
_ALIGNMENT_DISCOUNT = 0.75


@dataclass(frozen=True)
class Limits:
    min_rate: float
    min_cases: int
    alpha: float
    top: int


class Link(NamedTuple):
    theme: Theme
    feature: int
    # The rows on which the claim is false.
    errors: list[int]
    strength: float


class Confirmed(NamedTuple):
    link: Link
    # Corrected for every test made, and from the images in `held_out` alone.
    p_value: float
    held_out: np.ndarray


def _log_p(present: np.ndarray, errors: Sequence[int], among: np.ndarray) -> np.ndarray:
    """Fisher's one-sided exact test for each feature, on some of the images."""
    rows = [row for row in errors if among[row]]
    hits, sizes, total = present[:, rows].sum(1), np.count_nonzero(present & among, axis=1), int(among.sum())
    result = np.zeros(len(present))
    for at in np.flatnonzero(hits * total > sizes * len(rows)):
        tail = np.arange(hits[at], min(sizes[at], len(rows)) + 1)
        result[at] = np.logaddexp.reduce(hypergeom.logpmf(tail, total, sizes[at], len(rows)))
    return result


class Search:
    def __init__(
        self, features: Features, checker: Checker, limits: Limits, wanted: Callable[[Theme], np.ndarray]
    ) -> None:
        """`wanted` says which features a theme may be linked to."""
        self._features, self._checker, self._limits, self._wanted = features, checker, limits, wanted
        self._weights = np.where(np.array(features.sources) == ALIGNMENT, _ALIGNMENT_DISCOUNT, 1)
        self._words = [set(stems(name)) for name in features.names]
        self.tested = 0

    def run(self, themes: Sequence[Theme], parts: np.ndarray, progress: Progress) -> list[Confirmed]:
        """Strongest first. Each part gets an equal share of alpha, divided among its tests."""
        doubted = {theme: self._checker.doubted(theme) for theme in themes}
        passed: dict[tuple[Theme, int], Confirmed] = {}
        for part in range(PARTS):
            seen, turn = parts == part, f"{part + 1} of {PARTS}"
            proposals = list(self._propose(doubted, seen, progress, f"checking claims, {turn}"))
            self.tested += len(proposals)
            for done, (theme, feature, *_) in enumerate(proposals):
                progress.update(f"testing on other images, {turn}", done, len(proposals))
                errors = self._checker.false(theme, doubted[theme])
                p_value = PARTS * len(proposals) * math.exp(_log_p(self._features.present[[feature]], errors, ~seen)[0])
                links = self._links(theme, errors, np.ones_like(seen), self._limits.min_cases)
                link = next((link for link in links if link.feature == feature), None)
                earlier = passed.get((theme, feature))
                if link and p_value <= (earlier.p_value if earlier else self._limits.alpha):
                    passed[theme, feature] = Confirmed(link, p_value, ~seen)
        return self._distinct(sorted(passed.values(), key=lambda found: _order(found.link)))[: self._limits.top]

    def _links(self, theme: Theme, errors: list[int], among: np.ndarray, least: int) -> list[Link]:
        """Strongest first."""
        errors = [row for row in errors if among[row]]
        if len(errors) < least:
            return []
        present = self._features.present
        hits, said = present[:, errors].sum(1), present[:, [row for row in theme.mentions if among[row]]].sum(1)
        fit = np.flatnonzero((hits >= least) & (hits >= _MOSTLY * said) & self._wanted(theme))
        fit = fit[hits[fit] >= self._limits.min_rate * np.count_nonzero(present[fit] & among, axis=1)]
        own = set(stems(theme.name))
        links = [
            Link(theme, int(feature), errors, -log_p * self._weights[feature])
            for feature, log_p in zip(fit, _log_p(present[fit], errors, among), strict=True)
            if log_p <= _WORTH_TESTING and self._words[feature] != own
        ]
        return sorted(links, key=_order)

    def _propose(
        self, doubted: dict[Theme, list[int]], seen: np.ndarray, progress: Progress, stage: str
    ) -> Iterator[Link]:
        least = max(2, self._limits.min_cases // PARTS)
        leads = []
        for theme, rows in doubted.items():
            leads += self._links(theme, rows, seen, least)[:1]
            progress.tick()
        kept: list[Link] = []
        screened = 0
        for done, lead in enumerate(sorted(leads, key=_order)):
            progress.update(stage, done, len(leads))
            if len(kept) == self._limits.top:
                break
            if self._checker.is_slow(lead.theme, lead.errors[0]):
                if screened == _CLAIMS_SCREENED or any(self._repeats(lead, other) for other in kept):
                    continue
                screened += 1
                if not self._survives_a_look(lead):
                    continue
            links = self._links(lead.theme, self._checker.false(lead.theme, lead.errors), seen, least)
            kept += links[:1]
            yield from links[:_FEATURES_TESTED]

    def _survives_a_look(self, lead: Link) -> bool:
        """Most doubts are unfounded, and an image or two shows that."""
        rows, cleared = self._with_feature(lead)[:_SCREENED_IMAGES], 0
        for row in rows:
            cleared += not self._checker.false(lead.theme, [row])
            if cleared > (1 - _MOSTLY) * len(rows):
                return False
        return True

    def _with_feature(self, link: Link) -> list[int]:
        return [row for row in link.errors if self._features.present[link.feature, row]]

    def _repeats(self, link: Link, other: Link) -> bool:
        """Whether it mostly flags the other's sentences, by another of their words."""

        def flagged(theme: Theme, rows: list[int]) -> set[object]:
            return {(row, caption.text, claim.sentence) for row in rows for caption, claim in theme.mentions[row]}

        own = flagged(link.theme, self._with_feature(link))
        return len(own & flagged(other.theme, other.errors)) >= _MOSTLY * len(own)

    def _distinct(self, confirmed: list[Confirmed]) -> list[Confirmed]:
        """An error gets a second feature only if that explains it where the first is absent."""
        kept: list[Confirmed] = []
        for found in confirmed:
            link, present = found.link, self._features.present
            if earlier := [other.link.feature for other in kept if other.link.theme is link.theme]:
                rest = self._links(link.theme, link.errors, present[earlier].sum(0) == 0, self._limits.min_cases)
                bar = -math.log(self._limits.alpha / len(present))
                if any(other.feature == link.feature and other.strength >= bar for other in rest):
                    kept.append(found)
            elif not any(self._repeats(link, other.link) for other in kept):
                kept.append(found)
        return kept


def _order(link: Link) -> tuple[float, bool]:
    return -link.strength, link.theme.kind != OBJECT
