"""Where a model's files are, without loading them."""

import json
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError
from huggingface_hub.file_download import repo_folder_name

from multimon_core.errors import first_line

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth")


def file_on_disk(source: str, file: str) -> Path | None:
    """A file of a model's folder or, for a hub id, of its cached revision."""
    if Path(source).exists() or is_path(source):
        return Path(source, file) if Path(source, file).is_file() else None
    cached = try_to_load_from_cache(source, file)
    return Path(cached) if isinstance(cached, str) else None


def fetched_file(source: str, file: str, revision: str | None = None) -> Path | None:
    """As `file_on_disk`, but downloaded if need be. None if the model has no such file."""
    if (found := file_on_disk(source, file)) or Path(source).exists() or is_path(source):
        return found
    try:
        return Path(hf_hub_download(source, file, revision=revision))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError as error:
        # A mirror's 404 lacks the header by which the library knows a missing file.
        if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
            return None
        raise


def json_in(file: Path | None) -> Any:
    """Empty where there is no file."""
    return json.loads(file.read_bytes()) if file else {}


def has_tokenizer(folder: Path) -> bool:
    """Without one of these files transformers makes up an empty vocabulary."""
    return any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))


def is_path(source: str) -> bool:
    return Path(source).is_absolute() or source.startswith(".") or source.count("/") > 1


def weights_on_disk(source: str, part: str = "") -> list[Path]:
    """With `part`, only those of that part of a pipeline."""
    path = Path(source)
    if path.is_file():
        return [path]
    if not path.exists() and not is_path(source):
        path = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=source, repo_type="model"), "snapshots")
    return [file for file in path.rglob(f"{part}/*" if part else "*") if file.suffix in _WEIGHTS and file.exists()]


def hub_answers() -> bool:
    """Asked anew every five minutes, since a worker outlives an outage."""
    return _hub_answers(time.monotonic() // 300)


@lru_cache(maxsize=1)
def _hub_answers(_period: float) -> bool:
    try:
        get_session().head(constants.ENDPOINT, timeout=5, follow_redirects=False)
    except Exception:
        return False
    return True


def hub_refusal(source: str) -> str:
    """Why the hub would not give the model. Empty if it would."""
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    try:
        get_hf_file_metadata(hf_hub_url(source, "config.json"), timeout=10)
    except RemoteEntryNotFoundError:
        # Pipelines and open_clip's models have no such file.
        return ""
    except HfHubHTTPError as error:
        return f"the hub refuses it ({error.response.status_code})"
    except Exception as error:
        return f"the hub cannot be asked for it: {first_line(error)}"
    return ""
