"""Which of a benchmark's images or texts are in a training set."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from multimon_core.compute.stats import wilson
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed_rows
from multimon_core.readers.corpus import read_corpus
from multimon_core.search.nearest import Tiling
from multimon_core.sets.card import Axis, save_set
from multimon_core.sets.copies import find_copies
from multimon_core.sets.loading import ImageSet, feature_encoder
from multimon_core.sets.queries import CONTAMINATION, COPY, SetCase, select_cases
from multimon_core.sets.set_files import is_features
from multimon_core.text.strings import digest
from multimon_core.text.words import words

_NEIGHBOURS, _CANDIDATES = 50, 10
_LEAST_SHARED, _MOST_RATIO = 0.85, 0.5
# A shorter text can turn up inside a longer one by chance.
_WORDS_TO_QUOTE = 13


def check_contamination(
    work: Work,
    benchmark: str,
    train: str,
    texts: bool = False,
    features: str = "encoder",
    embeddings: str | None = None,
    train_embeddings: str | None = None,
    column: str | None = None,
    train_column: str | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    tiling = Tiling(work.models.device(), work.progress)
    if is_features(benchmark) or is_features(train):
        raise InputError(
            "A copy is confirmed by its pixels or words, and a .npy file has none. Give it as --embeddings."
        )
    if texts := texts or bool(column or train_column) or benchmark.lower().endswith((".txt", ".txt.gz")):
        if embeddings or train_embeddings:
            raise InputError("--embeddings are for images. Leave them out to compare texts.")
        own = read_corpus([benchmark], column, encoding, work.progress).texts
        axis = _repeated_texts(
            work, tiling, own, read_corpus([train], train_column or column, encoding, work.progress).texts
        )
    else:
        try:
            images, seen = (
                ImageSet.read(work, benchmark, embeddings, encoding),
                ImageSet.read(work, train, train_embeddings, encoding),
            )
        except InputError as error:
            raise InputError(
                str(error).replace("Name the column of image paths with --column.", "To compare texts, add --texts.")
            ) from None
        encoder = feature_encoder(work, features)
        axis = find_copies(
            tiling, images, images.vectors(work, encoder), seen, seen.vectors(work, encoder), work.progress
        )
    noun = "texts" if texts else "images"
    facts = {"kind": CONTAMINATION, "path": benchmark, "train": train, "compared": noun, "contaminated": axis.flagged}
    facts |= wilson(axis.flagged, axis.n)
    name = f"{Path(benchmark).name} in {Path(train).name}"
    set_id = save_set(
        work.session, digest(CONTAMINATION, benchmark, train, noun), name, f"{axis.reason}.", facts, {noun: axis}
    )
    copies = select_cases(work.session, "f.parent = ? AND NOT hidden", [set_id])
    return {"id": set_id, "description": f"{axis.reason}."} | facts | {"copies": [case.as_json() for case in copies]}


def _repeated_texts(work: Work, tiling: Tiling, own: Sequence[str], train: Sequence[str]) -> Axis:
    """As for images, with words for pixels. A template that many training texts share does not make a copy."""
    vectors, seen = (embed_rows(work.models.reference(), texts, work.progress) for texts in (own, train))
    neighbours, _ = tiling.nearest(vectors, seen, _NEIGHBOURS, "finding neighbours")
    cases = []
    for row, text in enumerate(own):
        work.progress.update("comparing words", row, len(own))
        near, mine = [train[other] for other in neighbours[row].tolist()], _words(text)
        shared, source = max(
            ((_shared(mine, _words(other)), other) for other in near[:_CANDIDATES]), key=lambda item: item[0]
        )
        if shared >= _LEAST_SHARED:
            others = [1 - _shared(mine, _words(other)) for other in near if other != source] or [1.0]
            if (ratio := (1 - shared) / max(sum(others) / len(others), 1e-9)) < _MOST_RATIO:
                cases.append(
                    SetCase(COPY, ratio, True, texts=(text, source), details={"shared": shared, "ratio": ratio})
                )
    reason = f"{len(cases):,} of {len(own):,} distinct texts repeat one of {len(train):,} training texts"
    return Axis(bool(cases), reason, sorted(cases, key=lambda case: case.score), len(own), len(cases))


def _words(text: str) -> list[str]:
    return [word.text for word in words(text)] or [text]


def _shared(own: list[str], other: list[str]) -> float:
    """The share of the words that run alike. A long text also counts where it is quoted inside another."""
    matcher = difflib.SequenceMatcher(None, own, other)
    longest = max(block.size for block in matcher.get_matching_blocks())
    return max(matcher.ratio(), longest / len(own) if longest >= _WORDS_TO_QUOTE else 0)
