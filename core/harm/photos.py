"""A table's photos with their captions. A photo is known by its bytes, whatever a table calls it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from multimon_core.errors import InputError
from multimon_core.harm.jobs import WithPhotos
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.readers.captions import read_captions
from multimon_core.readers.image_names import ImageFinder
from multimon_core.vision.captioning import captioned
from multimon_core.vision.intake import register_images
from multimon_core.vision.photo_table import photo_identity

Table = TypeVar("Table", bound=WithPhotos)


@dataclass(eq=False)
class Photo:
    # As its table has it.
    name: str
    picture: Picture
    captions: list[str] = field(default_factory=list)
    # Among the table's distinct images. None for a photo from elsewhere.
    row: int | None = None
    # A hash of its bytes, once `identify` has read them.
    content: str | None = None

    @property
    def identity(self) -> str:
        return photo_identity(self.content, self.name)


def is_on_disk(picture: Picture) -> bool:
    return os.path.isfile(picture.path)


def with_captions(work: Work, args: Table) -> Table:
    """Given a folder of photos alone, a model writes their captions, and its table takes the folder's place."""
    return args if args.column else replace(args, table=captioned(work, args.table, args.reading))


def read_photos(work: Work, args: WithPhotos) -> list[Photo]:
    """Every distinct image, in the order of first appearance."""
    work.progress.update("reading captions")
    find = ImageFinder(Path(args.table), args.images)
    photos: dict[str, Photo] = {}
    first_spelling: dict[Picture, Photo] = {}
    for caption in read_captions(Path(args.table), args.column, args.reading):
        if caption.image not in photos:
            photos[caption.image] = Photo(caption.image, find(caption.image), row=len(photos))
        # A second spelling of a path has a row of its own among the vectors, but is no second photo.
        photo = first_spelling.setdefault(photos[caption.image].picture, photos[caption.image])
        if (text := caption.text.strip()) and text not in photo.captions:
            photo.captions.append(text)
    return list(photos.values())


def usable(work: Work, photos: list[Photo], need_files: bool) -> list[Photo]:
    """Those with a caption and, if it is needed, a file."""
    found = [photo for photo in photos if photo.captions]
    missing = [photo for photo in found if need_files and not is_on_disk(photo.picture)]
    if len(missing) == len(found):
        raise InputError(
            f"None of the {len(found):,} photos is there, as {missing[0].picture.name}.\n"
            "Name the folder that holds them with --images."
        )
    if missing:
        work.progress.note(f"Skipped {len(missing):,} photos that are not there, as {missing[0].picture.name}.")
    skipped = set(missing)
    return [photo for photo in found if photo not in skipped]


def identify(work: Work, photos: Iterable[Photo]) -> dict[Photo, str]:
    """Give each photo its `content`. Returns those that cannot be read, each with the reason."""
    photos = list(photos)
    images = register_images(work, [photo.picture for photo in photos], work.progress)
    unreadable = {}
    for photo in photos:
        if isinstance(image := images[photo.picture], str):
            unreadable[photo] = image
        else:
            photo.content = image.content
    return unreadable


def without_broken(work: Work, photos: Sequence[Photo], need_files: bool) -> list[Photo]:
    """Identifies them. If their files are needed, those that cannot be read are left out."""
    unreadable = identify(work, photos)
    if not (need_files and unreadable):
        return list(photos)
    first, reason = next(iter(unreadable.items()))
    if len(unreadable) == len(photos):
        raise InputError(f"None of the {len(photos):,} photos can be read, as {first.picture.name}: {reason}.")
    work.progress.note(f"Skipped {len(unreadable):,} photos that cannot be read, as {first.picture.name}: {reason}.")
    return [photo for photo in photos if photo not in unreadable]
