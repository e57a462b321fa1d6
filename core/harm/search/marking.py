"""Marking results and listing kept queries by the photos' names, for the command line and scripts."""

from collections.abc import Sequence
from typing import TypedDict

from multimon_core.errors import InputError
from multimon_core.harm.search.mark_queries import KeptQuery, Mark, MarkedPhoto, give_mark
from multimon_core.readers.reading import NamedRole, Reading
from multimon_core.store.sessions import Session
from multimon_core.vision.photo_table import LAST_PHOTOS, PhotoTable, TableFile

CLEAR = "clear"


class KeptQueryJson(TypedDict):
    text: str
    right: list[str]
    wrong: list[str]
    # Whether it has a photo on each side, without which `harm` cannot test it.
    testable: bool


def kept_json(kept: KeptQuery) -> KeptQueryJson:
    right, wrong = ([photo.name for photo in own] for own in (kept.right, kept.wrong))
    return KeptQueryJson(text=kept.text, right=right, wrong=wrong, testable=not kept.lack)


def mark_by_name(session: Session, text: str, mark: str, names: Sequence[str]) -> int:
    """Mark all of these photos of the table that was last searched or, if one is unknown, none. Returns how many."""
    if mark not in (*Mark, CLEAR):
        raise InputError(f"There is no mark {mark}. Use {', '.join(Mark)} or {CLEAR}.")
    if not (last := session.get(LAST_PHOTOS)):
        raise InputError(f"The session {session.name} has searched no photos yet. Run `multimon query TABLE TEXT`.")
    reading = Reading(last["encoding"], tuple(map(NamedRole.parse, last["role"])))
    table = PhotoTable(TableFile(last["table"], last["images"], reading, last["column"]))
    row_of = {name: row for row, name in enumerate(table.names)}
    if unknown := [name for name in names if name not in row_of]:
        raise InputError(f"{last['table']} has no photo {unknown[0]}. Name it as `multimon query` lists it.")
    photos = [MarkedPhoto.read(name, table.photo(row_of[name]).picture) for name in dict.fromkeys(names)]
    return give_mark(session, text, photos, None if mark == CLEAR else Mark(mark))
