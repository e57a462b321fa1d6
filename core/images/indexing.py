"""Making a set of images the session's pool."""

from pathlib import Path

from multimon_core.config.contents import file_contents
from multimon_core.errors import InputError
from multimon_core.images.jobs import IndexArgs, Indexed
from multimon_core.images.pool import Pool, size_and_time
from multimon_core.images.pool_queries import PoolFacts, PoolRow, set_pool
from multimon_core.jobs.work import Work
from multimon_core.readers.npy import read_matrix
from multimon_core.readers.pool import read_pool
from multimon_core.text.strings import digest
from multimon_core.vision.intake import readable


def index_pool(work: Work, args: IndexArgs) -> Indexed:
    """Run again, it reads and embeds only what is new. The old pool stays until the new one is whole."""
    work.progress.update("listing images")
    entries, embeddings = list(read_pool(args.pool, args.column, args.encoding)), args.embeddings
    if not entries:
        raise InputError(f"{', '.join(args.pool)} holds no images. Check the path.")
    encoder = work.models.image_encoder("image encoder", work.settings.encoder)
    if not encoder.has_text_tower:
        raise InputError(f"{encoder.name} has no text tower to search by. Choose a CLIP or SigLIP model as --encoder.")
    if embeddings and (shape := read_matrix(Path(embeddings)).shape) != (len(entries), encoder.dimension):
        raise InputError(
            f"{embeddings} has {shape[0]:,} rows of {shape[1]}, but the pool has {len(entries):,} images, "
            f"and {encoder.name} gives {encoder.dimension} numbers.\n"
            "Give one row per image, broken ones included, and name the encoder that made them with --encoder."
        )
    images, broken = readable(work, [entry.picture for entry in entries])
    rows = [
        PoolRow(position, image.id, image.content, entry.label, entry.class_index)
        for position, entry in enumerate(entries)
        if (image := images.get(entry.picture))
    ]
    facts: PoolFacts = {
        "sources": list(args.pool),
        "images": len(rows),
        "digest": digest(rows),
        "encoder": encoder.name,
        "embeddings": embeddings,
        "embeddings_stamp": embeddings and size_and_time(embeddings),
        "embeddings_sha256": embeddings and file_contents(Path(embeddings), work.progress.tick),
    }
    Pool.open(work, facts, rows).ensure_index(work)
    set_pool(work.session, facts, rows)
    work.record_model("image encoder", encoder)
    # A session that remembers a verifier has scored texts, and keeps the encoder that scored them.
    if "verifier" not in work.session.settings:
        work.remember("encoder")
    if broken:
        work.progress.note(f"{len(rows):,} images are indexed, and {len(broken):,} skipped. The job's log lists those.")
    return {"images": len(rows), "skipped": len(broken), "broken": broken}
