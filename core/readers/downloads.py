"""The corpora that can be named instead of given."""

import http.client
import os
import shutil
import tempfile
import urllib.request
import zipfile
import zlib
from pathlib import Path
from typing import IO

from filelock import AcquireReturnProxy, FileLock, Timeout

from multimon_core.config.paths import cache_folder, file_sha256, replacing
from multimon_core.errors import ModelError, first_line
from multimon_core.progress import Progress

NAMED_CORPORA = {
    "coco": (
        "http://images.cocodataset.org/annotations/annotations_trainval2017.zip",
        ("annotations/captions_train2017.json", "annotations/captions_val2017.json"),
    ),
    "snli": (
        "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
        tuple(f"snli_1.0/snli_1.0_{split}.jsonl" for split in ("train", "dev", "test")),
    ),
}
_CHECKSUMS = "SHA256SUMS"


def is_named(source: str) -> bool:
    """A file of the same name wins."""
    return source in NAMED_CORPORA and not Path(source).is_file()


def fetch(name: str, progress: Progress) -> list[Path]:
    """The corpus's files, downloaded once, or again if damaged. Only the listed members leave the archive."""
    official_url, members = NAMED_CORPORA[name]
    variable = f"MULTIMON_{name.upper()}_URL"
    url = os.environ.get(variable) or official_url
    folder = cache_folder(name)
    targets = [folder / Path(member).name for member in members]
    with _locked(folder / "download.lock", f"waiting for another download of {name}", progress):
        if _are_whole(targets, folder / _CHECKSUMS):
            return targets
        try:
            with tempfile.TemporaryFile(dir=folder) as download:
                _download(url, download, f"downloading {name}", progress)
                with zipfile.ZipFile(download) as archive:
                    for member, target in zip(members, targets, strict=True):
                        with replacing(target) as scratch, archive.open(member) as source, scratch.open("wb") as copy:
                            shutil.copyfileobj(source, copy)
            with replacing(folder / _CHECKSUMS) as scratch:
                scratch.write_bytes(_checksums(targets))
        except (OSError, ValueError, KeyError, http.client.HTTPException, zipfile.BadZipFile, zlib.error) as error:
            raise ModelError(
                f"Cannot download {name}: {first_line(error)}.\nTry again, set {variable} to a mirror, "
                "or name the files."
            ) from None
    return targets


def _are_whole(files: list[Path], checksums: Path) -> bool:
    """A file of lines that was cut short would read as a smaller corpus."""
    try:
        return checksums.read_bytes() == _checksums(files)
    except OSError:
        return False


def _checksums(files: list[Path]) -> bytes:
    return "".join(f"{file_sha256(file)}  {file.name}\n" for file in files).encode()


def _locked(path: Path, stage: str, progress: Progress) -> AcquireReturnProxy:
    """Gives way while it waits, since the holder may be a job that takes turns with this one."""
    while True:
        try:
            return FileLock(path).acquire(timeout=0.1)
        except Timeout:
            progress.update(stage)


def _download(url: str, target: IO[bytes], stage: str, progress: Progress) -> None:
    with urllib.request.urlopen(url, timeout=30) as response:
        total = int(response.headers.get("Content-Length") or 0)
        while chunk := response.read(1 << 18):
            target.write(chunk)
            progress.update(f"{stage} (kB)", target.tell() // 1000, total // 1000)
    if target.tell() < total:
        raise ConnectionError(f"the connection closed after {target.tell():,} of {total:,} bytes")
