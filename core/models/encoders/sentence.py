"""A model that sentence-transformers saved. Its files say how it pools, and which prompts it wants.

Texts are encoded as that library's queries, and images as its documents.
"""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import torch
import transformers
from PIL import Image

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError, ModelError
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.downloads import fetched_file, file_on_disk, json_in
from multimon_core.models.encoders.base import Encoder, ImageEncoder, TextEncoder, unit_vectors
from multimon_core.models.encoders.families import EncoderFamily, SavedModel
from multimon_core.models.encoders.tokenizing import Tokens, cut_to
from multimon_core.models.loading import Files, pinned, refuse_missing, refuse_unrunnable, revision_of

MODULES, _SETTINGS = "modules.json", "config_sentence_transformers.json"
_TRANSFORMERS = ("Transformer", "CLIPModel")
_DOCUMENT_PROMPTS = ("document", "passage", "corpus")
# For a tokenizer that states no limit.
_MOST_TOKENS = 1_000_000


class Layout(NamedTuple):
    source: str
    # Those of its models in the transformers format. The CLIP layout has 0_CLIPModel, and a router one for each route.
    folders: Sequence[str] = ("",)
    # The file whose revision all others are held to.
    pinned_by: str = "config.json"
    # For a model that lists no modules: the library's name for how it pools.
    pooling: str = ""

    @classmethod
    def of(cls, source: str) -> "Layout":
        first = json_in(fetched_file(source, MODULES))[0]
        revision, folder = pinned(source, MODULES).get("revision"), first["path"]
        kinds = {"": first["type"]}
        if _class_name(first["type"]) in ("Router", "Asym"):
            kinds = json_in(fetched_file(source, str(PurePosixPath(folder, "router_config.json")), revision))["types"]
        folders = [f"{folder}/{part}".strip("/") for part, kind in kinds.items() if _class_name(kind) in _TRANSFORMERS]
        return cls(source, folders, MODULES)

    def files(self) -> list[Files]:
        return [Files(self.source, folder, index=self.pinned_by) for folder in self.folders]


class _Tower(Encoder[Any]):
    """What the encoders of texts and of images share. Each has the whole model."""

    _task: str
    _prompt: str | None

    def _open(self, layout: Layout) -> None:
        self._layout = layout
        for files in layout.files():
            refuse_unrunnable(self.name, files.stated_config())
        self.load()
        # The library would turn another kind into an encoder by mean pooling.
        kind = json_in(file_on_disk(self.name, _SETTINGS)).get("model_type", "SentenceTransformer")
        if kind != "SentenceTransformer" or not layout.folders:
            raise ModelError(
                f"{self.name} is a {kind if layout.folders else 'model without a transformer'}, which cannot be tested."
                "\nChoose a transformer that gives one dense vector for a text."
            )
        # The library fills missing weights at random without saying so; transformers will tell. Poolers go unused.
        for files, inner in zip(layout.files(), _transformers_in(self._model), strict=True):
            refuse_missing(self.name, [key for key in files.missing_weights(inner) if "pooler" not in key])
        if self._treats_queries_apart():
            # Users hold results of this model, without its query prompt, under the plain revision.
            self.revision += "-queries"

    def _treats_queries_apart(self) -> bool:
        is_routed = any(type(module).__name__ == "Router" for module in self._model)
        return is_routed or self._prompt_among(["query"]) != self._prompt_among([])

    def _prompt_among(self, names: Sequence[str]) -> str | None:
        prompts = self._model.prompts
        return next(filter(None, map(prompts.get, [*names, self._model.default_prompt_name])), None)

    def _load(self) -> Any:
        # It takes seconds to import, and this file is also read on the way to other families.
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Pooling

        layout = self._layout
        for files in layout.files():
            # Of a model such as T5, the library loads only the encoder.
            is_text = type(files.config()) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
            model_class = transformers.AutoModelForTextEncoding if is_text else transformers.AutoModel
            files.reserve_memory(model_class, self.device, self.dtype)
        options = pinned(self.name, layout.pinned_by) | {"model_kwargs": {"dtype": self.dtype}}
        library = SentenceTransformer(self.name, device=str(self.device), **options).eval()
        if layout.pooling:
            library[1] = Pooling(library[0].get_embedding_dimension(), layout.pooling)
        for inner in _transformers_in(library):
            speed_up(inner)
        return library

    def _features(self, items: Sequence[Any]) -> dict[str, Any]:
        with self._tokenizing:
            return self._model.preprocess(list(items), prompt=self._prompt, task=self._task)

    def _forward(self, features: dict[str, Any]) -> Sequence[Vectors]:
        from sentence_transformers.util import batch_to_device

        outputs = self._model(batch_to_device(features, self.device), task=self._task)
        if "sentence_embedding" not in outputs:
            raise ModelError(f"{self.name} gives a vector for each token.\nAdd its Pooling module to {MODULES}.")
        return unit_vectors(outputs["sentence_embedding"][:, : self._model.truncate_dim], self.name)

    def _width(self, item: Any) -> int:
        with self.in_use(), torch.inference_mode():
            return len(self._forward(self._features([item]))[0])


class SentenceEncoder(_Tower, TextEncoder):
    _task = "query"

    def __init__(self, name: ModelName, device: torch.device, layout: Layout | None = None) -> None:
        layout = layout or Layout.of(name.model)
        super().__init__(name.model, revision_of(name.model, layout.pinned_by), device, cpu_batch=128)
        self._open(layout)
        if not self._model.supports("text"):
            raise ModelError(f"Cannot load the encoder {name}: it encodes no texts.\nChoose a model with a text tower.")
        self._prompt = self._prompt_among(["query"])
        self.dimension, self.design = self._width("a"), self._model.transformers_model.config.model_type
        self._tokenizer = self._model.tokenizer
        self._most_tokens = min(self._model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
        if layout.pooling:
            self.vector = f"{layout.pooling} pooling, as its files say"
        elif self._prompt and self._treats_queries_apart():
            self.vector = f"its vector of a query, with the prompt {self._prompt!r}"
        if self.vector:
            self.remark = f"{name} is compared by {self.vector}."

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return cut_to(self._tokenizer, [(self._prompt or "") + text for text in texts], self._most_tokens)

    def _prepare(self, texts: Sequence[str]) -> dict[str, Any]:
        return self._features(texts)


class SentenceImageEncoder(_Tower, ImageEncoder):
    _task = "document"

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name.model, revision_of(name.model, MODULES), device)
        self._open(Layout.of(name.model))
        if not self._model.supports("image"):
            raise InputError(f"{name} cannot encode images. Choose one of the CLIP, SigLIP or DINOv2 families.")
        self._prompt, self.has_text_tower = self._prompt_among(_DOCUMENT_PROMPTS), self._model.supports("text")
        self.preprocessing = ("sentence-transformers",)
        self.dimension = self._width(Image.new("RGB", (224, 224)))

    def _prepare(self, pictures: Sequence[Picture]) -> dict[str, Any]:
        return self._features(open_all(pictures))


def _class_name(module: str) -> str:
    return module.rpartition(".")[2]


def _transformers_in(library: Any) -> list[Any]:
    return [module.model for module in library.modules() if type(module).__name__ in _TRANSFORMERS and _wraps(module)]


def _wraps(module: Any) -> bool:
    """transformers has a CLIPModel too."""
    return isinstance(getattr(module, "model", None), transformers.PreTrainedModel)


def _recognizes(saved: SavedModel) -> bool:
    """One that adds nothing to the model at its top is left to that model's family, which may be able to train it."""
    if not (modules := json_in(saved.file(MODULES))):
        return False
    settings = json_in(saved.file(_SETTINGS))
    has_more = any(_class_name(module["type"]) not in (*_TRANSFORMERS, "Normalize") for module in modules)
    has_prompts = any((settings.get("prompts") or {}).values())
    return bool(has_more or has_prompts or settings.get("truncate_dim") or modules[0]["path"])


FAMILY = EncoderFamily(_recognizes, SentenceEncoder, SentenceImageEncoder)
