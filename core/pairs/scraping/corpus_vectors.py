"""A corpus's vectors: computed, supplied, written out and searched."""

import time
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import UnitRows
from multimon_core.config.paths import replacing
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed_rows
from multimon_core.pairs.jobs import EmbedArgs, SearchArgs
from multimon_core.pairs.queries import has_pairs
from multimon_core.pairs.results import Embedded, Searched
from multimon_core.readers.corpus import Corpus, read_corpus
from multimon_core.readers.npy import read_matrix
from multimon_core.search.engines import find_pairs
from multimon_core.search.files import SearchFiles


def supplied_vectors(corpus: Corpus, path: Path) -> UnitRows:
    """Those of the corpus's distinct texts."""
    matrix = read_matrix(path)
    if len(matrix) != len(corpus.records):
        raise InputError(
            f"{path} has {len(matrix):,} rows, but the corpus has {len(corpus.records):,} records.\n"
            "Give one row per record, repeats included and empty lines left out, as `multimon embed` writes them."
        )
    return UnitRows(matrix, str(path), corpus.rows)


def embed(work: Work, args: EmbedArgs) -> Embedded:
    records = read_corpus(args.corpus, args.column, args.reading, work.progress, args.join, args.lines).records
    work.progress.update("loading the encoder")
    encoder = work.models.encoder()
    encoder.load()
    started = time.perf_counter()
    vectors = embed_rows(encoder, records, work.progress, args.cache)
    seconds = time.perf_counter() - started
    with replacing(Path(args.out)) as scratch, scratch.open("wb") as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(vectors), vectors.dimension)}
        np.lib.format.write_array_header_1_0(stream, header)
        stream.writelines(block.tobytes() for _, block in vectors.blocks())
    if not has_pairs(work.session):
        work.remember("encoder")
    return {"texts": len(records), "dimension": encoder.dimension, "encoder": encoder.name, "seconds": seconds}


def search(work: Work, args: SearchArgs) -> Searched:
    vectors = UnitRows(read_matrix(Path(args.vectors)), args.vectors)
    device, devices, seed = work.models.device(), work.models.device_pool(), work.settings.seed
    index_in = SearchFiles(str(Path(args.vectors).resolve())) if args.cache else None
    started = time.perf_counter()
    matches = find_pairs(
        vectors, args.threshold, device, args.engine, args.limit, seed, work.progress, devices, index_in
    )
    seconds = time.perf_counter() - started
    if args.out:
        with replacing(Path(args.out)) as scratch, scratch.open("wb") as stream:
            np.save(stream, matches.pairs)
    return {
        "count": matches.count,
        "kept": len(matches.pairs),
        "engine": matches.engine,
        "recall": matches.recall,
        "seconds": seconds,
    }
