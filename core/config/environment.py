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
