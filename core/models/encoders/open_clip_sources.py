"""Where an open_clip model comes from: a tag, a checkpoint, or a folder or hub repository with its configuration."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import open_clip
from open_clip.tokenizer import HFTokenizer

from multimon_core.compute.memory_budget import CPU, reserve_memory
from multimon_core.config.model_names import HF_HUB, LOCAL_DIR, OPEN_CLIP_CONFIG, ModelName
from multimon_core.errors import InputError, ModelError
from multimon_core.models.downloads import OPEN_CLIP_FILES, cached_tag, fetched_file, has_tokenizer, weights_on_disk
from multimon_core.models.encoders.open_clip_images import (
    FAMILIES,
    Preprocessing,
    likeliest_preprocessing,
    stated_preprocessing,
)
from multimon_core.models.loading import pinned, revision_of


@dataclass(frozen=True)
class OpenClipSource:
    # What open_clip is given as the model's name, and as its weights.
    architecture: str
    weights: str
    config: dict[str, Any]
    revision: str
    preprocessing: Preprocessing
    quick_gelu: bool = False
    # A warning, where nothing says how images were prepared in training.
    assumption: str = ""
    # Where the configuration lies, unless open_clip knows the architecture by name.
    folder: Path | None = None
    is_tag: bool = False

    def tokenizer(self) -> Any:
        text = self.config.get("text_cfg", {})
        elsewhere = text.get("hf_tokenizer_name")
        if not elsewhere or (self.folder and has_tokenizer(self.folder)):
            return open_clip.get_tokenizer(self.architecture)
        options = pinned(elsewhere, "tokenizer_config.json")
        if not self.folder:
            return open_clip.get_tokenizer(self.architecture, **options)
        # For a folder, open_clip would look nowhere else.
        options = text.get("tokenizer_kwargs", {}) | options
        context = text.get("context_length", open_clip.tokenizer.DEFAULT_CONTEXT_LENGTH)
        return HFTokenizer(elsewhere, context_length=context, tokenizer_mode=text.get("tokenizer_mode"), **options)

    def create(self) -> tuple[Any, Any]:
        """Both towers, and the transform of images that goes with the weights."""
        if Path(self.weights).is_file():
            reserve_memory(self.architecture, Path(self.weights).stat().st_size, CPU)
        options = {f"image_{key}": value for key, value in self.preprocessing._asdict().items()}
        if self.folder:
            # Left to choose among a folder's files, open_clip takes any, or none.
            model, _, transform = open_clip.create_model_and_transforms(
                self.architecture, load_weights=False, pretrained_text=False, **options
            )
            open_clip.load_checkpoint(model, self.weights, strict=True)
        else:
            model, _, transform = open_clip.create_model_and_transforms(
                self.architecture, self.weights, force_quick_gelu=self.quick_gelu, require_pretrained=True, **options
            )
        return model, transform


def find_source(name: ModelName) -> OpenClipSource:
    if name.architecture == LOCAL_DIR:
        return _on_disk(Path(name.model))
    if name.architecture == HF_HUB:
        return _on_hub(name.model)
    source = _of_architecture(name)
    if name.preprocessing:
        stated = stated_preprocessing(name.architecture, name.preprocessing)
        return replace(source, preprocessing=stated, assumption="", is_tag=False)
    return source


def _of_architecture(name: ModelName) -> OpenClipSource:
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
        quick_gelu = tag.get("quick_gelu", False)
        return OpenClipSource(architecture, file, config, revision, Preprocessing.of(tag), quick_gelu, is_tag=True)
    if Path(weights).is_file():
        return _checkpoint(architecture, Path(weights), config)
    tags = ", ".join(open_clip.list_pretrained_tags_by_model(architecture)) or "none"
    raise ModelError(f"{weights} is neither a file nor a tag of {architecture}. Its tags: {tags}.")


def _checkpoint(architecture: str, file: Path, config: dict[str, Any]) -> OpenClipSource:
    """A configuration beside it gives the activation and the preprocessing, unless it describes another model."""
    preprocessing, whose = likeliest_preprocessing(architecture)
    assumption = (
        f"WARNING: {file.name} does not say how its images were prepared in training, so {whose} normalisation is "
        f"assumed ({preprocessing}). If that is wrong, so is every figure on images. State it as "
        f"open_clip:{architecture}@WAY/{file}, where WAY is {', '.join(FAMILIES)} or the tag that training began from."
    )
    source = OpenClipSource(
        architecture, str(file), config, revision_of(str(file)), preprocessing, assumption=assumption
    )
    beside = file.with_name(OPEN_CLIP_CONFIG)
    document = _read(beside) if beside.is_file() else {}
    described = document.get("model_cfg", {})
    if not _agree(described, config):
        return source
    if described and config.get("quick_gelu") and not described.get("quick_gelu"):
        raise InputError(f"{beside} says that the model was trained without QuickGELU. Leave out -quickgelu.")
    if described.get("quick_gelu") and not config.get("quick_gelu"):
        source = replace(source, quick_gelu=True, revision=f"{source.revision}-quickgelu")
    if stated := document.get("preprocess_cfg"):
        source = replace(source, preprocessing=Preprocessing.of(stated), assumption="")
    return source


def _agree(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """On the width, and on whatever both say of the image tower."""
    one, other = ({"embed_dim": config.get("embed_dim")} | config.get("vision_cfg", {}) for config in (first, second))
    return all(one[key] in (other[key], None) for key in one.keys() & other.keys())


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"Cannot read {file}: {error}.\nMend it, or copy it again.") from None


def _on_disk(path: Path) -> OpenClipSource:
    """A folder, or one checkpoint in it."""
    if not path.exists():
        raise FileNotFoundError("there is no such folder")
    folder = path.parent if path.is_file() else path
    if not (folder / OPEN_CLIP_CONFIG).is_file():
        raise ModelError(
            f"{folder} has no {OPEN_CLIP_CONFIG}, so the model's architecture is unknown.\n"
            "Name an open_clip checkpoint as open_clip:ARCH/CHECKPOINT, and any other model by its folder."
        )
    if path.is_file():
        revision = revision_of(str(path)) + revision_of(str(folder / OPEN_CLIP_CONFIG)).removeprefix("local")
        return _configured(folder, path, revision)
    return _configured(folder, _weights_in(folder), revision_of(str(folder)))


def _weights_in(folder: Path) -> Path:
    files = sorted(file for file in weights_on_disk(str(folder)) if file.parent == folder)
    usual = [folder / name for name in OPEN_CLIP_FILES if folder / name in files]
    if usual or len(files) == 1:
        return (usual or files)[0]
    if not files:
        raise ModelError(f"{folder} holds no weights, and random ones are no test.\nAdd its {OPEN_CLIP_FILES[0]}.")
    raise ModelError(f"{folder} holds {len(files)} checkpoints.\nName one of them, such as {files[-1]}.")


def _on_hub(repository: str) -> OpenClipSource:
    """Opened as a folder, which holds every file to one revision and needs no network once they are there."""
    if not (index := fetched_file(repository, OPEN_CLIP_CONFIG)):
        raise ModelError(f"{repository} has no {OPEN_CLIP_CONFIG}.\nIf it is a transformers model, leave out hf-hub:.")
    revision, text = index.parent.name, _read(index).get("model_cfg", {}).get("text_cfg", {})
    for file in filter(None, (text.get("tiktoken_bpe_path"), text.get("tiktoken_config_path"))):
        fetched_file(repository, file, revision)
    fetched = (fetched_file(repository, file, revision) for file in OPEN_CLIP_FILES)
    if not (weights := cached_tag(f"{repository}/") or next(filter(None, fetched), None)):
        raise ModelError(f"{repository} holds no weights for open_clip, and random ones are no test.\nCheck the name.")
    return _configured(index.parent, Path(weights), revision)


def _configured(folder: Path, weights: Path, revision: str) -> OpenClipSource:
    document, architecture = _read(file := folder / OPEN_CLIP_CONFIG), f"{LOCAL_DIR}:{folder}"
    if "model_cfg" not in document:
        raise ModelError(f"{file} has no model_cfg.\nName the architecture, as in open_clip:ARCH/{weights}.")
    preprocessing = Preprocessing.of(stated := document.get("preprocess_cfg") or {})
    assumption = (
        f"WARNING: {file} has no preprocess_cfg, so OpenAI's normalisation is assumed ({preprocessing}). "
        "If that is wrong, so is every figure on images. State it in that file."
    )
    config = open_clip.get_model_config(architecture)
    source = OpenClipSource(architecture, str(weights), config, revision, preprocessing, folder=folder)
    return source if stated else replace(source, assumption=assumption)


def save_folder(folder: Path, source: OpenClipSource, model: Any, tokenizer: Any) -> None:
    """In the layout that open_clip loads as `local-dir:FOLDER`."""
    from safetensors.torch import save_file

    save_file(
        {name: value.cpu().clone() for name, value in model.state_dict().items()},
        folder / "open_clip_model.safetensors",
    )
    if hasattr(tokenizer, "save_pretrained"):
        tokenizer.save_pretrained(folder)
    config = source.config | {"quick_gelu": True} if source.quick_gelu else source.config
    document = json.dumps({"model_cfg": config, "preprocess_cfg": source.preprocessing._asdict()}, indent=2)
    (folder / OPEN_CLIP_CONFIG).write_text(document + "\n", encoding="utf-8")
