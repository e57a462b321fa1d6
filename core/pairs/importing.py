"""Scoring pairs that were written elsewhere: a table, an export, one typed in the app, or the known kinds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from multimon_core.data import KNOWN_KINDS
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categorizing.categorize import categories_json
from multimon_core.pairs.curation import MAX_NAME
from multimon_core.pairs.pair_files import PairRow, read_pairs
from multimon_core.pairs.queries import TOOL, get_pairs, save_pairs
from multimon_core.pairs.scoring import priority, score_texts
from multimon_core.pairs.session_models import adopt_models
from multimon_core.readers.tables import checked_text
from multimon_core.store.findings import CONTROL, FOUND, OTHER, PROBE, add_finding, list_findings, standing_finding
from multimon_core.store.history import action
from multimon_core.store.labels import ANALYST, LABELS

_STEP = 64


def score_table(work: Work, table: str, encoding: str = "utf-8") -> dict[str, Any]:
    return score_rows(work, read_pairs(Path(table), encoding))


def score_typed(work: Work, pairs: Sequence[Sequence[str]], category: str = "") -> dict[str, Any]:
    if not pairs or not all(
        len(pair) == 2 and all(checked_text(text, "A pair").strip() for text in pair) for pair in pairs
    ):
        raise InputError("A pair needs two texts.")
    return score_rows(work, [PairRow(first, second, category) for first, second in pairs])


def probe_gaps(work: Work) -> dict[str, Any]:
    """Measure the known kinds of failure that captions rarely hold, so that no scrape finds them."""
    description = "A known kind of failure, probed with model-written pairs. It was not discovered from the corpus."
    rows = [PairRow(row.text_a, row.text_b, f"{row.category} (probe)", description) for row in read_pairs(KNOWN_KINDS)]
    result = score_rows(work, rows, source="probe")
    return result | {"categories": [category for category in categories_json(work) if not category["discovered"]]}


def score_rows(work: Work, rows: Sequence[PairRow], source: str = "imported") -> dict[str, Any]:
    work.progress.update("loading models")
    adopt_models(work)
    ids: list[int] = []
    for start in range(0, len(rows), _STEP):
        work.progress.update("scoring", start, len(rows))
        step = rows[start : start + _STEP]
        pairs = score_texts(work, [(row.text_a, row.text_b) for row in step])
        with work.session.change():
            for pair, row in zip(pairs, step, strict=True):
                pair.source, pair.steer, pair.priority = source, row.steer or None, priority(pair, pair.is_failure)
                pair.category_id = _category_id(work, row, PROBE if source == "probe" else FOUND)
            ids += save_pairs(work.session, pairs)
    _restore_labels(work, ids, rows)
    return {"pairs": [pair.as_json() for pair in get_pairs(work.session, ids)]}


def _category_id(work: Work, row: PairRow, kind: str) -> int | None:
    name = " ".join(row.category.split())[:MAX_NAME]
    if not name:
        return None
    if name.casefold() in (OTHER, CONTROL):
        return standing_finding(work.session, TOOL, OTHER)
    for finding in list_findings(work.session, TOOL):
        if finding.name.casefold() == name.casefold():
            return finding.id
    return add_finding(
        work.session, TOOL, name, row.category_description, "multimon" if kind == PROBE else "import", kind
    )


def _restore_labels(work: Work, ids: list[int], rows: Sequence[PairRow]) -> None:
    """A label or note that the session already has stands."""
    if foreign := {row.label for row in rows if row.label and row.label.lower() not in LABELS}:
        work.progress.note(f"Labels such as {min(foreign)!r} were ignored: a label is one of {', '.join(LABELS)}.")
    annotated = [
        (pair, row)
        for pair, row in zip(get_pairs(work.session, ids), rows, strict=True)
        if row.label.lower() in LABELS or row.note
    ]
    if not annotated:
        return
    with action(work.session, "import labels") as change:
        for pair, row in annotated:
            if row.label.lower() in LABELS and not pair.label:
                change.set("label", [pair.id], row.label.lower(), row.labelled_by or ANALYST)
            if row.note and not pair.note:
                change.set("note", [pair.id], row.note)
