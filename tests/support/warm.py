"""Imported once by a fork server, so that each worker and app forked from it starts at once, with its models loaded."""

import os
import sys
from pathlib import Path

import torch

from multimon_core.jobs import queue, runner, worker
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.pairs.scoring import calibration
from multimon_core.settings import Settings
from multimon_core.tools import JOB_KINDS
from multimon_tui import app, cli  # noqa: F401

# A pool of threads does not survive a fork.
torch.set_num_threads(1)
MODEL_CACHE = ModelCache()
_models = Models(Settings(), MODEL_CACHE)
for _model in (_models.encoder(), _models.reference(), _models.verifier()):
    _model.load()
_models.fluency()
for _kind in JOB_KINDS.values():
    if _kind.in_manifest:
        _kind.function()


def serve(db, cache, paraphrases):
    os.environ["XDG_CACHE_HOME"], calibration.PARAPHRASES = cache, Path(paraphrases)
    runner.ModelCache = lambda: MODEL_CACHE
    worker.main(Path(db))


def open_app(db, terminal):
    os.setsid()
    for descriptor in range(3):
        os.dup2(os.open(terminal, os.O_RDWR), descriptor)
    sys.stdin = sys.__stdin__ = open(0)  # noqa: SIM115
    os.environ |= {"MULTIMON_LEARN": "false", "COLUMNS": "120", "LINES": "24"}
    # The test starts the workers, warm ones.
    queue.Launcher.ensure = lambda _: None
    cli.run(["--db", db, "--session", "labelling"])
