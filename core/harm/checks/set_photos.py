"""Where a set's photos are now, and which of them the encoders under test can be judged on."""

from collections.abc import Sequence
from pathlib import Path

from multimon_core.errors import InputError, first_line
from multimon_core.harm.checks.exported_set import ExportedSet
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.checks.photo_encoders import PhotoEncoder, photo_encoders, trained_on_by_any, without_vector
from multimon_core.harm.photo_vectors import image_tower
from multimon_core.harm.photos import Photo, identify, is_on_disk
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_core.readers.image_names import ImageFinder


class SetPhotos:
    """The encoder under test comes first, and then its baseline. A photo is left out for both or for neither."""

    def __init__(self, work: Work, args: CheckArgs, exported: ExportedSet, encoders: Sequence[TextEncoder]) -> None:
        # Winoground keeps its photos in a folder of this name.
        beside = Path(args.table).with_name("images")
        self._find = ImageFinder(Path(args.table), args.images or (str(beside) if beside.is_dir() else None))
        searched = exported.search.tests.photos if exported.search else []
        # By the name that a row gives it.
        self.named = {photo.picture.name: photo for photo in searched}
        as_exported = {photo: photo.content for photo in searched}
        for photo in searched:
            photo.picture, photo.content = self._located(photo, look_first=bool(args.images)), None
        self._add_photos_of_rows(exported)
        every = list(dict.fromkeys([*searched, *self.named.values()]))
        self._unreadable = identify(work, every)
        # Those of the search test whose files now hold other bytes.
        self.replaced = {photo for photo, then in as_exported.items() if then and photo.content not in (None, then)}
        for photo in self.replaced:
            photo.row = None

        self.encoders: list[PhotoEncoder] = []
        self.missing: set[Photo] = set()
        self.trained_on: set[Photo] = set()
        # Why the encoder has no image tower, as a pipeline's text encoder has none.
        self.no_tower = _no_tower(work, encoders[0]) if every else None
        if every and not self.no_tower:
            table = _as_table(every, exported.search.rows if exported.search else len(every))
            file = args.image_embeddings if any(photo.captions for photo in table) else None
            self.encoders = photo_encoders(
                work, encoders, table, file, exported_settings(Path(args.table)).get("encoder")
            )
            self.missing = without_vector(self.encoders, self._unreadable)
            self.trained_on = trained_on_by_any(work, self.encoders, [one for one in every if one not in self.missing])

    @property
    def why_missing(self) -> str:
        """It completes "a photo that cannot be read, …"."""
        first = next(photo for photo in self._unreadable if photo in self.missing)
        return f"as {first.picture.name}: {self._unreadable[first]} (--images names their folder)"

    @property
    def who_trained(self) -> str:
        return "the encoder or its baseline" if len(self.encoders) > 1 else "the encoder"

    def _located(self, photo: Photo, look_first: bool) -> Picture:
        if is_on_disk(photo.picture) and not look_first:
            return photo.picture
        found = self._find(photo.name)
        return found if is_on_disk(found) else photo.picture

    def _add_photos_of_rows(self, exported: ExportedSet) -> None:
        """Without a search test, they are the table that a file of vectors follows."""
        for row in exported.rows:
            for name, caption in ((row.image_a, row.text_a), (row.image_b, row.text_b)):
                if name and name not in self.named:
                    place = None if exported.search else len(self.named)
                    self.named[name] = Photo(name, self._find(name), [caption], place)


def _no_tower(work: Work, encoder: TextEncoder) -> str | None:
    try:
        image_tower(work, encoder.name)
    except InputError as error:
        return first_line(error)
    return None


def _as_table(photos: Sequence[Photo], rows: int) -> list[Photo]:
    """A blank stands for each of the table's photos that the set does not hold."""
    blank, by_row = Photo("", Picture("")), {photo.row: photo for photo in photos}
    return [by_row.get(row, blank) for row in range(rows)]
