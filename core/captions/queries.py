"""The cases of the Captions tool, and all of its SQL. A case is a sentence that says what its image does not show."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from multimon_core.captions.results import LAST_AUDIT, LastAudit
from multimon_core.errors import InputError
from multimon_core.readers.cells import checked_text
from multimon_core.store.cases import VISIBLE, Case, CaseTable, Label, case_fields
from multimon_core.store.filters import FilterChoice, Filters
from multimon_core.store.findings import FindingVerdict
from multimon_core.store.history import Aspect, action
from multimon_core.store.images import StoredImage, image_of
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest
from multimon_core.text.words import Span


class SentenceSource(StrEnum):
    """Whether the image has the finding's visual feature."""

    WITH = "with"
    WITHOUT = "without"


@dataclass(kw_only=True)
class CaptionError(Case):
    image: StoredImage
    # What the table calls the image.
    image_name: str
    caption: str
    sentence: Span
    claim: Span
    checked_by: str
    # How well the image matches the claim, in standard deviations above the set's usual image.
    alignment: float
    has_feature: bool
    finding: str = ""
    verdict: str | None = None
    # The kind of claim, as its finding has it.
    kind: str = ""
    # The analyst's own wording of the sentence. An empty one removes it.
    correction: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "image": self.image.picture.name,
            "caption": self.caption,
            "sentence": self.caption[slice(*self.sentence)],
            "claim": self.caption[slice(*self.claim)],
            **self.json_fields("has_feature", "finding_id", "finding", "verdict", "alignment", "checked_by"),
            **self.json_fields("label", "labelled_by", "note", "correction"),
        }


def _parse(session: Session, rows: sqlite3.Cursor) -> Iterator[CaptionError]:
    for row in rows:
        sentence, claim = json.loads(row["places"])
        yield CaptionError(
            **case_fields(row),
            **{name: row[name] for name in ("image_name", "caption", "checked_by", "finding", "verdict")},
            kind=row["claim_kind"],
            correction=row["correction"],
            image=image_of(row),
            sentence=tuple(sentence),
            claim=tuple(claim),
            alignment=row["score"],
            has_feature=row["source"] == SentenceSource.WITH,
        )


CASES = CaseTable(
    "captions",
    "caption_errors",
    _parse,
    more_columns="""f.name AS finding, verdict, json_extract(evidence, '$.kind') AS claim_kind,
                    path, member, start, size, content""",
    joins="JOIN images i ON i.id = image_id JOIN findings f ON f.id = finding_id AND NOT retired",
    images_in_use="""SELECT image_id FROM caption_errors
                     UNION SELECT atom FROM findings, json_tree(evidence, '$._probes') WHERE atom IS NOT NULL""",
)
FILTERS = Filters(
    searched="caption || char(10) || image_name",
    own_columns=("caption",),
    syntax="words  label:none  finding:3  source:without  alignment>1  sort:alignment",
    sorts={"alignment": "score DESC, c.id", "newest": "c.id DESC"},
    measures={"alignment": "score"},
    choices={"source": FilterChoice("source = ?", SentenceSource)},
)


def last_audit(session: Session) -> LastAudit:
    if not (audit := session.get(LAST_AUDIT)):
        raise InputError("No captions have been audited. Run `multimon captions audit TABLE`, or Ctrl+N in the tab.")
    return audit


def save_errors(session: Session, finding_id: int, errors: Sequence[CaptionError]) -> None:
    """These become the finding's cases, in this order. One that is no longer flagged stays only if it is labelled."""
    store = session.store
    with session.change():
        known = dict(map(tuple, store.rows("SELECT family, id FROM cases WHERE finding_id = ?", [finding_id])))
        store.execute("UPDATE cases SET is_failure = 0, hidden = 1 WHERE finding_id = ?", [finding_id])
        finding_key, rank = store.rows("SELECT key, rank FROM findings WHERE id = ?", [finding_id])[0]
        for position, error in enumerate(errors):
            family = digest(error.image.content, error.image_name, error.caption, error.sentence)
            source = SentenceSource.WITH if error.has_feature else SentenceSource.WITHOUT
            own = {"image_id": error.image.id, "places": json.dumps([error.sentence, error.claim])}
            own |= error.json_fields("image_name", "caption", "checked_by")
            if family in known:
                sql = "UPDATE caption_errors SET image_id = ?, places = ?, checked_by = ? WHERE case_id = ?"
                store.execute(sql, [error.image.id, own["places"], error.checked_by, known[family]])
            else:
                key = digest(finding_key, family)
                known[family] = CASES.insert(session, own, key=key, source=source, family=family, finding_id=finding_id)
            store.execute(
                "UPDATE cases SET source = ?, score = ?, priority = ?, is_failure = 1, hidden = 0 WHERE id = ?",
                [source, error.alignment, -rank - position / len(errors), known[family]],
            )


def correct_sentence(session: Session, case_id: int, sentence: str | None) -> int:
    """A sentence that needs correcting is false, so this confirms it too. None takes the wording back."""
    if not (found := CASES.get(session, [case_id])):
        raise InputError(f"The session {session.name} has no flagged sentence {case_id}. Check the id and --session.")
    wording = sentence and checked_text(sentence, "The sentence").strip()
    with action(session, "edit a sentence") as change:
        if wording is not None and found[0].label != Label.KEEP:
            change.label([case_id], Label.KEEP, session.store.analyst.name)
        return change.set(Aspect.CORRECTION, [case_id], wording)


def listed_errors(session: Session) -> Iterator[CaptionError]:
    return CASES.select(session, VISIBLE, order="priority DESC")


def errors_of(session: Session, finding_id: int) -> Iterator[CaptionError]:
    return CASES.select(session, f"{VISIBLE} AND f.id = ?", [finding_id], order="priority DESC")


def errors_to_export(session: Session, everything: bool) -> list[CaptionError]:
    """Those that the analyst confirmed, one by one or by their finding; with `everything`, all not rejected."""
    condition, verdict = (
        ("verdict IS NOT ?", FindingVerdict.REJECTED) if everything else ("verdict = ?", FindingVerdict.CONFIRMED)
    )
    where = f"{VISIBLE} AND (label = ? OR (label IS NULL AND {condition}))"
    return list(CASES.select(session, where, [Label.KEEP, verdict], order="priority DESC"))
