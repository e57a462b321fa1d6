"""A real vision-language model on COCO's photos: an audit and CHAIR of the captions that it writes, and POPE."""

import json
import tempfile
from pathlib import Path

from common import describe_hardware, fastest, parser
from planting import captioned_photos

import multimon_tui.cli  # noqa: F401 (its commands fill JOB_VIEWS)
from multimon_core.api import Multimon
from multimon_tui.headless.commands import JOB_VIEWS


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", help="pope, captions, or by default both")
    options.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    options.add_argument("--db", help="keep what the models have said, for another run or for the app")
    arguments = options.parse_args()
    describe_hardware(arguments.device)
    lists, parts = arguments.data / "coco/images.jsonl", arguments.parts or ("pope", "captions")
    settings = {"device": arguments.device, "model": arguments.model, "question": "Describe this image briefly."}
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(arguments.db or Path(scratch, "b.db"))
        questions, pool, captions = (db.with_name(f"{name}.jsonl") for name in ("questions", "photos", "captions"))
        with Multimon("real", db, **settings) as tool:
            if "pope" in parts:
                tool.job("pope-build", objects=lists, out=questions, count=40)
                seconds, result = fastest(lambda: tool.job("pope-ask", questions=questions, images=lists.parent))
                print(f"POPE, {seconds:.0f} s")
                JOB_VIEWS["pope-ask"](result)
            if "captions" in parts:
                pool.write_text("\n".join(json.dumps({"image": p["image"]}) for p in captioned_photos(arguments.data)))
                tool.job("captions-write", pool=[pool], out=captions, max_tokens=60)
                JOB_VIEWS["captions-chair"](tool.job("captions-chair", table=captions, objects=lists))
                for title, given in (("from the images alone", {}), ("with COCO's object lists", {"objects": lists})):
                    print(f"\nThe audit, {title}")
                    JOB_VIEWS["captions-audit"](tool.job("captions-audit", table=captions, **given))


if __name__ == "__main__":
    main()
