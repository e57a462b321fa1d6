"""The part-of-speech tagger against spaCy's small English model: how far they agree on captions, and how fast each is.

spaCy is no dependency, so run this in an environment of its own:

    micromamba create -p /tmp/spacy -c conda-forge spacy spacy-model-en_core_web_sm
    PYTHONPATH=.ci/packages /tmp/spacy/bin/python benchmarks/tagger.py

spaCy errs on captions too, so agreement is not accuracy. `--sample` lists disagreements for a reader to judge.
"""

import json
import random
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import spacy
from common import describe_hardware, parser
from corpora import read_captions

from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag, tag

_SIZE = 4000
# The two draw the lines between adverbs, particles, pronouns and so on in different places, so those count as one.
_REST = "other"
_OURS = dict.fromkeys(NOUNS, "noun") | dict.fromkeys(VERBS | FINITE, "verb") | {Tag.ADJECTIVE: "adjective"}
_SPACYS = {"NOUN": "noun", "PROPN": "noun", "VERB": "verb", "AUX": "verb", "ADJ": "adjective"}


class Reading(NamedTuple):
    """A word that both taggers cut out alike, with its part of speech by each."""

    caption: str
    start: int
    end: int
    ours: str
    spacys: str

    def __str__(self) -> str:
        text, start, end = self.caption, self.start, self.end
        return f"ours {self.ours}, spaCy {self.spacys}: {text[:start]}[{text[start:end]}]{text[end:]}"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tuning", action="store_true", help="the part for tuning, and not the held-out part")
    options.add_argument("--sample", type=int, default=0, help="how many disagreements to list")
    options.add_argument("--seed", type=int, default=0, help="for the sample")
    arguments = options.parse_args()
    describe_hardware()
    held_out = not arguments.tuning
    corpora = {
        "Flickr8k": read_captions(arguments.data, "flickr", held_out),
        "COCO": coco_captions(arguments.data, held_out),
        "BDD-X": read_captions(arguments.data, "bddx", held_out),
    }
    # Only what tagging needs.
    model = spacy.load("en_core_web_sm", exclude=["parser", "senter", "ner", "lemmatizer"])
    model("A dog runs")
    tag("A dog runs")
    disagreements = []
    for name, captions in corpora.items():
        readings = compare(name, captions, model)
        disagreements += [reading for reading in readings if reading.ours != reading.spacys]
    for (ours, spacys), count in Counter((one.ours, one.spacys) for one in disagreements).most_common():
        print(f"ours {ours}, spaCy {spacys}: {count}")
    for number, reading in enumerate(random.Random(arguments.seed).sample(disagreements, arguments.sample), 1):
        print(f"{number:3} {reading}")


def coco_captions(data: Path, held_out: bool) -> list[str]:
    """Lin et al. 2014."""
    annotations = json.loads((data / "coco/captions_val2017.json").read_text(encoding="utf-8"))["annotations"]
    texts = list(dict.fromkeys(" ".join(row["caption"].split()) for row in annotations))
    return texts[-_SIZE:] if held_out else texts[:_SIZE]


def compare(name: str, captions: Sequence[str], model: spacy.Language) -> list[Reading]:
    """Times are the CPU's. spaCy gets all captions at once, which is its fastest way."""
    started = time.process_time()
    tagged = [tag(caption) for caption in captions]
    between = time.process_time()
    documents = list(model.pipe(captions))
    our_time, spacys_time = between - started, time.process_time() - between

    readings = []
    for caption, tokens, document in zip(captions, tagged, documents, strict=True):
        parts = {(word.idx, word.idx + len(word)): _SPACYS.get(word.pos_, _REST) for word in document}
        readings += [
            Reading(caption, token.start, token.end, _OURS.get(token.tag, _REST), parts[token.start, token.end])
            for token in tokens
            if (token.start, token.end) in parts
        ]
    agreement = sum(reading.ours == reading.spacys for reading in readings) / len(readings)
    print(
        f"{name}: {agreement:.1%} of {len(readings):,} words agree. Captions a second: ours "
        f"{len(captions) / our_time:,.0f}, spaCy {len(captions) / spacys_time:,.0f} ({spacys_time / our_time:.1f}×)"
    )
    return readings


if __name__ == "__main__":
    main()
