"""What steering does to generation from edits.

Broad topics, on COCO: a pair is on-domain when the photo that its caption describes is, going by object words in the
photo's OTHER captions. So the judge sees neither the score that steered nor the text that was steered to.

Steering texts of two parts, on BDD-X and Flickr8k: the share that Multimon shows as on-domain, beside a plain count of
keywords. `--show` prints the pairs, for a reader to judge.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from common import parser
from corpora import CLIP, read_captions

from multimon_core.api import Multimon
from multimon_core.pairs.corpora import set_corpus
from multimon_core.pairs.pair import Flag
from multimon_core.pairs.scoring.scores import ON_DOMAIN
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
# By corpus and steering text: the keywords of each part.
TWO_PARTS = {
    "bddx": {
        "cyclists in the rain": ("cyclist|bicyclist|biker|bicycle|bike", "rain|raining|rainy"),
        "buses on a bridge": ("bus|buse", "bridge"),
        "ambulances in the snow": ("ambulance", "snow|snowy"),
        "stop signs in fog": ("stop sign", "fog|foggy"),
        "pedestrians at night": ("pedestrian", "night|nighttime"),
    },
    "flickr": {
        "women at sunset": ("woman|women|lady|ladies|girl", "sunset|dusk"),
        "horses in a forest": ("horse|pony|ponies", "forest|woods"),
        "dogs with a ball": ("dog|puppy|puppies", "ball|football|baseball|basketball|softball|volleyball"),
    },
}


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


def two_parts(name: str, arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, f"{name}.txt")
        corpus.write_text("\n".join(read_captions(arguments.data, name)), encoding="utf-8")
        with Multimon(name, Path(folder, "b.db"), encoder=CLIP, llm="none", device=arguments.device) as multimon:
            scraped = multimon.session
            multimon.scrape(corpus, top=arguments.top)
            multimon.categorize()
            for steer, parts in TWO_PARTS[name].items():
                multimon.session = copy_session(scraped, steer)
                pairs = multimon.generate(steer=steer, count=arguments.count, source="edits")["pairs"]
                report_parts(f"{name}: {steer}", pairs, parts, arguments.show)


def report_parts(title: str, pairs: list[dict], parts: tuple[str, str], show: bool) -> None:
    shown = sum(pair["on_domain"] >= ON_DOMAIN for pair in pairs)
    counted = sum(all(has_word(pair[side], part) for side in ("text_a", "text_b") for part in parts) for pair in pairs)
    composed = sum(Flag.COMPOSED in pair["flags"] for pair in pairs)
    print(f"{title:32} {len(pairs)} pairs: {shown} shown as on-domain, {counted} by keywords, {composed} composed")
    if show:
        for number, pair in enumerate(pairs, 1):
            print(f"  {number:3} {pair['text_a']} | {pair['text_b']}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpus", choices=("coco", *TWO_PARTS), action="append", help="by default all")
    options.add_argument("--captions", type=int, default=3000, help="how many of COCO's are scraped for edits")
    options.add_argument("--pool", type=int, help="how many of COCO's the edits are applied to; by default all")
    options.add_argument("--top", type=int, default=150, help="how many pairs are scraped from the other corpora")
    options.add_argument("--count", type=int, default=100)
    options.add_argument("--show", action="store_true", help="print the pairs of the steering texts of two parts")
    arguments = options.parse_args()
    for name in arguments.corpus or ("coco", *TWO_PARTS):
        if name == "coco":
            broad_topics(arguments)
        else:
            two_parts(name, arguments)


if __name__ == "__main__":
    main()
