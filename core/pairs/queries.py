"""Storing and reading pairs, the outcomes of batches, and the verifier's answers."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from multimon_core.compute.stats import paraphrase_percentile
from multimon_core.errors import InputError
from multimon_core.pairs.categories import CategoryKind, find_category, list_categories
from multimon_core.pairs.pair import NAME, TRIAL_SOURCES, Flag, Hidden, Origin, Pair, PairSource
from multimon_core.pairs.results import CALIBRATION
from multimon_core.pairs.steering.state import BatchOutcome
from multimon_core.store.cases import CaseTable, Label, case_fields
from multimon_core.store.connection import Store
from multimon_core.store.filters import FilterChoice, Filters, Scope
from multimon_core.store.images import StoredImage, get_images
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest
from multimon_core.text.words import pair_length

_NOT_CONTROL = f"f.kind IS NOT '{CategoryKind.CONTROL}'"
_USUALLY_SHOWN = f"(label IS NOT NULL OR hidden = {Hidden.NO} AND {_NOT_CONTROL})"
_BEST, _NEWEST = "priority DESC", "c.id DESC"
_AS_STORED = (
    *("text_a", "text_b", "different", "family", "source", "steer", "on_domain", "edit", "priority", "job_id"),
    *("category", "hidden", "folded", "severity"),
)


def _parse(session: Session, rows: sqlite3.Cursor) -> Iterator[Pair]:
    calibration = session.get(CALIBRATION)
    for row in rows:
        pair = Pair(
            **case_fields(row),
            **{name: row[name] for name in _AS_STORED},
            similarity=row["score"],
            is_failure=bool(row["is_failure"]),
            flags=tuple(row["flags"].split()),
            matters=None if row["matters"] is None else bool(row["matters"]),
            is_control=row["kind"] == CategoryKind.CONTROL,
            pinned=bool(row["pinned"]),
            collides=bool(row["collides"]),
            verified=bool(row["verified"]),
            origin_a=Origin.loads(row["origin_a"]),
            origin_b=Origin.loads(row["origin_b"]),
        )
        if calibration and pair.source != PairSource.IMAGES:
            pair.percentile = paraphrase_percentile(calibration["cosines"], pair_length(pair.texts), pair.similarity)
        yield pair


CASES = CaseTable(
    NAME,
    "pairs",
    _parse,
    more_columns=f"""f.name AS category, f.kind,
        (SELECT count(*) FROM cases twin INDEXED BY cases_by_family WHERE twin.session_id = c.session_id
         AND twin.family = c.family AND twin.hidden = {Hidden.FOLDED} AND twin.id != c.id) AS folded""",
    joins="LEFT JOIN findings f ON f.id = finding_id",
    images_in_use="SELECT image_a FROM image_pairs UNION SELECT image_b FROM image_pairs",
)
get_pairs = CASES.get


def save_pairs(session: Session, pairs: Sequence[Pair]) -> list[int]:
    """Store each pair once, and give its id. One that is there already keeps its label, source and category."""
    with session.change():
        return [CASES.find(session, digest(*pair.texts)) or _insert(session, pair) for pair in pairs]


def _insert(session: Session, pair: Pair) -> int:
    hidden = Hidden.NO
    if pair.source in TRIAL_SOURCES and not (pair.is_failure or (pair.collides and pair.source == PairSource.PROBE)):
        hidden = Hidden.MISS
    elif any(twin.hidden == Hidden.NO or twin.label for twin in family_of(session, pair.family)):
        hidden = Hidden.FOLDED
    own = pair.json_fields("text_a", "text_b", "different", "on_domain", "matters", "edit", "severity")
    own |= {"collides": pair.collides, "verified": pair.verified, **_stored_origins(pair)}
    shared = pair.json_fields("family", "source", "steer", "is_failure", "priority", "finding_id", "job_id")
    own["flags"] = " ".join(pair.flags)
    return CASES.insert(session, own, key=digest(*pair.texts), score=pair.similarity, hidden=hidden, **shared)


def _stored_origins(pair: Pair) -> dict[str, str | None]:
    origins = {"origin_a": pair.origin_a, "origin_b": pair.origin_b}
    return {column: origin.dumps() if origin else None for column, origin in origins.items()}


def save_origins(session: Session, pairs: Sequence[Pair]) -> None:
    """A scrape may find stored pairs again, and only now know their photos."""
    with session.change():
        for pair in (pair for pair in pairs if pair.origin_a or pair.origin_b):
            values = {**_stored_origins(pair), "id": pair.id, "flags": " ".join(pair.flags), "verified": pair.verified}
            session.store.execute(
                """UPDATE pairs SET origin_a = :origin_a, origin_b = :origin_b, flags = :flags, verified = :verified
                   WHERE case_id = :id""",
                values,
            )
            sql = "UPDATE cases SET is_failure = ?1 WHERE id = ?2 AND is_failure != ?1"
            session.store.execute(sql, [pair.is_failure, pair.id])


def rerank(session: Session, ids: Sequence[int], pairs: Sequence[Pair]) -> None:
    """A scrape that finds its pairs again under other steering gives them that steering's order."""
    with session.change():
        for case_id, pair in zip(ids, pairs, strict=True):
            sql = "UPDATE cases SET priority = ?, steer = ? WHERE id = ? AND source = 'scraped'"
            if session.store.execute(sql, [pair.priority, pair.steer, case_id]).rowcount:
                session.store.execute("UPDATE pairs SET on_domain = ? WHERE case_id = ?", [pair.on_domain, case_id])


def save_edits(session: Session, pairs: Sequence[Pair]) -> None:
    with session.store.write():
        session.store.execute_many(
            "UPDATE pairs SET edit = ? WHERE case_id = ?", [(pair.edit, pair.id) for pair in pairs]
        )


def save_severities(session: Session, pairs: Sequence[Pair]) -> None:
    with session.change():
        sql = "UPDATE pairs SET severity = ? WHERE case_id = ?"
        session.store.execute_many(sql, [(pair.severity, pair.id) for pair in pairs])


def save_learned_order(session: Session, guesses: Sequence[tuple[int, float, str | None]]) -> None:
    """Each is a case's id, its new priority, and the label that a model expects."""
    with session.change():
        session.store.execute_many("UPDATE cases SET priority = ?2, guess = ?3 WHERE id = ?1", guesses)


def edit_outcomes(session: Session, most: int = 5000) -> dict[str, tuple[int, int]]:
    """For each edit among the latest cases, how often it went well and badly. Labels outweigh the verifier."""
    rows = session.store.rows(
        """SELECT edit, sum(CASE label WHEN 'keep' THEN 3 WHEN 'reject' THEN 0 ELSE is_failure END),
                  sum(CASE label WHEN 'keep' THEN 0 WHEN 'reject' THEN 5 ELSE NOT is_failure END)
           FROM (SELECT * FROM cases WHERE +session_id = ? AND (+source = 'edits' OR +label IS NOT NULL)
                 ORDER BY id DESC LIMIT ?)
           JOIN pairs ON case_id = id WHERE edit != '' GROUP BY edit""",
        [session.id, most],
    )
    return {edit: (hits, misses) for edit, hits, misses in rows}


def _select(
    session: Session, where: str = "1", values: Sequence[Any] = (), order: str = "c.id", most: int = -1
) -> list[Pair]:
    """Pairs of texts only."""
    return list(CASES.select(session, f"+source != '{PairSource.IMAGES}' AND ({where})", values, order, most))


def text_pairs(session: Session) -> list[Pair]:
    return _select(session)


def pairs_to_export(session: Session, everything: bool) -> Iterator[Pair]:
    """The kept pairs or, with `everything`, all but the unlabelled controls."""
    return CASES.select(session, f"{_NOT_CONTROL} OR label IS NOT NULL" if everything else f"label = '{Label.KEEP}'")


def labelled_as(session: Session, label: Label) -> list[Pair]:
    return _select(session, "label = ?", [label])


def kept_pairs(session: Session) -> list[Pair]:
    return labelled_as(session, Label.KEEP)


def failing_pairs(session: Session, most: int) -> list[Pair]:
    """Kept pairs and unlabelled failures, without the controls. The best come first."""
    where = f"(label = ? OR label IS NULL AND is_failure) AND {_NOT_CONTROL}"
    return _select(session, where, [Label.KEEP], _BEST, most)


def pairs_without_severity(session: Session) -> list[Pair]:
    return _select(session, "severity IS NULL")


def pairs_to_sort(session: Session) -> list[Pair]:
    return _select(session, "coalesce(f.kind, '') NOT IN (?, ?)", [CategoryKind.CONTROL, CategoryKind.PROBE])


def latest_labelled(session: Session, most: int) -> list[Pair]:
    return _select(session, "label IS NOT NULL", order=_NEWEST, most=most)


def best_shown(session: Session, most: int, only_unlabelled: bool = False) -> list[Pair]:
    """The top of the usual view."""
    where = f"label IS NULL AND {_USUALLY_SHOWN}" if only_unlabelled else _USUALLY_SHOWN
    return _select(session, where, order=_BEST, most=most)


def given_pairs(session: Session, most: int) -> list[Pair]:
    """Those that generation did not write."""
    return _select(session, "source IN ('scraped', 'imported', 'probe')", most=most)


def written_by_job(session: Session, job_id: int) -> list[Pair]:
    return _select(session, "job_id = ? AND source IN ('llm', 'edits')", [job_id])


def examples_of(session: Session, category_id: int, most: int) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """A category's latest kept pairs, unlabelled failures, and pairs that the analyst turned down."""

    def latest(where: str) -> list[Pair]:
        return _select(session, f"finding_id = ? AND {where}", [category_id], _NEWEST, most)

    # What was found or given comes first, so that a long run does not feed on its own output alone.
    given = latest("label IS NULL AND (source = 'scraped' OR is_failure AND source IN ('imported', 'probe'))")
    written = latest("label IS NULL AND is_failure AND source = 'llm'")
    return latest("label = 'keep'"), given + written, latest("label IN ('reject', 'off-topic')")


def pairs_in(session: Session, category_id: int, most: int) -> list[Pair]:
    """Those that the analyst has not turned down, the oldest first."""
    return _select(session, "finding_id = ? AND coalesce(label, 'keep') = 'keep'", [category_id], most=most)


def scraped_pairs(session: Session) -> list[Pair]:
    return _select(session, "source = ?", [PairSource.SCRAPED])


def every_pair(session: Session) -> Iterator[Pair]:
    return CASES.select(session)


def ids_in(session: Session, category_id: int) -> list[int]:
    """Of a category's pairs. Its trials stay with it: they were made by its edits."""
    sql = "SELECT id FROM cases WHERE finding_id = ? AND tool = ?"
    return [row[0] for row in session.store.rows(sql, [category_id, NAME])]


def any_is_control(session: Session, ids: Sequence[int]) -> bool:
    sql = """SELECT 1 FROM cases c JOIN findings f ON f.id = finding_id
             WHERE c.id IN (SELECT value FROM json_each(?)) AND kind = ?"""
    return bool(session.store.value(sql, [json.dumps(list(ids)), CategoryKind.CONTROL]))


def family_of(session: Session, family: str) -> list[Pair]:
    """A pair's near-duplicates, and itself."""
    sql = "SELECT id FROM cases WHERE session_id = ? AND family = ? LIMIT 100"
    ids = [row[0] for row in session.store.rows(sql, [session.id, family])]
    return get_pairs(session, ids) if ids else []


def folded_twins(session: Session, pair: Pair) -> list[Pair]:
    twins = family_of(session, pair.family) if pair.folded else []
    return [twin for twin in twins if twin.hidden == Hidden.FOLDED and twin.id != pair.id]


def has_pairs(session: Session) -> bool:
    """Pairs of texts."""
    sql = "SELECT 1 FROM tallies WHERE session_id = ? AND tool = ? AND source != ? AND n > 0 LIMIT 1"
    return bool(session.store.value(sql, [session.id, NAME, PairSource.IMAGES]))


def require_pairs(session: Session) -> None:
    if not has_pairs(session):
        raise InputError(
            f"The session {session.name} has no pairs yet. Run `multimon scrape` or `multimon score` first."
        )


def reapply_thresholds(session: Session, min_similarity: float, min_different: float) -> None:
    """Decide `is_failure` and its two halves again from the stored scores."""
    own = f"session_id = :session AND tool = :tool AND source != '{PairSource.IMAGES}'"
    values = {"similarity": min_similarity, "different": min_different, "session": session.id, "tool": NAME}
    verified = f"(different > :different AND NOT instr(flags, '{Flag.SAME_PHOTO}'))"
    fails = "(collides AND verified)"
    listed = f"(collides AND (verified OR source = '{PairSource.PROBE}'))"
    with session.change():
        session.store.execute(
            f"""UPDATE pairs SET collides = score >= :similarity, verified = {verified} FROM cases
                WHERE id = case_id AND {own}
                AND (collides != (score >= :similarity) OR verified != {verified})""",
            values,
        )
        session.store.execute(
            f"""UPDATE cases SET is_failure = {fails},
                    hidden = CASE WHEN source NOT IN {tuple(map(str, TRIAL_SOURCES))} THEN hidden
                                  WHEN {listed} THEN {Hidden.NO} ELSE {Hidden.MISS} END
                FROM pairs WHERE id = case_id AND {own}
                AND (is_failure != {fails} OR source = '{PairSource.PROBE}' AND (hidden = {Hidden.MISS}) = {listed})""",
            values,
        )


def save_image_pair(session: Session, pair: Pair, first: StoredImage, second: StoredImage) -> int:
    with session.change():
        (case_id,) = save_pairs(session, [pair])
        session.store.execute("INSERT OR IGNORE INTO image_pairs VALUES (?, ?, ?)", [case_id, first.id, second.id])
    return case_id


def images_of_pair(session: Session, case_id: int) -> list[StoredImage]:
    """None for a pair of texts."""
    ids = session.store.rows("SELECT image_a, image_b FROM image_pairs WHERE case_id = ?", [case_id])
    return get_images(session.store, ids[0]) if ids else []


def unsorted_image_pairs(session: Session) -> list[Pair]:
    return list(CASES.select(session, "source = ? AND finding_id IS NULL", [PairSource.IMAGES]))


def file_unsorted(session: Session, case_id: int, category_id: int) -> None:
    """Unless the analyst has filed it meanwhile."""
    with session.change():
        sql = "UPDATE cases SET finding_id = ? WHERE id = ? AND finding_id IS NULL"
        session.store.execute(sql, [category_id, case_id])


def save_batch(session: Session, outcome: BatchOutcome) -> None:
    with session.change():
        session.store.insert("batches", session_id=session.id, **outcome._asdict())


def recent_batches(session: Session, most: int) -> list[BatchOutcome]:
    """The latest last."""
    sql = "SELECT steer, tried, failures, on_domain FROM batches WHERE session_id = ? ORDER BY id DESC LIMIT ?"
    return [BatchOutcome(*row) for row in reversed(session.store.rows(sql, [session.id, most]))]


def known_verdicts(store: Store, keys: Sequence[str]) -> dict[str, float]:
    """The verifier's answers are kept, so that no pair is put to it twice."""
    rows = store.rows("SELECT * FROM verdicts WHERE key IN (SELECT value FROM json_each(?))", [json.dumps(list(keys))])
    return {row["key"]: row["contradiction"] for row in rows}


def save_verdicts(store: Store, verdicts: Mapping[str, float]) -> None:
    with store.write():
        store.execute_many("INSERT OR IGNORE INTO verdicts VALUES (?, ?)", verdicts.items())


def _scope(session: Session, tool: str, wanted: list[int]) -> Scope:
    """Unlabelled controls are listed only when their category is asked for, and then all of them."""
    controls = [category.id for category in list_categories(session) if category.kind == CategoryKind.CONTROL]
    # Sorted by priority, the covering index is the fast way in. The plus keeps the planner off the others.
    chosen = [f"+finding_id = {category_id}" for category_id in wanted]
    usual = [f"(finding_id IS NOT {category_id} OR label IS NOT NULL)" for category_id in controls]
    return Scope(" AND ".join(chosen or usual) or "1", whole=bool(set(controls) & set(wanted)))


FILTERS = Filters(
    searched="text_a || char(10) || text_b",
    own_columns=("text_a", "different", "on_domain", "flags", "severity", "verified"),
    syntax='words  label:none  source:llm  category:colour  steer:"night"  severity>0.8  guess:keep  flag:truncated  '
    "show:all  sort:newest",
    sorts={
        "severity": "severity DESC, c.id",
        "cosine": "score DESC, c.id",
        "different": "different DESC, c.id",
        "on-domain": "on_domain DESC, c.id",
        "newest": "c.id DESC",
    },
    shows={
        "failures": "is_failure",
        "misses": "NOT is_failure",
        "unjudged": "(NOT verified AND label IS NULL AND source != 'probe')",
    },
    measures={
        "severity": "severity",
        "cosine": "score",
        "cos": "score",
        "different": "different",
        "on-domain": "on_domain",
    },
    choices={"source": FilterChoice("source = ?", PairSource), "flag": FilterChoice("instr(flags, ?)", Flag)},
    texts={"steer": "steer"},
    finding="category",
    finding_id=lambda session, _, name: find_category(session, name).id,
    scope=_scope,
)
