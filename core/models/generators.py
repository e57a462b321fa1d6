"""Models that draw a text: a diffusers pipeline, or a server with OpenAI's image protocol."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import openai
import torch
from PIL import Image

from multimon_core.compute.devices import writing_dtype
from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import BrokenImage, decode, encoded
from multimon_core.models.batching import Batcher
from multimon_core.models.interfaces import Model
from multimon_core.models.loading import loading, pinned, revision_of
from multimon_core.models.server import Server, complaint
from multimon_core.progress import Progress

_INDEX = "model_index.json"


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


class DiffusersGenerator:
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self.name, self.revision, self._device = name.model, revision_of(name.model, _INDEX), device
        self._batcher = Batcher(device, on_cpu=1, on_gpu=4)
        self._pipeline: Any = None

    def _load(self) -> Any:
        try:
            import diffusers
        except ImportError:
            raise InputError("Drawing needs diffusers. Install it beside Multimon: pip install diffusers") from None
        diffusers.utils.logging.set_verbosity_error()
        diffusers.utils.logging.disable_progress_bar()
        dtype = torch.float32 if self._device.type == "cpu" else writing_dtype(self._device)
        with loading("generator", self.name):
            pipeline = diffusers.AutoPipelineForText2Image.from_pretrained(
                self.name, dtype=dtype, use_safetensors=True, **pinned(self.name, _INDEX)
            )
            pipeline.set_progress_bar_config(disable=True)
            return pipeline.to(self._device)

    def draw(self, orders: Sequence[Order], style: Style, progress: Progress) -> Iterator[tuple[int, bytes | str]]:
        self._pipeline = self._pipeline or self._load()

        def between_steps(*arguments: Any) -> Any:
            progress.tick()
            return arguments[-1]

        def run(batch: Sequence[Order]) -> list[bytes | str]:
            # Noise is drawn on the CPU, so that a seed means the same on every device.
            noise = [torch.Generator().manual_seed(seed) for _, seed in batch]
            options = style.sampling | {"width": style.size, "height": style.size, "generator": noise}
            try:
                output = self._pipeline([text for text, _ in batch], callback_on_step_end=between_steps, **options)
            except ValueError as error:
                raise InputError(f"{self.name} refused its options: {first_line(error)}. Change them.") from None
            blocked = getattr(output, "nsfw_content_detected", None) or [False] * len(batch)
            return list(map(_file_or_reason, output.images, blocked))

        return enumerate(self._batcher.run(run, orders))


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
