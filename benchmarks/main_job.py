"""The host's time in the main job, from a corpus of COCO's size to 150 verified pairs and 300 generated ones.

The job takes a GPU's paths and batch sizes, and no_device.py stands in for the GPU. Each run is a new process that
is held to its cores, with an empty cache and with its models loaded. Its times are on the clock, and include the
stand-ins' own.

The estimate for more cores shortens only the time in which a job does or awaits the parts of a process pool. It takes
them to spread evenly, and everything else to last as long as it did.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from common import describe_hardware, with_synthetic
from huggingface_hub import constants
from large_corpus import captions_in_families, write_corpus
from no_device import STAND_IN_SECONDS, make_up_vectors, replace_the_device

from multimon_core.api import Multimon
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.pairs.scraping import scrape
from multimon_core.settings import Settings
from multimon_core.text.strings import digest

_THRESHOLD = 0.9
_ESTIMATED_CORES = (4, 8, 16)
_BOTH, _IN_PARTS = "scrape and generate", "  of which in a process pool"
_STAGES = {
    "read_corpus": "reading and de-duplicating",
    "embed_rows": "tokenizing and caching",
    "_search": "searching",
    "_candidates": "gathering candidates",
    "set_corpus": "storing the corpus",
    "_confirm": "ordering and verifying",
}


def prepare(arguments: argparse.Namespace, corpus: Path) -> None:
    families = captions_in_families(arguments, arguments.count)
    corpus.parent.mkdir(parents=True, exist_ok=True)
    write_corpus(corpus, families.texts)
    dimension = Models(Settings(device="cpu", encoder=arguments.encoder), ModelCache()).encoder().dimension
    make_up_vectors(corpus.parent, families, list(scrape.read_corpus([str(corpus)]).texts), dimension)


def run_once(arguments: argparse.Namespace, corpus: Path, scratch: Path) -> dict[str, Any]:
    replace_the_device(corpus.parent)
    multimon = Multimon(db=scratch / "main.db", device="cpu", encoder=arguments.encoder, llm="none")
    models = Models(Settings(device="cpu", encoder=arguments.encoder), multimon._runner.model_cache)
    for model in (models.encoder(), models.verifier(), models.reference(), models.fluency()):
        model.load()
    seconds: Counter[str] = Counter()

    def timed(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        def counted(*given: Any, **options: Any) -> Any:
            started, seconds[name] = time.perf_counter(), seconds[name]
            result = step(*given, **options)
            seconds[name] += time.perf_counter() - started
            return result

        return counted

    for function, name in _STAGES.items():
        setattr(scrape, function, timed(f"  {name}", getattr(scrape, function)))
    # A baseline may have no pool.
    if pool := sys.modules.get("multimon_core.compute.process_pool"):
        pool.InParts.results = timed(_IN_PARTS, pool.InParts.results)
    found = timed("scrape", multimon.scrape)(corpus, threshold=_THRESHOLD)
    in_parts = seconds.pop(_IN_PARTS, 0)
    timed("categorize", multimon.categorize)()
    seconds.pop(_IN_PARTS, 0)
    written = timed("generate", multimon.generate)()["pairs"]
    in_parts += seconds.pop(_IN_PARTS, 0)
    seconds[_BOTH] = seconds["scrape"] + seconds["generate"]
    seconds[_IN_PARTS], seconds["CPU of the stand-ins"] = in_parts, sum(STAND_IN_SECONDS)
    pairs = [(pair["text_a"], pair["text_b"]) for pair in (*found["pairs"], *written)]
    counts = f"{found['candidates']:,} candidates, {found['checked']:,} checks, {len(found['pairs'])} pairs"
    return {"seconds": seconds, "outcome": f"{counts} and {len(written)} generated, with the hash {digest(pairs)}"}


def in_new_process(folder: Path, cores: int, checkout: Path | None = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        environment = os.environ | {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "XDG_CACHE_HOME": scratch}
        if checkout:
            for package in ("core", "prompts"):
                Path(scratch, f"multimon_{package}").symlink_to(checkout.resolve() / package)
            environment["PYTHONPATH"] = scratch
        command = [sys.executable, __file__, *sys.argv[1:], "--folder", str(folder), "--run-in", scratch]
        pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
        printed = subprocess.run(command, env=environment, preexec_fn=pin, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    most = max(arguments.cores)
    runs = {"baseline": in_new_process(folder, most, arguments.baseline)} if arguments.baseline else {}
    runs |= {f"cores: {cores}": in_new_process(folder, cores) for cores in sorted(arguments.cores)}
    last = runs[f"cores: {most}"]["seconds"]
    print(f"{'seconds':32}" + "".join(f"{name:>10}" for name in runs))
    for stage in last:
        print(f"{stage:32}" + "".join(f"{run['seconds'].get(stage, 0):10.1f}" for run in runs.values()))
    for name, run in runs.items():
        print(f"{name:10}{run['seconds'][_BOTH] / last[_BOTH]:.2f} times as long as the last; {run['outcome']}")
    for cores in (cores for cores in _ESTIMATED_CORES if cores > most):
        print(f"estimate for {cores} cores: {last[_BOTH] - last[_IN_PARTS] * (1 - most / cores):.1f} s")


def main() -> None:
    options = with_synthetic(__doc__)
    options.add_argument("--count", type=int, default=600_000)
    options.add_argument("--format", choices=("txt", "json"), default="json", help="lines, or COCO's annotations")
    options.add_argument("--encoder", default=Settings.encoder)
    options.add_argument("--cores", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    options.add_argument("--baseline", type=Path, help="a checkout of another version, to run on the most cores")
    options.add_argument("--folder", type=Path, help="keeps the corpus and its vectors for the next time")
    options.add_argument("--run-in", type=Path, help=argparse.SUPPRESS)
    arguments = options.parse_args()
    # With more, PyTorch's helper threads would do some of the device's work and be counted as the host's.
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as temporary:
        name = f"{arguments.count}-{digest(arguments.format, arguments.encoder, arguments.synthetic)}"
        kept = arguments.folder or Path(temporary)
        corpus = kept / name / f"captions.{arguments.format}"
        if arguments.run_in:
            print(json.dumps(run_once(arguments, corpus, arguments.run_in)))
            return
        describe_hardware()
        if not corpus.with_name("distinct.json").exists():
            prepare(arguments, corpus)
        compare(arguments, kept)


if __name__ == "__main__":
    main()
