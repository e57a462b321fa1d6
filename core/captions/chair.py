"""CHAIR: the share of named objects that are not in the image (Rohrbach et al. 2018)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from multimon_core.captions.collection import Collection
from multimon_core.captions.contents import inventories
from multimon_core.captions.vocabulary import Vocabulary
from multimon_core.compute.stats import clustered_ratio, wilson
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.readers.captions import read_captions
from multimon_core.readers.image_names import ImageNames
from multimon_core.readers.objects import read_objects

_OBJECTS_LISTED, _COMPANIONS_LISTED = 20, 3
# A caption, what its image holds, and what it may hold.
Row = tuple[str, set[str], set[str]]


def chair(
    work: Work,
    table: str,
    objects: str | None = None,
    synonyms: str | None = None,
    references: str | None = None,
    images: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """Without lists of objects, a detector says what the images hold."""
    vocabulary = Vocabulary.load(synonyms, encoding)
    if objects:
        held = _listed(work, table, objects, vocabulary, column, encoding)
    elif work.settings.detector == "none":
        raise InputError("CHAIR needs to know what the images hold. Give --objects, or name a --detector.")
    else:
        collection = Collection.read(work, table, images, column, encoding)
        found = zip(collection.captions, inventories(work, collection, vocabulary, None, encoding), strict=True)
        held = [(c.image, (c.text, known.seen, known.possible)) for own, known in found for c in own]
    if references:
        said: defaultdict[str | None, set[str]] = defaultdict(set)
        for caption in read_captions(Path(references), encoding=encoding):
            said[caption.image].update(mention.object for mention in vocabulary.mentions(caption.text))
        names = ImageNames(filter(None, said), references)
        if not any(names.find(image) for image, _ in held):
            raise InputError(f"{references} describes none of these images, such as {held[0][0]}.")
        held = [(image, (text, seen, possible | said[names.find(image)])) for image, (text, seen, possible) in held]
    result = score([row for _, row in held], vocabulary) | {"checked_by": objects or work.settings.detector}
    work.session.set("chair", result | {"table": table})
    return result


def _listed(
    work: Work, table: str, objects: str, vocabulary: Vocabulary, column: str | None, encoding: str
) -> list[tuple[str, Row]]:
    captions, lists = read_captions(Path(table), column, encoding), read_objects(Path(objects), encoding)
    spelled = {name: vocabulary.object_of(name) for name in set().union(*lists.values())}
    if unknown := sorted(name for name, known in spelled.items() if not known):
        work.progress.note(f"{len(unknown):,} listed objects, such as {unknown[0]}, are known only by their own names.")
        spelled |= vocabulary.adopt(unknown)
    names = ImageNames(lists, objects)
    matched = {image: names.find(image) for image in dict.fromkeys(caption.image for caption in captions)}
    if absent := [image for image, name in matched.items() if name is None]:
        raise InputError(
            f"{objects} lacks {len(absent):,} of the {len(matched):,} images, such as {absent[0]}.\n"
            "List every image, with no objects if it has none."
        )
    held = {image: {spelled[name] or name for name in lists[found or ""]} for image, found in matched.items()}
    return [(caption.image, (caption.text, held[caption.image], held[caption.image])) for caption in captions]


def score(rows: list[Row], vocabulary: Vocabulary) -> dict[str, Any]:
    named = [[mention.object for mention in vocabulary.mentions(text)] for text, _, _ in rows]
    false = [[name for name in names if name not in row[2]] for names, row in zip(named, rows, strict=True)]
    mentions = clustered_ratio(list(map(len, false)), list(map(len, named)))
    captions = wilson(sum(map(bool, false)), len(rows))
    counts = Counter(name for names in false for name in dict.fromkeys(names))
    said = Counter(name for names in named for name in set(names))
    return {
        "chair_i": mentions["rate"] or 0.0,
        "chair_s": captions["rate"],
        "captions": len(rows),
        "by_mention": mentions,
        "by_caption": captions,
        "objects": [
            {
                "name": name,
                "captions": count,
                **wilson(count, said[name]),
                "with": _companions(
                    (seen, name in names) for (_, seen, may), names in zip(rows, false, strict=True) if name not in may
                ),
            }
            for name, count in counts.most_common(_OBJECTS_LISTED)
        ],
    }


def _companions(lacking: Iterable[tuple[set[str], bool]]) -> list[dict[str, Any]]:
    """Among the images that lack an object, what those hold whose captions name it all the same."""
    images: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    total = wrong = 0
    for seen, invented in lacking:
        images.update(seen)
        hits.update(seen if invented else ())
        total, wrong = total + 1, wrong + invented
    found = [
        (name, wilson(hits[name], images[name]), wilson(wrong - hits[name], total - images[name]))
        for name in sorted(hits)
    ]
    clear = sorted((item for item in found if item[1]["low"] > item[2]["high"]), key=lambda item: -item[1]["low"])
    return [{"name": name, **inside, "rate_without": rest["rate"]} for name, inside, rest in clear[:_COMPANIONS_LISTED]]
