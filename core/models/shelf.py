"""Models, opened on first use and kept. Nothing heavy is imported until then."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from multimon_core.settings import Settings

if TYPE_CHECKING:
    import torch

    from multimon_core.crew import Crew
    from multimon_core.models.encoders.base import TextEncoder
    from multimon_core.models.fluency import FluencyModel
    from multimon_core.models.language.base import LanguageModel
    from multimon_core.models.verifier import Verifier
    from multimon_core.models.vision.base import Subject
    from multimon_core.models.vision.encoder import ImageEncoder
    from multimon_core.models.vision.talkers import Talker

Model = TypeVar("Model")


class Shelf:
    """Holds one model for each role, so that switching models frees the old one."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[object, Any]] = {}

    def device(self, settings: Settings) -> "torch.device":
        from multimon_core.devices import choose_device

        return choose_device(settings.device)

    def crew(self, settings: Settings) -> "Crew":
        if settings.ray:
            from multimon_core.cluster import Cluster

            return self.kept("crew", settings.ray, lambda: Cluster(settings.ray))
        from multimon_core.crew import Crew
        from multimon_core.devices import choose_devices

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

    def talker(self, settings: Settings) -> "Talker":
        from multimon_core.models.vision.factory import open_talker

        return self._get(
            "talker", lambda name, device: open_talker(name, settings, device), settings.vlm, settings, settings.llm_url
        )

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
