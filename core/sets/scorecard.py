"""The scorecard of generated images: quality, variety, prompt and originality at once."""

import os
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from multimon_core.compute.stats import share_of
from multimon_core.compute.vectors import UnitRows
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.vision.inception import find_weights
from multimon_core.search.nearest import Tiling
from multimon_core.sets.alignment import measure_alignment
from multimon_core.sets.card import Card, save_set
from multimon_core.sets.clipscore import measure_clipscore
from multimon_core.sets.contamination import find_copies
from multimon_core.sets.distances import frechet_distance
from multimon_core.sets.jobs import ImagesetArgs, ListedCases, ScoredSet, ScoredSets
from multimon_core.sets.likeness import Yardstick
from multimon_core.sets.loading import ImageSet, feature_encoder
from multimon_core.sets.manifold import K
from multimon_core.sets.metrics import METRICS, ORIGINALITY, PROMPT, QUALITY, VARIETY, comparison_warnings
from multimon_core.sets.queries import latest_cases
from multimon_core.sets.records import SetCaseSource, SetFacts, SetKind, TextPair
from multimon_core.text.strings import digest


def score_sets(work: Work, args: ImagesetArgs, blind_pairs: Sequence[TextPair]) -> ScoredSets:
    """`blind_pairs` are those that the encoder is known not to tell apart."""
    if args.set_embeddings and len(args.set_embeddings) != len(args.generated):
        raise InputError(f"Give --embeddings once for each of the {len(args.generated)} sets, in their order.")
    if (args.reference_embeddings and not args.reference) or (args.train_embeddings and not args.train):
        raise InputError("Embeddings were given for a set that was not. Name it with --reference or --train.")
    sets = [
        ImageSet.read(work, source, embeddings, args.reading, args.column, prompts=True)
        for source, embeddings in zip_longest(args.generated, args.set_embeddings)
    ]
    scorer = _Scorer(work, args, blind_pairs)
    cards = [scorer.score(one, name) for one, name in zip(sets, _names(args.generated), strict=True)]
    if any(card["encoder"] for card in cards) and "encoder" not in work.session.settings:
        work.remember("encoder")
    return {**cards[0], "sets": cards, "comparison_warnings": comparison_warnings(cards)}


class _Scorer:
    def __init__(self, work: Work, args: ImagesetArgs, blind_pairs: Sequence[TextPair]) -> None:
        self._work, self._args, self._blind_pairs = work, args, blind_pairs
        self._reference = self._read(args.reference, args.reference_embeddings)
        self._train = self._read(args.train, args.train_embeddings)
        self._tiling = Tiling(work.models.device(), work.progress)
        self._yardstick: Yardstick | None = None

    def score(self, own: ImageSet, name: str) -> ScoredSet:
        work, args = self._work, self._args
        facts = SetFacts(
            kind=SetKind.SCORECARD,
            name=name,
            path=own.source,
            images=len(own),
            skipped=len(own.broken),
            reference=args.reference,
            train=args.train,
            reference_images=len(self._reference or ()),
            features=None,
            encoder=None,
            untrusted=None,
        )
        card = Card(facts)
        self._against_reference(card, own)
        measure_alignment(work, card, own, self._blind_pairs)
        measure_clipscore(work, card, own)
        self._against_training(card, own)
        _warn_of_size(card, len(own), facts["reference_images"])
        for one in (own, self._reference, self._train):
            if one and (broken := len(one.broken)):
                card.warnings.append(f"{broken:,} images of {one.source} cannot be read; the job's log lists them.")
        key, scorecard = digest(SetKind.SCORECARD, own.source), card.finished()
        set_id = save_set(work.session, key, name, _summary(card), scorecard, card.axes)

        def listed(source: SetCaseSource, most: int = -1) -> ListedCases:
            return [case.as_json() for case in latest_cases(work.session, set_id, source, most)]

        return {
            "id": set_id,
            **scorecard,
            "copies": listed(SetCaseSource.COPY),
            "worst": listed(SetCaseSource.PROMPT, args.top),
            "unreal": listed(SetCaseSource.UNREAL, args.top),
            "uncovered": listed(SetCaseSource.UNCOVERED, args.top),
        }

    def _read(self, source: str | None, embeddings: str | None) -> ImageSet | None:
        return ImageSet.read(self._work, source, embeddings, self._args.reading) if source else None

    def _vectors(self, own: ImageSet) -> UnitRows:
        return own.vectors(self._work, feature_encoder(self._work, self._args.features) if own.images else None)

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
        name = feature_encoder(self._work, self._args.features).name if pictured else "the features given"
        card.facts["features"] = name
        if pictured:
            card.warn_of(feature_encoder(self._work, self._args.features).remark)
        if pictured and not (own.images and reference.images):
            vectors, real = (one.as_directions() for one in (vectors, real))
            card.warnings.append(f"The features in the .npy file are taken to be {name}'s.")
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
    sentences = []
    if len(unjudged) < len(card.axes):
        sentences.append(f"Fails in {' and '.join(failing)}." if failing else "No failure found.")
    if unjudged:
        sentences.append(f"Not judged: {', '.join(unjudged)}.")
    return " ".join(sentences)


def _names(sources: Sequence[str]) -> list[str]:
    """Each set's own name or, where those clash, as much of its path as tells it apart."""
    names = [Path(source).stem if Path(source).is_file() else Path(source).name for source in sources]
    if len(set(sources)) < len(sources):
        raise InputError("A set is named twice. Name each once.")
    if len(set(names)) == len(names):
        return names
    return [os.path.relpath(source, os.path.commonpath(sources)) for source in sources]
