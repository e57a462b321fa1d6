"""A session's corpus, or a sample of a large one, kept so that generation needs no file."""

import bisect
import json
import random
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Rows
from multimon_core.errors import InputError
from multimon_core.pairs.pair import Origin
from multimon_core.pairs.results import CORPUS_FILES, CorpusFiles
from multimon_core.readers.corpus import Corpus
from multimon_core.readers.image_names import ImageFinder, image_name
from multimon_core.readers.spool import texts_at
from multimon_core.store.corpora import corpus_size, corpus_texts, save_corpus, stored_origins
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

# Generation draws on no more than this.
MOST_KEPT = 600_000


class OriginFinder:
    """Gives a record its origin. A photo is looked for only then, since few of a corpus's captions reach a pair."""

    def __init__(self, images: str | None) -> None:
        self._images = images
        self._finders: dict[str, ImageFinder] = {}

    def __call__(self, table: str, cells: str) -> Origin | None:
        if not cells:
            return None
        columns = json.loads(cells)
        if not (name := image_name(columns)):
            return Origin(columns)
        if table not in self._finders:
            # The folder may have gone since the scrape, and generation does not depend on it.
            folder = self._images if self._images and Path(self._images).is_dir() else None
            self._finders[table] = ImageFinder(Path(table), folder)
        return Origin(columns, self._finders[table](name))


class CorpusOrigins:
    """The origins of the texts of a corpus that has just been read."""

    def __init__(self, corpus: Corpus, images: str | None) -> None:
        self._corpus, self._find = corpus, OriginFinder(images)
        self._starts = [first for _, first in corpus.files]
        self.files = CorpusFiles(tables=[str(path) for path, _ in corpus.files], images=images)
        # Ids that lead to no file are refused now, and not once the corpus has been encoded.
        self._find(self._table(0), corpus.cells[0])

    def every(self, position: int) -> list[Origin]:
        """One for each record of the distinct text at this position. Several photos can have the same caption."""
        corpus = self._corpus
        if not corpus.cells[corpus.rows[position]]:
            return []
        records = np.flatnonzero(corpus.first_of == corpus.rows[position]).tolist()
        return list(filter(None, (self._find(self._table(record), corpus.cells[record]) for record in records)))

    def stored(self, positions: Rows) -> list[str | None]:
        """What `origins_of` needs later, for each text's first record."""
        records = self._corpus.rows[positions]
        files = np.searchsorted(self._starts, records, side="right") - 1
        rows = zip(files.tolist(), texts_at(self._corpus.cells, records), strict=True)
        return [f"{file} {cells}" if cells else None for file, cells in rows]

    def _table(self, record: int) -> str:
        return self.files["tables"][bisect.bisect_right(self._starts, record) - 1]


def set_corpus(session: Session, sha256: str, texts: Sequence[str], origins: CorpusOrigins | None = None) -> None:
    """Sessions share a stored corpus if its texts and their other cells are the same."""
    kept = np.arange(len(texts))
    if len(texts) > MOST_KEPT:
        kept = np.sort(random.Random(0).sample(range(len(texts)), MOST_KEPT))
    stored = origins.stored(kept) if origins else [None] * len(kept)
    key = digest(sha256, stored) if any(stored) else sha256
    with session.change():
        save_corpus(session, key, lambda: texts_at(texts, kept), stored)
        session.set(CORPUS_FILES, origins.files if origins and any(stored) else None)


def origins_of(session: Session, positions: Sequence[int], find: OriginFinder) -> dict[str, Origin]:
    """By text, for the captions at these positions of the session's corpus that have one."""
    files = session.get(CORPUS_FILES)
    if not files:
        return {}
    found = {}
    for text, stored in stored_origins(session, positions):
        file, _, cells = stored.partition(" ")
        # A photo that can no longer be told from others is no reason to stop.
        with suppress(InputError):
            if origin := find(files["tables"][int(file)], cells):
                found[text] = origin
    return found


def corpus_sample(session: Session, most: int, seed: int) -> list[str]:
    """The whole corpus or, if it is larger than `most`, a seeded sample of it."""
    size = corpus_size(session)
    return corpus_texts(session, sorted(random.Random(seed).sample(range(size), min(most, size))))
