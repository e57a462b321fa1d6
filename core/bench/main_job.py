"""The whole main job against the clock, with the default models and on captions that are made up here."""

import os
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from multimon_core.bench import made_up
from multimon_core.bench.records import MainJobResult, RoleStatus
from multimon_core.config.paths import cache_folder
from multimon_core.english import alternatives
from multimon_core.errors import ModelError, explain, first_line
from multimon_core.jobs.kinds import JobKind
from multimon_core.jobs.runner import Runner
from multimon_core.models.downloads import hub_answers
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.pairs.jobs import CATEGORIZE, GENERATE, SCRAPE
from multimon_core.progress import Progress
from multimon_core.settings import Settings
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from multimon_core.tools import JOB_KINDS

# The goal: a corpus of COCO's size, scraped to so many verified failures in so many seconds.
CAPTIONS, FAILURES, GOAL_SECONDS = 600_000, 150, 60
_SHARE_OF_VARIANTS = 0.2


def time_main_job(
    given: Settings, progress: Progress, captions: int = CAPTIONS, failures: int = FAILURES
) -> MainJobResult:
    """Missing the goal is no failure, since few cards can be expected to reach it."""
    settings = Settings(device=given.device, precision=given.precision, llm="none")
    result = MainJobResult(
        status=RoleStatus.OK, detail="", captions=None, failures=None, generated=None, seconds={}, goal=GOAL_SECONDS
    )
    try:
        progress.update("loading the main job's models")
        if not (models := _loaded_models(settings)):
            return result | {"status": RoleStatus.SKIPPED, "detail": "its models are not on disk, and no hub answers"}
        with _scratch_folder() as folder, Store(folder / "bench.db") as store:
            runner, session = Runner(store, JOB_KINDS, progress, models), open_session(store, "bench")

            def timed(kind: JobKind[Any, Any], **arguments: Any) -> Any:
                started = time.perf_counter()
                outcome = runner.run(session, kind, kind.arguments.from_keywords(arguments), settings)
                result["seconds"][kind.name] = time.perf_counter() - started
                return outcome

            progress.update("making captions")
            corpus = folder / "captions.txt"
            corpus.write_text("\n".join(captions_with_variants(captions)), encoding="utf-8")
            found = timed(SCRAPE, corpus=[corpus], lines=True, top=failures)
            verified = sum(pair["is_failure"] for pair in found["pairs"])
            result["captions"], result["failures"] = found["texts"], verified
            if verified < failures:
                raise ModelError(f"it found only {verified} of {failures} failures")
            timed(CATEGORIZE)
            result["generated"] = len(timed(GENERATE, count=2 * failures)["pairs"])
    except Exception as error:
        if os.environ.get("MULTIMON_DEBUG"):
            raise
        return result | {"status": RoleStatus.FAILED, "detail": first_line(explain(error))}
    return result


def captions_with_variants(count: int) -> list[str]:
    """Distinct ones. Some have a variant with a contrasting word, so that a corpus of any size holds failures."""
    rng, made = random.Random(0), dict[str, None]()
    for caption in made_up.captions(count):
        made[caption] = None
        if rng.random() < _SHARE_OF_VARIANTS:
            words = caption.split()
            if changes := [(at, rivals) for at, word in enumerate(words) if (rivals := _rivals(word))]:
                at, rivals = rng.choice(changes)
                words[at] = rng.choice(rivals)
                made[" ".join(words)] = None
    return list(made)[:count]


@cache
def _rivals(word: str) -> list[str]:
    return [rival for _, rival in alternatives(word)]


def _loaded_models(settings: Settings) -> ModelCache | None:
    """Before the clock starts, so that no download is timed. None if they cannot be fetched."""
    models = Models(settings, ModelCache())
    try:
        for model in (models.encoder(), models.verifier(), models.reference(), models.fluency()):
            model.load()
    except ModelError:
        if hub_answers():
            raise
        return None
    return models.cache


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """It is also the cache meanwhile, since an earlier run's vectors would spare this one most of its work."""
    usual = os.environ.get("XDG_CACHE_HOME")
    with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        try:
            yield Path(folder)
        finally:
            if usual is None:
                del os.environ["XDG_CACHE_HOME"]
            else:
                os.environ["XDG_CACHE_HOME"] = usual
