"""Storing and reading a test set's search test, and each run's figures on it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from multimon_core.harm.results import HarmRun, SearchFindings
from multimon_core.store.sessions import Session

_OF_THE_RUN = "session_id = :session AND set_key = :set_key AND model = :model AND revision = :revision"


class StoredFindings(NamedTuple):
    # None for all categories together.
    category_id: int | None
    # As the set's document calls it.
    category: str
    findings: SearchFindings


def save_search(session: Session, run: HarmRun, document: str, findings: Iterable[StoredFindings]) -> None:
    values = {"session": session.id, **run}
    with session.change():
        session.store.execute(
            "INSERT OR REPLACE INTO search_sets VALUES (?, ?, ?)", [session.id, run["set_key"], document]
        )
        session.store.execute(f"DELETE FROM search_figures WHERE {_OF_THE_RUN}", values)
        named = session.id, run["set_key"], run["model"], run["revision"]
        session.store.execute_many(
            "INSERT INTO search_figures VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(*named, one.category_id, one.category, json.dumps(one.findings)) for one in findings],
        )


def search_findings(session: Session, run: HarmRun) -> dict[int | None, SearchFindings]:
    """By the category's id, and under None for all together. Empty if the run had no search test."""
    sql = f"SELECT finding_id, figures FROM search_figures WHERE {_OF_THE_RUN}"
    return {id_: json.loads(figures) for id_, figures in session.store.rows(sql, {"session": session.id, **run})}


def search_document(session: Session, run: HarmRun) -> str | None:
    """That of `set_file`, with the categories under their present names."""
    values = {"session": session.id, **run}
    sql = f"SELECT category, (SELECT name FROM findings WHERE id = finding_id) FROM search_figures WHERE {_OF_THE_RUN}"
    if not (names := dict(map(tuple, session.store.rows(sql, values)))):
        return None
    sql = "SELECT document FROM search_sets WHERE session_id = :session AND set_key = :set_key"
    document = json.loads(session.store.value(sql, values))
    for query in document["queries"]:
        query["category"] = names.get(query["category"], query["category"])
    return json.dumps(document)
