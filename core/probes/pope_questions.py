"""Building POPE's questions (Li et al. 2023): as many about objects that are there as about objects that are not."""

import itertools
import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from multimon_core.config.paths import replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target, write_json_lines, write_table
from multimon_core.jobs.work import Work
from multimon_core.probes.pope_files import SAMPLINGS
from multimon_core.readers.objects import read_objects
from multimon_core.readers.pool import read_pool
from multimon_core.text.yes_no import YesNo
from multimon_core.vision.detection import ABSENT, CERTAIN, detect_objects
from multimon_core.vision.intake import readable

Lists = Mapping[str, set[str]]


def build(
    work: Work,
    objects: str,
    out: str,
    sampling: Sequence[str] = SAMPLINGS,
    count: int = 500,
    per_image: int = 3,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """`objects` is a file of lists, or a folder of images for the detector. A count of 0 takes every image."""
    samplings = [sampling] if isinstance(sampling, str) else list(dict.fromkeys(sampling))
    if unknown := set(samplings) - set(SAMPLINGS):
        raise InputError(f"There is no sampling {min(unknown)}. Use {', '.join(SAMPLINGS)}.")
    check_table_target(Path(out), [objects])
    if Path(objects).is_dir():
        present, possible = _detected(work, objects)
    else:
        present = possible = read_objects(Path(objects), encoding)
    classes = set().union(*present.values())
    fit = sorted(name for name, held in present.items() if min(len(held), len(classes - possible[name])) >= per_image)
    if not fit:
        raise InputError(f"No image of {objects} both holds and lacks {per_image} objects. Lower --per-image.")
    chosen = sorted(random.Random(work.settings.seed).sample(fit, min(count or len(fit), len(fit))))
    questions = _questions(present, possible, chosen, samplings, per_image, work.settings.seed)
    rows = [{"question_id": number, **question} for number, question in enumerate(questions, 1)]
    write_as_published(Path(out), rows)
    return {"questions": len(rows), "images": len(chosen), "skipped": len(present) - len(fit), "out": out}


def write_as_published(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """POPE's own .json files are JSON Lines, and its scorer expects that."""
    if path.suffix.lower() != ".json":
        return write_table(path, rows)
    with replacing(path) as scratch:
        return write_json_lines(scratch, rows)


def _detected(work: Work, folder: str) -> tuple[Lists, Lists]:
    """What the detector is unsure of is never asked about."""
    images, _ = readable(work, [entry.picture for entry in read_pool([folder]) if not entry.picture.member])
    names = [os.path.relpath(picture.path, folder) for picture in images]
    scores = dict(zip(names, detect_objects(work, list(images.values())).scores, strict=True))
    seen, possible = (
        {image: {name for name, score in found.items() if score >= least} for image, found in scores.items()}
        for least in (CERTAIN, ABSENT)
    )
    return seen, possible


def _questions(
    present: Lists, possible: Lists, images: Sequence[str], samplings: Sequence[str], per_image: int, seed: int
) -> Iterator[dict[str, str]]:
    """Every sampling asks about the same present objects, so that only the absent ones differ."""
    popularity = Counter(name for held in present.values() for name in held)
    together: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for held in present.values():
        for first, second in itertools.permutations(held, 2):
            together[first][second] += 1
    for sampling, image in itertools.product(samplings, images):
        rng = random.Random(f"{seed} {image}")
        absent = sorted(popularity.keys() - possible[image], key=lambda name: (-popularity[name], name))
        for there in rng.sample(sorted(present[image]), per_image):
            if sampling == "adversarial":
                missing = max(absent, key=together[there].__getitem__)
            else:
                missing = rng.choice(absent) if sampling == "random" else absent[0]
            absent.remove(missing)
            for name, label in ((there, YesNo.YES), (missing, YesNo.NO)):
                text = f"Is there {'an' if name[0] in 'aeiou' else 'a'} {name} in the image?"
                yield {"image": image, "text": text, "label": label, "object": name, "sampling": sampling}
