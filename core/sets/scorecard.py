"""The scorecard of generated images: quality, variety, prompt and originality at once."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core.compute.stats import share_of
from multimon_core.compute.vectors import UnitRows
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.vision.inception import find_weights
from multimon_core.search.nearest import Tiling
from multimon_core.sets import queries as set_cases
from multimon_core.sets.alignment import measure_alignment
from multimon_core.sets.card import Card, save_set
from multimon_core.sets.clipscore import measure_clipscore
from multimon_core.sets.copies import find_copies
from multimon_core.sets.distances import frechet_distance
from multimon_core.sets.likeness import Yardstick
from multimon_core.sets.loading import ImageSet, feature_encoder
from multimon_core.sets.manifold import K
from multimon_core.sets.metrics import METRICS, ORIGINALITY, PROMPT, QUALITY, VARIETY, comparison_warnings
from multimon_core.text.strings import digest


def score_sets(
    work: Work,
    generated: Sequence[str],
    reference: str | None = None,
    train: str | None = None,
    features: str = "encoder",
    set_embeddings: Sequence[str] = (),
    reference_embeddings: str | None = None,
    train_embeddings: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    top: int = 50,
) -> dict[str, Any]:
    """The first set's card, with every set's under `sets`."""
    if set_embeddings and len(set_embeddings) != len(generated):
        raise InputError(f"Give --embeddings once for each of the {len(generated)} sets, in their order.")
    if (reference_embeddings and not reference) or (train_embeddings and not train):
        raise InputError("Embeddings were given for a set that was not. Name it with --reference or --train.")
    own: Sequence[str | None] = set_embeddings or [None] * len(generated)
    sets = [ImageSet.read(work, *given, encoding, column, prompts=True) for given in zip(generated, own, strict=True)]
    real = ImageSet.read(work, reference, reference_embeddings, encoding) if reference else None
    seen = ImageSet.read(work, train, train_embeddings, encoding) if train else None
    scorer = _Scorer(work, features, real, seen)
    cards = [scorer.score(one, name, top) for one, name in zip(sets, _names(generated), strict=True)]
    if any(card["encoder"] for card in cards) and "encoder" not in work.session.settings:
        work.remember("encoder")
    return cards[0] | {"sets": cards, "comparison_warnings": comparison_warnings(cards)}


class _Scorer:
    def __init__(self, work: Work, features: str, reference: ImageSet | None, train: ImageSet | None) -> None:
        self._work, self._features, self._reference, self._train = work, features, reference, train
        self._tiling = Tiling(work.models.device(), work.progress)
        self._yardstick: Yardstick | None = None

    def score(self, own: ImageSet, name: str, top: int) -> dict[str, Any]:
        work, reference, train = self._work, self._reference, self._train
        card = Card(
            {
                "kind": set_cases.SCORECARD,
                "name": name,
                "path": own.source,
                "images": len(own),
                "skipped": len(own.broken),
            }
            | {"reference": reference and reference.source, "train": train and train.source}
            | {"reference_images": len(reference or ()), "features": None, "encoder": None, "untrusted": None}
        )
        self._against_reference(card, own)
        measure_alignment(work, card, own)
        measure_clipscore(work, card, own)
        self._against_training(card, own)
        _warn_of_size(card, len(own), len(reference or ()))
        for one in filter(None, (own, reference, train)):
            if one.broken:
                card.warnings.append(
                    f"{len(one.broken):,} images of {one.source} cannot be read; the job's log lists them."
                )
        evidence = card.as_json()
        key = digest(set_cases.SCORECARD, own.source)
        set_id = save_set(work.session, key, name, _summary(card), evidence, card.axes)

        def listed(source: str, most: int | None) -> list[dict[str, Any]]:
            cases = set_cases.select_cases(work.session, "f.parent = ? AND source = ? AND NOT hidden", [set_id, source])
            return [case.as_json() for case in list(cases)[:most]]

        lists = {"copies": listed(set_cases.COPY, None), "worst": listed(set_cases.PROMPT, top)}
        lists |= {"unreal": listed(set_cases.UNREAL, top), "uncovered": listed(set_cases.UNCOVERED, top)}
        return {"id": set_id} | evidence | lists

    def _vectors(self, own: ImageSet) -> UnitRows:
        return own.vectors(self._work, feature_encoder(self._work, self._features) if own.images else None)

    def _against_reference(self, card: Card, own: ImageSet) -> None:
        if not (reference := self._reference):
            card.leave_out("no real images were given; name them with --reference", QUALITY, VARIETY)
            return
        if min(len(own), len(reference)) <= K:
            card.leave_out(f"each side needs over {K} images", QUALITY, VARIETY)
            return
        self._fid(card, own, reference)
        vectors, real = self._vectors(own), self._vectors(reference)
        if vectors.dimension != real.dimension:
            raise InputError(
                f"{own.source} has features of {vectors.dimension} numbers, {reference.source} of {real.dimension}.\n"
                "Use one model for both; for images, name it with --features."
            )
        pictured = bool(own.images or reference.images)
        card.facts["features"] = feature_encoder(self._work, self._features).name if pictured else "the features given"
        if pictured and not (own.images and reference.images):
            vectors, real = (one.as_directions() for one in (vectors, real))
            card.warnings.append(f"The features in the .npy file are taken to be {card.facts['features']}'s.")
        self._yardstick = self._yardstick or Yardstick(self._tiling, reference, real, self._work.settings.seed)
        self._yardstick.measure(card, own, vectors)

    def _fid(self, card: Card, own: ImageSet, reference: ImageSet) -> None:
        work = self._work
        if not (own.images and reference.images):
            card.leave_out("a .npy file does not say what its features are, and FID is defined on Inception's", "fid")
        elif weights := find_weights(work.settings.inception):
            inception = work.models.inception(weights)
            work.record_model("FID", inception)
            card.values["fid"] = frechet_distance(own.vectors(work, inception), reference.vectors(work, inception))
        else:
            card.leave_out(
                "the standard Inception weights are not here; add --inception download, or name their file", "fid"
            )

    def _against_training(self, card: Card, own: ImageSet) -> None:
        if not (train := self._train):
            card.leave_out("no training images were given; name them with --train", ORIGINALITY)
        elif not (own.images and train.images):
            card.leave_out("a copy is confirmed by its pixels, and a .npy file has none", ORIGINALITY)
        else:
            axis = find_copies(self._tiling, own, self._vectors(own), train, self._vectors(train), self._work.progress)
            card.axes[ORIGINALITY] = axis
            card.put("copied", share_of(np.arange(axis.n) < axis.flagged))


def _warn_of_size(card: Card, own: int, reference: int) -> None:
    small = [
        f"{metric.title} ({metric.least_images:,})"
        for name, metric in METRICS.items()
        if card.values[name] is not None
        and (own if metric.axis == PROMPT else min(own, reference)) < metric.least_images
    ]
    if small:
        card.warnings.append(f"Too few images, so read as rough or too high. They need: {', '.join(small)}.")


def _summary(card: Card) -> str:
    failing = [name for name, axis in card.axes.items() if axis.fails]
    unjudged = [name for name, axis in card.axes.items() if axis.fails is None]
    found = f"Fails in {' and '.join(failing)}." if failing else "No failure found." * (len(unjudged) < len(card.axes))
    return f"{found} Not judged: {', '.join(unjudged)}.".strip() if unjudged else found


def _names(sources: Sequence[str]) -> list[str]:
    """Each set's own name or, where those clash, as much of its path as tells it apart."""
    names = [Path(source).stem if Path(source).is_file() else Path(source).name for source in sources]
    if len(set(sources)) < len(sources):
        raise InputError("A set is named twice. Name each once.")
    return (
        names if len(set(names)) == len(names) else [os.path.relpath(s, os.path.commonpath(sources)) for s in sources]
    )
