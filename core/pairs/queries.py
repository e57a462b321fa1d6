"""The cases of the Pairs tool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from multimon_core.compute.stats import paraphrase_percentile
from multimon_core.store.cases import in_order
from multimon_core.store.findings import CONTROL, TRIAL_SOURCES
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

TOOL = "pairs"
SOURCES = ("scraped", "llm", "edits", "imported", "probe", "images")
# The source of a pair of images. Its texts are their names.
IMAGES = "images"
# Why a case is left out of the usual view. A labelled case is always shown.
SHOWN, MISS, FOLDED = 0, 1, 2


@dataclass
class Pair:
    text_a: str
    text_b: str
    similarity: float
    different: float
    is_failure: bool
    family: str
    flags: tuple[str, ...] = ()
    source: str = "imported"
    steer: str | None = None
    on_domain: float | None = None
    matters: bool | None = None
    edit: str | None = None
    priority: float = 0.0
    category_id: int | None = None
    job_id: int | None = None
    # The rest is filled in by the store.
    id: int = 0
    category: str | None = None
    category_kind: str | None = None
    pinned: bool = False
    hidden: int = SHOWN
    label: str | None = None
    labelled_by: str | None = None
    guess: str | None = None
    note: str | None = None
    percentile: float | None = None
    folded: int = 0

    @property
    def texts(self) -> tuple[str, str]:
        return self.text_a, self.text_b

    @property
    def is_control(self) -> bool:
        return self.category_kind == CONTROL

    def as_json(self) -> dict[str, Any]:
        return {name: list(self.flags) if name == "flags" else getattr(self, name) for name in JSON_FIELDS}


# For `select_pairs`: what the usual view lists.
USUALLY_SHOWN = f"(label IS NOT NULL OR hidden = {SHOWN} AND f.kind IS NOT '{CONTROL}')"
JSON_FIELDS = (
    *("id", "text_a", "text_b", "similarity", "different", "is_failure", "category", "source", "steer", "label"),
    *("labelled_by", "category_id", "flags", "percentile", "on_domain", "matters", "guess", "note"),
)
_SELECT = """
    SELECT c.id, text_a, text_b, score AS similarity, different, is_failure, family, flags, source, steer, on_domain,
           matters, edit, priority, finding_id AS category_id, f.name AS category, f.kind AS category_kind, c.pinned,
           hidden, label, labelled_by, guess, note, job_id,
           (SELECT count(*) FROM cases t INDEXED BY cases_by_family
            WHERE t.session_id = c.session_id AND t.family = c.family AND t.hidden = 2 AND t.id != c.id) AS folded
    FROM cases c CROSS JOIN pairs p ON case_id = c.id LEFT JOIN findings f ON f.id = finding_id"""


def save_pairs(session: Session, pairs: Sequence[Pair]) -> list[int]:
    """Store each pair once, and give its id. One that is there already keeps its label, source and category."""
    store, ids = session.store, []
    with session.change():
        for pair in pairs:
            key = digest(*pair.texts)
            case_id = store.value(
                "SELECT id FROM cases WHERE session_id = ? AND tool = ? AND key = ?", [session.id, TOOL, key]
            )
            if case_id is None:
                case_id = _insert(session, key, pair)
            ids.append(case_id)
    return ids


def _insert(session: Session, key: str, pair: Pair) -> int:
    hidden = SHOWN
    if pair.source in TRIAL_SOURCES and not pair.is_failure:
        hidden = MISS
    elif any(twin.hidden == SHOWN or twin.label for twin in family_of(session, pair.family)):
        hidden = FOLDED
    case_id = session.store.insert(
        "cases", session_id=session.id, tool=TOOL, key=key, family=pair.family, source=pair.source, steer=pair.steer,
        score=pair.similarity, is_failure=pair.is_failure, hidden=hidden, priority=pair.priority,
        finding_id=pair.category_id, job_id=pair.job_id,
    )  # fmt: skip
    session.store.insert(
        "pairs", case_id=case_id, text_a=pair.text_a, text_b=pair.text_b, different=pair.different,
        on_domain=pair.on_domain, matters=pair.matters, flags=" ".join(pair.flags), edit=pair.edit,
    )  # fmt: skip
    return case_id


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


def save_guesses(session: Session, guesses: Sequence[tuple[int, float, str | None]]) -> None:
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


def select_pairs(
    session: Session,
    where: str = "1",
    parameters: Sequence[Any] = (),
    tail: str = "ORDER BY c.id",
    images: bool = False,
) -> Iterator[Pair]:
    """`where` and `tail` are SQL over cases `c`, pairs `p` and findings `f`; values go in `parameters`.

    Pairs of images are left out unless they are asked for.
    """
    where = where if images else f"+source != '{IMAGES}' AND ({where})"
    return _read(session, f"c.session_id = ? AND c.tool = ? AND ({where}) {tail}", [session.id, TOOL, *parameters])


def get_pairs(session: Session, ids: Sequence[int]) -> list[Pair]:
    return in_order(_read, session, ids)


def family_of(session: Session, family: str) -> list[Pair]:
    """A pair's near-duplicates, and itself."""
    sql = "SELECT id FROM cases WHERE session_id = ? AND family = ? LIMIT 100"
    ids = [row[0] for row in session.store.rows(sql, [session.id, family])]
    return get_pairs(session, ids) if ids else []


def folded_twins(session: Session, pair: Pair) -> list[Pair]:
    twins = family_of(session, pair.family) if pair.folded else []
    return [twin for twin in twins if twin.hidden == FOLDED and twin.id != pair.id]


def has_pairs(session: Session) -> bool:
    """Pairs of texts."""
    sql = "SELECT 1 FROM tallies WHERE session_id = ? AND tool = ? AND source != ? AND n > 0 LIMIT 1"
    return bool(session.store.value(sql, [session.id, TOOL, IMAGES]))


def reapply_thresholds(session: Session, min_similarity: float, min_different: float) -> None:
    """Decide `is_failure` again from the stored scores."""
    fails = "(score >= :similarity AND (SELECT different FROM pairs WHERE case_id = id) > :different)"
    with session.change():
        session.store.execute(
            f"""UPDATE cases SET is_failure = {fails},
                    hidden = CASE WHEN source IN {TRIAL_SOURCES} THEN {MISS} * (NOT {fails}) ELSE hidden END
                WHERE session_id = :session AND tool = :tool AND source != '{IMAGES}' AND is_failure != {fails}""",
            {"similarity": min_similarity, "different": min_different, "session": session.id, "tool": TOOL},
        )


def _read(session: Session, where: str, parameters: Sequence[Any]) -> Iterator[Pair]:
    paraphrases = session.get("calibration", {}).get("cosines")
    for row in session.store.execute(f"{_SELECT} WHERE {where}", parameters):
        pair = Pair(**row)
        pair.flags = tuple(row["flags"].split())
        pair.is_failure, pair.pinned = bool(pair.is_failure), bool(pair.pinned)
        pair.matters = None if pair.matters is None else bool(pair.matters)
        if paraphrases and pair.source != IMAGES:
            pair.percentile = paraphrase_percentile(paraphrases, pair.texts, pair.similarity)
        yield pair


def images_of_pair(store: Store, case_id: int) -> list[StoredImage]:
    """None for a pair of texts."""
    ids = store.rows("SELECT image_a, image_b FROM image_pairs WHERE case_id = ?", [case_id])
    return get_images(store, ids[0]) if ids else []
