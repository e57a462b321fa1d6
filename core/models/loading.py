"""Loading weights, with clear errors and never at random."""

import copy
import errno
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError

from multimon_core.compute import memory_budget
from multimon_core.config.contents import checkpoint_contents
from multimon_core.errors import ModelError, MultimonError, first_line, is_out_of_memory
from multimon_core.models.correction_folder import weights_revision
from multimon_core.models.downloads import hub_answers, is_path, weights_on_disk
from multimon_core.models.query_correction import SETTINGS
from multimon_core.text.strings import digest

# Its warnings are about what this module turns into errors, and its bars would fight with ours.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
# transformers changes torch's global defaults while it loads.
_ONE_AT_A_TIME = threading.RLock()
_NEEDS_CODE = "it needs custom code from its own files, which Multimon never runs"
_OR_SERVE = "or serve it and name it as openai:MODEL"


@contextmanager
def loading(role: str, name: str) -> Iterator[None]:
    try:
        with _ONE_AT_A_TIME:
            yield
    except MultimonError:
        raise
    except Exception as error:
        remedy = "Check the name, and that the model is on disk or the hub can be reached."
        if is_out_of_memory(error):
            remedy = "Free some memory, or choose a smaller model or another --device."
        elif isinstance(error, SafetensorError):
            remedy = f"Its weights are damaged. Copy them again, or run `hf download {name} --force-download`."
        elif isinstance(error, pickle.UnpicklingError):
            error = ValueError("its checkpoint holds more than tensors, and could run code")
            remedy = "If you trust it, save its state_dict alone, best as safetensors."
        elif "trust_remote_code" in str(error):
            error, remedy = ValueError(_NEEDS_CODE), f"Choose a version that needs none, {_OR_SERVE}."
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Free some space, or set HF_HOME to a folder on a larger disk."
        cause = "the hub did not give it" if isinstance(error, LocalEntryNotFoundError) else first_line(error)
        raise ModelError(f"Cannot load the {role} {name}: {cause}.\n{remedy}") from error


def revision_of(name: str, index: str = "config.json") -> str:
    """The hub commit of a model or, for one on disk, a hash of its contents."""
    path = Path(name)
    if (path / SETTINGS).is_file():
        return weights_revision(path)
    if path.exists():
        return "local-" + digest(checkpoint_contents(path))
    if is_path(name):
        raise FileNotFoundError("there is no such folder")
    # A cached model is used as it is, so results do not shift under a session.
    cached = try_to_load_from_cache(name, index)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, index)).parent.name


def pinned(name: str, index: str = "config.json") -> dict[str, Any]:
    """Options that hold every file of a model to one revision, and run none of its code."""
    options: dict[str, Any] = {"trust_remote_code": False}
    if not Path(name).exists():
        options["revision"] = revision_of(name, index)
        # Even at a fixed revision transformers lists the hub's files, and behind a firewall it hangs on that.
        options["local_files_only"] = bool(weights_on_disk(name)) and not hub_answers()
    return options


@dataclass(frozen=True)
class Files:
    """Where a model in the transformers format lies: at the top of an id or folder, or in a pipeline's folders."""

    source: str
    weights_folder: str = ""
    tokenizer_folder: str = ""
    # The file whose revision all others are held to.
    index: str = "config.json"

    @property
    def revision(self) -> str:
        if self.weights_folder and Path(self.source).exists():
            # Training the denoiser changes no text's vector.
            folders = (self.weights_folder, self.tokenizer_folder)
            return "local-" + digest([revision_of(str(Path(self.source, folder).absolute())) for folder in folders])
        return revision_of(self.source, self.index)

    def config(self) -> Any:
        return transformers.AutoConfig.from_pretrained(self.source, **self._options(self.weights_folder))

    def stated_config(self) -> dict[str, Any]:
        """As its file has it, also for a design that transformers does not know."""
        return transformers.PreTrainedConfig.get_config_dict(self.source, **self._options(self.weights_folder))[0]

    def missing_weights(self, model: Any) -> list[str]:
        """Those that another library has made up, in a model that it loaded from these files."""
        options = self._options(self.weights_folder) | {"config": model.config, "output_loading_info": True}
        return list(type(model).from_pretrained(self.source, **options)[1]["missing_keys"])

    def tokenizer(self) -> Any:
        # A tokenizer in a folder of its own has no configuration beside it.
        beside = {"config": self.config()} if self.tokenizer_folder else {}
        options = self._options(self.tokenizer_folder) | beside
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.source, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise FileNotFoundError("it has no tokenizer files")
        return tokenizer

    def reserve_memory(self, model_class: Any, device: torch.device, dtype: torch.dtype, config: Any = None) -> None:
        """The size comes from the configuration, so a model that cannot fit is not even downloaded."""
        config = copy.deepcopy(config) or self.config()
        with torch.device("meta"):
            if hasattr(model_class, "from_config"):
                empty = model_class.from_config(config, trust_remote_code=False)
            else:
                empty = model_class(config)
        memory_budget.reserve_memory(self.source, empty.num_parameters() * dtype.itemsize, device)

    def weights(self, model_class: Any, device: torch.device, dtype: torch.dtype | None, **options: Any) -> Any:
        if dtype:
            self.reserve_memory(model_class, device, dtype, options.get("config"))
        options |= self._options(self.weights_folder) | {"dtype": dtype or "auto", "output_loading_info": True}
        try:
            model, report = model_class.from_pretrained(self.source, **options)
        except ImportError as error:
            if not (method := _quantization(self.stated_config())):
                raise
            raise ModelError(
                f"{self.source} is quantized ({method}), and the library for that is missing: {first_line(error)}.\n"
                f"Install it, choose the unquantized checkpoint, {_OR_SERVE}."
            ) from error
        except OSError as error:
            if not self.weights_folder:
                raise
            # Many pipelines are published or downloaded only as model.fp16.safetensors.
            try:
                model, report = model_class.from_pretrained(self.source, variant="fp16", **options)
            except OSError:
                raise error from None
        refuse_missing(self.source, report["missing_keys"])
        return model.to(device).eval().requires_grad_(False)

    def _options(self, folder: str) -> dict[str, Any]:
        return pinned(self.source, self.index) | ({"subfolder": folder} if folder else {})


def load_config(name: str) -> Any:
    return Files(name).config()


def load_tokenizer(name: str) -> Any:
    return Files(name).tokenizer()


def load_processor(name: str) -> Any:
    return transformers.AutoImageProcessor.from_pretrained(name, **pinned(name))


def load_weights(model_class: Any, name: str, device: torch.device, dtype: torch.dtype | None, **options: Any) -> Any:
    """With no `dtype` the weights keep the checkpoint's, and on the CPU they stay in its file until they are read."""
    return Files(name).weights(model_class, device, dtype, **options)


def has_two_towers(config_class: Any) -> bool:
    """Whether the model embeds both texts and images, as CLIP does. A captioner has both parts, but does not."""
    # Each tower has a configuration of its own. Asking that first spares importing the model, which takes seconds.
    if not config_class.sub_configs:
        return False
    model_class = transformers.MODEL_MAPPING.get(config_class, None)
    return hasattr(model_class, "get_text_features") and hasattr(model_class, "get_image_features")


def refuse_unrunnable(name: str, config: dict[str, Any]) -> None:
    """For an encoder. transformers may load these without a word, and then gives another model's vectors."""
    if method := _quantization(config):
        raise ModelError(
            f"{name} is quantized ({method}), and Multimon computes an encoder only from unquantized weights.\n"
            f"Choose the original checkpoint, {_OR_SERVE} with --encoder-url."
        )
    if "AutoModel" in (config.get("auto_map") or {}):
        own_version = "take auto_map out of its config.json if transformers' own code computes the same"
        is_known = config.get("model_type") in transformers.CONFIG_MAPPING
        raise ModelError(
            f"Cannot load the encoder {name}: {_NEEDS_CODE}.\n"
            f"Serve it and name it as openai:MODEL with --encoder-url, or {own_version if is_known else 'use another'}."
        )


def refuse_other_formats(source: str) -> None:
    path = Path(source)
    files = [*path.glob("*"), *path.glob("onnx/*")] if path.is_dir() else [path]
    formats = {file.suffix for file in files if file.is_file()} & {".gguf", ".onnx"}
    if formats and (path.is_file() or not weights_on_disk(source)):
        raise ModelError(
            f"{source} has its weights only as {min(formats)}, which Multimon does not run.\n"
            f"Choose the original checkpoint, {_OR_SERVE} with --encoder-url."
        )


def _quantization(config: dict[str, Any]) -> str:
    """The method's name, or empty. MLX has a key of its own, and names none."""
    if not (stated := config.get("quantization_config") or config.get("quantization")):
        return ""
    return str((isinstance(stated, dict) and stated.get("quant_method")) or "by an unnamed method")


def refuse_missing(name: str, missing: Any) -> None:
    if missing:
        raise ModelError(
            f"{name} lacks {len(missing)} of the weights that this role needs, such as {min(missing)}; they would be "
            "random.\nChoose a complete checkpoint of the right kind."
        )
