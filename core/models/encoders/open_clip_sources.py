"""Where an open_clip model comes from: a tag, a checkpoint, or a folder or hub repository with its configuration."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import open_clip
from huggingface_hub import snapshot_download

from multimon_core.config.model_names import HF_HUB, LOCAL_DIR, OPEN_CLIP_CONFIG, ModelName
from multimon_core.errors import InputError, ModelError
from multimon_core.models.downloads import cached_tag
from multimon_core.models.loading import pinned, revision_of

_PREPROCESSING = ("mean", "std", "interpolation", "resize_mode")


@dataclass(frozen=True)
class Source:
    # What open_clip is given as the model's name, and as its weights.
    architecture: str
    weights: str | None
    config: dict[str, Any]
    revision: str
    # How images were prepared in training, where the name alone does not tell open_clip.
    preprocessing: dict[str, Any] = field(default_factory=dict)
    quick_gelu: bool = False

    def tokenizer(self) -> Any:
        on_hub = self.weights and self.config["text_cfg"].get("hf_tokenizer_name")
        return open_clip.get_tokenizer(self.architecture, **(pinned(on_hub, "tokenizer_config.json") if on_hub else {}))

    def create(self) -> tuple[Any, Any]:
        """Both towers, and the transform of images that goes with the weights."""
        model, _, transform = open_clip.create_model_and_transforms(
            self.architecture,
            self.weights,
            force_quick_gelu=self.quick_gelu,
            require_pretrained=True,
            **{f"image_{key}": self.preprocessing.get(key) for key in _PREPROCESSING},
        )
        return model, transform


def find_source(name: ModelName) -> Source:
    if name.architecture == LOCAL_DIR:
        return _in_folder(Path(name.model), revision_of(name.model))
    if name.architecture == HF_HUB:
        return _on_hub(name.model)
    architecture, weights = name.architecture, name.model
    if not weights:
        raise InputError(f"{name} names no weights, and random ones are no test. Use open_clip:ARCH/TAG_OR_CHECKPOINT.")
    # Checked here because open_clip gives an unknown name CLIP's tokenizer, with only a warning.
    if architecture not in open_clip.list_models():
        raise ModelError(f"open_clip has no architecture {architecture}. See open_clip.list_models().")
    config = open_clip.get_model_config(architecture)
    if tag := open_clip.get_pretrained_cfg(architecture, weights):
        # A tag fixes its activation; open_clip only warns when the architecture has the other one.
        if config.get("quick_gelu") and not tag.get("quick_gelu"):
            raise InputError(f"The tag {weights} was trained without QuickGELU. Leave out -quickgelu.")
        # Given a tag, open_clip asks the hub every time. Given the file, it must be told what the tag implies.
        file, revision = cached_tag(tag.get("hf_hub", "")) or weights, tag.get("hf_hub") or tag["url"]
        return Source(architecture, file, config, revision, tag, tag.get("quick_gelu", False))
    if Path(weights).is_file():
        return Source(architecture, weights, config, revision_of(weights))
    tags = ", ".join(open_clip.list_pretrained_tags_by_model(architecture)) or "none"
    raise ModelError(f"{weights} is neither a file nor a tag of {architecture}. Its tags: {tags}.")


def _in_folder(folder: Path, revision: str) -> Source:
    if not (folder / OPEN_CLIP_CONFIG).is_file():
        raise ModelError(f"{folder} has no {OPEN_CLIP_CONFIG}. For a lone checkpoint, use open_clip:ARCH/CHECKPOINT.")
    architecture = f"{LOCAL_DIR}:{folder}"
    return Source(architecture, None, open_clip.get_model_config(architecture), revision)


def _on_hub(repository: str) -> Source:
    """Opened as a folder, which holds every file to one revision and needs no network once they are there."""
    revision = revision_of(repository, OPEN_CLIP_CONFIG)
    small = ["*.json", "*.txt", "*.model"]
    if weights := cached_tag(f"{repository}/"):
        return _in_folder(Path(weights).parent, revision)
    folder = Path(snapshot_download(repository, revision=revision, allow_patterns=[*small, "open_clip*.safetensors"]))
    if not any(folder.glob("open_clip*.safetensors")):
        snapshot_download(repository, revision=revision, allow_patterns=["open_clip*.bin"])
    return _in_folder(folder, revision)


def save_folder(folder: Path, source: Source, model: Any, tokenizer: Any) -> None:
    """In the layout that open_clip loads as `local-dir:FOLDER`."""
    from safetensors.torch import save_file

    save_file(
        {name: value.cpu().clone() for name, value in model.state_dict().items()},
        folder / "open_clip_model.safetensors",
    )
    if hasattr(tokenizer, "save_pretrained"):
        tokenizer.save_pretrained(folder)
    config = source.config | {"quick_gelu": True} if source.quick_gelu else source.config
    preprocessing = {key: model.visual.preprocess_cfg[key] for key in _PREPROCESSING}
    document = json.dumps({"model_cfg": config, "preprocess_cfg": preprocessing}, indent=2)
    (folder / OPEN_CLIP_CONFIG).write_text(document + "\n", encoding="utf-8")
