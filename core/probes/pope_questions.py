"""Building POPE's questions (Li et al. 2023): as many about objects that are there as about objects that are not."""

import itertools
import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from multimon_core.english import YesNo
from multimon_core.errors import InputError
from multimon_core.jobs.language import require_english
from multimon_core.jobs.work import Work
from multimon_core.probes.jobs import BuildArgs, Sampling
from multimon_core.probes.pope_files import write_as_published
from multimon_core.probes.results import Built
from multimon_core.readers.objects import read_objects
from multimon_core.readers.pool import read_pool
from multimon_core.vision.intake import readable
from multimon_core.vision.predictions import ABSENT, CERTAIN, detect_objects

# For each image, the names of some objects.
Lists = Mapping[str, set[str]]


def build(work: Work, args: BuildArgs) -> Built:
    if Path(args.objects).is_dir():
        present, possible = _detected(work, args.objects)
    else:
        present = possible = read_objects(Path(args.objects), args.reading)
    classes, least = set().union(*present.values()), args.per_image
    require_english(work.language.of(sorted(classes)), "POPE", 'it asks "Is there a ... in the image?"')
    fit = sorted(name for name, held in present.items() if min(len(held), len(classes - possible[name])) >= least)
    if not fit:
        raise InputError(f"No image of {args.objects} both holds and lacks {least} objects. Lower --per-image.")
    chosen = sorted(random.Random(work.settings.seed).sample(fit, min(args.count or len(fit), len(fit))))
    questions = _questions(present, possible, chosen, args, work.settings.seed)
    rows = [{"question_id": number, **question} for number, question in enumerate(questions, 1)]
    write_as_published(Path(args.out), rows)
    return {"questions": len(rows), "images": len(chosen), "skipped": len(present) - len(fit), "out": args.out}


def _detected(work: Work, folder: str) -> tuple[Lists, Lists]:
    """What the detector is unsure of is never asked about."""
    images, _ = readable(work, [entry.picture for entry in read_pool([folder]) if not entry.picture.member])
    names = [os.path.relpath(picture.path, folder) for picture in images]
    scores = dict(zip(names, detect_objects(work, list(images.values())).scores, strict=True))

    def scoring(least: float) -> Lists:
        return {image: {name for name, score in found.items() if score >= least} for image, found in scores.items()}

    return scoring(CERTAIN), scoring(ABSENT)


def _questions(
    present: Lists, possible: Lists, images: list[str], args: BuildArgs, seed: int
) -> Iterator[dict[str, str]]:
    """Every sampling asks about the same present objects, so that only the absent ones differ."""
    popularity = Counter(name for held in present.values() for name in held)
    together: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for held in present.values():
        for first, second in itertools.permutations(held, 2):
            together[first][second] += 1
    for sampling, image in itertools.product(dict.fromkeys(args.sampling), images):
        rng = random.Random(f"{seed} {image}")
        absent = sorted(popularity.keys() - possible[image], key=lambda name: (-popularity[name], name))
        for there in rng.sample(sorted(present[image]), args.per_image):
            if sampling is Sampling.ADVERSARIAL:
                missing = max(absent, key=together[there].__getitem__)
            else:
                missing = rng.choice(absent) if sampling is Sampling.RANDOM else absent[0]
            absent.remove(missing)
            for name, label in ((there, YesNo.YES), (missing, YesNo.NO)):
                text = f"Is there {'an' if name[0] in 'aeiou' else 'a'} {name} in the image?"
                yield {"image": image, "text": text, "label": label, "object": name, "sampling": sampling}
