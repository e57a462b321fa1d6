"""How long `harm` and then the query repair take, given the photos' vectors, each as a new process with an empty cache.

The baseline is a process that only loads the encoder and encodes one text.
"""

import json
import os
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from common import MULTIMON, describe_hardware, parser
from corpora import CLIP
from huggingface_hub.constants import HF_HOME

TABLES = {
    "flickr8k/captions.csv": [],
    "coco/images.jsonl": ["--objects", "coco/images.jsonl"],
    "fashion/products.csv": ["--attribute", "colour"],
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    for table in arguments.tables:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "one.txt").write_text("a dog\n")
            photos = [table, "--image-embeddings", str(Path(table).with_name("images.clip.npy")), *TABLES[table]]
            loading, _ = timed(["embed", f"{folder}/one.txt", "--out", f"{folder}/one.npy"], folder, arguments)
            proving, harm = timed(["harm", *photos], folder, arguments)
            fixing, repair = timed(
                ["repair", *photos, "--method", "queries", "--out", f"{folder}/out"], folder, arguments
            )
        print(f"{table}: loading {loading:.0f} s")
        print(f"  harm {proving:.0f} s ({proving / loading:.1f}×): {harm['overall']['search']}")
        print(f"  control: {harm['control']['search']['outranked']:.1%} outranked, {harm['control']['wrong']} wrong")
        print(f"  repair {fixing:.0f} s ({fixing / loading:.1f}×): {repair['verdict']}")
        for name in ("before", "after"):
            print(f"  {name}: {repair[name]['search']}, retrieval {repair[name]['retrieval']}", flush=True)


def timed(words: list[str], folder: Path, arguments: Namespace) -> tuple[float, dict]:
    flags = ["--encoder", CLIP, "--device", arguments.device, "--db", str(folder / "a.db"), "--json"]
    # The models stay where they are.
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "HF_HOME": HF_HOME}
    started = time.perf_counter()
    done = subprocess.run(
        [MULTIMON, *words, *flags], cwd=arguments.data, env=environment, capture_output=True, check=False
    )
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - started, json.loads(done.stdout)


if __name__ == "__main__":
    main()
