"""What the session's last finished scrape confirmed, so that the next one builds on it.

The check order learns as it goes, so without this one new text would send it down another path, and cost as many
checks as the first time. An interrupted scrape stores nothing here, and so resumes to the same result.
"""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np

from multimon_core.jobs.work import Work
from multimon_core.pairs.pair import Texts
from multimon_core.store.sessions import Key
from multimon_core.text.strings import digest

# A candidate's position, its `different`, and whether it had room under the caps.
Confirmed = tuple[int, float, bool]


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
            steer, work.settings.min_different, work.settings.reference, work.models.verifier().revision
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
