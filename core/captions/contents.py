"""What is known to be in each image, apart from its caption: from object lists, a detector and reference captions."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from multimon_core.captions.collection import Collection
from multimon_core.captions.jobs import CaptionFiles
from multimon_core.english import Claim, Vocabulary, claims_in
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Box
from multimon_core.readers.captions import read_captions
from multimon_core.readers.image_names import ImageNames
from multimon_core.readers.objects import read_objects
from multimon_core.readers.reading import Reading
from multimon_core.text.answers import answer_in
from multimon_core.vision.predictions import ABSENT, LIKELY, detect_objects

LISTS, REFERENCES = "object lists", "reference captions"


@dataclass(frozen=True)
class Inventory:
    """One image's objects. Only those in `known` were looked for."""

    known: frozenset[str]
    seen: set[str]
    possible: set[str]
    source: str
    # At most so many of each. Lists give no counts.
    counts: Counter[str] | None = None
    # Where the detector best sees each.
    boxes: dict[str, Box] = field(default_factory=dict)


def inventories(work: Work, collection: Collection, vocabulary: Vocabulary, files: CaptionFiles) -> list[Inventory]:
    """From the lists, and for the images that they lack from the detector. Both add their names to the vocabulary."""
    found: dict[int, Inventory] = {}
    if objects := files.objects:
        lists = read_objects(Path(objects), files.reading)
        names = vocabulary.adopt(set().union(*lists.values()))
        known = frozenset(names.values())
        for row, image in enumerate(collection.matched(ImageNames(lists, objects))):
            if image is not None:
                held = {names[name] for name in lists[image]}
                found[row] = Inventory(known, held, held, LISTS)
        if not found:
            raise InputError(f"{objects} lists none of these images, such as {collection.captions[0][0].image}.")
    rest = [row for row in range(len(collection)) if row not in found]
    if rest and (objects or work.settings.detector != "none"):
        if objects:
            work.progress.note(f"{objects} lacks {len(rest):,} of the images, so those go to the detector.")
        detections = detect_objects(work, [collection.images[row] for row in rest])
        names = vocabulary.adopt(detections.classes)
        known = frozenset(names.values())
        for row, boxes, counts in zip(rest, detections.boxes, detections.counts, strict=True):
            seen, possible = (
                {names[n] for n, box in boxes.items() if box.score >= least} for least in (LIKELY, ABSENT)
            )
            most = Counter(names[name] for name in counts.elements())
            placed = {names[name]: box for name, box in boxes.items()}
            found[row] = Inventory(known, seen, possible, work.settings.detector, most, placed)
    return [found.get(row, Inventory(frozenset(), set(), set(), "")) for row in range(len(collection))]


def read_references(references: str, reading: Reading) -> dict[str, list[str]]:
    """By the name of their image."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for caption in read_captions(Path(references), reading=reading):
        texts[caption.image].append(answer_in(caption.text))
    return texts


def reference_claims(collection: Collection, vocabulary: Vocabulary, files: CaptionFiles) -> list[list[Claim] | None]:
    """What the reference captions say of each image. None for an image that has none."""
    if not (references := files.references):
        return [None] * len(collection)
    texts = read_references(references, files.reading)
    names = collection.matched(ImageNames(texts, references))
    if not any(names):
        raise InputError(f"{references} describes none of these images, such as {collection.captions[0][0].image}.")
    return [
        None if name is None else [claim for text in texts[name] for claim in claims_in(text, vocabulary)]
        for name in names
    ]
