"""One image goes by several names: a path, a file name, or COCO's number."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.columns import IMAGE_COLUMNS, plain_name
from multimon_core.readers.image_files import picture_at, walk

NAME_COLUMNS = (*IMAGE_COLUMNS, ("image_id",))
_NUMBERED = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)(?:\.0)?")


def image_name(cells: Mapping[str, object]) -> str | None:
    """The name of a row's image, if one of its columns gives it."""
    plain = {plain_name(name): value for name, value in cells.items()}
    for column in (column for tier in NAME_COLUMNS for column in tier if column in plain):
        name = str(plain[column]).strip()
        # A column called `file` or `path` may as well name a text's own source.
        if column in ("image", "image_id") or name.lower().endswith(ENDINGS):
            return name
    return None


def photo_key(name: str) -> str:
    """The same wherever the image's folder is moved to."""
    return _parts(name)[0]


def _parts(name: str) -> tuple[str, ...]:
    """From the file outwards."""
    *folders, file = os.path.normpath(name.replace("\\", "/")).casefold().split("/")
    stem = file.rpartition(".")[0] if file.endswith(ENDINGS) else file
    return match[1] if (match := _NUMBERED.fullmatch(stem)) else stem, *reversed(folders)


class ImageNames:
    """Finds which of some names is meant: the one whose path ends most alike."""

    def __init__(self, names: Iterable[str], source: object) -> None:
        self._source, self._names = source, set(names)
        self._by_ending: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self._found_for: dict[str, str] = {}
        for name in sorted(self._names):
            parts = _parts(name)
            for length in range(len(parts)):
                self._by_ending[parts[: length + 1]].append(name)

    def find(self, wanted: str) -> str | None:
        parts = _parts(wanted)
        endings = (self._by_ending.get(parts[:length]) for length in range(len(parts), 0, -1))
        fits = [wanted] if wanted in self._names else next(filter(None, endings), [])
        if len(fits) > 1:
            fits = [name for name in fits if Path(name).name == Path(wanted).name] or fits
        if len(fits) > 1:
            raise InputError(f"The image {wanted} could be {fits[0]} or {fits[1]} of {self._source}. Give its path.")
        for name in fits:
            rival = self._found_for.setdefault(name, wanted)
            if any(own != other for own, other in zip(parts, _parts(rival), strict=False)):
                raise InputError(f"{name} of {self._source} could be {rival} or {wanted}. Give both by their paths.")
        return fits[0] if fits else None


def check_image_folder(folder: str | None) -> None:
    if folder and not Path(folder).is_dir():
        raise InputError(f"--images {folder} is not a folder. Check the path.")


class ImageFinder:
    """From a table's name for an image to its file, beside the table or in a folder that the user named."""

    def __init__(self, table: Path, folder: str | None) -> None:
        check_image_folder(folder)
        self._table, self._folder = table, folder
        self._listed: ImageNames | None = None

    def __call__(self, name: str) -> Picture:
        """One that is nowhere gets the path where it was first looked for."""
        picture = picture_at(name, Path(self._folder, "_") if self._folder else self._table)
        if not self._folder or os.path.isfile(picture.path):
            return picture
        if self._listed is None:
            self._listed = ImageNames(map(str, walk(Path(self._folder))), self._folder)
        found = self._listed.find(name)
        return Picture(found) if found else picture
