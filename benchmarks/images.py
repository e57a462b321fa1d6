"""The Images tool on Imagenette: failures found, the time of a round, and one fine-tuning run.

The pool's true labels stand in for the analyst. The fix treats the three classes on which the loop found most failures,
and the next two are labelled as controls.
"""

import statistics
import tempfile
from pathlib import Path

from common import describe_hardware, fastest, parser

from multimon_core.api import Multimon
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.readers.pool import read_pool
from multimon_tui.tabs.images.views import show_finetuning, show_simulation

TREATED, CONTROLS, ROUNDS = 3, 2, 5


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model", default="timm/resnet18.a1_in1k")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    table = arguments.data / "imagenette/images.csv"
    truth = {entry.picture.name: entry for entry in read_pool([str(table)])}
    indices = {entry.label: entry.class_index for entry in truth.values()}
    with (
        tempfile.TemporaryDirectory() as folder,
        Multimon(db=Path(folder, "b.db"), device=arguments.device, model=arguments.model) as multimon,
    ):
        multimon.job("images-index", pool=[table], embeddings=table.with_suffix(".siglip.npy"))
        simulated = multimon.job("images-simulate", signals=True)
        show_simulation(simulated)
        print(f"{simulated['adaptive'] / simulated['text_only']:.2f}× the failures of text alone")

        classes = Models(multimon.settings, ModelCache()).under_test().classes
        names = [row["label"] for row in sorted(simulated["classes"], key=lambda row: -row["adaptive"])]
        seconds = []
        for name in names[: TREATED + CONTROLS]:
            for _ in range(ROUNDS):
                asked = {"topic": name, "expected": str(indices[name])}
                taken, found = fastest(lambda asked=asked: multimon.job("images-round", **asked))
                seconds.append(taken)
                for test in found["tests"]:
                    verdict = "pass" if test["output"] == classes[indices[name]] else "fail"
                    multimon.label(
                        verdict if truth[test["image"]].label == name else "off-topic", [test["id"]], "truth"
                    )
        print(f"a round: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s, of {len(seconds)}")

        taken, fixed = fastest(
            lambda: multimon.job("images-finetune", out=Path(folder, "fixed"), topic=names[:TREATED])
        )
        print(f"fine-tuning on {', '.join(fixed['topics'])}: {taken:.0f} s")
        show_finetuning(fixed)
        for group, before in fixed["before"].items():
            print(f"{group}: {100 * (fixed['after'][group]['rate'] - before['rate']):+.1f} points")


if __name__ == "__main__":
    main()
