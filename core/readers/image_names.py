"""One image goes by several names: a path, a file name, or an id."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, REGION_MARK, Picture
from multimon_core.readers.cells import filled
from multimon_core.readers.image_files import picture_at, walk, with_region
from multimon_core.readers.kinds import ID_COLUMNS, IMAGE
from multimon_core.readers.records import Record, plain_name

_NUMBERED = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)(?:\.0)?")
# With zeros in front, it would be a file's name without its ending.
_NUMBER = re.compile(r"(0|[1-9]\d*)(?:\.0)?")
# COCO defines its files' names by their ids.
_NAMED_BY_COCO = re.compile(r"(?:.*[/\\])?(?:coco_[a-z]+\d{4}_)?\d{12}(?:\.\w+)?", re.IGNORECASE)


class IdentifiedImage(str):
    """An image's name, from a table that gives the image an id. Where it gives nothing else, the id is the name too."""

    id: str


def identified(name: str, image_id: object) -> str:
    image = IdentifiedImage(name)
    image.id = str(image_id).strip().removesuffix(".0")
    return image


def image_of(record: Record) -> str:
    name = filled(record, "image")
    if "image" in record.roles.by_user:
        return name
    if plain_name(record.column("image")) in ID_COLUMNS:
        return identified(name, name)
    return identified(name, record.cells["image_id"]) if record.cells.get("image_id") not in (None, "") else name


def image_name(cells: Mapping[str, object]) -> str | None:
    """The name of a row's image, if one of its columns gives it."""
    plain = {plain_name(name): value for name, value in cells.items()}
    for column in (column for column in (*IMAGE.sure, *IMAGE.usual) if column in plain):
        name = str(plain[column]).strip()
        # A column called `file` or `path` may as well name a text's own source.
        if column == "image" or name.lower().endswith(ENDINGS):
            return name
        if column == "image_id":
            return identified(name, name)
    return None


def photo_key(name: str) -> str:
    """The same wherever the image's folder is moved to."""
    return _parts(name)[0]


def _parts(name: str) -> tuple[str, ...]:
    """From the file outwards."""
    *folders, file = os.path.normpath(name.replace("\\", "/")).casefold().split("/")
    stem = file.rpartition(".")[0] if file.endswith(ENDINGS) else file
    return match[1] if (match := _NUMBERED.fullmatch(stem)) else stem, *reversed(folders)


def _id_of(name: str) -> str | None:
    if isinstance(name, IdentifiedImage):
        return name.id
    return match[1] if (match := _NUMBER.fullmatch(name)) else None


def is_only_an_id(name: str) -> bool:
    return _id_of(name) == name.removesuffix(".0")


class ImageNames:
    """Finds which of some names is meant: the one of that id, or else the one whose path ends most alike."""

    def __init__(self, names: Iterable[str], source: object) -> None:
        self._source, self._names = source, set(names)
        self._by_ending: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_id: defaultdict[str | None, list[str]] = defaultdict(list)
        self._found_for: dict[str, str] = {}
        for name in sorted(self._names):
            self._by_id[_id_of(name)].append(name)
            parts = _parts(name)
            for length in range(len(parts)):
                self._by_ending[parts[: length + 1]].append(name)
        self._by_id.pop(None, None)

    def find(self, wanted: str) -> str | None:
        same_id = [one for one in self._by_id.get(_id_of(wanted), ()) if is_only_an_id(one) or is_only_an_id(wanted)]
        if len(same_id) > 1:
            raise InputError(f"{self._source} gives the id {wanted} to {same_id[0]} and to {same_id[1]}. Mend it.")
        if same_id:
            return same_id[0]
        found = self._by_name(wanted)
        if found is None or bool(_NUMBER.fullmatch(found)) == bool(_NUMBER.fullmatch(wanted)):
            return found
        number, file = (found, wanted) if _NUMBER.fullmatch(found) else (wanted, found)
        if _id_of(file) is not None:
            # Its table says that it has another id.
            return None
        if isinstance(number, IdentifiedImage) and not _NAMED_BY_COCO.fullmatch(file):
            raise InputError(
                f"The image id {number} need not be the number in the name {file}, and no list says whose it is.\n"
                "Give COCO's file with its list of images, or a table of file names. "
                "If the files are named after the ids, add --role image=image_id."
            )
        return found

    def _by_name(self, wanted: str) -> str | None:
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
        whole, mark, box = name.partition(REGION_MARK)
        if mark:
            return with_region(self(whole.removesuffix("::")), box)
        picture = picture_at(name, Path(self._folder, "_") if self._folder else self._table)
        if not self._folder:
            return self._beside_the_table(name, picture)
        if os.path.isfile(picture.path):
            return picture
        if self._listed is None:
            self._listed = ImageNames(map(str, walk(Path(self._folder))), self._folder)
        found = self._listed.find(name)
        return Picture(found) if found else picture

    def _beside_the_table(self, name: str, picture: Picture) -> Picture:
        """kohya's names lack their endings, and What'sUp's start with the folder that their table is in."""
        others = []
        if not (picture.member or name.lower().endswith(ENDINGS) or _NUMBER.fullmatch(name)):
            others = [f"{picture.path}{ending}" for ending in ENDINGS]
        elif name.startswith(f"{self._table.parent.name}/") and not picture.member:
            others = [os.path.abspath(self._table.parent.parent / name)]
        if not others or os.path.isfile(picture.path):
            return picture
        found = list(filter(os.path.isfile, others))
        if len(found) > 1:
            raise InputError(f"The image {name} could be {found[0]} or {found[1]}. Give its ending.")
        return Picture(found[0]) if found else picture
