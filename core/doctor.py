"""Whether this machine is ready: its device, disks, models and language-model server."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from multimon_core.config.model_names import ModelName, Provider, ServerRole, parse_model_name
from multimon_core.config.mounts import on_network
from multimon_core.config.paths import cache_folder, is_open_to_others
from multimon_core.errors import MultimonError, explain, first_line
from multimon_core.models.correction_folder import base_of
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_core.store.connection import Store
from multimon_core.text.languages import ENGLISH

# In bytes: to work at all, and for the main job's models.
_LEAST_FREE, _MODELS_SIZE, _MEMORY_WANTED = 0.5e9, 5.5e9, 6e9
_SERVER_SECONDS = 10.0
_MAIN_MODELS = ("encoder", "verifier", "reference", "fluency")
_ENCODERS = ("encoder", "reference")


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Check(NamedTuple):
    name: str
    status: str
    detail: str
    remedy: str = ""


def attempt(name: str, check: Callable[[], tuple[str, ...]]) -> Check:
    """A check that breaks has failed, and the others still run. `check` gives a status, a detail and a remedy."""
    try:
        return Check(name, *check())
    except Exception as error:
        message = str(explain(error))
        detail, _, remedy = message.partition("\n") if "\n" in message else message.partition(". ")
        return Check(name, Status.FAILED, detail, remedy)


def check_database(db: str | None) -> tuple[str, ...]:
    with Store(db) as store:
        if damage := store.damage():
            remedy = "Restore a copy, or salvage it with `sqlite3 OLD .recover | sqlite3 NEW`."
            return Status.FAILED, f"{store.path} is damaged: {damage}", remedy
        if is_open_to_others(store.path):
            return Status.WARNING, f"other users can open {store.path}", f"Run: chmod 600 {store.path}"
        if on_network(store.path):
            remedy = "Use it from one machine at a time. A local disk is faster: name one with --db."
            return Status.WARNING, f"{store.path} is on a network file system", remedy
        return _space(store.path.parent, _LEAST_FREE, "name a file on another disk with --db", str(store.path))


def check_machine(settings: Settings) -> Iterator[Check]:
    settings = settings.suited_to(settings.language or ENGLISH)
    yield attempt("cache", lambda: _space(cache_folder(""), _LEAST_FREE, "point XDG_CACHE_HOME at another disk"))
    yield attempt("memory", _memory)
    yield attempt("device", partial(_device, settings))
    models = [
        attempt(role, partial(_model, role, name))
        for role in _MAIN_MODELS
        if (name := parse_model_name(getattr(settings, role))).provider is not Provider.NONE
        and not (role == "encoder" and _is_served(name))
    ]
    if parse_model_name(settings.llm).provider is Provider.LOCAL:
        models.append(attempt("llm", lambda: _model("llm", Models(settings, ModelCache()).language_model_name())))
    elif settings.llm == "none":
        models.append(Check("llm", Status.OK, "none: edits name the categories and write the pairs"))
    yield from models
    yield attempt("model cache", partial(_model_cache, any(check.status is Status.WARNING for check in models)))
    if _is_served(parse_model_name(settings.encoder)):
        yield attempt("encoder", partial(_served_encoder, settings))
    for role in ServerRole:
        if role is not ServerRole.ENCODER and (name := parse_model_name(getattr(settings, role))).is_served:
            yield attempt(role, partial(_server, settings, role, name.model))


def _space(folder: Path, wanted: float, otherwise: str, name: str = "") -> tuple[str, ...]:
    free = shutil.disk_usage(folder).free
    detail = f"{name or folder}, with {free / 1e9:,.1f} GB free"
    if not os.access(folder, os.W_OK):
        return Status.FAILED, f"{folder} is read-only", f"Mend its permissions, or {otherwise}."
    if free < wanted:
        return Status.FAILED, detail, f"Free {wanted / 1e9:g} GB, or {otherwise}."
    return Status.OK, detail


def _model_cache(downloads_wait: bool) -> tuple[str, ...]:
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = next(path for path in (Path(HF_HUB_CACHE), *Path(HF_HUB_CACHE).parents) if path.exists())
    if not downloads_wait:
        return Status.OK, HF_HUB_CACHE
    return _space(folder, _MODELS_SIZE, "point HF_HOME at another disk", HF_HUB_CACHE)


def _memory() -> tuple[str, ...]:
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if total < _MEMORY_WANTED:
        remedy = "With the local language model, the main job needs 6 GB. Use a server, or --llm none."
        return Status.WARNING, f"{total / 1e9:.0f} GB", remedy
    return Status.OK, f"{total / 1e9:.0f} GB"


def _device(settings: Settings) -> tuple[str, ...]:
    import torch

    from multimon_core.compute.devices import CARD_REMEDY, choose_devices, why_a_card_is_unusable

    devices = choose_devices(settings.device)
    for device in devices:
        # A driver that is too old, or a GPU that is full, shows only when something is computed.
        (torch.ones(8, 8, device=device) @ torch.ones(8, 8, device=device)).sum().item()
    if devices[0].type == "cuda":
        free = (
            f"{torch.cuda.get_device_name(d)} with {torch.cuda.mem_get_info(d)[0] / 1e9:.0f} GB free" for d in devices
        )
        return Status.OK, ", ".join(free)
    detail = f"{devices[0].type}, {torch.get_num_threads()} threads, PyTorch {torch.__version__}"
    if settings.device == "auto" and (cause := why_a_card_is_unusable()):
        return Status.WARNING, f"{detail}; it cannot use this machine's NVIDIA card: {cause}", CARD_REMEDY
    if settings.device == "auto" and devices[0].type == "cpu" and shutil.which("nvidia-smi"):
        remedy = "To use one, change or unset CUDA_VISIBLE_DEVICES."
        return Status.WARNING, f"{detail}; this machine's NVIDIA cards are hidden", remedy
    return Status.OK, detail


def _model(role: str, name: ModelName) -> tuple[str, ...]:
    from safetensors import SafetensorError, safe_open

    from multimon_core.models.downloads import hub_refusal, is_path, weights_on_disk
    from multimon_core.models.encoders.families import family_of

    family = family_of(name, ask_hub=False) if role in _ENCODERS else None
    source, part = family.weights(name) if family else (name.model, "")
    if weights := weights_on_disk(source, part):
        try:
            for file in (file for file in weights if file.suffix == ".safetensors"):
                safe_open(file, "np")
        except SafetensorError as error:
            remedy = "Copy it again." if Path(source).exists() else f"Run: hf download {source} --force-download"
            return Status.FAILED, f"the weights of {name} are damaged: {first_line(error)}", remedy
        if family and (assumption := family.assumption(name)):
            detail, _, remedy = assumption.removeprefix("WARNING: ").partition("). ")
            return Status.WARNING, f"{detail})", remedy
        return Status.OK, f"{name} is on disk"
    if is_path(source) or Path(source).exists():
        return Status.FAILED, f"{Path(source, part)} holds no weights", f"Check the path in --{role}."
    if refusal := hub_refusal(source):
        remedy = f"Check --{role} and the network, or copy the Hugging Face cache from a machine that has it."
        return Status.FAILED, f"{name} is not on disk, and {refusal}", remedy
    return Status.WARNING, f"{name} is not on disk yet", "Its first use downloads it. Do that before you go offline."


def _is_served(encoder: ModelName) -> bool:
    # A damaged correction is reported with the models on disk.
    with suppress(MultimonError):
        if base := base_of(encoder):
            return base.name.is_served
    return encoder.is_served


def _served_encoder(settings: Settings) -> tuple[str, ...]:
    models = Models(replace(settings, llm_timeout=min(settings.llm_timeout, _SERVER_SECONDS)), ModelCache())
    detail = f"{settings.encoder} gives vectors of {models.encoder().dimension} numbers"
    try:
        models.image_encoder("image encoder", settings.encoder)
    except MultimonError as error:
        return Status.WARNING, f"{detail}, but only of texts", str(error).replace("\n", " ")
    return Status.OK, f"{detail}, of texts and images"


def _server(settings: Settings, role: ServerRole, wanted: str) -> tuple[str, ...]:
    from multimon_core.models.server import Server

    server = Server.for_role(settings, role, _SERVER_SECONDS)
    offered = server.models(SILENT)
    if wanted not in offered:
        remedy = f"Check --{role}. It lists: {', '.join(offered[:5]) or 'none'}."
        return Status.WARNING, f"{server.url} answers, but does not list {wanted}", remedy
    return Status.OK, f"{server.url} serves {wanted}"
