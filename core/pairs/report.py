"""The HTML report on a session's pairs, and a data set's card."""

import itertools
from collections import defaultdict
from pathlib import Path
from typing import Any

from multimon_core.export.documents import render
from multimon_core.export.formats import Rows
from multimon_core.pairs.base_rate import base_rate_warning
from multimon_core.pairs.categories import Kind
from multimon_core.pairs.check_history import histories, series
from multimon_core.pairs.harm.queries import worst_trials
from multimon_core.pairs.queries import pairs_in
from multimon_core.pairs.results import CALIBRATION, COMPARISON, GUARD_NAMES
from multimon_core.store.sessions import Session
from multimon_core.text.words import changed_spans

_HERE = Path(__file__).parent
MOST_PAIRS_IN_REPORT = 5000
_BINS = 20
_WORST, _EXAMPLES = 5, 3


def write_report(path: Path, session: Session, rows: Rows, manifest: dict[str, Any]) -> None:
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
    )
    path.write_text(page, encoding="utf-8")


def _worst(session: Session, manifest: dict[str, Any]) -> list[dict[str, Any]]:
    """The categories that a team should hear of first: by their harm or, before that is measured, by severity."""
    harm, repair = manifest["harm"], manifest["repair"]
    by_id = {one["id"]: one for one in manifest["categories"] if one["name"] != Kind.OTHER}
    harms = {one["id"]: one for one in (harm["categories"] if harm else ()) if one["n"] and one["id"] in by_id}
    worst = []
    for id_ in list(harms or [id_ for id_, one in by_id.items() if one["severity_n"]])[:_WORST]:
        entry = {**by_id[id_], "harm": harms.get(id_), "repair": None}
        if harm and id_ in harms:
            entry["examples"] = [
                {"picture": case.picture, "pieces": _both_in_pieces(case.text_a, case.text_b)}
                for case in worst_trials(session, harm["model"], id_, _EXAMPLES)
            ]
        else:
            pairs = [pair for pair in pairs_in(session, id_, MOST_PAIRS_IN_REPORT) if pair.differs]
            pairs.sort(key=lambda pair: -(pair.severity or 0))
            entry["examples"] = [
                {"picture": pair.photos[0], "pieces": _both_in_pieces(*pair.texts)} for pair in pairs[:_EXAMPLES]
            ]
        if repair:
            towers = [repair[tower]["categories"] for tower in ("before", "after", "plain")]
            own = [one for figures in towers for one in figures if one["name"] == entry["name"] and one["n"]]
            entry["repair"] = own or None
        worst.append(entry)
    return worst


def write_repair_report(path: Path, manifest: dict[str, Any]) -> None:
    path.write_text(render(_HERE / "repair.html.jinja", manifest=manifest, guard_names=GUARD_NAMES), encoding="utf-8")


def write_card(path: Path, data_file: str, manifest: dict[str, Any]) -> None:
    path.write_text(render(_HERE / "card.md.jinja", data_file=data_file, manifest=manifest) + "\n", encoding="utf-8")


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
