"""Where an image lies, and how it becomes upright 8-bit RGB. Light enough for the interface to import."""

import bisect
import hashlib
import io
import itertools
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError, first_line

_ONE_READER = threading.Lock()
_MAX_PIXELS = 64_000_000
_MAX_BYTES = 256_000_000
DECODING_THREADS = min(8, os.cpu_count() or 1)
ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")
# A member may end in the region that is meant, as a media fragment does: `#xywh=10,20,200,150`.
REGION_MARK = "#xywh="
# Pillow knows more, some of which start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


def _read_cell(path: str, member: str) -> bytes:
    """`member` is COLUMN/ROW/NAME. Raises `OSError` if the file has no image there."""
    import pyarrow

    try:
        column, row, _ = member.rsplit("/", 2)
        with _ONE_READER:
            starts = _starts(path, stamp := file_stamp(path))
            group = bisect.bisect_right(starts, int(row)) - 1
            cell = _column(path, stamp, group, column)[int(row) - starts[group]].as_py()
    except (pyarrow.ArrowException, LookupError, ValueError):
        raise OSError("its Parquet file has no such row") from None
    data = cell.get("bytes") if isinstance(cell, dict) else cell
    if not isinstance(data, bytes):
        raise OSError("its row holds no image")
    return data


@lru_cache(maxsize=256)
def _starts(path: str, _stamp: str) -> list[int]:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
    return [0, *itertools.accumulate(sizes)]


@lru_cache(maxsize=2)
def _column(path: str, _stamp: str, group: int, column: str) -> Any:
    """Parquet is read a row group at a time, and the next image is usually in the same one."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as table:
        return table.read_row_group(group, columns=[column]).column(0)


warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module=r"PIL\.")


class BrokenImage(InputError):
    def __init__(self, name: str, reason: str = "") -> None:
        super().__init__(
            f"Cannot read the image {name}: {reason}. Restore it, or index the pool again." if reason else name
        )
        self.reason = reason


class Picture(NamedTuple):
    """A file, a member of a shard, or a cell of a Parquet file; or a region of one."""

    path: str
    member: str = ""
    start: int = 0
    size: int = 0

    @property
    def name(self) -> str:
        return f"{self.path}::{self.member}" if self.member else self.path

    @property
    def short_name(self) -> str:
        return Path(self.member or self.path).name

    @property
    def whole(self) -> "Picture":
        return self._replace(member=self.member.partition(REGION_MARK)[0])

    def read(self) -> bytes:
        if REGION_MARK in self.member:
            return _region(self.whole, self.member.partition(REGION_MARK)[2])
        if "://" in self.path:
            raise BrokenImage(self.name, "it is an address, and images are never fetched")
        try:
            if not Path(self.path).is_file():
                raise BrokenImage(self.name, "there is no such file")
            if self.member and self.path.lower().endswith(".parquet"):
                return _read_cell(self.path, self.member)
            size = self.size if self.member else Path(self.path).stat().st_size
            if size > _MAX_BYTES:
                raise BrokenImage(self.name, f"it has {size:,} bytes, and the limit is {_MAX_BYTES:,}")
            with open(self.path, "rb") as stream:
                stream.seek(self.start)
                return stream.read(size)
        except OSError as error:
            raise BrokenImage(self.name, error.strerror or first_line(error)) from None

    def open(self, at_least: int | None = None) -> Image.Image:
        return decode(self.read(), self.name, at_least)


def _region(picture: Picture, box: str) -> bytes:
    image, stream = picture.open(), io.BytesIO()
    x, y, width, height = map(int, box.split(","))
    # Some copies of a benchmark hold the region alone, and still give its box.
    if image.size != (width, height):
        overlaps = -width < x < image.width and -height < y < image.height
        if not overlaps or min(width, height) < 1 or width * height > _MAX_PIXELS:
            raise BrokenImage(picture.name, f"its box {box} is empty, or lies outside it")
        image = image.crop((x, y, x + width, y + height))
    image.save(stream, "BMP")
    return stream.getvalue()


def open_all(pictures: Sequence[Picture], then: Callable[[Image.Image], Any] = lambda image: image) -> list[Any]:
    """In threads, since Pillow decodes and resizes outside Python's lock. Only what `then` makes of each is held."""
    with ThreadPoolExecutor(DECODING_THREADS) as threads:
        return list(threads.map(lambda picture: then(picture.open()), pictures))


def content_hash(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()


def decode(data: bytes, name: str, at_least: int | None = None) -> Image.Image:
    """With `at_least`, a JPEG may come at a fraction of its size, but with no side shorter than that."""
    too_large = BrokenImage(name, f"it has more than the limit of {_MAX_PIXELS:,} pixels")
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > _MAX_PIXELS:
            raise too_large
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return _as_rgb(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise BrokenImage(name, "it is not an image in a known format") from None
    except (BrokenImage, MemoryError):
        raise
    except Exception as error:
        # Damaged files make Pillow raise errors of many kinds.
        raise BrokenImage(name, first_line(error)) from None


def _as_rgb(image: Image.Image) -> Image.Image:
    # Left to Pillow, deep greys are clipped to white, and transparent pixels show whatever colour lies under them.
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257)
    elif image.mode == "F":
        image = image.point(lambda value: value * 255)
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def encoded(image: Image.Image, format: str, longest: int) -> bytes:
    copy, stream = image.copy(), io.BytesIO()
    copy.thumbnail((longest, longest))
    copy.save(stream, format, quality=90)
    return stream.getvalue()
