"""Exporting topics with their images: a Hugging Face image folder, a contact sheet, or AdaVision's tree."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from multimon_core.config.options import OutputPath, option
from multimon_core.config.paths import filling
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines
from multimon_core.export.manifest import Exported, beside_manifest, exported, provenance, write_manifest
from multimon_core.images.queries import ImageTest, topic_tests
from multimon_core.images.topic_queries import UNKNOWN_MODEL, own_model
from multimon_core.images.topics import Topic, topics_under
from multimon_core.images.tree_file import GUESSER, IMAGE_MARK, TOPIC_MARK
from multimon_core.media.pictures import BrokenImage
from multimon_core.store.cases import FAIL_OR_PASS, Label
from multimon_core.store.images import has_changed
from multimon_core.store.sessions import Session
from multimon_core.text.strings import guard_cell
from multimon_core.tool import FOLDER, Exporter, Only, WithFilter

MOST_ON_A_SHEET = 2000


class ImageExportArgs(WithFilter):
    path: OutputPath = option("What to write.", positional=True, metavar="FOLDER|FILE.html|FILE.csv", label="To")
    everything: bool = option(
        "Every image shown, labelled or not.", default=False, flag="all", label="Images", words=("labelled", "all")
    )
    topic: tuple[str, ...] = option("Only this topic and its subtopics.", default=(), hint="every topic")


def export_images(session: Session, args: ImageExportArgs, only: Only) -> Exported:
    """What a person passed or failed or, with `everything`, each image shown. A tree also has the off-topic ones."""
    path, topics = Path(args.path), topics_under(session, args.topic)
    labels = FAIL_OR_PASS if path.suffix.lower() == ".csv" else (Label.FAIL, Label.PASS)
    listed = only(test for topic in topics for test in topic_tests(session, topic))
    chosen = [test for test in listed if args.everything or test.label in labels]
    models = {test.model for test in chosen} if "model:" in args.where.lower() else set()
    if len(models) > 1:
        raise InputError(f"The filter lists outputs of {' and '.join(sorted(models))}. An export holds one model's.")
    model = models.pop() if models else own_model(session)
    own = [test for test in chosen if test.model == model]
    # A label belongs to the photo that was seen, and not to whatever lies under its name now.
    tests = [test for test in own if not has_changed(session.store, test.image)]
    result, remarks = _write(session, args, model, tests), []
    if foreign := len(chosen) - len(own):
        remarks.append(f"{foreign:,} outputs of other models are left out. The filter model:NAME exports those.")
    if changed := len(own) - len(tests):
        remarks.append(f"{changed:,} images are left out, since their files have changed.")
    if remarks:
        result["remark"] = " ".join(remarks)
    return result


def _write(session: Session, args: ImageExportArgs, model: str, tests: Sequence[ImageTest]) -> Exported:
    path, topics = Path(args.path), topics_under(session, args.topic, model)
    ending = "" if path.is_dir() else path.suffix.lower()
    manifest = {
        **provenance(session),
        "model": None if model in ("", UNKNOWN_MODEL) else model,
        "topics": [topic.as_json() for topic in topics],
        "caveat": "Rounds seek out failures, so only the rate in a random sample says how often the model fails.",
        "selection": "all" if args.everything else "labelled",
        "where": args.where,
        "written": len(tests),
    }
    # A tree only names its images.
    missing = 0 if ending == ".csv" else sum(not os.path.isfile(test.image.picture.path) for test in tests)
    if tests and missing == len(tests):
        raise InputError(
            f"None of the {missing:,} images is there, as {tests[0].image.picture.name}.\n"
            "If they have moved, run `multimon images index` on their new place."
        )
    if not ending:
        with filling(path) as scratch:
            missing = _write_folder(scratch / "train", tests)
            write_manifest(scratch / "manifest.json", manifest | {"written": len(tests) - missing})
        return {"written": len(tests) - missing, "missing": missing, "files": [str(path)]}
    with beside_manifest(path, manifest) as scratch:
        if ending == ".csv":
            _write_tree(scratch, topics, tests)
        else:
            _write_sheet(scratch, topics, tests, manifest)
    written = len(tests) if ending == ".csv" else min(len(tests) - missing, MOST_ON_A_SHEET)
    return {**exported(path, written), "missing": missing}


def _write_folder(folder: Path, tests: Sequence[ImageTest]) -> int:
    """The files' own bytes, under names of ours. Returns how many could not be read."""
    folder.mkdir()
    rows = []
    for test in tests:
        name = f"{test.image.content}{Path(test.image.picture.short_name).suffix.lower()}"
        try:
            (folder / name).write_bytes(test.image.picture.read())
        except BrokenImage:
            continue
        fields = dict(test.as_json())
        # The loader makes a column `image` of its own.
        rows.append({"file_name": name, "origin": fields.pop("image"), **fields})
    write_json_lines(folder / "metadata.jsonl", rows)
    return len(tests) - len(rows)


def _write_tree(path: Path, topics: Sequence[Topic], tests: Sequence[ImageTest]) -> None:
    rows = [["", "topic", "input", "output", "label", "labeler", "description", "expected", "model"]]
    for topic, own_tests in _by_topic(topics, tests):
        name = f"/{quote(topic.name)}"
        rows.append([f"topic{topic.id}", name, "", "", TOPIC_MARK, "anonymous", "", topic.expected or "", ""])
        for test in own_tests:
            label = (test.label or test.guess or "").replace("-", "_")
            said = test.output.text, label, test.labelled_by or GUESSER, test.note or ""
            rows.append([f"test{test.id}", name, IMAGE_MARK + test.image.picture.name, *said, "", test.model])
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(map(guard_cell, row) for row in rows)


def _write_sheet(path: Path, topics: Sequence[Topic], tests: Sequence[ImageTest], manifest: dict[str, Any]) -> None:
    """Failures first, and they are the last to be left off a full sheet."""
    from multimon_core.export.documents import render

    shown = sorted(tests, key=lambda test: test.label != Label.FAIL)[:MOST_ON_A_SHEET]
    template = Path(__file__).with_name("sheet.html.jinja")
    page = render(template, sections=_by_topic(topics, shown), left_out=len(tests) - len(shown), manifest=manifest)
    path.write_text(page, encoding="utf-8")


def _by_topic(topics: Sequence[Topic], tests: Sequence[ImageTest]) -> list[tuple[Topic, list[ImageTest]]]:
    return [(topic, [test for test in tests if test.finding_id == topic.id]) for topic in topics]


EXPORTER = Exporter(
    ImageExportArgs,
    export_images,
    help="Write a Hugging Face image folder, a contact sheet, or AdaVision's tree.",
    formats={FOLDER: "a Hugging Face image folder", ".html": "a contact sheet", ".csv": "AdaVision's tree"},
    inputs=lambda session: [source for pool in session.recorded("pool") for source in pool["sources"]],
)
