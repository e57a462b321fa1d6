"""Images that the encoder confuses and a model trained on images alone tells apart (MMVP, Tong et al. 2024)."""

from collections import Counter

import numpy as np

from multimon_core.compute.vectors import row_cosines
from multimon_core.images.jobs import BlindPairs, BlindPairsArgs
from multimon_core.images.pool import Pool
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, list_categories, standing_category
from multimon_core.pairs.pair import NAME, Pair, PairSource
from multimon_core.pairs.queries import file_unsorted, get_pairs, images_of_pair, save_image_pair, unsorted_image_pairs
from multimon_core.pairs.scoring.scores import priority
from multimon_core.search.engines import find_pairs
from multimon_core.store.findings import add_finding
from multimon_core.store.images import StoredImage
from multimon_core.text.strings import digest
from multimon_core.vision.image_towers import embed_stored
from multimon_core.vision.questions import Query, VisualQA

MAX_CANDIDATES = 200_000
_STEP = 256
_IMAGE_CAP = 3
# After the visual patterns of MMVP.
_KINDS = {
    "Orientation": "which way something faces or moves",
    "Presence": "something is in one image and not in the other",
    "State": "open or shut, wet or dry, still or moving",
    "Count": "how many there are",
    "Position": "where things stand to one another",
    "Colour": "colour or pattern",
    "Shape": "build, form or material",
    "Text": "writing or symbols",
    "Viewpoint": "the camera's angle or distance",
}


def find_blind_pairs(work: Work, args: BlindPairsArgs) -> BlindPairs:
    """Only the images of candidates are shown to the reference, and only until there are enough pairs."""
    pool, settings = Pool.open(work), work.settings
    reference = work.models.image_encoder("image reference", settings.image_reference)
    device, device_pool = work.models.device(), work.models.device_pool()
    matches = find_pairs(
        pool.vectors, args.threshold, device, args.engine, MAX_CANDIDATES, settings.seed, work.progress, device_pool
    )
    work.record_model("image reference", reference)
    ids: list[int] = []
    appearances: Counter[int] = Counter()
    for start in range(0, len(matches.pairs), _STEP):
        work.progress.update("comparing with the reference", start, len(matches.pairs))
        rows = matches.pairs[start : start + _STEP]
        images = pool.images(work, rows.flatten().tolist())
        for (i, j), cosine, other, first, second in zip(
            rows.tolist(),
            matches.cosines[start:].tolist(),
            _cosines(work, images),
            images[0::2],
            images[1::2],
            strict=False,
        ):
            if other < args.below and len(ids) < args.top and max(appearances[i], appearances[j]) < _IMAGE_CAP:
                appearances.update((i, j))
                ids.append(_save(work, first, second, cosine, other))
        if len(ids) == args.top:
            break
    if not ids:
        work.progress.note(f"No blind pair among {matches.count:,} candidates. Lower --threshold, or raise --below.")
    if settings.vlm not in ("none", "auto"):
        _categorize(work)
    return {"candidates": matches.count, "pairs": [pair.as_json() for pair in get_pairs(work.session, ids)]}


def _cosines(work: Work, images: list[StoredImage]) -> list[float]:
    reference = work.models.image_encoder("image reference", work.settings.image_reference)
    vectors = embed_stored(reference, images, work.background).read()
    return row_cosines(vectors[0::2], vectors[1::2]).tolist()


def _save(work: Work, first: StoredImage, second: StoredImage, cosine: float, other: float) -> int:
    different, family = float(np.clip(1 - other, 0, 1)), digest(sorted([first.content, second.content]))
    pair = Pair(first.picture.name, second.picture.name, cosine, different, is_failure=True, family=family)
    pair.source, pair.job_id = PairSource.IMAGES, work.job_id
    pair.priority = priority(pair)
    return save_image_pair(work.session, pair, first, second)


def _categorize(work: Work) -> None:
    """The pairs of images that have no category yet."""
    session, vqa = work.session, VisualQA.helper(work)
    pairs = unsorted_image_pairs(session)
    question = vqa.prompt("compare_images", kinds="\n".join(f"{name}: {meaning}" for name, meaning in _KINDS.items()))
    queries = [Query(question, images_of_pair(session, pair.id)) for pair in pairs]
    for position, reply in vqa.stream("compare_images", queries, vqa.short_limit(few=12), "sorting pairs"):
        if reply is None:
            continue
        said = reply.short_answer.casefold().replace("color", "colour")
        kind = min(
            (name for name in _KINDS if name.casefold() in said),
            key=lambda name: said.index(name.casefold()),
            default=None,
        )
        file_unsorted(session, pairs[position].id, _category(work, kind, vqa.model.name))


def _category(work: Work, kind: str | None, named_by: str) -> int:
    if kind is None:
        return standing_category(work.session, CategoryKind.OTHER)
    name, description = f"{kind} (images)", f"The images differ in this: {_KINDS[kind]}."
    known = (f.id for f in list_categories(work.session) if name == f.name or description == f.description)
    return next(known, None) or add_finding(work.session, NAME, name, description, named_by, CategoryKind.VISUAL)
