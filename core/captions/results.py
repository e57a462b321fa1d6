"""What the jobs of the Captions tool give, and what a session keeps of it."""

from typing import Any, NotRequired, TypedDict

from multimon_core.compute.stats import Rate
from multimon_core.store.sessions import Key

# `with` is a keyword, so no class can have it as a field.
Contrast = TypedDict("Contrast", {"with": Rate, "without": Rate})
_Companions = TypedDict("_Companions", {"with": "list[Companion]"})


class Evidence(Contrast):
    """How often an error is made in the images with a feature, and in those without it."""

    text_error: str
    visual_feature: str
    rate_with: float | None
    rate_without: float | None
    n: int
    held_out: Contrast
    p_value: float
    kind: str
    checked_by: str
    feature_by: str
    # The names of a few images that show it.
    evidence: list[str]
    # The ids of images to ask about: `with` the feature, `without` it, and where the claimed thing is `there`.
    _probes: dict[str, list[int]]
    # A digest of the images and captions that were audited.
    _data: str


class AuditCounts(TypedDict):
    images: int
    captions: int
    skipped: int
    claims: int
    unchecked: int
    tested: int
    # Captions that are no answer, or whose image cannot be read. An audit of an earlier release has no count.
    left_out: NotRequired[int]
    # Why an audit that has found nothing does not clear its captions, if too many were left out.
    reason: NotRequired[str]


class Audited(AuditCounts):
    findings: list[dict[str, Any]]
    broken: list[dict[str, str]]
    # Doubted claims on which the vision-language model gave no answer.
    unanswered: NotRequired[int]


class LastAudit(AuditCounts):
    # The fields of `AuditArgs`.
    arguments: dict[str, Any]
    settings: dict[str, str]


class Companion(Rate):
    """How often an object is made up in the images that hold this other one."""

    name: str
    rate_without: float | None


class MadeUpObject(Rate, _Companions):
    name: str
    captions: int


class Chair(TypedDict):
    chair_i: float | None
    chair_s: float | None
    # Why both are null, if they are.
    reason: NotRequired[str]
    captions: int
    # Captions that are no answer, or whose image cannot be read. They are in no figure.
    left_out: NotRequired[int]
    by_mention: Rate
    by_caption: Rate
    objects: list[MadeUpObject]
    checked_by: str
    # Only in the session's copy.
    table: NotRequired[str]


class Written(TypedDict):
    captions: int
    skipped: int
    # Images for which the model gave no whole caption. They are not in the table.
    unanswered: NotRequired[int]
    out: str


LAST_AUDIT = Key[LastAudit]("audit")
LAST_CHAIR = Key[Chair]("chair")
