"""What steering does to generation from edits.

Broad topics, on COCO: a pair is on-domain when the photo that its caption describes is, going by object words in the
photo's OTHER captions. So the judge sees neither the score that steered nor the text that was steered to.

Rare subjects, on five corpora: how many captions Multimon counts, whether it says that they are too few, and how many
pairs it writes. `--show` prints the pairs. Whether they are on the subject is for a reader to judge, since Multimon
keeps only those that it takes to be.
"""

import argparse
import csv
import json
import re
import tempfile
import uuid
from collections import defaultdict
from pathlib import Path

from common import parser
from corpora import CLIP, NAMES, read_captions

from multimon_core.api import Multimon, Result
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.pair import Flag
from multimon_core.pairs.queries import has_pairs
from multimon_core.store.sessions import copy_session

# COCO's object classes by supercategory, with everyday synonyms.
SUBDOMAINS = {
    "road traffic": (
        "car|bus|buse|truck|motorcycle|motorbike|bicycle|bike|scooter|van|taxi|vehicle|traffic light|stop sign|"
        "parking meter"
    ),
    "food and cooking": (
        "banana|apple|sandwich|sandwiche|orange|broccoli|carrot|hot dog|pizza|donut|doughnut|cake|bowl|fork|"
        "knife|spoon|oven|stove|microwave|refrigerator|food"
    ),
    "wild and farm animals": "bird|horse|sheep|cow|cattle|elephant|bear|zebra|giraffe|goat|animal",
}
# Those of `flickr`, and the first five of `bddx`, were in view while the rules were written.
RARE_SUBJECTS = {
    "bddx": (
        *("cyclists in the rain", "buses on a bridge", "ambulances in the snow", "stop signs in fog"),
        *("pedestrians at night", "toll booths", "taxis", "left turns at intersections", "railroad crossings"),
        *("traffic jams", "potholes", "yellow lights"),
    ),
    "flickr": ("women at sunset", "horses in a forest", "dogs with a ball"),
    "coco-rare": (
        *("fire trucks", "cats on laptops", "baseball", "trains at a station", "breakfast", "giraffes in a zoo"),
        *("umbrellas in the rain", "hospitals"),
    ),
    "shop": ("black shoes", "watches for women", "sportswear", "leather belts", "jewellery", "winter clothing"),
    "german": ("Hunde im Schnee", "Kinder am Strand", "Radfahrer bei Nacht", "Fußball oder Tennis", "Krankenwagen"),
}
_SIZE = 4000


def has_word(text: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})s?\b", text, re.IGNORECASE))


def broad_topics(arguments: argparse.Namespace) -> None:
    annotations = json.loads((arguments.data / "coco/captions_val2017.json").read_text())["annotations"]
    photo_of, captions_of = {}, defaultdict(list)
    for row in annotations:
        photo_of.setdefault(row["caption"].strip(), row["image_id"])
        captions_of[row["image_id"]].append(row["caption"].strip())

    def shares(pairs: list[dict], words: str) -> tuple[float, float]:
        others = (" ".join(text for text in captions_of[photo_of[p["text_a"]]] if text != p["text_a"]) for p in pairs)
        own = sum(has_word(pair["text_a"], words) for pair in pairs)
        return sum(has_word(text, words) for text in others) / len(pairs), own / len(pairs)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "coco.json").write_text(json.dumps(annotations[: arguments.captions]))
        with Multimon("scraped", Path(folder, "b.db"), llm="none", device=arguments.device) as multimon:
            scraped = multimon.session
            multimon.scrape(Path(folder, "coco.json"))
            multimon.categorize()
            # As if all had been scraped, without the quarter of an hour that embedding them takes on two cores.
            pool = list(dict.fromkeys(row["caption"].strip() for row in annotations[: arguments.pool]))
            set_corpus(scraped, "pool", pool)
            plain: list[dict] = []
            for steer in ("", *SUBDOMAINS):
                multimon.session = copy_session(scraped, steer or "plain")
                pairs = multimon.generate(steer=steer, count=arguments.count, source="edits")["pairs"]
                line = f"{steer or 'no steering':22} {sum(pair['is_failure'] for pair in pairs)}/{len(pairs)} failures"
                plain = plain or pairs
                if steer:
                    (share, own), (base, own_base) = (shares(found, SUBDOMAINS[steer]) for found in (pairs, plain))
                    line += (
                        f"; on-domain {share:.0%} against {base:.0%} (by the pair's own words, "
                        f"{own:.0%} against {own_base:.0%})"
                    )
                print(line)


def corpus_texts(data: Path, name: str) -> list[str]:
    if name in NAMES:
        return read_captions(data, name)
    if name == "coco-rare":
        rows = json.loads((data / "coco/captions_val2017.json").read_text())["annotations"]
    else:
        table = "fashion/products.csv" if name == "shop" else "flickr8k/captions-de.csv"
        with (data / table).open(encoding="utf-8") as stream:
            rows = list(csv.DictReader(stream))
    return list(dict.fromkeys(" ".join(row["caption"].split()) for row in rows))[-_SIZE:]


def rare_subjects(name: str, arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or Path(folder, "b.db")
        with Multimon(name, db, encoder=CLIP, llm="none", device=arguments.device) as multimon:
            scraped = multimon.session
            if not has_pairs(scraped):
                corpus = Path(folder, f"{name}.txt")
                corpus.write_text("\n".join(corpus_texts(arguments.data, name)), encoding="utf-8")
                multimon.scrape(corpus, top=arguments.top)
                multimon.categorize()
            for steer in arguments.steer or RARE_SUBJECTS[name]:
                multimon.session = copy_session(scraped, f"{name} {uuid.uuid4().hex}")
                report(name, multimon.generate(steer=steer, count=arguments.count, source="edits"), arguments.show)


def report(name: str, result: Result, show: bool) -> None:
    pairs, coverage = result["pairs"], result["coverage"]
    composed = sum(Flag.COMPOSED in pair["flags"] for pair in pairs)
    captions = f"{coverage['captions']} captions" + (", too few" if coverage["too_few"] else "")
    print(f"{name}: {coverage['steer']:30} {captions}; {len(pairs)} pairs, {composed} composed", flush=True)
    if show:
        for number, pair in enumerate(pairs, 1):
            print(f"  {number:3} {pair['text_a']} | {pair['text_b']}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpus", choices=("coco", *RARE_SUBJECTS), action="append", help="by default all")
    options.add_argument("--captions", type=int, default=3000, help="how many of COCO's are scraped for edits")
    options.add_argument("--pool", type=int, help="how many of COCO's the edits are applied to; by default all")
    options.add_argument("--top", type=int, default=150, help="how many pairs are scraped from the other corpora")
    options.add_argument("--count", type=int, default=100)
    options.add_argument("--show", action="store_true", help="print the pairs of the rare subjects")
    options.add_argument("--steer", action="append", help="a rare subject to try instead of the listed ones")
    options.add_argument("--db", type=Path, help="a database in which the scrapes for rare subjects are kept")
    arguments = options.parse_args()
    for name in arguments.corpus or ("coco", *RARE_SUBJECTS):
        if name == "coco":
            broad_topics(arguments)
        else:
            rare_subjects(name, arguments)


if __name__ == "__main__":
    main()
