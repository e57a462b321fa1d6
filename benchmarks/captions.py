"""Audits of caption sets with planted errors: how often the top finding names both the error and its trigger.

The audit is given the images, their vectors and the captions. Only the part `lists` also gives it each photo's objects,
to show what a perfect detector would reach. All sets share one database, so each photo goes to the detector once.
"""

import json
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from common import describe_hardware, fastest, parser
from corpora import CLIP
from planting import MISTAKES, Planted, captioned_photos, flickr_photos, mistakes_in, plant, plant_mistake

from multimon_core.api import Multimon
from multimon_core.compute.stats import wilson
from multimon_core.text.words import stems
from multimon_tui.figures import rate_with_evidence

ALIGNMENT_ONLY = {"detector": "none", "vlm": "none"}
PARTS = {
    "objects": ({}, {"object": 60, "clean": 20}),
    "lists": ({}, {"object": 60, "clean": 20}),
    "alignment": (ALIGNMENT_ONLY, {"object": 60, "clean": 20}),
    "mistakes": ({}, {"mistake": len(MISTAKES)}),
    "open": ({}, dict.fromkeys(("thing", "attribute", "writing", "count", "action", "relation"), 6)),
}


def names_error(finding: dict, planted: Planted) -> bool:
    return any(set(stems(name)) <= set(stems(finding["text_error"])) for name in planted.error)


def planted_sets(photos: list[dict], kind: str, seeds: range) -> list[Planted]:
    if kind == "mistake":
        return [plant_mistake(photos, thing, MISTAKES[thing]) for thing in mistakes_in(photos)]
    return [plant(photos, kind, seed) for seed in seeds]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}")
    options.add_argument("--db", help="keep what the models have said, for another run")
    options.add_argument("--first-seed", type=int, default=0)
    options.add_argument("--flickr", type=int, metavar="PHOTOS", help="use so many of Flickr8k's photos, with CLIP")
    options.add_argument("--kinds", nargs="+", help="only these kinds of set")
    options.add_argument("--vlm", default="auto", help="the checker of what the detector does not know, or none")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    # The table of captions is written elsewhere.
    arguments.data = arguments.data.resolve()
    photos, supplied, models = captioned_photos(arguments.data), "coco/images.siglip.npy", {"vlm": arguments.vlm}
    if arguments.flickr:
        photos, supplied = flickr_photos(arguments.data, arguments.flickr), "flickr8k/images.clip.npy"
        models["encoder"] = CLIP
    with tempfile.TemporaryDirectory() as folder:
        table, vectors = Path(folder, "captions.jsonl"), Path(folder, "vectors.npy")
        np.save(vectors, np.load(arguments.data / supplied)[[photo["row"] for photo in photos]])
        lists = Path(folder, "objects.jsonl")
        lists.write_text("\n".join(json.dumps({key: photo[key] for key in ("image", "objects")}) for photo in photos))
        for part in arguments.parts or PARTS:
            inputs = {"table": table, "embeddings": vectors} | ({"objects": lists} if part == "lists" else {})
            settings, kinds = PARTS[part]
            database = arguments.db or Path(folder, "b.db")
            with Multimon("planted", database, device=arguments.device, **models | settings) as tool:
                for kind, count in kinds.items():
                    if arguments.kinds and kind not in arguments.kinds:
                        continue
                    tally: Counter[object] = Counter()
                    sets = planted_sets(photos, kind, range(arguments.first_seed, arguments.first_seed + count))
                    for seed, planted in enumerate(sets, arguments.first_seed):
                        table.write_text("\n".join(map(json.dumps, planted.rows)))
                        seconds, result = fastest(partial(tool.job, "captions-audit", **inputs))
                        tally.update(score(planted, result["findings"], seed, seconds))
                    report(part, kind, len(sets), tally)


def score(planted: Planted, findings: list[dict], seed: int, seconds: float) -> list[object]:
    error = bool(findings) and names_error(findings[0], planted)
    both = error and findings[0]["visual_feature"] == planted.trigger
    wanted = f"{planted.error[0]} ← {planted.trigger} at {planted.strength}" if planted.error else "nothing"
    print(f"  {seed}: planted {wanted}; found {[finding['name'] for finding in findings]}; {seconds:.0f} s", flush=True)
    outcomes = {"any": findings, "error": error, "both": both, ("both", planted.strength): both}
    return [planted.strength, *(outcome for outcome, holds in outcomes.items() if holds)]


def report(part: str, kind: str, count: int, tally: Counter[object]) -> None:
    if kind == "clean":
        print(f"{part}, clean: {tally['any']} of {count} sets give a finding")
        return
    strengths = sorted((key for key in tally if isinstance(key, float)), reverse=True)
    by_strength = ", ".join(f"{tally['both', s]} of {tally[s]} at {s}" for s in strengths)
    print(f"{part}, {kind}: both named in {rate_with_evidence(wilson(tally['both'], count))}: {by_strength}")
    print(f"  the error alone is named in {tally['error']} of {count}")


if __name__ == "__main__":
    main()
