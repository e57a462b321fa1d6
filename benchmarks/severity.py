"""Severity beside the raw cosine, for changes that encoders are known to miss and for one that they do not.

The unrelated things are swapped in by this script's own rule, not by the one that severity is measured against.
"""

import random
import re
import statistics

from common import describe_hardware, parser
from corpora import CLIP, NAMES, read_captions

from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.pairs.scoring.scores import similarities
from multimon_core.pairs.scoring.severity import severities
from multimon_core.progress import SILENT
from multimon_core.settings import Settings

THINGS = ("toaster", "camel", "violin", "cactus", "lighthouse", "pumpkin")
SUBJECTS = ("car", "dog", "man", "woman", "boy", "girl", "child")
EDITS = {
    "left / right": {"left": ["right"], "right": ["left"]},
    "up / down": {"up": ["down"], "down": ["up"]},
    "an unrelated thing": dict.fromkeys(SUBJECTS, THINGS),
}


def edited(texts: list[str], edit: dict, count: int) -> list[tuple[str, str]]:
    rng, pattern = random.Random(0), re.compile(rf"\b({'|'.join(edit)})\b")
    fitting = [text for text in texts if pattern.search(text)]
    chosen = rng.sample(fitting, min(count, len(fitting)))
    return [(text, pattern.sub(lambda match: rng.choice(edit[match[0]]), text, count=1)) for text in chosen]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--encoder", default=CLIP)
    options.add_argument("--count", type=int, default=60, help="pairs for each edit")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    encoder = Models(Settings(encoder=arguments.encoder, device=arguments.device), ModelCache()).encoder()
    for corpus in NAMES:
        for name, edit in EDITS.items():
            pairs = edited(read_captions(arguments.data, corpus), edit, arguments.count)
            cosines = similarities(encoder, pairs, SILENT)
            severity = statistics.median(severities(encoder, pairs, SILENT))
            print(
                f"{corpus:7}{name:20}n={len(pairs):<4} median severity {severity:.2f}"
                f"  median cosine {statistics.median(cosines):.3f}  reach 0.88: {sum(c >= 0.88 for c in cosines)}"
            )


if __name__ == "__main__":
    main()
