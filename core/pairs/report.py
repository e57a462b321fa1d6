"""The HTML report on a session's pairs, and a data set's card."""

import itertools
from collections import defaultdict
from pathlib import Path
from typing import Any

from multimon_core.export.documents import render
from multimon_core.export.formats import Rows
from multimon_core.pairs.base_rate import base_rate_warning
from multimon_core.pairs.results import CALIBRATION, COMPARISON
from multimon_core.store.sessions import Session
from multimon_core.text.words import changed_spans

_HERE = Path(__file__).parent
MOST_PAIRS_IN_REPORT = 5000
_BINS = 20


def write_report(path: Path, session: Session, rows: Rows, manifest: dict[str, Any]) -> None:
    """One file with no script and nothing to fetch."""
    calibration = session.get(CALIBRATION)
    paraphrase_cosines = [cosine for _, cosine in calibration["cosines"]] if calibration else []
    remaining = iter(rows)
    listed = list(itertools.islice(remaining, MOST_PAIRS_IN_REPORT))
    cosines = [row["similarity"] for row in itertools.chain(listed, remaining)]
    by_category = defaultdict(list)
    for row in listed:
        texts = row["text_a"], row["text_b"]
        pieces = [_pieces(text, spans) for text, spans in zip(texts, changed_spans(*texts), strict=True)]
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
    )
    path.write_text(page, encoding="utf-8")


def write_card(path: Path, data_file: str, manifest: dict[str, Any]) -> None:
    path.write_text(render(_HERE / "card.md.jinja", data_file=data_file, manifest=manifest) + "\n", encoding="utf-8")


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
