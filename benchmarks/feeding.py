"""How fast the host reads, de-duplicates, tokenizes and caches texts, with the text tower replaced by a no-op.

Batches have a GPU's size and go through a GPU's two threads. Each measurement is a process of its own with an empty
cache, and starts its clock once the libraries and the tokenizer are loaded. With --baseline, another checkout is
measured in the same way, in turns with this one.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

ENCODERS = {
    "siglip": "google/siglip-base-patch16-224",
    "open_clip": "open_clip:ViT-B-32-quickgelu/openai",
    "hf-clip": "",
}
_GPU_BATCH = 1024


class Figures(NamedTuple):
    texts: int
    seconds: float
    cpu_seconds: float
    reading_cpu_seconds: float
    # Of the distinct texts that were read.
    sha256: str

    def __str__(self) -> str:
        return (
            f"{self.texts / self.seconds:,.0f} texts/s; {self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, "
            f"of which reading {self.reading_cpu_seconds:.1f} s"
        )


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def no_op_encoder(name: str) -> Any:
    """In whichever checkout this process runs."""
    import torch

    from multimon_core.config.model_names import parse_model_name
    from multimon_core.models.encoders.towers import Tower
    from multimon_core.models.providers import ModelKind, open_model

    encoder = open_model(parse_model_name(name), ModelKind.TEXT_ENCODER, torch.device("cpu"))
    pool, batcher = encoder.device_pool, encoder._batcher
    vectors = torch.nn.functional.normalize(torch.randn(_GPU_BATCH, encoder.dimension))

    class NoOp(Tower):
        def __init__(self) -> None:
            pass

        def __call__(self, inputs: Any) -> torch.Tensor:
            return vectors[: len(inputs if isinstance(inputs, torch.Tensor) else inputs.ends)]

    encoder._load = NoOp
    # Scaling the vectors to length 1 is the device's work too.
    torch.nn.functional.normalize = lambda rows, **_: rows
    pool.kind, pool._inline, batcher.size = "cuda", False, _GPU_BATCH
    return encoder


def measure_here(name: str, corpus: str) -> Figures:
    from multimon_core.models.embedding_cache import embed_rows
    from multimon_core.readers.corpus import read_corpus

    encoder = no_op_encoder(name)
    started, cpu_before = time.perf_counter(), cpu_seconds()
    read = read_corpus([corpus])
    reading = cpu_seconds() - cpu_before
    rows = embed_rows(encoder, read.texts)
    seconds, cpu = time.perf_counter() - started, cpu_seconds() - cpu_before
    assert len(rows) == len(read.texts)
    return Figures(len(read.records), seconds, cpu, reading, read.sha256())


def measure(checkout: Path, name: str, corpus: Path, cores: int) -> Figures:
    from huggingface_hub import constants

    with tempfile.TemporaryDirectory(dir=corpus.parent) as cache:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(checkout / ".ci" / "packages"), str(checkout)]),
            "XDG_CACHE_HOME": cache,
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        }
        command = [sys.executable, __file__, "--here", name, str(corpus), str(cores)]
        return Figures(*json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout))


def tokenizer_only_clip(folder: Path) -> str:
    """CLIP ViT-B/32 in transformers' format. It needs no weights."""
    import transformers

    from multimon_core.bench.made_up import clip_tokenizer

    for part in (transformers.CLIPTextConfig(), clip_tokenizer()):
        part.save_pretrained(folder)
    return str(folder)


def main() -> None:
    from common import describe_hardware, with_synthetic
    from large_corpus import captions_in_families, write_corpus

    options = with_synthetic(__doc__)
    options.add_argument("--baseline", type=Path, help="another checkout, such as the last release")
    options.add_argument("--encoders", nargs="+", choices=ENCODERS, default=list(ENCODERS))
    options.add_argument("--count", type=int, default=600_000)
    options.add_argument("--format", choices=("txt", "json"), default="txt", help="lines, or COCO's annotations")
    options.add_argument("--cores", type=int, nargs="+", default=[0], help="hold each process to so many (on Linux)")
    arguments = options.parse_args()
    describe_hardware()
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, f"captions.{arguments.format}")
        write_corpus(corpus, captions_in_families(arguments, arguments.count).texts)
        for key in arguments.encoders:
            name = ENCODERS[key] or tokenizer_only_clip(Path(folder, key))
            for cores in arguments.cores:
                ours = measure(Path(__file__).resolve().parents[1], name, corpus, cores)
                print(f"{key}, {cores or 'all'} cores\n  this checkout: {ours}", flush=True)
                if arguments.baseline:
                    baseline = measure(arguments.baseline.resolve(), name, corpus, cores)
                    if baseline.sha256 != ours.sha256:
                        sys.exit("The baseline read other texts.")
                    print(
                        f"  baseline:      {baseline}\n  {baseline.seconds / ours.seconds:.1f}× the rate, "
                        f"{baseline.cpu_seconds / ours.cpu_seconds:.1f}× by CPU time",
                        flush=True,
                    )


if __name__ == "__main__" and sys.argv[1:2] == ["--here"]:
    encoder_name, corpus_file, core_count = sys.argv[2:]
    if int(core_count):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(core_count)])
    print(json.dumps(measure_here(encoder_name, corpus_file)))
elif __name__ == "__main__":
    main()
