"""Finding the errors that recur in a set of captions, each with the visual feature that it goes with (Symbal)."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from multimon_core.captions.association import PARTS, AssociationSearch
from multimon_core.captions.checking import ClaimChecker
from multimon_core.captions.collection import Collection
from multimon_core.captions.contents import inventories, reference_claims
from multimon_core.captions.features import Features, find_features
from multimon_core.captions.inputs import load_vocabulary, too_many_left_out
from multimon_core.captions.jobs import AuditArgs
from multimon_core.captions.queries import CASES
from multimon_core.captions.reporting import Report
from multimon_core.captions.results import LAST_AUDIT, AuditCounts, Audited, LastAudit
from multimon_core.captions.second_opinion import MixUps, embed_boxes, with_best_matches
from multimon_core.captions.themes import Theme, align, directions, find_themes
from multimon_core.jobs.language import require_english
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.store.findings import list_findings
from multimon_core.text.strings import digest

_RELATED = 0.35
_FEW_IMAGES = 100


def audit(work: Work, args: AuditArgs) -> Audited:
    """Run again with other limits or another focus, it asks the models only what is new."""
    vocabulary = load_vocabulary(args.synonyms, args.encoding)
    collection = Collection.read(work, args)
    language = work.language.of([caption.text for own in collection.captions for caption in own])
    require_english(language, "An audit", "it finds a caption's claims by English grammar")
    vectors = collection.vectors(work, args.embeddings)
    seen = with_best_matches(inventories(work, collection, vocabulary, args), vectors, partial(directions, work))
    described = reference_claims(collection, vocabulary, args)
    checker = ClaimChecker(work, collection, seen, described)
    themes = find_themes(work, collection, vocabulary, args.min_cases)
    align(work, themes, vectors)
    wanted = list(filter(None, map(str.strip, args.focus.split(","))))
    features = find_features(work, themes, vectors, seen, described, wanted)
    mix_ups = MixUps(seen, vocabulary, partial(directions, work), partial(embed_boxes, work, collection.images))
    search = AssociationSearch(features, checker, mix_ups, args, _focus(work, wanted, themes, features))
    confirmed = search.run(themes, _parts(collection, work.settings.seed), work.progress)
    counts: AuditCounts = {
        "images": len(collection),
        "captions": sum(map(len, collection.captions)),
        "skipped": len(collection.broken),
        "claims": len(themes),
        "unchecked": sum(not any(checker.judge_of(theme, row) for row in theme.mentions) for theme in themes),
        "tested": search.tested,
        "left_out": collection.left_out,
    }
    if not confirmed and (cause := too_many_left_out(collection.left_out, counts["captions"])):
        counts["reason"] = f"No verdict: {cause}"
    with work.session.change():
        ids = Report(work.session, collection, features, checker, seen).save(confirmed)
        models = {name: getattr(work.settings, name) for name in ("detector", "vlm", "llm_url", "encoder")}
        work.session.set(LAST_AUDIT, LastAudit(arguments=asdict(args), settings=models, **counts))
    if checker.unchecked:
        work.progress.note("With no detector, model, lists or references, these findings rest on alignment alone.")
    elif not confirmed and "reason" not in counts:
        few = f" {len(collection):,} images can show only a very common one." if len(collection) < _FEW_IMAGES else ""
        work.progress.note(f"No recurring error held on the images that were set aside.{few}")
    if checker.unanswered:
        work.progress.note(
            f"{len(checker.unanswered):,} doubted claims got no answer from --vlm, and rest on alignment alone."
        )
    if counts["unchecked"]:
        work.progress.note(
            f"{counts['unchecked']:,} of {len(themes):,} claims are outside the known objects, and need --vlm."
        )
    findings = [dict(group.as_json()) for group in list_findings(work.session, CASES.tool) if group.id in ids]
    return {"findings": findings, **counts, "broken": collection.broken, "unanswered": len(checker.unanswered)}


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
