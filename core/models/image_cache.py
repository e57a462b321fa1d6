"""Images' vectors, kept on disk by model, preprocessing and content."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from multimon_core.compute.vectors import UnitRows
from multimon_core.media.pictures import Picture
from multimon_core.models.vector_file import vector_file
from multimon_core.progress import Progress
from multimon_core.text.strings import digest

if TYPE_CHECKING:
    from multimon_core.models.encoders.base import ImageEncoder

# Raise this when a change to decoding or resizing alters any vector.
PREPROCESSING_VERSION = 1
_CHUNK = 16_384


def embed_images(
    encoder: "ImageEncoder", contents: Sequence[str], pictures: Callable[[list[int]], list[Picture]], progress: Progress
) -> UnitRows:
    """One unit row for each content hash. `pictures` is asked for those at the positions that are not cached."""
    made_by = encoder.name, encoder.revision, str(encoder.precision), PREPROCESSING_VERSION
    name = digest("images", *made_by, *encoder.preprocessing)
    rows = np.empty(len(contents), dtype=np.int64)
    with vector_file(name, encoder.dimension) as stored:
        for start in range(0, len(contents), _CHUNK):
            keys = [content.encode() for content in contents[start : start + _CHUNK]]
            found = stored.rows_of(keys)
            absent = np.flatnonzero(found < 0).tolist()
            missing = {keys[position]: start + position for position in absent}
            wanted, done = list(missing), 0
            for vectors in encoder.predict(pictures(list(missing.values())), progress):
                stored.add(wanted[done : done + len(vectors)], np.asarray(vectors))
                done += len(vectors)
                progress.update("embedding images", start + len(keys) - len(wanted) + done, len(contents))
            added = stored.added_rows()
            row_of = dict(zip(wanted, added[len(added) - done :].tolist(), strict=True))
            found[absent] = [row_of[keys[position]] for position in absent]
            rows[start : start + len(keys)] = found
        return stored.mapped(rows)
