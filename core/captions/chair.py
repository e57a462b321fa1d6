"""CHAIR: the share of named objects that are not in the image (Rohrbach et al. 2018)."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from multimon_core.captions.collection import Collection
from multimon_core.captions.contents import inventories, read_references
from multimon_core.captions.inputs import answered, as_answer, load_vocabulary, too_many_left_out
from multimon_core.captions.jobs import CaptionFiles
from multimon_core.captions.results import LAST_CHAIR, Chair, Companion
from multimon_core.compute.stats import clustered_ratio, wilson
from multimon_core.english import Vocabulary
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.readers.captions import Caption, read_captions
from multimon_core.readers.image_names import ImageNames
from multimon_core.readers.objects import read_objects
from multimon_core.readers.reading import Reading
from multimon_core.text.languages import ENGLISH, language_name
from multimon_core.text.words import has_marks, is_unspaced

_OBJECTS_LISTED, _COMPANIONS_LISTED = 20, 3
_NO_MENTION = "no caption names an object of the vocabulary. For another language or field, give --synonyms."


class _Row(NamedTuple):
    caption: Caption
    # What its image holds, and what it may hold.
    seen: set[str]
    possible: set[str]


def chair(work: Work, args: CaptionFiles) -> Chair:
    """Without lists of objects, a detector says what the images hold."""
    vocabulary = load_vocabulary(args.synonyms, args.encoding)
    written = read_captions(Path(args.table), args.column, args.reading)
    if cause := _unreadable(work, [as_answer(caption).text for caption in written], args.synonyms):
        rows, left_out = [], len(written)
    elif args.objects:
        rows = _listed(work, answered(written, args.table, work.progress), args.objects, args.reading, vocabulary)
        left_out = len(written) - len(rows)
    elif work.settings.detector == "none":
        raise InputError("CHAIR needs to know what the images hold. Give --objects, or name a --detector.")
    else:
        collection = Collection.read(work, args)
        found = zip(collection.captions, inventories(work, collection, vocabulary, args), strict=True)
        rows = [_Row(caption, known.seen, known.possible) for own, known in found for caption in own]
        left_out = collection.left_out
    if args.references and rows:
        texts = read_references(args.references, args.reading)
        names = ImageNames(texts, args.references)
        if not any(names.find(row.caption.image) for row in rows):
            raise InputError(f"{args.references} describes none of these images, such as {rows[0].caption.image}.")
        for position, row in enumerate(rows):
            if image := names.find(row.caption.image):
                said = {mention.object for text in texts[image] for mention in vocabulary.mentions(text)}
                rows[position] = row._replace(possible=row.possible | said)
    result = _score(rows, left_out, vocabulary, args.objects or work.settings.detector, cause)
    stored: Chair = {**result, "table": args.table}
    work.session.set(LAST_CHAIR, stored)
    return result


def _unreadable(work: Work, texts: list[str], synonyms: str | None) -> str:
    """Why the objects in these captions cannot be found. Empty if they can.

    English words would still find the odd "Bus" in German, and make a figure of those few.
    """
    language = work.language.of(texts)
    if language != ENGLISH and not synonyms:
        return (
            f"the captions are in {language_name(language)}, and the vocabulary is English. "
            "Give --synonyms with every form of each word, or --language en if they are English after all."
        )
    if 2 * sum(is_unspaced(text) or has_marks(text) for text in texts) > len(texts):
        return f"CHAIR cannot tell where the words of {language_name(language)} begin and end."
    return ""


def _listed(work: Work, captions: list[Caption], objects: str, reading: Reading, vocabulary: Vocabulary) -> list[_Row]:
    lists = read_objects(Path(objects), reading)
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
    return [_Row(caption, held[caption.image], held[caption.image]) for caption in captions]


def _score(rows: list[_Row], left_out: int, vocabulary: Vocabulary, checked_by: str, cause: str) -> Chair:
    named = [[mention.object for mention in vocabulary.mentions(row.caption.text)] for row in rows]
    false = [[name for name in names if name not in row.possible] for names, row in zip(named, rows, strict=True)]
    mentions = clustered_ratio(list(map(len, false)), list(map(len, named)))
    captions = wilson(sum(map(bool, false)), len(rows))
    cause = cause or too_many_left_out(left_out, len(rows)) or ("" if any(named) else _NO_MENTION)
    if cause:
        mentions = captions = wilson(0, 0)
    counts = Counter(name for names in false for name in dict.fromkeys(names))
    said = Counter(name for names in named for name in set(names))
    result: Chair = {
        "chair_i": mentions["rate"],
        "chair_s": captions["rate"],
        "captions": len(rows),
        "left_out": left_out,
        "by_mention": mentions,
        "by_caption": captions,
        "objects": [
            {"name": name, "captions": count, **wilson(count, said[name]), "with": _companions(name, rows, false)}
            for name, count in counts.most_common(_OBJECTS_LISTED)
        ],
        "checked_by": checked_by,
    }
    if cause:
        result["reason"] = f"No figure: {cause}"
    return result


def _companions(made_up: str, rows: list[_Row], false: list[list[str]]) -> list[Companion]:
    """Among the images that lack an object, what those hold whose captions name it all the same."""
    lacking = [row for row in rows if made_up not in row.possible]
    wrong = [row for row, names in zip(rows, false, strict=True) if made_up in names]
    images = Counter(name for row in lacking for name in row.seen)
    hits = Counter(name for row in wrong for name in row.seen)
    found: list[Companion] = []
    for name in sorted(hits):
        inside, rest = wilson(hits[name], images[name]), wilson(len(wrong) - hits[name], len(lacking) - images[name])
        if inside["low"] > rest["high"]:
            found.append({"name": name, **inside, "rate_without": rest["rate"]})
    return sorted(found, key=lambda companion: -companion["low"])[:_COMPANIONS_LISTED]
