"""The list of roles, and the run through them. A role that breaks has failed, and the others still run."""

import gc
import math
import os
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import torch

from multimon_core.bench import encoders, language, search, vision
from multimon_core.bench.main_job import time_main_job
from multimon_core.bench.records import BenchResult, Measured, RoleResult, RoleStatus
from multimon_core.bench.trials import CPU_SIZE, FULL_SIZE, Bench, Size
from multimon_core.config.paths import cache_folder
from multimon_core.errors import explain, first_line
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import Progress
from multimon_core.settings import Settings


class BenchRole(NamedTuple):
    name: str
    # What its rate counts.
    unit: str
    measure: Callable[[Bench], Measured]
    # A library that may not be installed.
    needs: str = ""


ROLES = (
    BenchRole("encoder, SigLIP", "texts", encoders.siglip_texts),
    BenchRole("encoder, CLIP", "texts", encoders.clip_texts),
    BenchRole("encoder, open_clip", "texts", encoders.open_clip_texts),
    BenchRole("reference", "texts", encoders.reference),
    BenchRole("verifier", "pairs", language.verifier),
    BenchRole("fluency", "texts", language.fluency),
    BenchRole("llm", "replies", language.language_model),
    BenchRole("repair", "steps", encoders.clip_repair),
    BenchRole("repair, SigLIP", "steps", encoders.siglip_repair),
    BenchRole("images, SigLIP", "images", encoders.siglip_images),
    BenchRole("images, open_clip", "images", encoders.open_clip_images),
    BenchRole("image reference", "images", encoders.image_reference),
    BenchRole("classifier", "images", vision.classifier),
    BenchRole("detector", "images", vision.detector),
    BenchRole("vlm", "replies", language.vision_language_model),
    BenchRole("inception", "images", vision.inception),
    BenchRole("generator", "images", vision.generator, needs="diffusers"),
    BenchRole("search", "M pairs", search.pairs),
    BenchRole("neighbours", "M pairs", search.neighbours),
)


def run_bench(settings: Settings, progress: Progress) -> BenchResult:
    """Of the settings, only those of the device matter. Only the main job's models are downloaded or kept."""
    started = time.perf_counter()
    device = Models(settings, ModelCache()).device()
    size, name = CPU_SIZE, f"{device.type}, {torch.get_num_threads()} threads"
    if device.type == "cuda":
        size, name = FULL_SIZE, f"{device}, {torch.cuda.get_device_name(device)}"
    results = []
    with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as pictures:
        for done, role in enumerate(ROLES):
            progress.update("running the roles", done, len(ROLES))
            with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as folder:
                results.append(_result(role, Bench(settings, device, size, Path(folder), Path(pictures))))
    main_job = time_main_job(settings, progress) if size == Size() else None
    has_failed = main_job is not None and main_job["status"] is RoleStatus.FAILED
    return {
        "device": f"{name}, PyTorch {torch.__version__}",
        "roles": results,
        "main_job": main_job,
        "seconds": time.perf_counter() - started,
        "passed": all(result["ok"] for result in results) and not has_failed,
    }


def _result(role: BenchRole, bench: Bench) -> RoleResult:
    started, measured = time.perf_counter(), None
    if role.needs and not find_spec(role.needs):
        verdict, detail = RoleStatus.SKIPPED, f"{role.needs} is not installed"
    else:
        try:
            measured = _seeded(role, bench)
            verdict, detail = _judged(measured)
        except Exception as error:
            if os.environ.get("MULTIMON_DEBUG"):
                raise
            verdict, detail = RoleStatus.FAILED, first_line(explain(error))
    return {
        "name": role.name,
        "status": verdict,
        "ok": verdict is not RoleStatus.FAILED,
        "detail": detail,
        "unit": role.unit,
        "rate": measured.rate if measured else None,
        "library_rate": measured.library_rate if measured else None,
        # JSON cannot hold what is not finite.
        "error": measured.error if measured and math.isfinite(measured.error) else None,
        "limit": measured.limit if measured else None,
        "seconds": time.perf_counter() - started,
    }


def _seeded(role: BenchRole, bench: Bench) -> Measured:
    torch.manual_seed(0)
    try:
        return role.measure(bench)
    finally:
        if bench.device.type == "cuda":
            # A model and its hooks refer to each other, so its memory is freed only by a collection.
            gc.collect()
            torch.cuda.empty_cache()


def _judged(measured: Measured) -> tuple[RoleStatus, str]:
    if not math.isfinite(measured.error):
        return RoleStatus.FAILED, "its results are not finite"
    if measured.error > measured.limit:
        return RoleStatus.FAILED, "its results are not the CPU's"
    return RoleStatus.OK, ""
