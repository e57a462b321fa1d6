"""Models, opened on first use and kept. Nothing heavy is imported until then."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from multimon_core.errors import InputError
from multimon_core.settings import Settings

if TYPE_CHECKING:
    import torch

    from multimon_core.compute.device_pool import DevicePool
    from multimon_core.models.encoders.base import TextEncoder
    from multimon_core.models.fluency import FluencyModel
    from multimon_core.models.generators import Generator
    from multimon_core.models.language.base import LanguageModel
    from multimon_core.models.verifier import Verifier
    from multimon_core.models.vision.base import ModelUnderTest
    from multimon_core.models.vision.detector import PresenceDetector
    from multimon_core.models.vision.encoder import ImageEncoder
    from multimon_core.models.vision.inception import Inception
    from multimon_core.models.vision.vlm import VisionLanguageModel

Held = TypeVar("Held")


class Model(Protocol):
    """What a manifest says of any model."""

    name: str
    revision: str


class ModelCache:
    """Holds one model in each slot from job to job, so that switching models frees the old one."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[object, Any]] = {}

    def kept(self, role: str, key: object, make: Callable[[], Held]) -> Held:
        """What is held for the role, made afresh when the key changes."""
        if role not in self._held or self._held[role][0] != key:
            self._held.pop(role, None)
            self._held[role] = key, make()
        return self._held[role][1]


class Models:
    def __init__(
        self, settings: Settings, cache: ModelCache, record: Callable[[str, Model], None] = lambda role, model: None
    ) -> None:
        self._settings, self._cache, self._record = settings, cache, record

    def encoder(self) -> "TextEncoder":
        return self.text_encoder("encoder", self._settings.encoder)

    def reference(self) -> "TextEncoder":
        model = self.text_encoder("reference", self._settings.reference)
        self._record("reference", model)
        return model

    def device(self) -> "torch.device":
        from multimon_core.compute.devices import choose_device

        return choose_device(self._settings.device)

    def device_pool(self) -> "DevicePool":
        if self._settings.ray:
            from multimon_core.compute.ray_pool import RayPool

            return self._cache.kept("device_pool", self._settings.ray, lambda: RayPool(self._settings.ray))
        from multimon_core.compute.device_pool import DevicePool
        from multimon_core.compute.devices import choose_devices

        return self._cache.kept(
            "device_pool", self._settings.device, lambda: DevicePool(choose_devices(self._settings.device))
        )

    def text_encoder(self, role: str, name: str) -> "TextEncoder":
        from multimon_core.models.encoders.factory import open_encoder

        encoder = self._get(role, open_encoder, name)
        encoder.device_pool = self.device_pool()
        return encoder

    def verifier(self) -> "Verifier":
        from multimon_core.models.verifier import Verifier

        verifier = self._get("verifier", Verifier, self._settings.verifier)
        verifier.device_pool = self.device_pool()
        return verifier

    def fluency(self) -> "FluencyModel":
        from multimon_core.models.fluency import FluencyModel

        model = self._get("fluency", FluencyModel, self._settings.fluency)
        self._record("fluency", model)
        return model

    def language_model(self) -> "LanguageModel":
        kind, _, name = self._settings.llm.partition(":")
        if kind == "openai":
            from multimon_core.models.language.remote import RemoteModel

            return RemoteModel(name, self._settings.llm_url, self._settings.llm_timeout)
        from multimon_core.models.language.local import LocalModel, default_model

        return self._get("language model", LocalModel, name or default_model(self.device()))

    def image_encoder(self, role: str, name: str) -> "ImageEncoder":
        from multimon_core.models.vision.encoder import open_image_encoder

        encoder = self._get(role, open_image_encoder, name)
        encoder.device_pool = self.device_pool()
        return encoder

    def under_test(self) -> "ModelUnderTest":
        """The model under test."""
        from multimon_core.models.vision.base import ImageModel
        from multimon_core.models.vision.factory import open_model_under_test

        options = self._settings.model_url, self._settings.classes, self._settings.question
        subject = self._get(
            "subject",
            lambda name, device: open_model_under_test(name, self._settings, device),
            self._settings.model,
            options,
        )
        if isinstance(subject, ImageModel):
            subject.device_pool = self.device_pool()
        return subject

    def vlm(self, setting: str = "vlm") -> "VisionLanguageModel":
        """The helper, or with `model` the model under test. Where they are one local model, it is loaded once."""
        from multimon_core.models.vision.factory import default_vlm, open_local_vlm
        from multimon_core.models.vision.vlm import RemoteVLM

        name = getattr(self._settings, setting)
        if name == "auto":
            name = default_vlm(self.device())
        url, role = (self._settings.model_url, "model") if setting == "model" else (self._settings.llm_url, "llm")
        if name.startswith("openai:"):
            return RemoteVLM(name.removeprefix("openai:"), url, self._settings.llm_timeout, role)
        other = "vlm model" if setting == "vlm" else "vlm vlm"
        place = other if other in self._cache._held and self._cache._held[other][1].name == name else f"vlm {setting}"
        return self._get(place, lambda name, device: open_local_vlm(name, f"--{setting}", device), name)

    def detector(self) -> "PresenceDetector":
        from multimon_core.models.vision.detector import PresenceDetector

        detector = self._get("detector", PresenceDetector, self._settings.detector)
        detector.device_pool = self.device_pool()
        return detector

    def inception(self, weights: str) -> "Inception":
        from multimon_core.models.vision.inception import Inception

        inception = self._get("inception", Inception, weights)
        inception.device_pool = self.device_pool()
        return inception

    def generator(self) -> "Generator":
        from multimon_core.models.generators import DiffusersGenerator, RemoteGenerator

        name = self._settings.generator
        if not name:
            raise InputError("No generator is set. Name a diffusers pipeline, or openai:MODEL, with --generator.")
        if name.startswith("openai:"):
            return RemoteGenerator(
                name.removeprefix("openai:"), self._settings.generator_url, self._settings.llm_timeout
            )
        return self._get("generator", DiffusersGenerator, name)

    def _get(
        self,
        role: str,
        open_model: Callable[[str, "torch.device"], Held],
        name: str,
        options: object = None,
    ) -> Held:
        from multimon_core.models.loading import revision_of

        device = self.device()
        # A checkpoint on disk may be overwritten by training while the worker holds the old one.
        path = name.partition("/")[2] if name.startswith("open_clip:") else name
        path = name.removeprefix("python:").rpartition(":")[0] if name.startswith("python:") else path
        key = (name, device, options, revision_of(path) if path and Path(path).exists() else None)
        return self._cache.kept(role, key, lambda: open_model(name, device))
