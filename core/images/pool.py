"""A session's pool of images: indexing it, its vectors, and the search for images by text."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.config.contents import file_contents
from multimon_core.config.model_names import parse_model_name
from multimon_core.config.paths import file_stamp
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.errors import InputError
from multimon_core.images.jobs import IndexArgs, Indexed
from multimon_core.images.pool_files import PoolFiles, precheck_index, read_pool_files
from multimon_core.images.pool_queries import POOL, PoolFacts, PoolRow, pool_facts, pool_rows, set_pool
from multimon_core.images.topics import topic_text
from multimon_core.jobs.language import beyond_the_encoder
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import ImageEncoder
from multimon_core.models.image_cache import embed_images
from multimon_core.readers import kinds
from multimon_core.readers.npy import read_matrix
from multimon_core.readers.roles import roles_of
from multimon_core.search.files import SearchFiles
from multimon_core.search.photo_index import PhotoIndex
from multimon_core.store.images import StoredImage, get_images
from multimon_core.text.languages import ENGLISH, detect_language
from multimon_core.text.strings import digest
from multimon_core.text.words import is_unspaced, stems
from multimon_core.vision.intake import check_unchanged, readable
from multimon_core.vision.photo_table import LAST_PHOTOS, IndexedPhotos
from multimon_core.vision.supplied_vectors import check_sample, places_to_check, read_supplied

_MOST_MATCHES = 5000
_BACKGROUND_CAPTIONS = 64
# An image matches a text whose cosine stands this many deviations above those of unrelated captions.
# A sample must take in the hard images too, while a count must come out near 0 for what the pool lacks.
_MATCH, _CLEAR_MATCH, _ADDED_WORDS_MATCH = 3.5, 4.5, 3


class Pool:
    """Images are known by their rows here. Of identical files only the first is kept."""

    def __init__(self, work: Work, facts: PoolFacts, rows: Iterable[PoolRow]) -> None:
        distinct: dict[str, PoolRow] = {}
        for row in rows:
            distinct.setdefault(row.content, row)
        positions, self._image_ids, self.contents, self.labels, self.class_indices = zip(
            *distinct.values(), strict=True
        )
        self.row_of = {content: row for row, content in enumerate(self.contents)}
        self._encoder = facts["encoder"]
        if not (supplied := facts["embeddings"]):
            encoder = work.models.image_encoder("image encoder", self._encoder)
            vectors = embed_images(encoder, self.contents, lambda rows: self.pictures(work, rows), work.progress)
        else:
            vectors = UnitRows(read_matrix(Path(supplied)), supplied, np.array(positions))
        self._index = PhotoIndex(vectors)
        self.vectors = self._index.vectors

    @classmethod
    def open(cls, work: Work, facts: PoolFacts | None = None, rows: Sequence[PoolRow] = ()) -> "Pool":
        """The session's, unless another is given."""
        given = facts or _checked_facts(work)
        # Rows that are read from a file follow what is done to it, so they are opened again after any change.
        stamp = given["embeddings"] and file_stamp(given["embeddings"])
        encoder = work.models.identity(parse_model_name(given["encoder"]))
        key = work.session.store.path, given, stamp, encoder, work.settings.precision
        return work.model_cache.kept("pool", key, lambda: cls(work, given, rows or pool_rows(work.session)))

    def __len__(self) -> int:
        return len(self.contents)

    def images(self, work: Work, rows: Iterable[int]) -> list[StoredImage]:
        images = get_images(work.session.store, [self._image_ids[row] for row in rows])
        check_unchanged(work, images)
        return images

    def pictures(self, work: Work, rows: Iterable[int]) -> list[Picture]:
        return [image.picture for image in self.images(work, rows)]

    def ensure_index(self, work: Work) -> PhotoIndex:
        saved = SearchFiles(str(work.session.store.path), work.session.id, "pool")
        self._index.build_graph(saved, work.settings.seed, work.progress)
        return self._index

    def nearest(self, work: Work, query: Vectors, count: int) -> Rows:
        """Nearest first."""
        return self.ensure_index(work).nearest(query, count)

    def text_vectors(self, work: Work, topics: Sequence[str]) -> Vectors:
        return self._embed(work, [self._prompt(text) for text in topics])

    def _prompt(self, topic: str) -> str:
        """A word or two does not tell its language, unless it has no Latin letter."""
        if re.search("[A-Za-z]", topic) or (language := detect_language([topic]) or ENGLISH) == ENGLISH:
            return f"a photo of {'' if topic.lower().startswith(('a ', 'an ', 'the ')) else 'a '}{topic}"
        if cause := beyond_the_encoder(self._encoder, language):
            raise InputError(f"{cause}.\nWrite the topic {topic} in English, or index the pool with that encoder.")
        return topic

    def matching(self, work: Work, paths: Sequence[str], clearly: bool = False) -> list[Rows]:
        """The images that show each topic, as far as the encoder can tell.

        A cosine's scale differs from encoder to encoder and from image to image, so each is read against the image's
        cosines to captions of other things. Every tench is near "a tench in snow", so a subtopic's text must also fit
        better than its parent's, and in a clear match "in snow" must fit by itself.
        """
        topics = [(topic_text(path), topic_text(path.rpartition("/")[0])) for path in paths]
        texts = list(dict.fromkeys(text for topic in topics for text in topic if text))
        queries = dict(zip(texts, self.text_vectors(work, texts), strict=True))
        captions = SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines()
        background = self._embed(work, captions[:: len(captions) // _BACKGROUND_CAPTIONS])
        found = []
        for text, parent in topics:
            rows = self.nearest(work, queries[text], _MOST_MATCHES)
            vectors = self.vectors[rows].read()
            cosines, usual = vectors @ queries[text], vectors @ background.T
            mean, deviation = usual.mean(1), usual.std(1)
            fits = (cosines - mean) / deviation > (_CLEAR_MATCH if clearly else _MATCH)
            if parent:
                fits &= cosines > vectors @ queries[parent]
            if parent and clearly and (added := _added_words(text, parent)):
                fits &= (vectors @ self._embed(work, [added])[0] - mean) / deviation > _ADDED_WORDS_MATCH
            found.append(rows[fits])
        return found

    def _embed(self, work: Work, texts: Sequence[str]) -> Vectors:
        return embed(work.models.text_encoder("encoder", self._encoder), texts, work.background)


def _size_and_time(path: str) -> str:
    return " ".join(file_stamp(path).split()[:2])


def _checked_facts(work: Work) -> PoolFacts:
    """The session's pool, unless its supplied vectors have changed."""
    facts = pool_facts(work.session)
    if supplied := facts["embeddings"]:
        contents = Path(supplied).is_file() and file_contents(Path(supplied), work.progress.tick)
        if contents and "embeddings_sha256" not in facts and _size_and_time(supplied) == facts["embeddings_stamp"]:
            facts["embeddings_sha256"] = contents
            work.session.set(POOL, facts)
        if contents != facts.get("embeddings_sha256"):
            raise InputError(f"{supplied} has changed or gone since the pool was indexed. Index the pool again.")
    return facts


def _added_words(text: str, parent: str) -> str:
    known = set(stems(parent))
    if is_unspaced(text):
        return text.replace(parent, "").strip()
    return " ".join(word for word in text.split() if known.isdisjoint(stems(word)))


def index_pool(work: Work, args: IndexArgs) -> Indexed:
    """Run again, it reads and embeds only what is new. The old pool stays until the new one is whole."""
    precheck_index(args)
    work.progress.update("listing images")
    files, embeddings = read_pool_files(args, work.progress), args.image_embeddings or args.embeddings
    if not files.images:
        raise InputError(f"{', '.join(args.pool)} holds no images. Check the path.")
    encoder = work.models.image_encoder("image encoder", work.settings.encoder)
    if not encoder.has_text_tower:
        raise InputError(f"{encoder.name} has no text tower to search by. Choose a CLIP or SigLIP model as --encoder.")
    if embeddings:
        positions = _rows_among_vectors(work, args, files, encoder, Path(embeddings))
    else:
        positions = [one.record for one in files.images]
    images, broken = readable(work, [one.photo.picture for one in files.images])
    rows = [
        PoolRow(position, image.id, image.content, one.entry.label, one.entry.class_index)
        for position, one in zip(positions, files.images, strict=True)
        if (image := images.get(one.photo.picture))
    ]
    facts: PoolFacts = {
        "sources": list(args.pool),
        "images": len(rows),
        "digest": digest(rows),
        "encoder": encoder.name,
        "embeddings": embeddings,
        "embeddings_stamp": embeddings and _size_and_time(embeddings),
        "embeddings_sha256": embeddings and file_contents(Path(embeddings), work.progress.tick),
    }
    Pool.open(work, facts, rows).ensure_index(work)
    set_pool(work.session, facts, rows)
    _offer_to_queries(work, args, files)
    work.record_model("image encoder", encoder)
    # A session that remembers a verifier has scored texts, and keeps the encoder that scored them.
    if "verifier" not in work.session.settings:
        work.remember("encoder")
    if broken:
        work.progress.note(f"{len(rows):,} images are indexed, and {len(broken):,} skipped. The job's log lists those.")
    return {"images": len(rows), "skipped": len(broken), "broken": broken}


def _rows_among_vectors(work: Work, args: IndexArgs, files: PoolFiles, encoder: ImageEncoder, path: Path) -> list[int]:
    """Each image's, once the file is checked. --embeddings may also have a row for every record of a table."""
    photos, count = [one.photo for one in files.images], files.distinct
    if args.embeddings:
        count, width = read_matrix(path).shape
        if count not in (files.records, files.distinct) or width != encoder.dimension:
            raise InputError(
                f"{path} has {count:,} rows of {width}, but the pool has {files.distinct:,} images, "
                f"and {encoder.name} gives {encoder.dimension} numbers.\n"
                "Give one row per image, broken ones included, and name the encoder that made them with --encoder."
            )
        if count != files.distinct:
            photos = [one.photo._replace(row=one.record) for one in files.images]
    supplied = read_supplied(path, count, encoder.name, encoder.dimension)
    sample = [photos[place] for place in places_to_check([photo.caption for photo in photos])]
    if sample := [photo for photo in sample if photo.caption or args.image_embeddings]:
        check_sample(work, work.models.encoder(), sample, supplied, path)
    return [photo.row for photo in photos]


def _offer_to_queries(work: Work, args: IndexArgs, files: PoolFiles) -> None:
    """A query takes one table, whose column of images it finds by itself, and a vector for each distinct image."""
    embeddings = args.image_embeddings or args.embeddings
    if len(args.pool) > 1 or args.column or (embeddings and len(read_matrix(Path(embeddings))) != files.distinct):
        return
    photos = IndexedPhotos(
        table=args.pool[0],
        images=args.images,
        image_embeddings=embeddings,
        column=None,
        encoding=args.encoding,
        role=roles_of(args.role, kinds.CAPTIONS, args.pool[0]),
        encoder=work.settings.encoder,
    )
    work.session.set(LAST_PHOTOS, photos)
