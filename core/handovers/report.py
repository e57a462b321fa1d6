"""Find, prove and fix in one export: the pairs with their harm and repair, and the page for a team lead."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.english import calls_a_person_an_animal, marks_a_person
from multimon_core.export.documents import render
from multimon_core.export.formats import Rows
from multimon_core.export.manifest import Exported
from multimon_core.harm.checks.history import series
from multimon_core.harm.checks.queries import histories
from multimon_core.harm.figures import is_telling, own_harm
from multimon_core.harm.queries import PhotoCase, surest_errors
from multimon_core.harm.results import WorstQuery
from multimon_core.media.pictures import Picture
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.exports.export import PairsExportArgs, write_pairs
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import pairs_in
from multimon_core.pairs.results import CALIBRATION, COMPARISON
from multimon_core.pairs.scraping.base_rate import base_rate_warning
from multimon_core.repair.queries import names_in_repair
from multimon_core.repair.results import GUARD_NAMES, LAST_REPAIR, METHOD_WORDS
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session
from multimon_core.text.edits import Edit
from multimon_core.text.words import changed_spans
from multimon_core.tool import Only

_HERE = Path(__file__).parent
MOST_PAIRS_IN_REPORT = 5000
_BINS = 20
_WORST, _EXAMPLES, _QUERIES = 5, 3, 2
_MEASURED_CAVEAT = (
    "These pairs show that the encoder places two meanings close together, and the test on photos shows how often that "
    "spoils a search. Whether a model built on it confuses them too has to be tested on that model."
)


def export_pairs(session: Session, args: PairsExportArgs, only: Only) -> Exported:
    harm = own_harm(session)
    facts: dict[str, Any] = {"harm": harm, "repair": session.get(LAST_REPAIR)}
    if harm:
        facts["caveat"] = _MEASURED_CAVEAT
    return write_pairs(session, args, only, facts, _write_report)


def _write_report(path: Path, session: Session, rows: Rows, manifest: dict[str, Any]) -> None:
    """One file with no script and nothing to fetch."""
    calibration = session.get(CALIBRATION)
    paraphrase_cosines = [cosine for _, cosine in calibration["cosines"]] if calibration else []
    remaining = iter(rows)
    listed = list(itertools.islice(remaining, MOST_PAIRS_IN_REPORT))
    cosines = [row["similarity"] for row in itertools.chain(listed, remaining)]
    by_category = defaultdict(list)
    for row in listed:
        pieces = _both_in_pieces(row["text_a"], row["text_b"])
        by_category[row["category"] or "uncategorized"].append({**row, "pieces": pieces})
    for own in by_category.values():
        own.sort(key=lambda row: -(row["severity"] or 0))
    order = [category["name"] for category in manifest["categories"]]
    sections = {name: by_category[name] for name in dict.fromkeys([*order, *by_category]) if name in by_category}
    low = min([0.8, *cosines, *paraphrase_cosines])
    page = render(
        _HERE / "report.html.jinja",
        manifest=manifest,
        by_category=sections,
        total=len(cosines),
        listed=len(listed),
        low=low,
        warning=base_rate_warning(manifest["base_rate"]),
        histograms=_histograms([cosines, paraphrase_cosines], low),
        comparison=session.get(COMPARISON),
        worst=_worst(session, manifest),
        histories=[(history, series(history)) for history in histories(session)],
        guard_names=GUARD_NAMES,
        method_words=METHOD_WORDS,
        fewest_trials=FEWEST_TRIALS,
    )
    path.write_text(page, encoding="utf-8")


def _worst(session: Session, manifest: dict[str, Any]) -> list[dict[str, Any]]:
    """The categories that a team should hear of first: by search, else by caption trials, else by severity."""
    harm, repair, repaired_as = manifest["harm"], manifest["repair"], names_in_repair(session)
    tested = harm["categories"] if harm and not harm["failed_control"] else []
    tested = [
        one for one in tested if one["name"] != CategoryKind.OTHER and (is_telling(one) or is_telling(one["search"]))
    ]
    worst = []
    for one in tested[:_WORST]:
        entry = {"id": one["id"], "name": one["name"], "harm": one, "search": None, "queries": [], "examples": []}
        trials = surest_errors(session, harm, one["id"])
        if is_telling(one["search"]):
            # A trial that the analyst confirmed is better evidence than a pair of photos that nobody has seen.
            trials = [case for case in trials if case.label == Label.KEEP]
            entry["search"] = one["search"]
        entry["examples"] = _examples([(case, case.picture) for case in trials])
        if entry["search"]:
            entry["queries"] = list(
                map(_with_pictures, one["worst"][: min(_QUERIES, _EXAMPLES - len(entry["examples"]))])
            )
        worst.append(entry)
    severe = [one for one in manifest["categories"] if one["severity_n"] and one["name"] != CategoryKind.OTHER]
    for one in [] if worst else severe[:_WORST]:
        pairs = [pair for pair in pairs_in(session, one["id"], MOST_PAIRS_IN_REPORT) if pair.differs]
        pairs.sort(key=lambda pair: (pair.label != Label.KEEP, -(pair.severity or 0)))
        worst.append(
            {
                **one,
                "harm": None,
                "search": None,
                "queries": [],
                "examples": _examples([(pair, pair.photos[0]) for pair in pairs]),
            }
        )
    towers = [repair[tower]["categories"] for tower in ("before", "after")] if repair else []
    for entry in worst:
        name = repaired_as.get(entry["id"])
        measure = "search" if entry["search"] else "n"
        entry["repair"] = [one for figures in towers for one in figures if one["name"] == name and one.get(measure)]
    return worst


def _with_pictures(query: WorstQuery) -> dict[str, Any]:
    return {**query, "pictures": [Picture(*query["rival_photo"]), Picture(*query["fitting_photo"])]}


def _examples(cases: Sequence[tuple[PhotoCase | Pair, Picture | None]]) -> list[dict[str, Any]]:
    """The first few, each of another photo. An earlier release may have stored an edit that is no longer written."""
    examples: list[dict[str, Any]] = []
    for case, picture in cases:
        is_repeated = picture is not None and any(one["picture"] == picture for one in examples)
        if len(examples) < _EXAMPLES and not is_repeated and not _is_offensive(case):
            pieces = _both_in_pieces(case.text_a, case.text_b)
            examples.append({"picture": picture, "pieces": pieces, "confirmed": case.label == Label.KEEP})
    return examples


def _is_offensive(case: PhotoCase | Pair) -> bool:
    edit = Edit.parse(case.edit or "")
    return marks_a_person(case.text_a, case.text_b) or calls_a_person_an_animal(edit.before, edit.after)


def _both_in_pieces(*texts: str) -> list[list[str]]:
    return [_pieces(text, spans) for text, spans in zip(texts, changed_spans(*texts), strict=True)]


def _pieces(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Unchanged and changed stretches, in turn."""
    edges = [0, *itertools.chain.from_iterable(spans), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(edges)]


def _histograms(series: list[list[float]], low: float) -> list[list[float]]:
    """Each series's share in each bin, scaled so that the tallest bar is 1."""
    shares = [[0.0] * _BINS for _ in series]
    for bins, values in zip(shares, series, strict=True):
        for value in values:
            bins[min(int((value - low) / (1 - low) * _BINS), _BINS - 1)] += 1 / len(values)
    tallest = max(map(max, shares)) or 1
    return [[share / tallest for share in bins] for bins in shares]
