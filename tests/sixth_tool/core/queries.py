"""The cases of the Lengths tool, and all of its SQL."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from multimon_core.store.cases import Case, CaseTable, Label, case_fields
from multimon_core.store.filters import Filters
from multimon_core.store.sessions import Session


@dataclass(kw_only=True)
class LongCaption(Case):
    text: str
    words: int

    def as_json(self) -> dict[str, Any]:
        return self.json_fields("id", "text", "words", "label")


def _parse(session: Session, rows: sqlite3.Cursor) -> Iterator[LongCaption]:
    return (LongCaption(**case_fields(row), text=row["text"], words=int(row["score"])) for row in rows)


CASES = CaseTable("lengths", "long_captions", _parse)
FILTERS = Filters(searched="text", own_columns=("text",), syntax="bus  words>20", measures={"words": "score"})


def save_caption(session: Session, finding_id: int, text: str, words: int) -> None:
    with session.change():
        if CASES.find(session, text) is None:
            CASES.insert(
                session, {"text": text}, key=text, source="read", finding_id=finding_id, score=words, priority=words
            )


def long_captions(session: Session, only_kept: bool) -> list[LongCaption]:
    return list(CASES.select(session, "label = ?", [Label.KEEP]) if only_kept else CASES.select(session))
