"""The cases of the Captions tool: a sentence that says what its image does not show."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.cases import in_order
from multimon_core.store.images import StoredImage, picture_of
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest
from multimon_core.text.words import Span

TOOL = "captions"
# Whether the image has the finding's visual feature.
WITH, WITHOUT = SOURCES = ("with", "without")
_SELECT = """
    SELECT c.id, finding_id, f.name, f.verdict, source, score, label, labelled_by, note, e.*, i.*
    FROM cases c CROSS JOIN caption_errors e ON case_id = c.id JOIN images i ON i.id = image_id
    JOIN findings f ON f.id = finding_id AND NOT retired"""


@dataclass(frozen=True)
class CaptionError:
    image: StoredImage
    # What the table calls the image.
    image_name: str
    caption: str
    sentence: Span
    claim: Span
    checked_by: str
    # How well the image matches the claim, in standard deviations above the set's usual image.
    alignment: float
    source: str
    id: int = 0
    finding_id: int = 0
    finding: str = ""
    verdict: str | None = None
    label: str | None = None
    labelled_by: str | None = None
    note: str | None = None
    guess: None = None

    def as_json(self) -> dict[str, Any]:
        names = ("finding_id", "finding", "verdict", "alignment", "checked_by", "label", "labelled_by", "note")
        return {
            "id": self.id,
            "image": self.image.picture.name,
            "caption": self.caption,
            "sentence": self.caption[slice(*self.sentence)],
            "claim": self.caption[slice(*self.claim)],
            "has_feature": self.source == WITH,
        } | {name: getattr(self, name) for name in names}


def last_audit(session: Session) -> dict[str, Any]:
    """Its `arguments`, and its counts."""
    if not (audit := session.get("audit")):
        raise InputError("No captions have been audited. Run `multimon captions audit TABLE`, or Ctrl+N in the tab.")
    return audit


def save_errors(session: Session, finding_id: int, errors: Sequence[CaptionError]) -> None:
    """These become the finding's cases, in this order. One that is no longer flagged stays only if it is labelled."""
    store = session.store
    with session.change():
        sql = "SELECT family, id FROM cases WHERE finding_id = ?"
        known = dict(map(tuple, store.rows(sql, [finding_id])))
        store.execute("UPDATE cases SET is_failure = 0, hidden = 1 WHERE finding_id = ?", [finding_id])
        finding_key, rank = store.rows("SELECT key, rank FROM findings WHERE id = ?", [finding_id])[0]
        for position, error in enumerate(errors):
            family = digest(error.image.content, error.image_name, error.caption, error.sentence)
            if family not in known:
                known[family] = store.insert(
                    "cases", session_id=session.id, tool=TOOL, key=digest(finding_key, family), family=family,
                    source=error.source, score=0, is_failure=True, hidden=0, priority=0, finding_id=finding_id,
                )  # fmt: skip
            store.execute(
                "UPDATE cases SET source = ?, score = ?, priority = ?, is_failure = 1, hidden = 0 WHERE id = ?",
                [error.source, error.alignment, -rank - position / len(errors), known[family]],
            )
            places = json.dumps([error.sentence, error.claim])
            store.execute(
                "INSERT OR REPLACE INTO caption_errors VALUES (?, ?, ?, ?, ?, ?)",
                [known[family], error.image.id, error.image_name, error.caption, places, error.checked_by],
            )


def select_errors(session: Session, where: str = "1", parameters: Sequence[Any] = ()) -> Iterator[CaptionError]:
    """`where` is SQL over cases `c` and findings `f`; values go in `parameters`."""
    where = f"c.session_id = ? AND c.tool = ? AND (NOT hidden OR label IS NOT NULL) AND ({where})"
    return _read(session, f"{where} ORDER BY priority DESC", [session.id, TOOL, *parameters])


def get_errors(session: Session, ids: Sequence[int]) -> list[CaptionError]:
    return in_order(_read, session, ids)


def _read(session: Session, where: str, parameters: Sequence[Any]) -> Iterator[CaptionError]:
    for row in session.store.execute(f"{_SELECT} WHERE {where}", parameters):
        sentence, claim = json.loads(row["places"])
        yield CaptionError(
            StoredImage(row["image_id"], picture_of(row), row["content"]), row["image_name"], row["caption"],
            tuple(sentence), tuple(claim), row["checked_by"], row["score"], row["source"],
            *(row[name] for name in ("id", "finding_id", "name", "verdict", "label", "labelled_by", "note")),
        )  # fmt: skip
