"""How well `different` tells a changed meaning from a paraphrase on SugarCrepe++, beside a sentence encoder."""

import json
import random
import statistics
import tempfile
from pathlib import Path

from common import parser
from sklearn.metrics import roc_auc_score

from multimon_core.api import Multimon
from multimon_core.settings import ENGLISH_MODELS


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--triples", type=int, default=150, help="drawn at random from each part")
    arguments = options.parse_args()
    results = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Multimon(db=Path(folder, "b.db"), encoder=ENGLISH_MODELS["reference"], device=arguments.device) as session,
    ):
        for part in sorted((arguments.data / "sugarcrepe-pp").glob("*.json")):
            rows = json.loads(part.read_text())
            rows = random.Random(0).sample(rows, min(arguments.triples, len(rows)))
            pairs = session.score(
                (row["caption"], row[other]) for row in rows for other in ("caption2", "negative_caption")
            )["pairs"]
            truth = [0, 1] * len(rows)
            results.append(
                (
                    roc_auc_score(truth, [p["different"] for p in pairs]),
                    roc_auc_score(truth, [-p["similarity"] for p in pairs]),
                )
            )
            print(f"{part.stem:12} AUC {results[-1][0]:.3f}; reference encoder {results[-1][1]:.3f}")
    verifier, reference = map(statistics.mean, zip(*results, strict=True))
    print(f"{'mean':12} AUC {verifier:.3f}; reference encoder {reference:.3f}")


if __name__ == "__main__":
    main()
