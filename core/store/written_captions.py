"""What a session knows of captions that a model wrote, so that every result can say so."""

from typing import TypedDict, cast

from multimon_core.store.sessions import Session

_RECORD = "written captions"


class WrittenCaptions(TypedDict):
    model: str
    revision: str
    # The photos' folder, and the table that holds their captions.
    source: str
    table: str
    captions: int
    # Photos that cannot be read, or that the model gave no whole answer for.
    left_out: int
    caveat: str


def every_written(session: Session) -> list[WrittenCaptions]:
    return cast(list[WrittenCaptions], session.recorded(_RECORD))


def written_captions(session: Session, table: str) -> WrittenCaptions | None:
    """How this table's captions were written, if a model wrote them."""
    return next((one for one in every_written(session) if one["table"] == table), None)


def record_written(session: Session, written: WrittenCaptions) -> None:
    session.record(_RECORD, **written)
