"""The case of the Pairs tool: two texts with their scores."""

import json
from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum, auto
from typing import Any

from multimon_core.media.pictures import Picture
from multimon_core.store.cases import KEEP_OR_REJECT, Case, Label
from multimon_core.text.edits import Texts

NAME = "pairs"
LABELS = (*KEEP_OR_REJECT, Label.UNCLEAR)
JSON_FIELDS = (
    *("id", "text_a", "text_b", "similarity", "different", "is_failure", "category", "source", "steer", "label"),
    *("labelled_by", "category_id", "flags", "percentile", "on_domain", "matters", "guess", "note", "severity"),
    *("image_a", "image_b", "columns_a", "columns_b"),
)
# A pair as a command prints it, with those fields.
PairJson = dict[str, Any]


@dataclass(frozen=True)
class Origin:
    columns: dict[str, Any]
    photo: Picture | None = None

    def dumps(self) -> str:
        return json.dumps({"columns": self.columns, "photo": self.photo})

    @classmethod
    def loads(cls, stored: str | None) -> "Origin | None":
        if not stored:
            return None
        fields = json.loads(stored)
        return cls(fields["columns"], Picture(*fields["photo"]) if fields["photo"] else None)


def share_a_photo(first: Origin | None, second: Origin | None) -> bool:
    return bool(first and second and first.photo and first.photo == second.photo)


class PairSource(StrEnum):
    SCRAPED = auto()
    LLM = auto()
    EDITS = auto()
    IMPORTED = auto()
    PROBE = auto()
    # A pair of images. Its texts are their names.
    IMAGES = auto()


# Scraped and imported pairs were picked for failing, so only these sources say how often a category fails.
TRIAL_SOURCES = (PairSource.LLM, PairSource.EDITS, PairSource.PROBE)


class Flag(StrEnum):
    """What to know about a pair before trusting it."""

    # The tokenizer, rather than the model, loses something.
    SAME_TOKENS = "same-tokens"
    TRUNCATED = "truncated"
    # The steering text's setting was added to a caption of the corpus.
    COMPOSED = "composed"
    # Both are captions of one photo. They are true together, so the pair is no failure.
    SAME_PHOTO = "same-photo"


class Hidden(IntEnum):
    """Why a pair is left out of the usual view. A labelled one is always shown."""

    NO = 0
    MISS = 1
    FOLDED = 2


class PairStanding(Enum):
    """Whether a pair's meanings are known to differ. Only such a pair is in its category's severity."""

    DIFFERING = auto()
    # Neither the verifier nor a person has found that they do.
    UNJUDGED = auto()
    REJECTED = auto()
    UNCLEAR = auto()


def standing_of(label: str | None, verified: bool, source: str, is_control: bool) -> PairStanding:
    """A person outweighs the verifier. Probes and controls are written to differ, whatever the verifier says."""
    if label == Label.REJECT:
        return PairStanding.REJECTED
    if label == Label.UNCLEAR:
        return PairStanding.UNCLEAR
    if label == Label.KEEP or verified or source == PairSource.PROBE or is_control:
        return PairStanding.DIFFERING
    return PairStanding.UNJUDGED


@dataclass
class Pair(Case):
    text_a: str
    text_b: str
    similarity: float
    different: float
    is_failure: bool
    # Equal for near-duplicates.
    family: str
    flags: tuple[str, ...] = ()
    source: str = PairSource.IMPORTED
    steer: str | None = None
    on_domain: float | None = None
    matters: bool | None = None
    edit: str | None = None
    priority: float = 0.0
    job_id: int | None = None
    severity: float | None = None
    # The two halves of `is_failure`: whether the cosine reaches its threshold, and whether the verifier's score does.
    collides: bool = True
    verified: bool = True
    # Only a text that is a caption of the corpus has one.
    origin_a: Origin | None = None
    origin_b: Origin | None = None
    # The rest is filled in by the store.
    category: str | None = None
    is_control: bool = False
    pinned: bool = False
    hidden: int = Hidden.NO
    percentile: float | None = None
    folded: int = 0

    @property
    def texts(self) -> Texts:
        return self.text_a, self.text_b

    @property
    def photos(self) -> tuple[Picture | None, Picture | None]:
        return self.origin_a.photo if self.origin_a else None, self.origin_b.photo if self.origin_b else None

    @property
    def differs(self) -> bool:
        return standing_of(self.label, self.verified, self.source, self.is_control) is PairStanding.DIFFERING

    def set_origins(self, first: Origin | None, second: Origin | None) -> None:
        self.origin_a, self.origin_b = first, second
        if share_a_photo(first, second):
            self.flags += (Flag.SAME_PHOTO.value,)
            self.verified = self.is_failure = False

    def as_json(self) -> PairJson:
        own: PairJson = {"category_id": self.finding_id, "flags": list(self.flags)}
        for side, origin in (("a", self.origin_a), ("b", self.origin_b)):
            own[f"image_{side}"] = origin.photo.name if origin and origin.photo else None
            own[f"columns_{side}"] = origin.columns if origin else None
        return {name: own[name] if name in own else getattr(self, name) for name in JSON_FIELDS}
