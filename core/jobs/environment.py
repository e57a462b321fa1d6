"""Which worker does a shell's jobs.

A process has the keys, servers and GPUs of the shell that started it. Keys cannot be passed on without storing them,
and CUDA reads its variables only once. So shells that differ in any of these have a worker each.
"""

import hashlib
import json
import os
import re
import sys
from functools import lru_cache

from filelock import FileLock, Timeout

from multimon_core.config.model_names import parse_model_name
from multimon_core.settings import SERVED, key_variable
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job
from multimon_core.text.strings import digest

WORKER = "worker"
_VARIABLES = re.compile(
    r"""
    OPENAI_.* | MULTIMON_.*_(KEY|URL)
    | HF_(TOKEN|TOKEN_PATH|ENDPOINT|HOME|HUB_CACHE|HUB_OFFLINE) | HUGGING_FACE_HUB_TOKEN | RAY_AUTH_.*
    | (?i:(http|https|all|no)_proxy) | SSL_CERT_(FILE|DIR)
    | (CUDA|HIP|ROCR)_VISIBLE_DEVICES | CUDA_DEVICE_ORDER
    # Under Slurm, card 0 is another card in each allocation.
    | SLURM_(JOB|STEP)_GPUS
    """,
    re.VERBOSE,
)
_HASH_ROUNDS, _HASH_BYTES = 20_000, 4


def worker_name() -> str:
    """The worker for this process's variables and installation. Jobs are stored with it, and its lock is called so."""
    variables = sorted((name, value) for name, value in os.environ.items() if _VARIABLES.fullmatch(name))
    return f"{WORKER}-{_tag(json.dumps([os.path.realpath(sys.prefix), variables]))}"


@lru_cache(maxsize=1)
def _tag(environment: str) -> str:
    """A slow hash of everything together, and so short that no key can be worked back from it."""
    return hashlib.pbkdf2_hmac("sha256", environment.encode(), b"multimon worker", _HASH_ROUNDS, _HASH_BYTES).hex()


def is_for_a_worker(job: Job) -> bool:
    """As opposed to a command's own job."""
    return job.runner is None or job.runner.startswith(WORKER)


def names_no_worker(job: Job) -> bool:
    """Release 0.1 had one worker for every shell."""
    return job.runner in (None, WORKER)


def may_adopt(job: Job) -> bool:
    """Whether a job that names no worker would reach the same servers from here, with the same keys.

    Release 0.1 recorded a tag of each MULTIMON_*_KEY, and nothing of OpenAI's key and address.
    """
    for role, tag in job.checkpoint.get("keys", {}).items():
        if job.settings[f"{role}_url"] and tag != digest(os.environ.get(key_variable(role), "").strip())[:4]:
            return False
    # The addresses to which this shell would send OpenAI's key, or that its variables would choose.
    openai_urls = ["", "https://api.openai.com/v1"]
    if os.environ.get("OPENAI_API_KEY"):
        openai_urls.append(os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))
    # The helping vision-language model is on the language model's server.
    models = [(role, job.settings[role]) for role in SERVED]
    models += [("llm", job.settings["vlm"]), ("llm", job.arguments.get("vlm") or "")]
    return not any(
        parse_model_name(name).is_served and job.settings[f"{role}_url"].rstrip("/") in openai_urls
        for role, name in models
    )


# Whether a process is alive, told by the file lock that it holds. The system frees it however the process ends.
def lock(store: Store, name: str) -> FileLock:
    return FileLock(store.lock_path(name), mode=0o600)


def is_held(store: Store, name: str) -> bool:
    try:
        with lock(store, name).acquire(blocking=False):
            return False
    except Timeout:
        return True
