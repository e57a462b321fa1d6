"""Labels needed to reach 50 keeps in the learned order and in cosine order, with an analyst simulated by hidden rules.

As in the app, the order is learned again after every fifth label.
"""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import parser

from multimon_core.api import Multimon
from multimon_core.store.sessions import copy_session

KEEPS = 50
Rule = Callable[[dict], str]


def changed(pair: dict) -> set[str]:
    return set(re.findall(r"\w+", pair["text_a"].lower())) ^ set(re.findall(r"\w+", pair["text_b"].lower()))


def about(words: str, pair: dict) -> bool:
    return bool(re.search(rf"\b({words})", f"{pair['text_a']} {pair['text_b']}".lower()))


WHO = {"man", "woman", "boy", "girl", "men", "women", "lady", "child", "boys", "girls"}
RULES: dict[str, Rule] = {
    "a topic: streets and bicycles": lambda p: (
        "keep" if about("street|road|sidewalk|bik|bicycl|bmx|car\\b", p) else "off-topic"
    ),
    "a kind of change: posture": lambda p: (
        "keep" if any(w.startswith(("stand", "sit", "walk")) for w in changed(p)) else "reject"
    ),
    "both: ball games, but not who plays": lambda p: (
        "off-topic"
        if not about("soccer|football|basketball|baseball|tennis|volleyball|rugby", p)
        else "reject"
        if changed(p) & WHO
        else "keep"
    ),
}


def labels_needed(multimon: Multimon, rule: Rule, learning: bool) -> int | None:
    keeps = labels = 0
    while waiting := multimon.pairs("label:none" if learning and labels else "label:none sort:cosine", limit=5):
        for pair in waiting:
            multimon.label(rule(pair), [pair["id"]])
            keeps, labels = keeps + (rule(pair) == "keep"), labels + 1
            if keeps == KEEPS:
                return labels
        if learning:
            multimon.learn()
    return None


def main() -> None:
    arguments = parser(__doc__).parse_args()
    stem = arguments.data / "flickr30k/short-14k"
    with (
        tempfile.TemporaryDirectory() as folder,
        Multimon(db=Path(folder, "b.db"), llm="none", device=arguments.device) as multimon,
    ):
        scraped = multimon.session
        multimon.scrape(f"{stem}.txt", embeddings=f"{stem}.siglip.npy", top=10_000)
        pairs = multimon.pairs()
        for name, rule in RULES.items():
            needed = []
            for learning in (False, True):
                multimon.session = copy_session(scraped, f"{name} {learning}")
                needed.append(labels_needed(multimon, rule, learning))
            wanted = sum(rule(pair) == "keep" for pair in pairs)
            print(
                f"{name}: {wanted} of {len(pairs)} pairs are keeps; cosine order {needed[0]} labels, "
                f"learned {needed[1]}"
            )


if __name__ == "__main__":
    main()
