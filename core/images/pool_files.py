"""The images that `images index` is given, each with its row among the user's vectors."""

from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.images.jobs import IndexArgs
from multimon_core.media.pictures import Picture
from multimon_core.progress import Progress
from multimon_core.readers.image_files import picture_at
from multimon_core.readers.pool import PoolEntry, read_pool
from multimon_core.readers.precheck import precheck_pool
from multimon_core.vision.photo_table import ListedPhoto, PhotoTable, TableFile


class PoolImage(NamedTuple):
    # Its row is the one among the distinct images.
    photo: ListedPhoto
    entry: PoolEntry
    # The place of its first record.
    record: int


class PoolFiles(NamedTuple):
    # Each once, however many records name it.
    images: list[PoolImage]
    records: int
    # As many as a file of vectors has rows: a second spelling of a path has one of its own.
    distinct: int


def read_pool_files(args: IndexArgs, progress: Progress) -> PoolFiles:
    images: dict[Picture, PoolImage] = {}
    records = distinct = 0
    for source in args.pool:
        entries = list(read_pool([source], args.column, args.reading, with_ids=bool(args.images)))
        photos = _photos(source, args, entries, progress)
        by_place = dict(reversed(photos))
        for record, entry in enumerate(entries, records):
            photo = by_place[entry.picture]
            images.setdefault(photo.picture, PoolImage(photo._replace(row=distinct + photo.row), entry, record))
        records, distinct = records + len(entries), distinct + len(photos)
    return PoolFiles(list(images.values()), records, distinct)


def precheck_index(args: IndexArgs) -> None:
    if args.embeddings and args.image_embeddings:
        raise InputError("--embeddings and --image-embeddings both name the vectors. Give one of them.")
    precheck_pool(args, with_ids=bool(args.images))


def _photos(
    source: str, args: IndexArgs, entries: list[PoolEntry], progress: Progress
) -> list[tuple[Picture, ListedPhoto]]:
    """Each with the picture that its entry has. Only vectors and a folder of images need the table's own names."""
    if entries and (args.images or args.embeddings or args.image_embeddings):
        table = PhotoTable(TableFile(source, args.images, args.reading, image_column=args.column), progress)
        return [(picture_at(name, Path(source)), table.photo(row)) for row, name in enumerate(table.names)]
    pictures = dict.fromkeys(entry.picture for entry in entries)
    return [(picture, ListedPhoto(picture.name, picture, "", row)) for row, picture in enumerate(pictures)]
