"""Which errors go with which features: each third of the images proposes links, and the other two test them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from multimon_core.captions.checking import ClaimChecker
from multimon_core.captions.features import ALIGNMENT, Features
from multimon_core.captions.jobs import AuditArgs
from multimon_core.captions.second_opinion import MixUps
from multimon_core.captions.themes import Theme
from multimon_core.english import ClaimKind
from multimon_core.progress import Progress
from multimon_core.text.words import stems

PARTS = 3
_WORTH_TESTING = math.log(0.05)
_FEATURES_TESTED = 3
# Claims that wait for a vision-language model are many and mostly true, so they get this little of alpha.
_SHARE_OF_DOUBTS = 0.2
_SCREENED_IMAGES = 4
# A checker misses some true things wherever they are common, so at least half of the mentions must be false.
_MOSTLY = 0.5
# A feature that was only judged by alignment must explain an error this much better to be preferred.
_ALIGNMENT_DISCOUNT = 0.75


class Association(NamedTuple):
    theme: Theme
    feature: int
    # The rows on which the claim is false.
    errors: list[int]
    strength: float


class _Test(NamedTuple):
    theme: Theme
    feature: int
    held_out: np.ndarray
    correction: float


class Confirmed(NamedTuple):
    link: Association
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


class AssociationSearch:
    def __init__(
        self,
        features: Features,
        checker: ClaimChecker,
        mix_ups: MixUps,
        limits: AuditArgs,
        wanted: Callable[[Theme], np.ndarray],
    ) -> None:
        """`wanted` says which features a theme may be linked to."""
        self._features, self._checker, self._limits, self._wanted = features, checker, limits, wanted
        self._weights = np.where(np.array(features.sources) == ALIGNMENT, _ALIGNMENT_DISCOUNT, 1)
        self._words = [set(stems(name)) for name in features.names]
        self._mix_ups = mix_ups
        self.tested = 0

    def run(self, themes: Sequence[Theme], parts: np.ndarray, progress: Progress) -> list[Confirmed]:
        """Strongest first. Leaving a test out can only lose a finding, so the hopeless ones cost no model's time."""
        doubted = {theme: self._checker.doubted(theme) for theme in themes}
        tests = [test for part in range(PARTS) for test in self._propose(doubted, parts == part, progress)]
        self.tested = len(tests)
        hopeful: dict[tuple[Theme, int], tuple[Association, list[_Test]]] = {}
        for test in tests:
            if outcome := self._outcome(test, doubted[test.theme]):
                hopeful.setdefault((test.theme, test.feature), (outcome.link, []))[1].append(test)
            progress.tick()
        leads = sorted(hopeful.values(), key=lambda lead: _order(lead[0]))
        passed: list[Confirmed] = []
        unfounded: set[Theme] = set()
        for done, (lead, own) in enumerate(leads):
            progress.update("checking claims", done, len(leads))
            others = [found.link for found in passed if found.link.theme is not lead.theme]
            if lead.theme in unfounded or len({link.theme for link in others}) >= self._limits.top:
                continue
            feature = self._features.names[lead.feature]
            if self._mix_ups.may_explain(lead.theme, feature, self._with_feature(lead)):
                progress.note(
                    f"{lead.theme.name} ← {feature} is no finding: the detector may have mixed the two up. "
                    "Lists of objects (--objects) would settle it."
                )
                continue
            if self._is_slow(lead.theme, lead.errors):
                if any(self._repeats(lead, other) for other in others):
                    continue
                if not self._passes_screening(lead):
                    unfounded.add(lead.theme)
                    continue
            errors = self._checker.false(lead.theme, lead.errors)
            outcomes = filter(None, (self._outcome(test, errors) for test in own))
            passed += sorted(outcomes, key=lambda found: found.p_value)[:1]
        return self._distinct(sorted(passed, key=lambda found: _order(found.link)))[: self._limits.top]

    def _is_slow(self, theme: Theme, rows: Sequence[int]) -> bool:
        return any(self._checker.is_slow(theme, row) for row in rows)

    def _propose(self, doubted: dict[Theme, list[int]], seen: np.ndarray, progress: Progress) -> Iterator[_Test]:
        """Nothing outside `seen` is looked at. Each part has an equal share of alpha, divided among its tests."""
        quick: list[Association] = []
        slow: list[Association] = []
        for theme, rows in doubted.items():
            if links := self._links(theme, rows, seen, max(2, self._limits.min_cases // PARTS)):
                family = slow if self._is_slow(theme, links[0].errors) else quick
                family += links[:_FEATURES_TESTED]
            progress.tick()
        shares = (1 - _SHARE_OF_DOUBTS, _SHARE_OF_DOUBTS) if quick and slow else (1, 1)
        for links, share in zip((quick, slow), shares, strict=True):
            yield from (_Test(link.theme, link.feature, ~seen, PARTS * len(links) / share) for link in links)

    def _outcome(self, test: _Test, errors: list[int]) -> Confirmed | None:
        log_p = _log_p(self._features.present[[test.feature]], errors, test.held_out)[0]
        p_value = test.correction * math.exp(log_p)
        link = self._whole(test.theme, test.feature, errors) if p_value <= self._limits.alpha else None
        return Confirmed(link, p_value, test.held_out) if link else None

    def _whole(self, theme: Theme, feature: int, errors: list[int]) -> Association | None:
        """The link on all the images, if it is within the limits there."""
        everywhere = np.ones(self._features.present.shape[1], dtype=bool)
        links = self._links(theme, errors, everywhere, self._limits.min_cases)
        return next((link for link in links if link.feature == feature), None)

    def _links(self, theme: Theme, errors: list[int], among: np.ndarray, least: int) -> list[Association]:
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
            Association(theme, int(feature), errors, -log_p * self._weights[feature])
            for feature, log_p in zip(fit, _log_p(present[fit], errors, among), strict=True)
            if log_p <= _WORTH_TESTING and self._words[feature] != own
        ]
        return sorted(links, key=_order)

    def _passes_screening(self, lead: Association) -> bool:
        """Most doubts are unfounded, and an image or two shows that."""
        rows, cleared = self._with_feature(lead)[:_SCREENED_IMAGES], 0
        for row in rows:
            if not self._checker.false(lead.theme, [row]):
                cleared += 1
            if cleared >= (1 - _MOSTLY) * len(rows):
                return False
        return True

    def _with_feature(self, link: Association) -> list[int]:
        return [row for row in link.errors if self._features.present[link.feature, row]]

    def _repeats(self, link: Association, other: Association) -> bool:
        """Whether it mostly flags the other's sentences, by another of their words."""

        def flagged(theme: Theme, rows: list[int]) -> set[object]:
            return {(row, caption.text, claim.sentence) for row in rows for caption, claim in theme.mentions[row]}

        own = flagged(link.theme, self._with_feature(link))
        return len(own & flagged(other.theme, other.errors)) >= _MOSTLY * len(own)

    def _distinct(self, confirmed: list[Confirmed]) -> list[Confirmed]:
        kept: list[Confirmed] = []
        for found in confirmed:
            link, others = found.link, [other.link for other in kept]
            if earlier := [other for other in others if other.theme is link.theme]:
                if self._explains_more(link, earlier):
                    kept.append(found)
            elif not any(self._repeats(link, other) for other in others):
                kept.append(found)
        return kept

    def _explains_more(self, link: Association, earlier: list[Association]) -> bool:
        """A second feature must hold where the first is absent, and at half its rate.

        Otherwise it is only a companion of the first, standing in where a detector missed that.
        """
        present = self._features.present
        rest = present[[other.feature for other in earlier]].sum(0) == 0
        first, own = present[earlier[0].feature], present[link.feature] & rest
        if 2 * own[link.errors].sum() * first.sum() < first[link.errors].sum() * own.sum():
            return False
        bar = -math.log(self._limits.alpha / len(present))
        links = self._links(link.theme, link.errors, rest, self._limits.min_cases)
        return any(other.feature == link.feature and other.strength >= bar for other in links)


def _order(link: Association) -> tuple[float, bool]:
    return -link.strength, link.theme.kind != ClaimKind.OBJECT
