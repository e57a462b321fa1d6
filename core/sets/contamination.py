"""Which images or texts repeat some of a training set. For images, embeddings propose and pixels confirm."""

import difflib
from dataclasses import replace
from pathlib import Path
from typing import cast

from multimon_core.compute.stats import wilson
from multimon_core.compute.vectors import UnitRows
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed_rows
from multimon_core.progress import Progress
from multimon_core.readers.corpus import read_corpus
from multimon_core.search.nearest import Tiling
from multimon_core.sets.card import Axis, save_set
from multimon_core.sets.jobs import ContaminationArgs, ContaminationChecked
from multimon_core.sets.loading import ImageSet, feature_encoder
from multimon_core.sets.queries import SetCase, latest_cases
from multimon_core.sets.records import Contamination, SetCaseDetails, SetCaseSource, SetKind
from multimon_core.sets.set_files import is_features
from multimon_core.text.strings import digest
from multimon_core.text.words import words
from multimon_core.vision.pixels import NEIGHBOURS, CopyFinder, Overlay

_NEIGHBOURS, _CANDIDATES = 50, 10
_LEAST_SHARED, _MOST_RATIO = 0.85, 0.5
# A shorter text can turn up inside a longer one by chance.
_WORDS_TO_QUOTE = 13


def find_copies(
    tiling: Tiling, own: ImageSet, vectors: UnitRows, train: ImageSet, train_vectors: UnitRows, progress: Progress
) -> Axis:
    neighbours, _ = tiling.nearest(vectors, train_vectors, NEIGHBOURS, "finding neighbours")
    finder = CopyFinder()
    identical = {image.content: image for image in reversed(train.images)}
    cases = []
    for row, image in enumerate(own.images):
        progress.update("comparing pixels", row, len(own))
        near = [train.images[other] for other in neighbours[row]]
        if source := identical.get(image.content):
            overlay, ratio = Overlay(0.0, 1.0, False, False), 0.0
        elif copy := finder.source_of(image.picture, [other.picture for other in near]):
            source, overlay, ratio = near[copy.source], copy.overlay, copy.ratio
        else:
            continue
        details = cast(SetCaseDetails, overlay._asdict() | {"ratio": ratio})
        cases.append(SetCase(source=SetCaseSource.COPY, score=ratio, image=image, neighbour=source, details=details))
    return _axis_of_copies(cases, len(own), f"images repeat one of {len(train):,} training images")


def _axis_of_copies(cases: list[SetCase], among: int, claim: str) -> Axis:
    """Every copy is flagged, and the surest come first."""
    flagged = [replace(case, is_failure=True) for case in sorted(cases, key=lambda case: case.score)]
    return Axis(bool(cases), f"{len(cases):,} of {among:,} {claim}", flagged, among, len(cases))


def check_contamination(work: Work, args: ContaminationArgs) -> ContaminationChecked:
    benchmark, train, tiling = args.benchmark, args.train, Tiling(work.models.device(), work.progress)
    if is_features(benchmark) or is_features(train):
        raise InputError(
            "A copy is confirmed by its pixels or words, and a .npy file has none. Give it as --embeddings."
        )
    names_texts = args.column or args.train_column or any(one.role == "caption" for one in args.reading.roles)
    if args.texts or names_texts or benchmark.lower().endswith((".txt", ".txt.gz")):
        noun, axis = "texts", _repeated_texts(work, tiling, args)
    else:
        noun, axis = "images", _repeated_images(work, tiling, args)
    facts: Contamination = {
        "kind": SetKind.CONTAMINATION,
        "path": benchmark,
        "train": train,
        "compared": noun,
        "contaminated": axis.flagged,
        **wilson(axis.flagged, axis.n),
    }
    key, name = digest(SetKind.CONTAMINATION, benchmark, train, noun), f"{Path(benchmark).name} in {Path(train).name}"
    set_id = save_set(work.session, key, name, f"{axis.reason}.", facts, {noun: axis})
    copies = [case.as_json() for case in latest_cases(work.session, set_id, SetCaseSource.COPY)]
    return {"id": set_id, "description": f"{axis.reason}.", **facts, "copies": copies}


def _repeated_images(work: Work, tiling: Tiling, args: ContaminationArgs) -> Axis:
    try:
        own = ImageSet.read(work, args.benchmark, args.embeddings, args.reading)
        train = ImageSet.read(work, args.train, args.train_embeddings, args.reading)
    except InputError as error:
        message = str(error).replace("Name the column of image paths with --column.", "To compare texts, add --texts.")
        raise InputError(message) from None
    encoder = feature_encoder(work, args.features)
    return find_copies(tiling, own, own.vectors(work, encoder), train, train.vectors(work, encoder), work.progress)


def _repeated_texts(work: Work, tiling: Tiling, args: ContaminationArgs) -> Axis:
    """As for images, with words for pixels. A template that many training texts share does not make a copy."""
    if args.embeddings or args.train_embeddings:
        raise InputError("--embeddings are for images. Leave them out to compare texts.")
    own = read_corpus([args.benchmark], args.column, args.reading, work.progress).texts
    train = read_corpus([args.train], args.train_column or args.column, args.reading, work.progress).texts
    work.language.read(own)
    vectors, seen = (embed_rows(work.models.reference(), texts, work.progress) for texts in (own, train))
    neighbours, _ = tiling.nearest(vectors, seen, _NEIGHBOURS, "finding neighbours")
    cases = []
    for row, text in enumerate(own):
        work.progress.update("comparing words", row, len(own))
        near, mine = [train[other] for other in neighbours[row].tolist()], _words(text)
        shares = {other: _shared(mine, _words(other)) for other in near[:_CANDIDATES]}
        source, shared = max(shares.items(), key=lambda item: item[1])
        if shared >= _LEAST_SHARED:
            others = [1 - _shared(mine, _words(other)) for other in near if other != source] or [1.0]
            if (ratio := (1 - shared) / max(sum(others) / len(others), 1e-9)) < _MOST_RATIO:
                details = SetCaseDetails(shared=shared, ratio=ratio)
                cases.append(SetCase(source=SetCaseSource.COPY, score=ratio, texts=(text, source), details=details))
    return _axis_of_copies(cases, len(own), f"distinct texts repeat one of {len(train):,} training texts")


def _words(text: str) -> list[str]:
    return [word.text for word in words(text)] or [text]


def _shared(own: list[str], other: list[str]) -> float:
    """The share of the words that run alike. A long text also counts where it is quoted inside another."""
    matcher = difflib.SequenceMatcher(None, own, other)
    longest = max(block.size for block in matcher.get_matching_blocks())
    return max(matcher.ratio(), longest / len(own) if longest >= _WORDS_TO_QUOTE else 0)
