"""What steering does to generation from edits on COCO captions, beside generation without it.

A pair is on-domain when the photo that its caption describes is, going by object words in the photo's OTHER
captions. So the judge sees neither the score that steered nor the text that was steered to.
"""

import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from common import parser

from multimon_core.api import Multimon
from multimon_core.pairs.corpora import set_corpus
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


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--captions", type=int, default=3000, help="how many are scraped for edits")
    options.add_argument("--pool", type=int, help="how many the edits are applied to; by default all")
    options.add_argument("--count", type=int, default=100)
    arguments = options.parse_args()
    annotations = json.loads((arguments.data / "coco/captions_val2017.json").read_text())["annotations"]
    photo_of, captions_of = {}, defaultdict(list)
    for row in annotations:
        photo_of.setdefault(row["caption"].strip(), row["image_id"])
        captions_of[row["image_id"]].append(row["caption"].strip())

    def shares(pairs: list[dict], words: str) -> tuple[float, float]:
        pattern = re.compile(rf"\b({words})s?\b", re.IGNORECASE)
        others = (" ".join(text for text in captions_of[photo_of[p["text_a"]]] if text != p["text_a"]) for p in pairs)
        own = sum(bool(pattern.search(pair["text_a"])) for pair in pairs)
        return sum(bool(pattern.search(text)) for text in others) / len(pairs), own / len(pairs)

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


if __name__ == "__main__":
    main()
