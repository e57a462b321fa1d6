"""The encoder's say on what a detector has found, since a detector may take a running dog for a horse."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from multimon_core.captions.contents import LISTS, Inventory
from multimon_core.captions.themes import Theme
from multimon_core.compute.vectors import Vectors
from multimon_core.config.paths import cache_folder
from multimon_core.english import ClaimKind, Vocabulary
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Box
from multimon_core.media.pictures import Picture
from multimon_core.models.image_cache import embed_images
from multimon_core.store.images import StoredImage
from multimon_core.text.strings import digest

Directions = Callable[[Sequence[str]], Vectors]
# The cosine of two classes' names, less what all the names share, from which one may be taken for the other.
_LOOK_ALIKE = 0.3
# By how many standard deviations of a box's cosines with all the classes one class must lead another.
_CLEAR_LEAD = 1
_MOST_LOOKED_AT = 30
_MARGIN = 1.1


def with_best_matches(inventories: Sequence[Inventory], images: Vectors, directions: Directions) -> list[Inventory]:
    """The class that an image matches best may be in it, whatever the detector says.

    Alignment cannot do this job: in a set that is full of dogs, no dog stands out from the typical image.
    """
    result = list(inventories)
    detected = [row for row, inventory in enumerate(inventories) if inventory.known and inventory.source != LISTS]
    if not detected:
        return result
    classes = sorted(inventories[detected[0]].known)
    best = (images @ directions(classes).T).argmax(1)
    for row in detected:
        result[row] = replace(result[row], possible=result[row].possible | {classes[best[row]]})
    return result


@dataclass(frozen=True)
class MixUps:
    """One wrong box is both an error and its feature: where a dog is taken for a cow, a true "dog" is false beside it.

    No test can tell that from a captioner that calls cows dogs, so a link between look-alikes needs another witness.
    """

    inventories: Sequence[Inventory]
    vocabulary: Vocabulary
    directions: Directions
    # The vector of what lies in each row's box.
    look_at: Callable[[dict[int, Box]], Vectors]

    def may_explain(self, theme: Theme, feature: str, rows: Sequence[int]) -> bool:
        """Whether, in most of these images, only the detector says that the thing in its box is the feature."""
        claimed = theme.key.partition(" ")[2] if theme.kind == ClaimKind.COUNT else theme.key
        count, rows = len(rows), rows[:_MOST_LOOKED_AT]
        boxes = {
            row: box
            for row in rows
            if (box := self.inventories[row].boxes.get(feature)) and not self._also_names(theme, row, feature)
        }
        if theme.kind not in (ClaimKind.OBJECT, ClaimKind.COUNT) or 2 * len(boxes) <= len(rows):
            return False
        classes = sorted(self.inventories[next(iter(boxes))].known)
        if claimed not in classes or claimed == feature:
            return False
        texts, said, seen = self.directions(classes), classes.index(claimed), classes.index(feature)
        first, second = texts[[said, seen]] - texts.mean(0)
        if first @ second < _LOOK_ALIKE * np.linalg.norm(first) * np.linalg.norm(second):
            return False
        # A detector that finds a thing often will mistake a few, and the encoder leans its way on those hard ones.
        is_common = sum(claimed in inventory.seen for inventory in self.inventories) > count
        cosines = self.look_at(boxes) @ texts.T
        lead = _CLEAR_LEAD * cosines.std(1) if is_common else 0
        return 2 * int((cosines[:, seen] - cosines[:, said] < lead).sum()) > len(rows)

    def _also_names(self, theme: Theme, row: int, feature: str) -> bool:
        """A caption that names both means two things."""
        mentions = (one for caption, _ in theme.mentions[row] for one in self.vocabulary.mentions(caption.text))
        return any(mention.object == feature for mention in mentions)


def embed_boxes(work: Work, images: Sequence[StoredImage], boxes: dict[int, Box]) -> Vectors:
    """The encoder's vector of each box, cut from the image at its row."""
    encoder, wanted = work.models.image_encoder("image encoder", work.settings.encoder), list(boxes.items())
    with TemporaryDirectory(dir=cache_folder("scratch")) as folder:

        def cut_out(position: int) -> Picture:
            row, box = wanted[position]
            return _cut_out(images[row].picture, box, Path(folder, f"{position}.png"))

        contents = [digest(images[row].content, box) for row, box in wanted]
        return embed_images(encoder, contents, lambda at: list(map(cut_out, at)), work.background).read()


def _cut_out(picture: Picture, box: Box, path: Path) -> Picture:
    """A square, since an encoder may keep only the middle of a long image."""
    image = picture.open()
    x, y = (box.left + box.right) / 2 * image.width, (box.top + box.bottom) / 2 * image.height
    half = max(_MARGIN * (box.right - box.left) * image.width, _MARGIN * (box.bottom - box.top) * image.height, 4) / 2
    image.crop((max(0, x - half), max(0, y - half), min(image.width, x + half), min(image.height, y + half))).save(path)
    return Picture(str(path))
