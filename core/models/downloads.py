"""Where a model's files are, without loading or fetching them."""

from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError
from huggingface_hub.file_download import repo_folder_name

from multimon_core.errors import first_line

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth")


def source_of(name: str) -> str:
    """The hub id or path behind a model's name."""
    if not name.startswith("open_clip:"):
        return name
    import open_clip

    architecture, _, weights = name.removeprefix("open_clip:").partition("/")
    return open_clip.get_pretrained_cfg(architecture, weights).get("hf_hub", "").rstrip("/") or weights


def is_path(source: str) -> bool:
    return Path(source).is_absolute() or source.startswith(".") or source.count("/") > 1


def weights_on_disk(source: str) -> list[Path]:
    path = Path(source)
    if path.is_file():
        return [path]
    if not path.exists() and not is_path(source):
        path = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=source, repo_type="model"), "snapshots")
    return [file for file in path.rglob("*") if file.suffix in _WEIGHTS and file.exists()]


def hub_refusal(source: str) -> str:
    """Why the hub would not give the model. Empty if it would."""
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    try:
        get_hf_file_metadata(hf_hub_url(source, "config.json"), timeout=10)
    except RemoteEntryNotFoundError:
        # open_clip's models have no such file.
        return ""
    except HfHubHTTPError as error:
        return f"the hub refuses it ({error.response.status_code})"
    except Exception as error:
        return f"the hub cannot be asked for it: {first_line(error)}"
    return ""
