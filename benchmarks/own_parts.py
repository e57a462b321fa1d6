"""Each home-made part against the library that would do its job, on the main job's workload and in CPU seconds."""

import argparse
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers
from common import Result, captions, describe_hardware, with_synthetic
from feeding import ENCODERS, tokenizer_only_clip

from multimon_core.api import Multimon
from multimon_core.config.model_names import parse_model_name
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.models.key_index import KeyIndex, key_of
from multimon_core.models.language.local import LocalModel
from multimon_core.models.providers import ModelKind, open_model
from multimon_core.progress import SILENT, Progress
from multimon_core.text.chat import Reply, Request

CPU = torch.device("cpu")
# The batch of a GPU, and how many texts the vector cache looks up at a time.
_GPU_BATCH, _CHUNK = 1024, 65_536
# The vectors of SigLIP that fill the cache's buffer, and so the keys that are written at once.
_KEYS_A_WRITE = 11_000
_KEYS_A_QUERY = 900


class EnoughRequests(BaseException):
    """Ends a generation. It is no Exception, so that the job does not report it as a fault."""


def cpu_timed(work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def report(what: str, library: float, ours: float, agreement: str) -> None:
    print(f"{what:34} library {library:6.2f} s, ours {ours:6.2f} s, {library / ours:4.1f}×; {agreement}", flush=True)


def parts_of(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def generation_requests(arguments: argparse.Namespace, folder: Path) -> list[Request]:
    """The first requests of a steered generation on the bundled captions."""
    requests: list[Request] = []
    complete = LocalModel.complete

    def recorded(model: LocalModel, asked: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        requests.extend(asked)
        if len(requests) >= arguments.requests:
            raise EnoughRequests
        return complete(model, asked, progress)

    settings = {"db": folder / "generation.db", "device": "cpu", "encoder": ENCODERS["open_clip"]}
    with Multimon(**settings, llm="none") as multimon:
        multimon.scrape(SAMPLE_CAPTIONS, top=30)
        multimon.categorize()
    recording = patch.object(LocalModel, "complete", recorded)
    with Multimon(**settings, llm=arguments.llm) as multimon, recording, suppress(EnoughRequests):
        multimon.generate(steer="self-driving cars", source="llm", count=arguments.requests, judged=False)
    return requests[: arguments.requests]


def decoding(arguments: argparse.Namespace, folder: Path) -> None:
    """Both ways have the same weights, linear layers, batches and random streams, so only the loop differs."""
    requests = generation_requests(arguments, folder)
    model = open_model(parse_model_name(arguments.llm), ModelKind.LANGUAGE_MODEL, CPU)

    def replies() -> list[Reply]:
        return [reply for _, reply in model.complete(requests, SILENT)]

    our_seconds, ours = cpu_timed(replies)
    model._shares_tokens = False
    library_seconds, theirs = cpu_timed(replies)
    same = sum(one.text == other.text for one, other in zip(ours, theirs, strict=True))
    report(f"decoding {len(requests)} requests", library_seconds, our_seconds, f"{same} replies are the same")


def library_tokenizer(family: str, encoder: Any) -> Callable[[Sequence[str]], Any]:
    """Its fastest call that gives the ids. Unlike ours, it does not also tell which texts were cut."""
    if family == "open_clip":
        return encoder.tokenizer
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder.name)
    limit = encoder._config.max_position_embeddings
    options = {"truncation": True, "max_length": limit, "return_attention_mask": False}
    return lambda texts: tokenizer(list(texts), **options)["input_ids"]


def tokenizing(arguments: argparse.Namespace, folder: Path) -> None:
    texts = captions(arguments)
    for family, name in ENCODERS.items():
        name = name or tokenizer_only_clip(folder / family)
        encoder = open_model(parse_model_name(name), ModelKind.TEXT_ENCODER, CPU)
        by_library = library_tokenizer(family, encoder)
        our_seconds = library_seconds = 0.0
        same = 0
        for batch in parts_of(texts, _GPU_BATCH):
            seconds, ours = cpu_timed(partial(encoder._token_rows, batch))
            our_seconds += seconds
            seconds, theirs = cpu_timed(partial(by_library, batch))
            library_seconds += seconds
            # open_clip pads its rows.
            rows = theirs.tolist() if isinstance(theirs, torch.Tensor) else theirs
            same += sum(list(own.ids) == row[: len(own.ids)] for own, row in zip(ours.each(), rows, strict=True))
        report(f"tokenizing {len(texts):,}, {family}", library_seconds, our_seconds, f"{same:,} have the same ids")


class SqliteIndex:
    """What `KeyIndex` does, by a table. Sorted keys and a large page cache make it as fast as it gets."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -100000")
        connection.execute("CREATE TABLE rows (key BLOB PRIMARY KEY, row INTEGER NOT NULL) WITHOUT ROWID")

    def write(self, first_row: int, keys: Sequence[bytes]) -> None:
        with self._connection:
            rows = sorted((key, row) for row, key in enumerate(keys, first_row))
            self._connection.executemany("INSERT INTO rows VALUES (?, ?)", rows)

    def rows_of(self, keys: Sequence[bytes]) -> list[int]:
        found: dict[bytes, int] = {}
        for wanted in parts_of(sorted(keys), _KEYS_A_QUERY):
            marks = ",".join("?" * len(wanted))
            found.update(self._connection.execute(f"SELECT key, row FROM rows WHERE key IN ({marks})", wanted))
        return [found.get(key, -1) for key in keys]


def key_index(arguments: argparse.Namespace, folder: Path) -> None:
    """A first scrape looks each chunk of keys up and then writes it. A second one only looks them up."""
    keys = [key_of(b"%d" % number) for number in range(arguments.keys)]

    def first_scrape(index: KeyIndex | SqliteIndex) -> None:
        written = 0
        for chunk in parts_of(keys, _CHUNK):
            index.rows_of(chunk)
            for part in parts_of(chunk, _KEYS_A_WRITE):
                index.write(written, part)
                written += len(part)

    def second_scrape(index: KeyIndex | SqliteIndex) -> list[Any]:
        return [index.rows_of(chunk) for chunk in parts_of(keys, _CHUNK)]

    with closing(sqlite3.connect(folder / "keys.db")) as connection, open(folder / "keys.ids", "w+b") as file:
        indexes = SqliteIndex(connection), KeyIndex(file.fileno(), folder / "keys.runs")
        library_seconds, our_seconds = (cpu_timed(partial(first_scrape, index))[0] for index in indexes)
        report(f"writing {len(keys):,} keys", library_seconds, our_seconds, "each is looked up first")
        (library_seconds, theirs), (our_seconds, ours) = (cpu_timed(partial(second_scrape, one)) for one in indexes)
        same = sum(int((own == other).sum()) for own, other in zip(ours, theirs, strict=True))
        report(f"looking up {len(keys):,} keys", library_seconds, our_seconds, f"{same:,} have the same row")


PARTS = {"decoding": decoding, "tokenizing": tokenizing, "key-index": key_index}


def main() -> None:
    from huggingface_hub import constants

    options = with_synthetic(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options.add_argument("--llm", default="local:HuggingFaceTB/SmolLM2-135M-Instruct")
    options.add_argument("--requests", type=int, default=32)
    options.add_argument("--keys", type=int, default=600_000)
    arguments = options.parse_args()
    describe_hardware()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "XDG_CACHE_HOME": folder}
        for part in arguments.parts:
            PARTS[part](arguments, Path(folder))


if __name__ == "__main__":
    main()
