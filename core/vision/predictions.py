"""Showing images to a model. No image is shown to one model twice."""

from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.models.interfaces import ModelUnderTest
from multimon_core.store.images import StoredImage, save_outputs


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
