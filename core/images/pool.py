"""The pool at work: its vectors, its index, and the search for images by text."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.errors import InputError
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.readers.npy import read_matrix
from multimon_core.search.index import Index
from multimon_core.search.saved import Saved, fingerprints
from multimon_core.store.pool import StoredImage, get_images, pool_facts, pool_rows
from multimon_core.store.topics import topic_text
from multimon_core.vectors import Rows, UnitRows, Vectors
from multimon_core.words import stems
from multimon_core.work import Work

MOST_MATCHES = 5000
_BACKGROUND_CAPTIONS = 64
# An image matches a text whose cosine stands this many deviations above those of unrelated captions.
# A sample must take in the hard images too, while a count must come out near 0 for what the pool lacks.
_MATCH, _CLEAR_MATCH, _ADDED_WORDS_MATCH = 3.5, 4.5, 3


def file_stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


class Pool:
    """Images are known by their rows here. Of identical files only the first is kept."""

    def __init__(self, work: Work, facts: dict[str, Any], rows: Iterable[Sequence[Any]]) -> None:
        distinct: dict[str, Sequence[Any]] = {}
        for row in rows:
            distinct.setdefault(row[2], row)
        positions, self._image_ids, self.contents, self.labels, self.class_indices = zip(
            *distinct.values(), strict=True
        )
        self.row_of = {content: row for row, content in enumerate(self.contents)}
        self._encoder: str = facts["encoder"]
        self._index: Index | None = None
        if not (supplied := facts["embeddings"]):
            encoder = work.shelf.image_encoder("image encoder", self._encoder, work.settings)
            vectors = embed_images(
                encoder, self.contents, lambda rows: [image.picture for image in self.images(work, rows)], work.progress
            )
        elif file_stamp(supplied) == facts["embeddings_stamp"]:
            vectors = UnitRows(read_matrix(Path(supplied)), supplied, np.array(positions))
        else:
            raise InputError(f"{supplied} has changed or gone since the pool was indexed. Index the pool again.")
        self.vectors = vectors.held_if_small()

    @classmethod
    def open(
        cls, work: Work, facts: dict[str, Any] | None = None, rows: Iterable[Sequence[Any]] | None = None
    ) -> "Pool":
        """The session's, unless another is given."""
        given = facts or pool_facts(work.session)
        key = work.session.store.path, given, given["embeddings"] and file_stamp(given["embeddings"])
        return work.shelf.kept("pool", key, lambda: cls(work, given, rows or pool_rows(work.session).fetchall()))

    def __len__(self) -> int:
        return len(self.contents)

    def images(self, work: Work, rows: Iterable[int]) -> list[StoredImage]:
        return get_images(work.session.store, [self._image_ids[row] for row in rows])

    def ensure_index(self, work: Work) -> Index:
        if self._index is None:
            saved = Saved(str(work.session.store.path), work.session.id, "pool")
            index = Index(fingerprints(self.vectors, work.background), self.vectors.dimension, saved)
            index.build(self.vectors, None, work.settings.seed, work.progress)
            self._index = index
        return self._index

    def nearest(self, work: Work, query: Vectors, count: int) -> Rows:
        """Nearest first."""
        index = self.ensure_index(work)
        if count < len(index.graph) // 2:
            try:
                return index.members(index.graph.nearest(query[None], count)[0][0])
            except RuntimeError:
                pass  # The graph cannot reach that many.
        cosines = np.concatenate([block @ query for _, block in self.vectors.blocks()])
        return np.argsort(-cosines, kind="stable")[:count]

    def text_vectors(self, work: Work, topics: Sequence[str]) -> Vectors:
        articles = ("a ", "an ", "the ")
        prompts = [f"a photo of {'' if text.lower().startswith(articles) else 'a '}{text}" for text in topics]
        return self._embed(work, prompts)

    def matching(self, work: Work, path: str, clearly: bool = False) -> Rows:
        """The images that show a topic, as far as the encoder can tell.

        A cosine's scale differs from encoder to encoder and from image to image, so each is read against the image's
        cosines to captions of other things. Every tench is near "a tench in snow", so a subtopic's text must also fit
        better than its parent's, and in a clear match "in snow" must fit by itself.
        """
        text, parent = topic_text(path), topic_text(path.rpartition("/")[0])
        query = self.text_vectors(work, [text])[0]
        rows = self.nearest(work, query, MOST_MATCHES)
        vectors = self.vectors[rows].read()
        captions = SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines()
        usual = vectors @ self._embed(work, captions[:: len(captions) // _BACKGROUND_CAPTIONS]).T

        def deviations(vector: Vectors) -> np.ndarray:
            return (vectors @ vector - usual.mean(1)) / usual.std(1)

        fits = deviations(query) > (_CLEAR_MATCH if clearly else _MATCH)
        if parent:
            fits &= vectors @ query > vectors @ self.text_vectors(work, [parent])[0]
            added = " ".join(word for word in text.split() if not set(stems(word)) & set(stems(parent)))
            if clearly and added:
                fits &= deviations(self._embed(work, [added])[0]) > _ADDED_WORDS_MATCH
        return rows[fits]

    def _embed(self, work: Work, texts: Sequence[str]) -> Vectors:
        return embed(work.shelf.encoder("encoder", self._encoder, work.settings), texts, work.background)
