"""A folder that holds a query correction: writing it, reading it, and the encoder that it corrects."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.config.contents import file_contents, folder_contents
from multimon_core.config.model_names import OPEN_CLIP_CONFIG, ModelName, anchored, parse_model_name
from multimon_core.errors import ModelError, first_line
from multimon_core.models import query_correction
from multimon_core.models.negation_words import write_languages
from multimon_core.models.query_correction import FORMAT, NEGATION_WORDS, SETTINGS, VECTORS, Correction
from multimon_core.text.strings import digest

_OWN_FOLDER = "."
_FINGERPRINT = "base-fingerprint.npy"


class Base(NamedTuple):
    name: ModelName
    # What it was when the correction was fitted.
    revision: str
    # Only of a served one.
    fingerprint: Vectors | None


class Fitted(Protocol):
    name: str
    revision: str
    fingerprint: Vectors | None


def save_correction(folder: Path, correction: Correction, base: Fitted | None) -> None:
    """`base` is the encoder that it was fitted on. None stands for a tower that is saved in this folder already."""
    settings = {
        "format": FORMAT,
        "base": anchored(base.name) if base else _OWN_FOLDER,
        "base_revision": base.revision if base else weights_revision(folder),
        "strengths": correction.strengths._asdict(),
        "neutral": correction.neutral,
        "contrast_words": sorted(correction.contrast_words),
    }
    (folder / SETTINGS).write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    np.savez(
        folder / VECTORS,
        words=np.array(list(correction.directions), dtype=str),
        directions=np.array(list(correction.directions.values()), dtype=np.float32),
        mean_photo=correction.mean_photo,
        constant=correction.constant,
    )
    if base and base.fingerprint is not None:
        np.save(folder / _FINGERPRINT, base.fingerprint)
    write_languages(folder / NEGATION_WORDS, correction.languages)
    shutil.copyfile(query_correction.__file__, folder / Path(query_correction.__file__).name)


def has_correction(name: ModelName) -> bool:
    return name.may_be_path and Path(name.model, SETTINGS).is_file()


def base_of(name: ModelName) -> Base | None:
    """None if the name is not that of a correction's folder. A base is opened without any correction of its own."""
    if not has_correction(name):
        return None
    with _reading(Path(name.model)):
        settings = json.loads(Path(name.model, SETTINGS).read_bytes())
        base = parse_model_name(name.model if settings["base"] == _OWN_FOLDER else settings["base"])
        file = Path(name.model, _FINGERPRINT)
        return Base(base, settings["base_revision"], np.load(file) if file.is_file() else None)


def read_correction(folder: Path) -> tuple[Correction, str]:
    """With a hash of its contents. The folder's copy of the code is never run."""
    with _reading(folder):
        correction = Correction.load(folder)
        stored = [file_contents(folder / name) for name in (NEGATION_WORDS, VECTORS)]
        return correction, digest(stored, correction.strengths, correction.neutral, sorted(correction.contrast_words))


def weights_revision(folder: Path) -> str:
    """Of a tower that shares its folder with a correction, whose words may be edited without making it another."""

    def counts(file: Path) -> bool:
        return file.suffix == ".safetensors" or file.name in ("config.json", OPEN_CLIP_CONFIG)

    return "local-" + digest(folder_contents(folder, counts))


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise ModelError(
            f"Cannot read the query correction in {folder}: {cause}.\n"
            f"Mend {NEGATION_WORDS} or {SETTINGS} if you edited it, or copy the folder again."
        ) from None
