"""Models, opened on first use and kept. Nothing heavy is imported until then."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from multimon_core.errors import InputError
from multimon_core.settings import Settings

if TYPE_CHECKING:
    import torch

    from multimon_core.compute.device_pool import Crew
    from multimon_core.models.encoders.base import TextEncoder
    from multimon_core.models.fluency import FluencyModel
    from multimon_core.models.generators import Generator
    from multimon_core.models.language.base import LanguageModel
    from multimon_core.models.verifier import Verifier
    from multimon_core.models.vision.base import Subject
    from multimon_core.models.vision.detector import Spotter
    from multimon_core.models.vision.encoder import ImageEncoder
    from multimon_core.models.vision.inception import Inception
    from multimon_core.models.vision.talkers import Talker

Model = TypeVar("Model")


class Shelf:
    """Holds one model for each role, so that switching models frees the old one."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[object, Any]] = {}

    def device(self, settings: Settings) -> "torch.device":
        from multimon_core.compute.devices import choose_device

        return choose_device(settings.device)

    def crew(self, settings: Settings) -> "Crew":
        if settings.ray:
            from multimon_core.compute.ray_pool import Cluster

            return self.kept("crew", settings.ray, lambda: Cluster(settings.ray))
        from multimon_core.compute.device_pool import Crew
        from multimon_core.compute.devices import choose_devices

        return self.kept("crew", settings.device, lambda: Crew(choose_devices(settings.device)))

    def encoder(self, role: str, name: str, settings: Settings) -> "TextEncoder":
        from multimon_core.models.encoders.factory import open_encoder

        encoder = self._get(role, open_encoder, name, settings)
        encoder.crew = self.crew(settings)
        return encoder

    def verifier(self, settings: Settings) -> "Verifier":
        from multimon_core.models.verifier import Verifier

        verifier = self._get("verifier", Verifier, settings.verifier, settings)
        verifier.crew = self.crew(settings)
        return verifier

    def fluency(self, settings: Settings) -> "FluencyModel":
        from multimon_core.models.fluency import FluencyModel

        return self._get("fluency", FluencyModel, settings.fluency, settings)

    def language_model(self, settings: Settings) -> "LanguageModel":
        kind, _, name = settings.llm.partition(":")
        if kind == "openai":
            from multimon_core.models.language.remote import RemoteModel

            return RemoteModel(name, settings.llm_url, settings.llm_timeout)
        from multimon_core.models.language.local import LocalModel, default_model

        return self._get("language model", LocalModel, name or default_model(self.device(settings)), settings)

    def image_encoder(self, role: str, name: str, settings: Settings) -> "ImageEncoder":
        from multimon_core.models.vision.encoder import open_image_encoder

        encoder = self._get(role, open_image_encoder, name, settings)
        encoder.crew = self.crew(settings)
        return encoder

    def subject(self, settings: Settings) -> "Subject":
        """The model under test."""
        from multimon_core.models.vision.base import ImageModel
        from multimon_core.models.vision.factory import open_subject

        options = settings.model_url, settings.classes, settings.question
        subject = self._get(
            "subject", lambda name, device: open_subject(name, settings, device), settings.model, settings, options
        )
        if isinstance(subject, ImageModel):
            subject.crew = self.crew(settings)
        return subject

    def talker(self, settings: Settings, setting: str = "vlm") -> "Talker":
        """The helper, or with `model` the model under test. Where they are one local model, it is loaded once."""
        from multimon_core.models.vision.factory import default_talker, open_local_talker
        from multimon_core.models.vision.talkers import RemoteTalker

        name = getattr(settings, setting)
        if name == "auto":
            name = default_talker(self.device(settings))
        url, role = (settings.model_url, "model") if setting == "model" else (settings.llm_url, "llm")
        if name.startswith("openai:"):
            return RemoteTalker(name.removeprefix("openai:"), url, settings.llm_timeout, role)
        other = "talker model" if setting == "vlm" else "talker vlm"
        place = other if other in self._held and self._held[other][1].name == name else f"talker {setting}"
        return self._get(place, lambda name, device: open_local_talker(name, f"--{setting}", device), name, settings)

    def spotter(self, settings: Settings) -> "Spotter":
        from multimon_core.models.vision.detector import Spotter

        spotter = self._get("detector", Spotter, settings.detector, settings)
        spotter.crew = self.crew(settings)
        return spotter

    def inception(self, weights: str, settings: Settings) -> "Inception":
        from multimon_core.models.vision.inception import Inception

        inception = self._get("inception", Inception, weights, settings)
        inception.crew = self.crew(settings)
        return inception

    def generator(self, settings: Settings) -> "Generator":
        from multimon_core.models.generators import DiffusersGenerator, RemoteGenerator

        name = settings.generator
        if not name:
            raise InputError("No generator is set. Name a diffusers pipeline, or openai:MODEL, with --generator.")
        if name.startswith("openai:"):
            return RemoteGenerator(name.removeprefix("openai:"), settings.generator_url, settings.llm_timeout)
        return self._get("generator", DiffusersGenerator, name, settings)

    def kept(self, role: str, key: object, make: Callable[[], Model]) -> Model:
        """What is held for the role, made afresh when the key changes."""
        if role not in self._held or self._held[role][0] != key:
            self._held.pop(role, None)
            self._held[role] = key, make()
        return self._held[role][1]

    def _get(
        self,
        role: str,
        open_model: Callable[[str, "torch.device"], Model],
        name: str,
        settings: Settings,
        options: object = None,
    ) -> Model:
        from multimon_core.models.loading import revision_of

        device = self.device(settings)
        # A checkpoint on disk may be overwritten by training while the worker holds the old one.
        path = name.partition("/")[2] if name.startswith("open_clip:") else name
        path = name.removeprefix("python:").rpartition(":")[0] if name.startswith("python:") else path
        key = (name, device, options, revision_of(path) if path and Path(path).exists() else None)
        return self.kept(role, key, lambda: open_model(name, device))
