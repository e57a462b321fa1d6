"""Scoring pairs that were written elsewhere: a table, an export, one typed in the app, or the known kinds."""

import os
from collections.abc import Sequence
from pathlib import Path

from multimon_core.data import KNOWN_KINDS
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, categories_json, list_categories, standing_category
from multimon_core.pairs.jobs import ScoreTypedArgs
from multimon_core.pairs.labelling.curation import MAX_NAME
from multimon_core.pairs.pair import LABELS, NAME, Origin, Pair, PairSource
from multimon_core.pairs.queries import get_pairs, has_pairs, save_pairs
from multimon_core.pairs.results import PairsResult
from multimon_core.pairs.scoring.pair_files import PairRow, read_pairs
from multimon_core.pairs.scoring.scores import adopt_models, priority, score_texts
from multimon_core.readers.cells import checked_text
from multimon_core.readers.image_files import picture_at
from multimon_core.store.analysts import ANALYST
from multimon_core.store.findings import add_finding
from multimon_core.store.history import Aspect, action
from multimon_core.text.languages import ENGLISH, language_name

_STEP = 64


def score_typed(work: Work, args: ScoreTypedArgs) -> PairsResult:
    pairs = args.pairs
    if not all(len(pair) == 2 and all(checked_text(text, "A pair").strip() for text in pair) for pair in pairs):
        raise InputError("A pair needs two texts.")
    return score_rows(work, [PairRow(first, second, args.category) for first, second in pairs])


def probe_gaps(work: Work) -> PairsResult:
    """Measure the known kinds of failure that captions rarely hold, so that no scrape finds them."""
    if (language := work.language.code) != ENGLISH:
        raise InputError(
            f"The probes of known kinds are English pairs, and this session is in {language_name(language)}.\n"
            "Probe them in another --session, or `multimon score` a table of your own pairs."
        )
    description = "A known kind of failure, probed with model-written pairs. It was not discovered from the corpus."
    rows = [PairRow(row.text_a, row.text_b, f"{row.category} (probe)", description) for row in read_pairs(KNOWN_KINDS)]
    result = score_rows(work, rows, PairSource.PROBE)
    result["categories"] = [category for category in categories_json(work.session) if not category["discovered"]]
    return result


def score_rows(work: Work, rows: Sequence[PairRow], source: PairSource = PairSource.IMPORTED) -> PairsResult:
    # A typed pair is too short to overrule the session's language.
    if len(rows) > 1 or not has_pairs(work.session):
        work.language.read([text for row in rows for text in (row.text_a, row.text_b)])
    work.progress.update("loading models")
    adopt_models(work)
    ids: list[int] = []
    for start in range(0, len(rows), _STEP):
        work.progress.update("scoring", start, len(rows))
        step = rows[start : start + _STEP]
        pairs = score_texts(work, [(row.text_a, row.text_b) for row in step])
        with work.session.change():
            for pair, row in zip(pairs, step, strict=True):
                pair.source, pair.steer = source, row.steer or None
                _add_photos(pair, row)
                pair.priority = priority(pair, pair.collides and pair.differs)
                pair.finding_id = _category_id(
                    work, row, CategoryKind.PROBE if source == PairSource.PROBE else CategoryKind.FOUND
                )
            ids += save_pairs(work.session, pairs)
    _restore_labels(work, ids, rows)
    return {"pairs": [pair.as_json() for pair in get_pairs(work.session, ids)], "language": work.language.code}


def _add_photos(pair: Pair, row: PairRow) -> None:
    """An export has whole paths. A bare name would say nothing about where its photo is."""
    first, second = (
        Origin({}, picture_at(name, Path())) if os.path.isabs(name) else None for name in (row.image_a, row.image_b)
    )
    pair.set_origins(first, second)


def _category_id(work: Work, row: PairRow, kind: CategoryKind) -> int | None:
    name = " ".join(row.category.split())[:MAX_NAME]
    if not name:
        return None
    if name.casefold() in (CategoryKind.OTHER, CategoryKind.CONTROL):
        return standing_category(work.session, CategoryKind.OTHER)
    for finding in list_categories(work.session):
        if finding.name.casefold() == name.casefold():
            return finding.id
    return add_finding(
        work.session, NAME, name, row.category_description, "multimon" if kind == CategoryKind.PROBE else "import", kind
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
    with action(work.session, "import labels", shared=True) as change:
        for pair, row in annotated:
            if row.label.lower() in LABELS and not pair.label:
                change.label([pair.id], row.label.lower(), row.labelled_by or ANALYST)
            if row.note and not pair.note:
                change.set(Aspect.NOTE, [pair.id], row.note)
