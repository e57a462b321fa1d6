"""A set of images, read and ready to be embedded."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.models.encoders.base import ImageEncoder
from multimon_core.readers.npy import read_matrix
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.sets.jobs import FEATURE_SETTINGS
from multimon_core.sets.set_files import Member, is_features, read_members
from multimon_core.store.images import StoredImage
from multimon_core.vision.image_towers import embed_stored
from multimon_core.vision.intake import readable
from multimon_core.vision.supplied_vectors import check_against_images

MAX_FEATURES = 8192
_LARGEST_FEATURE = 1e5


@dataclass
class ImageSet:
    """Either readable images with their members, or only features."""

    source: str
    images: list[StoredImage] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    broken: list[dict[str, str]] = field(default_factory=list)
    # The user's own vectors: the set itself, or the encoder's for its images.
    given: UnitRows | None = None

    @classmethod
    def read(
        cls,
        work: Work,
        source: str,
        embeddings: str | None = None,
        reading: Reading = PLAINLY,
        column: str | None = None,
        prompts: bool = False,
    ) -> "ImageSet":
        if is_features(source):
            if embeddings:
                raise InputError(f"{source} holds features already. Leave out {embeddings}.")
            return cls(source, given=_features(source))
        work.progress.update("listing images")
        members = read_members(source, column, reading, prompts)
        matrix = read_matrix(Path(embeddings)) if embeddings else None
        if matrix is not None and matrix.shape != (len(members), width := session_encoder(work).dimension):
            raise InputError(
                f"{embeddings} has {len(matrix):,} rows of {matrix.shape[1]}. {source} has {len(members):,} images, "
                f"and {work.settings.encoder} gives {width} numbers.\nGive one row per image, broken ones included."
            )
        images, broken = readable(work, [member.picture for member in members])
        rows: Rows = np.flatnonzero([member.picture in images for member in members])
        kept = [members[row] for row in rows]
        stored, given = [images[member.picture] for member in kept], None
        if matrix is not None:
            given = UnitRows(matrix, str(embeddings), rows)
            check_against_images(work, session_encoder(work), stored, given, str(embeddings))
        return cls(source, stored, kept, broken, given)

    def __len__(self) -> int:
        return len(self.images or self.given or ())

    def vectors(self, work: Work, encoder: Any) -> UnitRows:
        """A set of features has only its own, whatever the encoder."""
        if self.given is not None and (not self.images or encoder.name == work.settings.encoder):
            return self.given
        return embed_stored(encoder, self.images, work.progress)


def session_encoder(work: Work) -> ImageEncoder:
    return work.models.image_encoder("image encoder", work.settings.encoder)


def feature_encoder(work: Work, features: str) -> ImageEncoder:
    """`encoder`, `dinov2`, or an image encoder's name."""
    setting = FEATURE_SETTINGS.get(features.lower())
    name = getattr(work.settings, setting) if setting else features
    if name.lower() == "inception":
        raise InputError("Inception's features are not among --features. Ask for FID with --inception download.")
    own = name == work.settings.encoder
    encoder = session_encoder(work) if own else work.models.image_encoder("image reference", name)
    work.record_model("image features", encoder)
    return encoder


def _features(source: str) -> UnitRows:
    matrix = read_matrix(Path(source))
    if not len(matrix) or matrix.shape[1] > MAX_FEATURES:
        raise InputError(
            f"{source} has the shape {matrix.shape}. Give a row an image, of up to {MAX_FEATURES:,} numbers."
        )
    rows = UnitRows(matrix, source, unit=True)
    with np.errstate(over="ignore"):
        for start, block in rows.blocks():
            if len(wild := np.flatnonzero(~(np.abs(block) <= _LARGEST_FEATURE).all(1))):
                raise InputError(
                    f"Row {start + wild[0]} of {source} holds NaN or is past {_LARGEST_FEATURE:,.0f}. Compute it again."
                )
    return rows
