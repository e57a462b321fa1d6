"""The models that a job's settings name, opened on first use and kept for the next job."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from multimon_core.config.contents import contents_of_model
from multimon_core.config.model_names import ModelName, Provider, ServerRole, parse_model_name
from multimon_core.errors import InputError
from multimon_core.models.correction_folder import base_of
from multimon_core.models.interfaces import LanguageModel, Model, ModelUnderTest, VisionLanguageModel
from multimon_core.models.providers import ModelKind, find_opener, open_model
from multimon_core.progress import SILENT, Progress
from multimon_core.settings import Settings
from multimon_core.text.languages import ENGLISH

if TYPE_CHECKING:
    import torch

    from multimon_core.compute.device_pool import DevicePool
    from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
    from multimon_core.models.fluency import FluencyModel
    from multimon_core.models.generators import Generator
    from multimon_core.models.served_encoder import ServedModel
    from multimon_core.models.verifier import Verifier
    from multimon_core.models.vision.detector import PresenceDetector
    from multimon_core.models.vision.inception import Inception

Held = TypeVar("Held")
_WRITERS = (ModelKind.LANGUAGE_MODEL, ModelKind.VLM)


class ModelCache:
    """Holds one thing in each named slot, so that switching a slot's model frees the old one."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[object, Any]] = {}

    def kept(self, slot: str, key: object, make: Callable[[], Held]) -> Held:
        """What the slot holds, made afresh when the key changes."""
        if slot not in self._held or self._held[slot][0] != key:
            self._held.pop(slot, None)
            self._held[slot] = key, make()
        return self._held[slot][1]

    def find(self, key: object) -> Any:
        """What any slot holds under this key, or None."""
        return next((held for held_key, held in self._held.values() if held_key == key), None)


@dataclass(frozen=True)
class Models:
    settings: Settings
    cache: ModelCache
    # Lists a model, under its role, in the session's manifest.
    record: Callable[[str, Model], None] = lambda role, model: None
    # Tells the user what an encoder's name leaves open, such as which of its vectors is compared.
    note: Callable[[str], None] = lambda message: None
    # The job's own choices and models. Jobs that take turns would otherwise displace each other's in `cache`.
    job_cache: ModelCache = field(default_factory=ModelCache)
    # Given a name and a choice, it gives the job's first choice under that name, which may be from before a resume.
    settle: Callable[[str, str], str] = lambda name, choice: choice
    # Given local models' contents by name, it fails if the job has used other contents under one of those names.
    hold_to: Callable[[Mapping[str, str]], None] = lambda contents: None
    # Chooses the models that were left to the language, which a job knows only once it has read its texts.
    suit: Callable[[Settings], Settings] = lambda settings: settings.suited_to(settings.language or ENGLISH)
    # Lets a job give way while a served encoder is being opened.
    progress: Progress = SILENT
    _noted: set[str] = field(default_factory=set)
    # Kept for the job, so that it learns only once what a server takes.
    _served: dict[tuple[ModelName, ModelKind, ServerRole], Any] = field(default_factory=dict, init=False)

    @property
    def suited(self) -> Settings:
        """The settings, with the verifier and the reference that suit the language."""
        return self.suit(self.settings)

    def device(self) -> "torch.device":
        return self._devices()[0]

    def device_pool(self) -> "DevicePool":
        if address := self.settings.ray:
            from multimon_core.compute.ray_pool import RayPool

            return self._kept("ray pool", address, lambda: RayPool(address))
        from multimon_core.compute.device_pool import DevicePool

        devices = self._devices()
        return self._kept("device pool", devices, lambda: DevicePool(devices))

    def text_encoder(self, slot: str, name: str) -> "TextEncoder":
        return self._open_encoder(slot, ModelKind.TEXT_ENCODER, name)

    def image_encoder(self, slot: str, name: str) -> "ImageEncoder":
        return self._open_encoder(slot, ModelKind.IMAGE_ENCODER, name)

    def with_server(self, encoder: str) -> str:
        """A served encoder's name with the address at which it is asked. Any other name stays as it is."""
        name = parse_model_name(encoder)
        return name.at(name.url or self.settings.encoder_url).text if name.is_served else encoder

    def fresh_encoder(self, name: str) -> "TextEncoder":
        """One that is not kept, for a folder that is about to move."""
        parsed, kind = parse_model_name(name), ModelKind.TEXT_ENCODER
        return self._on_server(kind, parsed) or open_model(parsed, kind, self.device(), self.settings.precision)

    def encoder(self) -> "TextEncoder":
        """The text encoder under test."""
        return self.text_encoder("encoder", self.settings.encoder)

    def reference(self) -> "TextEncoder":
        """The sentence encoder that judges topic, groups edits, and is the published rule's second opinion."""
        model = self.text_encoder("reference", self.suited.reference)
        self.record("reference", model)
        return model

    def verifier(self) -> "Verifier":
        return self._open("verifier", ModelKind.VERIFIER, parse_model_name(self.suited.verifier))

    def fluency(self) -> "FluencyModel":
        model = self._open("fluency", ModelKind.FLUENCY, parse_model_name(self.settings.fluency))
        self.record("fluency", model)
        return model

    def detector(self) -> "PresenceDetector":
        return self._open("detector", ModelKind.PRESENCE_DETECTOR, parse_model_name(self.settings.detector))

    def language_model(self) -> LanguageModel:
        return self._open("llm", ModelKind.LANGUAGE_MODEL, self.language_model_name())

    def language_model_is_strong(self) -> bool:
        """A local model's weights are not loaded to find out."""
        name = self.language_model_name()
        if name.provider != Provider.LOCAL:
            return self.language_model().strong
        from multimon_core.models.language.local import is_strong

        return is_strong(name)

    def language_model_name(self) -> ModelName:
        """With `local` alone resolved to the model that suits the device."""
        if self.settings.llm != "local":
            return parse_model_name(self.settings.llm)
        from multimon_core.models.language.local import CPU_DEFAULT, default_model

        return parse_model_name(f"local:{self._default('llm', default_model, CPU_DEFAULT)}")

    def vlm(self, under_test: bool) -> VisionLanguageModel:
        """The model under test (--model), or the one that helps to judge it (--vlm)."""
        if under_test:
            setting, text, role = "model", self.settings.model, ServerRole.MODEL
        else:
            setting, text, role = "vlm", self.settings.vlm, ServerRole.LLM
        if (name := parse_model_name(text)).is_served and name.model:
            # A job that only asks a server need not wait for torch.
            return self._open_served(ModelKind.VLM, name, role)
        from multimon_core.models.vision.vlm import SMALL_VLM, default_vlm

        name = parse_model_name(self._default("vlm", default_vlm, SMALL_VLM) if text == "auto" else text)
        if not name.model or name.provider in (Provider.PYTHON, Provider.OPEN_CLIP):
            raise InputError(f"This needs a vision-language model. Name one, such as --{setting} {SMALL_VLM}.")
        return self._open(setting, ModelKind.VLM, name, role)

    def under_test(self) -> ModelUnderTest | VisionLanguageModel:
        """The model that --model names, which gives an output for each image or else answers in words."""
        from multimon_core.models.vision.classifiers import ZeroShotClassifier
        from multimon_core.models.vision.under_test import kind_under_test

        name = parse_model_name(self.settings.model)
        identity = name if name.is_served else self.identity(name)
        kind = self.cache.kept("kind under test", identity, lambda: kind_under_test(name))
        if kind is ModelKind.IMAGE_ENCODER:
            images, texts = self.image_encoder("model", name.text), self.text_encoder("class names", name.text)
            return ZeroShotClassifier(images, texts, self.settings.classes)
        return self._open("model", kind, name, ServerRole.MODEL)

    def generator(self) -> "Generator":
        if not self.settings.generator:
            raise InputError("No generator is set. Name a diffusers pipeline, or openai:MODEL, with --generator.")
        return self._open(
            "generator", ModelKind.GENERATOR, parse_model_name(self.settings.generator), ServerRole.GENERATOR
        )

    def inception(self, weights: str) -> "Inception":
        from multimon_core.models.vision.inception import Inception

        key = (weights, self._devices(), self.settings.ray)
        inception = self._kept("inception", key, lambda: Inception(weights, self.device()))
        inception.device_pool = self.device_pool()
        return inception

    def identity(self, name: ModelName) -> tuple[ModelName, str]:
        """A name is not enough: training may overwrite a checkpoint on disk while the worker holds the old one."""
        if contents := contents_of_model(name):
            self.hold_to({name.text: contents})
        if (base := base_of(name)) and (of_base := contents_of_model(base.name)):
            self.hold_to({base.name.text: of_base})
            contents += of_base
        if served := self._served_encoder(name):
            contents += served.fingerprint.revision
        return name, contents

    def _devices(self) -> list["torch.device"]:
        """Chosen once for the job, since free memory changes as it runs."""
        from multimon_core.compute.devices import CARD_REMEDY, choose_devices, why_a_card_is_unusable

        def chosen() -> list["torch.device"]:
            devices = choose_devices(self.settings.device)
            if self.settings.device in ("auto", "cuda") and (cause := why_a_card_is_unusable()):
                self.note(f"Using only {', '.join(map(str, devices))}: {cause}. {CARD_REMEDY}")
            return devices

        return self.job_cache.kept("devices", self.settings.device, chosen)

    def _default(self, setting: str, choose: Callable[["torch.device"], str], small: str) -> str:
        """The model that suits the device's free memory. A job never mixes the answers of two."""

        def settled() -> str:
            name = self.settle(f"default {setting}", choose(device))
            if name == small and device.type == "cuda":
                self.note(f"Using {name}: {device} has too little free memory for a larger --{setting}.")
            return name

        device = self.device()
        return self.job_cache.kept(f"default {setting}", device, settled)

    def _kept(self, slot: str, key: object, make: Callable[[], Held]) -> Held:
        def shared() -> Held:
            return self.cache.kept(slot, key, lambda: self.cache.find(key) or make())

        return self.job_cache.kept(slot, key, shared)

    def _open_encoder(self, slot: str, kind: ModelKind, name: str) -> Any:
        parsed = parse_model_name(name)
        if self._served_encoder(parsed):
            return self.job_cache.kept(f"{kind} {name}", self.identity(parsed), lambda: self._on_server(kind, parsed))
        encoder = self._open(slot, kind, parsed)
        if encoder.remark and encoder.remark not in self._noted:
            self._noted.add(encoder.remark)
            self.note(encoder.remark)
        return encoder

    def _served_encoder(self, name: ModelName) -> "ServedModel | None":
        """The model that computes this encoder's vectors, if a server has it: itself, or its correction's base."""
        base = base_of(name)
        if not (named := base.name if base else name).is_served:
            return None
        from multimon_core.models.encoders.corrected import opening_base
        from multimon_core.models.served_encoder import ServedModel
        from multimon_core.models.server import Server

        named = parse_model_name(self.with_server(named.text))

        def opened() -> ServedModel:
            server = Server.for_role(self.settings, ServerRole.ENCODER, url=named.url)
            if named.url not in ("", self.settings.encoder_url.rstrip("/")):
                # The user may not have typed it: a manifest or a repair's folder can name a server.
                self.note(f"The encoder {named.model} is asked at {named.url}.")
            with opening_base(name) if base else nullcontext():
                served = ServedModel(named, server, self.progress)
            self.hold_to({named.text: served.fingerprint.revision})
            return served

        return self.job_cache.kept(named.text, named, opened)

    def _on_server(self, kind: ModelKind, name: ModelName) -> Any:
        """None for an encoder that runs here."""
        if not (served := self._served_encoder(name)):
            return None
        from multimon_core.models.encoders.corrected import over_base
        from multimon_core.models.served_encoder import ServedImageEncoder, ServedTextEncoder

        encoder = ServedTextEncoder(served) if kind is ModelKind.TEXT_ENCODER else ServedImageEncoder(served)
        return encoder if name.is_served else over_base(name, encoder)

    def _open(self, slot: str, kind: ModelKind, name: ModelName, role: ServerRole = ServerRole.LLM) -> Any:
        """Two slots that name one model share it. `role` says whose address and key a served model gets."""
        if name.is_served:
            return self._open_served(kind, name, role)
        from multimon_core.models.batching import BatchedModel

        settings, thinks = self.settings, kind in _WRITERS and self.settings.thinking
        # Jobs that take turns share a model, so the key has all that is set on it.
        key = (self.identity(name), kind, self._devices(), settings.ray, settings.precision, thinks)
        model = self._kept(slot, key, lambda: open_model(name, kind, self.device(), settings.precision))
        if isinstance(model, BatchedModel):
            model.device_pool = self.device_pool()
        if kind in _WRITERS:
            model.thinking = thinks
        return model

    def _open_served(self, kind: ModelKind, name: ModelName, role: ServerRole) -> Any:
        from multimon_core.models.server import Server

        if name.url:
            raise InputError(f"Only an encoder's name may hold its server. Give this one's as --{role}-url.")
        if (name, kind, role) not in self._served:
            model = self._served[name, kind, role] = find_opener(name, kind)(name, Server.for_role(self.settings, role))
            if kind in _WRITERS and self.settings.reasoning_effort != "auto":
                model.set_effort(self.settings.reasoning_effort)
        return self._served[name, kind, role]
