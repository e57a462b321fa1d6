"""Models that draw a text: a diffusers pipeline, or a server with OpenAI's image protocol."""

import base64
import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import openai
import torch
from PIL import Image

from multimon_core.compute.devices import writing_dtype
from multimon_core.compute.memory_budget import reserve_memory
from multimon_core.config.model_names import PIPELINE_INDEX, ModelName
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import BrokenImage, decode, encoded
from multimon_core.models.batching import Batcher
from multimon_core.models.downloads import file_on_disk, weights_on_disk
from multimon_core.models.encoders.pipelines import pipeline_parts
from multimon_core.models.interfaces import Model
from multimon_core.models.loading import pinned, revision_of
from multimon_core.models.local_weights import LocalWeights, finite
from multimon_core.models.server import Server, complaint
from multimon_core.progress import Progress

# Guidance by `true_cfg_scale` is off unless there is a negative prompt. Qwen-Image's authors give this one.
_EMPTY_NEGATIVE = " "


class Style(NamedTuple):
    """None leaves a choice to the generator."""

    steps: int | None = None
    guidance: float | None = None
    size: int | None = None

    @property
    def sampling(self) -> dict[str, Any]:
        given = {"num_inference_steps": self.steps, "guidance_scale": self.guidance}
        return {name: value for name, value in given.items() if value is not None}


# A prompt and its seed.
Order = tuple[str, int]


class Generator(Model, Protocol):
    def draw(self, orders: Sequence[Order], style: Style, progress: Progress) -> Iterator[tuple[int, bytes | str]]:
        """Each order's position with its image's file or, where it was refused, the reason."""


class DiffusersGenerator(LocalWeights):
    role = "generator"

    def __init__(self, name: ModelName, device: torch.device, precision: Precision = Precision.AUTO) -> None:
        super().__init__(
            name.model, device, torch.float32 if device.type == "cpu" else writing_dtype(device), precision
        )
        self.revision = precision.mark(revision_of(name.model, PIPELINE_INDEX))
        if pipeline_parts(name.model)[0].startswith("QwenImage"):
            # Pictures' files are named by the revision. Users hold unguided ones under the plain revision.
            self.revision += "-guided"
        self._batcher = Batcher(device, on_cpu=1, on_gpu=4)

    def _load(self) -> Any:
        try:
            # Without it, diffusers refuses a model that keeps some layers in float32, and loads the others twice.
            import accelerate  # noqa: F401
            import diffusers
        except ImportError as error:
            raise InputError(
                f"Drawing needs {error.name}. Install it beside Multimon: pip install diffusers accelerate"
            ) from None
        diffusers.utils.logging.set_verbosity_error()
        diffusers.utils.logging.disable_progress_bar()
        dtype = self.dtype
        options = {"dtype": dtype, "use_safetensors": True, **pinned(self.name, PIPELINE_INDEX)}
        if self.device.type == "cpu":
            reserve_memory(self.name, _stored_bytes(self.name) * dtype.itemsize / torch.float32.itemsize, self.device)
        try:
            pipeline = diffusers.AutoPipelineForText2Image.from_pretrained(self.name, **options)
        except ValueError as error:
            if "can't find a pipeline" not in str(error):
                raise
            # The library's list lacks some that draw from a text, such as Sana-Sprint.
            pipeline = diffusers.DiffusionPipeline.from_pretrained(self.name, **options)
        pipeline.set_progress_bar_config(disable=True)
        if self.device.type != "cpu":
            parts = [part for part in pipeline.components.values() if isinstance(part, torch.nn.Module)]
            reserve_memory(self.name, sum(weight.nbytes for part in parts for weight in part.parameters()), self.device)
        return pipeline.to(self.device)

    def draw(self, orders: Sequence[Order], style: Style, progress: Progress) -> Iterator[tuple[int, bytes | str]]:
        with self.in_use():
            if style.guidance is not None and _ignores_guidance(self._model):
                progress.note(f"{self.name} is distilled to draw without guidance, so --guidance changes nothing.")

        def run(batch: Sequence[Order]) -> list[bytes | str]:
            with self.in_use():
                return self._without_overflow(self._draw, batch, style, progress)

        return enumerate(self._noting_overflow(self._batcher.run(run, orders), progress))

    def _draw(self, batch: Sequence[Order], style: Style, progress: Progress) -> list[bytes | str]:
        try:
            output = self._model(**call_options(self._model, batch, style, progress.tick))
        except ValueError as error:
            raise InputError(f"{self.name} refused its options: {first_line(error)}. Change them.") from None
        if not hasattr(output, "images"):
            raise InputError(f"{self.name} does not draw pictures. Name a text-to-image pipeline.")
        blocked = getattr(output, "nsfw_content_detected", None) or [False] * len(batch)
        return list(map(_file_or_reason, map(self._image, output.images), blocked))

    def _image(self, drawn: Image.Image | np.ndarray) -> Image.Image:
        if isinstance(drawn, Image.Image):
            return drawn
        finite(torch.tensor(drawn), self.name)
        return Image.fromarray((drawn * 255).round().astype(np.uint8).squeeze())


def _stored_bytes(name: str) -> int:
    """Of the files on disk that a pipeline loads. Variants such as model.fp16.safetensors are left out."""
    index = file_on_disk(name, PIPELINE_INDEX)
    parts = json.loads(index.read_bytes()) if index else {}
    plain = [file for file in weights_on_disk(name) if file.parent.name in parts and file.suffixes == [".safetensors"]]
    # The cache may hold several revisions of one file.
    return sum({(file.parent.name, file.name): file.stat().st_size for file in plain}.values())


def call_options(pipeline: Any, batch: Sequence[Order], style: Style, tick: Callable[[], None]) -> dict[str, Any]:
    """Pipelines differ in the names and order of their options, and some swallow those that they do not know."""
    defaults = {name: one.default for name, one in inspect.signature(pipeline.__call__).parameters.items()}
    # Noise is drawn on the CPU, so that a seed means the same on every device.
    noise = [torch.Generator().manual_seed(seed) for _, seed in batch]
    guidance = _guidance_option(pipeline, defaults)
    given = {"prompt": [text for text, _ in batch], "generator": noise, guidance: style.guidance}
    given |= {"num_inference_steps": style.steps, "width": style.size, "height": style.size}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if unknown := sorted(options.keys() - defaults.keys()):
        raise InputError(
            f"{type(pipeline).__name__} takes no {' or '.join(unknown)}.\nLeave that out, or use another pipeline."
        )
    if guidance == "true_cfg_scale" and options.get(guidance, defaults[guidance]) > 1:
        options["negative_prompt"] = [_EMPTY_NEGATIVE] * len(batch)
    if style.guidance is not None and "guidance_schedule" in defaults:
        options["guidance_schedule"] = None
    if style.size and "max_area" in defaults:
        options["max_area"] = style.size**2
    if "output_type" in defaults:
        # The library would turn NaN into a black picture.
        options["output_type"] = "np"

    def between_steps(*arguments: Any) -> Any:
        tick()
        return arguments[-1]

    hooks = [name for name in ("callback_on_step_end", "callback") if name in defaults]
    return options | dict.fromkeys(hooks[:1], between_steps)


def _guidance_option(pipeline: Any, defaults: dict[str, Any]) -> str:
    """FLUX has both scales, and is guided by `guidance_scale`. Qwen-Image has both, and ignores that one."""
    if "true_cfg_scale" in defaults and defaults.get("guidance_scale") is None and not _embeds_guidance(pipeline):
        return "true_cfg_scale"
    if "guidance_scale" not in defaults and "prior_guidance_scale" in defaults:
        return "prior_guidance_scale"
    return "guidance_scale"


def _embeds_guidance(pipeline: Any) -> bool:
    denoiser = getattr(pipeline, "transformer", None)
    return denoiser is not None and bool(denoiser.config.get("guidance_embeds"))


def _ignores_guidance(pipeline: Any) -> bool:
    """As FLUX.1 schnell and the distilled FLUX.2 klein do."""
    if type(pipeline).__name__ in ("FluxPipeline", "FluxKontextPipeline", "Flux2Pipeline"):
        return not _embeds_guidance(pipeline)
    return type(pipeline).__name__.startswith("Flux2Klein") and bool(pipeline.config.get("is_distilled"))


def _file_or_reason(image: Image.Image, is_blocked: bool) -> bytes | str:
    if is_blocked:
        return "the pipeline's safety checker blanked it"
    return encoded(image, "PNG", max(image.size))


class RemoteGenerator:
    def __init__(self, name: ModelName, server: Server) -> None:
        self.name, self.revision = name.text, server.url
        self._model, self._server = name.model, server
        self._refused: set[str] = set()

    def draw(self, orders: Sequence[Order], style: Style, progress: Progress) -> Iterator[tuple[int, bytes | str]]:
        yield from self._server.each(lambda client, order: self._call(client, order, style), orders, progress)
        if "seed" in self._refused:
            progress.note(f"{self.name} takes no seed, so a pair's two texts were not drawn from the same noise.")

    def _call(self, client: openai.OpenAI, order: Order, style: Style) -> bytes | str:
        prompt, seed = order
        optional = {"seed": seed, "response_format": "b64_json"}
        optional = {name: value for name, value in optional.items() if name not in self._refused}
        fields = optional | style.sampling | ({"size": f"{style.size}x{style.size}"} if style.size else {})
        try:
            call = client.images.with_streaming_response.generate(model=self._model, prompt=prompt, extra_body=fields)
            data = self._server.read(
                call, lambda body: base64.b64decode(body["data"][0]["b64_json"]), "image in base64"
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if error.code in ("content_policy_violation", "moderation_blocked"):
                return "the server's moderation refused it"
            if not (refused := {name for name in optional if name in complaint(error)}):
                raise
            self._refused |= refused
            return self._call(client, order, style)
        try:
            decode(data, self.name, at_least=32)
        except BrokenImage as error:
            raise ValueError(f"what it sent cannot be read: {error.reason}") from None
        return data
