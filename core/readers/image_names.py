"""One image goes by several names: a path, a file name, or COCO's number."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.pictures import ENDINGS, Picture
from multimon_core.readers.pool import IMAGE_COLUMNS, located, walk

NAME_COLUMNS = (*IMAGE_COLUMNS, ("image_id",))
_NUMBERED = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)(?:\.0)?")


def _parts(name: str) -> list[str]:
    *folders, file = os.path.normpath(name.replace("\\", "/")).casefold().split("/")
    stem = file.rpartition(".")[0] if file.endswith(ENDINGS) else file
    return [*folders, match[1] if (match := _NUMBERED.fullmatch(stem)) else stem]


class ImageNames:
    """Finds which of some names is meant. Folders count where both sides give them."""

    def __init__(self, names: Iterable[str], source: object) -> None:
        self._source, self._names = source, set(names)
        self._by_file: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(self._names):
            self._by_file[_parts(name)[-1]].append(name)

    def find(self, wanted: str) -> str | None:
        if wanted in self._names:
            return wanted
        parts = _parts(wanted)[::-1]
        fits = {
            name: (len(os.path.commonprefix([parts, _parts(name)[::-1]])), Path(name).name == Path(wanted).name)
            for name in self._by_file.get(parts[0], ())
        }
        most = max(fits.values(), default=None)
        best = [name for name, fit in fits.items() if fit == most]
        if len(best) > 1:
            raise InputError(f"The image {wanted} could be {best[0]} or {best[1]} of {self._source}. Give its path.")
        return best[0] if best else None


class ImageFinder:
    """From a table's name for an image to its file, beside the table or in a folder that the user named."""

    def __init__(self, table: Path, folder: str | None) -> None:
        if folder and not Path(folder).is_dir():
            raise InputError(f"--images {folder} is not a folder. Check the path.")
        self._table, self._folder = table, folder
        self._listed: ImageNames | None = None

    def __call__(self, name: str) -> Picture:
        """One that is nowhere gets the path where it was first looked for."""
        path = located(name, Path(self._folder, "_") if self._folder else self._table)
        if not self._folder or os.path.isfile(path):
            return Picture(path)
        if self._listed is None:
            self._listed = ImageNames(map(str, walk(Path(self._folder))), self._folder)
        return Picture(self._listed.find(name) or path)
