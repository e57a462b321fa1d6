"""Searching a table's photos for a typed query. What one query has read stays for the next, until it changes."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from multimon_core.compute.vectors import Vectors
from multimon_core.config.contents import file_contents
from multimon_core.errors import InputError, MultimonError
from multimon_core.harm.search.mark_queries import MarkedPhoto, marks_of, query_text
from multimon_core.harm.search.query_jobs import FoundPhoto, QueryArgs, Ranking, Searched
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
from multimon_core.models.image_cache import embed_images
from multimon_core.search.photo_index import PhotoIndex
from multimon_core.text.strings import storable
from multimon_core.vision.image_towers import are_same_tower, image_tower
from multimon_core.vision.intake import register_images
from multimon_core.vision.photo_table import (
    LAST_PHOTOS,
    IndexedPhotos,
    ListedPhoto,
    PhotoTable,
    TableFile,
    distinct_files,
)
from multimon_core.vision.supplied_vectors import check_sample, places_to_check, read_supplied


@dataclass(frozen=True)
class _Photos:
    table: PhotoTable
    index: PhotoIndex
    # For each vector, its photo's row in the table.
    rows: Sequence[int]
    # Spent on seeing that no photo has changed, which every query has to do again.
    looking_seconds: float = 0.0

    def nearest(self, vector: Vectors, count: int) -> list[tuple[ListedPhoto, float]]:
        """Each with its cosine."""
        asked = count
        while True:
            places = self.index.nearest(vector, asked)
            photos = self.table.photos([self.rows[place] for place in places])
            if len(distinct := distinct_files(photos)) >= count or asked >= len(self.rows):
                break
            asked *= 2
        cosines = dict(zip(photos, (self.index.vectors[places].read() @ vector).tolist(), strict=True))
        return [(photo, cosines[photo]) for photo in distinct[:count]]


def query(work: Work, args: QueryArgs) -> Searched:
    text = query_text(args.text)
    second_text = text if args.beside is None else query_text(args.beside)
    file = TableFile(args.table, args.images, args.reading, args.column)
    table = work.model_cache.kept("photo table", file.state(), lambda: PhotoTable(file, work.progress))
    table.tell()
    if not len(table):
        raise InputError(f"{args.table} lists no photos. Check the file.")
    work.progress.update("loading the encoder")
    tower, encoder = image_tower(work, work.settings.encoder), work.models.encoder()
    if args.image_embeddings:
        photos = _supplied(work, table, encoder, tower, Path(args.image_embeddings))
    else:
        photos = _encoded(work, table, _known_twin(work, tower), "photo vectors")
    first, beside = _search(work, photos, encoder, text, args.top), None
    if args.beside_encoder:
        other = image_tower(work, args.beside_encoder, "second image encoder")
        if not are_same_tower(work, tower, other):
            photos = _encoded(work, table, other, "second photo vectors")
        encoder = work.models.text_encoder("second encoder", args.beside_encoder)
    if args.beside_encoder or args.beside is not None:
        beside = _search(work, photos, encoder, second_text, args.top)
    _remember(work, args)
    return {**first, "beside": beside}


def _search(work: Work, photos: _Photos, encoder: TextEncoder, text: str, top: int) -> Ranking:
    if encoder.tokenize([text])[0].truncated:
        work.progress.note(f"The query is longer than {encoder.name} reads, so its end counts for nothing.")
    encoder.load()
    started = time.perf_counter()
    vector, marks, results = embed(encoder, [text], work.background)[0], marks_of(work.session, text), []
    for photo, cosine in photos.nearest(vector, top):
        found = MarkedPhoto.read(photo.name, photo.picture)
        given = marks.get(found.identity)
        results.append(
            FoundPhoto(
                image=photo.name,
                score=cosine,
                caption=photo.caption or None,
                picture=list(photo.picture),
                content=found.content,
                mark=given.mark.value if given else None,
                marked_by=given.by if given else None,
            )
        )
    seconds = time.perf_counter() - started + photos.looking_seconds
    return Ranking(text=text, encoder=encoder.name, photos=len(photos.rows), results=results, seconds=seconds)


def _supplied(work: Work, table: PhotoTable, encoder: TextEncoder, tower: ImageEncoder, path: Path) -> _Photos:
    def read() -> _Photos:
        vectors = read_supplied(path, len(table), encoder.name, tower.dimension)
        check_sample(work, encoder, table.photos(places_to_check(table.captions)), vectors, path)
        return _Photos(table, PhotoIndex(vectors), range(len(table)))

    if not path.is_file():
        raise InputError(f"{path} is not a file. Check --image-embeddings.")
    key = table, tower.name, tower.revision, path, file_contents(path, work.progress.tick)
    return work.model_cache.kept("photo vectors", key, read)


def _encoded(work: Work, table: PhotoTable, tower: ImageEncoder, slot: str) -> _Photos:
    """Any photo's file may have changed, so each is looked at before every query. Only a changed one is read."""

    def encode() -> _Photos:
        images = register_images(work, [photo.picture for photo in listed], work.progress)
        found = {photo: image.content for photo in listed if not isinstance(image := images[photo.picture], str)}
        if unread := [photo.picture for photo in listed if photo not in found]:
            example = f"{storable(unread[0].name)}: {images[unread[0]]}"
            if not found:
                raise InputError(
                    f"None of the {len(listed):,} photos can be read, as {example}.\n"
                    f"{tower.name} has to encode them. Name the folder that holds them with --images."
                )
            work.progress.note(f"Skipped {len(unread):,} photos that cannot be read, as {example}.")
        pictures = [photo.picture for photo in found]
        vectors = embed_images(tower, list(found.values()), lambda at: [pictures[one] for one in at], work.progress)
        return _Photos(table, PhotoIndex(vectors), [photo.row for photo in found])

    listed, stamps = table.files()
    photos = work.model_cache.kept(slot, (table, tower.name, tower.revision, str(tower.precision), stamps), encode)
    return replace(photos, looking_seconds=table.looking_seconds)


def _known_twin(work: Work, tower: ImageEncoder) -> ImageEncoder:
    """A repair keeps the image tower of the session's encoder, whose vectors of these photos may be cached."""
    if name := work.session.settings.get("encoder"):
        # The session's encoder may be gone, or have no image tower.
        with suppress(MultimonError):
            own = image_tower(work, name, "session's image encoder")
            if are_same_tower(work, own, tower):
                return own
    return tower


def _remember(work: Work, args: QueryArgs) -> None:
    photos = IndexedPhotos(
        table=args.table,
        images=args.images,
        image_embeddings=args.image_embeddings,
        column=args.column,
        encoding=args.encoding,
        role=list(args.role),
        encoder=work.settings.encoder,
    )
    if work.session.get(LAST_PHOTOS) != photos:
        work.session.set(LAST_PHOTOS, photos)
    if "encoder" not in work.session.settings:
        work.remember("encoder")
