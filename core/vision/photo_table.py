"""A table's distinct images, in the order of first appearance, which is that of the rows of their vectors."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from multimon_core.config.contents import file_contents, files_in
from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.progress import SILENT, Progress
from multimon_core.readers.captions import each_caption
from multimon_core.readers.image_files import is_collection
from multimon_core.readers.image_names import IdentifiedImage, ImageFinder, identified, image_of
from multimon_core.readers.kinds import CAPTIONS
from multimon_core.readers.pool import read_pool
from multimon_core.readers.reading import PLAINLY, Reading, TableRead, report, reports
from multimon_core.readers.tables import read_table
from multimon_core.search.files import SearchFiles
from multimon_core.store.sessions import Key
from multimon_core.text.strings import digest

# Raise this when a change to the readers alters what any table lists.
_READING_VERSION = 2
_ROWS_BETWEEN_TICKS = 10_000


class TableFile(NamedTuple):
    """A table, a folder or a shard, and how to read it."""

    path: str
    # The folder of its images, if their paths do not start from the table's.
    images: str | None = None
    reading: Reading = PLAINLY
    caption_column: str | None = None
    image_column: str | None = None

    def state(self) -> str:
        """Changes with what it lists."""
        path = Path(self.path)
        how = _READING_VERSION, self._replace(reading=self.reading._replace(tables=()))
        if path.is_dir():
            return digest(how, [(str(file), file_stamp(str(file))) for file in files_in(path)])
        if not path.is_file():
            cause = "is a pipe, which can be read only once" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Name a table or a folder.")
        return digest(how, file_contents(path))


class IndexedPhotos(TypedDict):
    table: str
    images: str | None
    image_embeddings: str | None
    column: str | None
    encoding: str
    role: list[str]
    encoder: str


# What the session last searched or indexed. The forms of both start with it.
LAST_PHOTOS = Key[IndexedPhotos]("last photos")


class ListedPhoto(NamedTuple):
    # As its table has it.
    name: str
    picture: Picture
    # Its first. Empty if it has none.
    caption: str
    row: int


class PhotoFiles(NamedTuple):
    # Each file once.
    photos: list[ListedPhoto]
    stamps: tuple[str, ...]


class _Listing(TypedDict):
    # By each image's name, its first caption, and its id if it has one.
    captions: dict[str, str]
    ids: dict[str, str]
    read: list[TableRead]


class PhotoTable:
    """It is read once, and then kept on disk until it changes. Only the photos that are asked for are looked for."""

    def __init__(self, file: TableFile, progress: Progress = SILENT) -> None:
        self.file = file
        self._find = ImageFinder(Path(file.path), file.images)
        state, saved = file.state(), SearchFiles("table", file.path)
        stored = saved.read("photos.npz")
        if stored and stored["state"] == state:
            listing: _Listing = json.loads(stored["listing"].tobytes())
        else:
            listing = _listing(file, progress)
            with saved.saving(SILENT):
                saved.write("photos.npz", state=state, listing=np.frombuffer(json.dumps(listing).encode(), np.uint8))
        self.names, self.captions = list(listing["captions"]), list(listing["captions"].values())
        if ids := listing["ids"]:
            self.names = [identified(name, ids[name]) if name in ids else name for name in self.names]
        self.read = listing["read"]
        self.tell()
        self._files = PhotoFiles([], ())
        # How long the last look at every file took.
        self.looking_seconds = 0.0

    def tell(self) -> None:
        """Report how its file was read, which may have been for an earlier job."""
        for read in self.read:
            report(read.copy())

    def __len__(self) -> int:
        return len(self.names)

    def photo(self, row: int) -> ListedPhoto:
        return ListedPhoto(self.names[row], self._find(self.names[row]), self.captions[row], row)

    def photos(self, rows: Sequence[int]) -> list[ListedPhoto]:
        """As they lie now, though files may have come or moved since the images' folder was listed."""
        photos = [self.photo(row) for row in rows]
        if self.file.images and not all(os.path.isfile(photo.picture.path) for photo in photos):
            self._find = ImageFinder(Path(self.file.path), self.file.images)
            photos = [self.photo(row) for row in rows]
        return photos

    def files(self) -> PhotoFiles:
        """It looks at every file, so the answer is another as soon as one has changed."""
        may_have_come = self.file.images and "" in self._files.stamps
        if may_have_come or not self._files.photos or self._stamps(self._files.photos) != self._files.stamps:
            photos = distinct_files(self.photos(range(len(self))))
            self._files = PhotoFiles(photos, self._stamps(photos))
        return self._files

    def _stamps(self, photos: Iterable[ListedPhoto]) -> tuple[str, ...]:
        started = time.perf_counter()
        stamps = tuple(file_stamp(photo.picture.path) for photo in photos)
        self.looking_seconds = time.perf_counter() - started
        return stamps


def photo_identity(content: str | None, name: str) -> str:
    """Only a photo that could not be read has to go by its name."""
    return content or os.path.normpath(name)


def distinct_files(photos: Iterable[ListedPhoto]) -> list[ListedPhoto]:
    """A second spelling of a path has a row of its own among the vectors, but is no second photo."""
    firsts: dict[Picture, ListedPhoto] = {}
    for photo in photos:
        firsts.setdefault(photo.picture, photo)
    return list(firsts.values())


def _listing(file: TableFile, progress: Progress) -> _Listing:
    progress.update("reading the table")
    captions: dict[str, str] = {}
    with reports() as read:
        for count, (name, caption) in enumerate(_rows(file), 1):
            captions[name] = captions.get(name) or caption.strip()
            if not count % _ROWS_BETWEEN_TICKS:
                progress.tick()
    ids = {str(name): name.id for name in captions if isinstance(name, IdentifiedImage)}
    return {"captions": captions, "ids": ids, "read": read}


def _rows(file: TableFile) -> Iterator[tuple[str, str]]:
    """Each image's name, with a caption or none."""
    path = Path(file.path)
    holds_images = is_collection(path) or path.suffix.lower() in ENDINGS
    if holds_images:
        # Its captions would leave out the images that have none.
        yield from ((entry.picture.name, "") for entry in read_pool([file.path], None, file.reading))
    if _has_captions(file):
        yield from ((one.image, one.text) for one in each_caption(path, file.caption_column, file.reading))
    elif not holds_images:
        kind = CAPTIONS.without("caption").naming("image", file.image_column)
        yield from ((image_of(record), "") for record in read_table(path, kind, file.reading))


def _has_captions(file: TableFile) -> bool:
    if file.caption_column or file.image_column:
        return bool(file.caption_column)
    if file.reading.named("caption", Path(file.path)):
        return True
    # Any other fault shows again when the names alone are read.
    with suppress(InputError):
        return any(each_caption(Path(file.path), None, file.reading))
    return False
