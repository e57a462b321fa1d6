"""The rules that turn a scrape's candidates into confirmed pairs."""

import base64
import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypedDict

import numpy as np

from multimon_core.compute.vectors import Rows
from multimon_core.jobs.work import Work
from multimon_core.pairs.corpora import CorpusOrigins
from multimon_core.pairs.pair import Origin, share_a_photo
from multimon_core.pairs.scoring.scores import CachedVerifier, similarities
from multimon_core.pairs.scraping.changes import Changes, LearnedKinds
from multimon_core.pairs.scraping.ordering import CheckOrder, Spread, Variety, showing
from multimon_core.pairs.scraping.shortlist import Shortlist, Topics
from multimon_core.store.sessions import Key
from multimon_core.text.edits import Texts
from multimon_core.text.strings import digest

# A candidate's position, its `different`, and whether it was under the caps.
Confirmed = tuple[int, float, bool]
_PAPER_GAP = 0.2
# How fast a candidate's appeal falls with its cosine: by half for every 0.07.
_COSINE_PREFERENCE = 10
_DOMAIN_PREFERENCE = 4
# At full strength, the spread would spend checks on rare changes that seldom pass.
_SPREAD_STRENGTH = 0.7
# About what it takes to confirm one pair.
_CHECKS_A_PAIR = 4
# So many candidates are tried first for each pair that is wanted, and never fewer than for 150.
_SHORTLISTED_A_PAIR = 50
# Small rounds learn more for each check. But a GPU checks a large one in about the same time, and idles between rounds.
_CPU_ROUND, _GPU_ROUND = 32, 256


# What the session's last finished scrape confirmed, so that the next one builds on it. The check order learns as it
# goes, so without this one new text would send it down another path, and cost as many checks as the first time. An
# interrupted scrape stores nothing here, and so resumes to the same result.
class _Stored(TypedDict):
    """Candidates go by a hash of their texts here."""

    terms: str
    floor: float
    seen: str
    confirmed: list[Confirmed]
    failed: list[int]


_LAST_SCRAPE = Key[_Stored]("last scrape")


@dataclass
class ScrapeOutcome:
    """In positions among the present candidates."""

    confirmed: list[Confirmed] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    # The candidates that the earlier scrape would have considered, had their texts been in its corpus.
    fresh: list[int] = field(default_factory=list)
    # The lowest cosine that it considered.
    floor: float = -1


class ScrapeMemory:
    def __init__(self, work: Work, steer: str, texts: Sequence[Texts], cosines: Sequence[float]) -> None:
        self._session, self._cosines = work.session, cosines
        self._terms = digest(
            steer, work.settings.min_different, work.models.suited.reference, work.models.verifier().revision
        )
        hashes = (hashlib.blake2b("\0".join(sorted(pair)).encode(), digest_size=8).digest() for pair in texts)
        self._keys = np.frombuffer(b"".join(hashes), dtype="<i8")

    def recall(self) -> ScrapeOutcome:
        earlier = self._session.get(_LAST_SCRAPE)
        if not earlier or earlier["terms"] != self._terms:
            return ScrapeOutcome()
        position = {key: number for number, key in enumerate(self._keys.tolist())}
        seen = np.isin(self._keys, np.frombuffer(base64.b64decode(earlier["seen"]), dtype="<i8"))
        return ScrapeOutcome(
            [(position[key], score, varied) for key, score, varied in earlier["confirmed"] if key in position],
            [position[key] for key in earlier["failed"] if key in position],
            np.flatnonzero(~seen & (np.array(self._cosines) >= earlier["floor"])).tolist(),
            earlier["floor"],
        )

    def store(self, outcome: ScrapeOutcome) -> None:
        """`outcome.confirmed` has the best first."""
        keys = self._keys.tolist()
        record: _Stored = {
            "terms": self._terms,
            "floor": min(self._cosines, default=1),
            "seen": base64.b64encode(self._keys.tobytes()).decode(),
            "confirmed": [(keys[position], score, varied) for position, score, varied in outcome.confirmed],
            "failed": [keys[position] for position in outcome.failed],
        }
        self._session.set(_LAST_SCRAPE, record)


@dataclass
class Candidates:
    """Highest cosine first."""

    texts: list[Texts]
    cosines: list[float]
    topics: Topics
    shortlist: Shortlist
    # Each pair's two positions among the corpus's texts.
    rows: Rows
    origins: CorpusOrigins
    on_domain: list[float] | None = None
    learned: LearnedKinds | None = None

    def origins_at(self, position: int) -> tuple[Origin | None, Origin | None]:
        """A caption may belong to several photos. One that both texts belong to is the one that matters."""
        first, second = map(self.origins.every, self.rows[position])
        by_photo = {other.photo: other for other in second if other.photo}
        shared = [(one, by_photo[one.photo]) for one in first if one.photo in by_photo]
        return next(iter(shared), (next(iter(first), None), next(iter(second), None)))

    def is_of_one_photo(self, position: int) -> bool:
        return share_a_photo(*self.origins_at(position))


def by_verifier(
    work: Work, checker: CachedVerifier, candidates: Candidates, top: int, outcome: ScrapeOutcome
) -> Iterator[list[Confirmed]]:
    """An earlier scrape's pairs keep their seats, and new candidates get their share on top. Updates `outcome`.

    Two captions of one photo are no failure, and get only the seats that stay empty.
    """
    worth = np.exp(_COSINE_PREFERENCE * (np.array(candidates.cosines) - 1))
    if candidates.on_domain:
        # Steep enough to outweigh simplicity and the spread: the subdomain decides which pairs fill the top.
        worth *= (np.array(candidates.on_domain) + 0.02) ** _DOMAIN_PREFERENCE
    # The earlier scrape may not have known their photos. They come again, so that the stored pairs learn of them.
    recalled = {one[0]: one for one in outcome.confirmed if candidates.is_of_one_photo(one[0])}
    seated = outcome.confirmed = [one for one in outcome.confirmed if one[0] not in recalled][:top]
    yield [*seated, *recalled.values()]
    set_aside: dict[int, Confirmed] = {}

    def check(among: list[int], wanted: int, repetitive_too: bool) -> Iterator[list[Confirmed]]:
        known = dict.fromkeys([*outcome.failed, *recalled, *set_aside], False)
        known |= {position: True for position, _, _ in outcome.confirmed}
        positions = sorted({*among, *known})
        place = {position: number for number, position in enumerate(positions)}
        texts = [candidates.texts[position] for position in positions]
        rounds = _Rounds(
            work,
            checker,
            texts,
            worth[positions],
            candidates.topics,
            candidates.learned,
            lambda at: candidates.is_of_one_photo(positions[at]),
        )
        rounds.order.learn([place[position] for position in known], list(known.values()))
        for position, _, varied in outcome.confirmed:
            if varied:
                rounds.variety.count(place[position])
        for found in rounds.confirm(wanted, repetitive_too):
            confirmed = [(positions[number], score, varied) for number, score, varied in found]
            outcome.confirmed += confirmed
            yield confirmed
        outcome.failed += [positions[number] for number in rounds.failed]
        set_aside.update({positions[number]: (positions[number], score, False) for number, score in rounds.set_aside})

    if outcome.fresh and len(seated) == top:
        share = len(outcome.fresh) / np.count_nonzero(np.array(candidates.cosines) >= outcome.floor)
        yield from check(outcome.fresh, math.ceil(top * share), repetitive_too=False)
    shortlist_size = _SHORTLISTED_A_PAIR * max(top, 150)
    if len(seated) < top and len(worth) > shortlist_size:
        best = candidates.shortlist.best(worth, shortlist_size, work.progress)
        yield from check(best, top - len(seated), repetitive_too=False)
    if len(seated) < top:
        yield from check(list(range(len(worth))), top - len(seated), repetitive_too=True)
    yield list(set_aside.values())[: max(0, top - len(seated) - len(recalled))]


class _Rounds:
    def __init__(
        self,
        work: Work,
        checker: CachedVerifier,
        texts: list[Texts],
        worth: np.ndarray,
        topics: Topics,
        learned: LearnedKinds | None,
        is_of_one_photo: Callable[[int], bool],
    ) -> None:
        self._checker, self._texts, self._needed = checker, texts, work.settings.min_different
        self._usual_size = _GPU_ROUND if work.models.device_pool().kind == "cuda" else _CPU_ROUND
        changes = Changes(texts, learned, work.progress)
        spread = Spread(changes, topics, text_weight=1, strength=_SPREAD_STRENGTH)
        self.order, self.variety = CheckOrder(changes, spread, worth * showing(changes, topics)), Variety(changes)
        self._is_of_one_photo = is_of_one_photo
        self.failed: list[int] = []
        # The pairs from one photo that passed, with their scores.
        self.set_aside: list[tuple[int, float]] = []

    def confirm(self, wanted: int, repetitive_too: bool) -> Iterator[list[Confirmed]]:
        """First those under the caps. Only if they run out do the repetitive ones follow."""
        size = min(max(16, _CHECKS_A_PAIR * wanted), max(self._usual_size, wanted // 5))
        repetitive: list[Confirmed] = []
        while wanted and not self.order.exhausted:
            varied: list[Confirmed] = []
            for position, score in self._check(size, capped=True):
                if not self.variety.is_under_caps(position):
                    repetitive.append((position, score, False))
                elif len(varied) < wanted:
                    self.variety.count(position)
                    varied.append((position, score, True))
            wanted -= len(varied)
            yield varied
        self.order.resume_put_off()
        while repetitive_too and wanted and (repetitive or not self.order.exhausted):
            repetitive = repetitive or [(position, score, False) for position, score in self._check(size, capped=False)]
            yield repetitive[:wanted]
            wanted, repetitive = max(0, wanted - len(repetitive)), []

    def _check(self, size: int, capped: bool) -> list[tuple[int, float]]:
        chosen = self.order.next_round(size, self.variety.is_under_caps if capped else lambda _: True)
        scores = self._checker.different([self._texts[position] for position in chosen], only_above=self._needed)
        passed = {position: score for position, score in zip(chosen, scores, strict=True) if score > self._needed}
        self.failed += [position for position in chosen if position not in passed]
        self.set_aside += [(position, passed.pop(position)) for position in list(filter(self._is_of_one_photo, passed))]
        self.order.learn(chosen, [position in passed for position in chosen])
        return list(passed.items())


def by_paper_rule(work: Work, checker: CachedVerifier, candidates: Candidates, top: int) -> Iterator[list[Confirmed]]:
    """The closest pairs on which the reference encoder disagrees. The verifier only adds its score."""
    order = list(range(len(candidates.texts)))
    if domain := candidates.on_domain:
        order.sort(key=lambda position: -domain[position])
    for start in range(0, len(order), 256):
        chunk = order[start : start + 256]
        reference = similarities(
            work.models.reference(), [candidates.texts[position] for position in chunk], work.background
        )
        disputed = (
            p for p, cosine in zip(chunk, reference, strict=True) if abs(candidates.cosines[p] - cosine) > _PAPER_GAP
        )
        kept = list(islice((position for position in disputed if not candidates.is_of_one_photo(position)), top))
        scores = checker.different([candidates.texts[position] for position in kept])
        yield [(position, score, True) for position, score in zip(kept, scores, strict=True)]
        top -= len(kept)
        if not top:
            return
