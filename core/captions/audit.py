"""Finding the errors that recur in a set of captions, each with the visual feature that it goes with (Symbal)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from multimon_core.captions.association import PARTS, Confirmed, Limits, Search
from multimon_core.captions.checking import Checker
from multimon_core.captions.collection import Collection
from multimon_core.captions.contents import inventories, reference_claims
from multimon_core.captions.features import Features, find_features
from multimon_core.captions.queries import TOOL
from multimon_core.captions.reporting import Report
from multimon_core.captions.themes import Theme, align, find_themes
from multimon_core.captions.vocabulary import Vocabulary
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.store.groups import list_groups
from multimon_core.text.strings import digest

_RELATED = 0.35
_FEW_IMAGES = 100


def audit(
    work: Work,
    table: str,
    images: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    objects: str | None = None,
    references: str | None = None,
    synonyms: str | None = None,
    embeddings: str | None = None,
    focus: str = "",
    min_rate: float = 0.1,
    min_cases: int = 4,
    alpha: float = 0.05,
    top: int = 10,
) -> dict[str, Any]:
    """Run again with other limits or another focus, it asks the models only what is new."""
    arguments = {name: value for name, value in locals().items() if name != "work"}
    if not (0 <= min_rate <= 1 and 0 < alpha <= 1 and min_cases >= 2 and top >= 1):
        raise InputError("min_rate and alpha lie from 0 to 1, min_cases is at least 2, and top at least 1.")
    vocabulary = Vocabulary.load(synonyms, encoding)
    collection = Collection.read(work, table, images, column, encoding)
    vectors = collection.vectors(work, embeddings)
    seen = inventories(work, collection, vocabulary, objects, encoding)
    described = reference_claims(collection, vocabulary, references, encoding) if references else [None] * len(seen)
    checker = Checker(work, collection, seen, described)
    themes = find_themes(work, collection, vocabulary, min_cases)
    align(work, themes, vectors)
    wanted = list(filter(None, map(str.strip, focus.split(","))))
    features = find_features(work, themes, vectors, seen, described, wanted)
    search = Search(features, checker, Limits(min_rate, min_cases, alpha, top), _focus(work, wanted, themes, features))
    confirmed: list[Confirmed] = search.run(themes, _parts(collection, work.settings.seed), work.progress)
    counts = {
        "images": len(collection),
        "captions": sum(map(len, collection.captions)),
        "skipped": len(collection.broken),
        "claims": len(themes),
        "unchecked": sum(not any(checker.judge_of(theme, row) for row in theme.mentions) for theme in themes),
        "tested": search.tested,
    }
    with work.session.change():
        ids = Report(work.session, collection, features, checker, seen).save(confirmed)
        models = {name: getattr(work.settings, name) for name in ("detector", "vlm", "llm_url", "encoder")}
        work.session.set("audit", {"arguments": arguments, "settings": models, **counts})
    if checker.unchecked:
        work.progress.note("With no detector, model, lists or references, these findings rest on alignment alone.")
    elif not confirmed:
        few = f" {len(collection):,} images can show only a very common one." * (len(collection) < _FEW_IMAGES)
        work.progress.note(f"No recurring error held on the images that were set aside.{few}")
    if counts["unchecked"]:
        work.progress.note(
            f"{counts['unchecked']:,} of {len(themes):,} claims are outside the known objects, and need --vlm."
        )
    findings = [group.as_json() for group in list_groups(work.session, TOOL) if group.id in ids]
    return {"findings": findings, **counts, "broken": collection.broken}


def _parts(collection: Collection, seed: int) -> np.ndarray:
    """By content, so that an image keeps its part when the set grows."""
    return np.array([int(digest(seed, image.content), 16) % PARTS for image in collection.images])


def _focus(
    work: Work, wanted: Sequence[str], themes: Sequence[Theme], features: Features
) -> Callable[[Theme], np.ndarray]:
    """With a focus, either the error or the feature must be near it in meaning."""

    def related(names: Sequence[str]) -> np.ndarray:
        if not wanted:
            return np.ones(len(names), dtype=bool)
        texts, targets = (embed(work.models.reference(), some, work.background) for some in (names, wanted))
        return (texts @ targets.T).max(1) >= _RELATED

    near, of_features = dict(zip(themes, related([t.name for t in themes]), strict=True)), related(features.names)
    return lambda theme: of_features | near[theme]
