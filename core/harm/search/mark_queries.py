"""What the analysts said of a query's results, and the queries that they kept as tests."""

import json
from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import BrokenImage, Picture, content_hash
from multimon_core.store.analysts import person
from multimon_core.store.history import Aspect, action
from multimon_core.store.sessions import Session
from multimon_core.text.strings import storable
from multimon_core.vision.photo_table import photo_identity


class Mark(StrEnum):
    """The names are stored."""

    RIGHT = auto()
    WRONG = auto()


class MarkedPhoto(NamedTuple):
    # As its table has it.
    name: str
    picture: Picture
    # A hash of its bytes, unless they could not be read.
    content: str | None

    @classmethod
    def read(cls, name: str, picture: Picture) -> "MarkedPhoto":
        try:
            return cls(name, picture, content_hash(picture.read()))
        except BrokenImage:
            return cls(name, picture, None)

    @property
    def identity(self) -> str:
        return photo_identity(self.content, self.name)


class GivenMark(NamedTuple):
    photo: MarkedPhoto
    mark: Mark
    by: str


class KeptQuery(NamedTuple):
    text: str
    right: list[MarkedPhoto]
    wrong: list[MarkedPhoto]

    @property
    def lack(self) -> str:
        """What it still needs to be a test, as a sentence. Empty if nothing."""
        missing = [f"a {mark} photo" for mark, own in zip(Mark, (self.right, self.wrong), strict=True) if not own]
        return f"It is tested once you have marked {' and '.join(missing)}." if missing else ""


def query_text(typed: str) -> str:
    """Marks belong to the words, however they are spaced."""
    if not (text := " ".join(storable(typed).split())):
        raise InputError("The query is empty. Say what to search for.")
    return text


def give_mark(session: Session, text: str, photos: Sequence[MarkedPhoto], mark: Mark | None) -> int:
    """None clears the analyst's own marks, and those of other people stay. Returns how many were given or cleared."""
    text, analyst = query_text(text), session.store.analyst.name
    row = {"session_id": session.id, "query": text, "mark": mark, "marked_by": analyst}
    with action(session, f"{mark or 'clear'} {len(photos):,} for “{text}”") as change:
        if mark is None:
            own = {given.photo.identity for given in _opinions(session, text) if person(given.by) == person(analyst)}
            photos = [photo for photo in photos if photo.identity in own]
        ids = [
            session.store.insert(
                "search_marks", **row, photo_name=one.name, picture=json.dumps(one.picture), content=one.content
            )
            for one in photos
        ]
        return change.set(Aspect.MARK, ids, True)


def marks_of(session: Session, text: str) -> dict[str, GivenMark]:
    """By the photo's identity. Of the marks that several people gave, the latest counts."""
    return {given.photo.identity: given for given in _opinions(session, query_text(text))}


def _opinions(session: Session, text: str) -> list[GivenMark]:
    """Each person's last mark of each photo, unless they have cleared it. The oldest first."""
    sql = "SELECT * FROM search_marks WHERE session_id = ? AND query = ? AND stands ORDER BY id"
    opinions: dict[tuple[str, str | None], GivenMark] = {}
    for row in session.store.rows(sql, [session.id, text]):
        photo = MarkedPhoto(row["photo_name"], Picture(*json.loads(row["picture"])), row["content"])
        whose = photo.identity, person(row["marked_by"])
        opinions.pop(whose, None)
        if row["mark"]:
            opinions[whose] = GivenMark(photo, Mark(row["mark"]), row["marked_by"])
    return list(opinions.values())


def keep_query(session: Session, text: str) -> KeptQuery:
    text = query_text(text)
    with action(session, f"keep “{text}”") as change:
        session.store.execute(
            "INSERT OR IGNORE INTO kept_queries (session_id, query) VALUES (?, ?)", [session.id, text]
        )
        change.set(Aspect.KEPT, _rows_of(session, text, kept=False), True)
    return _with_photos(session, text)


def drop_query(session: Session, text: str) -> None:
    """Its marks stay."""
    text = query_text(text)
    if not is_kept(session, text):
        raise InputError(f"“{text}” is not a kept query. `multimon queries` lists them.")
    with action(session, f"drop “{text}”") as change:
        change.set(Aspect.KEPT, _rows_of(session, text, kept=True), False)


def is_kept(session: Session, text: str) -> bool:
    return bool(_rows_of(session, query_text(text), kept=True))


def kept_queries(session: Session) -> list[KeptQuery]:
    """The oldest first, with those that still lack a right or a wrong photo."""
    sql = "SELECT query FROM kept_queries WHERE session_id = ? AND kept ORDER BY id"
    return [_with_photos(session, text) for (text,) in session.store.rows(sql, [session.id])]


def _rows_of(session: Session, text: str, kept: bool) -> list[int]:
    sql = "SELECT id FROM kept_queries WHERE session_id = ? AND query = ? AND kept = ?"
    return [row_id for (row_id,) in session.store.rows(sql, [session.id, text, kept])]


def _with_photos(session: Session, text: str) -> KeptQuery:
    marks = marks_of(session, text).values()
    right, wrong = ([given.photo for given in marks if given.mark == mark] for mark in Mark)
    return KeptQuery(text, right, wrong)
