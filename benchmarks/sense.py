"""Whether generated pairs make sense: a random sample of failures to read, and the checks' record on labelled edits.

The sample is for a reader to judge. A pair counts if both texts are natural and call for different pictures.
"""

import csv
import random
import tempfile
from collections import Counter
from pathlib import Path

from common import parser
from corpora import CLIP, NAMES, read_captions

from multimon_core.api import Multimon
from multimon_core.english import SenseCheck, is_contrast
from multimon_core.english.candidates import candidate_edits
from multimon_core.pairs.pair import PairJson, PairSource
from multimon_core.text.words import differing_runs

_SAMPLE = 100


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus", choices=NAMES)
    options.add_argument("--tuning", action="store_true", help="the part for tuning, and not the held-out part")
    options.add_argument("--count", type=int, default=160, help="how many pairs are generated")
    options.add_argument("--db", type=Path, help="a database to keep the session in, or that has its scrape already")
    options.add_argument("--session", default="sense")
    options.add_argument("--seed", type=int, default=0, help="for the sample")
    arguments = options.parse_args()
    captions = read_captions(arguments.data, arguments.corpus, held_out=not arguments.tuning)
    if arguments.corpus == "bddx":
        report_labelled_edits(arguments.data / "bddx/model-labelled-pairs.tsv", captions)

    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or Path(folder, "sense.db")
        with Multimon(arguments.session, db, encoder=CLIP, llm="none", device=arguments.device) as multimon:
            if not multimon.pairs():
                Path(folder, "captions.txt").write_text("\n".join(captions), encoding="utf-8")
                multimon.scrape(Path(folder, "captions.txt"))
            multimon.categorize()
            pairs = multimon.generate(count=arguments.count)["pairs"]
    failures = [pair for pair in pairs if pair["is_failure"]]
    print(f"{len(failures)} failures among {len(pairs)} generated pairs")
    print(", ".join(f"{name} {count}" for name, count in Counter(pair["category"] for pair in failures).most_common()))
    sample = random.Random(arguments.seed).sample(failures, min(_SAMPLE, len(failures)))
    for number, pair in enumerate(sample, 1):
        print(f"{number:3} {marked(pair)}")


def report_labelled_edits(path: Path, captions: list[str]) -> None:
    """These edits had passed the fluency model already, so only the other checks are asked."""
    with path.open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["source"] == PairSource.EDITS]
    sense = SenseCheck(captions)
    passed: Counter[str] = Counter()
    for row in rows:
        texts = row["text_a"], row["text_b"]
        if any(is_contrast(edit) for edit, _ in candidate_edits(*texts)) and not sense.objection(texts):
            passed[row["verdict"]] += 1
    for verdict, count in Counter(row["verdict"] for row in rows).items():
        print(f"labelled “{verdict}”: {passed[verdict]} of {count} edits pass")


def marked(pair: PairJson) -> str:
    """Both texts in one line, as "walks [up|down] the stairs"."""
    line, others = pair["text_a"].split(), pair["text_b"].split()
    for old, new in reversed(differing_runs(line, others)):
        line[old] = [f"[{' '.join(line[old])}|{' '.join(others[new])}]"]
    return " ".join(line)


if __name__ == "__main__":
    main()
