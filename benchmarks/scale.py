"""Time and peak memory of `multimon search` on synthetic vectors, each search in a process of its own.

Peak memory is the whole process's, PyTorch included. The baseline is the same command on two vectors.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import MULTIMON, describe_hardware, parser
from synthetic import synthetic_blocks


def write(path: Path, count: int, dimension: int) -> None:
    with path.open("wb") as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, dimension)}
        np.lib.format.write_array_header_1_0(stream, header)
        stream.writelines(block.tobytes() for block in synthetic_blocks(count, dimension))


def search(path: Path, *options: str) -> tuple[dict, int]:
    """The command's result, and its peak resident memory in bytes."""
    command = [MULTIMON, "search", str(path), "--db", str(path.with_suffix(".db")), "--json", *options]
    environment = os.environ | {"XDG_CACHE_HOME": str(path.parent)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
        result = json.load(process.stdout)
        return result, os.wait4(process.pid, 0)[2].ru_maxrss * 1024


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--counts", type=int, nargs="+", default=[100_000, 1_000_000])
    options.add_argument("--dimension", type=int, default=768)
    options.add_argument("--engines", nargs="+", default=["exact", "hnsw", "auto"])
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vectors.npy")
        write(path, 2, arguments.dimension)
        print(f"two vectors: peak {search(path, '--device', arguments.device)[1] / 1e6:,.0f} MB")

        def report(name: str, *flags: str) -> None:
            result, peak = search(path, "--device", arguments.device, "--no-cache", *flags)
            print(
                f"  {name:14} {result['engine']:5} {result['seconds']:6.1f} s, peak {peak / 1e6:,.0f} MB "
                f"({peak / path.stat().st_size:.2f}× the vectors), {result['count']:,} pairs, "
                f"{result['kept']:,} kept, sampled recall {result['recall']:.4f}",
                flush=True,
            )

        for count in arguments.counts:
            write(path, count, arguments.dimension)
            print(f"{count:,} synthetic vectors × {arguments.dimension}: {path.stat().st_size / 1e6:,.0f} MB")
            for engine in arguments.engines:
                report(engine, "--engine", engine)
            if count <= 100_000:
                report("threshold 0", "--threshold", "0", "--limit", "1000000")


if __name__ == "__main__":
    main()
