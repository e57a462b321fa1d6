"""WebDataset shards, as img2dataset writes them. Nothing is unpacked: an image is read from its place in the shard."""

import tarfile
from functools import lru_cache
from pathlib import Path

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import Picture
from multimon_core.readers.files import opened


def shard_members(path: Path) -> dict[str, Picture]:
    """Every file's place, in the shard's order."""
    return _members(path, file_stamp(str(path)))


@lru_cache(maxsize=64)
def _members(path: Path, _stamp: str) -> dict[str, Picture]:
    try:
        with opened(path) as stream, tarfile.open(fileobj=stream, mode="r:") as shard:
            files = (one for one in shard if one.isfile() and not Path(one.name).name.startswith("."))
            return {one.name: Picture(str(path), one.name, one.offset_data, one.size) for one in files}
    except tarfile.TarError as error:
        raise InputError(f"{path} is not a whole, unzipped tar file: {first_line(error)}. Copy it again.") from None


def sample_key(name: str) -> Path:
    return Path(name).with_name(Path(name).name.partition(".")[0] or "_")
