"""What the model under test says about images. No image is shown to one model twice."""

from collections.abc import Sequence

from multimon_core.images.classes import MODEL_CLASSES, ModelClasses
from multimon_core.images.jobs import MODEL_UNDER_TEST
from multimon_core.images.pool import Pool
from multimon_core.images.queries import check_model
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.models.interfaces import VisionLanguageModel
from multimon_core.models.vision.classifiers import Classifier, ZeroShotClassifier
from multimon_core.store.images import StoredImage, known_outputs
from multimon_core.text.strings import digest
from multimon_core.vision.captioner import Captioner
from multimon_core.vision.predictions import predict_outputs


class Examiner:
    def __init__(self, work: Work) -> None:
        self._work = work
        model = work.models.under_test()
        self.model = Captioner.under_test(work) if isinstance(model, VisionLanguageModel) else model
        self.classes: ModelClasses | None = None
        if isinstance(model, Classifier | ZeroShotClassifier):
            self.classes = {
                "model": work.settings.model,
                "names": model.classes,
                "numbered": isinstance(model, Classifier),
            }
        self._key = digest(self.model.name, self.model.revision)

    def adopt(self) -> None:
        """Make the model the session's own."""
        work = self._work
        check_model(work.session, work.settings.model)
        work.remember(*MODEL_UNDER_TEST)
        work.record_model("model under test", self.model)
        if self.classes != work.session.get(MODEL_CLASSES):
            work.session.set(MODEL_CLASSES, self.classes)

    def stored(self, contents: Sequence[str]) -> dict[str, Output]:
        if isinstance(self.model, Captioner):
            return self.model.known(contents)
        return known_outputs(self._work.session.store, self._key, contents)

    def predict(self, images: Sequence[StoredImage]) -> dict[str, Output]:
        """By content. An image that got no answer is left out."""
        if isinstance(self.model, Captioner):
            return self.model.caption(images, "asking the model")
        return predict_outputs(self._work, self.model, self._key, images, "asking the model")


class PoolExaminer(Examiner):
    def __init__(self, work: Work, pool: Pool) -> None:
        super().__init__(work)
        self._pool = pool
        self._known: dict[int, Output] = {}

    def outputs(self, rows: Sequence[int], most_new: int | None = None) -> dict[int, Output]:
        """By row. Left out are images that got no answer and, past `most_new`, those that the model has not seen."""
        contents = self._pool.contents
        unread = [row for row in rows if row not in self._known]
        stored = self.stored([contents[row] for row in unread])
        self._known |= {row: stored[contents[row]] for row in unread if contents[row] in stored}
        missing = [row for row in unread if row not in self._known][:most_new]
        fresh = self.predict(self._pool.images(self._work, missing))
        self._known |= {row: fresh[contents[row]] for row in missing if contents[row] in fresh}
        return {row: self._known[row] for row in rows if row in self._known}
