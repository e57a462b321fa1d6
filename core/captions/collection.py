"""A data set of captioned images, ready to be examined."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multimon_core.captions.inputs import answered
from multimon_core.captions.jobs import CaptionFiles
from multimon_core.compute.vectors import UnitRows, Vectors
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.readers.captions import Caption, read_captions
from multimon_core.readers.image_names import IdentifiedImage, ImageFinder, ImageNames, is_only_an_id
from multimon_core.readers.npy import read_matrix
from multimon_core.readers.objects import read_objects
from multimon_core.store.images import StoredImage
from multimon_core.vision.image_towers import embed_stored
from multimon_core.vision.intake import readable
from multimon_core.vision.supplied_vectors import check_against_images

MAX_IMAGES = 200_000


@dataclass
class Collection:
    """Images are known by their rows here. Identical files share one."""

    images: list[StoredImage]
    captions: list[list[Caption]]
    records: int
    broken: list[dict[str, str]]
    # How many of the table's captions are no answer, or of a broken image.
    left_out: int
    # By each name in the table, the image's file name where another file's list had to give it.
    file_names: dict[str, str]

    @classmethod
    def read(cls, work: Work, files: CaptionFiles) -> "Collection":
        work.progress.update("reading captions")
        table = Path(files.table)
        written, find = read_captions(table, files.column, files.reading, MAX_IMAGES), ImageFinder(table, files.images)
        captions = answered(written, table, work.progress)
        names = list(dict.fromkeys(caption.image for caption in captions))
        file_names = dict(zip(names, _file_names(names, files), strict=True))
        pictures = {name: find(file_name) for name, file_name in file_names.items()}
        try:
            images, broken = readable(work, list(pictures.values()))
        except InputError as error:
            raise InputError(f"{error}\nName the folder that holds them with --images.") from None
        by_content: dict[str, tuple[StoredImage, list[Caption]]] = {}
        for caption in captions:
            if image := images.get(pictures[caption.image]):
                by_content.setdefault(image.content, (image, []))[1].append(caption)
        # By content, so that the order of a table's rows changes nothing.
        rows = [by_content[content] for content in sorted(by_content)]
        left_out = len(written) - sum(len(own) for _, own in rows)
        return cls(
            [image for image, _ in rows], [own for _, own in rows], written[-1].record + 1, broken, left_out, file_names
        )

    def __len__(self) -> int:
        return len(self.images)

    def matched(self, names: ImageNames) -> list[str | None]:
        """What another file calls each image."""
        return [
            next(filter(None, map(names.find, (self.file_names[own[0].image], image.picture.path))), None)
            for image, own in zip(self.images, self.captions, strict=True)
        ]

    def vectors(self, work: Work, embeddings: str | None) -> Vectors:
        encoder = work.models.image_encoder("image encoder", work.settings.encoder)
        if not encoder.has_text_tower:
            raise InputError(f"{encoder.name} has no text tower. Choose a CLIP or SigLIP model as --encoder.")
        work.record_model("image encoder", encoder)
        if not embeddings:
            return embed_stored(encoder, self.images, work.progress).read()
        matrix = read_matrix(Path(embeddings))
        if matrix.shape != (self.records, encoder.dimension):
            raise InputError(
                f"{embeddings} has {len(matrix):,} rows of {matrix.shape[1]}, but the table has {self.records:,} "
                f"records, and {encoder.name} gives {encoder.dimension} numbers.\nGive an image vector for each record."
            )
        supplied = UnitRows(matrix, embeddings, np.array([own[0].record for own in self.captions]))
        check_against_images(work, encoder, self.images, supplied, embeddings)
        return supplied.read()


def _file_names(names: list[str], files: CaptionFiles) -> list[str]:
    """A model's results may give only ids, which the list of images in the objects or the references explains."""
    if not any(map(is_only_an_id, names)):
        return names
    by_id = _by_id(read_objects(Path(files.objects), files.reading)) if files.objects else {}
    if files.references and not by_id:
        by_id = _by_id(caption.image for caption in read_captions(Path(files.references), reading=files.reading))
    return [by_id.get(name.removesuffix(".0"), name) for name in names]


def _by_id(names: Iterable[str]) -> dict[str, str]:
    return {name.id: name for name in names if isinstance(name, IdentifiedImage) and not is_only_an_id(name)}
