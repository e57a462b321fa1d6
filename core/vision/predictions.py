"""Showing images to a classifier or a detector. No image is shown to one model twice."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Box, Output
from multimon_core.models.interfaces import ModelUnderTest
from multimon_core.store.images import StoredImage, known_outputs, save_outputs
from multimon_core.text.strings import digest

# An object is absent below the last of these. A question's right answer needs more certainty than a statistic does.
CERTAIN, LIKELY, ABSENT = 0.8, 0.5, 0.3


def predict_outputs(
    work: Work, model: ModelUnderTest, key: str, images: Sequence[StoredImage], stage: str
) -> dict[str, Output]:
    """The outputs by content. Each is stored under the model's `key` as it comes."""
    unseen, found = list({image.content: image for image in images}.values()), dict[str, Output]()
    if not unseen:
        return found
    work.progress.update(stage, 0, len(unseen))
    for outputs in model.predict([image.picture for image in unseen], work.progress):
        batch = unseen[len(found) : len(found) + len(outputs)]
        fresh = {image.content: output for image, output in zip(batch, outputs, strict=True)}
        save_outputs(work.session.store, key, fresh)
        found |= fresh
        work.progress.update(stage, len(found), len(unseen))
    return found


class Detections(NamedTuple):
    """Which objects a detector sees in some images."""

    classes: list[str]
    # For each image, the best score of each class that has one worth keeping.
    scores: list[dict[str, float]]
    # And how many boxes of each class are worth keeping.
    counts: list[Counter[str]]
    # And the box that has each best score.
    boxes: list[dict[str, Box]]


def detect_objects(work: Work, images: Sequence[StoredImage]) -> Detections:
    if work.settings.detector == "none":
        raise InputError("This needs a detector or lists of objects. Name one with --detector, or give the lists.")
    detector, store = work.models.detector(), work.session.store
    key = digest("every box", detector.name, detector.revision)
    known = known_outputs(store, key, [image.content for image in images])
    work.record_model("detector", detector)
    unseen = [image for image in images if image.content not in known]
    known |= predict_outputs(work, detector, key, unseen, "detecting objects")
    boxes = [sorted(known[image.content].boxes, key=lambda box: box.score) for image in images]
    best = [{box.label: box for box in own} for own in boxes]
    scores = [{label: box.score for label, box in own.items()} for own in best]
    return Detections(detector.classes, scores, [Counter(box.label for box in own) for own in boxes], best)
