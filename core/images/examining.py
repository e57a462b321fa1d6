"""What the model under test says about the pool's images. No image is shown to one model twice."""

from collections.abc import Sequence

from multimon_core.images.pool import Pool
from multimon_core.outputs import Output
from multimon_core.store.image_tests import SUBJECT_SETTINGS, check_model
from multimon_core.store.pool import known_outputs, save_outputs
from multimon_core.text import digest
from multimon_core.work import Work


class Examiner:
    def __init__(self, work: Work, pool: Pool) -> None:
        self._work, self._pool = work, pool
        self.subject = work.shelf.subject(work.settings)
        self._key = digest(self.subject.name, self.subject.revision)
        self._known: dict[int, Output] = {}

    def adopt(self) -> None:
        """Make the model the session's own."""
        work = self._work
        check_model(work.session, work.settings.model)
        work.remember(*SUBJECT_SETTINGS)
        work.record_model("model under test", self.subject)

    def outputs(self, rows: Sequence[int], most_new: int | None = None) -> dict[int, Output]:
        """By row. Past `most_new`, the later of the rows that the model has not seen are left out."""
        work, contents = self._work, self._pool.contents
        unread = [row for row in rows if row not in self._known]
        stored = known_outputs(work.session.store, self._key, [contents[row] for row in unread])
        self._known |= {row: stored[contents[row]] for row in unread if contents[row] in stored}
        missing, done = [row for row in unread if row not in self._known][:most_new], 0
        if missing:
            work.progress.update("asking the model", 0, len(missing))
            pictures = [image.picture for image in self._pool.images(work, missing)]
            for outputs in self.subject.look(pictures, work.progress):
                fresh = dict(zip(missing[done : done + len(outputs)], outputs, strict=True))
                save_outputs(work.session.store, self._key, {contents[row]: output for row, output in fresh.items()})
                self._known |= fresh
                done += len(fresh)
                work.progress.update("asking the model", done, len(missing))
        return {row: self._known[row] for row in rows if row in self._known}
