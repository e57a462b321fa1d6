"""Whether `categorize --llm none` finds the kinds of difference, and how much of a real scrape it leaves in `other`.

Pairs of known kinds are shuffled, scored and sorted, in these sets:

- listed: held-out captions of each corpus, each with one word changed. The bundled lists have these words.
- new words: model-written pairs of kinds that the lists have, in words that they do not.
- new kinds: model-written pairs of kinds that the lists do not have.

The last two are in model-written-unlisted-pairs.tsv. They were written after the lists, and nothing is tuned to them.
The file's tuning sets are like them, but the thresholds for unlisted words were chosen on those. The sets whose names
end in "de" are in German, where the words are a category's name.

The pairs of one kind share a sentence there, and grouping uses the slot that words fill. So the new kinds are also
sorted in one sentence for all, where only the words can tell.
"""

import csv
import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from common import describe_hardware, parser
from corpora import CLIP, NAMES, read_captions
from sklearn.metrics import adjusted_rand_score

from multimon_core.api import Multimon

UNLISTED = Path(__file__).with_name("model-written-unlisted-pairs.tsv")
PARTS = ("tuning words", "tuning kinds", "tuning kinds de", "new words", "new kinds", "new kinds de")
FRAMES = {"new kinds": "The picture is about {} today.", "new kinds de": "Auf dem Bild geht es heute um {}."}
EDITS = {
    "side": ["left/right", "right/left"],
    "number": ["two/three", "one/two", "three/five"],
    "colour": ["red/green", "green/yellow", "black/white", "blue/orange"],
    "direction": ["forward/backward", "into/out of", "towards/away from", "up a/down a"],
    "position": ["in front of/behind", "next to/behind", "under/above"],
    "speed": ["stops/accelerates", "slowly/quickly", "running/walking", "slows down/speeds up"],
    "negation": ["is moving/is not moving", "with/without", "is wearing/is not wearing", "is clear/isn't clear"],
    "vehicle": ["truck/bus", "car/van", "bike/scooter"],
    "place": ["highway/bridge", "beach/field", "street/tunnel"],
    "size": ["large/small", "small/huge", "narrow/wide"],
    "posture": ["sitting/kneeling", "stands/lies"],
    "gender": ["man/woman", "girl/boy"],
    "age": ["young/old", "child/adult"],
}


class Labelled(NamedTuple):
    text_a: str
    text_b: str
    # Its right names, with `|` between them.
    kind: str


def edited_captions(texts: list[str], count: int) -> list[Labelled]:
    """`count` pairs for each kind that the corpus has enough words for."""
    rng, pairs = random.Random(0), []
    for kind, edits in EDITS.items():
        found = []
        for before, after in (edit.split("/") for edit in edits):
            pattern = re.compile(rf"\b{before}\b")
            fitting = [text for text in texts if pattern.search(text)]
            chosen = rng.sample(fitting, min(count, len(fitting)))
            found += [Labelled(text, pattern.sub(after, text, count=1), kind) for text in chosen]
        if len(found) >= count:
            pairs += rng.sample(found, count)
    return pairs


def unlisted_pairs(part: str, frame: str = "") -> list[Labelled]:
    with UNLISTED.open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["set"] == part]
    return [Labelled(*((frame or row["text"]).format(row[side]) for side in "ab"), kind=row["kind"]) for row in rows]


def report_kinds(multimon: Multimon, title: str, pairs: list[Labelled]) -> None:
    """A kind is rightly named if more than half of its pairs are in a category with one of its names.

    A name that is made of the kind's own words is right too, and is counted apart.
    """
    random.Random(0).shuffle(pairs)
    # Only failures shape the categories, so the thresholds let every pair be one.
    multimon.score([(pair.text_a, pair.text_b) for pair in pairs], min_similarity=0.0, min_different=0.0)
    multimon.categorize()
    category_of = {frozenset((pair["text_a"], pair["text_b"])): pair["category"] for pair in multimon.pairs("show:all")}
    found = [category_of[frozenset((pair.text_a, pair.text_b))] for pair in pairs]
    kinds = [pair.kind for pair in pairs]
    misses, by_words = [], 0
    for kind in sorted(set(kinds)):
        names = Counter(name for name, own in zip(found, kinds, strict=True) if own == kind)
        own_words = " ".join(f"{pair.text_a} {pair.text_b}" for pair in pairs if pair.kind == kind).lower()
        ((usual, count),) = names.most_common(1)
        if " / " in usual and 2 * count > names.total() and all(word in own_words for word in usual.split(" / ")):
            by_words += 1
        elif 2 * sum(names[name] for name in kind.split("|")) <= names.total():
            misses.append(f"{kind}: {dict(names)}")
    print(
        f"{title:28}{len(pairs):4} pairs  adjusted Rand index {adjusted_rand_score(kinds, found):.2f}  "
        f"rightly named {len(set(kinds)) - len(misses)} of {len(set(kinds))} ({by_words} by words)  "
        f"in other {found.count('other')}"
    )
    for miss in misses:
        print(f"    {miss}")


def report_scrape(multimon: Multimon, corpus: str) -> None:
    multimon.categorize()
    sizes = Counter(pair["category"] for pair in multimon.pairs("show:all") if pair["source"] == "scraped")
    print(f"{corpus:16}{sizes.total():4} scraped pairs, {sizes['other'] / sizes.total():.0%} in other: {dict(sizes)}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--encoder", default=CLIP)
    options.add_argument("--count", type=int, default=8, help="pairs for each kind in a corpus")
    options.add_argument("--only", choices=["kinds", "scrapes"], help="leave the other half out")
    options.add_argument("--db", type=Path, help="a database with scrapes to reuse, in sessions named for the corpora")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    settings = {"encoder": arguments.encoder, "device": arguments.device, "llm": "none"}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "categories.db")
        if arguments.only != "scrapes":
            sets = {name: edited_captions(read_captions(arguments.data, name), arguments.count) for name in NAMES}
            sets |= {part: unlisted_pairs(part) for part in PARTS}
            sets |= {f"{part}, one sentence": unlisted_pairs(part, frame) for part, frame in FRAMES.items()}
            for title, pairs in sets.items():
                with Multimon(db=scratch, session=f"kinds of {title}", **settings) as multimon:
                    report_kinds(multimon, title, pairs)
        if arguments.only != "kinds":
            for name in NAMES:
                with Multimon(db=arguments.db or scratch, session=name, **settings) as multimon:
                    if not multimon.pairs("show:all", limit=1):
                        corpus = Path(folder, f"{name}.txt")
                        corpus.write_text("\n".join(read_captions(arguments.data, name)), encoding="utf-8")
                        multimon.scrape(corpus)
                    report_scrape(multimon, name)


if __name__ == "__main__":
    main()
