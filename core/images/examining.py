"""What the model under test says about the pool's images. No image is shown to one model twice."""

from collections.abc import Sequence

from multimon_core.images.jobs import MODEL_UNDER_TEST
from multimon_core.images.pool import Pool
from multimon_core.images.queries import check_model
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output
from multimon_core.store.images import known_outputs
from multimon_core.text.strings import digest
from multimon_core.vision.predictions import predict_outputs


class Examiner:
    def __init__(self, work: Work, pool: Pool) -> None:
        self._work, self._pool = work, pool
        self.model = work.models.under_test()
        self._key = digest(self.model.name, self.model.revision)
        self._known: dict[int, Output] = {}

    def adopt(self) -> None:
        """Make the model the session's own."""
        work = self._work
        check_model(work.session, work.settings.model)
        work.remember(*MODEL_UNDER_TEST)
        work.record_model("model under test", self.model)

    def outputs(self, rows: Sequence[int], most_new: int | None = None) -> dict[int, Output]:
        """By row. Past `most_new`, the later of the rows that the model has not seen are left out."""
        work, contents = self._work, self._pool.contents
        unread = [row for row in rows if row not in self._known]
        stored = known_outputs(work.session.store, self._key, [contents[row] for row in unread])
        self._known |= {row: stored[contents[row]] for row in unread if contents[row] in stored}
        missing = [row for row in unread if row not in self._known][:most_new]
        fresh = predict_outputs(work, self.model, self._key, self._pool.images(work, missing), "asking the model")
        self._known |= {row: fresh[contents[row]] for row in missing}
        return {row: self._known[row] for row in rows if row in self._known}
