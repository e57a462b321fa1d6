"""open_clip's models, named by a tag, a checkpoint, or a folder or hub repository with its configuration.

In this order: how their images are prepared, where their files are, their towers, and what a repair trains and saves.
"""

import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import open_clip
import torch
from huggingface_hub import try_to_load_from_cache
from open_clip import constants
from open_clip.tokenizer import HFTokenizer, SimpleTokenizer
from open_clip.transformer import ResidualAttentionBlock, VisionTransformer
from PIL import Image
from safetensors.torch import save_file
from tokenizers.models import BPE
from torch import nn

from multimon_core.compute.kernels import speed_up_image_tower
from multimon_core.compute.memory_budget import CPU, moved, reserve_memory
from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.config.model_names import HF_HUB, LOCAL_DIR, OPEN_CLIP_CONFIG, ModelName, Provider
from multimon_core.errors import InputError, ModelError
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.downloads import fetched_file, has_tokenizer, weights_on_disk
from multimon_core.models.encoders.base import ImageEncoder, unit_vectors
from multimon_core.models.encoders.class_token import ClassTokenBlocks
from multimon_core.models.encoders.families import EncoderFamily, SavedModel, WeightsLocation
from multimon_core.models.encoders.open_clip_sizes import Positions, refuse_resampled_arrays
from multimon_core.models.encoders.tokenizing import PLAIN_TEXT, Tokenize, TokenRows, Tokens, WordByWord
from multimon_core.models.encoders.towers import Layer, Parts, Tower, prefix_tree, shared_prefix_order
from multimon_core.models.encoders.trainable import RepairableEncoder, TrainableCausalTower, TrainableTower
from multimon_core.models.loading import pinned, revision_of

_WEIGHTS_FILES = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
_IS_PLAIN = re.compile(PLAIN_TEXT).fullmatch
_Channels = tuple[float, ...]

# Its warnings are about what this file turns into errors.
logging.getLogger("open_clip").setLevel(logging.ERROR)


class Preprocessing(NamedTuple):
    """How images are prepared, which the weights do not say. open_clip's `preprocess_cfg`, OpenAI's by default."""

    mean: _Channels = constants.OPENAI_DATASET_MEAN
    std: _Channels = constants.OPENAI_DATASET_STD
    interpolation: str = "bicubic"
    resize_mode: str = "shortest"

    @classmethod
    def of(cls, entries: Mapping[str, Any]) -> "Preprocessing":
        given = cls(**{key: entries[key] for key in cls._fields if entries.get(key) is not None})
        return given._replace(mean=_channels(given.mean), std=_channels(given.std))

    def __str__(self) -> str:
        mean, std = (" ".join(f"{value:.3g}" for value in values) for values in (self.mean, self.std))
        return f"mean {mean}, std {std}, {self.interpolation}, {self.resize_mode}"


_NAMED_WAYS = {
    "openai": Preprocessing(),
    "siglip": Preprocessing(constants.INCEPTION_MEAN, constants.INCEPTION_STD, "bicubic", "squash"),
    "clipa": Preprocessing(constants.IMAGENET_MEAN, constants.IMAGENET_STD, "bilinear", "squash"),
    "mobileclip": Preprocessing((0.0, 0.0, 0.0), (1.0, 1.0, 1.0), "bilinear", "shortest"),
}


def _channels(value: Any) -> _Channels:
    return tuple(map(float, value if isinstance(value, list | tuple) else [value] * 3))


def _published(architecture: str) -> dict[str, Preprocessing]:
    tags = open_clip.list_pretrained_tags_by_model(architecture)
    return {tag: Preprocessing.of(open_clip.get_pretrained_cfg(architecture, tag)) for tag in tags}


def _stated_preprocessing(architecture: str, word: str) -> Preprocessing:
    """`word` is one of the named ways, or one of the architecture's tags."""
    known = _NAMED_WAYS | _published(architecture)
    if word not in known:
        raise InputError(f"@{word} names no way to prepare the images of {architecture}.\nUse {', '.join(known)}.")
    return known[word]


def _likeliest_preprocessing(architecture: str) -> tuple[Preprocessing, str]:
    """With whose it is. A fine-tuned model keeps that of its first weights, and a new one gets OpenAI's."""
    ways = set(_published(architecture).values())
    if len(ways) == 1 and ways != {Preprocessing()}:
        return ways.pop(), f"the published {architecture}'s"
    return Preprocessing(), "OpenAI's"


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
    # What open_clip must be told, where the checkpoint has other sizes than its architecture. `config` has them too.
    sizes: dict[str, Any] = field(default_factory=dict)
    # Why the image tower cannot be used. The text tower still can.
    image_refusal: str = ""

    @property
    def text_config(self) -> dict[str, Any]:
        """MaMMUT's decoder is its text tower."""
        return self.config.get("text_cfg") or self.config.get("multimodal_cfg", {})

    def tokenizer(self) -> Any:
        text = self.text_config
        elsewhere = text.get("hf_tokenizer_name")
        context = text.get("context_length")
        if not elsewhere or (self.folder and has_tokenizer(self.folder)):
            return open_clip.get_tokenizer(self.architecture, context_length=context)
        options = pinned(elsewhere, "tokenizer_config.json")
        if not self.folder:
            return open_clip.get_tokenizer(self.architecture, context_length=context, **options)
        # For a folder, open_clip would look nowhere else.
        options = text.get("tokenizer_kwargs", {}) | options
        context = context or open_clip.tokenizer.DEFAULT_CONTEXT_LENGTH
        return HFTokenizer(elsewhere, context_length=context, tokenizer_mode=text.get("tokenizer_mode"), **options)

    def create(self) -> tuple[Any, Any]:
        """Both towers, and the transform of images that goes with the weights."""
        if Path(self.weights).is_file():
            reserve_memory(self.architecture, Path(self.weights).stat().st_size, CPU)
        options = {f"image_{key}": value for key, value in self.preprocessing._asdict().items()} | self.sizes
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
        if self.weights.endswith(".npz"):
            refuse_resampled_arrays(Path(self.weights), model)
        return model, transform

    def require_image_tower(self) -> None:
        if self.image_refusal:
            raise ModelError(self.image_refusal)


def _find_source(name: ModelName) -> OpenClipSource:
    has_no_prefix = name.provider is not Provider.OPEN_CLIP
    if name.architecture == LOCAL_DIR or (has_no_prefix and Path(name.model).exists()):
        return _on_disk(Path(name.model))
    if name.architecture == HF_HUB or has_no_prefix:
        return _on_hub(name.model)
    source = _of_architecture(name)
    if name.preprocessing:
        stated = _stated_preprocessing(name.architecture, name.preprocessing)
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
        file, revision = _cached_tag(tag.get("hf_hub", "")) or weights, tag.get("hf_hub") or tag["url"]
        quick_gelu = tag.get("quick_gelu", False)
        return OpenClipSource(architecture, file, config, revision, Preprocessing.of(tag), quick_gelu, is_tag=True)
    if Path(weights).is_file():
        return _checkpoint(architecture, Path(weights), config)
    tags = ", ".join(open_clip.list_pretrained_tags_by_model(architecture)) or "none"
    raise ModelError(f"{weights} is neither a file nor a tag of {architecture}. Its tags: {tags}.")


def _checkpoint(architecture: str, file: Path, config: dict[str, Any]) -> OpenClipSource:
    """A configuration beside it gives the activation and the preprocessing, unless it describes another model."""
    preprocessing, whose = _likeliest_preprocessing(architecture)
    assumption = (
        f"WARNING: {file.name} does not say how its images were prepared in training, so {whose} normalisation is "
        f"assumed ({preprocessing}). If that is wrong, so is every figure on images. State it as "
        f"open_clip:{architecture}@WAY/{file}, where WAY is {', '.join(_NAMED_WAYS)} "
        "or the tag that training began from."
    )
    source = OpenClipSource(
        architecture, str(file), config, revision_of(str(file)), preprocessing, assumption=assumption
    )
    beside = file.with_name(OPEN_CLIP_CONFIG)
    document = _read(beside) if beside.is_file() else {}
    described = document.get("model_cfg", {})
    if not _agree(described, config):
        return _with_trained_sizes(source, {})
    source = _with_trained_sizes(source, document)
    if "embed_dim" in described and config.get("quick_gelu") and not described.get("quick_gelu"):
        raise InputError(f"{beside} says that the model was trained without QuickGELU. Leave out -quickgelu.")
    if described.get("quick_gelu") and not config.get("quick_gelu"):
        source = replace(source, quick_gelu=True, revision=f"{source.revision}-quickgelu")
    if stated := document.get("preprocess_cfg"):
        source = replace(source, preprocessing=Preprocessing.of(stated), assumption="")
    return source


def _with_trained_sizes(source: OpenClipSource, document: dict[str, Any]) -> OpenClipSource:
    """`document` is the configuration that came with the weights. Other sizes give another revision."""
    file = Path(source.weights)
    positions, text, vision = Positions.read(file), source.text_config, source.config.get("vision_cfg", {})
    context = positions.context_length(text)
    if context and context != text.get("context_length", open_clip.CLIPTextCfg.context_length):
        sections = source.config.keys() & {"text_cfg", "multimodal_cfg"}
        source = replace(
            source,
            config=source.config | {key: source.config[key] | {"context_length": context} for key in sections},
            sizes={"force_context_length": context},
            revision=f"{source.revision}-{context}-tokens",
        )
    usual = vision.get("image_size", open_clip.CLIPVisionCfg.image_size)
    stated = document.get("model_cfg", {}).get("vision_cfg", {}).get("image_size")
    candidates = stated, usual, (document.get("preprocess_cfg") or {}).get("size"), positions.only_image_size(vision)
    size = next((size for size in candidates if size and positions.fit(vision, size)), None)
    if size is None:
        refusal = (
            f"{file.name} was not trained on its architecture's images of {usual} pixels, and its "
            f"{positions.image} positions fit several sizes.\nState the size in {file.with_name(OPEN_CLIP_CONFIG)}, "
            'as in {"model_cfg": {"vision_cfg": {"image_size": 256}}}.'
        )
        return replace(source, image_refusal=refusal)
    if size == usual:
        return source
    own = {"vision_cfg": vision | {"image_size": size}}
    revision = f"{source.revision}-{'x'.join(map(str, size)) if isinstance(size, list) else size}-pixels"
    return replace(source, config=source.config | own, sizes=source.sizes | own, revision=revision)


def _agree(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """On the width, and on whatever both say of the image tower but the size of its images."""
    one, other = ({"embed_dim": config.get("embed_dim")} | config.get("vision_cfg", {}) for config in (first, second))
    return all(one[key] in (other[key], None) for key in (one.keys() & other.keys()) - {"image_size"})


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
    usual = [folder / name for name in _WEIGHTS_FILES if folder / name in files]
    if usual or len(files) == 1:
        return (usual or files)[0]
    if not files:
        raise ModelError(f"{folder} holds no weights, and random ones are no test.\nAdd its {_WEIGHTS_FILES[0]}.")
    raise ModelError(f"{folder} holds {len(files)} checkpoints.\nName one of them, such as {files[-1]}.")


def _on_hub(repository: str) -> OpenClipSource:
    """Opened as a folder, which holds every file to one revision and needs no network once they are there."""
    if not (index := fetched_file(repository, OPEN_CLIP_CONFIG)):
        raise ModelError(f"{repository} has no {OPEN_CLIP_CONFIG}.\nIf it is a transformers model, leave out hf-hub:.")
    revision, text = index.parent.name, _read(index).get("model_cfg", {}).get("text_cfg", {})
    for file in filter(None, (text.get("tiktoken_bpe_path"), text.get("tiktoken_config_path"))):
        fetched_file(repository, file, revision)
    fetched = (fetched_file(repository, file, revision) for file in _WEIGHTS_FILES)
    if not (weights := _cached_tag(f"{repository}/") or next(filter(None, fetched), None)):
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
    source = _with_trained_sizes(source, document)
    return source if stated else replace(source, assumption=assumption)


def _cached_tag(entry: str) -> str | None:
    """The cached weights of a tag, whose entry is ID/FILE or, for the usual file, ID/."""
    source, _, file = entry.rpartition("/")
    if not source:
        return None
    names = (Path(file).stem + ".safetensors", file) if file else _WEIGHTS_FILES
    return next((found for name in names if isinstance(found := try_to_load_from_cache(source, name), str)), None)


class OpenClipEncoder(RepairableEncoder):
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self.source = _find_source(name)
        self.dimension = self.source.config["embed_dim"]
        super().__init__(name.text, self.source.revision, device, cpu_batch=96)
        self.tokenizer = self.source.tokenizer()
        self.design = "siglip" if "init_logit_bias" in self.source.config else "clip"
        is_plain = isinstance(self.tokenizer, SimpleTokenizer) and self.tokenizer.reduction_fn is None
        self._token_rows = batch_tokenizer(self.tokenizer) if is_plain else None

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        if self._token_rows:
            return self._token_rows(texts).cut_at_end().each()
        context = self.tokenizer.context_length
        # Other tokenizers only give padded rows. A text was cut if a longer context changes what fills this one.
        rows = self.tokenizer(list(texts)).tolist()
        longer = self.tokenizer(list(texts), context_length=context + 1).tolist()
        return [Tokens(tuple(row), row != wide[:context]) for row, wide in zip(rows, longer, strict=True)]

    def _load(self) -> Any:
        model = self.source.create()[0]
        model.visual = None
        model = moved(self.name, model, self.device, self.dtype).eval().requires_grad_(False)
        if parts := _causal_parts(model, self.tokenizer):
            return Tower(parts)
        return lambda tokens: model.encode_text(tokens.to(self.device))

    def batch_order(self, texts: Sequence[str]) -> Rows:
        return shared_prefix_order(texts)

    def _prepare(self, texts: Sequence[str]) -> Any:
        if not isinstance(self._model, Tower):
            with self._tokenizing:
                return self.tokenizer(list(texts))
        rows = self._token_rows(texts).cut_at_end() if self._token_rows else TokenRows.of(self.tokenize(texts))
        return prefix_tree(rows.ids)

    def trainable(self) -> TrainableTower:
        # Both towers are saved.
        self.source.require_image_tower()
        model = moved(self.name, self.source.create()[0], self.device, torch.float32).eval().requires_grad_(False)
        save = partial(_save_folder, source=self.source, model=model, tokenizer=self.tokenizer)
        if parts := _causal_parts(model, self.tokenizer):
            return TrainableCausalTower(self, model, save, parts)
        return _TrainableOpenClip(self, model, save)


def batch_tokenizer(tokenizer: SimpleTokenizer) -> Tokenize:
    only_lowers = tokenizer.clean_fn("A_.") == "a_." and len(tokenizer.all_special_ids) == 2
    merges = BPE(tokenizer.encoder, list(tokenizer.bpe_ranks), end_of_word_suffix="</w>")

    def encode(text: str) -> list[int]:
        # open_clip mends and merges in Python. A plain word needs no mending, and "<" may open a special token.
        if only_lowers and _IS_PLAIN(text) and "<" not in text:
            return [token.id for part in tokenizer.pat.findall(text.lower()) for token in merges.tokenize(part)]
        return tokenizer.encode(text)

    return WordByWord(encode, tokenizer.sot_token_id, tokenizer.eot_token_id, tokenizer.context_length)


class _Head(nn.Module):
    def __init__(self, text: Any) -> None:
        super().__init__()
        self.norm, self.projection = text.ln_final, text.text_projection

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        states = self.norm(states)
        if self.projection is None:
            return states
        return self.projection(states) if isinstance(self.projection, nn.Module) else states @ self.projection


def _causal_parts(model: Any, tokenizer: Any) -> Parts | None:
    """Only for the plain causal design, which our own tower reproduces exactly."""
    text = getattr(model, "text", model)
    if (
        not isinstance(tokenizer, SimpleTokenizer)
        or getattr(text, "attn_mask", None) is None
        or getattr(text, "text_pool_type", getattr(text, "pool_type", None)) != "argmax"
        or getattr(text, "cls_emb", None) is not None
        or getattr(text, "use_pad_mask", False)
        or not _has_plain_blocks(text.transformer)
    ):
        return None
    return Parts(text.token_embedding, text.positional_embedding, _layers(text.transformer), _Head(text))


def _has_plain_blocks(transformer: Any) -> bool:
    return all(type(block) is ResidualAttentionBlock for block in transformer.resblocks)


def _layers(transformer: Any) -> list[Layer]:
    return [
        Layer(
            block.ln_1,
            block.attn.in_proj_weight,
            block.attn.in_proj_bias,
            block.attn.num_heads,
            nn.Sequential(block.attn.out_proj, block.ls_1),
            block.ln_2,
            nn.Sequential(block.mlp, block.ls_2),
        )
        for block in transformer.resblocks
    ]


class OpenClipImageEncoder(ImageEncoder):
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self._source = source = _find_source(name)
        source.require_image_tower()
        super().__init__(name.text, source.revision, device)
        self.dimension, self.remark = source.config["embed_dim"], source.assumption
        self.preprocessing = () if source.is_tag else tuple(source.preprocessing)
        self.manifest = {"preprocessing": source.preprocessing._asdict() | {"assumed": bool(source.assumption)}}

    def _load(self) -> Any:
        model, transform = self._source.create()
        # The last two steps make a tensor and normalise it. `_forward` does those for a whole batch, on the device.
        self._resizing = transform.transforms[:-2]
        visual = moved(self.name, model.visual, self.device, self.dtype).eval().requires_grad_(False)
        if type(visual) is not VisionTransformer:
            return visual
        if visual.pool_type == "tok" and visual.attn_pool is None and _has_plain_blocks(visual.transformer):
            visual.transformer = ClassTokenBlocks(_layers(visual.transformer))
        return speed_up_image_tower(visual)

    def _prepare(self, pictures: Sequence[Picture]) -> torch.Tensor:
        return torch.from_numpy(np.stack(open_all(pictures, self._resized)))

    def _resized(self, image: Image.Image) -> np.ndarray:
        for step in self._resizing:
            image = step(image)
        return np.asarray(image)

    def _forward(self, inputs: torch.Tensor) -> Sequence[Vectors]:
        way = self._source.preprocessing
        mean, std = torch.tensor([way.mean, way.std], device=self.device)[:, :, None, None]
        pixels = inputs.to(self.device).permute(0, 3, 1, 2).contiguous().float().div_(255).sub_(mean).div_(std)
        outputs = self._model(pixels.to(self.dtype))
        return unit_vectors(outputs[0] if isinstance(outputs, tuple) else outputs, self.name)


class _TrainableOpenClip(TrainableTower):
    """Any other of open_clip's designs. The library runs it whole, so the frozen layers' work is repeated."""

    def __init__(self, encoder: OpenClipEncoder, model: Any, save: Callable[[Path], None]) -> None:
        self._encoder, self._model, self._text = encoder, model, getattr(model, "text", model)
        stacks = [module for module in self._text.transformer.modules() if isinstance(module, nn.ModuleList)]
        super().__init__(encoder, model, save, max(map(list, stacks), key=len))

    def _tokens(self) -> int:
        return self._encoder.tokenizer.context_length

    def _for_inference(self, block: nn.Module) -> nn.Module:
        return block

    def _head_parameters(self) -> list[nn.Parameter]:
        heads = ("ln_final", "text_projection", "proj")
        return [one for name, one in self._text.named_parameters() if name.partition(".")[0] in heads]

    def _lower(self, texts: list[str]) -> Sequence[torch.Tensor]:
        return list(self._encoder.tokenizer(texts).to(self.device))

    def _upper(self, texts: list[str], states: list[torch.Tensor]) -> torch.Tensor:
        return self._model.encode_text(torch.stack(states))


def _save_folder(folder: Path, source: OpenClipSource, model: Any, tokenizer: Any) -> None:
    """In the layout that open_clip loads as `local-dir:FOLDER`."""
    save_file(
        {name: value.cpu().clone() for name, value in model.state_dict().items()},
        folder / _WEIGHTS_FILES[0],
    )
    if hasattr(tokenizer, "save_pretrained"):
        tokenizer.save_pretrained(folder)
    config = source.config | {"quick_gelu": True} if source.quick_gelu else source.config
    document = json.dumps({"model_cfg": config, "preprocess_cfg": source.preprocessing._asdict()}, indent=2)
    (folder / OPEN_CLIP_CONFIG).write_text(document + "\n", encoding="utf-8")


def _recognizes(saved: SavedModel) -> bool:
    if not saved.is_id_or_path:
        return saved.name.provider is Provider.OPEN_CLIP
    return Path(saved.name.model).is_file() or bool(saved.file(OPEN_CLIP_CONFIG))


def _weights(name: ModelName) -> WeightsLocation:
    """A tag's are in a hub repository."""
    tag = open_clip.get_pretrained_cfg(name.architecture, name.model)
    return WeightsLocation(tag.get("hf_hub", "").rpartition("/")[0] or name.model)


def _assumption(name: ModelName) -> str:
    """Finding the source also checks its configuration. What is on the hub is left alone, so nothing is fetched."""
    return _find_source(name).assumption if Path(name.model).exists() else ""


FAMILY = EncoderFamily(
    _recognizes, OpenClipEncoder, OpenClipImageEncoder, is_zero_shot=True, weights=_weights, assumption=_assumption
)
