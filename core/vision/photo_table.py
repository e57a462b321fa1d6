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
from multimon_core.readers.cells import filled
from multimon_core.readers.columns import Columns, plain_name
from multimon_core.readers.image_files import is_collection
from multimon_core.readers.image_names import NAME_COLUMNS, ImageFinder
from multimon_core.readers.pool import read_pool
from multimon_core.readers.tables import read_table
from multimon_core.search.files import SearchFiles
from multimon_core.store.sessions import Key
from multimon_core.text.strings import digest

# Raise this when a change to the readers alters what any table lists.
_READING_VERSION = 1
_ROWS_BETWEEN_TICKS = 10_000


class TableFile(NamedTuple):
    """A table, a folder or a shard, and how to read it."""

    path: str
    # The folder of its images, if their paths do not start from the table's.
    images: str | None = None
    encoding: str = "utf-8"
    caption_column: str | None = None
    image_column: str | None = None

    def state(self) -> str:
        """Changes with what it lists."""
        path = Path(self.path)
        if path.is_dir():
            return digest(_READING_VERSION, self, [(str(file), file_stamp(str(file))) for file in files_in(path)])
        if not path.is_file():
            cause = "is a pipe, which can be read only once" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Name a table or a folder.")
        return digest(_READING_VERSION, self, file_contents(path))


class IndexedPhotos(TypedDict):
    table: str
    images: str | None
    image_embeddings: str | None
    column: str | None
    encoding: str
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


class PhotoTable:
    """It is read once, and then kept on disk until it changes. Only the photos that are asked for are looked for."""

    def __init__(self, file: TableFile, progress: Progress = SILENT) -> None:
        self.file = file
        self._find = ImageFinder(Path(file.path), file.images)
        state, saved = file.state(), SearchFiles("table", file.path)
        stored = saved.read("photos.npz")
        if stored and stored["state"] == state:
            captions: dict[str, str] = json.loads(stored["captions"].tobytes())
        else:
            captions = _first_captions(file, progress)
            with saved.saving(SILENT):
                saved.write("photos.npz", state=state, captions=np.frombuffer(json.dumps(captions).encode(), np.uint8))
        self.names, self.captions = list(captions), list(captions.values())
        self._files = PhotoFiles([], ())
        # How long the last look at every file took.
        self.looking_seconds = 0.0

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


def _first_captions(file: TableFile, progress: Progress) -> dict[str, str]:
    progress.update("reading the table")
    captions: dict[str, str] = {}
    for count, (name, caption) in enumerate(_rows(file), 1):
        captions[name] = captions.get(name) or caption.strip()
        if not count % _ROWS_BETWEEN_TICKS:
            progress.tick()
    return captions


def _rows(file: TableFile) -> Iterator[tuple[str, str]]:
    """Each image's name, with a caption or none."""
    path = Path(file.path)
    holds_images = is_collection(path) or path.suffix.lower() in ENDINGS
    if holds_images:
        # Its captions would leave out the images that have none.
        yield from ((entry.picture.name, "") for entry in read_pool([file.path], None, file.encoding))
    if _has_captions(file):
        yield from ((one.image, one.text) for one in each_caption(path, file.caption_column, file.encoding))
    elif not holds_images:
        tiers = ((plain_name(file.image_column),),) if file.image_column else NAME_COLUMNS
        columns = Columns({"image": tiers}, "Give the table a header, in which one column is called image.")
        yield from ((filled(record, "image"), "") for record in read_table(path, columns, file.encoding))


def _has_captions(file: TableFile) -> bool:
    if file.caption_column or file.image_column:
        return bool(file.caption_column)
    # Any other fault shows again when the names alone are read.
    with suppress(InputError):
        return any(each_caption(Path(file.path), None, file.encoding))
    return False
